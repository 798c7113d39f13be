import { readdir } from 'node:fs/promises';
import { z } from 'zod';
import { diskPath, forEachFile, identityOf, parentFolders, rootOf, statOf } from '../file-system.ts';
import { readJson, writeJson } from '../json-files.ts';
import type { ObjectStore, TreeEntry } from '../object-store.ts';

/** Ignored files and folders, each with its identity, by which it is known after a rename. */
export type IgnoredFiles = Map<string, string>;

/** How much of the ignored folders to list. Every scan pays for this, and a folder of dependencies has far more. */
const MAX_LISTED = { entries: 1000, inOneFolder: 200 };

/** Identifies these paths, and as much of their contents as is quick to list, the outermost first. */
export async function identifyIgnored(top: string, roots: string[]): Promise<IgnoredFiles> {
  const paths = [...roots];
  for (const folder of paths) {
    if (paths.length >= roots.length + MAX_LISTED.entries) break;
    if (!folder.endsWith('/')) continue;
    const entries = await readdir(diskPath(top, folder), { encoding: 'latin1', withFileTypes: true }).catch(() => []);
    if (entries.length <= MAX_LISTED.inOneFolder)
      paths.push(...entries.map((entry) => `${folder}${entry.name}${entry.isDirectory() ? '/' : ''}`));
  }
  const ignored: IgnoredFiles = new Map();
  await forEachFile(paths, (path) => {
    try {
      const stats = statOf(top, path);
      if (stats) ignored.set(path, identityOf(stats));
    } catch {
      // The path is in a folder that cannot be entered, so it cannot be moved either.
    }
  });
  return ignored;
}

/**
 * Returns a function that finds the ignored file or folder that a path is in, under its present name or one from before
 * a move. What is `disposable` is not followed through a move.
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

const OWN_IGNORED = 'own-ignored.json';
const MAX_OWN_IGNORED = 5000;
const CACHES = /(?:^|\/)(?:[^/]*cache[^/]*|\.?coverage|\.DS_Store|[^/]*\.(?:sw[op]|pyc|tsbuildinfo))\/?$/;

/** Returns a test for ignored paths that nobody would miss: caches, and what the room's own turns made. */
export function disposableTest(store: ObjectStore): (path: string) => boolean {
  const own = new Set(readJson(store.file(OWN_IGNORED), z.array(z.string())));
  return (path) => CACHES.test(path) || rootOf(own, path) !== undefined;
}

export function recordOwnIgnored(store: ObjectStore, paths: string[]): void {
  if (paths.length === 0) return;
  const earlier = readJson(store.file(OWN_IGNORED), z.array(z.string())) ?? [];
  writeJson(store.file(OWN_IGNORED), [...new Set([...earlier, ...paths])].slice(-MAX_OWN_IGNORED));
}

/**
 * Lists the files that git ignores and does not track, of the last version or of `files`. A version keeps these as they
 * were, so that a new ignore rule alone changes nothing.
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
