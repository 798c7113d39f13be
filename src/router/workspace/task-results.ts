import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { closeGate, onInspected } from '../flows/gates.ts';
import { holdFlow } from '../flows/steps.ts';
import { postSummary } from '../lifecycle.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { endTurn } from '../turns/floor.ts';
import { holdFailed } from '../turns/posts.ts';
import {
  onCheckpoint,
  onCheckpointFailed,
  onPrepared,
  onWritten,
  postDiff,
  remakeFolder,
  setVersion,
} from './checkpoints.ts';
import { holdForFailingCheck, onChecked, skipCheck } from './checks.ts';
import { onCommitOrPushFailed, onCommitted, onGitStatus, onPushed } from './commit-and-push.ts';
import { onUndo } from './undo.ts';
import { onWorkerFound } from './worker-assignment.ts';

/** Work on the room's folder has succeeded. */
export function onTaskSucceeded(draft: Draft, worked: TaskResult): void {
  switch (worked.op) {
    case 'place':
      return onWorkerFound(draft, worked);
    case 'prepare':
      return onPrepared(draft, worked);
    case 'checkpoint':
      return onCheckpoint(draft, worked);
    case 'undo':
      return onUndo(draft, worked);
    case 'diff':
      postDiff(draft, worked.place, worked);
      return draft.state.open ? onGitStatus(draft, worked) : setVersion(draft, worked.version);
    case 'check':
      return onChecked(draft, worked);
    case 'write':
      return onWritten(draft, worked);
    case 'inspect':
      return onInspected(draft, worked);
    case 'offer':
      return onGitStatus(draft, worked);
    case 'commit':
      return onCommitted(draft, worked);
    case 'push':
      return onPushed(draft, worked);
    case 'finish':
      return worked.place && postSummary(draft, worked.place, worked.kept);
  }
}

export function onTaskFailed(
  draft: Draft,
  chore: WorkspaceTask,
  { problem, missing }: { problem: string; missing?: boolean },
): void {
  // What a turn did to a worktree that is gone cannot be found out by making a new one.
  if (missing && remakeFolder(draft) && chore.op !== 'checkpoint') return void draft.startTask(chore);
  // The room has just been told why it cannot be made again.
  if (missing && draft.state.open && ['diff', 'offer', 'undo'].includes(chore.op)) return;
  switch (chore.op) {
    case 'place':
    case 'prepare':
      return onUnprepared(draft, problem);
    case 'checkpoint':
      return onCheckpointFailed(draft, chore, problem);
    case 'undo':
      return void draft.post(chore.place, { kind: 'notice', text: problem, ping: [chore.asker] });
    case 'diff':
    case 'offer':
      return draft.postNotice(chore.place, `The room's changes could not be read. ${problem}`);
    case 'check': {
      const text = `The check could not be run. ${problem}`;
      skipCheck(draft);
      return draft.state.turns.length > 0
        ? draft.postNotice(chore.place, text)
        : holdForFailingCheck(draft, chore, text);
    }
    case 'write':
      return holdFlow(draft, `${chore.path} could not be written. ${problem}`);
    case 'inspect':
      closeGate(draft, 'the files could not be read');
      return holdFlow(draft, `What the gate is about could not be read. ${problem}`);
    case 'commit':
    case 'push':
      return onCommitOrPushFailed(draft, chore, problem);
    case 'finish':
      return chore.place && postSummary(draft, chore.place, true);
  }
}

function onUnprepared(draft: Draft, problem: string): void {
  const { turns, place } = draft.state;
  const text = "The room's folder could not be prepared.";
  for (const turn of turns) endTurn(draft, turn, { outcome: 'put-off' });
  if (turns.length > 0)
    return holdFailed(
      draft,
      turns.map(({ call }, index) => (index === 0 ? { call, text, detail: problem } : { call, text: '' })),
    );
  if (runningFlow(draft.state)) holdFlow(draft, `${text} ${problem}`);
  else draft.postNotice(place, `${text} ${problem}`);
}
