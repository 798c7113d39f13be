import { onFetched, onMerged, onSyncFailed } from '../branches/sync.ts';
import { cancelDescribing } from '../commit-text/describing-turn.ts';
import { onMessageHooked } from '../commit-text/message-hooks.ts';
import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { closeGate, onInspected } from '../flows/gates.ts';
import { holdFlow } from '../flows/steps.ts';
import { addNote } from '../jobs/job.ts';
import { postSummary } from '../lifecycle.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { noteKeptWorktree } from '../pull-requests/follow-up/ending.ts';
import { onReviewFailed, onReviewPosted } from '../pull-requests/post-review.ts';
import { onOpened } from '../pull-requests/sending.ts';
import { onRaceTaskFailed, onRaceTaskSucceeded } from '../race/inputs.ts';
import { dropJudge } from '../race/judge.ts';
import { openRace } from '../race/state.ts';
import { isRaceTask } from '../race/tasks.ts';
import { endTurn } from '../turns/floor.ts';
import { holdFailed } from '../turns/posts.ts';
import { onCheckpoint, onCheckpointFailed, onWritten, setVersion } from './checkpoints.ts';
import { holdForFailingCheck, onChecked, skipCheck } from './checks.ts';
import { onGitStatus } from './commit-and-push.ts';
import { onCommitted, onDeliveryFailed, onPushed } from './delivery-steps.ts';
import { postDiff } from './diff.ts';
import { onLateHook, onLateHookFailed } from './late-hook.ts';
import { postStatus } from './offer-posts.ts';
import { recordEditsOfTask } from './own-edits.ts';
import { onPrepared, remakeFolder } from './prepare-folder.ts';
import { onUndo } from './undo.ts';
import { onWorkerFound } from './worker-assignment.ts';

/** Hands the result of a task on the room's folder to the code that started it. */
export function onTaskSucceeded(draft: Draft, done: TaskResult): void {
  recordEditsOfTask(draft, done);
  switch (done.op) {
    case 'place':
      return onWorkerFound(draft, done);
    case 'prepare':
      return onPrepared(draft, done);
    case 'checkpoint':
      return onCheckpoint(draft, done);
    case 'undo':
      return onUndo(draft, done);
    case 'diff':
      postDiff(draft, done.place, done);
      return draft.state.open ? onGitStatus(draft, done) : setVersion(draft, done.version);
    case 'check':
      if (done.hookOnly) return onLateHook(draft, done);
      return done.hooked ? onMessageHooked(draft, done, done.hooked) : onChecked(draft, done);
    case 'write':
      return onWritten(draft, done);
    case 'inspect':
      return onInspected(draft, done);
    case 'offer':
      return onGitStatus(draft, done);
    case 'commit':
      return onCommitted(draft, done);
    case 'push':
      return onPushed(draft, done);
    case 'open':
      return onOpened(draft, done);
    case 'fetch-incoming':
      return onFetched(draft, done);
    case 'merge':
      return onMerged(draft, done);
    case 'review':
      return onReviewPosted(draft, done);
    case 'finish':
      if (done.place) return postSummary(draft, done.place, done.kept);
      return done.kept ? noteKeptWorktree(draft) : undefined;
    default:
      return onRaceTaskSucceeded(draft, done);
  }
}

export function onTaskFailed(
  draft: Draft,
  task: WorkspaceTask,
  { problem, missing }: { problem: string; missing?: boolean },
): void {
  if (isRaceTask(task)) return onRaceTaskFailed(draft, task, problem);
  // What a turn did to a worktree that is gone cannot be found out by making a new one.
  if (missing && remakeFolder(draft) && task.op !== 'checkpoint') return void draft.startTask(task);
  // The room has just been told why it cannot be made again.
  if (missing && draft.state.open && ['diff', 'offer', 'undo', 'fetch-incoming'].includes(task.op)) return;
  switch (task.op) {
    case 'place':
    case 'prepare':
      return onUnprepared(draft, problem);
    case 'checkpoint':
      return onCheckpointFailed(draft, task, problem);
    case 'undo':
      return draft.postNotice(task.place, problem, { ping: [task.asker] });
    case 'diff':
    case 'offer':
      return postStatus(draft, task, `The room's changes could not be read. ${problem}`);
    case 'check': {
      if (task.hookOnly) return onLateHookFailed(draft, task, problem);
      if (task.message) return onMessageHooked(draft, task, { outcome: 'failed', problem });
      const text = `The check could not be run. ${problem}`;
      skipCheck(draft);
      return draft.state.turns.length > 0 ? addNote(draft, task.place, text) : holdForFailingCheck(draft, task, text);
    }
    case 'write':
      return holdFlow(draft, `${task.path} could not be written. ${problem}`);
    case 'inspect':
      closeGate(draft, 'the files could not be read');
      return holdFlow(draft, `What the gate is about could not be read. ${problem}`);
    case 'commit':
    case 'push':
    case 'open':
      return onDeliveryFailed(draft, task, problem);
    case 'fetch-incoming':
    case 'merge':
      return onSyncFailed(draft, task, problem);
    case 'review':
      return onReviewFailed(draft, task, problem);
    case 'finish':
      return task.place ? postSummary(draft, task.place, true) : noteKeptWorktree(draft);
  }
}

function onUnprepared(draft: Draft, problem: string): void {
  cancelDescribing(draft);
  const { turns, place } = draft.state;
  const text = "The room's folder could not be prepared.";
  if (openRace(draft.state)) {
    // The attempts have folders of their own.
    dropJudge(draft, "the judge's folder could not be prepared");
    return addNote(draft, place, `${text} ${problem}`);
  }
  for (const turn of turns) endTurn(draft, turn, { outcome: 'put-off' });
  const failures = turns.map(({ call }, index) => (index === 0 ? { call, text, detail: problem } : { call, text: '' }));
  if (failures.length > 0) return holdFailed(draft, failures);
  if (runningFlow(draft.state)) holdFlow(draft, `${text} ${problem}`);
  else draft.postNotice(place, `${text} ${problem}`);
}
