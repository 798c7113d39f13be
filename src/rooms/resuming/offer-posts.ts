import { button } from '../../router/model/buttons.ts';
import { placeKey } from '../../router/model/chat.ts';
import { type BotMessage, type Button, notice } from '../../router/model/views.ts';
import { joinWithDots, oneLine, utcTime } from '../../router/text/format.ts';
import { isBarred } from '../inbound/access.ts';
import type { InboundDeps } from '../registry.ts';
import { readLastOpen, readRoom } from './closed-rooms.ts';
import { findPendingStart, type PendingStart, savePendingStart } from './pending-starts.ts';

const LONGEST_TOPIC = 150;

export function offerButtons({ room, ref }: PendingStart): Button[] {
  return [
    { ...button('Continue', { verb: 'rejoin', room, ref }), style: 'primary' },
    button('New room', { verb: 'fresh', room, ref }),
  ];
}

/** Forgets a pending start's messages. An offer's post is then replaced by `outcome`. */
export async function closePendingStart(deps: InboundDeps, pending: PendingStart, outcome: string): Promise<void> {
  if (!pending.isOffer) return deps.services.store.pending.delete(pending.place, pending.ref);
  showOffer(deps, await savePendingStart(deps, { ...pending, requests: [], stage: { kind: 'over', outcome } }));
}

/**
 * Brings an offer's post in line with what is stored, in the background. It is public, since a private reply is gone by
 * the next day, and it says no more than the room's card has said in the same place.
 */
export function showOffer(deps: InboundDeps, { place, ref }: PendingStart, maybePosted = false): void {
  const { registry, sender, background, services } = deps;
  const inLane = <Result>(job: (pending: PendingStart) => Promise<Result> | Result): Promise<Result | undefined> =>
    registry.channelLanes.run(place.channel, async () => {
      const pending = await findPendingStart(deps, place, ref);
      return pending && job(pending);
    });
  const show = async (): Promise<void> => {
    const pending = await inLane((each) => each);
    if (!pending) return;
    const { stage, author } = pending;
    let { post } = pending;
    if (post === undefined && (stage.kind !== 'over' || maybePosted)) {
      const view = await offerOf(deps, pending);
      const options = {
        place,
        id: `offer-${ref}`,
        since: pending.at,
        maybePosted,
        isWanted: () => stage.kind !== 'over',
      };
      ({ message: post } = await sender.placeLanes.run(placeKey(place), () => sender.poster.post(options, view)));
      if (post !== undefined) await inLane((latest) => savePendingStart(deps, { ...latest, post }));
      else if (stage.kind === 'asked') sender.postPrivately(place, author, view);
    }
    if (stage.kind !== 'over') return;
    if (post !== undefined) await sender.edit(place, post, () => notice(stage.outcome));
    await inLane(() => services.store.pending.delete(place, ref));
  };
  background.add(sender.placeLanes.run(`offer/${ref}`, show));
}

async function offerOf(deps: InboundDeps, pending: PendingStart): Promise<BotMessage> {
  const { store, mask } = deps.services;
  const question = { kind: 'question' as const, ping: [pending.author], buttons: offerButtons(pending) };
  const room = await readRoom(store, pending.room);
  const last = room && !isBarred(deps, room) && (await readLastOpen(store, room));
  if (!room || !last) return { ...question, text: 'Your message is kept. Which room should have it?' };
  const { checkout } = room.work;
  const branch = checkout?.remoteBranch ?? checkout?.branch;
  // Masking comes first, as it would not know half of a secret.
  const topic = oneLine(mask(room.topic)) || 'A room with no topic';
  const lines = [
    room.open ? 'The room here still waits for someone else.' : 'The last room here closed with unfinished work.',
    topic.length > LONGEST_TOPIC ? `“${topic.slice(0, LONGEST_TOPIC).toWellFormed()}…”` : `“${topic}”`,
    joinWithDots(`Last active ${utcTime(last.state.activeAt)}`, branch && `branch ${branch}`, ...last.left),
    `Continue gives your message to that room, with its files and sessions. New room starts without them${room.open ? ', in a thread' : ''}.`,
  ];
  return { ...question, text: lines.join('\n') };
}
