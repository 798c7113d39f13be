import { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { SetupError } from '../../base/errors.ts';

const FIRST_TRY_MS = 3000;

/** A connection that waits out any outage. Nothing is thrown for a lost link: commands wait until it is back. */
export function connectRedis(url: string, { blocking = false } = {}): Redis {
  const redis = new Redis(url, {
    maxRetriesPerRequest: null,
    retryStrategy: (tries) => Math.min(100 * tries, 2000),
    keepAlive: 10_000,
    ...(!blocking && { socketTimeout: 20_000 }),
  });
  return redis.on('error', () => {});
}

/** Reports outages once each, and resolves after the first try. Throws if Redis refuses the password. */
export async function watchRedis(redis: Redis, url: string, log: Logger): Promise<void> {
  // Not the whole address, which may hold the password.
  const where = new URL(url).host;
  let down = false;
  redis.on('error', ({ message }: Error) => {
    if (!down) log.warn(`Redis at ${where} cannot be reached, and work waits until it can: ${message}`);
    down = true;
  });
  redis.on('ready', () => {
    if (down) log.info(`Redis at ${where} is back`);
    down = false;
  });
  const refusal = await new Promise<string>((resolve) => {
    redis.once('ready', () => resolve('')).once('error', ({ message }: Error) => resolve(message));
    setTimeout(resolve, FIRST_TRY_MS, '').unref();
  });
  if (!/^(?:NOAUTH|WRONGPASS)/.test(refusal)) return;
  redis.disconnect();
  throw new SetupError(
    `Redis at ${where} refused the login (${refusal}). Correct the user and password in its address.`,
  );
}
