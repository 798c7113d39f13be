import { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { messageOf, SetupError } from '../../base/errors.ts';

const FIRST_TRY_MS = 3000;

/** Connects to Redis. An outage throws nothing: commands wait until the connection is back. */
export function connectRedis(url: string, { blocking = false } = {}): Redis {
  const redis = new Redis(url, {
    maxRetriesPerRequest: null,
    retryStrategy: (tries) => Math.min(100 * tries, 2000),
    keepAlive: 10_000,
    ...(!blocking && { socketTimeout: 20_000 }),
  });
  // ioredis would go on in database 0, which may be another bot's.
  return redis.on('error', (error: Error) => {
    if (lacksDatabase(error)) redis.disconnect(true);
  });
}

function lacksDatabase(error: Error & { command?: { name: string } }): boolean {
  return error.name === 'ReplyError' && error.command?.name === 'select';
}

/** Describes an error that waiting will not fix: a refused login or database. */
function configProblem(error: Error, url: string): string | undefined {
  const { host, pathname } = new URL(url);
  if (/^(?:NOAUTH|WRONGPASS)/.test(error.message))
    return `Redis at ${host} refused the login (${error.message}). Correct ROOMFUL_REDIS_PASSWORD, or the user and password in its address.`;
  return lacksDatabase(error)
    ? `Redis at ${host} refused database ${pathname.slice(1)} (${error.message}). Correct the number at the end of its address.`
    : undefined;
}

/** Logs each outage once, and resolves after the first try. Throws if Redis refuses the password or the database. */
export async function watchRedis(redis: Redis, url: string, log: Logger): Promise<void> {
  // Not the whole address, which may hold the password.
  const where = new URL(url).host;
  const first = await new Promise<Error | undefined>((resolve) => {
    redis.once('ready', () => resolve(undefined)).once('error', resolve);
    setTimeout(resolve, FIRST_TRY_MS, undefined).unref();
  });
  const refusal = first && configProblem(first, url);
  if (refusal) {
    redis.disconnect();
    throw new SetupError(refusal);
  }
  let reported: 'down' | 'refused' | undefined;
  const report = (error: Error): void => {
    const refused = configProblem(error, url);
    if (refused && reported !== 'refused') log.warn(refused);
    else if (!reported)
      log.warn(`Redis at ${where} cannot be reached, and work waits until it can: ${messageOf(error)}`);
    reported = refused ? 'refused' : (reported ?? 'down');
  };
  if (first) report(first);
  redis.on('error', report).on('ready', () => {
    if (reported) log.info(`Redis at ${where} is back`);
    reported = undefined;
  });
}
