import type { Patch, Paths } from '../../../router/model/workspace.ts';
import { parseFolderId } from '../../../router/race/folders.ts';
import type { AttemptReport } from '../../../router/race/report.ts';
import { leftOutWords } from '../../../router/text/format-changes.ts';
import { roomPath } from '../../room-path.ts';
import type { ReviewPatch } from '../../workspace-ops.ts';
import { type DraftCommit, draftCommit } from '../changes/draft-commit.ts';
import { patchOf } from '../changes/patches.ts';
import { patchesToPost } from '../changes/posted-diff.ts';
import { groupLeftOut } from '../changes/worktree-status.ts';
import { ABSENT, type FileChange, NO_FILE, type ObjectStore, type TreeEntry } from '../object-store.ts';
import type { WorktreeRecord } from '../room-record.ts';
import { lastScan, type Scan, scanFiles, versionOf } from '../versions/scan-files.ts';
import type { Worktree } from '../worktree.ts';
import { findFlags } from './flags/find-flags.ts';
import { isRunnerSetup } from './flags/runner-setup.ts';
import { storeFile } from './save-files.ts';

/** Reports an attempt's changes. `originals` are the report's `replaced` files, and the new tests, as they first were. */
export async function reportAttempt(
  store: ObjectStore,
  worktree: Worktree,
  check: string | undefined,
): Promise<{ report: AttemptReport; originals: [string, TreeEntry][] }> {
  const began = beginningOf(worktree);
  const { scan, draft } = await draftOf(store, worktree);
  const counts = await store.lineCounts(began.tree, draft.tree);
  const first = versionOf(store, began.version).tree;
  // The check sees the files on disk, including those that an ignore rule keeps out of the commit.
  const changed = new Map<string, FileChange>();
  for (const change of await store.differences(began.tree, draft.tree))
    if (change.to.mode === ABSENT) changed.set(change.path, change);
  for (const path of scan.ignored.keys()) {
    const isHidden =
      isRunnerSetup(path) && !began.ignored.includes(path) && !changed.has(path) && !hasFolderIn(scan.ignored, path);
    const to = isHidden && (await storeFile(store, path, first.length));
    if (to) changed.set(path, { path, from: NO_FILE, to });
  }
  for (const change of await store.differences(first, scan.tree)) changed.set(change.path, change);

  const { tests, checkFiles, replaced, leftOut } = await findFlags(store, first, [...changed.values()], check);
  const listed = (paths: string[]): Paths | undefined => (paths.length > 0 ? store.summarizePaths(paths) : undefined);
  const report: AttemptReport = {
    version: scan.id,
    changes: counts.length > 0 ? store.summarizeCounts(counts) : undefined,
    leftOut: groupLeftOut(store, draft.leftOut),
    changedTests: listed(tests),
    changedCheck: listed(checkFiles),
    replaced: listed(replaced.map(({ path }) => path)),
  };
  return { report, originals: [...replaced, ...leftOut].map(({ path, from }) => [path, from]) };
}

/** The attempt's patch, in which its folder goes by the names that the room's first one has. */
export async function blindPatch(store: ObjectStore, worktree: Worktree, maxBytes: number): Promise<ReviewPatch> {
  const { home, room: id } = store.paths;
  const { draft } = await draftOf(store, worktree);
  const { text, cut } = await patchOf(store, [{ from: beginningOf(worktree).tree, to: draft.tree }], maxBytes);
  const { room } = parseFolderId(id);
  // A seat's home is named after its agent.
  const homes = new RegExp(`(?<=${id}/homes/)[\\w.-]+`, 'g');
  const blind = (words: string): string =>
    words
      .replace(homes, 'agent')
      .replaceAll(roomPath(home, id, ''), '/room')
      .replace(new RegExp(`${room}--\\d+`, 'g'), room);
  return {
    patch: blind(text.toString() + leftOutWords(groupLeftOut(store, draft.leftOut))),
    ...(cut && { cut: { ...cut, paths: cut.paths.map(blind) } }),
  };
}

export async function postedPatch(store: ObjectStore, worktree: Worktree): Promise<Patch | undefined> {
  const [from, to] = [beginningOf(worktree).tree, (await draftOf(store, worktree)).draft.tree];
  if ((await store.differences(from, to)).length === 0) return undefined;
  return (await patchesToPost(store, { parts: [{ of: 'all', comparisons: [{ from, to }] }] }))[0];
}

const drafts = new Map<string, DraftCommit>();
const DRAFTS_KEPT = 32;

/** The same files are drafted for the report, the second check, the judge and the pick, at 16 git processes each. */
async function draftOf(store: ObjectStore, worktree: Worktree): Promise<{ scan: Scan; draft: DraftCommit }> {
  const [scan, tip] = [await scanFiles(store), await worktree.tip()];
  const key = JSON.stringify([store.paths.folder, scan.id, tip, lastScan(store)?.index, worktree.record.setups]);
  const draft = drafts.get(key) ?? (await draftCommit(store, worktree.record, tip, scan));
  drafts.set(key, draft);
  for (const old of [...drafts.keys()].slice(0, -DRAFTS_KEPT)) drafts.delete(old);
  return { scan, draft };
}

function beginningOf({ record }: Worktree): NonNullable<WorktreeRecord['began']> {
  if (record.began) return record.began;
  throw new Error('This folder is not an attempt of a race on this host. Start the race again.');
}

/** Whether a file lies in an ignored folder, as those of installed packages do. */
function hasFolderIn(ignored: Map<string, string>, path: string): boolean {
  return ignored.has(path.replace(/[^/]*$/, ''));
}
