import { DeliveryError } from '../platforms/platform.ts';
import { notice } from '../router/views.ts';
import type { Presence } from '../store/store.ts';
import type { Outlet } from './outlet.ts';
import type { Reception } from './reception.ts';
import type { Registry } from './registry.ts';
import type { Services } from './services.ts';

const BEAT_MS = 30_000;
/** A socket can be dead for a while before anyone notices, and clocks differ. Repeats are dropped anyway. */
export const OVERLAP_MS = 5 * 60_000;
/** The first wait before a fetch that failed is repeated. It doubles up to the beat. */
const RETRY_MS = 1000;
const MESSAGES = 200;
/** Besides those with an open room. */
const RECENT_CHANNELS = 20;

interface Gap {
  /** Cancels the next try. */
  cancel?: () => void;
}

/** Remembers until when a platform was delivering, and after each gap fetches what people wrote in it. */
export class CatchUp {
  readonly #reception: Reception;
  readonly #registry: Registry;
  readonly #outlet: Outlet;
  readonly #services: Services;
  #presence: Presence;
  /** Channels whose gap is not closed yet. While there are any, the stored time stays put. */
  readonly #behind = new Map<string, Gap>();
  #remembered = false;
  #stopped = false;
  #cancel: (() => void) | undefined;

  constructor(reception: Reception, registry: Registry, outlet: Outlet, services: Services) {
    this.#reception = reception;
    this.#registry = registry;
    this.#outlet = outlet;
    this.#services = services;
    this.#presence = { at: services.clock.now(), channels: [] };
  }

  /** Resolves to whether the bot has been on this platform before. */
  async load(): Promise<boolean> {
    const stored = await this.#services.store.presence(this.#outlet.platform.name);
    this.#remembered = stored !== undefined;
    this.#presence = stored ?? this.#presence;
    return this.#remembered;
  }

  /** Joins each channel's lane at once, so that missed messages come before new ones. */
  run(): void {
    const rooms = this.#registry.all().map(({ state }) => state);
    // With no record, the rooms say when the bot was last seen.
    if (!this.#remembered && rooms.length > 0)
      this.#presence.at = Math.min(this.#presence.at, Math.max(...rooms.map(({ activeAt }) => activeAt)));
    this.#remembered = true;
    this.#registry.reportDamage();
    const withRooms = rooms.map(({ place }) => place.channel);
    for (const channel of new Set([...withRooms, ...this.#presence.channels])) this.#queue(channel);
    this.#cancel ??= this.#services.clock.after(BEAT_MS, () => this.#beat());
  }

  /** Notes a channel in which the bot is used, so that a mention there is found even if no room is open. */
  noteChannel(channel: string): void {
    const { at, channels } = this.#presence;
    this.#presence = {
      at,
      channels: [channel, ...channels.filter((other) => other !== channel)].slice(0, RECENT_CHANNELS),
    };
    if (!channels.includes(channel)) this.#save();
  }

  /** A message in this channel could not be stored, and the platform may never send it again. */
  dropped(channel: string): void {
    if (!this.#behind.get(channel)?.cancel) this.#retry(channel, 0, 0);
  }

  stop(): void {
    this.#stopped = true;
    for (const { cancel } of this.#behind.values()) cancel?.();
    this.#cancel?.();
    this.#mark();
  }

  #beat(): void {
    this.#mark();
    this.#cancel = this.#services.clock.after(BEAT_MS, () => this.#beat());
  }

  #mark(): void {
    if (!this.#cancel || !this.#outlet.platform.healthy() || this.#behind.size > 0) return;
    this.#presence = { ...this.#presence, at: this.#services.clock.now() };
    this.#save();
  }

  #save(): void {
    this.#outlet.later(this.#services.store.setPresence(this.#outlet.platform.name, this.#presence));
  }

  #retry(channel: string, failures: number, leastMs: number): void {
    const ms = Math.max(leastMs, Math.min(RETRY_MS * 2 ** failures, BEAT_MS));
    const again = (): void => this.#queue(channel, failures + 1);
    this.#behind.set(channel, { cancel: this.#stopped ? undefined : this.#services.clock.after(ms, again) });
  }

  #queue(channel: string, failures = 0): void {
    const since = this.#presence.at - OVERLAP_MS;
    const gap: Gap = {};
    this.#behind.get(channel)?.cancel?.();
    this.#behind.set(channel, gap);
    const job = async (): Promise<void> => {
      // A later gap of the channel, noted meanwhile, has a fetch of its own to come.
      const latest = (): boolean => this.#behind.get(channel) === gap;
      try {
        await this.#fetch(channel, since);
      } catch (error) {
        this.#services.log.warn({ channel, err: error }, 'Missed messages could not be fetched');
        const { kind, retryAfterMs = 0 } = error instanceof DeliveryError ? error : {};
        if (kind !== 'refused' && latest()) this.#retry(channel, failures, retryAfterMs);
      }
      if (latest()) this.#behind.delete(channel);
      for (const room of this.#registry.openIn(channel)) room.keepTime();
    };
    this.#outlet.later(this.#registry.channels.run(channel, job));
  }

  async #fetch(channel: string, since: number): Promise<void> {
    const { platform } = this.#outlet;
    const place = { platform: platform.name, channel };
    const rooms = this.#registry.openIn(channel);
    const threads = rooms
      .flatMap(({ state }) => [state.place.thread, ...state.threads])
      .filter((thread) => thread !== undefined);
    const missed = await platform.missed(place, [...new Set(threads)], since, MESSAGES + 1);
    if (missed.length > MESSAGES && rooms.length > 0 && (missed[0]?.at ?? 0) > since + OVERLAP_MS) {
      const text = `More than ${MESSAGES} messages were written here while Roomful was offline. It has read only the latest ${MESSAGES}.`;
      this.#outlet.later(this.#outlet.announce(place, notice(text)));
    }
    for (const message of missed.slice(-MESSAGES)) await this.#reception.message(message, true);
  }
}
