import { existsSync } from 'node:fs';
import { SetupError } from '../base/errors.ts';
import { type PlatformInfo, tokenVariables } from '../base/platforms.ts';
import type { BotSetup } from './load.ts';

/** Whether a token is set for one of these platforms or, without them, for any. */
export function hasAnyToken(setup: BotSetup, platforms?: PlatformInfo[]): boolean {
  return tokenVariables(platforms).some((name) => readVariable(setup, name));
}

/** Reads a platform's tokens, if any is set. Throws a `SetupError` for half a pair, or for a badly copied token. */
export function readTokens<Token extends string>(
  setup: BotSetup,
  platform: PlatformInfo<Token>,
): (Record<Token, string> & { apiUrl?: string }) | undefined {
  if (!hasAnyToken(setup, [platform])) return undefined;
  const tokens = {} as Record<Token, string>;
  for (const key in platform.tokens) {
    const { variable, hint, prefix = '' } = platform.tokens[key];
    const error = (problem: string): SetupError => new SetupError(hint ? `${problem}\n${hint}` : problem);
    const value = readVariable(setup, variable)?.replace(prefix, '');
    if (!value) throw error(`${platform.label} needs two tokens, and ${variable} is not set. ${whereLooked(setup)}`);
    if (!/^[!-~]+$/.test(value))
      throw error(`${variable} holds a space, a curly quote or the like. Copy the token again.`);
    tokens[key] = value;
  }
  return { ...tokens, apiUrl: readApiUrl(setup, platform) };
}

/** The address that replaces the platform's own API, if one is set. */
export function readApiUrl(setup: BotSetup, { label, apiUrl: { variable, ending } }: PlatformInfo): string | undefined {
  const url = readVariable(setup, variable)?.replace(/\/api\/?$/, ending);
  if (url === undefined || (URL.canParse(url) && /^https?:.*$/.test(url) && url.endsWith(ending))) return url;
  throw new SetupError(
    `${variable} must be an http or https address that ends in ${ending}. Unset it to use ${label} itself.`,
  );
}

export function whereLooked({ envFile }: BotSetup): string {
  return `Roomful looked in the environment and in ${envFile}${existsSync(envFile) ? '' : ', which does not exist'}.`;
}

function readVariable({ variables }: BotSetup, name: string): string | undefined {
  return variables[name]?.trim() || undefined;
}
