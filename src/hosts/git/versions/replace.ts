import { chmodSync, existsSync, mkdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import { blockerOf, foldersOf, forEachFile, identityOf, onDisk, stampOf, statOf } from '../disk.ts';
import { bytesOf } from '../git.ts';
import { readJson, writeJson } from '../record.ts';
import { ABSENT, type Entry, type Store } from '../store.ts';

/** At the top of the files, because a rename cannot leave its file system. */
export const SWAP_FOLDER = '.roomful-undo';

export interface Replacement {
  /** `mark` is what `markOf` gave when the file now there was read. */
  files: { path: string; entry: Entry; mark: string }[];
  moves: [from: string, to: string][];
  /** Saved if, and only if, everything is replaced. */
  record?: { name: string; value: unknown };
}

/** The files are neither all replaced nor all as they were. */
export class HalfDone extends Error {}

/**
 * Replaces files, all or none. All that needs space is written first, and the rest is renames, which are logged so
 * that a failure or a crash can reverse them.
 */
export async function replaceFiles(store: Store, replacement: Replacement): Promise<void> {
  const { top } = store.place;
  const { record = { name: 'replaced.json', value: {} } } = replacement;
  try {
    const renames = await prepare(store, replacement);
    writeJson(store.file(NEXT_RECORD), record.value);
    writeJson(store.file(JOURNAL), renames);
    await forEachFile(renames, ({ from, to, mark }) => {
      if (markOf(top, from) !== mark || blockerOf(top, from) || blockerOf(top, to) || statOf(top, to))
        throw new Error(`${store.nameOf(from.startsWith(SWAP_FOLDER) ? to : from)} changed meanwhile. Try again.`);
      rename(top, from, to);
    });
    renameSync(store.file(NEXT_RECORD), store.file(record.name));
  } catch (error) {
    await recover(store);
    throw error;
  }
  // It is done, whatever is left to clear away. The next call tries again.
  await recover(store).catch(() => {});
}

/** Reverses a replacement that was cut off, or clears up after one that was done. */
export async function recover(store: Store): Promise<void> {
  const { top } = store.place;
  const swap = swapFolderOf(store);
  const renames = readJson(store.file(JOURNAL), z.array(renameSchema));
  if (!renames && !existsSync(join(top, swap))) return;
  const done = !existsSync(store.file(NEXT_RECORD));
  try {
    // A file that someone has written since stays. The store has the one that it replaced.
    await forEachFile(done ? [] : (renames ?? []).toReversed(), ({ from, to, mark }) => {
      if (markOf(top, to) === mark && !statOf(top, from)) rename(top, to, from);
    });
  } catch (error) {
    throw new HalfDone(
      `Only some files were replaced, and they could not be put back: ${messageOf(error)}. Nothing is lost. Mend that, and the next command puts them back.`,
    );
  }
  const emptied = (renames ?? []).map(({ from, to }) => (done ? from : to));
  await forEachFile(emptied, (path) => !path.startsWith(SWAP_FOLDER) && prune(store, path));
  if (statOf(top, swap)) await rm(join(top, swap), { recursive: true });
  prune(store, swap);
  for (const name of [JOURNAL, NEXT_RECORD]) rmSync(store.file(name), { force: true });
}

/** Tells whether a path still holds the very file that was seen. A rename keeps it. */
export function markOf(top: string, path: string): string {
  const stats = statOf(top, path);
  return stats?.isDirectory() ? String(stats.ino) : `${identityOf(stats)} ${stampOf(stats)}`;
}

const JOURNAL = 'replacing.json';
const NEXT_RECORD = 'replacing-record.json';
const renameSchema = z.object({ from: z.string(), to: z.string(), mark: z.string() });
type Rename = z.infer<typeof renameSchema>;

async function prepare(store: Store, { files, moves }: Replacement): Promise<Rename[]> {
  const { top } = store.place;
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
    const now = blockerOf(top, path) ? undefined : statOf(top, path);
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
    if (permissions !== undefined) chmodSync(onDisk(top, from), permissions & 0o777);
    into.push({ from, to: path, mark: markOf(top, from) });
  });
  const moved = moves.map(([from, to]) => ({ from, to, mark: markOf(top, from) }));
  return [...out, ...moved, ...folders, ...into];
}

/** Rooms that work in place share the top. */
function swapFolderOf({ place: { room } }: Store): string {
  return `${SWAP_FOLDER}/${room}`;
}

function rename(top: string, from: string, to: string): void {
  mkdirSync(onDisk(top, posix.dirname(to)), { recursive: true });
  renameSync(onDisk(top, from), onDisk(top, to));
}

/** Removes the folders that a path has left empty, but not the room's own. */
export function prune({ place: { top, repository } }: Store, path: string): void {
  if (blockerOf(top, path)) return;
  for (const folder of foldersOf(path).reverse()) {
    if (bytesOf(repository.prefix).startsWith(folder)) return;
    try {
      rmdirSync(onDisk(top, folder));
    } catch {
      return;
    }
  }
}
