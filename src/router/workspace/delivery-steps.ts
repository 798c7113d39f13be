import { isRunning } from '../activity.ts';
import { commitMessage, recordCommit, recordPushed } from '../commit-text/credits.ts';
import type { Draft } from '../draft.ts';
import type { Click } from '../model/buttons.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { remoteBranchOf, targetWords } from '../pull-requests/goal.ts';
import { onSendingFailed, onSendingPushed, sendOn } from '../pull-requests/sending.ts';
import { recordClosing } from '../questions/record-closing.ts';
import { fixPick } from '../race/change.ts';
import { placeOfPost } from '../state.ts';
import { shortId, versionWords } from '../text/format-changes.ts';
import { setVersion } from './checkpoints.ts';
import { startGitStatus } from './commit-and-push.ts';

/** Commit, and Commit only. */
export function onCommitClick(draft: Draft, { ref, by: asker }: Click): boolean {
  const { work } = draft.state;
  const question = work.delivery?.stage === 'changed' ? work.delivery.offer : undefined;
  if (!question || question.post !== ref) return false;
  if (refuseIfRunning(draft, 'Commit')) return true;
  draft.changeWork({ delivery: { stage: 'changed' } });
  const message = commitMessage(draft.state, question.draft, asker);
  draft.startTask({ op: 'commit', ...question, asker, place: placeOfPost(draft.state, ref), message });
  return true;
}

/** The Push of a room with no pull request to update. */
export function onPushClick(draft: Draft, { ref, by: asker }: Click): boolean {
  const { delivery } = draft.state.work;
  if (ref === undefined || delivery?.stage !== 'committed' || delivery.post !== ref || delivery.plan) return false;
  if (refuseIfRunning(draft, 'Push')) return true;
  const { commit } = delivery;
  draft.changeWork({ delivery: { stage: 'committed', commit } });
  draft.startTask({ op: 'push', post: ref, commit, asker, place: placeOfPost(draft.state, ref) });
  return true;
}

/** Open pull request, and the Push that updates one. Each starts at the step that the work has got to. */
export function onSendOnClick(draft: Draft, click: Click): boolean {
  const { verb, ref, by: asker } = click;
  const { delivery } = draft.state.work;
  const post = delivery?.stage === 'changed' ? delivery.offer?.post : delivery?.post;
  if (post === undefined || post !== ref || delivery?.plan?.kind !== verb) return false;
  if (refuseIfRunning(draft, verb === 'open' ? 'Open the pull request' : 'Push')) return true;
  const sending = { plan: delivery.plan };
  if (delivery.stage === 'changed') {
    draft.changeWork({ sending });
    return onCommitClick(draft, click);
  }
  const { stage, commit } = delivery;
  draft.changeWork({ delivery: { stage, commit } });
  sendOn(draft, { post, asker, place: placeOfPost(draft.state, post) }, sending, commit);
  return true;
}

export function onCommitted(draft: Draft, done: TaskResult<'commit'>): void {
  const { post, version, commit, asker } = done;
  const { work, settings, open } = draft.state;
  setVersion(draft, version);
  recordCommit(draft, done.draft, commit);
  fixPick(draft);
  draft.changeWork({ delivery: { stage: 'committed', commit }, toPing: null });
  if (work.sending) return sendOn(draft, done, { ...work.sending, committed: commit }, commit);
  const text = `${asker.name} committed ${versionWords(version)} to ${work.checkout?.branch} as ${shortId(commit)}.`;
  draft.settle(post, text);
  draft.tellAgents(text);
  if (settings.remote !== undefined && open) startGitStatus(draft, done);
}

/** Every push that has landed comes through here. */
export function onPushed(draft: Draft, done: TaskResult<'push'>): void {
  const { post, commit, asker, over } = done;
  const { work, settings } = draft.state;
  if (over && work.sending) {
    if (work.pull?.number === over.number) draft.changeWork({ pull: { ...work.pull, state: over.state } });
    return onSendingFailed(draft, done, work.sending, `#${over.number} has been ${over.state}, so nothing was pushed.`);
  }
  draft.changeWork({ delivery: { stage: 'pushed', commit } });
  recordPushed(draft);
  fixPick(draft);
  if (work.sending) return onSendingPushed(draft, done, work.sending);
  const target = targetWords({ branch: remoteBranchOf(draft.state), remote: settings.remote });
  draft.settle(post, `${asker.name} pushed ${shortId(commit)} to ${target}.`);
}

/** Posts the host's or the forge's own words, since only they know what the failure has left, and asks git again. */
export function onDeliveryFailed(draft: Draft, task: WorkspaceTask<'commit' | 'push' | 'open'>, problem: string): void {
  const { op, post, asker, place } = task;
  const { open, work } = draft.state;
  if (work.sending) return onSendingFailed(draft, task, work.sending, problem);
  recordClosing(draft, post, { outcome: 'failed', reason: problem });
  draft.settle(post, `${asker.name} asked to ${op} · that failed`);
  draft.postNotice(place, problem, { ping: [asker] });
  if (open && work.prepared) startGitStatus(draft, task);
}

function refuseIfRunning(draft: Draft, label: string): boolean {
  const running = isRunning(draft.state);
  if (running) draft.replyPrivately(`The files are being worked on. ${label} when that has finished.`);
  return running;
}
