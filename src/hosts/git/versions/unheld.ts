import { accessSync, constants, type Stats } from 'node:fs';
import { z } from 'zod';
import { UNHELD } from '../../../router/workspace.ts';
import { blockerOf, forEachFile, hashOf, onDisk, rootOf, stampOf, statOf } from '../disk.ts';
import type { Store } from '../store.ts';
import { stampOfRepository } from '../submodules.ts';
import { disposableIn, type Ignored, ignoredRootFinder } from './ignored.ts';
import { FILE_BYTES, heaviest } from './limits.ts';

/** A file or folder whose content no version holds. Its stamp changes when it does. */
export const unheldSchema = z.object({ why: z.enum(UNHELD), stamp: z.string() });
export type Unheld = z.infer<typeof unheldSchema>;

/** What an earlier look knew. */
export interface Earlier {
  unheld: Map<string, Unheld>;
  ignored: Ignored;
}

/**
 * Parts changed paths into those that a version can hold, with no stats if they are gone, and those that it cannot.
 * Git has the `tracked` ones, and the last version those that have `changed`. `uncovered` were ignored, under this name or another.
 */
export async function sift(
  store: Store,
  paths: Iterable<string>,
  { tracked, changed }: { tracked: Set<string>; changed: Set<string> },
  earlier: Earlier,
): Promise<{ held: Map<string, Stats | undefined>; unheld: Map<string, Unheld>; uncovered: Set<string> }> {
  const { top } = store.place;
  const known = (path: string): boolean => tracked.has(path) || changed.has(path);
  const held = new Map<string, Stats | undefined>();
  const groups = new Map<string, { why: Unheld['why']; stamps: string[] }>();
  const leaveOut = (root: string, why: Unheld['why'], path: string, stats: Stats | undefined): void => {
    const group = groups.get(root) ?? { why, stamps: [] };
    group.stamps.push(`${path} ${stampOf(stats)}`);
    groups.set(root, group);
  };
  // Or each look would take in more of a folder, as if it were new.
  const heavy = new Set([...earlier.unheld].flatMap(([root, { why }]) => (why === 'many' ? [root] : [])));
  const wasIgnored = ignoredRootFinder(top, earlier.ignored, disposableIn(store));
  const uncovered = new Set<string>();
  const blocked = new Map<string, boolean>();
  await forEachFile(paths, (path) => {
    let stats: Stats | undefined;
    try {
      stats = blockerOf(top, path, blocked) ? undefined : statOf(top, path);
      if (stats?.isFile()) accessSync(onDisk(top, path), constants.R_OK);
    } catch {
      return leaveOut(path, 'unreadable', path, stats);
    }
    // A file that was moved onto one that a version holds is an edit of that one.
    const ignored = stats && (changed.has(path) ? rootOf(earlier.ignored, path) : wasIgnored(path));
    if (ignored) uncovered.add(ignored);
    const crowded = known(path) ? undefined : rootOf(heavy, path);
    if (ignored && !tracked.has(path)) leaveOut(changed.has(path) ? path : ignored, 'ignored', path, stats);
    else if (crowded) leaveOut(crowded, 'many', path, stats);
    // Git lists a nested repository as `name/`.
    else if (path.endsWith('/')) leaveOut(path, 'repository', path, stats);
    else if (REFUSED_BY_GIT.test(path)) leaveOut(path, 'unreadable', path, stats);
    else if (stats && stats.size > FILE_BYTES) leaveOut(path, 'large', path, stats);
    else held.set(path, stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined);
  });

  const fresh = [...held].flatMap(([path, stats]) => (stats && !known(path) ? [{ path, size: stats.size }] : []));
  const roots = new Set(heaviest(fresh));
  await forEachFile(fresh, ({ path }) => {
    const root = rootOf(roots, path);
    if (!root) return;
    leaveOut(root, 'many', path, held.get(path));
    held.delete(path);
  });

  const unheld = new Map<string, Unheld>();
  for (const [root, { why, stamps }] of [...groups].sort(([a], [b]) => (a < b ? -1 : 1)))
    unheld.set(root, { why, stamp: why === 'repository' ? await stampOfRepository(store, root) : hashOf(stamps) });
  return { held, unheld, uncovered };
}

const REFUSED_BY_GIT = /(?:^|[/\\])(?:\.git|git~1)[. ]*(?:[/\\:]|$)/i;
