import type { SavedFile } from '../router/state.ts';
import type { Changes, Checkout, CheckResult } from '../router/workspace.ts';
import type { Site } from './host.ts';

/**
 * Git, checks and files in a room's folder. A restart may cut any of these off, so each is safe to do again. A refusal
 * or a failure is an error whose message is whole sentences, for the people in the room.
 */
export interface Work {
  /** Makes the room's worktree and branch and runs `setup`, unless that has been done. */
  prepare(site: Site, signal: AbortSignal): Promise<Checkout>;
  /** The files as they are now, ignored ones aside, and how they differ from an earlier version. */
  look(site: Site, since?: string): Promise<{ version: string; changes?: Changes }>;
  /** As `look`, after a turn. If files changed, both versions are kept, out of every branch, the index and the stash. */
  checkpoint(site: Site, turn: number, before: string): Promise<{ version: string; changes?: Changes }>;
  /** Puts back the files that a checkpoint changed, and only those. Refuses if one of them has changed since. */
  undo(site: Site, turn: number): Promise<{ version: string; changes: Changes }>;
  /**
   * All that the room has changed. `patch` is cut between lines at `TEXT_BYTES`; `file` is all of it, for `Files.read`.
   * `omitted` names what no version holds: nested repositories, and what is unreadable or past git/limits.ts.
   */
  diff(
    site: Site,
  ): Promise<{ version: string; changes?: Changes; patch: string; file?: SavedFile; omitted?: string[] }>;
  /** The commit or range that `target` opens with, else HEAD: its short id, its message and its patch, cut likewise. */
  show(site: Site, target: string): Promise<{ id: string; patch: string }>;
  /** Commits exactly this version to the room's own branch, and gives the commit's id. Refuses if the files differ. */
  commit(site: Site, version: string, message: string): Promise<string>;
  /** Pushes exactly this commit to the room's branch on the workspace's `remote`, never by force. */
  push(site: Site, commit: string, signal: AbortSignal): Promise<void>;
  /** Runs the workspace's `check`, with a timeout and the variables that any agent gets. */
  check(site: Site, signal: AbortSignal): Promise<CheckResult>;
  /** A text file of at most `TEXT_BYTES` inside the folder, links followed. Nothing if it does not exist. */
  read(site: Site, path: string): Promise<string | undefined>;
  /** Writes inside the folder, links followed, and never into git's or a CLI's settings. */
  write(site: Site, path: string, text: string): Promise<void>;
  /** The room has ended. Removes its worktree unless that would lose something, and says whether it was kept. */
  finish(site: Site): Promise<{ kept: boolean }>;
  /** Removes the room's refs and its folder under the home, but for a worktree that `finish` would keep. */
  forget(site: Site): Promise<{ kept: boolean }>;
}

export const TEXT_BYTES = 200_000;
