import { createHash } from 'node:crypto';
import { lstatSync, type Stats } from 'node:fs';
import { chmod, readdir, rm } from 'node:fs/promises';
import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { bytesOf } from './run-git.ts';

/** Converts a path that git listed for `node:fs`. A folder's last slash is dropped, as it would follow a link. */
export function diskPath(top: string, path: string): Buffer {
  return Buffer.from(`${bytesOf(top)}/${path.replace(/\/$/, '')}`, 'latin1');
}

/** The `lstat` of a path. Undefined if it is missing, also where a file stands in place of one of its folders. */
export function statOf(top: string, path: string): Stats | undefined {
  try {
    return lstatSync(diskPath(top, path), { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** An id of a file or folder that survives a rename. It includes a time, as an inode number is soon used again. */
export function identityOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.birthtimeMs || stats.mtimeMs}` : '';
}

/** A string that changes when a file is written. */
export function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.size} ${stats.mtimeMs}` : '';
}

export function hashOf(value: unknown): string {
  return createHash('sha1').update(JSON.stringify(value)).digest('hex');
}

/** The folders above a path, outermost first, each with a slash at its end. */
export function parentFolders(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.indexOf('/'); end > 0 && end < path.length - 1; end = path.indexOf('/', end + 1))
    folders.push(path.slice(0, end + 1));
  return folders;
}

/** Finds the member of `roots` that is this path, or a folder above it. */
export function rootOf(roots: { has(path: string): boolean; size: number }, path: string): string | undefined {
  return roots.size === 0 ? undefined : [...parentFolders(path), path].find((each) => roots.has(each));
}

/** The file or link that stands where one of a path's folders should be. */
export function blockingFile(top: string, path: string, known = new Map<string, boolean>()): string | undefined {
  for (const folder of parentFolders(path)) {
    const blocks = known.get(folder) ?? statOf(top, folder)?.isDirectory() === false;
    known.set(folder, blocks);
    if (blocks) return folder.slice(0, -1);
  }
  return undefined;
}

/** Loops over many files, and lets the event loop run now and then. */
export async function forEachFile<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let count = 0;
  for (const item of items) {
    if (++count % 500 === 0) await setImmediate();
    visit(item);
  }
}

export async function filesUnder(top: string, folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of await readdir(diskPath(top, folder), { encoding: 'latin1', withFileTypes: true })) {
    const path = posix.join(folder, entry.name);
    found.push(entry.isDirectory() ? await filesUnder(top, path) : [path]);
  }
  return found.flat();
}

/** Removes a folder, first making it writable: some tools, such as Go, leave folders read-only. */
export async function removeFolder(folder: string): Promise<void> {
  const makeWritable = async (path: string): Promise<void> => {
    await chmod(diskPath(folder, path), 0o700);
    for (const entry of await readdir(diskPath(folder, path), { encoding: 'latin1', withFileTypes: true }))
      if (entry.isDirectory()) await makeWritable(`${path}/${entry.name}`);
  };
  if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) await makeWritable('.');
  await rm(folder, { recursive: true, force: true });
}
