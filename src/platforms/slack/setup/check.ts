import { webApi } from '@slack/bolt';
import { pino } from 'pino';
import { SetupError } from '../../../base/errors.ts';
import type { Network } from '../../../base/network/network.ts';
import type { Person } from '../../../router/model/chat.ts';
import { type Finding, warning } from '../../doctor-findings.ts';
import { API_URL, BAD_TOKEN, clientOptions, createApi, type SlackApi, sdkLogger, toSlackError } from '../api.ts';
import { saysSocketModeIsOff } from '../error-codes.ts';
import { OPTIONAL_SCOPES } from './manifest.ts';
import {
  APP_TOKEN_FIX,
  appTokenRejected,
  BOT_TOKEN_FIX,
  botTokenRejected,
  identify,
  type SlackBotUser,
} from './tokens.ts';

// None of these opens a socket, which would take messages away from a running bot.

interface Route {
  apiUrl?: string;
  network: Network;
}

const MAX_PAGES = 10;

/** A wrong token, or a missing scope that is not optional, is a `SetupError`. */
export async function checkBotToken(token: string, route: Route): Promise<SlackBotUser> {
  if (!/^xoxb-[\w.-]+$/.test(token)) throw new SetupError(`SLACK_BOT_TOKEN is not a bot token. ${BOT_TOKEN_FIX}`);
  return identify(apiFor(token, route)).catch(throwSetupError(botTokenRejected));
}

/** Says what an app from an earlier manifest lacks. Slack lists a bot's scopes, but not its shortcuts. */
export function checkOptionalScopes(granted: string[]): Finding[] {
  const lacks = Object.entries(OPTIONAL_SCOPES).filter(([scope]) => !granted.includes(scope));
  if (lacks.length === 0) return [];
  const scopes = lacks.map(([scope]) => scope).join(', ');
  const effects = [...new Set(lacks.map(([, effect]) => effect))].join('; and ');
  return [
    warning(
      'slack scopes',
      `The app lacks ${scopes}, so ${effects}. If it was made from an earlier manifest, it also lacks the shortcut "Ask the agents".`,
      'Paste the JSON from `roomful manifest` under App Manifest at https://api.slack.com/apps, reinstall the app, and restart Roomful.',
    ),
  ];
}

/** Slack hands out a socket's address even while Socket Mode is off. It is reported to add a warning then. */
export async function checkAppToken(token: string, route: Route): Promise<{ socketMode: boolean }> {
  if (!/^xapp-[\w.-]+$/.test(token))
    throw new SetupError(`SLACK_APP_TOKEN is not an app-level token. ${APP_TOKEN_FIX}`);
  const api = apiFor(token, route);
  const answer = await api(({ apps }) => apps.connections.open()).catch(throwSetupError(appTokenRejected));
  return { socketMode: !saysSocketModeIsOff(answer) };
}

/** The people among the workspace's first 2,000 accounts, or as many as Slack gives before it refuses. */
export async function listMembers(token: string, route: Route): Promise<Person[]> {
  const api = apiFor(token, route);
  const people: Person[] = [];
  let cursor: string | undefined;
  for (let page = 0; page === 0 || (cursor && page < MAX_PAGES); page++) {
    const answer = await api(({ users }) => users.list({ limit: 200, cursor })).catch(() => undefined);
    for (const { id, name, real_name, deleted, is_bot } of answer?.members ?? []) {
      // Two people may share a real name. Slackbot does not count as a bot.
      if (id && !deleted && !is_bot && id !== 'USLACKBOT')
        people.push({ id, name: `${real_name ?? ''} @${name}`.trim() });
    }
    cursor = answer?.response_metadata?.next_cursor;
  }
  return people;
}

function apiFor(token: string, { apiUrl = API_URL, network }: Route): SlackApi {
  network.checkProxy(apiUrl);
  const logger = sdkLogger(pino({ enabled: false }));
  const options = { ...clientOptions(apiUrl, new AbortController().signal, undefined, network), logger };
  return createApi(new webApi.WebClient(token, options), () => {}, network);
}

export function throwSetupError(rejected: (code: string) => SetupError): (cause: unknown) => never {
  return (cause) => {
    if (cause instanceof SetupError) throw cause;
    const { code, message } = toSlackError(cause);
    if (BAD_TOKEN.test(code) || code === 'missing_scope') throw rejected(code);
    throw new SetupError(`The token could not be checked: ${message}. Check the network, then try again.`);
  };
}
