import type { Contribution } from '../commit-text/commit-text.ts';
import type { Draft } from '../draft.ts';
import type { RoomState } from '../state.ts';
import { shortId } from '../text/format-changes.ts';
import { type StartPoint, startPointOf } from './start-point.ts';

/** Where a room goes on after a move to another worker: at what it has pushed, if it is known to have. */
export function startAfterMove(state: RoomState): StartPoint | undefined {
  const start = startPointOf(state);
  const branch = pushedBranch(state);
  const round = (start?.round ?? 1) + 1;
  if (branch === undefined) return start && { ...start, round };
  return { kind: 'branch', branch, base: state.work.pull?.base ?? start?.base, untrusted: start?.untrusted, round };
}

/** The turns whose changes a room still has after a move. */
export function contributionsAfterMove(state: RoomState): Contribution[] | undefined {
  return pushedBranch(state) === undefined ? undefined : state.work.contributions?.filter(({ pushed }) => pushed);
}

/** Says what a move leaves on the old worker. */
export function leftBehindWords(state: RoomState): string | undefined {
  const { worker, checkout, delivery, author, ownEdits } = state.work;
  const where = `on ${worker}, in \`${checkout?.folder}\``;
  const branch = pushedBranch(state);
  if (branch === undefined) return (author ?? ownEdits) && `What this room changed stays ${where}.`;
  const goesOn = `This room goes on from what was pushed to ${branch}.`;
  if (delivery?.stage === 'committed')
    return `${goesOn} Commit ${shortId(delivery.commit)} is not known to be pushed, and stays ${where}.`;
  if (delivery?.stage === 'changed') return `${goesOn} The changes since then stay ${where}.`;
  // A turn that the worker took with it has no checkpoint.
  const isUnsure =
    state.turns.some(({ dispatched }) => dispatched) ||
    state.tasks.some(({ op }) => op === 'checkpoint' || op === 'merge');
  return isUnsure ? `${goesOn} Whatever the last turn changed stays ${where}.` : `${goesOn} No change is left behind.`;
}

/** Has a room that reopens after its pull request was merged start from the base again, on a new branch of the remote. */
export function startAfreshIfMerged(draft: Draft): void {
  const { id, work, place } = draft.state;
  const { pull, delivery } = work;
  if (pull?.state !== 'merged' || pull.role !== 'author' || pull.fork) return;
  const before = startPointOf(draft.state);
  const round = (before?.round ?? 1) + 1;
  // After a squash, the old branch has commits that the base never will.
  const branch = `roomful/${id}-${round}`;
  draft.changeWork({
    pull: null,
    start: { kind: 'base', base: pull.base, branch, untrusted: before?.untrusted, round },
  });
  // The host keeps a worktree with work that is not pushed, and says so.
  if (delivery === undefined || delivery.stage === 'pushed') {
    draft.changeWork({
      delivery: null,
      base: null,
      version: null,
      checkpoints: null,
      undone: null,
      checked: null,
      author: null,
      contributions: null,
    });
  }
  const text = `#${pull.number} has been merged, so new work starts from ${pull.base} and goes to a new pull request.`;
  draft.postNotice(place, text);
  draft.tellAgents(`${text} Read a file again before you rely on it.`);
}

function pushedBranch({ work: { pull, delivery, checkout } }: RoomState): string | undefined {
  if (pull?.state === 'open') return pull.role === 'author' && !pull.fork ? pull.branch : undefined;
  return !pull && delivery?.stage === 'pushed' ? (checkout?.remoteBranch ?? checkout?.branch) : undefined;
}
