import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'dotenv';
import type { CatalogRow } from './catalog.ts';

/** The part of the bot's environment that a child may see. */
export function inheritedBy(row: CatalogRow, env: NodeJS.ProcessEnv): Record<string, string> {
  const switched = Object.entries(row.variablesIf ?? {}).flatMap(([name, pattern]) => (env[name] ? [pattern] : []));
  const patterns = [ORDINARY, PROXY, row.variables, ...switched];
  return Object.fromEntries(
    Object.entries({ ...savedFor(row, env), ...env }).flatMap(([name, value]) =>
      value !== undefined && patterns.some((pattern) => pattern?.test(name)) ? [[name, value]] : [],
    ),
  );
}

/** What every child may see: no vendor's key and no chat token. */
export function ordinaryVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const pairs = Object.entries(env).filter(
    (pair): pair is [string, string] => pair[1] !== undefined && (ORDINARY.test(pair[0]) || PROXY.test(pair[0])),
  );
  return withoutChatTokens(Object.fromEntries(pairs), env);
}

/** Drops the bot's chat tokens, under any name, even where an agent's `env` asks for them. */
export function withoutChatTokens(child: Record<string, string>, bot: NodeJS.ProcessEnv): Record<string, string> {
  const tokens = CHAT_TOKENS.flatMap((name) => bot[name] || []);
  return Object.fromEntries(
    Object.entries(child).filter(([name, value]) => !CHAT_TOKENS.includes(name) && !tokens.includes(value)),
  );
}

// On Linux, a login that is kept in the keyring is reached through the session bus.
const ORDINARY =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+_(HOME|DIR)|DBUS_SESSION_BUS_ADDRESS|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/;
const PROXY = /^(HTTPS?|ALL|NO)_PROXY$/i;
const CHAT_TOKENS = ['SLACK_BOT_TOKEN', 'SLACK_APP_TOKEN', 'DISCORD_TOKEN'];

function savedFor({ variablesFile }: CatalogRow, { HOME }: NodeJS.ProcessEnv): Record<string, string> {
  const file = variablesFile && HOME && join(HOME, variablesFile);
  return file && existsSync(file) ? parse(readFileSync(file)) : {};
}
