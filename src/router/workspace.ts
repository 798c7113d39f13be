/** What a room knows of a configured workspace. */
export interface WorkspaceProfile {
  name: string;
  worktree?: boolean;
  /** The command that says whether the work is sound. */
  check?: string;
  remote?: string;
}

/** One entry of the config's `workspaces`. Only its host sees all of it. */
export interface Workspace extends WorkspaceProfile {
  path: string;
  /** Prepares a new worktree. */
  setup?: string;
  /** For `setup` and for `check`. */
  timeoutMs?: number;
}

/** A room's folder, once it is ready. */
export interface Checkout {
  /** Its real path on its host. */
  folder: string;
  /** Whether it is in a git repository. If not, it has no versions. */
  git: boolean;
  /** The room's own branch, where it has a worktree. */
  branch?: string;
}

/** How the files differ between two versions. A version is the id of a git tree. */
export interface Changes {
  files: number;
  added: number;
  removed: number;
  /** The first `PATHS_LISTED`, relative to the room's folder. */
  paths: string[];
}

export const PATHS_LISTED = 40;

export interface CheckResult {
  passed: boolean;
  /** Completes "The check …", as in "exited with code 1" or "was stopped after 10 min". */
  how: string;
  /** The end of what it printed, cut between lines. */
  output: string;
  ms: number;
}
