import type { Message, Place } from '../../router/model/chat.ts';
import { notice } from '../../router/model/views.ts';
import type { RoomState } from '../../router/state.ts';
import { messageCause, type Store } from '../../store/store.ts';
import { checkRoomAccess, maySee } from '../inbound/access.ts';
import type { Room } from '../loop/room.ts';
import { type InboundDeps, openedRoom, REMOVED, unreadableWords } from '../registry.ts';

const MESSAGES_SEARCHED = 50;

/** The room under whose message someone wrote, or why that room is lost. */
export type RoomUnder = { state: RoomState } | { lost: string };

/**
 * Finds the room of the message that this one replies to, or else of its thread, unless that is `here`, the open room
 * of its place. Throws a `Refusal` if the author may not use that room.
 */
export async function findRoomUnder(
  deps: InboundDeps,
  message: Message,
  here: Room | undefined,
): Promise<RoomUnder | undefined> {
  const { registry, services } = deps;
  const { store } = services;
  for (const id of await roomIdsUnder(store, message, here?.state)) {
    if (id === here?.state.id) return undefined;
    const room = registry.openById(id) ?? (await store.room(id));
    if (!room && (await store.log(id).removal())) return { lost: REMOVED };
    // Such a room was cut off before its first write.
    if (!room) continue;
    if ('damage' in room) return { lost: unreadableWords(room.damage) };
    await checkRoomAccess(deps, message, room.state);
    return (await maySee(deps, message, room.state)) ? { state: room.state } : undefined;
  }
  return (await isUnderRemovedRoom(deps, message)) ? { lost: REMOVED } : undefined;
}

/** Tells the author that their message goes to `here`, or to a new room, and `why`. */
export function tellOfLostRoom({ sender }: InboundDeps, { place, author }: Message, why: string, here?: Room): void {
  const taker = here ? 'the room that is open here' : 'a new room';
  sender.postPrivately(place, author, notice(`${why} Your message goes to ${taker} instead.`));
}

/** The rooms that a message may be under, the closest first. */
export async function roomIdsUnder(
  store: Store,
  { place, replyTo }: Pick<Message, 'place' | 'replyTo'>,
  here?: RoomState,
): Promise<string[]> {
  const { thread } = place;
  const replied = replyTo === thread ? [] : await roomOfMessage(store, place, replyTo);
  if (thread === undefined) return replied;
  if (here?.place.thread === thread || here?.threads.includes(thread)) return [...replied, here.id];
  return [...replied, ...(await store.roomsAt(place)), ...(await roomOfMessage(store, place, thread))];
}

async function roomOfMessage(store: Store, place: Place, message: string | undefined): Promise<string[]> {
  if (message === undefined) return [];
  const cause = messageCause(place, message);
  const room = (await store.trace(cause))?.room ?? (await store.trace(openedRoom(cause)))?.room;
  return room === undefined ? [] : [room];
}

/** Retention leaves no trace of a room. What shows that there was one is a post of the bot's that is old enough. */
async function isUnderRemovedRoom({ sender, services }: InboundDeps, message: Message): Promise<boolean> {
  const { platform } = sender;
  const { retentionMs } = services.config;
  const { place, id, replyTo = place.thread } = message;
  if (retentionMs === undefined || replyTo === undefined) return false;
  // The message is handled all the same if these cannot be read.
  const target = await platform.readMessage?.({ place, id: replyTo }, message).catch(() => undefined);
  const thread = place.thread === undefined ? [] : await platform.context(place, id, MESSAGES_SEARCHED).catch(() => []);
  const cutoff = (platform.time ?? services.clock).now() - retentionMs;
  return [target, ...thread].some((each) => each?.ours === true && each.at < cutoff);
}
