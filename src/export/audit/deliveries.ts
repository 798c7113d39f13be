import type { Batch } from '../../router/events.ts';
import type { WorkspaceTask } from '../../router/model/workspace-state.ts';
import { branchWords, remoteBranchOf } from '../../router/pull-requests/goal.ts';
import { reviewWords } from '../../router/pull-requests/review-text.ts';
import type { RoomState } from '../../router/state.ts';
import { showInvisible } from '../../router/text/invisible-characters.ts';
import type { AuditEntry } from './entry.ts';
import type { Closing } from './format-1-answers.ts';

/** What the audit says of a commit, a push or a new pull request. The task's `asker` pressed the button, if anyone did. */
export function deliveryEntry(
  state: RoomState,
  task: WorkspaceTask<'commit' | 'push' | 'open'>,
): Pick<AuditEntry, 'kind' | 'what'> & Partial<AuditEntry> {
  const { checkout, sending } = state.work;
  const { remote } = state.settings;
  const by = sending?.unasked ? undefined : task.asker;
  const how = by ? '' : ', unasked, by `follow_up: push`';
  if (task.op === 'commit')
    return { kind: 'commit', what: `commit to ${checkout?.branch}${how}`, by, branch: checkout?.branch };
  const branch = remoteBranchOf(state);
  const about = { by, branch, remote, commit: task.commit };
  if (task.op === 'push') return { kind: 'push', what: `push to ${branch} on ${remote}${how}`, ...about };
  const { title, summary, facts } = task.proposal;
  const detail = showInvisible([title, summary, ...facts].filter(Boolean).join('\n\n'));
  const what = `open a pull request from ${branch} into ${branchWords(task.base)}`;
  return { kind: 'pull-request', what, detail, ...about };
}

export function reviewEntry(
  { flow }: RoomState,
  { asker, review }: WorkspaceTask<'review'>,
): Pick<AuditEntry, 'kind' | 'what' | 'askedBy'> & Partial<AuditEntry> {
  const about = { askedBy: flow ? [flow.asker] : [], by: asker, commit: review.commit };
  const detail = showInvisible(reviewWords(review));
  return { kind: 'review', outcome: 'started', what: `post a review on #${review.pull}`, detail, ...about };
}

/** The commit, the push, the pull request or the review that a decision has recorded. */
export function deliveredIn({ events }: Batch, { kind, commit }: AuditEntry): Closing | undefined {
  const stage = kind === 'commit' ? 'committed' : kind === 'push' && 'pushed';
  for (const event of events) {
    if (event.type !== 'work') continue;
    const { delivery, pull, findings } = event.change;
    if (findings?.posted && kind === 'review') return { outcome: 'done', commit, url: findings.posted.at(-1) };
    if (delivery?.stage === stage) return { outcome: 'done', commit: delivery.commit };
    // The question about an answer is of this kind too, and has no commit.
    if (pull && kind === 'pull-request' && commit !== undefined) return { outcome: 'done', commit, url: pull.url };
  }
  return undefined;
}
