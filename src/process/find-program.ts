import { delimiter, isAbsolute, resolve } from 'node:path';
import which from 'which';

/** The absolute folders of a PATH. A relative entry would let a workspace supply a program. */
export function foldersOnPath(path = ''): string[] {
  return [...new Set(path.split(delimiter))].filter((folder) => isAbsolute(folder));
}

export function findProgram(name: string, path: string | undefined): string | undefined {
  const folders = foldersOnPath(path).join(delimiter);
  // Given an empty path, `which` would search the current folder.
  return (folders && which.sync(name, { path: folders, nothrow: true })) || undefined;
}

export function isExecutable(path: string): boolean {
  return which.sync(resolve(path), { nothrow: true }) !== null;
}
