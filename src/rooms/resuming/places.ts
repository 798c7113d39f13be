import { channelOf, type Message, type Place, placeKey } from '../../router/model/chat.ts';
import { notice } from '../../router/model/views.ts';
import type { RoomState } from '../../router/state.ts';
import { Refusal } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';

/** Who wants a room back, and where they are. */
export interface ResumeRequest {
  message: Message;
  /** The message is in the chat, unlike a click or a slash command, and so can carry a thread. */
  visible: boolean;
  /** It is under one of the room's messages, so its thread is about that room. */
  under: boolean;
}

/** Where an ended room reopens: in its own place if that is free, and else in a thread, which this may start. */
export async function placeToReopen(deps: InboundDeps, state: RoomState, request: ResumeRequest): Promise<Place> {
  const { registry, sender, services } = deps;
  const { platform } = sender;
  const { place } = state;
  const { message, under } = request;
  const isTaken = registry.isTaken(place);
  const here = message.place;
  const inFreeThread = under && here.thread !== undefined && here.thread !== place.thread && !registry.isTaken(here);
  // People in a place go on with its last room, and would not see that a thread has put an older one there.
  const isPassedOn = inFreeThread && (await services.store.roomsAt(place))[0] !== state.id;
  if (!isTaken && !isPassedOn && !(await platform.isClosedThread?.(place))) return place;
  if (await platform.isPrivateThread?.(place)) {
    throw new Refusal(
      isTaken
        ? "Another room is open in this private thread, and a new thread would show that room's work to the whole channel. End the open room with `/end`, then try again."
        : "That room's private thread is locked, and a new thread would show its work to the whole channel. Have it unlocked, then try again.",
    );
  }
  if (inFreeThread) return here;
  if ((await platform.hasThreads?.(channelOf(place))) === false)
    throw new Refusal(
      'Another room is open here, and this conversation has no threads to move that room to. End the open room with `/end`, then try again.',
    );
  return startThread(deps, state, request);
}

async function startThread(
  { registry, sender, services }: InboundDeps,
  { place, topic }: RoomState,
  { message, visible }: ResumeRequest,
): Promise<Place> {
  const { platform } = sender;
  const channel = channelOf(place);
  const title = services.mask(topic) || 'Room';
  if (visible && message.place.thread === undefined && !registry.isTaken({ ...channel, thread: message.id }))
    return platform.openThread(channel, message.id, title);
  const text = `${message.author.name} reopened a room in this thread.`;
  const post = await platform.openForumPost?.(channel, title, notice(text));
  if (post) return post;
  const anchor = await sender.announce(channel, { ...notice(text), title });
  if (anchor.message === undefined) throw new Refusal(`The thread could not be started: ${anchor.refusal}`);
  return platform.openThread(channel, anchor.message, title);
}

/** Says where a room is to someone at `from`, with a link if the platform has one. */
export async function whereWords(
  { sender }: InboundDeps,
  { place, card, shown }: RoomState,
  from: Place,
): Promise<string> {
  if (placeKey(place) === placeKey(from)) return 'here';
  const message = shown.find(({ post }) => post === card?.post)?.message;
  const link = await sender.platform.permalink?.(place, message).catch(() => undefined);
  const where = place.thread === undefined ? 'in the channel itself' : 'in a thread';
  return link ? `${where}: ${link}` : where;
}
