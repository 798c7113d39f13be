import type { z } from 'zod';
import { SetupError } from '../base/errors.ts';
import type { Config } from './config.ts';
import { line, section } from './value-types.ts';
import type { YamlFile } from './yaml-file.ts';

const HINT =
  'must be the address of a Redis, such as redis://host:6379, or rediss://… for TLS. Only a database number may follow, as in /1, and a password is best put in ROOMFUL_REDIS_PASSWORD.';

export const redisUrl = line.refine(
  (value) => /^rediss?:\/\/[^\s/][^/?#]*(?:\/\d*)?(?:\?\S*)?$/.test(value.trim()) && URL.canParse(value),
  HINT,
);

export const clusterSchema = section({ redis: redisUrl.describe('The Redis that the bot and its workers share') });

export function resolveCluster(yaml: YamlFile, written?: z.output<typeof clusterSchema> | null): Config['cluster'] {
  if (written === undefined) return undefined;
  if (!written?.redis) yaml.report(['cluster'], 'needs redis, such as "redis: redis://localhost:6379".');
  return { redis: written?.redis ?? '' };
}

/** Checks an address that comes from the command line or the environment. */
export function checkRedisUrl(value: string, from: string): string {
  if (!redisUrl.safeParse(value).success) throw new SetupError(`${from} ${HINT}`);
  return value.trim();
}

/** Adds ROOMFUL_REDIS_PASSWORD to an address without a password. It is kept apart so that a config can be shared. */
export function withPassword(url: string, { ROOMFUL_REDIS_PASSWORD: password }: NodeJS.ProcessEnv): string {
  const address = new URL(url);
  if (password && address.password === '') address.password = encodeURIComponent(password);
  return address.href;
}

/** The passwords in these addresses, as variables for the mask to hide. */
export function passwordsIn(urls: (string | undefined)[]): Record<string, string>[] {
  return urls.flatMap((url) => (url && URL.canParse(url) ? [{ PASSWORD: new URL(url).password }] : []));
}
