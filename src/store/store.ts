import { setImmediate } from 'node:timers/promises';
import type { KeyvStoreAdapter } from 'keyv';
import { z } from 'zod';
import { messageOf, SetupError } from '../base/errors.ts';
import { Lanes } from '../base/lanes.ts';
import { type Place, placeKey } from '../router/model/chat.ts';
import type { RoomState } from '../router/state.ts';
import { KeyList } from './key-list.ts';
import { DAMAGED, Records } from './records.ts';
import { RoomList } from './room-list.ts';
import { RoomLog } from './room-log.ts';

const FORMAT = 2;
const ROOMS_PER_PLACE = 5;

const traceSchema = z.object({ room: z.string().optional(), batch: z.int().optional(), seat: z.string().optional() });
const presenceSchema = z.object({
  /** When it was last known to be delivering. */
  at: z.number(),
  /** Those in which the bot is used, newest first. */
  channels: z.array(z.string()),
  /** When each open room opened or reopened. */
  opened: z.record(z.string(), z.number()).optional(),
  /** The channels that were closed to the bot when it came to catch up, and from when each is unread. */
  unread: z.record(z.string(), z.number()).optional(),
  /** The least that its clock has been ahead of this machine's since the oldest post that is owed. */
  aheadMs: z.number().optional(),
});
const usedSchema = z.object({ usd: z.number(), tokens: z.number(), minutes: z.number() });
const daySchema = z.object({ used: usedSchema, from: usedSchema });
const sweepSchema = z.object({
  at: z.number(),
  theirs: z.number().optional(),
  jumps: z.array(z.object({ at: z.number(), ms: z.number() })),
});
const idsSchema = z.array(z.string());

/** What became of a chat message, command or click: the room it went to, and for an agent's post, the seat. */
export type InputTrace = z.infer<typeof traceSchema>;

/** What catching up needs to know of a platform. Times are the platform's own, so no step of the bot's clock spoils them. */
export type CatchUpState = z.infer<typeof presenceSchema>;

/** What all rooms used on one day, and how much of that came before the daily budget was last granted. */
export type DailyUsage = z.infer<typeof daySchema>;

/** When retention last looked, by the bot's clock and by a platform's, and the jumps of the bot's that are in doubt. */
export type RetentionSweep = z.infer<typeof sweepSchema>;

/** A room as it stands, or why it cannot be read. */
export type ListedRoom = { id: string } & ({ state: RoomState } | { damage: string });

type Adapter = KeyvStoreAdapter & { lost?: Promise<Error>; purge?(): void };

/** All stored data. Keyv has no transactions, so each pointer is written before the thing it points to. */
export class Store {
  readonly list: RoomList;
  /** Resolves if nothing more can ever be written, which only happens to a store that others can reach. */
  readonly lost: Promise<Error>;
  /** Keeps the removal of a room apart from its return to memory. The key is its id. */
  readonly roomLocks = new Lanes();
  readonly #adapter: Adapter;
  readonly #records: Records;
  readonly #unlock: (() => void) | undefined;
  readonly #updates = new Lanes();

