import { button } from '../../router/model/buttons.ts';
import type { Message } from '../../router/model/chat.ts';
import { notice } from '../../router/model/views.ts';
import type { RoomState } from '../../router/state.ts';
import { isThanks } from '../../router/text/thanks.ts';
import { messageCause } from '../../store/store.ts';
import type { Room } from '../loop/room.ts';
import type { InboundDeps } from '../registry.ts';
import { checkRoomAccess, mayUse } from './access.ts';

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

/**
 * Tells someone who writes in a thread under an agent's post that its room has ended, once. They may be talking to each
 * other, so nothing is started. Resolves to whether they were told.
 */
export async function hintAtEndedRoom(deps: InboundDeps, message: Message): Promise<boolean> {
  const { sender, services } = deps;
  const { store } = services;
  const { place, author, text, opensWithMention } = message;
  if (place.thread === undefined || opensWithMention || isThanks(text)) return false;
  const { room: id, seat } = (await store.trace(messageCause(place, place.thread))) ?? {};
  const told = `ended/${id}/${author.id}`;
  if (id === undefined || seat === undefined || (await store.trace(told))) return false;
  const room = await store.room(id);
  if (!room || !('state' in room) || room.state.open || !(await mayUse(deps, message, room.state.settings)))
    return false;
  await store.setTrace(told, { room: id });
  const words = `That room has ended, so ${seat} did not read your message. Resume it and write again, or mention the bot for a new room.`;
  sender.postPrivately(place, author, notice(words, [button('Resume', { verb: 'resume', room: id })]));
  return true;
}
