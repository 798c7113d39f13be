import { existsSync } from 'node:fs';
import { copyFile, cp, link, mkdir } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { UNVERSIONED_REASONS } from '../../../router/model/workspace.ts';
import { parseFolderId } from '../../../router/race/folders.ts';
import { pathWords } from '../../../router/text/format-changes.ts';
import { roomPath } from '../../room-path.ts';
import { isOlderThanFolder, listOutput, outputPath } from '../../workspace/output-folder.ts';
import { filesUnder, removeFolder } from '../file-system.ts';
import type { ObjectStore } from '../object-store.ts';
import { type RoomRecord, readRecord, type SavedFiles, type WorktreeRecord, writeRecord } from '../room-record.ts';
import { type RepositoryOptions, storeOf } from '../room-repository.ts';
import { howToFinish, unfinishedOperation } from '../unfinished-operations.ts';
import { findOwnEdits } from '../versions/own-edits.ts';
import { LAST_SCAN, lastScan, scanFiles } from '../versions/scan-files.ts';
import type { Worktree } from '../worktree.ts';
import { branchOf, refOf } from '../worktree-registration.ts';
import { saveFiles } from './save-files.ts';
import { SAVED_INDEX } from './saved-index.ts';

/** The parts of a store that hold a room's history. The rest describe one worktree's files on disk. */
const HISTORY = [
  'checkpoints',
  'syncs',
  'versions',
  'own-edits.json',
  'origins.json',
  'own-ignored.json',
  'setup-marks.json',
  LAST_SCAN,
  SAVED_INDEX,
];
/** Files in these never change, so the folders can share them as hard links. */
const OBJECTS = ['private/objects', 'lfs/objects'];
const MANIFEST =
  /(?:^|\/)(?:package\.json|requirements[\w.-]*\.txt|pyproject\.toml|Pipfile|go\.mod|Cargo\.toml|Gemfile|composer\.json|pom\.xml|build\.gradle(?:\.kts)?)$/;

/** Records the folders of new attempts, each a copy of this one that has yet to get its worktree. */
export async function forkFolder(
  store: ObjectStore,
  worktree: Worktree,
  attempts: string[],
  { options, run, notes, hasSetup }: { options: RepositoryOptions; run: string; notes: string[]; hasSetup: boolean },
): Promise<void> {
  const { home, room } = store.paths;
  const files = worktree.isReady
    ? await filesNow(store, worktree, run, hasSetup)
    : await filesLastSeen(store, worktree);
  const saved = files && { ...files, notes: [...notes, ...(files.notes ?? [])] };
  const source = readRecord(home, room);
  if (!source) throw new Error("This room's folder was removed meanwhile. Start the race again.");
  const copy: WorktreeRecord = {
    ...worktree.record,
    phase: 'checkout',
    saved,
    restore: undefined,
    removed: undefined,
    began: undefined,
    hasUnshared: undefined,
  };
  // After a crash, those that were already recorded are made again, so that all begin alike.
  const unstarted = attempts.filter(
    (id) => !existsSync(roomPath(home, id, 'work')) && !readRecord(home, id)?.worktree?.began,
  );
  const made = await Promise.allSettled(
    unstarted.map((id) =>
      copyFolder(store, id, { ...source, worktree: copy, branch: { name: branchOf(id) } }, options),
    ),
  );
  for (const result of made) if (result.status === 'rejected') throw result.reason;
}

/** Records what an attempt begins with, once. A `plain` worktree has just been checked out, with nothing put over it. */
export async function recordBeginning(store: ObjectStore, worktree: Worktree, plain: boolean): Promise<void> {
  const { began, start, tip } = worktree.record;
  if (began || parseFolderId(store.paths.room).attempt === 0) return;
  const tree = plain && tip === start ? start : (await worktree.draft()).draft.tree;
  const { id, ignored } = lastScan(store) ?? (await scanFiles(store));
  const files = [...ignored.keys()].filter((path) => !path.endsWith('/'));
  worktree.updateRecord({ began: { version: id, tree, ignored: files } });
}

