import { existsSync } from 'node:fs';
import { SetupError } from '../base/errors.ts';
import type { BotSetup } from './load.ts';

export interface SlackTokens {
  botToken: string;
  appToken: string;
  apiUrl?: string;
}

export interface DiscordToken {
  token: string;
  apiUrl?: string;
}

const SOURCES = {
  SLACK_BOT_TOKEN: 'It starts with xoxb-, and the app\'s settings show it under "OAuth & Permissions".',
  SLACK_APP_TOKEN:
    'It starts with xapp-. Make one with the scope connections:write in the app\'s settings, under "Basic Information", "App-Level Tokens".',
};

export function hasAnyToken(setup: BotSetup): boolean {
  return [...Object.keys(SOURCES), 'DISCORD_TOKEN'].some((name) => variable(setup, name));
}

/** Undefined when Slack is off. Throws a `SetupError` for half a pair. */
export function slackTokens(setup: BotSetup): SlackTokens | undefined {
  if (!Object.keys(SOURCES).some((name) => variable(setup, name))) return undefined;
  const token = (name: keyof typeof SOURCES): string => {
    const value = variable(setup, name);
    if (!value)
      throw new SetupError(`Slack needs two tokens, and ${name} is not set. ${whereLooked(setup)}\n${SOURCES[name]}`);
    if (!/^[!-~]+$/.test(value)) {
      throw new SetupError(`${name} holds a space, a curly quote or the like. Copy the token again.\n${SOURCES[name]}`);
    }
    return value;
  };
  return { botToken: token('SLACK_BOT_TOKEN'), appToken: token('SLACK_APP_TOKEN'), apiUrl: slackApiUrl(setup) };
}

/** Undefined when Discord is off. */
export function discordToken(setup: BotSetup): DiscordToken | undefined {
  // People copy it with the word that goes before it in a header.
  const token = variable(setup, 'DISCORD_TOKEN')?.replace(/^Bot\s+/i, '');
  if (token === undefined) return undefined;
  if (!/^[!-~]+$/.test(token)) {
    throw new SetupError('DISCORD_TOKEN holds a space, a curly quote or the like. Copy the token again.');
  }
  const apiUrl = variable(setup, 'DISCORD_API_URL')?.replace(/\/api\/$/, '/api');
  if (apiUrl === undefined || (URL.canParse(apiUrl) && /^https?:.*\/api$/.test(apiUrl))) return { token, apiUrl };
  throw new SetupError(
    'DISCORD_API_URL must be an http or https address that ends in /api. Unset it to use Discord itself.',
  );
}

export function whereLooked({ envFile }: BotSetup): string {
  return `Roomful looked in the environment and in ${envFile}${existsSync(envFile) ? '' : ', which does not exist'}.`;
}

function slackApiUrl(setup: BotSetup): string | undefined {
  const url = variable(setup, 'SLACK_API_URL')?.replace(/\/api$/, '/api/');
  if (url === undefined || (URL.canParse(url) && /^https?:.*\/api\/$/.test(url))) return url;
  throw new SetupError(
    'SLACK_API_URL must be an http or https address that ends in /api/. Unset it to use Slack itself.',
  );
}

function variable({ variables }: BotSetup, name: string): string | undefined {
  return variables[name]?.trim() || undefined;
}
