import KeyvRedis, { createClient, type RedisClientType } from '@keyv/redis';
import { CommandError, messageOf, SetupError } from '../../base/errors.ts';

/** A connection that is silent for this long is dropped. The lease is renewed more often. */
const SILENCE_MS = 10_000;

/** Names a Redis by host and port, without the password. */
export function describeRedis(url: string): string {
  return `the Redis at ${new URL(url).host}`;
}

/** Connects, and from then on keeps reconnecting. During an outage each command fails at once, as on a broken disk. */
export async function connect(url: string): Promise<RedisClientType> {
  let connected = false;
  const client: RedisClientType = createClient({
    url,
    disableOfflineQueue: true,
    socket: { socketTimeout: SILENCE_MS, reconnectStrategy: (tries) => connected && Math.min(100 * tries, 2000) },
  });
  // The commands report what matters.
  client.on('error', () => {});
  try {
    await client.connect();
    await client.ping();
  } catch (error) {
    if (client.isOpen) client.destroy();
    const why = messageOf(error) || String((error as NodeJS.ErrnoException).code);
    if (/NOAUTH|WRONGPASS/.test(why))
      throw new SetupError(
        `The login to ${describeRedis(url)} was refused (${why}). Correct the user and the password.`,
      );
    throw new CommandError(
      `The store, ${describeRedis(url)}, cannot be reached (${why}). Start it, or correct its address.`,
    );
  }
  connected = true;
  return client;
}

/** Keyv's Redis adapter, made to throw. By default it reports a failed write as done, and a failed read as missing. */
export class RedisStore extends KeyvRedis<unknown> {
  constructor(client: RedisClientType) {
    super(client, { namespace: 'roomful', throwOnErrors: true });
    this.on('error', () => {});
  }

  override disconnect(): Promise<void> {
    return super.disconnect(true);
  }
}
