import type { LeftOut } from '../../../router/model/workspace.ts';
import { forEachFile, rootOf, statOf } from '../file-system.ts';
import { isSame, LINK, NO_FILE, type ObjectStore, SUBMODULE, type TreeEntry } from '../object-store.ts';
import { DIRTY } from '../submodules.ts';
import { howToRun } from '../unfinished-operations.ts';
import { frozenFiles } from '../versions/ignored-files.ts';
import type { Version } from '../versions/scan-files.ts';
import type { IndexEntry, Staging } from './staging.ts';

interface Added {
  tree: string;
  leftOut: Map<string, LeftOut['why']>;
  refusal?: string;
}

/** Builds the tree that `git add -A` would give for a version, and lists the changes since `base` that it omits. */
export async function addAll(store: ObjectStore, staging: Staging, base: Version, now: Version): Promise<Added> {
  const { top } = store.paths;
  const [index, versioned, modified, changed] = await Promise.all([
    staging.index(),
    staging.index(store.own),
    staging.git.list(['ls-files', '-z', '--modified']).then((paths) => new Set(paths)),
    store.differences(base.tree, now.tree),
  ]);
  const frozen = await frozenFiles(store, index);
  const submodules = new Set([...index].flatMap(([path, { mode }]) => (mode === SUBMODULE ? [`${path}/`] : [])));
  const leftOut: Added['leftOut'] = new Map();
  const refusals: string[] = [];
  const files = new Map<string, TreeEntry>();

  await forEachFile(versioned, ([path, entry]) => {
    const submodule = rootOf(submodules, path);
    if (submodule && statOf(top, submodule)?.isDirectory()) leftOut.set(submodule, 'repository');
    else if (index.has(path) ? modified.has(path) : !frozen.has(path)) files.set(path, entry);
  });
  for (const path of modified) {
    const isThere = index.get(path)?.mode === SUBMODULE ? statOf(top, path)?.isDirectory() : versioned.has(path);
    if (!isThere) files.set(path, NO_FILE);
  }
  for (const { path } of changed) if (index.get(path)?.flagged) leftOut.set(path, 'flagged');

  for (const [root, { why, stamp }] of now.unheld) {
    const path = root.replace(/\/$/, '');
    files.delete(path);
    if (submodules.has(root)) {
      // A submodule that is clean and at the index's commit is in the tree.
      if (stamp !== base.unheld.get(root)?.stamp && (modified.has(path) || stamp.startsWith(DIRTY)))
        leftOut.set(root, why);
    } else if (index.has(root)) {
      const fix = `Put it back, or stage it. ${howToRun(store, '`git add`')}`;
      if (modified.has(root)) refusals.push(`${store.displayPath(root)} is too large or unreadable. ${fix}`);
    } else if (stamp !== base.unheld.get(root)?.stamp) leftOut.set(root, why);
  }

  const conflicts: string[] = [];
  for (const [path, staged] of index) {
    if (staged.stages.includes(0) || (await isResolved(store, staged, versioned.get(path)))) continue;
    conflicts.push(path);
  }
  if (conflicts.length > 0) {
    const { paths } = store.summarizePaths(conflicts);
    refusals.push(
      `These have conflicts: ${paths.join(', ')}. Have an agent resolve them. If that leaves them unchanged, stage them. ${howToRun(store, '`git add`')}`,
    );
  }
  const written = [...files].flatMap(([path, entry]) => (entry === NO_FILE ? [] : [path]));
  for (const [path, filter] of await staging.filtered(written)) {
    files.delete(path);
    refusals.push(
      `${store.displayPath(path)} goes through git's "${filter}" filter, which Roomful does not run. ${howToRun(store, '`git add` on it')}`,
    );
  }
  return { tree: await staging.add(index, [...files]), leftOut, refusal: refusals[0] };
}

/** Whether a text conflict has no markers left. That counts as resolved, as an edit-only agent cannot run `git add`. */
async function isResolved(store: ObjectStore, ours: IndexEntry, now: TreeEntry | undefined): Promise<boolean> {
  if (!now || !ours.stages.includes(2) || !ours.stages.includes(3)) return false;
  const text = await store.own.run(['cat-file', 'blob', now.id]);
  return !/^(?:<{7}|>{7})[<>]* /m.test(text) && !(isSame(ours, now) && (text.includes('\0') || now.mode === LINK));
}
