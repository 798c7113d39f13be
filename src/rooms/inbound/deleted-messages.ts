import { setImmediate } from 'node:timers/promises';
import type { Place } from '../../router/model/chat.ts';
import type { Entry } from '../../router/state.ts';
import { LogDamaged } from '../../store/room-log.ts';
import { Refusal } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';
import { entryIn, findStoredMessage } from './stored-messages.ts';

/** Has every room that stored a chat message erase it, ended ones too. Call it in the channel's lane. */
export async function eraseMessage(
  { registry, services }: InboundDeps,
  channel: Place,
  message: string,
): Promise<void> {
  const { store, log } = services;
  const eraseIn = async (id: string): Promise<void> => {
    const room = registry.openById(id) ?? (await registry.loadEnded(channel, { id }));
    const copies = (await room?.entries(Infinity))?.filter((entry) => goesWith(entry, message)) ?? [];
    // Newest first, since the room names only the first, and a message follows what it quotes.
    for (const entry of copies.reverse()) await room?.submit({ type: 'deleted', entry });
  };
  // One room that is damaged or being removed must not keep the message in the others.
  const skipUnreadable = (error: unknown): undefined => {
    if (!(error instanceof Refusal || error instanceof LogDamaged)) throw error;
    log.warn({ err: error }, 'A room that may hold a deleted message cannot be read');
  };
  const stored = await findStoredMessage(store, channel, message).catch(skipUnreadable);
  const rooms = new Set([...(stored ? [stored.room] : []), ...(await store.roomsWithCopy(channel, message))]);
  for (const id of await store.roomsWithContext(channel)) {
    await setImmediate();
    if (entryIn(await store.log(id).batch(1).catch(skipUnreadable), message) !== undefined) rooms.add(id);
  }
  for (const id of rooms) await eraseIn(id).catch(skipUnreadable);
}

/** What a message brought from another channel goes with it. What it quotes from its own has a deletion of its own. */
function goesWith({ message, quoted }: Entry, deleted: string): boolean {
  return (message ?? quoted?.in) === deleted;
}
