import type { Draft } from './draft.ts';
import type { TurnEnded } from './events.ts';
import { withdrawRequests } from './permissions.ts';
import { type Call, seatOf, type Turn, type Wait } from './state.ts';
import { count } from './words.ts';

/** Gives the floor to the head of the queue, if nothing holds it. Every decision ends with this. */
export function advance(draft: Draft): void {
  const { open, turns, settings } = draft.state;
  const { queue, hold, paused, run } = draft.floor;
  const [head, ...rest] = queue;
  if (!open || turns.length > 0 || hold || paused || !head) return;
  if (head.kind === 'call' && run >= settings.maxTurns) return pauseAtCap(draft, head);
  draft.change({ queue: rest, interjections: [] });
  if (head.kind === 'wait') beginWait(draft, head);
  else beginTurn(draft, head);
}

/** Ends whatever holds the floor, and collapses its question to `outcome`. */
export function release(draft: Draft, outcome: string): void {
  const { hold, question } = draft.floor;
  if (question !== undefined) {
    if (!hold) draft.owe({ op: 'remove', post: question });
    else if (hold.kind === 'cap') draft.settle(question, `Paused at the turn cap · ${outcome}`);
    else if (hold.kind !== 'wait') draft.settle(question, `${hold.call.seat}'s turn did not finish · ${outcome}`);
  }
  draft.change({ hold: null, question: null });
}

/** Puts a turn back at the very front. It also reads whatever its seat was queued for by name. */
export function requeue(draft: Draft, call: Call): void {
  const others = draft.floor.queue.filter(
    (slot) => slot.kind === 'wait' || slot.seat !== call.seat || slot.by === 'mode',
  );
  draft.change({ queue: [{ ...call, by: 'person' }, ...others] });
}

export function endTurn(
  draft: Draft,
  turn: Turn,
  ending: Pick<TurnEnded, 'outcome' | 'usage' | 'failure' | 'entry'>,
): void {
  withdrawRequests(draft, turn.n);
  draft.emit({ type: 'turn-ended', turn: turn.n, seat: turn.call.seat, ms: draft.now - turn.startedAt, ...ending });
  if (turn.progress !== undefined) draft.owe({ op: 'remove', post: turn.progress });
}

/** Cancels the running turns, the queue and any hold. */
export function clearFloor(draft: Draft, outcome: string): void {
  for (const turn of draft.state.turns) endTurn(draft, turn, { outcome: 'stopped' });
  release(draft, outcome);
  draft.change({ queue: [], interjections: [], paused: false });
}

export function withdrawOffers(draft: Draft): void {
  for (const { post, asker } of draft.floor.offers) {
    if (post !== undefined) draft.settle(post, `${asker.name} wrote while Roomful was offline.`);
  }
  draft.change({ offers: [] });
}

function beginTurn(draft: Draft, call: Call): void {
  const access = seatOf(draft.state, call.seat)?.access ?? 'read-only';
  release(draft, 'went on');
  draft.change({ idle: false });
  draft.emit({ type: 'turn-began', turn: { n: draft.state.turnsBegun + 1, call, access, startedAt: draft.now } });
}

function beginWait(draft: Draft, wait: Wait): void {
  draft.change({ hold: { kind: 'wait', wait } });
  if (wait.pinged) return;
  const ping = [wait.person ?? wait.asker];
  draft.post(wait.place, { kind: 'notice', text: `${wait.seat} is waiting for your answer.`, ping });
}

function pauseAtCap(draft: Draft, next: Call): void {
  const text =
    `Paused: the agents have taken ${count(draft.floor.run, 'turn')} since anyone gave direction, which is this ` +
    `room's \`max_turns\`. ${next.seat} is next. Continue, or say what to do.`;
  const question = draft.ask(next.place, { text, ping: [next.asker] }, [
    ['Continue', 'continue'],
    ['Stop', 'stop'],
  ]);
  draft.change({ hold: { kind: 'cap' }, question, why: `The room reached its turn cap with ${next.seat} next.` });
}
