import { BoundedMap } from '../../base/bounded-map.ts';
import { LOCAL, type Place } from '../../router/model/chat.ts';
import { type Actor, maySee, mayUse } from '../inbound/access.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import type { Match } from './room-search.ts';

/** Discord takes a request for each archived thread, so the count stops after this many rooms in threads. */
const MOST_THREADS = 50;
const LOOK_UPS_AT_ONCE = 5;
/** A thread is never made public, but the bot may be let into it again. */
const HIDDEN_FOR_MS = 10 * 60_000;
const MAX_HIDDEN = 20_000;

/** Rooms outside chat each have a channel of their own, and count together as one. */
export function isSameChannel(one: Place, other: Place): boolean {
  return one.platform === other.platform && (one.platform === LOCAL || one.channel === other.channel);
}

/** Applies `maySee` to thousands of rooms of a channel, with few calls to the platform. */
export class VisibleRooms {
  readonly #deps: PlatformDeps;
  /** Until when a thread counts as hidden. The platform's own cache lacks those that are deleted or closed to the bot. */
  readonly #hidden = new BoundedMap<number>(MAX_HIDDEN);

  constructor(deps: PlatformDeps) {
    this.#deps = deps;
  }

  /** With `cut`, later matches were not looked at. That depends on visible rooms alone, so it tells nothing of others. */
  async of(actor: Actor, matches: Match[]): Promise<{ visible: Match[]; cut: boolean }> {
    const usable = await this.#usable(actor, matches);
    if (!this.#deps.sender.platform.isPrivateThread) return { visible: usable, cut: false };
    const visible: Match[] = [];
    let threads = 0;
    for (let start = 0; start < usable.length; start += LOOK_UPS_AT_ONCE) {
      this.#deps.sender.closing.throwIfAborted();
      const group = usable.slice(start, start + LOOK_UPS_AT_ONCE);
      const seen = await Promise.all(group.map((match) => this.#isVisible(actor, match)));
      for (const match of group.filter((_, index) => seen[index])) {
        visible.push(match);
        if (isOtherThread(actor, match) && ++threads === MOST_THREADS) return { visible, cut: true };
      }
    }
    return { visible, cut: false };
  }

  /** Asks once for each workspace. */
  async #usable(actor: Actor, matches: Match[]): Promise<Match[]> {
    const keyOf = ({ settings }: Match): string => `${settings.restricted}/${settings.workspace ?? ''}`;
    const usable = new Set<string>();
    for (const [key, { settings }] of new Map(matches.map((match) => [keyOf(match), match])))
      if (await mayUse(this.#deps, actor, settings)) usable.add(key);
    return matches.filter((match) => usable.has(keyOf(match)));
  }

  async #isVisible(actor: Actor, match: Match): Promise<boolean> {
    if (!isOtherThread(actor, match)) return true;
    const { thread = '' } = match.place;
    const now = this.#deps.services.clock.monotonic();
    if (now < (this.#hidden.get(thread) ?? 0)) return false;
    if (await maySee(this.#deps, actor, match)) return true;
    // Only the thread's being private holds for other people too.
    if (await mayUse(this.#deps, actor, match.settings)) this.#hidden.set(thread, now + HIDDEN_FOR_MS);
    return false;
  }
}

function isOtherThread(actor: Actor, { place }: Match): boolean {
  return place.thread !== undefined && place.thread !== actor.place.thread;
}
