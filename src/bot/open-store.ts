import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Clock } from '../base/clock.ts';
import { SetupError } from '../base/errors.ts';
import { withPassword } from '../config/cluster.ts';
import type { BotSetup } from '../config/load.ts';
import { claimHome, openStore, readStore } from '../store/open.ts';
import type { Store } from '../store/store.ts';

/** Opens the store that the config names, for writing. With Redis too, the home folder is locked until it is closed. */
export async function openStoreToWrite({ home, config, variables }: BotSetup, clock: Clock): Promise<Store> {
  if (config.store === undefined) return openStore(home);
  const { openRedisStore } = await import('../store/redis/open.ts');
  const unlock = claimHome(home);
  const whenEmpty = async (): Promise<void> => {
    // Room folders without a database are no sign of a lost file here: the rooms may always have been in Redis.
    const old = existsSync(join(home, 'roomful.db')) ? await readStore(home) : undefined;
    const isEmpty = (await old?.isEmpty()) ?? true;
    await old?.close();
    if (isEmpty) return;
    throw new SetupError(
      `The Redis in store has no rooms or notes, and ${home} has some. Copy them with \`roomful migrate --to URL\`, or move roomful.db away to begin with none.`,
    );
  };
  return openRedisStore(withPassword(config.store, variables), clock, { unlock, whenEmpty }).catch((error: unknown) => {
    unlock();
    throw error;
  });
}

/** Opens the store for reading, which works beside a running bot. Undefined if there is no store yet. */
export async function openStoreToRead({ home, config, variables }: BotSetup): Promise<Store | undefined> {
  if (config.store === undefined) return readStore(home);
  return (await import('../store/redis/open.ts')).readRedisStore(withPassword(config.store, variables));
}

export function storeName({ home, config }: BotSetup): string {
  return config.store === undefined ? home : `the Redis at ${new URL(config.store).host}`;
}
