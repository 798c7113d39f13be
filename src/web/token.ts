import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../base/errors.ts';

/** Makes a token in a format that the secret mask recognises. */
export function newToken(): string {
  return `roomful_${randomBytes(24).toString('hex')}`;
}

/** The TCP port's token, and where a person finds it. */
export function webToken(
  home: string,
  variables: Record<string, string | undefined>,
): { token: string; source: string } {
  const configured = variables.ROOMFUL_WEB_TOKEN?.trim();
  if (configured) return validated(configured, 'ROOMFUL_WEB_TOKEN');
  const file = join(home, 'web-token');
  if (!existsSync(file)) writeFileSync(file, `${newToken()}\n`, { mode: 0o600 });
  chmodSync(file, 0o600);
  return validated(readFileSync(file, 'utf8').trim(), file);
}

function validated(token: string, source: string): { token: string; source: string } {
  if (/^[!-~]{16,}$/.test(token)) return { token, source };
  throw new SetupError(
    `The token in ${source} must be 16 or more ASCII characters with no space. Remove it to have one made.`,
  );
}
