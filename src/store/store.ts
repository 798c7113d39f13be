import { Keyv, type KeyvStoreAdapter } from 'keyv';
import { z } from 'zod';
import { messageOf, SetupError } from '../base/errors.ts';
import { Lanes } from '../base/lanes.ts';
import { type Place, placeKey } from '../router/chat.ts';
import type { RoomState } from '../router/state.ts';
import { RoomLog } from './room-log.ts';

const FORMAT = 1;

const traceSchema = z
  .object({ room: z.string().optional(), batch: z.number().optional(), seat: z.string().optional() })
  .optional();
const presenceSchema = z.object({ at: z.number(), channels: z.array(z.string()) }).optional();
const usedSchema = z.object({ usd: z.number(), tokens: z.number(), minutes: z.number() });
const daySchema = z.object({ used: usedSchema, from: usedSchema }).optional();
const countSchema = z.number().default(0);
const idsSchema = z.array(z.string()).default([]);

/** What became of a chat message, command or click: the room it went to, and for an agent's post, the seat. */
export type Trace = NonNullable<z.infer<typeof traceSchema>>;

/** When a platform was last known to be delivering, and the channels in which the bot is used, newest first. */
export type Presence = NonNullable<z.infer<typeof presenceSchema>>;

/** What all rooms used on one day, and how much of that came before the daily budget was last granted. */
export type Day = NonNullable<z.infer<typeof daySchema>>;

/** A room as it stands, or why it cannot be read. */
export type Listed = { id: string } & ({ state: RoomState } | { damage: string });

/** All stored data. Keyv has no transactions, so each pointer is written before the thing it points to. */
export class Store {
  readonly #keyv: Keyv;
  readonly #unlock: (() => void) | undefined;
  readonly #updates = new Lanes();

  constructor(adapter: KeyvStoreAdapter, unlock?: () => void) {
    this.#keyv = new Keyv({
      store: adapter,
      namespace: 'roomful',
      throwOnErrors: true,
      serialize: JSON.stringify,
      deserialize: JSON.parse,
    });
    this.#unlock = unlock;
  }

  async checkFormat(location: string): Promise<void> {
    const format = countSchema.parse(await this.#keyv.get('format'));
    if (format > FORMAT) {
      throw new SetupError(
        `${location} was written by a newer Roomful (format ${format}; this one reads up to ${FORMAT}). Upgrade Roomful. Nothing was changed.`,
      );
    }
  }

  async stampFormat(): Promise<void> {
    if (!(await this.#keyv.get('format'))) await this.#keyv.set('format', FORMAT);
  }

  log(room: string): RoomLog {
    return new RoomLog(this.#keyv, room);
  }

  /** Adds a new room to the numbered list of all rooms, since Keyv cannot list keys. */
  enrol(room: string): Promise<void> {
    return this.#updates.run('rooms', async () => {
      const count = countSchema.parse(await this.#keyv.get('rooms')) + 1;
      await this.#keyv.set(`rooms/${count}`, room);
      await this.#keyv.set('rooms', count);
    });
  }

  /** Every room, newest first, each read only when it is asked for. To go on later, pass the last `n` as `before`. */
  async *rooms(before = Infinity): AsyncGenerator<Listed & { n: number }> {
    for (let n = Math.min(countSchema.parse(await this.#keyv.get('rooms')), before - 1); n > 0; n--) {
      const id: unknown = await this.#keyv.get(`rooms/${n}`).catch(() => undefined);
      const room = typeof id === 'string' ? await this.room(id) : { id: '?', damage: 'its id cannot be read' };
      if (room) yield { ...room, n };
    }
  }

  /** As `rooms`, without reading them. */
  async *roomIds(): AsyncGenerator<string> {
    for (let n = countSchema.parse(await this.#keyv.get('rooms')); n > 0; n--) {
      const id: unknown = await this.#keyv.get(`rooms/${n}`).catch(() => undefined);
      if (typeof id === 'string') yield id;
    }
  }

  /** Nothing for a room that was never written. */
  async room(id: string): Promise<Listed | undefined> {
    try {
      const state = await this.log(id).load();
      return state && { id, state };
    } catch (error) {
      return { id, damage: messageOf(error) };
    }
  }

  /** The rooms to load at start: those that are open or still owe a post. */
  async active(platform: string): Promise<string[]> {
    return idsSchema.parse(await this.#keyv.get(`active/${platform}`));
  }

  /** As `active`, for every platform that has had a room. */
  async allActive(): Promise<string[]> {
    const platforms = idsSchema.parse(await this.#keyv.get('platforms'));
    return (await Promise.all(platforms.map((platform) => this.active(platform)))).flat();
  }

  setActive(platform: string, room: string, active: boolean): Promise<void> {
    return this.#updates.run('active', async () => {
      const platforms = idsSchema.parse(await this.#keyv.get('platforms'));
      if (!platforms.includes(platform)) await this.#keyv.set('platforms', [...platforms, platform]);
      const others = (await this.active(platform)).filter((id) => id !== room);
      await this.#keyv.set(`active/${platform}`, active ? [...others, room] : others);
    });
  }

  /** The place's latest rooms, newest first. The newest may have been cut off before its first write. */
  async roomsAt(place: Place): Promise<string[]> {
    return idsSchema.parse(await this.#keyv.get(`place/${placeKey(place)}`));
  }

  async setRoomAt(place: Place, room: string): Promise<void> {
    const earlier = (await this.roomsAt(place)).filter((id) => id !== room);
    await this.#keyv.set(`place/${placeKey(place)}`, [room, ...earlier].slice(0, 5));
  }

  async trace(cause: string): Promise<Trace | undefined> {
    return traceSchema.parse(await this.#keyv.get(`trace/${cause}`));
  }

  async setTrace(cause: string, trace: Trace): Promise<void> {
    await this.#keyv.set(`trace/${cause}`, trace);
  }

  /** A trace that names a batch is only an intention, until that batch is there and names the same cause. */
  async handled(cause: string): Promise<boolean> {
    const trace = await this.trace(cause);
    if (trace?.room === undefined || trace.batch === undefined) return trace !== undefined;
    return (await this.log(trace.room).batch(trace.batch))?.cause === cause;
  }

  async presence(platform: string): Promise<Presence | undefined> {
    return presenceSchema.parse(await this.#keyv.get(`presence/${platform}`));
  }

  async setPresence(platform: string, presence: Presence): Promise<void> {
    await this.#keyv.set(`presence/${platform}`, presence);
  }

  async day(date: string): Promise<Day | undefined> {
    return daySchema.parse(await this.#keyv.get(`day/${date}`));
  }

  async setDay(date: string, day: Day): Promise<void> {
    await this.#keyv.set(`day/${date}`, day);
  }

  /** Writes something new, to learn whether writing works. */
  async touch(at: number): Promise<void> {
    await this.#keyv.set('touched', at);
  }

  async close(): Promise<void> {
    await this.#updates.idle();
    await this.#keyv.disconnect();
    this.#unlock?.();
  }
}

/** The cause that stands for a chat message. */
export function messageCause({ platform, channel }: Place, message: string): string {
  return `${platform}/${channel}/${message}`;
}
