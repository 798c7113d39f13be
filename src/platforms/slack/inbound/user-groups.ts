import type { Logger } from 'pino';
import type { Clock } from '../../../base/clock.ts';
import { stopwatch } from '../../../base/stopwatch.ts';
import type { Platform } from '../../platform.ts';
import { type SlackApi, toSlackError } from '../api.ts';

const GROUP_ID = /^S[A-Z0-9]+$/;
/** So long may someone who was taken out of a group still count as in it. */
const FRESH_MS = 60_000;
const RETRY_MS = 10_000;

/** Checks user groups. One that cannot be read admits nobody. */
export function createInGroup(api: SlackApi, clock: Clock, log: Logger): Required<Platform>['inGroup'] {
  // Its keys come from the config, so it cannot grow.
  const known = new Map<string, { members: Promise<string[]>; age: () => number; freshMs: number }>();

  function membersOf(usergroup: string): Promise<string[]> {
    const old = known.get(usergroup);
    if (old && old.age() < old.freshMs) return old.members;
    const members = api(({ usergroups }) => usergroups.users.list({ usergroup })).then(
      ({ users = [] }) => users,
      (error: unknown) => {
        const { message, retryAfterMs } = toSlackError(error);
        log.warn(`The user group ${usergroup} could not be read, so it admits nobody for now: ${message}`);
        entry.age = stopwatch(clock);
        entry.freshMs = Math.max(retryAfterMs, RETRY_MS);
        return [];
      },
    );
    const entry = { members, age: stopwatch(clock), freshMs: FRESH_MS };
    known.set(usergroup, entry);
    return members;
  }

  return async (person, _place, ids) => {
    const groups = await Promise.all(ids.filter((id) => GROUP_ID.test(id)).map(membersOf));
    return groups.some((members) => members.includes(person.id));
  };
}
