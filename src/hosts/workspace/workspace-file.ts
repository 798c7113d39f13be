import { constants, existsSync, type Stats } from 'node:fs';
import { type FileHandle, realpath } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { openWithoutLinks } from '../../base/open-without-links.ts';
import { contains, resolveLinks } from '../../base/paths.ts';

/** An open file in a room's folder. `stats` are those of the handle, and `real` is where it was opened. */
export interface WorkspaceFile {
  handle: FileHandle;
  stats: Stats;
  /** The real path of the room's folder, or of its output folder. */
  folder: string;
  /** The full path as it was asked for, which may lead through links. */
  wanted: string;
  real: string;
  isOutput?: boolean;
}

export const IN_GIT = "is one of git's own files, which Roomful never passes on.";

/**
 * Opens a file for `use`, following links. Returns undefined if it does not exist. `folder` is a real path. A refusal
 * is an error whose message completes a sentence that starts with the file's name.
 */
export async function withWorkspaceFile<Result>(
  folder: string,
  path: string,
  use: (file: WorkspaceFile) => Promise<Result>,
): Promise<Result | undefined> {
  const wanted = resolve(folder, path);
  const real = await realpath(wanted).catch(() => undefined);
  // Judged by its spelling where it does not exist, so that the answer says nothing about files outside.
  if (!contains(folder, real ?? wanted)) throw new Error('is outside the workspace.');
  if (hasGitPart(relative(folder, wanted)) || (real && isInGit(folder, real))) throw new Error(IN_GIT);
  if (!real) return undefined;
  const handle = await openWithoutLinks(real, constants.O_RDONLY).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(`is not readable (${code}).`);
  });
  try {
    const stats = await handle.stat();
    if (!stats.isFile()) throw new Error('is not a file.');
    return await use({ handle, stats, folder, wanted, real });
  } finally {
    await handle.close();
  }
}

/** Does the same for a full path in the output folder, where no link is followed. */
export async function withOutputFile<Result>(
  folder: string,
  path: string,
  use: (file: WorkspaceFile) => Promise<Result>,
): Promise<Result | undefined> {
  const refusal = new Error('is a link, or behind one. Roomful follows none in the output folder.');
  if (resolveLinks(resolve(path)).links.length > 0) throw refusal;
  return withWorkspaceFile(folder, path, (file) =>
    file.real === file.wanted ? use({ ...file, isOutput: true }) : Promise.reject(refusal),
  );
}

/** Whether a file is in git's own folder, even under another name, as in a bare repository or a renamed `.git`. */
export function isInGit(folder: string, real: string): boolean {
  if (hasGitPart(relative(folder, real))) return true;
  for (let above = dirname(real); contains(folder, above) && above !== dirname(above); above = dirname(above)) {
    if (['HEAD', 'objects', 'refs'].every((name) => existsSync(join(above, name)))) return true;
  }
  return false;
}

function hasGitPart(path: string): boolean {
  return path.split(sep).some((part) => part.toLowerCase() === '.git');
}
