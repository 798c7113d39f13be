/** What a room knows of a configured workspace. */
export interface WorkspaceProfile {
  name: string;
  /** Unless the config says, a room gets one if the folder is a repository with a commit. */
  worktree?: boolean;
  /** The command that says whether the work is sound. */
  check?: string;
  remote?: string;
  /** The remote's branch that rooms start from. */
  base?: string;
  /** Its host's config names a forge. Only the bot's own config says which, and who may use it. */
  forge?: boolean;
  /** The check runs in the sandbox, and so unasked. */
  sandboxed?: boolean;
  /** Whether agents load the repository's own set-up. */
  trust?: boolean;
}

/** One entry of the config's `workspaces`. Only its host sees all of it. */
export interface Workspace extends WorkspaceProfile {
  path: string;
  /** Prepares a new worktree. */
  setup?: string;
  /** For `setup` and for `check`. */
  timeoutMs?: number;
  /** False where the repository's commit hooks are not to run. */
  hooks?: boolean;
  /** Commands that need no approval. */
  allowCommands?: string[];
  /** Adds to the top level's. */
  sandbox?: SandboxKeys;
}

/** The config's `sandbox`, with paths resolved. */
export interface SandboxKeys {
  hosts: string[];
  ports: number[];
  read: string[];
  write: string[];
  setupRead: string[];
}

/** A room's folder, once it is ready. */
export interface Checkout {
  /** The folder's real path on its host. */
  folder: string;
  /** Whether the folder is in a git repository. If not, it has no versions. */
  git: boolean;
  /** The room's own branch, where it has a worktree. */
  branch?: string;
  /** The branch on the remote that Push goes to, where that has another name. */
  remoteBranch?: string;
  /** The remote's branch that the work is to be merged into, for a room that started from the remote. */
  base?: string;
  /** In place, the folder that versions cover, where that is above the room's own. */
  top?: string;
  /** The root of the repository or worktree, where that is above the room's folder. */
  root?: string;
  /** Those of `a` and `b` that are real folders there, and so no prefix of a diff. */
  realPrefixes?: string[];
  /** The host's checkout had uncommitted changes when the worktree was made. */
  unseen?: boolean;
  /** The repository's commit hooks, where it has any. */
  hooks?: CommitHook[];
}

export const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'] as const;
export type CommitHook = (typeof COMMIT_HOOKS)[number];

/** `version` is that of the files after the hook, and `fixed` what it changed. */
export type PreCommitResult = CheckResult & { version: string; fixed?: Changes };

/** What the repository's hooks make of a commit message. */
export type HookedMessage =
  | { outcome: 'accepted'; message: string }
  | { outcome: 'failed'; problem: string }
  | ({ outcome: 'refused'; hook: CommitHook } & Pick<CheckResult, 'how' | 'output'>);

export interface Prepared {
  checkout: Checkout;
  /** What people and agents should be told, in whole sentences. */
  notes: string[];
}

export interface Paths {
  files: number;
  /** The first `PATHS_LISTED`, relative to the room's folder. */
  paths: string[];
}

export const PATHS_LISTED = 40;

/** How the files differ between two versions. A version is an id for one exact state of the files. */
export interface Changes extends Paths {
  added: number;
  removed: number;
  /** Changed files that no version holds. */
  unheld?: Paths;
  /** The new names of ignored files that were moved. */
  moved?: Paths;
  /** Ignored files that were deleted. */
  deleted?: Paths;
}

/** What changed in a worktree between two looks, while the room itself did nothing there. Who did it is not known. */
export interface OwnEdit {
  id: string;
  changes?: Changes;
  /** How many commits the branch has gained, and the turns whose changes they hold. */
  commits: number;
  committedTurns: number[];
}

/** People's own edits in a worktree, as of `version`. */
export interface OwnEdits {
  version: string;
  /** The latest, oldest first. The room may know of them already. */
  found: OwnEdit[];
  /** The edited files of the next commit, and of the whole branch. */
  uncommitted: Paths;
  all: Paths;
  /** The turns whose changes the edits have wholly taken back. */
  reverted: number[];
}

export interface OwnEditsRequest {
  /** The files have just been scanned, and the answer is to be about that version. */
  scanned: boolean;
  /** The room's last change could not be recorded, so what differs now is taken to be that. */
  adopt: boolean;
}

/** Why no version holds a file or folder. */
export const UNVERSIONED_REASONS = ['large', 'unreadable', 'repository', 'many', 'ignored'] as const;
export const LEFT_OUT = [...UNVERSIONED_REASONS, 'setup', 'flagged', 'hidden', 'unsure', 'edited'] as const;

/** What a diff, and so a commit, does not have. */
export interface LeftOut extends Paths {
  why: (typeof LEFT_OUT)[number];
}

/** What git says of a room's files now. */
export interface GitStatus {
  version: string;
  /** A hash that changes when any file of the room's work does. */
  seal: string;
  /** All that the room has changed. */
  changes?: Changes;
  leftOut: LeftOut[];
  /** Only with a worktree. */
  branch?: Branch;
}

/** What a push would send: the room's `commits`, `earlier` ones from before the room, and files that only the history has. */
export interface Unsent {
  commits: number;
  earlier: number;
  takenBack: Paths;
}

export type Branch =
  | { stage: 'clean' }
  /** `draft` is the commit, made in the room's own objects. It merges `merges`, and replaces `replaces` earlier commits. */
  | {
      stage: 'changed';
      draft: string;
      changes: Changes;
      merges: string[];
      replaces: number;
      commits: number;
      sends?: Unsent;
      /** Files of a sync whose conflicts had no markers, so that nothing shows whether anyone resolved them. */
      unmarked?: Paths;
    }
  | { stage: 'blocked'; reason: string }
  /** `changes` are the room's that are not pushed. */
  | ({ stage: 'committed'; commit: string; changes: Changes } & Unsent)
  | { stage: 'pushed'; commit: string };

/** A part of `/room diff`: all changes, those since the branch's last commit, or commits that nobody has approved. */
export interface Patch {
  of: 'all' | 'uncommitted' | 'commits';
  changes: Changes;
  /** The text itself if it is short, else a copy for `HostFiles.read`. */
  body: string | { name: string; path: string };
  /** The files that do not fit in the patch. */
  cut?: Paths;
}

export interface UndoRequest {
  direction: 'undo' | 'redo';
  turn: number;
  /** The version before a turn whose checkpoint failed. */
  before?: string;
  /** The `seal` of the question that a person has said yes to. */
  confirmed?: string;
}

/** In the files that are `kept`, only the turn's lines are taken back, and people's own edits stay. */
export type UndoResult =
  /** `left` could not be put back. There is no version if the files could not be read. */
  | { outcome: 'done'; version?: string; restored: Paths; left: Paths; kept?: Paths }
  /** Nothing was touched. `edited` have changed since, and `doubt` says why the files may not all be the turn's. */
  | { outcome: 'ask'; seal: string; files: Paths; edited: Paths; kept?: Paths; doubt?: 'shared' | 'unsure' };

export function hasChanges({ files, unheld, moved, deleted }: Changes): boolean {
  return files > 0 || (unheld ?? moved ?? deleted) !== undefined;
}

export interface CheckResult {
  passed: boolean;
  /** Completes "The check …", as in "exited with code 1" or "was stopped after 10 min". */
  how: string;
  /** The end of the check's output, cut between lines. */
  output: string;
  ms: number;
}
