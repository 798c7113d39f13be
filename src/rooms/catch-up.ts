import { DeliveryError } from '../platforms/platform.ts';
import { notice } from '../router/views.ts';
import type { Presence } from '../store/store.ts';
import type { Outlet } from './outlet.ts';
import type { Reception } from './reception.ts';
import type { Registry } from './registry.ts';
import type { Services } from './services.ts';

const BEAT_MS = 30_000;
/** A socket can be dead for a while before anyone notices, and clocks differ. Repeats are dropped anyway. */
const OVERLAP_MS = 5 * 60_000;
const MESSAGES = 200;
/** Besides those with an open room. */
const RECENT_CHANNELS = 20;

/** Remembers until when a platform was delivering, and after each gap fetches what people wrote in it. */
export class CatchUp {
  readonly #reception: Reception;
  readonly #registry: Registry;
  readonly #outlet: Outlet;
  readonly #services: Services;
  #presence: Presence;
  /** Channels whose gap is not closed yet. While there are any, the stored time stays put. */
  readonly #behind = new Map<string, 'fetching' | 'failed'>();
  #cancel: (() => void) | undefined;

  constructor(reception: Reception, registry: Registry, outlet: Outlet, services: Services) {
    this.#reception = reception;
    this.#registry = registry;
    this.#outlet = outlet;
    this.#services = services;
    this.#presence = { at: services.clock.now(), channels: [] };
  }

  async load(): Promise<void> {
    this.#presence = (await this.#services.store.presence(this.#outlet.platform.name)) ?? this.#presence;
  }

  /** Joins each channel's lane at once, so that missed messages come before new ones. */
  run(): void {
    const withRooms = this.#registry.all().map(({ state }) => state.place.channel);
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

  stop(): void {
    this.#cancel?.();
    this.#mark();
  }

  #beat(): void {
    for (const [channel, status] of this.#behind) if (status === 'failed') this.#queue(channel);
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

  #queue(channel: string): void {
    const since = this.#presence.at - OVERLAP_MS;
    this.#behind.set(channel, 'fetching');
    const job = async (): Promise<void> => {
      try {
        await this.#fetch(channel, since);
        this.#behind.delete(channel);
      } catch (error) {
        this.#services.log.warn({ channel, err: error }, 'Missed messages could not be fetched');
        if (error instanceof DeliveryError && error.kind === 'refused') this.#behind.delete(channel);
        else this.#behind.set(channel, 'failed');
      }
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
