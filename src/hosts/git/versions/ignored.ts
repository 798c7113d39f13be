import { readdir } from 'node:fs/promises';
import { foldersOf, forEachFile, identityOf, onDisk, rootOf, statOf } from '../disk.ts';
import type { Entry, Store } from '../store.ts';

/** Ignored files and folders, each with its identity, by which it is known after a rename. */
export type Ignored = Map<string, string>;

/** Every look pays for these, and a folder of dependencies has far more. */
const INSIDE = { entries: 1000, inOneFolder: 200 };

/** These paths, and as much of what is in them as is quick to list, the outermost first. */
export async function identify(top: string, roots: string[]): Promise<Ignored> {
  const paths = [...roots];
  for (const folder of paths) {
    if (paths.length >= roots.length + INSIDE.entries) break;
    if (!folder.endsWith('/')) continue;
    const entries = await readdir(onDisk(top, folder), { encoding: 'latin1', withFileTypes: true }).catch(() => []);
    if (entries.length <= INSIDE.inOneFolder)
      paths.push(...entries.map((entry) => `${folder}${entry.name}${entry.isDirectory() ? '/' : ''}`));
  }
  const ignored: Ignored = new Map();
  await forEachFile(paths, (path) => {
    try {
      const stats = statOf(top, path);
      if (stats) ignored.set(path, identityOf(stats));
    } catch {
      // In a folder that cannot be entered, and so cannot be moved from.
    }
  });
  return ignored;
}

/** Finds the file or folder that was ignored, under this name or before it was moved, and that a path is in. */
export function ignoredRootFinder(top: string, ignored: Ignored): (path: string) => string | undefined {
  const identities = new Set(ignored.values());
  const seen = new Map<string, boolean>();
  const wasMoved = (path: string): boolean => {
    const stats = seen.has(path) ? undefined : statOf(top, path);
    if (!seen.has(path)) seen.set(path, stats !== undefined && identities.has(identityOf(stats)));
    return seen.get(path) === true;
  };
  return (path) =>
    ignored.size > 0 ? (rootOf(ignored, path) ?? [...foldersOf(path), path].find(wasMoved)) : undefined;
}

/**
 * The files that git ignores and does not track: of the last version, or of `files`. A version keeps these as they
 * were, so that a new rule alone changes nothing.
 */
export async function frozenFiles(
  store: Store,
  tracked: { has(path: string): boolean },
  files?: [string, Entry][],
): Promise<Set<string>> {
  const git = files ? await store.spareIndex(store.files, undefined, files) : store.files;
  const ignored = await git.list(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']);
  return new Set(ignored.filter((path) => !tracked.has(path)));
}
