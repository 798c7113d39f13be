import { hasTask, isRunning } from '../activity.ts';
import type { Draft } from '../draft.ts';
import type { TurnEnded } from '../events.ts';
import { recordStepReply, takeBareVerdict } from '../flows/verdicts.ts';
import { dropOwners } from '../jobs/job.ts';
import { type Failure, isUnexplained, stricter } from '../model/agent.ts';
import { closeInquiries, closeInquiriesOf } from '../questions/inquiries.ts';
import { withdrawRequests } from '../questions/permissions.ts';
import { cutRaceShort } from '../race/change.ts';
import { type Call, type Hold, seatOf, type Turn } from '../state.ts';
import { checkpointTurn, closeUndoQuestion } from '../workspace/checkpoints.ts';
import { prepareFolder } from '../workspace/prepare-folder.ts';
import { keepCutOff } from './cut-off-reply.ts';
import { attach, holdFailed, postReply } from './posts.ts';
import { nameInQueue, withAskersOf } from './queue.ts';

export function beginTurn(draft: Draft, call: Call, waitMs = 0): void {
  const access = stricter((!call.panel && seatOf(draft.state, call.seat)?.access) || 'read-only', call.access);
  // Only the judge needs the room's own folder, whose set-up must not slow that of the attempts.
  const isSettingUp = call.attempt !== undefined && hasTask(draft.state, 'prepare-attempt');
  if (!isSettingUp) prepareFolder(draft);
  closeUndoQuestion(draft, 'the agents went on');
  if (draft.state.settings.workspace !== undefined && !call.describes)
    draft.changeWork({ due: { asker: call.asker, place: call.place } });
  const turn = { n: draft.state.turnsBegun + 1, call, access, startedAt: draft.now };
  draft.emit({ type: 'turn-began', turn: waitMs > 0 ? { ...turn, notBefore: draft.now + waitMs } : turn });
}

export function endTurn(draft: Draft, turn: Turn, ending: Pick<TurnEnded, 'outcome' | 'usage' | 'failure'>): void {
  // A lost turn is known to have run only until its last report.
  const ranMs = ending.outcome === 'lost' ? (turn.reportedAfterMs ?? 0) : draft.now - turn.startedAt;
  const ms = turn.dispatched ? ranMs : 0;
  const { usage = turn.usage, failure } = ending;
  // A call that broke off reports no tokens, though they may be billed.
  const isUncounted = failure && (isUnexplained(failure.kind) || failure.kind === 'unavailable');
  const cutOff = failure && (usage ? isUncounted : mayHaveSpent(draft, turn, failure));
  if (ending.outcome !== 'finished') keepCutOff(draft, turn, draft.partialReplies.get(turn.n) ?? '');
  withdrawRequests(draft, turn.n);
  closeInquiriesOf(draft, turn, ending.outcome === 'finished');
  draft.emit({
    type: 'turn-ended',
    turn: turn.n,
    seat: turn.call.seat,
    ms,
    ...ending,
    usage,
    ...(cutOff && { cutOff }),
  });
  if (ending.outcome === 'stopped' && !turn.call.describes) dropOwners(draft, turn.call);
  checkpointTurn(draft, turn, ending.outcome === 'finished');
  if (turn.progress !== undefined) draft.addToOutbox({ op: 'remove', post: turn.progress });
}

/** Pauses the room, and asks whether to go on with `next`. */
export function holdFloor(draft: Draft, next: Call, text: string, hold: Hold, verb: 'continue' | 'proceed'): void {
  releaseHold(draft, 'went on');
  const question = draft.ask(next.place, { text, ping: [next.asker] }, [['Continue', verb], 'stop']);
  draft.changeFloor({ hold, question, why: text });
}

/** Ends whatever holds the floor, and closes its question with `outcome`. */
export function releaseHold(draft: Draft, outcome: string): void {
  const { hold, question } = draft.floor;
  if (question !== undefined && hold) draft.settle(question, `${holdWords(hold)} · ${outcome}`);
  else if (question !== undefined) draft.addToOutbox({ op: 'remove', post: question });
  draft.changeFloor({ hold: null, question: null });
  // A wait may take days, and the room must not close the moment it ends.
  if (hold?.kind === 'wait') draft.emit({ type: 'awake' });
}

