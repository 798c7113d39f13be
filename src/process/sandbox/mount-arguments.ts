import {
  closeSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { dirname, relative, sep } from 'node:path';
import { isFolder } from '../../base/paths.ts';
import { isShown, type MountMode, type MountTable } from './mount-table.ts';
import type { Mount } from './sandbox.ts';

/** Bubblewrap's arguments for a mount table. `placeholder` is the file that is shown in place of a hidden one. */
export function mountArguments(table: MountTable, placeholder: string): string[] {
  const args = ['--dev', '/dev', '--proc', '/proc', '--tmpfs', '/tmp', '--tmpfs', '/var/tmp'];
  const emptied: string[] = [];
  const pinned = new Set<string>();
  for (const mount of table.mounts) {
    const { mode, path } = mount;
    const above = table.parentMode(mount);
    if (mode === 'hide' ? !isShown(above) || !existsSync(path) : isRepeat(mount, above)) continue;
    // Renaming a folder around a mount would leave its files unprotected at the next start.
    for (const folder of above === 'write' ? foldersBetween(table.mountAt(dirname(path))?.path ?? '', path) : []) {
      if (!pinned.has(folder)) args.push('--bind', folder, folder);
      pinned.add(folder);
    }
    inPrivateFolder(table, path, removeLink);
    const source = 'source' in mount ? mount.source : path;
    if (mode !== 'hide') args.push(mode === 'read' ? '--ro-bind' : '--bind', source, path);
    else if (!isFolder(path)) args.push('--ro-bind', placeholder, path);
    else {
      args.push('--tmpfs', path);
      emptied.push(path);
    }
  }
  for (const link of table.links) {
    const target = readlinkSync(link);
    if (!inPrivateFolder(table, link, (path) => makeLink(target, path))) args.push('--symlink', target, link);
  }
  return [...args, ...[...emptied, '/'].flatMap((path) => ['--remount-ro', path])];
}

function isRepeat(mount: Mount, above: MountMode): boolean {
  return mount.mode === 'read' && above === 'read' && !('source' in mount);
}

function foldersBetween(top: string, path: string): string[] {
  const folder = dirname(path);
  return folder === top ? [] : [...foldersBetween(top, folder), folder];
}

/**
 * If `path` lies in a private home, makes the folders on the way there and calls `use` with it. Agents write that home,
 * so each folder is opened, never named: no link of theirs can lead the bot or bubblewrap out of it.
 */
function inPrivateFolder(table: MountTable, path: string, use: (path: string) => void): boolean {
  const home = table.mountAt(dirname(path));
  if (!home || !('source' in home)) return false;
  const names = relative(home.path, path).split(sep);
  let folder = openSync(home.source, constants.O_DIRECTORY);
  try {
    for (const name of names.slice(0, -1)) {
      const next = `/proc/self/fd/${folder}/${name}`;
      const found = lstatSync(next, { throwIfNoEntry: false });
      if (found && !found.isDirectory()) unlinkSync(next);
      if (!found?.isDirectory()) mkdirSync(next);
      const outer = folder;
      folder = openSync(next, constants.O_DIRECTORY | constants.O_NOFOLLOW);
      closeSync(outer);
    }
    use(`/proc/self/fd/${folder}/${names.at(-1)}`);
  } finally {
    closeSync(folder);
  }
  return true;
}

function removeLink(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) unlinkSync(path);
}

function makeLink(target: string, path: string): void {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (found && (found.isDirectory() || (found.isSymbolicLink() && readlinkSync(path) === target))) return;
  if (found) unlinkSync(path);
  symlinkSync(target, path);
}
