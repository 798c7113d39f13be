import { startPointOf } from '../branches/start-point.ts';
import type { RoomState } from '../state.ts';
import { asOneLine, showInvisible } from '../text/invisible-characters.ts';

/** Where one click takes a room's work: to a new pull request, or to the one that is open. */
export type Goal = { branch: string; remote: string } & (
  | { kind: 'open' /** Absent while the forge has not said which branch is its default. */; base?: string }
  | { kind: 'update'; number: number }
);

/** The words of a new pull request. `facts` are Roomful's own lines, in plain text. */
export interface Proposal {
  title: string;
  summary: string;
  facts: string[];
}

/** All that a click on the question will cause. */
export type Plan = (Goal & { kind: 'open'; proposal: Proposal }) | (Goal & { kind: 'update' });

/** A plan that is being carried out. The step that it has got to is the room's task: `commit`, `push`, then `open`. */
export interface Sending {
  plan: Plan;
  /** The commit that it has made, and whether it has pushed. */
  committed?: string;
  pushed?: true;
  /** No approver was asked, as the config has `follow_up: push`. */
  unasked?: true;
  /** The name of whoever asked that no further step begin. */
  stoppedBy?: string;
}

/** There is no goal where Commit and Push are all that can be offered. */
export function goalOf(state: RoomState): Goal | undefined {
  const { forge, remote } = state.settings;
  const { pull, defaultBranch } = state.work;
  const branch = remoteBranchOf(state);
  if (!forge || remote === undefined || branch === undefined) return undefined;
  if (pull?.state === 'open')
    return pull.role === 'author' && !pull.fork ? { kind: 'update', branch, remote, number: pull.number } : undefined;
  const base = startPointOf(state)?.base ?? state.work.checkout?.base ?? defaultBranch;
  return base === branch ? undefined : { kind: 'open', branch, remote, base };
}

export function remoteBranchOf({ work: { checkout } }: RoomState): string | undefined {
  return checkout?.remoteBranch ?? checkout?.branch;
}

/** Whether a question that was asked for `plan` still says what its button would do. */
export function isCurrent(plan: Plan | undefined, goal: Goal | undefined): boolean {
  const keyOf = (each: Goal | undefined): string =>
    JSON.stringify(each && [each.remote, each.branch, each.kind === 'open' ? each.base : each.number]);
  return keyOf(plan) === keyOf(goal);
}

/** Others choose the names of branches. */
export function branchWords(name: string | undefined): string {
  return name === undefined ? "the repository's default branch" : asOneLine(showInvisible(name));
}

export function targetWords({ branch, remote }: Partial<Pick<Goal, 'branch' | 'remote'>>): string {
  return `${branchWords(branch)} on ${remote}`;
}
