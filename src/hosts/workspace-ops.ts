import { z } from 'zod';
import { messageOf } from '../base/errors.ts';
import type { AskHost } from '../process/sandbox/sandbox.ts';
import type { Incoming, Synced, SyncRequest } from '../router/branches/incoming.ts';
import type { CommitStyle } from '../router/commit-text/commit-text.ts';
import type {
  Changes,
  Checkout,
  CheckResult,
  GitStatus,
  HookedMessage,
  OwnEdits,
  OwnEditsRequest,
  Patch,
  Paths,
  PreCommitResult,
  Prepared,
  UndoRequest,
  UndoResult,
} from '../router/model/workspace.ts';
import type { AttemptReport } from '../router/race/report.ts';
import type { ShownCommits, TargetLookup, TargetRequest } from '../router/targets/review-target.ts';
import type { RoomFolder } from './host.ts';

/**
 * Git, checks and files in a room's folder. A restart may cut any of these off, so each is safe to do again. A refusal
 * or a failure is an error whose message is whole sentences, for the people in the room.
 */
export interface WorkspaceOps {
  /** Makes the room's worktree and branch and runs `setup`, unless that has been done. Repairs a missing worktree. */
  prepare(site: RoomFolder, signal: AbortSignal, ask: AskHost): Promise<Prepared>;
  /** Scans the files, ignored ones aside, and returns their version and how it differs from `since`. */
  look(site: RoomFolder, since?: string): Promise<VersionChanges>;
  /** Records what a turn changed. It is `unsure` if the host has restarted since `look` returned `before`. */
  checkpoint(site: RoomFolder, turn: number, before: string): Promise<VersionChanges & { unsure?: boolean }>;
  /** Records what has changed in a worktree since the room last did anything there. No turn may be writing. */
  ownEdits(site: RoomFolder, request: OwnEditsRequest): Promise<OwnEdits>;
  /** Undoes or redoes a turn, wholly or not at all. Keeps what it replaces, and asks where it cannot be sure. */
  undo(site: RoomFolder, request: UndoRequest): Promise<UndoResult>;
  status(site: RoomFolder): Promise<GitStatus>;
  /** The latest messages of the base's log, and with `template` its template for a pull request. */
  commitStyle(site: RoomFolder, template: boolean): Promise<CommitStyle>;
  /** As `status`, with patches that are about to be posted. */
  diff(site: RoomFolder): Promise<GitStatus & { patches: Patch[] }>;
  /** Finds the commits that a review names, and fetches them. It is called before there is a room. */
  findTarget(site: RoomFolder, request: TargetRequest): Promise<TargetLookup>;
  /** A patch to review: of these commits, or without any, of the room's changes. */
  show(site: RoomFolder, commits?: ShownCommits): Promise<ReviewPatch>;
  /** Commits the draft from `status` to the room's branch, and returns the commit's id. Refuses a stale draft. */
  commit(site: RoomFolder, shown: ApprovedCommit): Promise<string>;
  /** Pushes exactly this commit to the room's branch on the workspace's `remote`. Refuses if the room has moved on. */
  push(site: RoomFolder, commit: string, signal: AbortSignal): Promise<void>;
  /** Says why no room can work on the branch that `site.start` names, or else on one of its own, if none can. Makes nothing. */
  branchProblem(site: RoomFolder, signal: AbortSignal): Promise<string | undefined>;
  /** Fetches the room's branch, if the remote has it, and `withBase` the base too. */
  fetchIncoming(site: RoomFolder, withBase: boolean, signal: AbortSignal): Promise<Incoming[]>;
  /** Merges fetched commits into the room's files, wholly or not at all. What is not committed stays so. */
  merge(site: RoomFolder, request: SyncRequest, signal: AbortSignal): Promise<Synced>;
  /** Runs the workspace's `check`, with a timeout. If nobody approved it (`unasked`), it runs only in the sandbox. */
  check(site: RoomFolder, signal: AbortSignal, ask: AskHost, unasked?: boolean): Promise<CheckResult>;
  /** Runs the repository's `pre-commit` hook as `check` is run. Undefined if it is gone, or there is nothing to commit. */
  preCommit(
    site: RoomFolder,
    signal: AbortSignal,
    ask: AskHost,
    unasked?: boolean,
  ): Promise<PreCommitResult | undefined>;
  /** Runs the hooks that may rewrite or refuse a commit message, likewise. */
  messageHooks(
    site: RoomFolder,
    message: string,
    signal: AbortSignal,
    ask: AskHost,
    unasked?: boolean,
  ): Promise<HookedMessage>;
  /** Reads a text file of at most `MAX_TEXT_BYTES` inside the folder, following links. Undefined if it is missing. */
  read(site: RoomFolder, path: string): Promise<string | undefined>;
  /** Writes inside the folder, following links, but never to git's or a CLI's settings. `turn` makes a checkpoint. */
  write(site: RoomFolder, path: string, text: string, turn?: number): Promise<VersionChanges | undefined>;
  /** Removes an ended room's worktree unless that would lose something, and says whether it was kept. */
  finish(site: RoomFolder): Promise<{ kept: boolean }>;
  /** Records new folders, in each of which `prepare` makes a worktree with the files and history that `site` has now. */
  fork(site: RoomFolder, attempts: string[], signal: AbortSignal): Promise<void>;
  attemptReport(site: RoomFolder): Promise<AttemptReport>;
  /** As `check`, with the report's `replaced` files as they first were. The folder's other calls wait for it. */
  checkOriginals(site: RoomFolder, signal: AbortSignal, ask: AskHost, unasked?: boolean): Promise<CheckResult>;
  /** An attempt's own changes for the judge, without the name of its folder. */
  attemptPatch(site: RoomFolder, maxBytes: number): Promise<ReviewPatch>;
  /** The same changes, about to be posted. Undefined if there are none. */
  attemptDiff(site: RoomFolder): Promise<Patch | undefined>;
  /** Gives the room's branch name to `site`, and one of its own to `from`, the folder that the room leaves. */
  pick(site: RoomFolder, from: string): Promise<Checkout>;
  /** Removes the worktree and branch of a folder that the room is not in, unless people have worked there. `prepare` brings it back. */
  discard(site: RoomFolder): Promise<{ kept: boolean }>;
  /** Removes all of the room's folders under the home, except for files that are uncommitted or not the room's alone. */
  forget(site: RoomFolder): Promise<{ kept: boolean }>;
}

