import { backoff } from '../../base/async.ts';
import { stopwatch } from '../../base/stopwatch.ts';
import { DeliveryError } from '../../platforms/platform.ts';
import type { Message } from '../../router/model/chat.ts';
import { notice } from '../../router/model/views.ts';
import { waitOf } from '../../router/turns/waiting.ts';
import type { InboundDeps } from '../registry.ts';
import type { CatchUpTracker } from './catch-up-tracker.ts';
import type { Dispatcher } from './dispatcher.ts';

const POLL_MS = 5000;
const SAVE_MS = 30_000;
/** Two polls this far apart mean that the machine slept. A shorter sleep is within the overlap. */
const SLEEP_MS = 2 * 60_000;
/** How far a fetch goes back: a message can arrive, or be stored, after a heartbeat that followed it. Repeats are dropped. */
export const OVERLAP_MS = 5 * 60_000;
const MAX_MESSAGES = 200;

interface Gap {
  /** Cancels the next try. */
  cancel?: () => void;
  /** The fetch is in the channel's lane and has not begun, so it covers a later gap too. */
  queued?: boolean;
}

type MissedMessagesDeps = InboundDeps & { catchUp: CatchUpTracker; dispatcher: Dispatcher };

/** Notes until when a platform was delivering, and fetches the messages that were missed in an outage or a sleep. */
export class MissedMessages {
  readonly #deps: MissedMessagesDeps;
  /** The channels that still have messages to fetch. While there are any, the stored time does not move. */
  readonly #gaps = new Map<string, Gap>();
  #sincePoll: () => number = () => 0;
  #sinceSave: () => number;
  #stopped = false;
  #cancelPoll: (() => void) | undefined;

  constructor(deps: MissedMessagesDeps) {
    this.#deps = deps;
    this.#sinceSave = stopwatch(deps.services.clock);
  }

