import { lstatSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { resolveLinks } from '../../base/paths.ts';
import { isOrdinaryFile } from './ordinary-files.ts';

/** Holds the path of the room's output folder, in an agent's environment. */
export const OUTPUT_VARIABLE = 'ROOMFUL_OUTPUT';

/** Matches that variable at the start of a path. To zsh, `$NAME:h` and `$NAME[1]` are something else. */
export const STARTS_WITH_OUTPUT = /^\$(?:ROOMFUL_OUTPUT|\{ROOMFUL_OUTPUT\})(?=[/"]|$)/;

/** Where a room's agents put results that are not part of the workspace. */
export interface OutputFolder {
  /** A real path. */
  path: string;
  /** What must not be written there, because a hard link could carry the change elsewhere. It may be the whole folder. */
  locked: string[];
}

/** Whether a full path is the output folder or lies in it, with no link of either kind. It need not exist. */
export function isInOutput(folder: string, path: string): boolean {
  if (!isAbsolute(path) || !isOrdinaryFile(folder, path) || resolveLinks(resolve(path)).links.length > 0) return false;
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return !stats || stats.isDirectory() || (stats.isFile() && stats.nlink === 1);
}

export function areInOutput(folder: OutputFolder | undefined, paths: string[] = []): boolean {
  return folder !== undefined && paths.length > 0 && paths.every((path) => isInOutput(folder.path, path));
}
