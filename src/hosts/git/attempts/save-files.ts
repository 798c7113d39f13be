import { rootOf } from '../file-system.ts';
import { ABSENT, LINK, type ObjectStore, type TreeEntry } from '../object-store.ts';
import type { SavedFiles } from '../room-record.ts';
import { mergeHeads } from '../unfinished-operations.ts';
import { checkpointsOf } from '../versions/checkpoints.ts';
import { contentOf, entryOnDisk, storeBlob } from '../versions/file-entries.ts';
import type { Scan } from '../versions/scan-files.ts';
import { saveIndex } from './saved-index.ts';

/** Saves all that it takes to make the worktree again, whose branch is at `tip`. */
export async function saveFiles(store: ObjectStore, scan: Scan, tip: string): Promise<SavedFiles> {
  const ignored: [string, TreeEntry][] = [];
  for (const path of ignoredInCheckpoints(store, scan)) {
    const entry = await storeFile(store, path, tip.length);
    if (entry && entry.mode !== ABSENT) ignored.push([path, entry]);
  }
  const tree = ignored.length > 0 ? await store.treeWith(scan.tree, ignored) : scan.tree;
  const merges = mergeHeads(store);
  if (merges.length === 0 && !(await store.checkout.run(['diff-index', '--cached', '--name-only', tip, '--'])))
    return { tree, on: tip };
  saveIndex(store);
  return { tree, on: tip, merges };
}

/** The ignored files that are the room's work, such as a flow's plan. No version holds them. */
export function ignoredInCheckpoints(store: ObjectStore, scan: Scan): Set<string> {
  const paths = checkpointsOf(store).flatMap(({ files }) => files.map(({ path }) => path));
  return new Set(paths.filter((path) => rootOf(scan.ignored, path)));
}

/** Stores a file as it is on disk, ignored or not. Undefined if no copy of it can be kept. */
export async function storeFile(store: ObjectStore, path: string, idLength: number): Promise<TreeEntry | undefined> {
  const { top } = store.paths;
  const entry = await entryOnDisk(top, path, idLength);
  if (!entry || entry.mode === ABSENT) return entry;
  return { ...entry, id: await storeBlob(store, await contentOf(top, path, entry.mode === LINK)) };
}