async function filesNow(store: ObjectStore, worktree: Worktree, run: string, hasSetup: boolean): Promise<SavedFiles> {
  const operation = await unfinishedOperation(store);
  if (operation && operation !== 'merge')
    throw new Error(`A race cannot begin while a \`git ${operation}\` is unfinished. ${howToFinish(store, operation)}`);
  const { scan, tip, draft } = await worktree.draft();
  const { found } = await findOwnEdits(store, worktree, { scanned: true, adopt: false }, run);
  const lacking = [...draft.leftOut].flatMap(([path, why]) =>
    UNVERSIONED_REASONS.some((each) => each === why) ? path : [],
  );
  worktree.updateRecord({ sharedEdit: found.at(-1)?.id, hasUnshared: lacking.length > 0 });
  // `setup` may read private files and has the network, so it never runs what nobody has approved.
  const changed = hasSetup ? await store.differences(tip, draft.tree) : [];
  const manifests = changed.flatMap(({ path }) => (MANIFEST.test(path) ? path : []));
  const words = (paths: string[]): string => pathWords(store.summarizePaths(paths));
  const notes = [
    lacking.length > 0 &&
      `The attempts begin without the room's changes to ${words(lacking)}, which no checkpoint can hold. Those stay in \`${store.paths.top}\`.`,
    manifests.length > 0 &&
      `\`setup\` ran without the uncommitted changes to ${words(manifests)}, so each attempt must install what they add.`,
  ].filter((note) => note !== false);
  return { ...(await saveFiles(store, scan, tip)), notes };
}

/** What `prepare` would put in this folder, which has no worktree now. */
async function filesLastSeen(store: ObjectStore, worktree: Worktree): Promise<SavedFiles | undefined> {
  const { phase, removed, restore, saved, start, tip: on = start } = worktree.record;
  const tree = phase === 'ready' && !removed ? lastScan(store)?.tree : restore;
  const files = saved ?? (tree ? { tree, on } : undefined);
  if (((await store.shared.resolve(refOf(store))) ?? on) === on) return files;
  // Once the record has the branch's new commit, only this says which one the files stand on.
  worktree.updateRecord({ saved: files });
  await worktree.tip();
  return files;
}

async function copyFolder(
  from: ObjectStore,
  id: string,
  record: RoomRecord,
  options: RepositoryOptions,
): Promise<void> {
  const { home, room, repository } = from.paths;
  await removeFolder(roomPath(home, id, ''));
  const to = storeOf(id, record, repository, options);
  await to.create();
  for (const name of HISTORY)
    if (existsSync(from.file(name)))
      await cp(from.file(name), to.file(name), { recursive: true, preserveTimestamps: true });
  for (const folder of OBJECTS.filter((name) => existsSync(from.file(name))))
    for (const path of await filesUnder(from.paths.folder, folder)) {
      await mkdir(dirname(to.file(path)), { recursive: true, mode: 0o700 });
      await link(from.file(path), to.file(path)).catch(() => copyFile(from.file(path), to.file(path)));
    }
  const setup = roomPath(home, room, 'setup.json');
  if (existsSync(setup)) await copyFile(setup, roomPath(home, id, 'setup.json'));
  await copyOutput(outputPath(home, room), outputPath(home, id));
  writeRecord(home, id, record);
  // A CLI's deny rules list what exists when it starts, which may be before the other attempts are prepared.
  await mkdir(to.paths.gitDir, { recursive: true });
}

async function copyOutput(from: string, to: string): Promise<void> {
  for (const [path, stats] of listOutput(from)?.files ?? []) {
    // A file that was linked or moved in needs an approval to be posted, which a copy would get around.
    if (stats.nlink > 1 || isOlderThanFolder(stats, from) || !(stats.mode & 0o400)) continue;
    const copy = join(to, relative(from, path));
    await mkdir(dirname(copy), { recursive: true, mode: 0o700 });
    await copyFile(path, copy);
  }
}
