import { BoundedMap } from '../../base/bounded-map.ts';
import { followsLastTurn, TOO_LATE_MS } from '../../router/messages/late-messages.ts';
import { isOutsider, type Message } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import type { RoomState, WaitForPerson } from '../../router/state.ts';
import { isOnlyEmoji, isThanks } from '../../router/text/thanks.ts';
import { closedByItself } from '../../router/turns/unfinished-work.ts';
import { awaits, isExpected, isOverdue, waitOf } from '../../router/turns/waiting.ts';
import { maySee, mayUse } from '../inbound/access.ts';
import { contextForOpenRoom } from '../inbound/context.ts';
import { runMessageMiddleware } from '../inbound/middleware.ts';
import { withWarning } from '../inbound/passed-context.ts';
import type { Room } from '../loop/room.ts';
import type { RoomOpener, StartRequest } from '../opening/room-opener.ts';
import { Refusal } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';
import { type LastOpen, lastRoomAt, readLastOpen, readRoom } from './closed-rooms.ts';
import { asksNothing, isAddressed } from './ended-rooms.ts';
import { keepMessage } from './kept-messages.ts';
import { pendingStartsIn } from './pending-starts.ts';
import { prepareToReopen } from './resume.ts';
import { roomIdsUnder } from './room-under.ts';

/** For how long after a kept message its author's plain ones are taken to belong to it. */
const FOLLOW_UP_MS = 30 * 60_000;
const MAX_REMEMBERED = 1000;

/** Takes a message, and resolves to the private reply, if any. */
type Taker = (cause: string) => Promise<BotMessage | undefined>;

/** Finds the messages that concern a room which has closed with unfinished work, or has waited past `close_after`. */
export class UnfinishedRooms {
  readonly #deps: InboundDeps;
  readonly #opener: RoomOpener;
  /** The closings at which no answer was awaited, so that a channel's talk does not play a log again and again. */
  readonly #notWaiting = new BoundedMap<true>(MAX_REMEMBERED);

  constructor(deps: InboundDeps, opener: RoomOpener) {
    this.#deps = deps;
    this.#opener = opener;
  }

