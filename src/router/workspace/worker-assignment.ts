import { hasTask, isBusy } from '../activity.ts';
import { contributionsAfterMove, leftBehindWords, startAfterMove } from '../branches/rounds.ts';
import type { Draft } from '../draft.ts';
import { addNote } from '../jobs/job.ts';
import { dropErasing } from '../messages/deletion.ts';
import type { Click } from '../model/buttons.ts';
import type { TaskResult } from '../model/workspace-state.ts';
import { closeFileQuestions } from '../questions/open-questions.ts';
import { closeRace } from '../race/question.ts';
import { openRace } from '../race/state.ts';
import { seatOf } from '../state.ts';
import { releaseHold, requeue, requeueTurns } from '../turns/floor.ts';
import { movingWords } from '../turns/posts.ts';
import { setVersion, unknownVersion } from './checkpoints.ts';

/** What a room knows of the forge, which is not on its worker. */
const KEPT_IN_A_MOVE = ['pull', 'findings'];

/** Starts the task that finds a worker, for a room that needs one. That task comes before all others. */
export function requestWorker(draft: Draft): void {
  const { settings, work } = draft.state;
  if (settings.clustered && work.worker === undefined && !hasTask(draft.state, 'place'))
    draft.startTask({ op: 'place' });
}

export function onNoWorker(draft: Draft, missing: string): void {
  const { work, place, open } = draft.state;
  if (!open || !hasTask(draft.state, 'place')) return;
  // The card follows any later change.
  if (work.missing === undefined)
    addNote(draft, place, `No worker can take this room. ${missing} It waits, and goes on by itself when one can.`);
  draft.changeWork({ missing });
}

export function onWorkerFound(draft: Draft, { worker, settings, seats }: TaskResult<'place'>): void {
  const before = draft.state;
  draft.changeWork({ worker, missing: null });
  draft.emit({ type: 'configured', settings, seats });
  // A turn's access was set before the worker's own levels were known.
  const { turns } = before;
  if (turns.every(({ call }) => seatOf(before, call.seat)?.access === seatOf(draft.state, call.seat)?.access)) return;
  requeueTurns(draft);
}

export function onWorkerAway(draft: Draft, away: boolean): void {
  const { worker, stranded } = draft.state.work;
  if (worker === undefined) return;
  if (!away && stranded?.post !== undefined)
    draft.settle(stranded.post, `Worker ${worker} was not answering · it is back`);
  draft.changeWork(away ? { away } : { away: null, stranded: null });
}

/** Asks once whether to wait for a worker that is away, and only when the room needs that worker. */
export function askIfWorkerAway(draft: Draft): void {
  const { open, work, turns, place, members } = draft.state;
  if (!open || !work.away || work.stranded || !isBusy(draft.state, ['redact', 'review'])) return;
  // It is not yet known whether those turns are lost.
  if (turns.some(({ dispatched }) => dispatched)) return;
  const asker = turns[0]?.call.asker ?? members[0];
  const text = `Worker ${work.worker} is not answering. This room waits, and goes on when it is back. ${movingWords(draft.state)}`;
  const ping = asker && [{ id: asker.id, name: asker.name }];
  const post = draft.ask(turns[0]?.call.place ?? place, { text, ping }, ['wait', 'move']);
  draft.changeWork({ stranded: { post } });
}

export function onWaitOrMoveClick(draft: Draft, { verb, ref, by }: Click): boolean {
  const { worker, away, stranded } = draft.state.work;
  if (!away || (ref !== undefined && ref !== stranded?.post && ref !== draft.floor.question)) return false;
  const chose = `${by.name} chose to ${verb}`;
  if (stranded?.post !== undefined) draft.settle(stranded.post, `Worker ${worker} is not answering · ${chose}`);
  if (verb === 'wait') draft.changeWork({ stranded: {} });
  else move(draft, chose);
  return true;
}

/** Gives up the question and the tasks that wait for a worker, since the room is ending. */
export function stopWaitingForWorker(draft: Draft): void {
  const { work, settings } = draft.state;
  if (work.stranded?.post !== undefined)
    draft.settle(work.stranded.post, `Worker ${work.worker} is not answering · the room ended`);
  if (work.away || (settings.clustered && work.worker === undefined)) dropWorkerTasks(draft);
  draft.changeWork({ missing: null, stranded: null });
}

function move(draft: Draft, chose: string): void {
  const { memories, tasks, place } = draft.state;
  const { hold } = draft.floor;
  const [start, leftBehind] = [startAfterMove(draft.state), leftBehindWords(draft.state)];
  const contributions = contributionsAfterMove(draft.state) ?? null;
  requeueTurns(draft);
  if (hold?.kind === 'failed' || hold?.kind === 'check') releaseHold(draft, chose);
  if (hold?.kind === 'failed') requeue(draft, hold.calls);
  if (openRace(draft.state)) {
    addNote(
      draft,
      draft.state.flow?.place ?? place,
      `The attempts stay on ${draft.state.work.worker}, so the race begins again.`,
    );
    draft.changeFloor({ queue: [] });
    draft.changeFlow({ phase: 'begin' });
  }
  closeRace(draft, 'the room has moved');
  closeFileQuestions(draft, 'the room has moved');
  dropWorkerTasks(draft);
  for (const { seat } of memories) draft.emit({ type: 'session', seat });
  const ofWorker = Object.keys(draft.state.work).filter((key) => !KEPT_IN_A_MOVE.includes(key));
  draft.changeWork({ ...Object.fromEntries(ofWorker.map((key) => [key, null])), start, contributions });
  requestWorker(draft);
  for (const { id: _, ...task } of tasks) if (task.op === 'fetch') draft.startTask(task);
  if (leftBehind !== undefined) draft.postNotice(place, leftBehind);
  draft.tellAgents(
    'This room has moved to another machine. Files that were changed or attached above are not here, nor those of the output folder: look before you rely on them.',
  );
}

function dropWorkerTasks(draft: Draft): void {
  for (const task of draft.state.tasks) {
    if (task.op === 'commit' || task.op === 'push' || task.op === 'open')
      draft.settle(
        task.post,
        `${task.asker.name} asked to ${task.op === 'open' ? 'open a pull request' : task.op} · the worker did not answer`,
      );
    // Or what the turn changed would later pass for a person's edits.
    if (task.op === 'checkpoint') setVersion(draft, unknownVersion(task.turn));
    if (task.op === 'erase' && draft.state.work.away) dropErasing(draft, task);
    // The store and the forge need no worker.
    else if (!['redact', 'review', 'remember'].includes(task.op)) draft.emit({ type: 'task-done', task: task.id });
  }
}
