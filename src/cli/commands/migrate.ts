import { join } from 'node:path';
import { systemClock } from '../../base/clock.ts';
import { CommandError } from '../../base/errors.ts';
import type { Invocation } from '../../base/invocation.ts';
import { checkRedisUrl, withPassword } from '../../config/cluster.ts';
import { loadSetup } from '../../config/load.ts';
import { count } from '../../router/text/format.ts';
import { HomeInUse, lockHome } from '../../store/home-lock.ts';
import { readStore } from '../../store/open.ts';
import { describeRedis } from '../../store/redis/connection.ts';
import { migrateToRedis } from '../../store/redis/migrate.ts';
import { SqliteStore } from '../../store/sqlite.ts';

export async function migrate({ env, configFile }: Invocation, { to }: { to: string }): Promise<void> {
  const { home, config, variables } = loadSetup(env, configFile);
  const url = withPassword(checkRedisUrl(to, '--to'), variables);
  // This also refuses data in a newer format.
  const store = await readStore(home);
  if (!store) throw new CommandError(`There is no roomful.db in ${home}. Set ROOMFUL_HOME to the bot's home folder.`);
  await store.close();
  const unlock = lockStopped(home);
  const source = new SqliteStore(join(home, 'roomful.db'), { readOnly: true });
  try {
    const { rooms, records, hasNotes } = await migrateToRedis(source, url, systemClock);
    const what = `${count(rooms, 'room')}${hasNotes ? " and the channels' notes" : ''}`;
    console.log(`Copied ${what} to ${describeRedis(url)}, and read all ${records} records back.`);
    console.log(`${home} is as it was. Attachments and worktrees stay there.`);
    if (config.store === undefined)
      console.log(`Before you start the bot, set store in ${config.file} to that address.`);
  } finally {
    await source.disconnect();
    unlock();
  }
}

function lockStopped(home: string): () => void {
  try {
    return lockHome(home);
  } catch (error) {
    if (!(error instanceof HomeInUse)) throw error;
    throw new CommandError(`Roomful is running on ${home}. Stop it first, or the copy would miss what it writes next.`);
  }
}
