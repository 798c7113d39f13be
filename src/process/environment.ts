import { tokenVariables } from '../base/platforms.ts';

/** The variables that every child may see: no vendor's key and no chat token. */
export function baseVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  return withoutChatTokens(variablesMatching(env, [BASE, PROXIES]), env);
}

export function variablesMatching(env: NodeJS.ProcessEnv, patterns: (RegExp | undefined)[]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value !== undefined && patterns.some((pattern) => pattern?.test(name)) ? [[name, value]] : [],
    ),
  );
}

/** Drops the bot's chat tokens, under any name, even where an agent's `env` asks for them. */
export function withoutChatTokens(child: Record<string, string>, bot: NodeJS.ProcessEnv): Record<string, string> {
  const tokens = CHAT_TOKENS.flatMap((name) => bot[name] || []);
  return Object.fromEntries(
    Object.entries(child).filter(([name, value]) => !CHAT_TOKENS.includes(name) && !tokens.includes(value)),
  );
}

/** Drops the variables that name paths and proxies that a sandbox does not have. */
export function withoutHostPaths(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !HOST_PATHS.test(name) && !PROXIES.test(name)));
}

const PROXIES = /^(HTTPS?|ALL|NO)_PROXY$/i;
// On Linux, a login that is kept in the keyring is reached through the session bus.
const HOST_PATHS = /^(TMPDIR|XDG_\w+_(HOME|DIR)|DBUS_SESSION_BUS_ADDRESS)$/;
const BASE = new RegExp(
  `^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\\w+|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$|${HOST_PATHS.source}`,
);
const CHAT_TOKENS = tokenVariables();
