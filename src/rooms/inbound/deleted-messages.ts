import { setImmediate } from 'node:timers/promises';
import type { Place } from '../../router/model/chat.ts';
import type { Entry } from '../../router/state.ts';
import { LogDamaged } from '../../store/room-log.ts';
import { messageCause, type Store } from '../../store/store.ts';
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
    const entries = (await room?.entries(Infinity)) ?? [];
    const copies = entries.filter((entry) => entry.message === message);
    const name = authorOf(copies, messageCause(channel, message));
    for (const entry of entries.filter(({ quoted, message: own }) => quoted?.in === message && own !== message))
      if (await goesWithPointer(store, channel, id, entry, entries)) copies.push(entry);
    // Newest first, so that the request is withdrawn before a turn could start again for it.
    for (const entry of copies.sort((a, b) => b.n - a.n))
      await room?.submit({ type: 'deleted', entry: { ...entry, name: name ?? entry.name } });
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

/** Who wrote a message. Its id is also on "Ask the agents", which comes later, and on what it forwarded. */
function authorOf(copies: Entry[], key: string): string | undefined {
  const itself = copies.find(({ quoted }) => !quoted || quoted.source === key);
  return itself?.name ?? copies[0]?.quoted?.by;
}

/**
 * Whether a quote goes with the message that pointed at it. What was replied to is still there for all to see, and erasing
 * what the room has anyway would blank that too.
 */
async function goesWithPointer(
  store: Store,
  channel: Place,
  room: string,
  { message }: Entry,
  entries: Entry[],
): Promise<boolean> {
  if (message === undefined) return true;
  const isSeen = (other: Entry): boolean => other.message === message && (other.quoted?.how ?? 'reply') === 'reply';
  if (entries.some(isSeen)) return false;
  return (await store.trace(messageCause(channel, message)))?.room !== room;
}
