import { setImmediate } from 'node:timers/promises';
import { applyBatch } from '../../router/evolve.ts';
import { type Place, placeKey } from '../../router/model/chat.ts';
import type { RoomState } from '../../router/state.ts';
import { closedByItself, unfinishedWork } from '../../router/turns/unfinished-work.ts';
import { LogDamaged } from '../../store/room-log.ts';
import type { Store } from '../../store/store.ts';

const LAST_ENTRIES = { after: 0, entries: 500, characters: Infinity };
const BATCHES_AT_ONCE = 200;

/** A room as it last was while open, and what it had left to do. */
export interface LastOpen {
  state: RoomState;
  left: string[];
}

export async function readRoom(store: Store, id: string | undefined): Promise<RoomState | undefined> {
  const room = id === undefined ? undefined : await store.room(id);
  return room && 'state' in room ? room.state : undefined;
}

export async function lastRoomAt(store: Store, place: Place): Promise<RoomState | undefined> {
  for (const id of await store.roomsAt(place)) {
    const room = await store.room(id);
    if (room) return 'state' in room && placeKey(room.state.place) === placeKey(place) ? room.state : undefined;
  }
  return undefined;
}

/**
 * Reads a room that is open or has closed by itself. Closing clears the floor and the questions, so the log is played
 * up to just before that, which serves for the rooms of earlier releases too.
 */
export async function readLastOpen(store: Store, room: RoomState): Promise<LastOpen | undefined> {
  if (!room.open && !closedByItself(room)) return undefined;
  const log = store.log(room.id);
  try {
    const state = room.open ? room : await replayWhileOpen(store, room.id);
    if (!state || !(await log.load())) return undefined;
    return { state, left: unfinishedWork(state, await log.entries(state.entries, LAST_ENTRIES)) };
  } catch (error) {
    if (error instanceof LogDamaged) return undefined;
    throw error;
  }
}

async function replayWhileOpen(store: Store, id: string): Promise<RoomState | undefined> {
  let state: RoomState | undefined;
  let lastOpen: RoomState | undefined;
  let n = 0;
  for await (const batch of store.log(id).batches()) {
    if (++n % BATCHES_AT_ONCE === 0) await setImmediate();
    state = applyBatch(state, batch);
    if (state.open) lastOpen = state;
  }
  return lastOpen;
}