  /** Says how to take a message that is no command, unless it goes the usual way. `open` is its place's room. */
  async claim(request: StartRequest, open: Room | undefined): Promise<Taker | undefined> {
    const { message } = request;
    const { author, at, place } = message;
    if (isOutsider(author) || this.#deps.sender.platform.trusted) return undefined;
    if (open && (place.thread !== undefined || !isOverdue(open.state, at))) return undefined;
    if (open && (isExpected(open.state, author) || asksNothing(message))) return undefined;
    const [under] = await roomIdsUnder(this.#deps.services.store, message);
    const answer = open ? undefined : await this.#asAnswer(message, under);
    if (answer || under !== undefined) return answer;
    return (await this.#asFollowUp(request, open)) ?? this.#asRequest(request, open);
  }

  /** An earlier release closed a room that waited for a person. Their answer reopens it. */
  async #asAnswer(message: Message, under: string | undefined): Promise<Taker | undefined> {
    const { services } = this.#deps;
    const { author, place } = message;
    if (asksNothing(message) && !isOnlyEmoji(message.text)) return undefined;
    const room = await (under === undefined ? lastRoomAt(services.store, place) : readRoom(services.store, under));
    if (!room) return undefined;
    const last = (await this.#closedWhileWaiting(room))?.state;
    const wait = last && waitOf(last);
    if (!wait || !awaits(wait, author) || !followsLastTurn(last, message)) return undefined;
    // People saw this room close, so in the channel itself a bystander is not talking to it.
    if (under === undefined && place.thread === undefined && !isExpected(last, author)) return undefined;
    if (!(await maySee(this.#deps, message, room))) return undefined;
    return async (cause) =>
      continueRoom(this.#deps, room.id, await runMessageMiddleware(services, message, room.id), cause, wait);
  }

  async #closedWhileWaiting(room: RoomState): Promise<LastOpen | undefined> {
    const closing = `${room.id}/${room.since}`;
    if (!closedByItself(room) || !room.floor.cutOff || this.#notWaiting.get(closing)) return undefined;
    const last = await readLastOpen(this.#deps.services.store, room);
    if (!last || !waitOf(last.state)) this.#notWaiting.set(closing, true);
    return last;
  }

  /** A further message of someone who has yet to press Continue or New room. */
  async #asFollowUp(request: StartRequest, open: Room | undefined): Promise<Taker | undefined> {
    const { message } = request;
    const { author, place, at } = message;
    const offers = (await pendingStartsIn(this.#deps, place)).filter(
      (each) => each.isOffer && each.stage.kind === 'asked' && each.author.id === author.id,
    );
    if (offers.length === 0) return undefined;
    // Once another room has had the place, a message there is no longer about the offer.
    const latest = open?.state.id ?? (await this.#deps.services.store.roomsAt(place))[0];
    const offer = offers.find(({ room, post, requests }) =>
      place.thread === undefined
        ? room === latest
        : [post, ...requests.map((each) => each.message.id)].includes(place.thread),
    );
    if (!offer) return undefined;
    const isSoon = at - (offer.requests.at(-1)?.message.at ?? 0) < FOLLOW_UP_MS;
    const isBefore = at < (offer.requests[0]?.message.at ?? 0);
    const goesOn = (isSoon || place.thread !== undefined) && !isBefore && !asksNothing(message);
    return isAddressed(message) || goesOn ? () => keepMessage(this.#deps, request, offer.room, offer) : undefined;
  }

  /** A mention, which may be about the unfinished work or about a new job. */
  async #asRequest(request: StartRequest, open: Room | undefined): Promise<Taker | undefined> {
    const { message } = request;
    const { store, clock } = this.#deps.services;
    if (message.place.thread !== undefined || !isAddressed(message) || message.replyTo === message.id) return undefined;
    const room = open?.state ?? (await lastRoomAt(store, message.place));
    if (!room) return undefined;
    if (!(await maySee(this.#deps, message, room))) {
      if (!open || clock.now() - message.at > TOO_LATE_MS) return undefined;
      return (cause) => this.#opener.start(request, cause);
    }
    const isOffered =
      open ?? (!(await store.trace(passedOver(room))) && (await readLastOpen(store, room))?.left.length);
    if (!isOffered) return undefined;
    // Thanks need no decision, and a new room for them would take the place of the one to offer.
    const isOnlyThanks = isThanks(message.text) && !isOnlyEmoji(message.text) && !message.attachments?.length;
    return async () => (isOnlyThanks ? undefined : keepMessage(this.#deps, request, room.id));
  }
}

/** The trace of a closed room that someone has answered with New room. It is not offered again. */
export function passedOver({ id, since }: RoomState): string {
  return `passed-over/${id}/${since}`;
}

/** Gives a room a message that the plugins have passed, and reopens the room in the same write if it has closed. */
export async function continueRoom(
  deps: InboundDeps,
  id: string,
  message: Message,
  cause: string,
  wait?: WaitForPerson,
  isKept = false,
): Promise<BotMessage | undefined> {
  const { registry, services } = deps;
  const room = await registry.load(message.place, id);
  if (!(await mayUse(deps, message, room.state.settings)))
    throw new Refusal(`${message.author.name} can no longer use that room, so nothing was run.`);
  const { warning, context, message: gathered } = await contextForOpenRoom(deps, message, room);
  const before = room.state;
  const home = before.open
    ? before.place
    : await prepareToReopen(deps, room, { message, visible: true, under: !isKept });
  // A click has addressed a kept message to the room, now.
  const clicked = isKept && { at: services.clock.now(), mentionsBot: true, place: home };
  const input = { message: { ...gathered, ...clicked }, context, wait, reopensAt: home };
  return withWarning(await room.submit({ type: 'message', ...input }, cause), warning);
}
