import { existsSync } from 'node:fs';
import { parseFolderId } from '../../../router/race/folders.ts';
import { newUnversionedFiles } from '../changes/setup-files.ts';
import { parentFolders, statOf } from '../file-system.ts';
import type { ObjectStore } from '../object-store.ts';
import { readRecord } from '../room-record.ts';
import { workPeriodTest } from '../versions/created-files.ts';
import { disposableTest } from '../versions/ignored-files.ts';
import { findOwnEdits } from '../versions/own-edits.ts';
import { type Scan, scanFiles } from '../versions/scan-files.ts';
import type { Worktree } from '../worktree.ts';
import { branchOf, checkedOutElsewhere, movedTo, refOf, withWorktreeList } from '../worktree-registration.ts';
import { ignoredInCheckpoints, saveFiles } from './save-files.ts';

/** Whether a folder is an attempt that is not picked, or one that the room has left. */
export function isSetAside(home: string, id: string): boolean {
  const { branch } = readRecord(home, id) ?? {};
  return branch !== undefined && branch.name !== branchOf(parseFolderId(id).room);
}

/** Removes a worktree and its branch, whose work the store then holds. Returns false if people have worked there. */
export async function discardWorktree(store: ObjectStore, worktree: Worktree, run: string): Promise<boolean> {
  const { top, repository } = store.paths;
  const hasFiles = worktree.record.phase === 'ready' && existsSync(top);
  if (!existsSync(repository.commonDir)) {
    if (!hasFiles) await worktree.remove();
    return !hasFiles;
  }
  if (movedTo(store) || (await checkedOutElsewhere(store))) return false;
  if (hasFiles) {
    const scan = await scanFiles(store);
    if (await hasPeoplesWork(store, worktree, scan, run)) return false;
    await worktree.remove(await saveFiles(store, scan, await worktree.tip()));
  } else {
    const tip = await store.shared.resolve(refOf(store));
    if (tip && tip !== (worktree.record.tip ?? worktree.record.start)) return false;
    await worktree.remove();
  }
  const { start, tip = start } = worktree.record;
  // The room's own branch stays whatever the caller says, as it may hold commits that people have approved.
  if (isSetAside(store.paths.home, store.paths.room) && (await store.shared.resolve(refOf(store))))
    await withWorktreeList(store, () => store.shared.run(['update-ref', '-d', refOf(store), tip]));
  return true;
}

async function hasPeoplesWork(store: ObjectStore, worktree: Worktree, scan: Scan, run: string): Promise<boolean> {
  const { found, uncommitted, all } = await findOwnEdits(store, worktree, { scanned: true, adopt: false }, run);
  const since = found.slice(found.findIndex(({ id }) => id === worktree.record.sharedEdit) + 1);
  if (since.some(({ commits, changes }) => commits > 0 || changes?.unheld || uncommitted.files + all.files > 0))
    return true;
  if (worktree.record.hasUnshared && scan.unheld.size > 0) return true;
  const [wasAtWork, isDisposable, saved] = [
    workPeriodTest(store),
    disposableTest(store),
    ignoredInCheckpoints(store, scan),
  ];
  // A commit on another branch, or on none, is not among those edits. Git's log of `HEAD` says when it was made.
  const moved = statOf(store.paths.gitDir, 'logs/HEAD');
  if (!(moved && wasAtWork(moved.ctimeMs)) && (await store.checkout.resolve('HEAD')) !== (await worktree.tip()))
    return true;
  return (await newUnversionedFiles(store, scan)).some((path) => {
    const stats = statOf(store.paths.top, path);
    return stats && !wasAtWork(stats.ctimeMs) && !saved.has(path) && ![...parentFolders(path), path].some(isDisposable);
  });
}
