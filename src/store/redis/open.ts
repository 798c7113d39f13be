import type { Clock } from '../../base/clock.ts';
import { CommandError, messageOf, SetupError } from '../../base/errors.ts';
import { Store } from '../store.ts';
import { connect, describeRedis, RedisStore } from './connection.ts';
import { LeasedStore } from './leased-store.ts';

/** The key that exists from the first write of a migration until its copy has been verified. */
export const MIGRATING = 'roomful:migrating';

/** Takes the lease, and holds it until the adapter is disconnected. */
export async function connectWithLease(url: string, clock: Clock): Promise<LeasedStore> {
  const adapter = new LeasedStore(await connect(url), describeRedis(url), clock);
  await disconnectOnError(adapter, url, () => adapter.takeLease());
  return adapter;
}

/** Opens the store in Redis for writing. `whenEmpty` can throw to keep a new store from being started. */
export async function openRedisStore(
  url: string,
  clock: Clock,
  { unlock, whenEmpty }: { unlock?: () => void; whenEmpty?: () => Promise<void> } = {},
): Promise<Store> {
  const adapter = await connectWithLease(url, clock);
  return disconnectOnError(adapter, url, async () => {
    const store = await checkedStore(adapter, url, unlock);
    if (await store.isEmpty()) await whenEmpty?.();
    await store.writeFormat();
    return store;
  });
}

export async function readRedisStore(url: string): Promise<Store> {
  const adapter = new RedisStore(await connect(url));
  return disconnectOnError(adapter, url, () => checkedStore(adapter, url));
}

export async function disconnectOnError<Result>(
  adapter: RedisStore,
  url: string,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    await adapter.disconnect();
    if (error instanceof SetupError || error instanceof CommandError) throw error;
    throw new CommandError(`Cannot use ${describeRedis(url)}: ${messageOf(error)}`);
  }
}

async function checkedStore(adapter: RedisStore, url: string, unlock?: () => void): Promise<Store> {
  if (await adapter.has(MIGRATING))
    throw new SetupError(`A migration to ${describeRedis(url)} has not finished. Run \`roomful migrate\` again.`);
  const store = new Store(adapter, unlock);
  await store.checkFormat(`The data in ${describeRedis(url)}`);
  return store;
}
