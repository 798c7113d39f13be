import { messageOf } from '../base/errors.ts';
import type { AskHost } from '../process/sandbox/sandbox.ts';
import type {
  Changes,
  CheckResult,
  GitStatus,
  Patch,
  Paths,
  Prepared,
  UndoRequest,
  UndoResult,
} from '../router/model/workspace.ts';
import type { RoomFolder } from './host.ts';

/**
 * Git, checks and files in a room's folder. A restart may cut any of these off, so each is safe to do again. A refusal
 * or a failure is an error whose message is whole sentences, for the people in the room.
 */
export interface WorkspaceOps {
  /** Makes the room's worktree and branch and runs `setup`, unless that has been done. It mends one that is missing. */
  prepare(site: RoomFolder, signal: AbortSignal, ask: AskHost): Promise<Prepared>;
  /** The files as they are now, ignored ones aside, and how they differ from an earlier version. */
  look(site: RoomFolder, since?: string): Promise<{ version: string; changes?: Changes }>;
  /** Keeps what a turn changed. It is `unsure` if the host has restarted since `before`, which `look` gave. */
  checkpoint(
    site: RoomFolder,
    turn: number,
    before: string,
  ): Promise<{ version: string; changes?: Changes; unsure?: boolean }>;
  /** Takes back a turn or puts it back, wholly or not at all. It keeps what it replaces, and asks where it cannot be sure. */
  undo(site: RoomFolder, request: UndoRequest): Promise<UndoResult>;
  status(site: RoomFolder): Promise<GitStatus>;
  /** As `status`, with patches that are about to be posted. */
  diff(site: RoomFolder): Promise<GitStatus & { patches: Patch[] }>;
  /** For an agent to review: the commit or range that `target` opens with, else HEAD. Without one, the room's changes. */
  show(site: RoomFolder, target?: string): Promise<ReviewPatch>;
  /** Commits the draft that `status` gave to the room's own branch, and gives the commit's id. Refuses if it is stale. */
  commit(site: RoomFolder, shown: ApprovedCommit): Promise<string>;
  /** Pushes exactly this commit to the room's branch on the workspace's `remote`. Refuses if the room has moved on. */
  push(site: RoomFolder, commit: string, signal: AbortSignal): Promise<void>;
  /** Runs the workspace's `check`, with a timeout. If nobody was asked, it runs only in the sandbox. */
  check(site: RoomFolder, signal: AbortSignal, ask: AskHost, unasked?: boolean): Promise<CheckResult>;
  /** A text file of at most `TEXT_BYTES` inside the folder, links followed. Nothing if it does not exist. */
  read(site: RoomFolder, path: string): Promise<string | undefined>;
  /** Writes inside the folder, links followed, and never into git's or a CLI's settings. With `turn`, it leaves a checkpoint. */
  write(
    site: RoomFolder,
    path: string,
    text: string,
    turn?: number,
  ): Promise<{ version: string; changes?: Changes } | undefined>;
  /** The room has ended. Removes its worktree unless that would lose something, and says whether it was kept. */
  finish(site: RoomFolder): Promise<{ kept: boolean }>;
  /** Removes the room's folder under the home, but for files that are not the room's alone or are not committed. */
  forget(site: RoomFolder): Promise<{ kept: boolean }>;
}

/** The version and draft commit that an approver was shown. */
export type ApprovedCommit = { version: string; draft?: string; message: string };

/** `id` is short. `cut` are the files that `patch` has no room for, within `TEXT_BYTES`. */
export interface ReviewPatch {
  id?: string;
  patch: string;
  cut?: Paths;
}

export const MAX_TEXT_BYTES = 200_000;

/** The message of any call that `prepare` must come before. */
export const WORKTREE_MISSING = "This room's worktree or branch is missing.";

/** By its message, which is all of an error that comes from a worker. */
export function isWorktreeMissing(error: unknown): boolean {
  return messageOf(error) === WORKTREE_MISSING;
}
