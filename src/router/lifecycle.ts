import { cardOf, endedButtons, fingerprint, summaryOf } from './card.ts';
import type { Person, Place } from './chat.ts';
import type { Draft } from './draft.ts';
import { clearFloor, release, requeue, withdrawOffers } from './floor.ts';
import { expireRequests } from './permissions.ts';
import type { RoomState } from './state.ts';
import { notice } from './views.ts';
import { duration } from './words.ts';

export function stop(draft: Draft, by: Person, place: Place): void {
  const speakers = draft.state.turns.map(({ call }) => call.seat).join(', ');
  const { queue, hold } = draft.floor;
  if (speakers === '' && queue.length === 0 && !hold) return draft.reply('Nobody is speaking and nothing is queued.');
  const what = speakers === '' ? 'cleared the queue' : `stopped ${speakers}`;
  clearFloor(draft, `stopped by ${by.name}`);
  draft.tellAgents(
    `${by.name} ${what}. Messages above that have no answer are only background now: do not act on them unless asked again.`,
  );
  draft.tell(place, `${by.name} ${what}. Nobody speaks until someone writes.`);
  draft.change({ rest: `Your turn: ${by.name} ${what}`, why: `${by.name} ${what}, so people have the floor.` });
}

export function endRoom(draft: Draft, by: Person, place: Place): void {
  close(draft, `Ended by ${by.name}`, by.name);
  draft.post(place, notice(summaryOf(draft.state), endedButtons(draft.state)));
}

export function reopen(draft: Draft, by: Person): void {
  const { card } = draft.state;
  draft.emit({ type: 'reopened' });
  draft.change({
    idle: false,
    run: 0,
    rest: `Your turn: ${by.name} reopened the room`,
    why: `${by.name} reopened the room.`,
  });
  // The old card has scrolled away by now.
  if (card) draft.settle(card.post, `${by.name} reopened this room further down.`);
  postCard(draft);
}

export function postCard(draft: Draft): void {
  const panel = cardOf(draft.state);
  draft.emit({ type: 'card', post: draft.post(draft.state.place, panel, { keep: true }), drawn: fingerprint(panel) });
}

/** When the passing of time will next change something. */
export function nextWake(state: RoomState): number | undefined {
  const { open, turns, requests, floor, activeAt, settings } = state;
  if (!open) return undefined;
  const times = requests.map(({ deadline }) => deadline);
  if (floor.hold?.kind === 'failed' && floor.hold.retryAt !== undefined) times.push(floor.hold.retryAt);
  else if (turns.length === 0)
    times.push(activeAt + settings.closeAfterMs, floor.idle ? Infinity : activeAt + settings.idleMs);
  return times.length > 0 ? Math.min(...times) : undefined;
}

export function onTick(draft: Draft): void {
  const { turns, activeAt, settings } = draft.state;
  const { hold } = draft.floor;
  expireRequests(draft);
  if (hold?.kind === 'failed' && hold.retryAt !== undefined) {
    if (hold.retryAt > draft.now) return;
    release(draft, 'the quota has reset, so it runs again');
    return requeue(draft, hold.calls);
  }
  if (turns.length > 0) return;
  const quiet = draft.now - activeAt;
  if (quiet >= settings.closeAfterMs) close(draft, `Closed after ${duration(settings.closeAfterMs)} without a turn`);
  else if (quiet >= settings.idleMs) draft.change({ idle: true });
}

function close(draft: Draft, reason: string, by?: string): void {
  clearFloor(draft, 'the room ended');
  withdrawOffers(draft);
  draft.change({ rest: reason, why: `${reason}.` });
  draft.emit({ type: 'ended', ...(by !== undefined && { by }) });
}
