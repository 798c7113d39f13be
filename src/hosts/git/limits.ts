import { accessSync, constants, lstatSync, type Stats } from 'node:fs';
import { blockerOf, onDisk } from './disk.ts';

/** A larger file is left out of versions. */
export const FILE_BYTES = 50 * 2 ** 20;
/** What one look takes in of files that git does not track. Past either, the heaviest folders are left out. */
const NEW_FILES = 5000;
const NEW_BYTES = 200 * 2 ** 20;

export interface Candidate {
  path: string;
  /** Absent if it has been deleted. */
  stats?: Stats;
}

/** Parts the paths into those that a version can hold and those it cannot. Git lists a nested repository as `name/`. */
export function sift(top: string, paths: Iterable<string>): { taken: Candidate[]; omitted: string[] } {
  const taken: Candidate[] = [];
  const omitted: string[] = [];
  const folders = new Map<string, boolean>();
  for (const path of paths) {
    try {
      const stats = blockerOf(top, path, folders) ? undefined : lstatSync(onDisk(top, path), { throwIfNoEntry: false });
      if (stats?.isFile()) accessSync(onDisk(top, path), constants.R_OK);
      if (path.endsWith('/') || (stats && stats.size > FILE_BYTES)) omitted.push(path);
      else taken.push({ path, stats: stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined });
    } catch {
      omitted.push(path);
    }
  }
  return { taken, omitted };
}

export function isTooMuch(files: Candidate[]): boolean {
  return files.length > NEW_FILES || files.reduce((sum, { stats }) => sum + (stats?.size ?? 0), 0) > NEW_BYTES;
}

/** What to leave out, so that the rest is within the limits. */
export function heaviest(files: Candidate[]): string[] {
  const omitted: string[] = [];
  for (let rest = files; isTooMuch(rest); ) {
    const byCount = rest.length > NEW_FILES;
    const weights = new Map<string, number>();
    for (const { path, stats } of rest) {
      for (const holder of holdersOf(path)) {
        weights.set(holder, (weights.get(holder) ?? 0) + (byCount ? 1 : (stats?.size ?? 0)));
      }
    }
    // The deepest holder of most of the weight spares the most neighbours.
    const most = [...weights.values()].reduce((a, b) => Math.max(a, b)) * 0.9;
    const chosen = [...weights]
      .flatMap(([holder, weight]) => (weight >= most ? [holder] : []))
      .reduce((a, b) => (b.length > a.length ? b : a));
    omitted.push(chosen);
    rest = rest.filter(({ path }) => !holdersOf(path).includes(chosen));
  }
  return omitted;
}

export function isOmitted(omitted: Set<string>, path: string): boolean {
  return omitted.size > 0 && (omitted.has(path) || holdersOf(path).some((holder) => omitted.has(holder)));
}

/** The folders above a path. `*` stands for the files at the top. */
function holdersOf(path: string): string[] {
  return path.includes('/') ? Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index + 1)) : ['*'];
}
