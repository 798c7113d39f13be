import { existsSync, rmSync, statSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { z } from 'zod';
import { blockingFile, filesUnder, statOf } from '../file-system.ts';
import { readJson, writeJson } from '../json-files.ts';
import { entrySchema, isSame, NO_FILE, type ObjectStore, type TreeEntry } from '../object-store.ts';
import { beginWorkPeriod, endWorkPeriod } from '../versions/created-files.ts';
import { entryOnDisk } from '../versions/file-entries.ts';
import { endRoomsChange } from '../versions/own-edits.ts';
import { fingerprintOf, replaceFiles } from '../versions/replace-files.ts';
import { scanFiles, scanSchema, serializeScan } from '../versions/scan-files.ts';
import type { Worktree } from '../worktree.ts';
import { storeFile } from './save-files.ts';

/** Exists while the attempt's own files are out of place. Its time says when the check was last known to run. */
const JOURNAL = 'originals.json';
const TOUCH_MS = 200;

const entriesSchema = z.array(z.tuple([z.string(), entrySchema]));
const journalSchema = z.object({ before: scanSchema, own: entriesSchema, originals: entriesSchema });

/**
 * Runs a job with these files in place of the attempt's own, and then takes back all that it has changed. It runs in the
 * worktree itself, as what `setup` has installed may work at no other path.
 */
export async function withOriginals<Result>(
  store: ObjectStore,
  worktree: Worktree,
  originals: [string, TreeEntry][],
  job: () => Promise<Result>,
): Promise<Result> {
  const before = await beginWorkPeriod(store);
  const wanted = await withRoomMade(store, originals);
  const own: [string, TreeEntry][] = [];
  for (const path of wanted.keys()) {
    const entry = await storeFile(store, path, before.tree.length);
    if (!entry)
      throw new Error(
        `The check cannot run with the original tests, as ${store.displayPath(path)} is too large or unreadable. Remove it.`,
      );
    own.push([path, entry]);
  }
  writeJson(store.file(JOURNAL), { before: serializeScan(before), own, originals });
  const touching = setInterval(
    () => void utimes(store.file(JOURNAL), new Date(), new Date()).catch(() => {}),
    TOUCH_MS,
  );
  try {
    await put(store, wanted);
    return await job();
  } finally {
    clearInterval(touching);
    await putBack(store, Number.POSITIVE_INFINITY);
    endWorkPeriod(store);
    // What no version holds cannot be taken back, and is no person's edit.
    const { id } = await scanFiles(store);
    if (id !== before.id) await endRoomsChange(store, worktree, id);
  }
}

/** Puts the attempt's files back after a crash. What was written after the crash is a person's, and stays. */
export async function recoverOriginals(store: ObjectStore, worktree: Worktree): Promise<void> {
  const journal = store.file(JOURNAL);
  if (!existsSync(journal)) return;
  if (worktree.isReady) {
    const ended = statSync(journal).mtimeMs + 2 * TOUCH_MS;
    await putBack(store, ended);
    endWorkPeriod(store, Math.min(ended, Date.now()));
  }
  // With the worktree gone, the last scan has the attempt's own files.
  else if (!existsSync(store.paths.top)) rmSync(journal);
}

async function putBack(store: ObjectStore, writtenBefore: number): Promise<void> {
  const journal = readJson(store.file(JOURNAL), journalSchema);
  if (!journal) return;
  const { before, own } = journal;
  const { top } = store.paths;
  const isEarlier = (path: string): boolean => (statOf(top, path)?.ctimeMs ?? 0) < writtenBefore;
  const back = new Map(own);
  for (const [path, original] of journal.originals) {
    const now = isEarlier(path) ? original : await entryOnDisk(top, path, before.tree.length);
    if (!now || !isSame(now, original)) back.delete(path);
  }
  await put(store, back);
  const written = (await store.differences(before.tree, (await scanFiles(store)).tree)).filter(({ path }) =>
    isEarlier(path),
  );
  await put(
    store,
    new Map(written.map(({ path, from }) => [path, { ...from, permissions: before.permissions.get(path) }])),
  );
  await scanFiles(store);
  rmSync(store.file(JOURNAL));
}

/** Adds the removal of whatever stands in the way: a file or link in place of a folder, or the reverse. */
async function withRoomMade(
  { paths: { top } }: ObjectStore,
  files: [string, TreeEntry][],
): Promise<Map<string, TreeEntry>> {
  const inTheWay: string[][] = [];
  for (const [path, entry] of files) {
    if (isSame(entry, NO_FILE)) continue;
    const blocker = blockingFile(top, path);
    inTheWay.push(blocker ? [blocker] : statOf(top, path)?.isDirectory() ? await filesUnder(top, path) : []);
  }
  return new Map([...inTheWay.flat().map((path): [string, TreeEntry] => [path, NO_FILE]), ...files]);
}

async function put(store: ObjectStore, entries: Map<string, TreeEntry>): Promise<void> {
  const { top } = store.paths;
  const files = [...entries].map(([path, entry]) => ({
    path,
    entry,
    mark: blockingFile(top, path) ? '' : fingerprintOf(top, path),
  }));
  if (files.length > 0) await replaceFiles(store, { files, moves: [] });
}
