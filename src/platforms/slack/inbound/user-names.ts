import type { Clock } from '../../../base/clock.ts';
import { stopwatch } from '../../../base/stopwatch.ts';
import type { Person } from '../../../router/model/chat.ts';
import type { SlackApi } from '../api.ts';

export type PersonLookup = (id: string) => Promise<Person>;

const MOST_NAMES = 2000;
const FRESH_MS = 60 * 60_000;

/** Looks people up. A failed lookup gives the last known name or the id, because a message must not be lost over it. */
export function createPersonLookup(api: SlackApi, clock: Clock): PersonLookup {
  const known = new Map<string, { name: Promise<string>; age: () => number }>();

  return async (id) => {
    const old = known.get(id);
    if (old && old.age() < FRESH_MS) return { id, name: await old.name };
    const name = api((client) => client.users.info({ user: id })).then(
      ({ user }) => user?.profile?.display_name || user?.profile?.real_name || user?.name || id,
      () => {
        entry.age = () => Infinity;
        return old?.name ?? id;
      },
    );
    const entry = { name, age: stopwatch(clock) };
    known.delete(id);
    known.set(id, entry);
    const [oldest] = known.keys();
    if (known.size > MOST_NAMES && oldest !== undefined) known.delete(oldest);
    return { id, name: await name };
  };
}
