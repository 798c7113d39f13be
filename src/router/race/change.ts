import type { Draft } from '../draft.ts';
import type { FieldChanges } from '../events.ts';
import { addNote } from '../jobs/job.ts';
import type { FailedTurn } from '../state.ts';
import { type Attempt, attemptOf, openRace, type Race } from './state.ts';
import { attemptOfTask, RACE_WORK } from './tasks.ts';

// The steps that the rest of the router takes on a race. They end no turn, and so need no other part of it.

export function changeRace(draft: Draft, change: FieldChanges<Race>): void {
  draft.emit({ type: 'race-changed', change });
}

export function changeAttempt(draft: Draft, n: number, change: FieldChanges<Attempt>): void {
  draft.emit({ type: 'attempt', n, change });
}

/** Ends the work on an attempt that is under way. What it has changed is still recorded. */
export function haltAttempt(draft: Draft, n: number, stopped?: boolean): void {
  const at = attemptOf(draft.state, n)?.stage.kind;
  if (at === undefined || at === 'finished' || at === 'halted') return;
  changeAttempt(draft, n, { stage: { kind: 'halted', at, ...(stopped && { stopped }) } });
  for (const task of draft.state.tasks)
    if (attemptOfTask(task) === n && task.op !== 'record-attempt') draft.emit({ type: 'task-done', task: task.id });
}

/** Offers what has finished, with no judge, as the race's turns have been ended. `cut` says by what. */
export function cutRaceShort(draft: Draft, cut: string): void {
  const race = openRace(draft.state);
  if (!race || race.stage.kind === 'offered') return;
  for (const { n } of race.attempts) haltAttempt(draft, n, true);
  draft.dropTasks(...RACE_WORK);
  changeRace(draft, { stage: { kind: 'offered', cut } });
}

/** Offers the attempts with no ranking. `because` follows "as". */
export function offerUnranked(draft: Draft, because: string): void {
  changeRace(draft, { stage: { kind: 'offered' }, verdict: { unranked: because } });
}

/** Takes the failure of an attempt's or the judge's turn, which holds nothing up. Returns false for any other turn. */
export function failInRace(draft: Draft, { call, text, detail }: FailedTurn): boolean {
  if (call.attempt === undefined && !call.judges) return false;
  addNote(draft, call.place, text, { code: detail || undefined });
  if (call.attempt === undefined) offerUnranked(draft, 'the judge failed');
  else haltAttempt(draft, call.attempt);
  return true;
}

/** Call it once the picked work is committed or pushed. */
export function fixPick(draft: Draft): void {
  const stage = draft.state.race?.stage;
  if (stage?.kind === 'picked' && !stage.final) changeRace(draft, { stage: { ...stage, final: true } });
}
