import type { Platform } from '../../platforms/platform.ts';
import type { CatchUpState } from '../../store/store.ts';
import type { InboundDeps } from '../registry.ts';

/** How many channels are remembered, besides those with an open room. */
const RECENT_CHANNELS = 20;
/** A platform tells its time only to the second, so clocks that differ by less than this count as agreeing. */
const CLOCK_TOLERANCE_MS = 5000;

/** Keeps a platform's stored `CatchUpState`: how far the bot has read. Every time here is by the platform's clock. */
export class CatchUpTracker {
  readonly #deps: InboundDeps;
  /** When the bot started, by this machine's clock. */
  readonly #startedAt: number;
  #state: CatchUpState = { at: Infinity, channels: [] };
  #latestMessageAt = 0;

  constructor(deps: InboundDeps) {
    this.#deps = deps;
    this.#startedAt = deps.services.clock.now();
  }

  get channels(): string[] {
    return this.#state.channels;
  }

  /** Resolves to whether the bot has been on this platform before. */
  async load(): Promise<boolean> {
    const { name, time } = this.#deps.sender.platform;
    const stored = await this.#deps.services.store.catchUpState(name);
    this.#state = stored ?? this.#state;
    if (time) time.leastAheadMs = stored?.aheadMs ?? Infinity;
    return stored !== undefined;
  }

  /** Fills in from the rooms what the stored state lacks. Call it once the platform has reported its time. */
  fillFromRooms(): void {
    const toPlatformTime = (at: number): number => this.#deps.sender.platform.time?.earliest(at) ?? at;
    const rooms = this.#deps.registry.all().map(({ state }) => state);
    const lastTurn = rooms.length > 0 ? Math.max(...rooms.map(({ activeAt }) => activeAt)) : Infinity;
    const { at, opened } = this.#state;
    this.#state = {
      ...this.#state,
      at: at === Infinity ? toPlatformTime(Math.min(this.#startedAt, lastTurn)) : at,
      opened: Object.fromEntries(
        rooms.filter(({ open }) => open).map(({ id, since }) => [id, opened?.[id] ?? toPlatformTime(since)]),
      ),
    };
  }

  /** The time up to which every message of the channel has arrived. */
  readUntil(channel: string): number {
    const { at, unread } = this.#state;
    return Math.min(unread?.[channel] ?? at, this.#now());
  }

  isUnread(channel: string): boolean {
    return this.#state.unread?.[channel] !== undefined;
  }

  /** Marks a channel as closed to the bot, or open again. A closed one keeps its own time, so that the others can move on. */
  setUnread(channel: string, unread: boolean): void {
    if (unread === this.isUnread(channel)) return;
    const isKept = (other: string): boolean =>
      other !== channel && (this.channels.includes(other) || this.#deps.registry.openIn(other).length > 0);
    const others = Object.entries(this.#state.unread ?? {}).filter(([other]) => isKept(other));
    this.#save({ unread: { ...Object.fromEntries(others), ...(unread && { [channel]: this.#state.at }) } });
  }

  openedAt(room: string): number {
    return this.#state.opened?.[room] ?? 0;
  }

  setReadUntil(at: number): void {
    this.#save({ at });
  }

  /** Notes a channel in which the bot is used, so that a mention there is found even if no room is open. */
  noteChannel(channel: string): void {
    const known = this.channels.includes(channel);
    const channels = [channel, ...this.channels.filter((other) => other !== channel)].slice(0, RECENT_CHANNELS);
    this.#state = { ...this.#state, channels };
    if (!known) this.#save();
  }

  /** Runs a job, and saves when each room that it opens was opened. `writtenAt` is the time of the job's message, if any. */
  async trackOpenings<Result>(
    channel: string,
    writtenAt: number | undefined,
    job: () => Promise<Result>,
  ): Promise<Result> {
    if (!this.#deps.sender.platform.time) return job();
    const at = writtenAt ?? Math.max(this.#now(), this.#latestMessageAt + 1);
    this.#latestMessageAt = Math.max(this.#latestMessageAt, writtenAt ?? 0);
    this.compareClocks();
    try {
      return await job();
    } finally {
      this.#saveOpenings(channel, at);
    }
  }

  /** Saves the clocks' difference: an unsent post is dated by ours, and may be looked for after a step and a restart. */
  compareClocks(): void {
    const { time } = this.#deps.sender.platform;
    if (!time) return;
    const hasUnsentPosts = this.#deps.registry.all().some(({ state }) => state.outbox.some(({ op }) => op === 'post'));
    const aheadMs = Math.min(hasUnsentPosts ? time.leastAheadMs : Infinity, time.aheadMs);
    time.leastAheadMs = aheadMs;
    const stepped = Math.abs(aheadMs - (this.#state.aheadMs ?? aheadMs)) >= CLOCK_TOLERANCE_MS;
    if (stepped) this.#save({ aheadMs });
    else this.#state = { aheadMs, ...this.#state };
  }

  #saveOpenings(channel: string, at: number): void {
    const before = Object.entries(this.#state.opened ?? {});
    const kept = before.filter(([room]) => this.#deps.registry.openById(room));
    const added = this.#deps.registry.openIn(channel).filter(({ state }) => this.openedAt(state.id) === 0);
    if (kept.length === before.length && added.length === 0) return;
    this.#save({ opened: Object.fromEntries([...kept, ...added.map(({ state }) => [state.id, at] as const)]) });
  }

  #now(): number {
    return (this.#deps.sender.platform.time ?? this.#deps.services.clock).now();
  }

  #save(change: Partial<CatchUpState> = {}): void {
    this.#state = { ...this.#state, ...change };
    this.#deps.background.add(this.#deps.services.store.setCatchUpState(this.#deps.sender.platform.name, this.#state));
  }
}

/** Converts a platform's time to what this machine's clock would have read, had it always run as it does now. */
export function toLocalTime({ time }: Platform, at: number): number {
  if (!time || Math.abs(time.aheadMs) < CLOCK_TOLERANCE_MS) return at;
  return Math.min(at, time.now()) - time.aheadMs;
}
