import type { Checkout, CheckResult, Patch, Prepared } from '../model/workspace.ts';
import type { Author } from '../model/workspace-state.ts';
import type { Call, Origin, RoomState, Task } from '../state.ts';
import type { AttemptReport } from './report.ts';

/** Each task of a race: its fields, and what it returns on success. */
export interface RaceTaskTypes {
  fork: [{ attempts: number[] }, object];
  'prepare-attempt': [{ attempt: number }, Prepared];
  'record-attempt': [
    { attempt: number; author: Author; before: string; finished: boolean },
    { changes?: AttemptReport['changes']; report: AttemptReport },
  ];
  /** It has no `result` if nothing has changed. `originals` is the check with the original tests, where that differs. */
  'check-attempt': [
    { attempt: number; unasked?: boolean },
    { report: AttemptReport; result?: CheckResult; originals?: CheckResult },
  ];
  /** Reads the diffs of attempts, and their authors' replies. */
  'show-attempts': [Origin & { attempts: number[] }, { shown: { attempt: number; patch?: Patch; reply?: string }[] }];
  pick: [Origin & { picked: number; unattended?: true }, { checkout: Checkout; report: AttemptReport; reply?: string }];
  /** Removes the worktrees that an ended room is not in, but for those with a person's edits. */
  'discard-attempts': [object, { kept: number[] }];
}

export type RaceOp = keyof RaceTaskTypes;

/** The tasks that Stop cancels. */
export const RACE_WORK: RaceOp[] = ['fork', 'prepare-attempt', 'check-attempt'];
const RACE_OPS: string[] = [...RACE_WORK, 'record-attempt', 'show-attempts', 'pick', 'discard-attempts'];
/** The room's own tasks that change what an attempt is sent. */
const BEFORE_ATTEMPTS: Task['op'][] = ['place', 'fetch', 'redact', 'erase'];

export function isRaceTask<Each extends { op: string }>(task: Each): task is Each & { op: RaceOp } {
  return RACE_OPS.includes(task.op);
}

export function attemptOfTask(task: Task): number | undefined {
  return 'attempt' in task ? task.attempt : undefined;
}

/** The tasks that must end before a turn gets its prompt. An attempt waits for no other. */
export function tasksBefore({ tasks }: RoomState, { attempt }: Call): Task[] {
  if (attempt === undefined) return tasks;
  return tasks.filter((task) => attemptOfTask(task) === attempt || BEFORE_ATTEMPTS.includes(task.op));
}
