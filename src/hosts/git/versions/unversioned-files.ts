import { accessSync, constants, type Stats } from 'node:fs';
import { z } from 'zod';
import { UNVERSIONED_REASONS } from '../../../router/model/workspace.ts';
import { blockingFile, diskPath, forEachFile, hashOf, rootOf, stampOf, statOf } from '../file-system.ts';
import type { ObjectStore } from '../object-store.ts';
import { stampOfRepository } from '../submodules.ts';
import { disposableTest, type IgnoredFiles, ignoredRootFinder } from './ignored-files.ts';
import { MAX_VERSIONED_BYTES, pathsOverLimit } from './size-limits.ts';

/** A file or folder whose content no version holds. Its stamp changes when it does. */
export const unversionedSchema = z.object({ why: z.enum(UNVERSIONED_REASONS), stamp: z.string() });
type Unversioned = z.infer<typeof unversionedSchema>;

interface PreviousScan {
  unheld: Map<string, Unversioned>;
  ignored: IgnoredFiles;
}

/**
 * Splits changed paths into those that a version can hold (with no stats if they are gone) and those that it cannot.
 * `tracked` are in git, and `changed` in the last version. `uncovered` were ignored, under this name or another.
 */
export async function partitionChanges(
  store: ObjectStore,
  paths: Iterable<string>,
  { tracked, changed }: { tracked: Set<string>; changed: Set<string> },
  previous: PreviousScan,
): Promise<{ versioned: Map<string, Stats | undefined>; unheld: Map<string, Unversioned>; uncovered: Set<string> }> {
  const { top } = store.paths;
  const known = (path: string): boolean => tracked.has(path) || changed.has(path);
  const versioned = new Map<string, Stats | undefined>();
  const groups = new Map<string, { why: Unversioned['why']; stamps: string[] }>();
  const leaveOut = (root: string, why: Unversioned['why'], path: string, stats: Stats | undefined): void => {
    const group = groups.get(root) ?? { why, stamps: [] };
    group.stamps.push(`${path} ${stampOf(stats)}`);
    groups.set(root, group);
  };
  // A folder stays left out, or each scan would take in more of it, as if it were new.
  const heavy = new Set([...previous.unheld].flatMap(([root, { why }]) => (why === 'many' ? [root] : [])));
  const wasIgnored = ignoredRootFinder(top, previous.ignored, disposableTest(store));
  const uncovered = new Set<string>();
  const blocked = new Map<string, boolean>();
  await forEachFile(paths, (path) => {
    let stats: Stats | undefined;
    try {
      stats = blockingFile(top, path, blocked) ? undefined : statOf(top, path);
      if (stats?.isFile()) accessSync(diskPath(top, path), constants.R_OK);
    } catch {
      return leaveOut(path, 'unreadable', path, stats);
    }
    // A file that was moved onto one that a version holds is an edit of that one.
    const ignored = stats && (changed.has(path) ? rootOf(previous.ignored, path) : wasIgnored(path));
    if (ignored) uncovered.add(ignored);
    const heavyFolder = known(path) ? undefined : rootOf(heavy, path);
    if (ignored && !tracked.has(path)) leaveOut(changed.has(path) ? path : ignored, 'ignored', path, stats);
    else if (heavyFolder) leaveOut(heavyFolder, 'many', path, stats);
    // Git lists a nested repository as `name/`.
    else if (path.endsWith('/')) leaveOut(path, 'repository', path, stats);
    else if (REFUSED_BY_GIT.test(path)) leaveOut(path, 'unreadable', path, stats);
    else if (stats && stats.size > MAX_VERSIONED_BYTES) leaveOut(path, 'large', path, stats);
    else versioned.set(path, stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined);
  });

  const fresh = [...versioned].flatMap(([path, stats]) => (stats && !known(path) ? [{ path, size: stats.size }] : []));
  const roots = new Set(pathsOverLimit(fresh));
  await forEachFile(fresh, ({ path }) => {
    const root = rootOf(roots, path);
    if (!root) return;
    leaveOut(root, 'many', path, versioned.get(path));
    versioned.delete(path);
  });

  const unheld = new Map<string, Unversioned>();
  for (const [root, { why, stamps }] of [...groups].sort(([a], [b]) => (a < b ? -1 : 1)))
    unheld.set(root, { why, stamp: why === 'repository' ? await stampOfRepository(store, root) : hashOf(stamps) });
  return { versioned, unheld, uncovered };
}

const REFUSED_BY_GIT = /(?:^|[/\\])(?:\.git|git~1)[. ]*(?:[/\\:]|$)/i;