  constructor(adapter: Adapter, unlock?: () => void) {
    this.#adapter = adapter;
    this.lost = adapter.lost ?? new Promise(() => {});
    this.#records = new Records(adapter);
    this.list = new RoomList(this.#records);
    this.#unlock = unlock;
  }

  /** `listener` hears of each damaged record once. */
  onDamage(listener: (key: string) => void): void {
    this.#records.onDamage = listener;
  }

  async checkFormat(location: string): Promise<void> {
    const format = (await this.#records.get('format', z.number())) ?? FORMAT;
    if (format === DAMAGED) throw new Error('the record of its format is damaged');
    if (format > FORMAT) {
      throw new SetupError(
        `${location} was written by a newer Roomful (format ${format}; this one reads up to ${FORMAT}). Upgrade Roomful. Nothing was changed.`,
      );
    }
  }

  /** Records of an earlier format are read as they are, so only the number changes. */
  async writeFormat(): Promise<void> {
    if ((await this.#records.get('format', z.number())) !== FORMAT) await this.#records.set('format', FORMAT);
  }

  log(room: string): RoomLog {
    return new RoomLog(this.#records, room);
  }

  addRoom(room: string): Promise<void> {
    return this.list.add(room);
  }

  /** Every room, newest first, each read only when it is asked for. To go on later, pass the last `n` as `before`. */
  async *rooms(before = Infinity): AsyncGenerator<ListedRoom & { n: number }> {
    for await (const { n, id } of this.list.newestFirst(before)) {
      const room = id === DAMAGED ? { id: '?', damage: 'its id cannot be read' } : await this.room(id);
      if (room) yield { ...room, n };
    }
  }

  /** As `rooms`, without reading them. */
  async *roomIds(): AsyncGenerator<string> {
    for await (const { id } of this.list.newestFirst()) if (id !== DAMAGED) yield id;
  }

  /** Nothing for a room that was never written, or has been removed. */
  async room(id: string): Promise<ListedRoom | undefined> {
    try {
      const state = await this.log(id).load();
      return state && { id, state };
    } catch (error) {
      return { id, damage: messageOf(error) };
    }
  }

  /** The rooms to load at start: those that are open or still owe a post. */
  active(platform: string): Promise<string[]> {
    return this.#index(`active/${platform}`, ({ id, place, open, outbox, tasks }) =>
      place.platform === platform && (open || outbox.length + tasks.length > 0) ? id : undefined,
    );
  }

  /** As `active`, for every platform that has had a room. */
  async allActive(): Promise<string[]> {
    return (await Promise.all((await this.#platforms()).map((platform) => this.active(platform)))).flat();
  }

  setActive(platform: string, room: string, active: boolean): Promise<void> {
    return this.#updates.run('active', async () => {
      const platforms = (await this.#records.getUndamaged('platforms', idsSchema)) ?? [];
      if (!platforms.includes(platform))
        await this.#records.set('platforms', [...new Set([...(await this.#platforms()), platform])]);
      const others = (await this.active(platform)).filter((id) => id !== room);
      await this.#records.set(`active/${platform}`, active ? [...others, room] : others);
    });
  }

  /** The place's latest rooms, newest first. The newest may have been cut off before its first write. */
  roomsAt(place: Place): Promise<string[]> {
    return this.#roomsUnder(`place/${placeKey(place)}`);
  }

  setRoomAt(place: Place, room: string): Promise<void> {
    return this.#join(`place/${placeKey(place)}`, room, ROOMS_PER_PLACE);
  }

  /** The channel's rooms whose first batch holds messages that no trace leads to. */
  roomsWithContext(place: Place): Promise<string[]> {
    return this.#roomsUnder(contextKey(place));
  }

  addRoomWithContext(place: Place, room: string): Promise<void> {
    return this.#join(contextKey(place), room, Infinity);
  }

  /** A damaged trace still shows that its cause was seen. */
  async trace(cause: string): Promise<InputTrace | undefined> {
    const trace = await this.#records.get(`trace/${cause}`, traceSchema);
    return trace === DAMAGED ? {} : trace;
  }

  async setTrace(cause: string, trace: InputTrace): Promise<void> {
    // A batch names its cause, so removal finds that trace without a note.
    if (trace.batch === undefined) await this.#note(`trace/${cause}`, trace.room);
    await this.#records.set(`trace/${cause}`, trace);
  }

  /** A trace that names a batch is only an intention, until that batch is there and names the same cause. */
  async handled(cause: string): Promise<boolean> {
    const trace = await this.trace(cause);
    if (trace?.room === undefined || trace.batch === undefined) return trace !== undefined;
    return this.log(trace.room).hasCause(trace.batch, cause);
  }

  /** When this person last wrote in a channel without being allowed to. */
  async lastDenied({ platform, channel }: Place, person: string): Promise<number> {
    return (await this.#records.getUndamaged(`stranger/${platform}/${channel}/${person}`, z.number())) ?? 0;
  }

  async setLastDenied(place: Place, person: string, at: number): Promise<void> {
    const key = `stranger/${place.platform}/${place.channel}/${person}`;
    if ((await this.lastDenied(place, person)) === 0) await this.#note(key);
    await this.#records.set(key, at);
  }

  catchUpState(platform: string): Promise<CatchUpState | undefined> {
    return this.#records.getUndamaged(`presence/${platform}`, presenceSchema);
  }

  setCatchUpState(platform: string, presence: CatchUpState): Promise<void> {
    return this.#records.set(`presence/${platform}`, presence);
  }

  lastSweep(): Promise<RetentionSweep | undefined> {
    return this.#records.getUndamaged('swept', sweepSchema);
  }

  setLastSweep(sweep: RetentionSweep): Promise<void> {
    return this.#records.set('swept', sweep);
  }

  dailyUsage(date: string): Promise<DailyUsage | undefined> {
    return this.#records.getUndamaged(`day/${date}`, daySchema);
  }

  async setDailyUsage(date: string, day: DailyUsage): Promise<void> {
    if (!(await this.dailyUsage(date))) await this.#note(`day/${date}`);
    await this.#records.set(`day/${date}`, day);
  }

  /** Writes something new, to learn whether writing works. */
  testWrite(at: number): Promise<void> {
    return this.#records.set('touched', at);
  }

  /** Deletes all that is stored of the `n`th room, whose log has been condemned. After a crash, call it again. */
  async erase(n: number, room: string, signal: AbortSignal): Promise<void> {
    const drop = async (key: string): Promise<void> => {
      await setImmediate(undefined, { signal });
      if (/^(?:place|context)\//.test(key)) return this.#leave(key, room);
      // A message that this room failed to store may have gone to another since.
      if ((await this.#records.getUndamaged(key, traceSchema))?.room === room) await this.#records.delete(key);
    };
    await this.#roll(room).clear(drop);
    await this.log(room).erase((cause) => drop(`trace/${cause}`), signal);
    await this.list.remove(n);
  }

  /** Deletes the traces that belong to no room, and the days, that an earlier call saw before `cutoff`. */
  async expire(cutoff: number, now: number, signal: AbortSignal): Promise<void> {
    const step = (): Promise<boolean> => this.#roll().expire(cutoff, now, (key) => this.#records.delete(key));
    while (await this.#updates.run('roll/', step)) await setImmediate(undefined, { signal });
  }

  /** Clears what has been deleted or overwritten out of SQLite's files. Redis rewrites its own when it sees fit. */
  purge(): void {
    this.#adapter.purge?.();
  }

  async close(): Promise<void> {
    await this.#updates.idle();
    await this.#records.close();
    this.#unlock?.();
  }

  #platforms(): Promise<string[]> {
    return this.#index('platforms', ({ place }) => place.platform);
  }

  #roomsUnder(key: string): Promise<string[]> {
    return this.#index(key, ({ id, place }) =>
      [`place/${placeKey(place)}`, contextKey(place)].includes(key) ? id : undefined,
    );
  }

  /** A damaged index is worked out again from the logs, by asking `pick` about each room. */
  async #index(key: string, pick: (state: RoomState) => string | undefined): Promise<string[]> {
    const stored = await this.#records.get(key, idsSchema);
    if (stored !== DAMAGED) return stored ?? [];
    const found = new Set<string | undefined>();
    for await (const room of this.rooms()) if ('state' in room) found.add(pick(room.state));
    return [...found].filter((item) => item !== undefined);
  }

  async #join(key: string, room: string, most: number): Promise<void> {
    await this.#note(key, room);
    await this.#updates.run(key, async () => {
      const earlier = (await this.#roomsUnder(key)).filter((id) => id !== room);
      await this.#records.set(key, [room, ...earlier].slice(0, most));
    });
  }

  #leave(key: string, room: string): Promise<void> {
    return this.#updates.run(key, async () => {
      const others = (await this.#roomsUnder(key)).filter((id) => id !== room);
      await (others.length > 0 ? this.#records.set(key, others) : this.#records.delete(key));
    });
  }

  #note(key: string, room?: string): Promise<void> {
    return this.#updates.run(`roll/${room ?? ''}`, () => this.#roll(room).add(key));
  }

  #roll(room?: string): KeyList {
    return new KeyList(this.#records, room === undefined ? 'loose' : `keys/${room}`);
  }
}

function contextKey({ platform, channel }: Place): string {
  return `context/${platform}/${channel}`;
}

/** The cause that stands for a chat message. */
export function messageCause({ platform, channel }: Place, message: string): string {
  return `${platform}/${channel}/${message}`;
}
