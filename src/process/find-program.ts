import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

/** The folders of a PATH. A relative entry would let a workspace supply a program. */
export function foldersOnPath(path = ''): string[] {
  return [...new Set(path.split(delimiter))].filter((folder) => isAbsolute(folder));
}

export function findProgram(name: string, path: string | undefined): string | undefined {
  return foldersOnPath(path)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
