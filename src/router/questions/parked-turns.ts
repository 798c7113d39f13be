import { parkedCalls } from '../activity.ts';
import type { Draft } from '../draft.ts';
import type { TurnEnded } from '../events.ts';
import { addNote } from '../jobs/job.ts';
import type { Usage } from '../model/agent.ts';
import type { OpenInquiry } from '../model/open-inquiry.ts';
import { type Call, type QueueItem, type RoomState, seatOf, type Turn, turnOf } from '../state.ts';
import { duration } from '../text/format.ts';
import { readMarkers } from '../text/markers.ts';
import { endTurn, releaseHold, requeue } from '../turns/floor.ts';
import { postReply } from '../turns/posts.ts';
import { withoutEntries } from '../turns/queue.ts';
import { changeInquiry, closeInquiries, openInquiries, WAIT_MS, waitWords } from './inquiries.ts';

// A parked turn has ended while it waited for an answer. It holds no process, and runs again once it has that answer.

/** When the first CLI has waited for long enough. */
export function parkingDeadline({ inquiries = [] }: RoomState): number {
  return Math.min(...inquiries.map(({ stage }) => (stage.kind === 'waiting' ? stage.deadline : Infinity)));
}

export function parkOverdueTurns(draft: Draft): void {
  for (const { stage, turn: n } of openInquiries(draft.state)) {
    const turn = turnOf(draft.state, n);
    if (!turn || stage.kind !== 'waiting' || stage.deadline > draft.now) continue;
    const { seat, place } = turn.call;
    parkTurn(draft, turn, 'stopped');
    addNote(draft, place, `Nobody has answered ${seat} in ${duration(WAIT_MS)}. It goes on once someone does.`);
  }
}

/** Parks a turn that went down with the bot or its worker. Returns false if it had asked nothing. */
export function parkLostTurn(draft: Draft, turn: Turn, onWorker = false): boolean {
  if (!openInquiries(draft.state).some((open) => open.turn === turn.n)) return false;
  const { seat, place } = turn.call;
  const cause = onWorker ? `worker ${draft.state.work.worker} went down` : 'Roomful stopped';
  parkTurn(draft, turn, 'lost');
  addNote(draft, place, `${seat}'s turn was cut off when ${cause}. It goes on once someone answers what it asked.`);
  return true;
}

/** Parks a flow's step that has ended with its question open, as its reply is then no result. Returns whether it did. */
export function parkAskingStep(draft: Draft, turn: Turn, reply: string, usage: Usage | undefined): boolean {
  const { n, call } = turn;
  if (!call.step || !openInquiries(draft.state).some((open) => open.turn === n)) return false;
  const { text } = readMarkers(reply, 'markdown');
  const footer = 'waits for an answer';
  if (text !== '' && call.panel)
    draft.changeFloor({ answers: [...(draft.floor.answers ?? []), { call, turn: n, text, footer, cutOff: true }] });
  else if (text !== '') {
    draft.addEntry({ at: draft.now, from: 'agent', name: call.seat, text, turn: n });
    postReply(draft, call.seat, call.place, { markdown: text, footer }, n);
  }
  parkTurn(draft, turn, 'finished', usage);
  return true;
}

export function parkTurn(draft: Draft, turn: Turn, outcome: TurnEnded['outcome'], usage?: Usage): void {
  for (const open of openInquiries(draft.state))
    if (open.turn === turn.n) changeInquiry(draft, open, { stage: { kind: 'parked' } });
  endTurn(draft, turn, { outcome, usage });
}

/** Queues a parked turn again, unless it waits for a further answer. With `byTool`, an MCP server had asked. */
export function resumeTurn(draft: Draft, call: Call, byTool: boolean): void {
  if (parkedCalls(draft.state).some(({ seat }) => seat === call.seat)) return;
  const { again: _, because: __, ...same } = call;
  const how = byTool ? ' Call the tool that asked again, and it gets the answer.' : '';
  const result = call.step ? " Your next reply is the step's result." : '';
  draft.tellAgents(
    `${call.seat}: your turn ended before this answer came. Carry on from where you were, and do not redo what is done.${how}${result}`,
  );
  // A seat that takes a step again alone would read nothing newer than the others' replies, and so miss its answer.
  if (call.step && draft.state.flow?.blindAt !== undefined) draft.changeFlow({ blindAt: draft.state.entries });
  requeue(draft, [{ ...same, resumed: true }]);
  if (draft.floor.hold?.kind === 'cap') releaseHold(draft, `${call.seat} got an answer`);
  draft.changeFloor({ run: 0, idle: false });
}

/** Whether a seat has yet to finish a step that it takes with others, whose replies it must not read. */
export function isPanelUnfinished(state: RoomState): boolean {
  const resumed = state.floor.queue.flatMap((item) => (item.kind === 'call' && item.resumed ? item : []));
  return [...parkedCalls(state), ...resumed].some(({ step, panel }) => step && panel);
}

/** Holds the floor while a turn is parked. Only what people ask of other agents goes ahead. */
export function holdForAnswers(draft: Draft): void {
  const { queue, hold } = draft.floor;
  if (hold && hold.kind !== 'inquiry') return;
  const parked = openInquiries(draft.state).filter(({ stage }) => stage.kind === 'parked');
  const mayGo = (item: QueueItem): boolean =>
    item.by === 'person' && parked.every(({ call }) => call.seat !== item.seat);
  if (!parked[0]) draft.changeFloor({ hold: null });
  else if (queue.some(mayGo))
    draft.changeFloor({ hold: null, queue: [...queue.filter(mayGo), ...queue.filter((item) => !mayGo(item))] });
  else if (!hold) draft.changeFloor({ hold: { kind: 'inquiry' }, why: waitWords(parked[0]) });
}

export function closeInquiriesOfRemoved(draft: Draft): void {
  closeInquiries(draft, 'its agent was removed', ({ call }) => !seatOf(draft.state, call.seat));
}

/**
 * Takes a deleted message out of the inquiries. Those of `readers` may repeat it, so they close, and a parked turn that
 * is still wanted begins again. A question that it answered is asked again.
 */
export function forgetDeleted(draft: Draft, entry: number, readers: string[]): void {
  const calls = parkedCalls(draft.state).filter(({ seat }) => readers.includes(seat));
  const distinct = [...new Map(calls.map((call) => [call.seat, call])).values()];
  const isSpoilt = ({ call, stage, answers }: OpenInquiry): boolean =>
    readers.includes(call.seat) || (stage.kind === 'answered' && answers.some((each) => each.entry === entry));
  closeInquiries(draft, 'a message was deleted', isSpoilt);
  const again = withoutEntries(distinct, (n) => n === entry).filter((item): item is Call => item.kind === 'call');
  if (again.length > 0) requeue(draft, again);
  for (const open of openInquiries(draft.state)) {
    const answers = open.answers.filter((each) => each.entry !== entry);
    if (answers.length < open.answers.length) changeInquiry(draft, open, { answers });
  }
  const { shown, outbox } = draft.state;
  const settled = [...shown, ...outbox.filter((item) => item.op === 'settle')].find(({ quotes }) => quotes === entry);
  if (!settled) return;
  draft.settle(settled.post, 'The answer to this question was deleted.');
  draft.tellAgents('An answer to a question above was deleted, and is left out.');
}
