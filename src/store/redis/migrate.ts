import type { Clock } from '../../base/clock.ts';
import { CommandError } from '../../base/errors.ts';
import type { SqliteStore } from '../sqlite.ts';
import { Store } from '../store.ts';
import { describeRedis } from './connection.ts';
import { connectWithLease, disconnectOnError, MIGRATING } from './open.ts';

interface MigrationCounts {
  records: number;
  rooms: number;
  hasNotes: boolean;
}

/** Copies every record to Redis as it is, damaged ones too, and reads each back. Safe to run again if interrupted. */
export async function migrateToRedis(source: SqliteStore, url: string, clock: Clock): Promise<MigrationCounts> {
  const target = await connectWithLease(url, clock);
  const store = new Store(target);
  const migrated = await disconnectOnError(target, url, async () => {
    if (!(await target.has(MIGRATING)) && !(await store.isEmpty()))
      throw new CommandError(
        `There are rooms or notes in ${describeRedis(url)} already, and nothing was changed. Name an empty database, such as /1 at the end of the address.`,
      );
    await target.set(MIGRATING, '1');
    // What an earlier try left may be out of date.
    for await (const [key] of target.iterator(target.namespace))
      if (key.startsWith('roomful:') && key !== MIGRATING) await target.delete(key);

    for (const page of source.pages()) await Promise.all(page.map(({ key, value }) => target.set(key, value)));
    let records = 0;
    for (const page of source.pages()) {
      const copies = await target.getMany(page.map(({ key }) => key));
      const wrong = page.find(({ value }, index) => copies[index] !== value);
      if (wrong)
        throw new CommandError(
          `The copy of ${wrong.key} did not read back as it was written. Check that Redis evicts nothing (maxmemory-policy noeviction), and run this again.`,
        );
      records += page.length;
    }
    let rooms = 0;
    for await (const _ of store.rooms()) rooms++;
    const hasNotes = await store.channelNotes.hasAny();
    await target.delete(MIGRATING);
    return { records, rooms, hasNotes };
  });
  await store.close();
  return migrated;
}
