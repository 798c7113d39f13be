import { button } from '../../router/model/buttons.ts';
import type { Message } from '../../router/model/chat.ts';
import { notice } from '../../router/model/views.ts';
import type { RoomState } from '../../router/state.ts';
import { isThanks } from '../../router/text/thanks.ts';
import { messageCause } from '../../store/store.ts';
import { checkRoomAccess, mayUse } from '../inbound/access.ts';
import { toLocalTime } from '../inbound/catch-up-tracker.ts';
import type { Room } from '../loop/room.ts';
import type { InboundDeps } from '../registry.ts';

/** Reopens the room whose post a message was sent as a Reply to, since a new room would not have its files. */
export async function reopenForReply(deps: InboundDeps, message: Message): Promise<Room | undefined> {
  const { registry, services } = deps;
  const { place, author: by, replyTo, repliesToBot } = message;
  if (!repliesToBot || replyTo === undefined) return undefined;
  const { room: id } = (await services.store.trace(messageCause(place, replyTo))) ?? {};
  if (id === undefined) return undefined;
  const check = (state: RoomState): Promise<void> => checkRoomAccess(deps, message, state);
  const room = registry.openById(id) ?? (await registry.loadEnded(place, { id, toReopen: true, check }));
  if (room && !room.state.open) await room.submit({ type: 'command', command: { name: 'resume' }, by, place });
  return room;
}

/** Whether a message is thanks, or is marked as meant for other people. */
export function asksNothing({ text, opensWithMention }: Message): boolean {
  return opensWithMention || isThanks(text) || text.trimStart().startsWith('//');
}

/**
 * Tells someone who writes in a room's thread, or under an agent's post, that the room has ended, once. They may be talking
 * to each other, so nothing is started. Resolves to whether they were told.
 */
export async function hintAtEndedRoom(deps: InboundDeps, message: Message): Promise<boolean> {
  const { sender, services } = deps;
  const { store } = services;
  const { place, author, at } = message;
  if (place.thread === undefined || asksNothing(message)) return false;
  const [own] = await store.roomsAt(place);
  const { room: id, seat } = own
    ? { room: own, seat: undefined }
    : ((await store.trace(messageCause(place, place.thread))) ?? {});
  const told = `ended/${id}/${author.id}`;
  if (id === undefined || (!own && seat === undefined) || (await store.trace(told))) return false;
  // Catching up brings messages again that the room did read, and those from before it opened.
  if (await store.handled(messageCause(place, message.id))) return false;
  const room = await store.room(id);
  if (!room || !('state' in room) || room.state.open || toLocalTime(sender.platform, at) < room.state.since)
    return false;
  if (!(await mayUse(deps, message, room.state.settings))) return false;
  await store.setTrace(told, { room: id });
  const words = `That room has ended, so ${seat ?? 'the agents'} did not read your message. Resume it and write again, or mention the bot for a new room.`;
  sender.postPrivately(place, author, notice(words, [button('Resume', { verb: 'resume', room: id })]));
  return true;
}
