import type { Batch } from '../../router/events.ts';
import type { Place } from '../../router/model/chat.ts';
import type { Entry } from '../../router/state.ts';
import { messageCause, type Store } from '../../store/store.ts';

/** Finds the room that stored a chat message when it arrived, and the number of its entry there. */
export async function findStoredMessage(
  store: Store,
  channel: Place,
  message: string,
): Promise<{ room: string; entry: number; aside: boolean } | undefined> {
  const cause = messageCause(channel, message);
  const { room, batch: n } = (await store.trace(cause)) ?? {};
  if (room === undefined || n === undefined) return undefined;
  const batch = await store.log(room).batch(n);
  const entry = batch?.cause === cause ? entryIn(batch, message) : undefined;
  return entry && { room, entry: entry.n, aside: entry.aside === true };
}

/** The trace of a message that took effect by a click on Send to agents. */
export function startedLater(cause: string): string {
  return `${cause}/started`;
}

/** The entry that a batch made of a chat message. */
export function entryIn(batch: Batch | undefined, message: string): Entry | undefined {
  const said = batch?.events.find((event) => event.type === 'said' && event.entry.message === message);
  return said?.type === 'said' ? said.entry : undefined;
}
