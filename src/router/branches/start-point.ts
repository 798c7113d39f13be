import type { RoomState } from '../state.ts';

/** Where a room's worktree starts. A room with none starts from the host's `HEAD`. */
export type StartPoint = {
  /** The remote's branch that the work is to be merged into. Without it, that is the remote's default branch. */
  base?: string;
  /** Nobody in the config vouches for the code, so none of it runs outside the sandbox. */
  untrusted?: boolean;
  /** Rises when the room starts afresh, after a move or a merge. The first round has none. */
  round?: number;
} /** The newest commit of the base. Push goes to `branch`, or else to one of the room's own name. */ & (
  | { kind: 'base'; branch?: string }
  /** The newest commit of a branch on the remote, which Push then goes to. */
  | { kind: 'branch'; branch: string }
  /**
   * Exactly this commit. A host that lacks it fetches `ref` from `remote`, or else from the workspace's remote. Push
   * goes to `branch`, if there is one, and nothing of a `fork` is pushed.
   */
  | { kind: 'commit'; commit: string; ref?: string; remote?: string; branch?: string; fork?: boolean }
);

export const FORK_NOT_PUSHED = 'This pull request comes from a fork, which Roomful cannot push to.';

export function startPointOf({ choices, settings, work }: RoomState): StartPoint | undefined {
  const start = work.start ?? choices.start;
  // People can point an open pull request at another base.
  const ofPull = work.pull?.state === 'open' && isBranchName(work.pull.base) ? work.pull.base : undefined;
  const base = ofPull ?? start?.base ?? settings.base;
  if (start) return { ...start, base };
  return base !== undefined || settings.forge ? { kind: 'base', base } : undefined;
}

/** Whether git allows the name for a branch, and could not take it for an option, a refspec or a revision. */
export function isBranchName(name: string): boolean {
  const forbidden = /^[-+]|[\p{Cc}\p{Cf}\s~^:?*[\\]|\.\.|@\{|\.$|^(?:@|HEAD)$/u;
  const isPart = (part: string): boolean => part !== '' && !part.startsWith('.') && !part.endsWith('.lock');
  return name.length <= 250 && !forbidden.test(name) && name.split('/').every(isPart);
}

/** Whether this is the full name of a branch, a tag, or a pull request's head. */
export function isRemoteRef(ref: string): boolean {
  const name = /^refs\/(?:heads|tags)\/(.*)$/s.exec(ref)?.[1];
  return name === undefined ? /^refs\/pull\/[1-9]\d{0,9}\/head$/.test(ref) : isBranchName(name);
}

export function branchRef(branch: string): string {
  return `refs/heads/${branch}`;
}

export function pullRef(number: number): string {
  return `refs/pull/${number}/head`;
}
