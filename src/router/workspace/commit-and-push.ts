import { isBusy } from '../activity.ts';
import { closeCredits, recordPushed } from '../commit-text/credits.ts';
import { textFor } from '../commit-text/describing-turn.ts';
import { awaitsMessageHooks } from '../commit-text/message-hooks.ts';
import { offerParts } from '../commit-text/offer-parts.ts';
import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import type { Branch } from '../model/workspace.ts';
import { goalOf, remoteBranchOf, targetWords } from '../pull-requests/goal.ts';
import { askToSend } from '../pull-requests/offer.ts';
import { type Origin, REMOVAL_TASKS } from '../state.ts';
import { count, joinWithDots } from '../text/format.ts';
import { checkWords, leftOutWords, ownChangeWords, shortId, versionWords } from '../text/format-changes.ts';
import { closeCommitQuestion, setVersion } from './checkpoints.ts';
import { awaitsPreCommit } from './late-hook.ts';
import { type GitStatusResult, historyWords, postOffer, postStatus, underCommitWords } from './offer-posts.ts';
import { awaitsCheckOfEdits, editsPassHold } from './own-edits.ts';

/** Starts the task that asks git what there is to commit or push, if there may be anything. Returns whether it did. */
export function startGitStatus(draft: Draft, { asker, place }: Origin, ping = false): boolean {
  if (!draft.state.work.delivery) return false;
  draft.startTask({ op: 'offer', asker, place, ...(ping && { ping }) });
  return true;
}

/** Updates the room's delivery from git's status, and asks about the next step if the agents have finished. */
export function onGitStatus(draft: Draft, found: GitStatusResult): void {
  const { op, version, branch, leftOut } = found;
  setVersion(draft, version);
  if (found.op === 'offer') draft.changeWork({ defaultBranch: found.defaultBranch });
  const { work } = draft.state;
  if (awaitsCheckOfEdits(draft, found)) return;
  if (!branch || isBusy(draft.state, REMOVAL_TASKS) || runningFlow(draft.state)) return;
  if (branch.stage === 'changed') return askToCommit(draft, found, branch);
  if (branch.stage !== 'blocked') closeCredits(draft);
  if (branch.stage === 'pushed') recordPushed(draft);
  if (branch.stage === 'committed') return askToPush(draft, found, branch);
  const goal = goalOf(draft.state);
  if (branch.stage === 'pushed' && goal && !work.pull)
    return isNewQuestion(draft, branch) ? askToSend(draft, found, branch, goal) : undefined;
  const isNews = op === 'offer' && work.delivery?.stage === 'changed';
  closeCommitQuestion(draft, "git's state has changed since");
  if (branch.stage === 'blocked') {
    draft.changeWork({ delivery: { stage: 'changed' } });
    draft.changeFloor({ doneIn: null });
    return postStatus(draft, found, `The work cannot be committed. ${branch.reason}`);
  }
  draft.changeWork({ rechecked: null });
  if (isNews && leftOut.length > 0) postStatus(draft, found, `There is nothing to commit.${leftOutWords(leftOut)}`);
  draft.changeWork({ delivery: branch.stage === 'pushed' ? branch : null, toPing: null });
}

function askToCommit(draft: Draft, found: GitStatusResult, branch: Branch & { stage: 'changed' }): void {
  const { version, leftOut } = found;
  const { work, settings } = draft.state;
  if (work.delivery?.stage === 'changed' && work.delivery.offer?.draft === branch.draft) return;
  closeCommitQuestion(draft, 'that is out of date');
  draft.changeWork({ delivery: { stage: 'changed' } });
  if ((draft.floor.hold && !editsPassHold(draft.state)) || awaitsPreCommit(draft, found)) return;
  const commitText = textFor(draft, found, branch);
  if (!commitText || awaitsMessageHooks(draft, found, branch)) return;
  const goal = goalOf(draft.state);
  if (goal) return askToSend(draft, found, branch, goal);
  const { changes, merges } = branch;
  const what = joinWithDots(
    ownChangeWords(changes),
    merges.length > 0 && `a merge of ${merges.map(shortId).join(', ')}`,
    `branch ${work.checkout?.branch}`,
    versionWords(version),
    checkWords(work, settings.check),
    reviewWords(draft),
  );
  const text = `Not committed yet: ${what}. \`/room diff\` shows it.${underCommitWords(branch)}${leftOutWords(leftOut)}`;
  const { words, code, edits } = offerParts(draft.state, commitText);
  const post = postOffer(draft, found, { text: text + words, code }, [['Commit', 'commit'], ...edits]);
  const question = { post, version, draft: branch.draft };
  draft.changeWork({ delivery: { stage: 'changed', offer: question } });
}

function askToPush(draft: Draft, found: GitStatusResult, branch: Branch & { stage: 'committed' }): void {
  const { op, leftOut } = found;
  const { work, settings } = draft.state;
  const { commit, commits, changes } = branch;
  const known = work.delivery?.stage === 'committed' && work.delivery.commit === commit;
  if (!isNewQuestion(draft, branch)) return;
  const goal = goalOf(draft.state);
  if (goal) return askToSend(draft, found, branch, goal);
  const checked = checkWords(work, settings.check);
  const what = joinWithDots(count(commits, 'commit'), ownChangeWords(changes), checked, reviewWords(draft));
  const { remote } = settings;
  if (remote === undefined) {
    if (!known && op === 'offer')
      postStatus(draft, found, `All is committed on ${work.checkout?.branch}: ${what}.${leftOutWords(leftOut)}`);
    return;
  }
  const target = { branch: remoteBranchOf(draft.state), remote };
  const { pull } = work;
  const named = pull && !pull.fork && pull.branch === target.branch ? `\nThat is the branch of #${pull.number}.` : '';
  const text = `Push ${shortId(commit)} to ${targetWords(target)}? ${what}.${named}${historyWords(branch, remote)}${leftOutWords(leftOut)}`;
  const post = postOffer(draft, found, { text }, [['Push', 'push']]);
  draft.changeWork({ delivery: { stage: 'committed', commit, post } });
}

/** Returns false if the question about this commit is open. Otherwise it closes any other, and records the commit. */
function isNewQuestion(draft: Draft, { stage, commit }: Branch & { stage: 'committed' | 'pushed' }): boolean {
  const { delivery } = draft.state.work;
  if (delivery?.stage === stage && delivery.commit === commit && delivery.post !== undefined) return false;
  closeCommitQuestion(draft, 'that is out of date');
  draft.changeWork({ delivery: { stage, commit } });
  return true;
}

function reviewWords({ state }: Draft): string | false {
  return state.flow?.outcome === 'unapproved' && "the flow's reviewer did not approve";
}
