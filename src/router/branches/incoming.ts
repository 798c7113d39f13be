import type { Changes, Paths } from '../model/workspace.ts';

/** The newest commit of the base, or of the room's own branch on the remote. `name` is for people. */
export interface Incoming {
  of: 'branch' | 'base';
  name: string;
  commit: string;
}

export interface SyncRequest {
  /** The number of the checkpoint that undoes it. */
  turn: number;
  incoming: Incoming[];
}

/** What a sync did. */
export interface Synced {
  version: string;
  /** What the room did not have yet, with the latest subjects. Those are others' words. */
  came: (Incoming & { commits: number; subjects: string[]; dropped?: Dropped })[];
  changes?: Changes;
  /** A merge waits for Commit. Otherwise the branch has only moved forward. */
  merging: boolean;
  /** Files with conflict markers. */
  conflicts: Paths;
  /** Conflicts that cannot have markers, as in a binary or deleted file. One side was kept. */
  unmarked: Paths;
  /** Lock files and submodules that have changed, while what is installed or checked out for them has not. */
  outdated?: Paths;
}

/** The commits that a force-push took out, and where the room's branch was while it had them. */
interface Dropped {
  commits: number;
  tip: string;
}

/** Stands in a checkpoint for the seat that made it. No seat can have this name. */
export const SYNC = 'the sync';
