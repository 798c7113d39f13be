import { isBusy, speakingTurns } from '../activity.ts';
import type { Draft } from '../draft.ts';
import type { Task } from '../state.ts';

/** Refuses to `act` while a turn or a task, other than those it `waitsFor`, may change files. Returns whether it did. */
export function refuseIfBusy(draft: Draft, act: string, waitsFor: Task['op'][]): boolean {
  const { state } = draft;
  // A turn that describes the work gives way, and is not meant to change a file.
  const tasks = state.tasks.filter((task) => task.op !== 'checkpoint' || !task.describes);
  const busy = isBusy({ ...state, turns: speakingTurns(state), tasks }, waitsFor);
  if (busy) draft.replyPrivately(`The files are being worked on. Wait for that, or type \`/room stop\`, then ${act}.`);
  return busy;
}
