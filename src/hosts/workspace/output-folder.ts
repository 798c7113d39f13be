import { lstatSync, mkdirSync, readdirSync, rmSync, type Stats } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { isAbsolute, join, resolve } from 'node:path';
import { type OutputFolder, STARTS_WITH_OUTPUT } from '../../agents/permissions/output-files.ts';
import { contains, realPath } from '../../base/paths.ts';
import { roomPath } from '../room-path.ts';

/** Every turn waits for the search, and each locked path is a mount. */
const MOST = { entries: 20_000, locked: 100 };

export function outputPath(home: string, room: string): string {
  return roomPath(realPath(home), room, 'output');
}

/** Describes a room's output folder, which need not exist yet. */
export function outputFolderOf(home: string, room: string): OutputFolder {
  const path = outputPath(home, room);
  const listing = listOutput(path);
  if (!listing) return { path, locked: [path] };
  const linked = [...listing.files].flatMap(([file, { nlink }]) => (nlink > 1 ? file : []));
  const locked = [...linked, ...listing.closed].sort();
  return { path, locked: locked.length > MOST.locked ? [path] : locked };
}

/**
 * Makes the folder, also where an agent with no sandbox has put a link in its place. Returns a function that says whether
 * it has been removed or replaced since, which a sandbox's mount does not follow.
 */
export function makeOutputFolder(path: string): () => boolean {
  if (!isRealFolder(path)) rmSync(path, { force: true });
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const identify = (): string => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.birthtimeMs}`;
  };
  const made = identify();
  return () => identify() !== made;
}

/** Whether a file was moved into the folder from elsewhere, as far as creation times show. */
export function isOlderThanFolder(file: Stats, folder: string): boolean {
  const { birthtimeMs, ctimeMs } = lstatSync(folder);
  // Where the system gives no creation time, Node gives that of the last change.
  return birthtimeMs !== ctimeMs && file.birthtimeMs < birthtimeMs;
}

export async function removeUnusedOutput(home: string, room: string): Promise<void> {
  // This fails for a folder that has anything in it.
  await rmdir(outputPath(home, room)).catch(() => {});
}

/**
 * Gives the full path that an agent means by `written`, and whether that is in the output folder. A relative path is the
 * workspace's, unless only the output folder has it. `workspace` is called only if it is needed.
 */
export function locateFile(
  written: string,
  output: string,
  workspace: () => string,
): { path: string; isOutput: boolean } {
  const path = written.replace(STARTS_WITH_OUTPUT, () => output);
  if (isAbsolute(path)) return { path, isOutput: contains(output, path) };
  const inOutput = resolve(output, path);
  const isOutput = contains(output, inOutput) && !isThere(resolve(workspace(), path)) && isThere(inOutput);
  return { path: isOutput ? inOutput : path, isOutput };
}

/** Lists the folder's files, and the folders that cannot be searched. Undefined if there are too many. */
export function listOutput(top: string): { files: Map<string, Stats>; closed: string[] } | undefined {
  const [folders, files, closed] = [isRealFolder(top) ? [top] : [], new Map<string, Stats>(), [] as string[]];
  let seen = 0;
  for (const folder of folders) {
    try {
      const names = readdirSync(folder);
      seen += names.length;
      if (seen > MOST.entries) return undefined;
      for (const path of names.map((name) => join(folder, name))) {
        const stats = lstatSync(path, { throwIfNoEntry: false });
        if (stats?.isDirectory()) folders.push(path);
        else if (stats?.isFile()) files.set(path, stats);
      }
    } catch {
      // An agent can close a folder, and open it again in its next turn.
      closed.push(folder);
    }
  }
  return { files, closed };
}

function isRealFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

function isThere(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}
