import type { Draft } from '../draft.ts';
import { addNote, beginJobWithoutOwner } from '../jobs/job.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { versionWords } from '../text/format-changes.ts';
import { hasPreCommitHook } from './check-command.ts';
import { setVersion } from './checkpoints.ts';
import { noteHookChanges, recordCheck } from './checks.ts';
import type { GitStatusResult } from './offer-posts.ts';

/**
 * Runs the pre-commit hook alone on files that no check has seen, as after an undo. Returns whether the offer must
 * wait. Each version gets one try, so a hook that hangs can be stopped and the work still committed.
 */
export function awaitsPreCommit(draft: Draft, found: GitStatusResult): boolean {
  const { work, settings } = draft.state;
  const { asker, place, version } = found;
  const hasRun = [work.checked?.version, work.hookedVersion].includes(version);
  // Files that keep changing by themselves would otherwise never be offered.
  const hasJustRun = found.op === 'offer' && found.afterHook;
  if (!hasPreCommitHook(draft.state) || hasRun || hasJustRun || work.due) return false;
  if (!settings.sandboxed && work.guarded) return false;
  const hookOnly = { ping: found.op === 'offer' && found.ping === true };
  draft.changeWork({ hookedVersion: version });
  beginJobWithoutOwner(draft, found);
  draft.startTask({ op: 'check', asker, place, hookOnly, ...(settings.sandboxed && { unasked: true }) });
  return true;
}

/** A failure goes to no agent, which might only redo what a person has just undone. */
export function onLateHook(draft: Draft, done: TaskResult<'check'>): void {
  const { place, result, version } = done;
  if (version) {
    setVersion(draft, version);
    draft.changeWork({ hookedVersion: version });
  }
  noteHookChanges(draft, done);
  // A pass says nothing of the workspace's own check.
  if (result && (!result.passed || draft.state.settings.check === undefined))
    recordCheck(draft, version, result.passed);
  if (result && !result.passed) {
    const text = `The pre-commit hook failed on ${versionWords(version)}: it ${result.how}.`;
    draft.postNotice(place, text, { code: result.output || undefined });
  }
  offerAfterHook(draft, done);
}

export function onLateHookFailed(draft: Draft, task: WorkspaceTask<'check'>, problem: string): void {
  addNote(draft, task.place, `The pre-commit hook could not be run. ${problem}`);
  offerAfterHook(draft, task);
}

function offerAfterHook(draft: Draft, { asker, place, hookOnly }: WorkspaceTask<'check'>): void {
  // Otherwise agents are at work again, and their offer follows.
  if (!draft.state.work.due)
    draft.startTask({ op: 'offer', asker, place, afterHook: true, ...(hookOnly?.ping && { ping: true }) });
}
