import { chmodSync, existsSync, mkdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import { blockingFile, diskPath, forEachFile, identityOf, parentFolders, stampOf, statOf } from '../file-system.ts';
import { readJson, writeJson } from '../json-files.ts';
import { ABSENT, type ObjectStore, type TreeEntry } from '../object-store.ts';
import { bytesOf } from '../run-git.ts';

/** Holds files during a replacement. It is at the top of the checkout, as a rename cannot leave its file system. */
export const SWAP_FOLDER = '.roomful-undo';

export interface Replacement {
  /** `mark` is the `fingerprintOf` the file that is there now, from when it was read. */
  files: { path: string; entry: TreeEntry; mark: string }[];
  moves: [from: string, to: string][];
  /** A JSON file to save if, and only if, everything is replaced. */
  record?: { name: string; value: unknown };
}

/** The files are neither all replaced nor all as they were. */
export class PartlyReplaced extends Error {}

/**
 * Replaces files, all or none. All that needs space is written first, and the rest is renames, which are logged so
 * that a failure or a crash can reverse them.
 */
export async function replaceFiles(store: ObjectStore, replacement: Replacement): Promise<void> {
  const { top } = store.paths;
  const { record = { name: 'replaced.json', value: {} } } = replacement;
  try {
    const renames = await prepare(store, replacement);
    writeJson(store.file(NEXT_RECORD), record.value);
    writeJson(store.file(JOURNAL), renames);
    await forEachFile(renames, ({ from, to, mark }) => {
      if (fingerprintOf(top, from) !== mark || blockingFile(top, from) || blockingFile(top, to) || statOf(top, to))
        throw new Error(`${store.displayPath(from.startsWith(SWAP_FOLDER) ? to : from)} changed meanwhile. Try again.`);
      rename(top, from, to);
    });
    renameSync(store.file(NEXT_RECORD), store.file(record.name));
  } catch (error) {
    await recoverReplacement(store);
    throw error;
  }
  // The replacement is done even if the clean-up fails. The next call tries that again.
  await recoverReplacement(store).catch(() => {});
}

/** Reverses a replacement that was interrupted, or cleans up after a finished one. */
export async function recoverReplacement(store: ObjectStore): Promise<void> {
  const { top } = store.paths;
  const swap = swapFolderOf(store);
  const renames = readJson(store.file(JOURNAL), z.array(renameSchema));
  if (!renames && !existsSync(join(top, swap))) return;
  const done = !existsSync(store.file(NEXT_RECORD));
  try {
    // A file that someone has written since stays. The store has the one that it replaced.
    await forEachFile(done ? [] : (renames ?? []).toReversed(), ({ from, to, mark }) => {
      if (fingerprintOf(top, to) === mark && !statOf(top, from)) rename(top, to, from);
    });
  } catch (error) {
    throw new PartlyReplaced(
      `Only some files were replaced, and they could not be put back: ${messageOf(error)}. Nothing is lost. Mend that, and the next command puts them back.`,
    );
  }
  const emptied = (renames ?? []).map(({ from, to }) => (done ? from : to));
  await forEachFile(emptied, (path) => !path.startsWith(SWAP_FOLDER) && removeEmptyFolders(store, path));
  if (statOf(top, swap)) await rm(join(top, swap), { recursive: true });
  removeEmptyFolders(store, swap);
  for (const name of [JOURNAL, NEXT_RECORD]) rmSync(store.file(name), { force: true });
}

/** A string that tells whether a path still holds the very file that was seen. A rename keeps it. */
export function fingerprintOf(top: string, path: string): string {
  const stats = statOf(top, path);
  return stats?.isDirectory() ? String(stats.ino) : `${identityOf(stats)} ${stampOf(stats)}`;
}

const JOURNAL = 'replacing.json';
const NEXT_RECORD = 'replacing-record.json';
const renameSchema = z.object({ from: z.string(), to: z.string(), mark: z.string() });
type Rename = z.infer<typeof renameSchema>;

async function prepare(store: ObjectStore, { files, moves }: Replacement): Promise<Rename[]> {
  const { top } = store.paths;
  const swap = swapFolderOf(store);
  if (statOf(top, SWAP_FOLDER)?.isDirectory() === false) rmSync(join(top, SWAP_FOLDER));
  for (const name of ['old', 'new']) mkdirSync(join(top, swap, name), { recursive: true, mode: 0o700 });
  const coming = files.filter(({ entry }) => entry.mode !== ABSENT);
  await store.writeOut(
    join(top, swap, 'new'),
    coming.map(({ path, entry }) => [path, entry]),
  );
  const [out, folders, into]: [Rename[], Rename[], Rename[]] = [[], [], []];
  await forEachFile(files.entries(), ([n, { path, entry, mark }]) => {
    const now = blockingFile(top, path) ? undefined : statOf(top, path);
    const away = { from: path, to: `${swap}/old/${n}`, mark };
    // A folder that stands where a file is to go is moved once the files in it have been.
    if (now?.isDirectory()) folders.push(...(entry.mode === ABSENT ? [] : [away]));
    else if (now) out.push(away);
    if (entry.mode === ABSENT) return;
    const from = `${swap}/new/${path}`;
    // A private file must stay private.
    const permissions = [entry.permissions, now?.isFile() ? now.mode : undefined].find(
      (mode) => mode !== undefined && entry.mode === (mode & 0o100 ? '100755' : '100644'),
    );
    if (permissions !== undefined) chmodSync(diskPath(top, from), permissions & 0o777);
    into.push({ from, to: path, mark: fingerprintOf(top, from) });
  });
  const moved = moves.map(([from, to]) => ({ from, to, mark: fingerprintOf(top, from) }));
  return [...out, ...moved, ...folders, ...into];
}

/** A room's own swap folder, since rooms that work in place share the checkout. */
function swapFolderOf({ paths: { room } }: ObjectStore): string {
  return `${SWAP_FOLDER}/${room}`;
}

function rename(top: string, from: string, to: string): void {
  mkdirSync(diskPath(top, posix.dirname(to)), { recursive: true });
  renameSync(diskPath(top, from), diskPath(top, to));
}

/** Removes the folders that a path has left empty, but not the room's own. */
export function removeEmptyFolders({ paths: { top, repository } }: ObjectStore, path: string): void {
  if (blockingFile(top, path)) return;
  for (const folder of parentFolders(path).reverse()) {
    if (bytesOf(repository.prefix).startsWith(folder)) return;
    try {
      rmdirSync(diskPath(top, folder));
    } catch {
      return;
    }
  }
}
