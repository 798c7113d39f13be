import { lstatSync } from 'node:fs';
import { chmod, readdir, rm } from 'node:fs/promises';
import { posix } from 'node:path';
import { bytesOf } from './git.ts';

/** A path that git listed, for `node:fs`. */
export function onDisk(top: string, path: string): Buffer {
  return Buffer.from(`${bytesOf(top)}/${path}`, 'latin1');
}

/** The file or link that stands where one of a path's folders should be. */
export function blockerOf(top: string, path: string, known = new Map<string, boolean>()): string | undefined {
  for (let end = path.indexOf('/'); end > 0; end = path.indexOf('/', end + 1)) {
    const folder = path.slice(0, end);
    const blocks =
      known.get(folder) ?? lstatSync(onDisk(top, folder), { throwIfNoEntry: false })?.isDirectory() === false;
    known.set(folder, blocks);
    if (blocks) return folder;
  }
  return undefined;
}

export async function filesUnder(top: string, folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const name of await readdir(onDisk(top, folder), 'latin1')) {
    const path = posix.join(folder, name);
    found.push(lstatSync(onDisk(top, path)).isDirectory() ? await filesUnder(top, path) : [path]);
  }
  return found.flat();
}

/** Some tools, such as Go, leave folders read-only, and nothing in those can be removed. */
export async function removeFolder(folder: string): Promise<void> {
  const unlock = async (path: string): Promise<void> => {
    if (!lstatSync(onDisk(folder, path)).isDirectory()) return;
    await chmod(onDisk(folder, path), 0o700);
    for (const name of await readdir(onDisk(folder, path), 'latin1')) await unlock(`${path}/${name}`);
  };
  if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) await unlock('.');
  await rm(folder, { recursive: true, force: true });
}
