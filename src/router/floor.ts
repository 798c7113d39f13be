import { budgetWords, overBudget, uncounted, usedBy } from './budget.ts';
import type { Draft } from './draft.ts';
import type { TurnEnded } from './events.ts';
import { withdrawRequests } from './permissions.ts';
import { holdFailed, postReply } from './posts.ts';
import { nextCalls, slotName } from './queue.ts';
import { type Call, type Hold, seatOf, type Turn, type Wait } from './state.ts';
import { count } from './words.ts';

/** Gives the floor to the head of the queue, if nothing holds it. Every decision ends with this. */
export function advance(draft: Draft): void {
  const { open, turns, settings } = draft.state;
  if (!open || turns.length > 0) return;
  closePanel(draft);
  const { queue, hold, paused, run, budgetFrom } = draft.floor;
  const [head] = queue;
  if (!hold && !head) offerEnd(draft);
  if (hold || paused || !head) return;
  if (head.kind === 'wait') return beginWait(draft, head);

  const calls = nextCalls(draft.state, head);
  if (calls.length === 0) {
    draft.change({ queue: [], why: 'No other agent is left to react, so people have the floor.' });
    return offerEnd(draft);
  }
  const used = overBudget(settings.budget, usedBy(draft.state), budgetFrom);
  if (used) return pauseAtBudget(draft, head, used, false);
  if (run >= settings.maxTurns) return pauseAtCap(draft, head);
  release(draft, 'went on');
  draft.change({ queue: queue.slice(calls.length), interjections: [], idle: false, doneIn: null });
  for (const call of calls) beginTurn(draft, call, run > 0 ? settings.delayMs : undefined);
}

export function beginTurn(draft: Draft, call: Call, waitMs = 0): void {
  const access = (!call.panel && seatOf(draft.state, call.seat)?.access) || 'read-only';
  const turn = { n: draft.state.turnsBegun + 1, call, access, startedAt: draft.now };
  draft.emit({ type: 'turn-began', turn: waitMs > 0 ? { ...turn, notBefore: draft.now + waitMs } : turn });
}

export function endTurn(draft: Draft, turn: Turn, ending: Pick<TurnEnded, 'outcome' | 'usage' | 'failure'>): void {
  // Nobody knows how much of a lost turn's time was spent before the bot went down.
  const ms = turn.dispatched && ending.outcome !== 'lost' ? draft.now - turn.startedAt : 0;
  withdrawRequests(draft, turn.n);
  draft.emit({ type: 'turn-ended', turn: turn.n, seat: turn.call.seat, ms, ...ending });
  if (turn.progress !== undefined) draft.owe({ op: 'remove', post: turn.progress });
}

/** Ends whatever holds the floor, and collapses its question to `outcome`. */
export function release(draft: Draft, outcome: string): void {
  const { hold, question } = draft.floor;
  if (question !== undefined && hold) draft.settle(question, `${holdWords(hold)} · ${outcome}`);
  else if (question !== undefined) draft.owe({ op: 'remove', post: question });
  draft.change({ hold: null, question: null });
}

export function holdWords(hold: Hold): string {
  switch (hold.kind) {
    case 'wait':
      return `Waiting for ${slotName(hold.wait)} to answer ${hold.wait.seat}`;
    case 'failed':
      return `${hold.calls.map(slotName).join(', ')} did not finish`;
    case 'cap':
      return 'Paused at the turn cap';
    case 'budget':
      return hold.daily ? "Paused at the bot's daily budget" : 'Paused at the budget';
  }
}

/** Puts turns back at the very front. */
export function requeue(draft: Draft, calls: Call[]): void {
  dropNamed(draft, calls);
  draft.change({ queue: [...calls.map((call): Call => ({ ...call, by: 'person' })), ...draft.floor.queue] });
}

/** A turn that is about to get a new prompt also reads whatever its seat was queued for by name. */
export function dropNamed(draft: Draft, calls: Call[]): void {
  const covered = ({ seat, panel }: Call): boolean => calls.some((call) => call.seat === seat && call.panel === panel);
  draft.change({
    queue: draft.floor.queue.filter((slot) => slot.kind === 'wait' || slot.by === 'mode' || !covered(slot)),
  });
}

/** Cancels the running turns, the queue and any hold. Answers that a panel already has are still posted. */
export function clearFloor(draft: Draft, outcome: string): void {
  for (const turn of draft.state.turns) endTurn(draft, turn, { outcome: 'stopped' });
  draft.change({ failures: null });
  closePanel(draft);
  release(draft, outcome);
  draft.change({ queue: [], interjections: [], paused: false, doneIn: null });
}

export function withdrawOffers(draft: Draft): void {
  for (const { post, asker } of draft.floor.offers) {
    if (post !== undefined) draft.settle(post, `${asker.name} wrote while Roomful was offline.`);
  }
  draft.change({ offers: [] });
}

export function pauseAtBudget(draft: Draft, next: Call, used: string, daily: boolean): void {
  const { budget = {} } = draft.state.settings;
  const blind = uncounted(draft.state, budget);
  const text = daily
    ? `Paused: today Roomful has used ${used}. Continue grants one more daily budget, for all rooms.`
    : `Paused: this room has used ${used}${blind ? `, and ${blind}` : ''}. Continue grants one more budget of ${budgetWords(budget)}.`;
  pause(draft, next, text, { kind: 'budget', daily });
}

function pauseAtCap(draft: Draft, next: Call): void {
  const text =
    `Paused: the agents have taken ${count(draft.floor.run, 'turn')} since anyone gave direction, which is this ` +
    `room's \`max_turns\`. Next is ${slotName(next)}. Continue, or say what to do.`;
  pause(draft, next, text, { kind: 'cap' });
}

function pause(draft: Draft, next: Call, text: string, hold: Hold): void {
  release(draft, 'went on');
  const question = draft.ask(next.place, { text, ping: [next.asker] }, [
    ['Continue', 'continue'],
    ['Stop', 'stop'],
  ]);
  draft.change({ hold, question, why: text });
}

function offerEnd(draft: Draft): void {
  const { doneIn } = draft.floor;
  if (!doneIn) return;
  const question = draft.ask(doneIn, { text: 'Finished. Write to go on, or end the room.' }, [['End', 'end']]);
  draft.change({ question, doneIn: null, rest: 'Finished' });
}

function beginWait(draft: Draft, wait: Wait): void {
  draft.change({ hold: { kind: 'wait', wait }, queue: draft.floor.queue.slice(1), interjections: [], doneIn: null });
  if (wait.pinged) return;
  const ping = [wait.person ?? wait.asker];
  draft.post(wait.place, { kind: 'notice', text: `${wait.seat} is waiting for your answer.`, ping });
}

/** Once its last turn has ended, a panel's answers go out in roster order. */
function closePanel(draft: Draft): void {
  const { answers = [], failures = [], run } = draft.floor;
  if (answers.length + failures.length === 0) return;
  const rank = (seat: string): number => draft.state.seats.findIndex(({ name }) => name === seat);
  for (const { call, turn, text, footer } of answers.toSorted((a, b) => rank(a.call.seat) - rank(b.call.seat))) {
    draft.record({ at: draft.now, from: 'agent', name: call.seat, text, turn });
    postReply(draft, call.seat, call.place, { markdown: text, footer });
  }
  const why = 'The panel has answered.';
  draft.change({
    answers: null,
    failures: null,
    run: run + answers.length,
    rest: 'Your turn: the panel has answered',
    why,
  });
  holdFailed(
    draft,
    failures.filter(({ call }) => rank(call.seat) >= 0),
  );
}
