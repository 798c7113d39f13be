import type { StartPoint } from '../branches/start-point.ts';
import type { Changes } from '../model/workspace.ts';

/** What a flow's `@commit` stands for. It is fixed before the room opens. */
export interface ReviewTarget {
  /** As in `topic`, `HEAD~2` or `pull request #42`. */
  name: string;
  /** The full id of the reviewed commit, whose files the agents have. */
  to: string;
  /** Absent for a single commit. `from` is the merge base with `base`. */
  range?: { from: string; base: string; commits: number };
  changes: Pick<Changes, 'files' | 'added' | 'removed'>;
  /** What people and agents should also know, in whole sentences. */
  notes: string[];
}

/** What a host is asked to look up. */
export type TargetRequest =
  /** A branch, tag, commit or range. If it names a file, or `mayBeProse` and is near no name, it is a focus on `HEAD`. */
  | { kind: 'name'; name: string; mayBeProse?: boolean }
  | { kind: 'branch'; name: string }
  /** `branch` is set while the pull request follows a branch of this repository. */
  | { kind: 'pull'; number: number; base: string; branch?: string };

export type TargetLookup =
  /**
   * With `isFocus`, the request named nothing. `branch` is the reviewed one, if the workspace's remote has it. A room that
   * works in the folder itself has no `start`.
   */
  | { outcome: 'found'; target: ReviewTarget; isFocus: boolean; branch?: string; start?: StartPoint }
  | { outcome: 'missing'; name: string; nearest: string[] }
  | { outcome: 'no-repository'; isFile: boolean };

/** The commits that a review is shown. Without `from`, that is `to` alone. */
export interface ShownCommits {
  from?: string;
  to: string;
  /** Refuses unless the room's folder is at `to`, or has gone on from it. */
  checkedOut?: boolean;
}

export function shownCommitsOf({ to, range }: ReviewTarget): ShownCommits {
  return { from: range?.from, to, checkedOut: true };
}
