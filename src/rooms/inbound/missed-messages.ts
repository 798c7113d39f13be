import { stopwatch } from '../../base/stopwatch.ts';
import { DeliveryError } from '../../platforms/platform.ts';
import type { Message } from '../../router/model/chat.ts';
import { notice } from '../../router/model/views.ts';
import type { Sender } from '../outbox/sender.ts';
import type { RoomRegistry } from '../registry.ts';
import type { Services } from '../services.ts';
import type { CatchUpTracker } from './catch-up-tracker.ts';
import type { Dispatcher } from './dispatcher.ts';

const LOOK_MS = 5000;
const MARK_MS = 30_000;
/** Two looks this far apart had a sleep between them. A shorter one is within the overlap. */
const SLEEP_MS = 2 * 60_000;
/** A message can arrive, or be stored, later than a sign of life that followed it. Repeats are dropped anyway. */
export const OVERLAP_MS = 5 * 60_000;
/** The first wait before a fetch that failed is repeated. It doubles. */
const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;
const MESSAGES = 200;

interface Gap {
  /** Cancels the next try. */
  cancel?: () => void;
  /** Its fetch is in the channel's lane and has not begun, so it covers a later gap too. */
  queued?: boolean;
}

interface Parts {
  attendance: CatchUpTracker;
  reception: Dispatcher;
  registry: RoomRegistry;
  outlet: Sender;
  services: Services;
}

/** Notes until when a platform was delivering, and after each outage or sleep fetches what people wrote in it. */
export class MissedMessages {
  readonly #parts: Parts;
  /** Channels whose gap is not closed yet. While there are any, the stored time stays put. */
  readonly #behind = new Map<string, Gap>();
  #sinceLook: () => number = () => 0;
  #sinceMark: () => number;
  #stopped = false;
  #cancel: (() => void) | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#sinceMark = stopwatch(parts.services.clock);
  }

  /** Joins each channel's lane at once, so that missed messages come before new ones. */
  fetchAll(): void {
    const { attendance, registry } = this.#parts;
    if (!this.#cancel) attendance.fillFromRooms();
    registry.reportDamage();
    const withRooms = registry.all().map(({ state }) => state.place.channel);
    for (const channel of new Set([...withRooms, ...attendance.channels])) this.#queue(channel);
    this.#lookSoon();
  }

  /** Something has come from this channel, so if it was closed to the bot, it may be open again. */
  noteActivity(channel: string): void {
    if (this.#parts.attendance.isUnread(channel) && !this.#behind.has(channel)) this.#queue(channel);
  }

  /** A message in this channel could not be stored, and the platform may never send it again. */
  fetchAgain(channel: string): void {
    if (!this.#behind.get(channel)?.cancel) this.#retry(channel, 0, 0);
  }

  stop(): void {
    this.#stopped = true;
    for (const { cancel } of this.#behind.values()) cancel?.();
    this.#cancel?.();
    if (this.#cancel && this.#sinceLook() < SLEEP_MS) this.#mark();
  }

  #lookSoon(): void {
    const { clock } = this.#parts.services;
    this.#cancel?.();
    this.#sinceLook = stopwatch(clock);
    this.#cancel = clock.after(LOOK_MS, () => this.#look());
  }

  #look(): void {
    const { attendance, outlet } = this.#parts;
    const { platform } = outlet;
    attendance.compareClocks();
    // A sign of life proves nothing yet: it may have waited in the socket since before the sleep.
    if (this.#sinceLook() >= SLEEP_MS && platform.aliveAt && platform.healthy()) {
      platform.probe?.();
      this.fetchAll();
    } else {
      if (this.#sinceMark() >= MARK_MS) this.#mark();
      this.#lookSoon();
    }
    this.#setTimers();
  }

  #mark(): void {
    const { attendance, outlet, services } = this.#parts;
    if (!outlet.platform.healthy() || this.#behind.size > 0) return;
    attendance.setReadUntil(outlet.platform.aliveAt?.() ?? services.clock.now());
    this.#sinceMark = stopwatch(services.clock);
  }

  /** A room does not close for want of messages that may be waiting to be fetched. */
  #setTimers(rooms = this.#parts.registry.all()): void {
    if (this.#stopped) return;
    for (const room of rooms) {
      if (this.#parts.outlet.platform.healthy() && !this.#behind.has(room.state.place.channel)) room.startTimers();
      else room.pauseTimers();
    }
  }

  #retry(channel: string, failures: number, leastMs: number): void {
    const ms = Math.max(leastMs, Math.min(RETRY_MS * 2 ** failures, LONGEST_RETRY_MS));
    const again = (): void => this.#queue(channel, failures + 1);
    this.#behind.set(channel, { cancel: this.#stopped ? undefined : this.#parts.services.clock.after(ms, again) });
  }

  #queue(channel: string, failures = 0): void {
    const { attendance, registry, outlet, services } = this.#parts;
    const since = attendance.readUntil(channel) - OVERLAP_MS;
    if (this.#behind.get(channel)?.queued) return;
    const gap: Gap = { queued: true };
    this.#behind.get(channel)?.cancel?.();
    this.#behind.set(channel, gap);
    for (const room of registry.openIn(channel)) room.pauseTimers();
    const job = async (): Promise<void> => {
      gap.queued = false;
      // A later gap of the channel, noted meanwhile, has a fetch of its own to come.
      const latest = (): boolean => this.#behind.get(channel) === gap;
      try {
        await this.#fetch(channel, since);
        attendance.setUnread(channel, false);
      } catch (error) {
        services.log.warn({ channel, err: error }, 'Missed messages could not be fetched');
        const { kind, retryAfterMs = 0, placeClosed } = error instanceof DeliveryError ? error : {};
        if (placeClosed) attendance.setUnread(channel, true);
        if (kind !== 'refused' && latest()) this.#retry(channel, failures, retryAfterMs);
      }
      if (latest()) this.#behind.delete(channel);
      // Also with a gap left, a room that has just started needs its other timers.
      if (!this.#stopped) for (const room of registry.openIn(channel)) room.startTimers();
      this.#setTimers(registry.openIn(channel));
    };
    outlet.later(registry.channelLanes.run(channel, job));
  }

  async #fetch(channel: string, since: number): Promise<void> {
    const { attendance, reception, registry, outlet } = this.#parts;
    const { platform } = outlet;
    const place = { platform: platform.name, channel };
    const rooms = registry.openIn(channel);
    const threads = rooms
      .flatMap(({ state }) => [state.place.thread, ...state.threads])
      .filter((thread) => thread !== undefined);
    const missed = await platform.missed(place, [...new Set(threads)], since, MESSAGES + 1);
    if (missed.length > MESSAGES && rooms.length > 0 && (missed[0]?.at ?? 0) > since + OVERLAP_MS) {
      const text = `More than ${MESSAGES} messages were written here while Roomful was offline. It has read only the latest ${MESSAGES}.`;
      outlet.later(outlet.announce(place, notice(text)));
    }
    for (const message of missed.slice(-MESSAGES)) {
      if (await this.#isEarlierChatter(message)) continue;
      await attendance.trackOpenings(channel, message.at, () => reception.message(message, true));
    }
  }

  /** What was said before a room opened, and not to the bot, was not meant for that room. */
  async #isEarlierChatter({ place, at, mentionsBot, direct }: Message): Promise<boolean> {
    const room = mentionsBot || direct ? undefined : await this.#parts.registry.openAt(place);
    return room !== undefined && at < this.#parts.attendance.openedAt(room.state.id);
  }
}
