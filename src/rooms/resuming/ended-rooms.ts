import { isStop } from '../../router/messages/person-message.ts';
import { button } from '../../router/model/buttons.ts';
import { type Message, placeKey } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { RoomState } from '../../router/state.ts';
import { isThanks } from '../../router/text/thanks.ts';
import { messageCause } from '../../store/store.ts';
import { mayUse } from '../inbound/access.ts';
import { toLocalTime } from '../inbound/catch-up-tracker.ts';
import { contextForNewRoom, contextForOpenRoom, recordCopies } from '../inbound/context.ts';
import { runMessageMiddleware } from '../inbound/middleware.ts';
import { type Gathered, withWarning } from '../inbound/passed-context.ts';
import type { Room } from '../loop/room.ts';
import type { InboundDeps } from '../registry.ts';
import { whereWords } from './places.ts';
import { prepareToReopen } from './resume.ts';

/** Whether a message is said to the bot. */
export function isAddressed(message: Message): boolean {
  return message.mentionsBot || message.direct || (message.repliesToBot === true && !asksNothing(message));
}

/** Whether a message is thanks, or is marked as meant for other people. */
export function asksNothing({ text, opensWithMention }: Message): boolean {
  return opensWithMention || isThanks(text) || text.trimStart().startsWith('//');
}

/**
 * Gives a message to the room that it was written under, which has ended or is open elsewhere. The reopening and the
 * message are one write, so a crash leaves both or neither.
 */
export async function passToRoomUnder(
  deps: InboundDeps,
  { id, open }: RoomState,
  given: Message,
  cause: string,
): Promise<BotMessage | undefined> {
  const { registry, services } = deps;
  const { place: here, replyTo, text } = given;
  if (!open && isThanks(text) && !given.attachments?.length) return undefined;
  if (!open && (asksNothing(given) || isStop(text)))
    return withResume(id, 'That room has ended, and your message asks nothing of the agents, so it stays closed.');
  const room = await registry.load(here, id);
  const { warning, message, context } = await gather(deps, await runMessageMiddleware(services, given, id), room);
  const before = room.state;
  const home = before.open ? before.place : await prepareToReopen(deps, room, { message, visible: true, under: true });
  // An answer in another room's place would be taken for that room's.
  const isMoving = placeKey(home) !== placeKey(before.place);
  const place = isMoving || registry.isTaken(here) || home.thread === message.id ? home : here;
  const target = replyTo === undefined ? undefined : await services.store.trace(messageCause(here, replyTo));
  const repliesTo = target?.room === id ? target.seat : undefined;
  const input = { message: { ...message, place }, context, repliesTo, reopensAt: home };
  const answer = withWarning(await room.submit({ type: 'message', ...input }, cause), warning);
  // A thread under the message itself is in plain view.
  if (placeKey(place) === placeKey(here) || place.thread === message.id) return answer;
  return withWarning(answer, notice(`Your message went to its room, ${await whereWords(deps, room.state, here)}`));
}

/** A room has not read what was written in a thread while it was closed, so that comes as it would to a new room. */
async function gather(deps: InboundDeps, message: Message, room: Room): Promise<Gathered> {
  const { id, open, place, settings } = room.state;
  if (open || message.direct || message.place.thread === undefined) return contextForOpenRoom(deps, message, room);
  const gathered = await contextForNewRoom(deps, message, { visible: true, settings });
  const held = new Set((await room.entries(Infinity)).map((entry) => entry.message));
  const context: Gathered['context'] = [];
  for (const each of gathered.context) {
    const isPointedAt = each.quoted?.in === message.id && each.id !== place.thread;
    const isKnown =
      each.id !== undefined &&
      (held.has(each.id) || (await deps.services.store.trace(messageCause(place, each.id)))?.room === id);
    if (isPointedAt || !isKnown) context.push(each);
  }
  return recordCopies(deps, room, { ...gathered, context });
}

/**
 * Tells someone who writes in a room's thread, or under an agent's post, that the room has ended or moved, once. They may be
 * talking to each other, so nothing is started. Resolves to whether they were told.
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
  if (id === undefined || (!own && seat === undefined)) return false;
  const told = `${deps.registry.openById(id) ? 'moved' : 'ended'}/${id}/${author.id}`;
  // Catching up brings messages again that the room did read, and those from before it opened.
  if ((await store.trace(told)) || (await store.handled(messageCause(place, message.id)))) return false;
  const room = await store.room(id);
  if (!room || !('state' in room) || toLocalTime(sender.platform, at) < room.state.since) return false;
  if (!(await mayUse(deps, message, room.state.settings))) return false;
  await store.setTrace(told, { room: id });
  const unread = `${seat ?? 'the agents'} did not read your message`;
  const hint = room.state.open
    ? notice(
        `That room has moved, so ${unread}. Mention the bot here, or write to the room ${await whereWords(deps, room.state, place)}`,
      )
    : withResume(
        id,
        `That room has ended, so ${unread}. Mention the bot here to go on with it, or resume it and write again.`,
      );
  sender.postPrivately(place, author, hint);
  return true;
}

function withResume(room: string, text: string): BotMessage {
  return notice(text, [button('Resume', { verb: 'resume', room })]);
}