export function holdWords(hold: Hold): string {
  switch (hold.kind) {
    case 'wait':
      return `Waiting for ${nameInQueue(hold.wait)} to answer ${hold.wait.seat}`;
    case 'failed':
      return `${hold.calls.map(nameInQueue).join(', ')} did not finish`;
    case 'inquiry':
      return 'Waiting for an answer';
    case 'cap':
      return 'Paused at the turn cap';
    case 'budget':
      if (hold.scope === 'person') return `Paused at ${hold.person.name}'s daily budget`;
      return {
        room: 'Paused at the budget',
        day: "Paused at the bot's daily budget",
        turn: 'Paused at the limit of a turn with no reported usage',
      }[hold.scope];
    case 'check':
      return hold.failing ? 'The check is failing' : 'Asked to run the check';
    case 'flow':
      return 'The flow was held';
  }
}

/** Puts turns back at the very front. */
export function requeue(draft: Draft, calls: Call[]): void {
  const first = calls
    .filter(({ describes }) => !describes)
    .map((call): Call => ({ ...absorbQueuedDuplicates(draft, call), by: 'person' }));
  draft.changeFloor({ queue: [...first, ...draft.floor.queue] });
}

/** Ends the turns that have begun, and puts them back in the queue. */
export function requeueTurns(draft: Draft): void {
  const { turns } = draft.state;
  for (const turn of turns) endTurn(draft, turn, { outcome: 'put-off' });
  const calls = turns.map(({ call }) => call);
  requeue(draft, calls);
}

/** Takes what the call's seat was queued for by name into the call, since its turn reads those messages too. */
export function absorbQueuedDuplicates(draft: Draft, call: Call): Call {
  const { queue } = draft.floor;
  const covered = queue.filter(
    (item) => item.kind === 'call' && item.by !== 'mode' && item.seat === call.seat && item.panel === call.panel,
  );
  draft.changeFloor({ queue: queue.filter((item) => !covered.includes(item)) });
  return withAskersOf(call, covered);
}

/** Cancels the running turns, the queue and any hold. Answers that a panel already has are still posted. */
export function clearFloor(draft: Draft, outcome: string): void {
  const { turns, floor } = draft.state;
  if (isRunning(draft.state) || floor.queue.length > 0 || floor.hold) draft.changeFloor({ cutOff: true });
  closeInquiries(draft, outcome);
  for (const turn of turns) endTurn(draft, turn, { outcome: 'stopped' });
  draft.changeFloor({ failures: null });
  closePanel(draft);
  releaseHold(draft, outcome);
  draft.changeFloor({ queue: [], interjections: [], paused: false, doneIn: null });
  draft.dropTasks('prepare', 'check', 'inspect', 'offer', 'fetch-incoming');
  draft.changeWork({ due: null, sentBack: null });
  cutRaceShort(draft, outcome);
}

export function dropUnsentMessages(draft: Draft): void {
  for (const { post, asker } of draft.floor.offers) {
    if (post !== undefined) draft.settle(post, `${asker.name} wrote while Roomful was offline.`);
  }
  draft.changeFloor({ offers: [] });
}

/** Posts a panel's answers in the order of the seats, once its last turn has ended. */
export function closePanel(draft: Draft): void {
  const { answers = [], failures = [], run } = draft.floor;
  if (answers.length + failures.length === 0) return;
  const rank = (seat: string): number => draft.state.seats.findIndex(({ name }) => name === seat);
  const inOrder = answers.toSorted((a, b) => rank(a.call.seat) - rank(b.call.seat));
  for (const { call, turn, text, footer, cutOff, files = [] } of inOrder) {
    if (!cutOff && takeBareVerdict(draft, { call, turn, text, footer })) continue;
    if (call.step && !cutOff) recordStepReply(draft, call.seat, text);
    draft.addEntry({ at: draft.now, from: 'agent', name: call.seat, text, turn, cutOff });
    postReply(draft, call.seat, call.place, { markdown: text, footer });
    attach(draft, call, files);
  }
  draft.changeFloor({ answers: null, failures: null, run: run + answers.filter(({ cutOff }) => !cutOff).length });
  draft.explain('the panel has answered', 'The panel has answered.');
  const stillSeated = failures.filter(({ call }) => rank(call.seat) >= 0);
  holdFailed(draft, stillSeated);
}

/** Whether a turn that failed with no counts may have called its model. */
function mayHaveSpent({ partialReplies }: Draft, { n, dispatched }: Turn, { kind }: Failure): boolean {
  const hasAnswered = partialReplies.has(n) || kind === 'cut-off' || kind === 'rejected' || kind === 'unchecked';
  return hasAnswered || (dispatched !== undefined && isUnexplained(kind));
}
