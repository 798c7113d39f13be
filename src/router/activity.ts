import { RACE_WORK } from './race/tasks.ts';
import { type Call, type Hold, type RoomState, type Task, type Turn } from './state.ts';

export function hasTask({ tasks }: RoomState, op: Task['op']): boolean {
  return tasks.some((task) => task.op === op);
}

export function isChecking(state: RoomState): boolean {
  return hasTask(state, 'check');
}

/** Whether an agent, the check or a race is running, which is the work that Stop cancels. */
export function isRunning(state: RoomState): boolean {
  return state.turns.length > 0 || isChecking(state) || RACE_WORK.some((op) => hasTask(state, op));
}

/** Whether a turn or a task is under way, other than the tasks in `except`. */
export function isBusy({ turns, tasks }: RoomState, except: Task['op'][] = []): boolean {
  return turns.length > 0 || tasks.some(({ op }) => !except.includes(op));
}

/** The turns that people can talk to: all but one that writes a commit's text. */
export function speakingTurns({ turns }: RoomState): Turn[] {
  return turns.filter(({ call }) => !call.describes);
}

export function failedHold({ floor: { hold } }: RoomState): (Hold & { kind: 'failed' }) | undefined {
  return hold?.kind === 'failed' ? hold : undefined;
}

/** The turns that have ended while they waited for an answer, and run again once they have it. */
export function parkedCalls({ inquiries = [] }: RoomState): Call[] {
  return inquiries.flatMap(({ stage, call }) => (stage.kind === 'parked' ? call : []));
}

/** Whether a running turn waits for an answer to its questions or its plan. */
export function awaitsAnswer({ inquiries = [] }: RoomState, n: number): boolean {
  return inquiries.some(({ turn, stage }) => turn === n && stage.kind === 'waiting');
}

/** When the daily budget that the room is paused at starts afresh. `Infinity` if it is not paused at one. */
export function resetAt({ floor: { hold } }: RoomState): number {
  return hold && 'resetsAt' in hold ? hold.resetsAt : Infinity;
}
