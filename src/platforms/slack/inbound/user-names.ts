import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Clock } from '../../../base/clock.ts';
import { stopwatch } from '../../../base/stopwatch.ts';
import type { Person } from '../../../router/model/chat.ts';
import type { SlackApi } from '../api.ts';

export type PersonLookup = (id: string) => Promise<Person>;

const MAX_NAMES = 2000;
const CACHE_MS = 60 * 60_000;

/** Looks people up. A failed lookup gives the last known name or the id, because a message must not be lost over it. */
export function createPersonLookup(api: SlackApi, clock: Clock): PersonLookup {
  const cache = new BoundedMap<{ name: Promise<string>; age: () => number }>(MAX_NAMES);

  return async (id) => {
    const cached = cache.get(id);
    if (cached && cached.age() < CACHE_MS) return { id, name: await cached.name };
    const name = api((client) => client.users.info({ user: id })).then(
      ({ user }) => user?.profile?.display_name || user?.profile?.real_name || user?.name || id,
      () => {
        entry.age = () => Infinity;
        return cached?.name ?? id;
      },
    );
    const entry = { name, age: stopwatch(clock) };
    cache.set(id, entry);
    return { id, name: await name };
  };
}
