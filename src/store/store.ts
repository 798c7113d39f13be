import { setImmediate } from 'node:timers/promises';
import type { KeyvStoreAdapter } from 'keyv';
import { z } from 'zod';
import { messageOf, SetupError } from '../base/errors.ts';
import { Lanes } from '../base/lanes.ts';
import { type Place, placeKey } from '../router/model/chat.ts';
import type { RoomState } from '../router/state.ts';
import { ChannelNotes } from './channel-notes.ts';
import { KeyList } from './key-list.ts';
import { PendingRecords } from './pending-records.ts';
import { DAMAGED, Records } from './records.ts';
import { RoomList } from './room-list.ts';
import { batchKey, RoomLog } from './room-log.ts';
import { Scoreboard } from './scoreboard.ts';
import { SearchIndex } from './search-index.ts';
import { UsageLedger } from './usage-ledger.ts';

const FORMAT = 2;
const ROOMS_PER_PLACE = 5;

const traceSchema = z.object({ room: z.string().optional(), batch: z.int().optional(), seat: z.string().optional() });
const catchUpSchema = z.object({
  /** When the platform was last known to be delivering. */
  at: z.number(),
  /** The channels in which the bot is used, newest first. */
  channels: z.array(z.string()),
  /** When each open room opened or reopened. */
  opened: z.record(z.string(), z.number()).optional(),
  /** The channels that were closed to the bot when it came to catch up, and from when each is unread. */
  unread: z.record(z.string(), z.number()).optional(),
  /** The least that the platform's clock has been ahead of this machine's since the oldest post in an outbox. */
  aheadMs: z.number().optional(),
});
const markSchema = z.object({
  usd: z.number(),
  tokens: z.number(),
  minutes: z.number(),
  unpricedTokens: z.number().optional(),
  silentMinutes: z.number().optional(),
});
const daySchema = z.object({ from: markSchema.optional(), people: z.record(z.string(), markSchema).optional() });
const sweepSchema = z.object({
  at: z.number(),
  theirs: z.number().optional(),
  jumps: z.array(z.object({ at: z.number(), ms: z.number() })),
});
const idsSchema = z.array(z.string());

/** What became of a chat message, command or click: the room it went to, and for an agent's post, the seat. */
type InputTrace = z.infer<typeof traceSchema>;

/** What catching up needs to know of a platform. Times are the platform's, so a step of the bot's clock is harmless. */
export type CatchUpState = z.infer<typeof catchUpSchema>;

/** What had been used on a day when its budget was last granted: by everyone, and by each person who got one more. */
export type DailyGrants = z.infer<typeof daySchema>;

/** When retention last ran, by the bot's clock and by a platform's, and the bot's clock jumps that are in doubt. */
export type RetentionSweep = z.infer<typeof sweepSchema>;

/** A room as it stands, or why it cannot be read. */
export type ListedRoom = { id: string } & ({ state: RoomState } | { damage: string });

type Adapter = KeyvStoreAdapter & { lost?: Promise<Error>; purge?(): void };

