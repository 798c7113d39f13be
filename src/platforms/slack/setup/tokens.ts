import { z } from 'zod';
import { SetupError } from '../../../base/errors.ts';
import type { SlackApi } from '../api.ts';
import { BOT_SCOPES } from './manifest.ts';

/** The bot's two ids: people mention the user, and its posts carry the bot. */
export interface SlackBotUser {
  user: string;
  bot: string;
  name: string;
  scopes: string[];
}

export const BOT_TOKEN_FIX =
  'Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-…) under OAuth & Permissions at https://api.slack.com/apps.';
export const APP_TOKEN_FIX =
  'Set SLACK_APP_TOKEN to a token (xapp-…) with the scope connections:write, made under Basic Information > App-Level Tokens at https://api.slack.com/apps.';
export const SCOPE_FIX = 'Add them under OAuth & Permissions at https://api.slack.com/apps, then reinstall the app.';

const AuthTestResponse = z.object({ user_id: z.string(), bot_id: z.string(), user: z.string().default('Roomful') });

export function checkSettings(botToken: string, appToken: string, apiUrl: string): void {
  if (!/^https?:/.test(apiUrl) || !URL.canParse(apiUrl)) {
    throw new SetupError('SLACK_API_URL is not a web address. Unset it, or give one such as https://slack.com/api/.');
  }
  if (botToken.startsWith('xapp-') && appToken.startsWith('xoxb-')) {
    throw new SetupError(
      'SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped. The bot token starts with xoxb-, the app token with xapp-.',
    );
  }
  if (!/^xoxb-[!-~]+$/.test(botToken)) throw new SetupError(`SLACK_BOT_TOKEN is not a bot token. ${BOT_TOKEN_FIX}`);
  if (!/^xapp-[!-~]+$/.test(appToken))
    throw new SetupError(`SLACK_APP_TOKEN is not an app-level token. ${APP_TOKEN_FIX}`);
}

/** Reads who the bot is. Throws a `SetupError` if it lacks a scope that it cannot work without. */
export async function identify(api: SlackApi): Promise<SlackBotUser> {
  const self = await readIdentity(api);
  const missing = BOT_SCOPES.filter((scope) => !self.scopes.includes(scope));
  if (missing.length > 0)
    throw new SetupError(`The Slack app lacks these bot scopes: ${missing.join(', ')}. ${SCOPE_FIX}`);
  return self;
}

export async function readIdentity(api: SlackApi): Promise<SlackBotUser> {
  const answer = await api((client) => client.auth.test());
  const granted = answer.response_metadata?.scopes ?? BOT_SCOPES;
  const identity = AuthTestResponse.safeParse(answer).data;
  if (!identity) throw new SetupError(`SLACK_BOT_TOKEN does not belong to a bot. ${BOT_TOKEN_FIX}`);
  return { user: identity.user_id, bot: identity.bot_id, name: identity.user, scopes: granted };
}

export function botTokenRejected(code: string): SetupError {
  return new SetupError(`Slack rejected SLACK_BOT_TOKEN (${code}). ${BOT_TOKEN_FIX}`);
}

export function appTokenRejected(code: string): SetupError {
  return new SetupError(`Slack rejected SLACK_APP_TOKEN (${code}). ${APP_TOKEN_FIX}`);
}

export function socketModeOff(): SetupError {
  return new SetupError(
    'Socket Mode is off for this Slack app. Turn it on under Socket Mode at https://api.slack.com/apps.',
  );
}
