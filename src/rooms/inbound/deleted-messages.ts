import { setImmediate as breathe } from 'node:timers/promises';
import type { Batch } from '../../router/events.ts';
import type { Place } from '../../router/model/chat.ts';
import { LogDamaged } from '../../store/room-log.ts';
import { messageCause, type Store } from '../../store/store.ts';
import { Refusal } from '../opening/room-setup.ts';
import type { RoomRegistry } from '../registry.ts';
import type { Services } from '../services.ts';

/** Has every room that stored a chat message erase it, ended ones too. Call it in the channel's lane. */
export async function eraseMessage(
  registry: RoomRegistry,
  services: Services,
  channel: Place,
  message: string,
): Promise<void> {
  const { store, log } = services;
  const eraseIn = async (id: string, n: number | undefined): Promise<void> => {
    if (n === undefined) return;
    const room = registry.openById(id) ?? (await registry.loadEnded(channel, false, id));
    const entry = await room?.entry(n);
    if (entry) await room?.submit({ type: 'deleted', entry });
  };
  // One room that is damaged or being removed must not keep the message in the others.
  const unlessUnreadable = (error: unknown): void => {
    if (!(error instanceof Refusal || error instanceof LogDamaged)) throw error;
    log.warn({ err: error }, 'A room that may hold a deleted message cannot be read');
  };
  await findStoredMessage(store, channel, message)
    .then((heard) => heard && eraseIn(heard.room, heard.entry))
    .catch(unlessUnreadable);
  for (const id of await store.roomsWithContext(channel)) {
    await breathe();
    await store
      .log(id)
      .batch(1)
      .then((first) => eraseIn(id, entryIn(first, message)))
      .catch(unlessUnreadable);
  }
}

/** The room that took a chat message in as it came, and its number there. */
export async function findStoredMessage(
  store: Store,
  channel: Place,
  message: string,
): Promise<{ room: string; entry: number } | undefined> {
  const cause = messageCause(channel, message);
  const { room, batch: n } = (await store.trace(cause)) ?? {};
  if (room === undefined || n === undefined) return undefined;
  const batch = await store.log(room).batch(n);
  const entry = batch?.cause === cause ? entryIn(batch, message) : undefined;
  return entry === undefined ? undefined : { room, entry };
}

function entryIn(batch: Batch | undefined, message: string): number | undefined {
  const said = batch?.events.find((event) => event.type === 'said' && event.entry.message === message);
  return said?.type === 'said' ? said.entry.n : undefined;
}
