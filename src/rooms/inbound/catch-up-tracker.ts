import type { Platform } from '../../platforms/platform.ts';
import type { CatchUpState } from '../../store/store.ts';
import type { Sender } from '../outbox/sender.ts';
import type { RoomRegistry } from '../registry.ts';
import type { Services } from '../services.ts';

/** Besides those with an open room. */
const RECENT_CHANNELS = 20;
/** A platform tells its time only to the second, so clocks that differ by less than this count as agreeing. */
const AGREEING_MS = 5000;

/** Keeps a platform's stored `Presence` up to date. Every time here is the platform's own. */
export class CatchUpTracker {
  readonly #registry: RoomRegistry;
  readonly #outlet: Sender;
  readonly #services: Services;
  /** By this machine's clock. */
  readonly #startedAt: number;
  #presence: CatchUpState = { at: Infinity, channels: [] };
  #latestMessage = 0;

  constructor(registry: RoomRegistry, outlet: Sender, services: Services) {
    this.#registry = registry;
    this.#outlet = outlet;
    this.#services = services;
    this.#startedAt = services.clock.now();
  }

  get channels(): string[] {
    return this.#presence.channels;
  }

  /** Resolves to whether the bot has been on this platform before. */
  async load(): Promise<boolean> {
    const { name, time } = this.#outlet.platform;
    const stored = await this.#services.store.catchUpState(name);
    this.#presence = stored ?? this.#presence;
    if (time) time.leastAheadMs = stored?.aheadMs ?? Infinity;
    return stored !== undefined;
  }

  /** Works out from the rooms what no record says. Call it once the platform has told its time. */
  fillFromRooms(): void {
    const theirs = (at: number): number => this.#outlet.platform.time?.earliest(at) ?? at;
    const rooms = this.#registry.all().map(({ state }) => state);
    const lastTurn = rooms.length > 0 ? Math.max(...rooms.map(({ activeAt }) => activeAt)) : Infinity;
    const { at, opened } = this.#presence;
    this.#presence = {
      ...this.#presence,
      at: at === Infinity ? theirs(Math.min(this.#startedAt, lastTurn)) : at,
      opened: Object.fromEntries(
        rooms.filter(({ open }) => open).map(({ id, since }) => [id, opened?.[id] ?? theirs(since)]),
      ),
    };
  }

  /** Until when all that people wrote in the channel has arrived. */
  readUntil(channel: string): number {
    const { at, unread } = this.#presence;
    return Math.min(unread?.[channel] ?? at, this.#now());
  }

  isUnread(channel: string): boolean {
    return this.#presence.unread?.[channel] !== undefined;
  }

  /** A channel that is closed to the bot keeps a time of its own, so that the others can move on. */
  setUnread(channel: string, unread: boolean): void {
    if (unread === this.isUnread(channel)) return;
    const isKept = (other: string): boolean =>
      other !== channel && (this.channels.includes(other) || this.#registry.openIn(other).length > 0);
    const others = Object.entries(this.#presence.unread ?? {}).filter(([other]) => isKept(other));
    this.#save({ unread: { ...Object.fromEntries(others), ...(unread && { [channel]: this.#presence.at }) } });
  }

  openedAt(room: string): number {
    return this.#presence.opened?.[room] ?? 0;
  }

  setReadUntil(at: number): void {
    this.#save({ at });
  }

  /** Notes a channel in which the bot is used, so that a mention there is found even if no room is open. */
  noteChannel(channel: string): void {
    const known = this.channels.includes(channel);
    const channels = [channel, ...this.channels.filter((other) => other !== channel)].slice(0, RECENT_CHANNELS);
    this.#presence = { ...this.#presence, channels };
    if (!known) this.#save();
  }

  /** Runs a job that may open a room in the channel. `writtenAt` is the time of its message, if it has one. */
  async trackOpenings<Result>(
    channel: string,
    writtenAt: number | undefined,
    job: () => Promise<Result>,
  ): Promise<Result> {
    if (!this.#outlet.platform.time) return job();
    const at = writtenAt ?? Math.max(this.#now(), this.#latestMessage + 1);
    this.#latestMessage = Math.max(this.#latestMessage, writtenAt ?? 0);
    this.compareClocks();
    try {
      return await job();
    } finally {
      this.#noteRooms(channel, at);
    }
  }

  /** A post that is owed is dated by this machine's clock, and may have to be looked for after a step and a restart. */
  compareClocks(): void {
    const { time } = this.#outlet.platform;
    if (!time) return;
    const owed = this.#registry.all().some(({ state }) => state.outbox.some(({ op }) => op === 'post'));
    const aheadMs = Math.min(owed ? time.leastAheadMs : Infinity, time.aheadMs);
    time.leastAheadMs = aheadMs;
    const stepped = Math.abs(aheadMs - (this.#presence.aheadMs ?? aheadMs)) >= AGREEING_MS;
    if (stepped) this.#save({ aheadMs });
    else this.#presence = { aheadMs, ...this.#presence };
  }

  #noteRooms(channel: string, at: number): void {
    const before = Object.entries(this.#presence.opened ?? {});
    const kept = before.filter(([room]) => this.#registry.openById(room));
    const added = this.#registry.openIn(channel).filter(({ state }) => this.openedAt(state.id) === 0);
    if (kept.length === before.length && added.length === 0) return;
    this.#save({ opened: Object.fromEntries([...kept, ...added.map(({ state }) => [state.id, at] as const)]) });
  }

  #now(): number {
    return (this.#outlet.platform.time ?? this.#services.clock).now();
  }

  #save(change: Partial<CatchUpState> = {}): void {
    this.#presence = { ...this.#presence, ...change };
    this.#outlet.later(this.#services.store.setCatchUpState(this.#outlet.platform.name, this.#presence));
  }
}

/** What this machine's clock would have read at a time of the platform's, had it always run as it does now. */
export function toLocalTime({ time }: Platform, at: number): number {
  if (!time || Math.abs(time.aheadMs) < AGREEING_MS) return at;
  return Math.min(at, time.now()) - time.aheadMs;
}
