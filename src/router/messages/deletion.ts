import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { closeGate } from '../flows/gates.ts';
import { holdFlow, isMidStep } from '../flows/steps.ts';
import { forgetDeleted } from '../questions/parked-turns.ts';
import { closeRace } from '../race/question.ts';
import { type Entry, type RoomState, seatOf, type Task } from '../state.ts';
import { clearFloor, endTurn, releaseHold, requeue } from '../turns/floor.ts';
import { withoutEntries } from '../turns/queue.ts';
import { withoutQuote } from './redaction.ts';

/** Erases a message that was deleted in chat, with its files and the sessions that may hold it. */
export function onDeleted(draft: Draft, { n: entry, name, text }: Entry): void {
  const { topic, topicFrom, tasks, open, place } = draft.state;
  const seats = readersOf(draft.state, entry);
  const wasTopic = topicFrom === entry || (topic !== '' && topic.trim() === text.trim());
  // What a turn that is stopped for this had written may repeat the message.
  draft.partialReplies = new Map();
  // A panel's answers may go out with this decision, before the store is rewritten.
  draft.changeFloor({
    answers: draft.floor.answers?.map((each) => ({ ...each, text: withoutQuote(each.text, text.trim()) })),
  });
  draft.emit({ type: 'amended', entry, change: 'deleted' });
  if (wasTopic) draft.emit({ type: 'titled', topic: '' });
  for (const task of tasks)
    if (task.op === 'fetch' && task.entry === entry) draft.emit({ type: 'task-done', task: task.id });

  const stopped = draft.state.turns.filter(({ call, dispatched }) => dispatched && seats.includes(call.seat));
  if (wasTopic && runningFlow(draft.state)) {
    const redo = isMidStep(draft);
    clearFloor(draft, 'the message was deleted');
    closeGate(draft, 'the message was deleted');
    closeRace(draft, 'the message was deleted');
    const problem = 'The message that gave the flow its target was deleted. Write what it is to do, or end it.';
    holdFlow(draft, problem, { redo });
  }
  forgetDeleted(draft, entry, seats);
  withdrawCalls(draft, entry, seats);

  draft.startTask({ op: 'redact', entry });
  for (const seat of seats) draft.emit({ type: 'session', seat });
  if (seats.length > 0 || entry <= draft.state.attachedUpTo) draft.startTask({ op: 'erase', seats });
  if (seats.length === 0) return;
  draft.tellAgents(`A message from ${name} was deleted, and is left out above. Do not use or repeat what it said.`);
  if (!open) return;
  const cut = stopped.length > 0 ? ` Stopped for that: ${stopped.map(({ call }) => call.seat).join(', ')}.` : '';
  draft.postNotice(
    place,
    `A message from ${name} was deleted after it was sent to ${seats.join(', ')}. Roomful erases it, and starts new sessions from the transcript.${cut} If it held a secret, change that secret.`,
  );
}

/** Drops the erasing of an ended room whose worker is away, since that may never come back. */
export function giveUpErasing(draft: Draft): void {
  const { open, work, tasks } = draft.state;
  if (open || !work.away) return;
  for (const task of tasks) if (task.op === 'erase') dropErasing(draft, task);
}

export function dropErasing(draft: Draft, task: Task & { op: 'erase' }): void {
  draft.emit({ type: 'task-done', task: task.id });
  onNotErased(draft, task, `Worker ${draft.state.work.worker} is not answering.`);
}

export function onNotErased(draft: Draft, { op }: Task & { op: 'erase' | 'redact' }, problem: string): void {
  const { id, place } = draft.state;
  draft.postNotice(
    place,
    op === 'redact'
      ? `A deleted message could not be erased from Roomful's store: ${problem}. It stays there until \`retention\` removes room ${id}, or a backup is restored.`
      : `A deleted message's attachments and the agents' sessions could not be erased. ${problem} Remove \`files\` and \`homes\` from \`rooms/${id}\` in that host's home folder.`,
  );
}

/** The seats that were sent the entry, or whose CLI may have taken it in the middle of the running turn. */
function readersOf(state: RoomState, entry: number): string[] {
  const interjected = state.floor.interjections.some((each) => each.entry >= entry);
  const steered = state.turns.filter(
    ({ call, dispatched }) => interjected && dispatched && seatOf(state, call.seat)?.steerable,
  );
  const prompted = state.prompted.filter(({ upTo }) => upTo >= entry);
  return [...new Set([...prompted.map(({ seat }) => seat), ...steered.map(({ call }) => call.seat)])];
}

/** Drops the work that only this entry asked for. A turn of one of `seats` that is wanted anyway begins again. */
function withdrawCalls(draft: Draft, entry: number, seats: string[]): void {
  const { turns } = draft.state;
  const gone = (n: number): boolean => n === entry;
  const ending = turns.filter(({ call, dispatched }) =>
    dispatched ? seats.includes(call.seat) : withoutEntries([call], gone).length === 0,
  );
  for (const turn of ending) endTurn(draft, turn, { outcome: 'stopped' });
  const { queue, interjections, offers, hold } = draft.floor;
  draft.changeFloor({
    queue: withoutEntries(queue, gone),
    interjections: interjections.filter((each) => each.entry !== entry),
    offers: offers.filter((each) => each.entry !== entry),
  });
  const calls = ending.map(({ call }) => call);
  const again = withoutEntries(calls, gone).filter((item) => item.kind === 'call');
  if (again.length > 0) requeue(draft, again);
  for (const { entry: unsent, post } of offers)
    if (unsent === entry && post !== undefined) draft.settle(post, 'That message was deleted.');
  if (turns.length > 0 && draft.state.turns.length + again.length === 0)
    draft.explain('the message was deleted', 'The message that asked for a turn was deleted.');
  const failed = hold?.kind === 'failed' && withoutEntries(hold.calls, gone).length === 0;
  if (failed || (queue.length > 0 && draft.floor.queue.length === 0 && hold?.kind === 'budget'))
    releaseHold(draft, 'the message was deleted');
}
