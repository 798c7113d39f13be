import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Clock } from '../../../base/clock.ts';
import { stopwatch } from '../../../base/stopwatch.ts';
import type { SlackApi } from '../api.ts';

interface Account {
  name: string;
  /** Slack has said that it is no bot's. */
  isHuman: boolean;
}
export type AccountLookup = (id: string) => Promise<Account>;

const MAX_NAMES = 2000;
const CACHE_MS = 60 * 60_000;

/** Looks people up. A failed lookup gives the last known name or the id, because a message must not be lost over it. */
export function createAccountLookup(api: SlackApi, clock: Clock): AccountLookup {
  const cache = new BoundedMap<{ account: Promise<Account>; age: () => number }>(MAX_NAMES);

  return (id) => {
    const cached = cache.get(id);
    if (cached && cached.age() < CACHE_MS) return cached.account;
    const account = api((client) => client.users.info({ user: id })).then(
      ({ user }) => ({
        name: user?.profile?.display_name || user?.profile?.real_name || user?.name || id,
        isHuman: user?.is_bot === false,
      }),
      () => {
        entry.age = () => Infinity;
        return cached?.account ?? { name: id, isHuman: false };
      },
    );
    const entry = { account, age: stopwatch(clock) };
    cache.set(id, entry);
    return account;
  };
}