  /** Fetches for every known channel. Each fetch joins its lane at once, so that missed messages come before new ones. */
  fetchAll(): void {
    const { catchUp, registry } = this.#deps;
    if (!this.#cancelPoll) catchUp.fillFromRooms();
    registry.reportDamage();
    const withRooms = registry.all().map(({ state }) => state.place.channel);
    for (const channel of new Set([...withRooms, ...catchUp.channels])) this.#queueFetch(channel);
    this.#schedulePoll();
  }

  /** Fetches for a channel that was closed to the bot, since an input from it may mean that it is open again. */
  noteActivity(channel: string): void {
    if (this.#deps.catchUp.isUnread(channel) && !this.#gaps.has(channel)) this.#queueFetch(channel);
  }

  /** Fetches again after a message could not be stored, since the platform may never send it again. */
  fetchAgain(channel: string): void {
    if (!this.#gaps.get(channel)?.cancel) this.#scheduleRetry(channel, 0, 0);
  }

  hasGap(channel: string): boolean {
    return this.#gaps.has(channel);
  }

  stop(): void {
    this.#stopped = true;
    for (const { cancel } of this.#gaps.values()) cancel?.();
    this.#cancelPoll?.();
    if (this.#cancelPoll && this.#sincePoll() < SLEEP_MS) this.#saveReadUntil();
  }

  #schedulePoll(): void {
    const { clock } = this.#deps.services;
    this.#cancelPoll?.();
    this.#sincePoll = stopwatch(clock);
    this.#cancelPoll = clock.after(POLL_MS, () => this.#poll());
  }

  #poll(): void {
    const { catchUp, sender } = this.#deps;
    const { platform } = sender;
    catchUp.compareClocks();
    // A heartbeat proves nothing yet: it may have waited in the socket since before the sleep.
    if (this.#sincePoll() >= SLEEP_MS && platform.aliveAt && platform.healthy()) {
      platform.probe?.();
      this.fetchAll();
    } else {
      if (this.#sinceSave() >= SAVE_MS) this.#saveReadUntil();
      this.#schedulePoll();
    }
    this.#setTimers();
  }

  #saveReadUntil(): void {
    const { catchUp, sender, services } = this.#deps;
    if (!sender.platform.healthy() || this.#gaps.size > 0) return;
    catchUp.setReadUntil(sender.platform.aliveAt?.() ?? services.clock.now());
    this.#sinceSave = stopwatch(services.clock);
  }

  /** Pauses the timers of rooms that may have missed messages, so that they do not close as idle. */
  #setTimers(rooms = this.#deps.registry.all()): void {
    if (this.#stopped) return;
    for (const room of rooms) {
      if (this.#deps.sender.platform.healthy() && !this.#gaps.has(room.state.place.channel)) room.startTimers();
      else room.pauseTimers();
    }
  }

  #scheduleRetry(channel: string, failures: number, minMs: number): void {
    const ms = Math.max(minMs, backoff(failures, 1000, 30_000));
    const again = (): void => this.#queueFetch(channel, failures + 1);
    this.#gaps.set(channel, { cancel: this.#stopped ? undefined : this.#deps.services.clock.after(ms, again) });
  }

  #queueFetch(channel: string, failures = 0): void {
    const { catchUp, registry, background, services } = this.#deps;
    const since = catchUp.readUntil(channel) - OVERLAP_MS;
    if (this.#gaps.get(channel)?.queued) return;
    const gap: Gap = { queued: true };
    this.#gaps.get(channel)?.cancel?.();
    this.#gaps.set(channel, gap);
    for (const room of registry.openIn(channel)) room.pauseTimers();
    const job = async (): Promise<void> => {
      gap.queued = false;
      // A later gap of the channel, noted meanwhile, has a fetch of its own to come.
      const isLatest = (): boolean => this.#gaps.get(channel) === gap;
      try {
        await this.#fetch(channel, since);
        catchUp.setUnread(channel, false);
      } catch (error) {
        services.log.warn({ channel, err: error }, 'Missed messages could not be fetched');
        const { kind, retryAfterMs = 0, placeClosed } = error instanceof DeliveryError ? error : {};
        if (placeClosed) catchUp.setUnread(channel, true);
        if (kind !== 'refused' && isLatest()) this.#scheduleRetry(channel, failures, retryAfterMs);
      }
      if (isLatest()) this.#gaps.delete(channel);
      // Also with a gap left, a room that has just started needs its other timers.
      if (!this.#stopped) for (const room of registry.openIn(channel)) room.startTimers();
      this.#setTimers(registry.openIn(channel));
    };
    background.add(registry.channelLanes.run(channel, job));
  }

  async #fetch(channel: string, since: number): Promise<void> {
    const { catchUp, dispatcher, registry, sender, background } = this.#deps;
    const { platform } = sender;
    const place = { platform: platform.name, channel };
    const rooms = registry.openIn(channel);
    const threads = rooms
      .flatMap(({ state }) => [state.place.thread, ...state.threads, waitOf(state)?.message])
      .filter((thread) => thread !== undefined);
    const missed = await platform.missed(place, [...new Set(threads)], since, MAX_MESSAGES + 1);
    if (missed.length > MAX_MESSAGES && rooms.length > 0 && (missed[0]?.at ?? 0) > since + OVERLAP_MS) {
      const text = `More than ${MAX_MESSAGES} messages were written here while Roomful was offline. It has read only the latest ${MAX_MESSAGES}.`;
      background.add(sender.announce(place, notice(text)));
    }
    for (const message of missed.slice(-MAX_MESSAGES)) {
      if (await this.#predatesRoom(message)) continue;
      await catchUp.trackOpenings(channel, message.at, () => dispatcher.message(message, true));
    }
  }

  /** Whether a message was written before its room opened, and not to the bot, and so was not meant for that room. */
  async #predatesRoom({ place, at, mentionsBot, direct }: Message): Promise<boolean> {
    const room = mentionsBot || direct ? undefined : await this.#deps.registry.openAt(place);
    return room !== undefined && at < this.#deps.catchUp.openedAt(room.state.id);
  }
}
