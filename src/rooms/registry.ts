import { randomBytes } from 'node:crypto';
import { messageOf } from '../base/errors.ts';
import { decide } from '../router/decide.ts';
import type { Opening } from '../router/inputs.ts';
import { type Place, placeKey } from '../router/model/chat.ts';
import { type BotMessage, notice } from '../router/model/views.ts';
import type { RoomState } from '../router/state.ts';
import type { RoomLog } from '../store/room-log.ts';
import { messageCause } from '../store/store.ts';
import { ChannelLanes } from './channel-lanes.ts';
import { storeBatch } from './loop/decision-loop.ts';
import { Room } from './loop/room.ts';
import { hasNothingPending } from './outbox/outbox.ts';
import type { PlatformDeps } from './platform-deps.ts';
import { Refusal } from './refusal.ts';

export const REMOVED =
  'That room has been removed with its transcript, because `retention` keeps ended rooms only for a time.';

/** What handling a platform's input needs. */
export type InboundDeps = PlatformDeps & { registry: RoomRegistry };

interface EndedRoomRequest {
  id?: string;
  /** Throws to refuse the room, before anything has changed. */
  check?(this: void, state: RoomState): Promise<void>;
}

/** One platform's rooms in memory: those that are open, and ended ones until their last post is out. */
export class RoomRegistry {
  /** Runs one job at a time for each channel, so that a room is never opened twice, or unloaded while it is reopened. */
  readonly channelLanes = new ChannelLanes();
  readonly #deps: PlatformDeps;
  readonly #rooms = new Map<string, Room>();
  readonly #byPlace = new Map<string, Room>();
  readonly #unreadable: string[] = [];

  constructor(deps: PlatformDeps) {
    this.#deps = deps;
  }

