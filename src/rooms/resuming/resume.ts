import { type Message, type Place, placeKey } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import { followedPull } from '../../router/pull-requests/follow-up/state.ts';
import type { RoomState } from '../../router/state.ts';
import { checkRoomAccess, maySee } from '../inbound/access.ts';
import type { Room } from '../loop/room.ts';
import { refuseIfFollowed } from '../opening/find-start.ts';
import { type InboundDeps, orStartAnew, REMOVED, unreadableWords } from '../registry.ts';
import { placeToReopen, type ResumeRequest, whereWords } from './places.ts';
import { roomIdsUnder } from './room-under.ts';

/** One answer for every room that a person cannot find, so that it does not tell which of them exist. */
export const NOT_FOUND =
  'No room that you can use here has that id. `/room list` shows the ids, and `retention` removes old rooms.';

/** The id in what someone has pasted: bare, in backticks or quotes, or as a branch such as `origin/roomful/ID-2`. */
export function parseRoomId(typed: string): string | undefined {
  const bare = typed.toLowerCase().replace(/^[\s`*_"'“‘(<]{0,9}|[\s`*_"'”’)>.,]{1,9}$/g, '');
  return /^(?:(?:[\w.-]{1,99}\/){0,3}roomful\/)?([\da-z]{1,40})(?:-\d{1,9})?$/.exec(bare)?.[1];
}

/** Carries out `/room resume ID`. */
export async function resumeById(
  deps: InboundDeps,
  typed: string,
  request: Omit<ResumeRequest, 'under'>,
  cause: string,
): Promise<BotMessage | undefined> {
  const { store } = deps.services;
  const id = parseRoomId(typed);
  const room = id === undefined ? undefined : (deps.registry.openById(id) ?? (await store.room(id)));
  if (room && 'damage' in room) {
    const opened = (
      await store
        .log(room.id)
        .batch(1)
        .catch(() => undefined)
    )?.events[0];
    const isSeen = opened?.type === 'opened' && (await maySee(deps, request.message, opened));
    return notice(isSeen ? orStartAnew(unreadableWords(room.damage)) : NOT_FOUND);
  }
  if (!room || !(await maySee(deps, request.message, room.state))) return notice(NOT_FOUND);
  return resumeRoom(deps, room.state, request, cause);
}

/** Carries out a click on Resume. Whoever has the button knows of the room, and so is told why it stays closed. */
export async function resumeByClick(
  deps: InboundDeps,
  id: string,
  message: Message,
  cause: string,
): Promise<BotMessage | undefined> {
  const room = deps.registry.openById(id) ?? (await deps.services.store.room(id));
  if (!room) return notice(orStartAnew(REMOVED));
  if ('damage' in room) return notice(orStartAnew(unreadableWords(room.damage)));
  if (room.state.place.channel === message.place.channel) await checkRoomAccess(deps, message, room.state);
  if (!(await maySee(deps, message, room.state))) return notice(NOT_FOUND);
  return resumeRoom(deps, room.state, { message, visible: false }, cause);
}

/** Reopens a room that the person may use. One that is open goes on after a pause, or says where it is. */
export async function resumeRoom(
  deps: InboundDeps,
  { id }: RoomState,
  { message, visible }: Omit<ResumeRequest, 'under'>,
  cause: string,
): Promise<BotMessage | undefined> {
  const { registry, services } = deps;
  const { place: here, author: by } = message;
  const room = await registry.load(here, id);
  const under = (await roomIdsUnder(services.store, message))[0] === id;
  if (room.state.open) {
    if ((await registry.openAt(here)) === room || (under && room.state.floor.paused))
      return room.submit({ type: 'command', command: { name: 'resume' }, by, place: here }, cause);
    return notice(`That room is open already, ${await whereWords(deps, room.state, here)}`);
  }
  const place = await prepareToReopen(deps, room, { message, visible, under });
  await room.submit({ type: 'reopen', by, place }, cause);
  if (placeKey(place) === placeKey(here)) return undefined;
  return notice(`That room is open again, ${await whereWords(deps, room.state, here)}`);
}

/** Refuses an ended room what a new one would be refused, and resolves to the place where it is to reopen. */
export async function prepareToReopen(deps: InboundDeps, { state }: Room, request: ResumeRequest): Promise<Place> {
  const pull = followedPull({ ...state, open: true });
  if (pull) await refuseIfFollowed(deps.services, pull);
  const place = await placeToReopen(deps, state, request);
  await deps.services.store.setRoomAt(place, state.id);
  return place;
}