export const pathsSchema = z.object({ files: z.number(), paths: z.array(z.string()) });
/** `Changes`, as a checkpoint stores them and a worker sends them. */
export const changesSchema = pathsSchema.extend({
  added: z.number(),
  removed: z.number(),
  unheld: pathsSchema.optional(),
  moved: pathsSchema.optional(),
  deleted: pathsSchema.optional(),
});

export const ownEditSchema = z.object({
  id: z.string(),
  changes: changesSchema.optional(),
  commits: z.int(),
  committedTurns: z.array(z.number()),
});

const gitId = z.string().regex(/^[\da-f]{40,64}$/);
export const ownEditsSchema = z.object({
  version: gitId,
  found: z.array(ownEditSchema),
  uncommitted: pathsSchema,
  all: pathsSchema,
  reverted: z.array(z.number()),
});
export const incomingSchema = z.object({ of: z.enum(['branch', 'base']), name: z.string(), commit: gitId });
export const syncedSchema = z.object({
  version: gitId,
  came: z.array(
    incomingSchema.extend({
      commits: z.int(),
      subjects: z.array(z.string()),
      dropped: z.object({ commits: z.int(), tip: gitId }).optional(),
    }),
  ),
  changes: changesSchema.optional(),
  merging: z.boolean(),
  conflicts: pathsSchema,
  unmarked: pathsSchema,
  outdated: pathsSchema.optional(),
});

/** The version of the files now, and how it differs from an earlier version. */
type VersionChanges = { version: string; changes?: Changes };

/** The version and draft commit that an approver was shown. */
export type ApprovedCommit = { version: string; draft?: string; message: string };

/** A patch for an agent to review. `id` is a short commit id, and `cut` the files left out to fit `MAX_TEXT_BYTES`. */
export interface ReviewPatch {
  id?: string;
  patch: string;
  cut?: Paths;
}

export const MAX_TEXT_BYTES = 200_000;

/** The error message of any call that needs `prepare` to run first. */
export const WORKTREE_MISSING = "This room's worktree or branch is missing.";

/** Recognises the error by its message, which is all that arrives from a worker. */
export function isWorktreeMissing(error: unknown): boolean {
  return messageOf(error) === WORKTREE_MISSING;
}
