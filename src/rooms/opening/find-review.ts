import { messageOf } from '../../base/errors.ts';
import type { StartPoint } from '../../router/branches/start-point.ts';
import { COMMIT_INPUT, type Flow } from '../../router/flows/flow.ts';
import type { RoomChoices } from '../../router/state.ts';
import { parseTarget, pullUrlIn, splitRange } from '../../router/targets/parse-target.ts';
import type { ReviewTarget, TargetLookup, TargetRequest } from '../../router/targets/review-target.ts';
import { nameAsCode } from '../../router/targets/target-words.ts';
import { Refusal } from '../refusal.ts';
import { choicesFor, type FoundPullRequest } from './find-pull-request.ts';

/** Where the names in a target are looked up. */
export interface ReviewSources {
  findTarget: (request: TargetRequest) => Promise<TargetLookup>;
  /** By its number or address. */
  pullRequest: (typed: string) => Promise<FoundPullRequest>;
  /** The open one from a branch, if the workspace has a forge. */
  pullRequestOf: (branch: string) => Promise<FoundPullRequest | undefined>;
}

type ReviewChoices = Pick<RoomChoices, 'review' | 'start' | 'pull'>;

const HOW_TO_FOCUS = 'To review the last commit with a focus, write `HEAD` first, as in `HEAD look at the locking`.';

export function readsCommit({ steps }: Flow): boolean {
  return steps.some(({ inputs }) => inputs.includes(COMMIT_INPUT));
}

/** Fixes what a review reads and where its room starts, or refuses. With `branch=` or `pr=`, the target is all focus. */
export async function findReview(
  { branch, pr }: RoomChoices,
  target: string,
  sources: ReviewSources,
): Promise<ReviewChoices> {
  if (branch !== undefined && pr !== undefined) throw new Refusal('Give `branch` or `pr`, and not both.');
  if (pr !== undefined) return reviewPull(await sources.pullRequest(pr), sources);
  if (branch !== undefined) {
    const pull = await sources.pullRequestOf(branch);
    return pull ? reviewPull(pull, sources) : review({ kind: 'branch', name: branch }, '', sources);
  }
  const typed = parseTarget(target);
  if (typed.kind === 'name') return review(typed, target, sources);
  return reviewPull(await sources.pullRequest(typed.url ?? String(typed.number)), sources);
}

async function review(request: TargetRequest, target: string, sources: ReviewSources): Promise<ReviewChoices> {
  const found = await lookUp(request, sources);
  if (found.outcome === 'no-repository') {
    // The agents then read the files themselves.
    if (request.kind === 'name' && (request.mayBeProse || request.name === 'HEAD' || found.isFile)) return {};
    throw new Refusal(
      "This room's folder is not a git repository, so it has no branch or commit to review. To review its files, leave the target out, or give a path or a sentence.",
    );
  }
  if (found.outcome === 'missing') throw new Refusal(missingWords(found, request));
  const url = found.isFocus ? pullUrlIn(target) : undefined;
  if (url !== undefined) throw new Refusal(`To review ${nameAsCode(url)}, write it first. ${HOW_TO_FOCUS}`);
  const chosen = { review: found.target, ...(found.start && { start: found.start }) };
  const isWholeBranch = request.kind === 'name' && splitRange(request.name).from === undefined;
  return isWholeBranch && found.branch !== undefined ? asPullRequest(chosen, found.branch, sources) : chosen;
}

/** A branch with an open pull request is reviewed as that. The branch was asked for, so no trouble on the forge stops its review. */
async function asPullRequest(
  chosen: ReviewChoices & { review: ReviewTarget },
  branch: string,
  sources: ReviewSources,
): Promise<ReviewChoices> {
  const { review: target } = chosen;
  const noting = (why: string): ReviewChoices => ({
    ...chosen,
    review: { ...target, notes: [...target.notes, `This review cannot be posted on a pull request. ${why}`] },
  });
  try {
    const pull = await sources.pullRequestOf(branch);
    if (!pull) return chosen;
    const asPull = await reviewPull(pull, sources);
    if (asPull.review?.to === target.to) return asPull;
    return noting(`The branch's #${pull.number} is at another commit. To review that, write \`#${pull.number}\`.`);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return noting(error.message);
  }
}

async function reviewPull(found: FoundPullRequest, sources: ReviewSources): Promise<ReviewChoices> {
  const { number, base, branch, fork, untrusted } = found;
  const chosen = await review({ kind: 'pull', number, base, ...(!fork && { branch }) }, '', sources);
  if (!chosen.start && untrusted)
    throw new Refusal(
      `The code of pull request #${number} is not trusted, so it is reviewed only in a worktree. Use a workspace whose rooms get one.`,
    );
  const start: StartPoint | undefined = chosen.start && {
    ...chosen.start,
    ...(fork && { fork }),
    ...(untrusted && { untrusted }),
  };
  return { ...chosen, ...(start && { start }), pull: choicesFor(found, 'reviewer').pull };
}

async function lookUp(request: TargetRequest, sources: ReviewSources): Promise<TargetLookup> {
  try {
    return await sources.findTarget(request);
  } catch (error) {
    throw new Refusal(messageOf(error));
  }
}

function missingWords({ name, nearest }: { name: string; nearest: string[] }, request: TargetRequest): string {
  const isWholeWord = request.kind === 'name' && request.name === name;
  return [
    `There is no ${request.kind === 'branch' ? 'branch' : 'branch, tag or commit'} ${nameAsCode(name)}.`,
    nearest.length > 0 && `The nearest ${nearest.length > 1 ? 'are' : 'is'} ${nearest.map(nameAsCode).join(', ')}.`,
    /^\d+$/.test(name) && `For a pull request, write ${nameAsCode(`#${name}`)}.`,
    isWholeWord && HOW_TO_FOCUS,
  ]
    .filter(Boolean)
    .join(' ');
}