  all(): Room[] {
    return [...this.#rooms.values()];
  }

  openIn(channel: string): Room[] {
    return [...this.#byPlace.values()].filter(({ state }) => state.place.channel === channel);
  }

  openById(id: string | undefined): Room | undefined {
    const room = id === undefined ? undefined : this.#rooms.get(id);
    return room?.state.open ? room : undefined;
  }

  /** Whether an open room has this as its own place. */
  isTaken(place: Place): boolean {
    return this.#byPlace.has(placeKey(place));
  }

  /**
   * The open room of a place. A thread under one of a room's messages belongs to that room: at once if the room has the
   * channel, and otherwise once it has taken a message there.
   */
  async openAt(place: Place): Promise<Room | undefined> {
    const own = this.#byPlace.get(placeKey(place));
    if (own || place.thread === undefined) return own;
    const parent = this.openById((await this.#deps.services.store.trace(messageCause(place, place.thread)))?.room);
    return parent?.state.place.thread === undefined || parent.state.threads.includes(place.thread) ? parent : undefined;
  }

  /** Reads the rooms that were active when the bot last ran. They do nothing until they are started. */
  async recover(): Promise<void> {
    const { store, log } = this.#deps.services;
    const platform = this.#deps.sender.platform.name;
    for (const id of await store.active(platform)) {
      try {
        const roomLog = store.log(id);
        const state = await roomLog.load();
        if (state) this.#add(state, roomLog, true);
        else this.#deps.background.add(store.setActive(platform, id, false));
      } catch (error) {
        this.#unreadable.push(id);
        const problem = `Room ${id} cannot be read (${messageOf(error)})`;
        log.error({ room: id }, `${problem}. Its data is kept; other rooms are not affected.`);
      }
    }
  }

  async open(opening: Omit<Opening, 'type' | 'id'>, cause: string): Promise<BotMessage | undefined> {
    const { store, clock, log: logger } = this.#deps.services;
    const id = randomBytes(5).toString('hex');
    const at = clock.now();
    const { events, state, privateReply } = decide(undefined, { type: 'open', id, ...opening }, at);
    const log = store.log(id);
    await store.list.add(id);
    await store.setActive(state.place.platform, id, true);
    await store.setRoomAt(state.place, id);
    // A deletion finds these rooms by the list, since no trace leads from context or from a pending start's message.
    const { message, context } = opening;
    const untraced = cause !== messageCause(message.place, message.id) && state.entries > 0;
    if (context.length > 0 || untraced) await store.addRoomWithContext(state.place, id);
    if (untraced) await store.setTrace(openedRoom(messageCause(message.place, message.id)), { room: id });
    await storeBatch(this.#deps.services, log, state, { at, cause, events });
    logger.info({ room: id, place: placeKey(state.place) }, 'Room opened');
    await this.#start(this.#add(state, log, false));
    return privateReply;
  }

  /** Gives a room of this channel, open or ended. Throws a `Refusal` if it is removed or damaged. */
  async load(place: Place, id: string): Promise<Room> {
    const room = this.openById(id) ?? (await this.loadEnded(place, { id }));
    if (!room) throw new Error(`Room ${id} is not in channel ${place.channel}`);
    return room;
  }

  /** Loads an ended room of this channel into memory. Without an id, it takes the last room of the place. */
  async loadEnded(place: Place, { id, check }: EndedRoomRequest): Promise<Room | undefined> {
    const { store } = this.#deps.services;
    for (const candidate of id === undefined ? await store.roomsAt(place) : [id]) {
      const loaded = this.#rooms.get(candidate);
      const found = await store.roomLocks.run(candidate, async () => {
        const log = store.log(candidate);
        const state = await log.load().catch(refuseUnreadable);
        if (!state && id !== undefined) throw new Refusal(orStartAnew(REMOVED));
        if (state?.place.channel !== place.channel) return undefined;
        await check?.(state);
        // Retention leaves an active room alone.
        await store.setActive(place.platform, candidate, true);
        return { state, log };
      });
      if (!found) continue;
      const room = loaded ?? this.#add(found.state, found.log, true);
      if (!loaded) await this.#start(room);
      return room;
    }
    return undefined;
  }

  /** Tells the place of each room that could not be recovered, once. Call it when the platform is connected. */
  reportDamage(): void {
    const { store } = this.#deps.services;
    const report = async (id: string): Promise<void> => {
      const place = await lastReadablePlace(store.log(id));
      if (!place || (await store.trace(`damage/${id}`))) return;
      const text = `The room here cannot go on, because its stored data is damaged. The data is kept on Roomful's host, as room ${id}. Open a new room with \`/room start\`.`;
      await this.#deps.sender.announce(place, notice(text));
      await store.setTrace(`damage/${id}`, { room: id });
    };
    for (const id of this.#unreadable.splice(0)) this.#deps.background.add(report(id));
  }

  async #start(room: Room): Promise<void> {
    await room.start();
    room.startTimers();
  }

  #add(state: RoomState, log: RoomLog, recovered: boolean): Room {
    const changed = (): void => this.#onChange(room);
    const room = new Room({ ...this.#deps, state, log, recovered, changed });
    this.#rooms.set(state.id, room);
    if (state.open) this.#byPlace.set(placeKey(state.place), room);
    return room;
  }

  #onChange(room: Room): void {
    const { id, place, open } = room.state;
    const key = placeKey(place);
    if (open) this.#byPlace.set(key, room);
    else if (this.#byPlace.get(key) === room) this.#byPlace.delete(key);
    if (!canUnload(room.state)) return;
    const unload = async (): Promise<void> => {
      if (!canUnload(room.state) || room.pendingWrites.length > 0 || this.#rooms.get(id) !== room) return;
      this.#rooms.delete(id);
      await this.#deps.services.store.setActive(place.platform, id, false);
    };
    // An unloaded room may be read from the store again, and a log must have one writer.
    this.#deps.background.add(
      Promise.allSettled(room.pendingWrites).then(() => this.channelLanes.run(place.channel, unload)),
    );
  }
}

function canUnload(state: RoomState): boolean {
  return !state.open && hasNothingPending(state);
}

/** Where a room is, as far as its log can be read. */
async function lastReadablePlace(log: RoomLog): Promise<Place | undefined> {
  let place: Place | undefined;
  for (let n = 1; ; n++) {
    const batch = await log.batch(n).catch(() => undefined);
    if (!batch) return place;
    for (const event of batch.events)
      if (event.type === 'opened' || event.type === 'reopened') place = event.place ?? place;
  }
}

function refuseUnreadable(error: unknown): never {
  throw new Refusal(orStartAnew(unreadableWords(messageOf(error))));
}

export function unreadableWords(damage: string): string {
  return `That room cannot be read (${damage}). Its data is kept.`;
}

/** Adds the way out to the reason why a room is lost. */
export function orStartAnew(why: string): string {
  return `${why} Open a new one with \`/room start\`.`;
}

/** The trace of a message that opened a room through a click or an edit, so that its own trace does not lead there. */
export function openedRoom(cause: string): string {
  return `${cause}/opened`;
}
