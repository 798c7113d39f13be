import { readdir } from 'node:fs/promises';
import { z } from 'zod';
import { diskPath, forEachFile, identityOf, parentFolders, rootOf, statOf } from '../file-system.ts';
import { readJson, writeJson } from '../json-files.ts';
import type { ObjectStore, TreeEntry } from '../object-store.ts';

/** Ignored files and folders, each with its identity, by which it is known after a rename. */
export type IgnoredFiles = Map<string, string>;

/** Every look pays for these, and a folder of dependencies has far more. */
const INSIDE = { entries: 1000, inOneFolder: 200 };

/** These paths, and as much of what is in them as is quick to list, the outermost first. */
export async function identifyIgnored(top: string, roots: string[]): Promise<IgnoredFiles> {
  const paths = [...roots];
  for (const folder of paths) {
    if (paths.length >= roots.length + INSIDE.entries) break;
    if (!folder.endsWith('/')) continue;
    const entries = await readdir(diskPath(top, folder), { encoding: 'latin1', withFileTypes: true }).catch(() => []);
    if (entries.length <= INSIDE.inOneFolder)
      paths.push(...entries.map((entry) => `${folder}${entry.name}${entry.isDirectory() ? '/' : ''}`));
  }
  const ignored: IgnoredFiles = new Map();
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

/**
 * Finds the file or folder that was ignored, under this name or before it was moved, and that a path is in. What is
 * `disposable` is not followed through a move.
 */
export function ignoredRootFinder(
  top: string,
  ignored: IgnoredFiles,
  disposable: (path: string) => boolean = () => false,
): (path: string) => string | undefined {
  const oldNames = new Map([...ignored].map(([path, identity]) => [identity, path]));
  const seen = new Map<string, boolean>();
  const wasMoved = (path: string): boolean => {
    if (!seen.has(path)) {
      const identity = identityOf(statOf(top, path));
      const old = identity ? oldNames.get(identity) : undefined;
      // With both names there, it is a hard link.
      seen.set(path, old !== undefined && !disposable(old) && identityOf(statOf(top, old)) !== identity);
    }
    return seen.get(path) === true;
  };
  return (path) =>
    ignored.size > 0 ? (rootOf(ignored, path) ?? [...parentFolders(path), path].find(wasMoved)) : undefined;
}

const OWN = 'own-ignored.json';
const OWN_KEPT = 5000;
const CACHES = /(?:^|\/)(?:[^/]*cache[^/]*|\.?coverage|\.DS_Store|[^/]*\.(?:sw[op]|pyc|tsbuildinfo))\/?$/;

/** Whether an ignored path is a cache, or was made by the room's own turns. Nobody misses those. */
export function disposableTest(store: ObjectStore): (path: string) => boolean {
  const own = new Set(readJson(store.file(OWN), z.array(z.string())));
  return (path) => CACHES.test(path) || rootOf(own, path) !== undefined;
}

export function recordOwnIgnored(store: ObjectStore, paths: string[]): void {
  if (paths.length === 0) return;
  const earlier = readJson(store.file(OWN), z.array(z.string())) ?? [];
  writeJson(store.file(OWN), [...new Set([...earlier, ...paths])].slice(-OWN_KEPT));
}

/**
 * The files that git ignores and does not track: of the last version, or of `files`. A version keeps these as they
 * were, so that a new rule alone changes nothing.
 */
export async function frozenFiles(
  store: ObjectStore,
  tracked: { has(path: string): boolean },
  files?: [string, TreeEntry][],
): Promise<Set<string>> {
  const git = files ? await store.temporaryIndex(store.files, undefined, files) : store.files;
  const ignored = await git.list(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']);
  return new Set(ignored.filter((path) => !tracked.has(path)));
}
