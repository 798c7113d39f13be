import { joinPull } from '../commit-text/commit-text.ts';
import { commitMessage, creditsOf, hookResult } from '../commit-text/credits.ts';
import { textFor } from '../commit-text/describing-turn.ts';
import { offerParts } from '../commit-text/offer-parts.ts';
import type { Choice, Draft } from '../draft.ts';
import { LOCAL } from '../model/chat.ts';
import type { Branch } from '../model/workspace.ts';
import type { RoomState } from '../state.ts';
import { forgeCommitMessage } from '../text/forge-text.ts';
import { count, joinWithDots } from '../text/format.ts';
import { leftOutWords, NO_CHANGE, ownChangeWords, shortId } from '../text/format-changes.ts';
import { asQuotation, showInvisible } from '../text/invisible-characters.ts';
import { hasMessageHooks } from '../workspace/check-command.ts';
import {
  closingWords,
  type GitStatusResult,
  historyWords,
  postOffer,
  underCommitWords,
} from '../workspace/offer-posts.ts';
import { followUpWords, pushesUnasked } from './follow-up/offer.ts';
import { branchWords, type Goal, type Plan, type Proposal, targetWords } from './goal.ts';
import { checkSentence, proposalOf } from './proposal.ts';

type Offerable = Branch & { stage: 'changed' | 'committed' | 'pushed' };

/** Asks the one question whose button takes the work all the way to its pull request. */
export function askToSend(draft: Draft, found: GitStatusResult, branch: Offerable, goal: Goal): void {
  const text = textFor(draft, found, branch);
  if (!text) return;
  const { state } = draft;
  if (pushesUnasked(state) && pushUnasked(draft, found, branch, goal)) return;
  const plan: Plan =
    goal.kind === 'update' ? goal : { ...goal, proposal: proposalOf(state, text.pull, creditsOf(state, 'all')) };
  const shown = offerParts(
    state,
    branch.stage === 'changed' ? text : undefined,
    plan.kind === 'open' ? shownProposal(plan.proposal, found) : undefined,
  );
  const choices: Exclude<Choice, string>[] = [
    plan.kind === 'open' ? ['Open pull request', 'open'] : ['Push', 'update'],
  ];
  if (branch.stage === 'changed') choices.push(['Commit only', 'keep']);
  choices.push(...shown.edits);
  const words = [headline(state, found, branch, plan), stepWords(branch, plan) + followUpWords(state)]
    .filter(Boolean)
    .join('\n');
  const post = postOffer(
    draft,
    found,
    { text: words + cautionWords(state, found, branch, plan) + shown.words, code: shown.code },
    choices,
  );
  draft.changeWork({
    delivery:
      branch.stage === 'changed'
        ? { stage: 'changed', offer: { post, version: found.version, draft: branch.draft }, plan }
        : { stage: branch.stage, commit: branch.commit, post, plan },
  });
}

/**
 * Commits and pushes to the open pull request with no question, once the agents have finished. Returns false where a
 * person must see the question all the same: after a click, a stop or a failure, or if more than the fix would be sent.
 */
function pushUnasked(draft: Draft, found: GitStatusResult, branch: Offerable, goal: Goal): boolean {
  if (goal.kind !== 'update' || found.op !== 'offer' || !found.ping || branch.stage !== 'changed') return false;
  if (hasMessageHooks(draft.state) && hookResult(draft.state, branch.draft)?.outcome !== 'accepted') return false;
  if (!branch.sends || historyWords(branch.sends, goal.remote) !== '' || branch.sends.commits > 1) return false;
  const { asker, place, version, leftOut } = found;
  const what = joinWithDots(ownChangeWords(branch.changes), checkSentence(draft.state));
  if (leftOut.length > 0) draft.postNotice(place, leftOutWords(leftOut).trimStart());
  const { text } = closingWords(draft, found, `Pushing to #${goal.number}: ${what}`);
  const post = draft.post(place, { kind: 'notice', text }, { keep: true });
  const message = forgeCommitMessage(commitMessage(draft.state, branch.draft));
  draft.changeWork({ sending: { plan: goal, unasked: true } });
  draft.startTask({ op: 'commit', post, version, draft: branch.draft, asker, place, message });
  return true;
}

/** All that the pull request will say. */
function shownProposal({ facts, ...pull }: Proposal, { place }: GitStatusResult): string {
  const link = place.platform === LOCAL ? [] : ['(a link to this conversation)'];
  return [joinPull(pull), '', '---', ...facts, ...link].join('\n');
}

function headline(state: RoomState, found: GitStatusResult, branch: Offerable, plan: Plan): string {
  const changes = plan.kind === 'open' || branch.stage === 'pushed' ? found.changes : branch.changes;
  const title = plan.kind === 'open' && `“${asQuotation(showInvisible(plan.proposal.title))}”`;
  return [checkSentence(state), joinWithDots(title, changes ? ownChangeWords(changes) : NO_CHANGE)]
    .filter(Boolean)
    .join(' ');
}

function stepWords(branch: Offerable, plan: Plan): string {
  const target = targetWords(plan);
  const merged = branch.stage === 'changed' && branch.merges.length > 0;
  const merges = merged ? ` as a merge of ${branch.merges.map(shortId).join(', ')}` : '';
  const pushes =
    branch.stage === 'committed'
      ? `pushes ${count(branch.commits, 'commit')}, up to ${shortId(branch.commit)}, to ${target}`
      : `commits it${merges} and pushes it to ${target}`;
  const diff = '`/room diff` shows it.';
  if (plan.kind === 'update') return `Push ${pushes}, which updates #${plan.number}. ${diff}`;
  const base = branchWords(plan.base);
  if (branch.stage === 'pushed') return `It is on ${target}. Open pull request proposes it for ${base}. ${diff}`;
  return `Open pull request ${pushes}, to be merged into ${base}. ${diff}`;
}

/** What is unusual about this work, each line with a line break before it. */
function cautionWords({ work: { pull } }: RoomState, found: GitStatusResult, branch: Offerable, plan: Plan): string {
  const sends = branch.stage === 'changed' ? branch.sends : branch.stage === 'committed' ? branch : undefined;
  const waiting = branch.stage === 'changed' ? (sends?.commits ?? 1) - 1 - branch.commits : 0;
  return [
    plan.kind === 'open' && pull ? `\n#${pull.number} was ${pull.state}, so this is a new pull request.` : '',
    branch.stage === 'changed' ? underCommitWords(branch) : '',
    waiting > 0 ? `\nIt also sends ${count(waiting, 'commit')} that this room made before.` : '',
    sends ? historyWords(sends, plan.remote) : '',
    leftOutWords(found.leftOut),
  ].join('');
}