/** All stored data. Keyv has no transactions, so each pointer is written before the thing it points to. */
export class Store {
  readonly list: RoomList;
  readonly usage: UsageLedger;
  readonly scoreboard: Scoreboard;
  readonly channelNotes: ChannelNotes;
  readonly pending: PendingRecords;
  readonly searchIndex: SearchIndex;
  /** Resolves if nothing more can ever be written, which only happens to a store that others can reach. */
  readonly lost: Promise<Error>;
  /** Keeps the removal of a room from overlapping with its loading. The key is the room's id. */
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
    this.usage = new UsageLedger(this.#records);
    this.scoreboard = new Scoreboard(this.#records);
    this.channelNotes = new ChannelNotes(this.#records);
    this.pending = new PendingRecords(this.#records, (key) => this.#addToKeyList(key));
    this.searchIndex = new SearchIndex(this.#records, batchKey);
    this.#unlock = unlock;
  }

  /** Calls `listener` once for each damaged record. */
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

  /** Writes the format number. Records of an earlier format are read as they are, so nothing else changes. */
  async writeFormat(): Promise<void> {
    if ((await this.#records.get('format', z.number())) !== FORMAT) await this.#records.set('format', FORMAT);
  }

  /** Whether there is neither a room nor a channel's note. */
  async isEmpty(): Promise<boolean> {
    return (await this.list.count()) === 0 && !(await this.channelNotes.hasAny());
  }

  log(room: string): RoomLog {
    return new RoomLog(this.#records, room, this.searchIndex);
  }

  /** Yields every room, newest first, reading each on demand. To go on later, pass the last `n` as `before`. */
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

  /** Reads one room. Undefined if it was never written, or has been removed. */
  async room(id: string): Promise<ListedRoom | undefined> {
    try {
      const state = await this.log(id).load();
      return state && { id, state };
    } catch (error) {
      return { id, damage: messageOf(error) };
    }
  }

  /** The rooms to load at start: those that are open, or still have a post or a task to finish. */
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
    return this.#addToIndex(`place/${placeKey(place)}`, room, ROOMS_PER_PLACE);
  }

  /** The channel's rooms whose first batch holds messages that no trace leads to. */
  roomsWithContext(place: Place): Promise<string[]> {
    return this.#roomsUnder(contextKey(place));
  }

  addRoomWithContext(place: Place, room: string): Promise<void> {
    return this.#addToIndex(contextKey(place), room, Infinity);
  }

  /** The rooms that took in a copy of a message after they had opened. */
  roomsWithCopy(place: Place, message: string): Promise<string[]> {
    return this.#roomsUnder(`${contextKey(place)}/${message}`);
  }

  addCopy(place: Place, message: string, room: string): Promise<void> {
    return this.#addToIndex(`${contextKey(place)}/${message}`, room, Infinity);
  }

  /** Reads what became of an input. A damaged trace still shows that its cause was seen. */
  async trace(cause: string): Promise<InputTrace | undefined> {
    const trace = await this.#records.get(`trace/${cause}`, traceSchema);
    return trace === DAMAGED ? {} : trace;
  }

  async setTrace(cause: string, trace: InputTrace): Promise<void> {
    // A batch names its cause, so removal finds that trace without the key list.
    if (trace.batch === undefined) await this.#addToKeyList(`trace/${cause}`, trace.room);
    await this.#records.set(`trace/${cause}`, trace);
  }

  /** Whether an input was handled. A trace that names a batch counts only once that batch is stored with this cause. */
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
    if ((await this.lastDenied(place, person)) === 0) await this.#addToKeyList(key);
    await this.#records.set(key, at);
  }

  catchUpState(platform: string): Promise<CatchUpState | undefined> {
    return this.#records.getUndamaged(`presence/${platform}`, catchUpSchema);
  }

  setCatchUpState(platform: string, state: CatchUpState): Promise<void> {
    return this.#records.set(`presence/${platform}`, state);
  }

  lastSweep(): Promise<RetentionSweep | undefined> {
    return this.#records.getUndamaged('swept', sweepSchema);
  }

  setLastSweep(sweep: RetentionSweep): Promise<void> {
    return this.#records.set('swept', sweep);
  }

  dailyGrants(date: string): Promise<DailyGrants | undefined> {
    return this.#records.getUndamaged(`day/${date}`, daySchema);
  }

  async setDailyGrants(date: string, day: DailyGrants): Promise<void> {
    if (!(await this.dailyGrants(date))) await this.#addToKeyList(`day/${date}`);
    await this.#records.set(`day/${date}`, day);
  }

  /** Writes something new, to learn whether writing works. */
  testWrite(at: number): Promise<void> {
    return this.#records.set('touched', at);
  }

  /** Deletes all that is stored of the `n`th room, after `markRemoved`. After a crash, call it again. */
  async erase(n: number, room: string, signal: AbortSignal): Promise<void> {
    const drop = async (key: string): Promise<void> => {
      await setImmediate(undefined, { signal });
      if (/^(?:place|context)\//.test(key)) return this.#removeFromIndex(key, room);
      // A message that this room failed to store may have gone to another since.
      if ((await this.#records.getUndamaged(key, traceSchema))?.room === room) await this.#records.delete(key);
    };
    await this.#keyList(room).clear(drop);
    await this.log(room).erase((cause) => drop(`trace/${cause}`), signal);
    await this.list.remove(n);
  }

  /** Deletes the traces that belong to no room, and the days, that an earlier call saw before `cutoff`. */
  async expire(cutoff: number, now: number, signal: AbortSignal): Promise<void> {
    const step = (): Promise<boolean> => this.#keyList().expire(cutoff, now, (key) => this.#records.delete(key));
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
      key === `place/${placeKey(place)}` || `${key}/`.startsWith(`${contextKey(place)}/`) ? id : undefined,
    );
  }

  /** Reads an index. A damaged one is worked out again from the logs, by asking `pick` about each room. */
  async #index(key: string, pick: (state: RoomState) => string | undefined): Promise<string[]> {
    const stored = await this.#records.get(key, idsSchema);
    if (stored !== DAMAGED) return stored ?? [];
    const found = new Set<string | undefined>();
    for await (const room of this.rooms()) if ('state' in room) found.add(pick(room.state));
    return [...found].filter((item) => item !== undefined);
  }

  async #addToIndex(key: string, room: string, max: number): Promise<void> {
    await this.#addToKeyList(key, room);
    await this.#updates.run(key, async () => {
      const earlier = (await this.#roomsUnder(key)).filter((id) => id !== room);
      await this.#records.set(key, [room, ...earlier].slice(0, max));
    });
  }

  #removeFromIndex(key: string, room: string): Promise<void> {
    return this.#updates.run(key, async () => {
      const others = (await this.#roomsUnder(key)).filter((id) => id !== room);
      await (others.length > 0 ? this.#records.set(key, others) : this.#records.delete(key));
    });
  }

  #addToKeyList(key: string, room?: string): Promise<void> {
    return this.#updates.run(`roll/${room ?? ''}`, () => this.#keyList(room).add(key));
  }

  #keyList(room?: string): KeyList {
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
