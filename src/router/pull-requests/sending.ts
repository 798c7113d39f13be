import { hasTask } from '../activity.ts';
import type { Draft } from '../draft.ts';
import type { Person, Place } from '../model/chat.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { recordClosing } from '../questions/record-closing.ts';
import { shortId } from '../text/format-changes.ts';
import { closeCommitQuestion } from '../workspace/checkpoints.ts';
import { startGitStatus } from '../workspace/commit-and-push.ts';
import { lookForOwnEdits } from '../workspace/own-edits.ts';
import { branchWords, goalOf, isCurrent, type Sending, targetWords } from './goal.ts';

type Step = WorkspaceTask<'commit' | 'push' | 'open'>;
type Approval = Pick<Step, 'post' | 'asker' | 'place'>;

const STEPS = ['commit', 'push', 'open'] as const;

/** Starts the push, or else the opening, of a commit that exists. It is stored with the end of the step before it. */
export function sendOn(draft: Draft, { post, asker, place }: Approval, sending: Sending, commit: string): void {
  const { plan, stoppedBy } = sending;
  const approval = { post, asker, place };
  if (stoppedBy !== undefined) return void breakOff(draft, approval, sending, `${stoppedBy} stopped the rest`);
  if (!isCurrent(plan, goalOf(draft.state))) return onSendingFailed(draft, approval, sending, whyOutOfDate(draft));
  draft.changeWork({ sending });
  // An ended room's worktree is removed after the last step. That task has not begun, as tasks run in order.
  const finish = draft.state.tasks.find((task) => task.op === 'finish');
  draft.dropTasks('finish');
  if (plan.kind === 'open' && draft.state.work.delivery?.stage === 'pushed') {
    const { branch, base, proposal } = plan;
    draft.startTask({ op: 'open', ...approval, commit, branch, base, proposal });
  } else draft.startTask({ op: 'push', ...approval, commit, ...(plan.kind === 'update' && { pull: plan.number }) });
  if (finish && !draft.state.open) draft.startTask({ op: 'finish', place: finish.place });
}

export function onSendingPushed(draft: Draft, done: TaskResult<'push'>, sending: Sending): void {
  const pushed = { ...sending, pushed: true } as const;
  if (sending.plan.kind === 'update') {
    draft.changeWork({ sending: null });
    const text = `${doneWords(done.asker, pushed, done.commit)}, which updates #${sending.plan.number}.`;
    draft.settle(done.post, text);
    return draft.tellAgents(text);
  }
  // The branch is now past any earlier pull request, and needs a new one even if the next step fails.
  if (draft.state.work.pull?.state !== 'open') draft.changeWork({ pull: null });
  sendOn(draft, done, pushed, done.commit);
}

export function onOpened(draft: Draft, done: TaskResult<'open'>): void {
  const { post, asker, place, commit, pull, existed } = done;
  const { number, url, state, base, branch, fork } = pull;
  const { sending } = draft.state.work;
  // If it has ended while the bot was away, the first poll finds that, and does what an end calls for.
  draft.changeWork({ sending: null, pull: { number, url, state: 'open', base, branch, fork, role: 'author' } });
  const before = sending?.pushed ? `${doneWords(asker, sending, commit)}, and` : asker.name;
  draft.settle(post, `${before} opened #${number} into ${branchWords(base)}.`);
  const kept = existed ? '\nThe branch had it already, so its title and description are as they were.' : '';
  draft.postNotice(place, `#${number} is ${state}: ${url}${kept}`);
  draft.tellAgents(`The work is in pull request #${number}: ${url}. Roomful commits and pushes further changes to it.`);
  // Only a commit or a push reads the files.
  if (!sending?.pushed) lookForOwnEdits(draft, done);
}

/** Says what was done and what was not, and asks again about the rest. */
export function onSendingFailed(draft: Draft, approval: Approval, sending: Sending, problem: string): void {
  const { post, asker, place } = approval;
  recordClosing(draft, post, { outcome: 'failed', reason: problem });
  const left = breakOff(draft, approval, sending, 'that failed');
  const resume = draft.state.open ? '' : '\nResume the room to be asked about the rest.';
  draft.postNotice(place, `${left}\n${problem}${resume}`, { ping: [asker] });
}

/** Lets the step under way finish, since it may have happened already, and begins no other. Says if there was one. */
export function stopSending(draft: Draft, by: Person, place: Place): boolean {
  const { sending } = draft.state.work;
  const isLastStep = hasTask(draft.state, sending?.plan.kind === 'open' ? 'open' : 'push');
  if (!sending) return false;
  if (isLastStep || sending.stoppedBy !== undefined) {
    draft.replyPrivately('The last step is under way, and cannot be taken back. Its result will be posted.');
    return true;
  }
  draft.changeWork({ sending: { ...sending, stoppedBy: by.name } });
  const step = hasTask(draft.state, 'commit') ? 'commit, so nothing is pushed' : 'push, so no pull request is opened';
  draft.postNotice(place, `${by.name} asked to stop after the ${step}.`);
  return true;
}

/** Replaces a question whose button would now do something else than it says. Every decision ends with this. */
export function followGoal(draft: Draft): void {
  const { work, questions, asker, members } = draft.state;
  const { delivery, sending } = work;
  // Its task was given up with its worker.
  if (sending && !STEPS.some((op) => hasTask(draft.state, op))) draft.changeWork({ sending: null });
  const asked = delivery?.stage === 'changed' ? delivery.offer?.post : delivery?.post;
  const place = questions.find(({ post }) => post === asked)?.place;
  if (!place || isCurrent(delivery?.plan, goalOf(draft.state))) return;
  closeCommitQuestion(draft, 'that is out of date');
  const person = asker ?? members[0];
  if (person) startGitStatus(draft, { asker: { id: person.id, name: person.name }, place });
}

/** Ends the plan before its last step. Returns how far it got, in whole sentences. */
function breakOff(draft: Draft, approval: Approval, sending: Sending, why: string): string {
  const { plan, unasked } = sending;
  const { open, work } = draft.state;
  const goal = plan.kind === 'open' ? 'open a pull request' : `push to #${plan.number}`;
  const left = [
    work.delivery?.stage === 'committed' && `The work is committed as ${shortId(work.delivery.commit)}.`,
    work.delivery?.stage === 'pushed' && `The work is pushed to ${targetWords(plan)}.`,
    plan.kind === 'open'
      ? 'Roomful has no pull request for it yet.'
      : `The push to #${plan.number} did not go through.`,
  ]
    .filter(Boolean)
    .join(' ');
  draft.changeWork({ sending: null });
  draft.settle(approval.post, `${unasked ? 'Roomful tried' : `${approval.asker.name} asked`} to ${goal} · ${why}`);
  draft.tellAgents(left);
  if (open && work.prepared) startGitStatus(draft, approval);
  return left;
}

function doneWords(approver: Person, { plan, committed, unasked }: Sending, commit: string): string {
  const did = committed === undefined ? 'pushed' : 'committed and pushed';
  return `${unasked ? 'Roomful' : approver.name} ${did} ${shortId(commit)} to ${targetWords(plan)}`;
}

function whyOutOfDate({ state: { settings, work } }: Draft): string {
  if (!settings.forge) return 'The workspace no longer has a `forge`. Put that back in the config to go on with it.';
  if (work.pull && work.pull.state !== 'open') return `#${work.pull.number} has been ${work.pull.state}.`;
  return "The workspace's `remote` or `base` has changed since that was shown.";
}
