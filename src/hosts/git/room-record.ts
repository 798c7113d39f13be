import { join } from 'node:path';
import { z } from 'zod';
import { roomPath } from '../room-path.ts';
import { readJson, writeJson } from './json-files.ts';
import { startPointSchema } from './remote/start-point-schema.ts';

const repository = z.object({
  /** The top of the user's own checkout. */
  top: z.string(),
  gitDir: z.string(),
  /** Holds the objects and refs that all worktrees share. */
  commonDir: z.string(),
  /** The path from the top to the workspace: empty, or with a slash at its end. */
  prefix: z.string(),
});
export type Repository = z.infer<typeof repository>;

/** What syncs have brought in. */
export const takenSchema = z.object({
  /** The latest commits of the remote's branch and base that the room has. A force-push shows as their loss. */
  branch: z.string().optional(),
  base: z.string().optional(),
  /** What others have pushed on top of the room's own commits. */
  others: z.array(z.object({ from: z.string(), to: z.string() })).optional(),
  /** Conflicts with no markers, which wait for the commit after `tip`. */
  unmarked: z.object({ tip: z.string(), paths: z.array(z.string()) }).optional(),
});

/** The files of a worktree, from which another is made. */
const saved = z.object({
  tree: z.string(),
  /** The branch's commit at the time. */
  on: z.string(),
  /** The other parents of the next commit. Present if a copy of git's index was saved too. */
  merges: z.array(z.string()).optional(),
  /** What to tell the room once the files are in place. */
  notes: z.array(z.string()).optional(),
});
export type SavedFiles = z.infer<typeof saved>;

const worktree = z.object({
  /** The commit that the branch began at. */
  start: z.string(),
  /** Where `start` came from, unless that was the host's `HEAD`. */
  from: startPointSchema.optional(),
  /** Agents are let in only at `ready`. */
  phase: z.enum(['checkout', 'setup', 'ready']),
  /**
   * For each run of `setup`, the commit that it ran on and the version that it left. The run that the files come from
   * is first. The others are kept because an undo can bring back what they wrote.
   */
  setups: z.array(z.object({ commit: z.string(), version: z.string() })).optional(),
  /** The branch's commit as last seen. The object store holds its history. */
  tip: z.string().optional(),
  /** The commits that Commit made, each with the draft that was approved. */
  approved: z.array(z.object({ commit: z.string(), draft: z.string() })).optional(),
  pushed: z.string().optional(),
  taken: takenSchema.optional(),
  /** The version to put back in a worktree that went missing. */
  restore: z.string().optional(),
  /** The worktree was removed with nothing uncommitted, so there is nothing to put back. */
  removed: z.boolean().optional(),
  unseen: z.boolean().optional(),
  /** What the next worktree is to hold: the files that an attempt starts with, or those of a discarded folder. */
  saved: saved.optional(),
  /** What an attempt began with: the version, the tree that a commit would have had, and the ignored files. */
  began: z.object({ version: z.string(), tree: z.string(), ignored: z.array(z.string()) }).optional(),
  /** The latest of people's edits that another folder has too. */
  sharedEdit: z.string().optional(),
  /** Its attempts began without changes that no version holds, so only this folder has them. */
  hasUnshared: z.boolean().optional(),
});
export type WorktreeRecord = z.infer<typeof worktree>;

export const RECORD_FORMAT = 2;

const record = z.object({
  format: z.int().default(1),
  /** The workspace's real path. */
  source: z.string(),
  repository: repository.optional(),
  /** In place, the part of the checkout that versions cover: empty, or with a slash at its end. */
  scope: z.string().default(''),
  worktree: worktree.optional(),
  /** The folder's branch, once a race has named it. `was` is its old name, until git has the new one. */
  branch: z.object({ name: z.string(), was: z.string().optional() }).optional(),
});
/** Where a room works. The record is outside the working folder, so nothing that agents write can redirect git. */
export type RoomRecord = z.infer<typeof record>;

export function readRecord(home: string, room: string): RoomRecord | undefined {
  return readJson(recordFile(home, room), record);
}

export function writeRecord(home: string, room: string, value: RoomRecord): void {
  writeJson(recordFile(home, room), value);
}

function recordFile(home: string, room: string): string {
  return join(roomPath(home, room, 'git'), 'room.json');
}
