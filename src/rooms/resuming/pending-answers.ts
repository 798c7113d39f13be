import type { ButtonAction } from '../../router/model/buttons.ts';
import { channelOf, type Message, type Person, type Place } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import { waitOf } from '../../router/turns/waiting.ts';
import { messageCause, type Store } from '../../store/store.ts';
import { checkRoomAccess, mayUse } from '../inbound/access.ts';
import type { RoomOpener, StartRequest } from '../opening/room-opener.ts';
import { Refusal, refusalNotice } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';
import { readLastOpen, readRoom } from './closed-rooms.ts';
import { refreshed } from './kept-messages.ts';
import { closePendingStart, showOffer } from './offer-posts.ts';
import {
  findPendingStart,
  type PendingStart,
  pendingStartsIn,
  type StartVerb,
  savePendingStart,
} from './pending-starts.ts';
import { continueRoom, passedOver } from './unfinished-rooms.ts';

type Choice = { verb: StartVerb; by: Person };

/** Handles a click on a button of a pending start. An offer is for its author, and for anyone who may use its room. */
export async function answerPendingStart(
  deps: InboundDeps,
  opener: RoomOpener,
  { verb, ref, room }: ButtonAction & { verb: StartVerb },
  actor: Message,
): Promise<BotMessage | undefined> {
  const { author: by, place } = actor;
  const isOffer = verb === 'rejoin' || verb === 'fresh';
  const found = await findPendingStart(deps, place, ref);
  const pending = found?.room === room && found.isOffer === isOffer ? found : undefined;
  if (pending?.author.id !== by.id) {
    if (!isOffer) return notice('That button has been used or has expired. Type `/room start` again.');
    const state = await readRoom(deps.services.store, room);
    if (state) await checkRoomAccess(deps, actor, state);
  }
  if (!pending || pending.stage.kind === 'over')
    return notice('That has been settled already, or has expired, so nothing changed.');
  return carryOut(deps, opener, pending, pending.stage.kind === 'chosen' ? pending.stage : { verb, by });
}

/** Finishes what a restart cut off: a choice that was being carried out, and an offer's post or its last edit. */
export async function recoverPendingStarts(deps: InboundDeps, opener: RoomOpener, channel: Place): Promise<void> {
  for (const pending of await pendingStartsIn(deps, channel)) {
    const { stage, place, isOffer } = pending;
    if (isOffer) showOffer(deps, pending, true);
    if (stage.kind !== 'chosen') continue;
    const reply = await carryOut(deps, opener, pending, stage).catch(refusalNotice);
    if (reply) deps.sender.postPrivately(place, stage.by, reply);
  }
}

/** Runs each message that no room has yet. If that is refused, the question can be answered again. */
async function carryOut(
  deps: InboundDeps,
  opener: RoomOpener,
  pending: PendingStart,
  { verb, by }: Choice,
): Promise<BotMessage | undefined> {
  const { store } = deps.services;
  await savePendingStart(deps, { ...pending, stage: { kind: 'chosen', verb, by } });
  let reply: BotMessage | undefined;
  // The later messages follow the first.
  let room: string | undefined;
  try {
    for (const request of pending.requests) {
      const cause = messageCause(pending.place, request.message.id);
      if ((await roomThatHas(store, cause)) === undefined) {
        const latest = await refreshed(deps, request, pending.isOffer);
        // The messages share one room, so the keys of each count.
        const choices = pending.requests.reduce(
          (all, each) => (each === request ? all : { ...each.choices, ...all }),
          latest.choices,
        );
        const into = room ?? (verb === 'rejoin' ? pending.room : undefined);
        const view = await (into === undefined
          ? open(deps, opener, pending, { ...latest, choices, kept: true }, verb)
          : giveTo(deps, into, latest.message));
        if (view && (reply || by.id !== pending.author.id))
          deps.sender.postPrivately(pending.place, pending.author, view);
        else reply ??= view;
      }
      room ??= await roomThatHas(store, cause);
    }
  } catch (error) {
    const refusal = refusalNotice(error);
    await savePendingStart(deps, { ...pending, stage: { kind: 'asked' } });
    return refusal;
  }
  const passed = verb === 'fresh' ? await readRoom(store, pending.room) : undefined;
  if (passed && !passed.open) await store.setTrace(passedOver(passed), { room: passed.id });
  await closePendingStart(deps, pending, `${by.name} chose ${verb === 'rejoin' ? 'Continue' : 'New room'}.`);
  return reply;
}

async function roomThatHas(store: Store, cause: string): Promise<string | undefined> {
  return (await store.handled(cause)) ? (await store.trace(cause))?.room : undefined;
}

async function open(
  deps: InboundDeps,
  opener: RoomOpener,
  { room, place, author }: PendingStart,
  request: StartRequest,
  verb: StartVerb,
): Promise<BotMessage | undefined> {
  const { registry } = deps;
  const message = { ...request.message, place };
  const cause = messageCause(place, message.id);
  if (!(await mayUse(deps, message, {})))
    throw new Refusal(`${author.name} may no longer use Roomful, so nothing was run.`);
  if (verb === 'replace') return opener.start({ ...request, thread: false }, cause, registry.openById(room));
  if (verb === 'fresh' && !(await registry.openAt(place))) return opener.start({ ...request, message }, cause);
  if (verb === 'fresh' && message.direct)
    throw new Refusal(
      'A room is open here by now. Your message is still kept: type `/end`, and press the button again.',
    );
  const visible = request.visible && request.message.place.thread === undefined;
  return opener.start({ ...request, message: { ...message, place: channelOf(place) }, visible, thread: true }, cause);
}

async function giveTo(deps: InboundDeps, id: string, message: Message): Promise<BotMessage | undefined> {
  const { registry, services } = deps;
  const room = registry.openById(id)?.state ?? (await readRoom(services.store, id));
  const last = room && !room.open ? await readLastOpen(services.store, room) : undefined;
  return continueRoom(deps, id, message, messageCause(message.place, message.id), last && waitOf(last.state), true);
}
