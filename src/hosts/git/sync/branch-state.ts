import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { writeIfChanged } from '../json-files.ts';
import type { ObjectStore } from '../object-store.ts';
import { takenSchema, type WorktreeRecord } from '../room-record.ts';
import { lineEnded } from '../run-git.ts';
import { mergeHeads } from '../unfinished-operations.ts';
import type { Worktree } from '../worktree.ts';
import { refOf } from '../worktree-registration.ts';

/** All that a sync changes beside the files and git's index. `merges` are the other parents of the next commit. */
export const branchStateSchema = z.object({
  tip: z.string(),
  merges: z.array(z.string()),
  start: z.string(),
  pushed: z.string().optional(),
  taken: takenSchema.default({}),
});
export type BranchState = z.infer<typeof branchStateSchema>;

export async function readBranchState(store: ObjectStore, worktree: Worktree): Promise<BranchState> {
  const { start, pushed } = worktree.record;
  return { tip: await worktree.tip(), merges: mergeHeads(store), start, pushed, taken: takenOf(worktree.record) };
}

/** Before its first sync, a room has of the remote only what it started from. */
function takenOf({ taken, from, start }: WorktreeRecord): BranchState['taken'] {
  if (taken || !from) return taken ?? {};
  if (from.kind === 'base') return { base: start };
  // Any other commit may be one of the host's that was never pushed.
  return from.kind === 'branch' || from.ref?.startsWith('refs/pull/') ? { branch: start } : {};
}

/** The latest of these commits, if the remote had them and its `head` no longer does. */
export async function lostCommit(
  { history }: ObjectStore,
  known: (string | undefined)[],
  head: string,
): Promise<string | undefined> {
  const commits = known.filter((id) => id !== undefined);
  if (commits.length === 0) return undefined;
  return (await history.run(['rev-list', '-1', '--topo-order', ...commits, '--not', head])) || undefined;
}

/** Puts the branch in a state, with a copy of the file `index` as git's index. Safe to do again. */
export async function writeBranchState(
  store: ObjectStore,
  worktree: Worktree,
  { tip, merges, start, pushed, taken }: BranchState,
  index: string,
): Promise<void> {
  const { gitDir } = store.paths;
  copyIndex(index, join(gitDir, 'index.new'));
  renameSync(join(gitDir, 'index.new'), join(gitDir, 'index'));
  if (merges.length > 0) writeIfChanged(join(gitDir, 'MERGE_HEAD'), lineEnded(merges));
  else rmSync(join(gitDir, 'MERGE_HEAD'), { force: true });
  await store.shared.run(['update-ref', '-m', 'sync: Roomful', refOf(store), tip]);
  // This keeps the new commits in the store, which it would not once they are the start.
  await worktree.tip();
  worktree.updateRecord({ start, pushed, taken });
}

/** Git tells by an index's own time whether the file times in it can be trusted, so that is kept. */
export function copyIndex(from: string, to: string): void {
  cpSync(from, to, { preserveTimestamps: true });
}

export function isSameBranch(one: BranchState, other: BranchState): boolean {
  return one.tip === other.tip && one.merges.join() === other.merges.join();
}
