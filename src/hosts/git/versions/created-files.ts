import type { Stats } from 'node:fs';
import { z } from 'zod';
import { identityOf } from '../file-system.ts';
import { readJson, writeJson } from '../json-files.ts';
import type { ObjectStore } from '../object-store.ts';
import { lastScan, type Scan, scanFiles } from './scan-files.ts';

const ORIGINS = 'origins.json';
const MAX_PERIODS = 1000;
const MAX_FOUND = 10_000;
/** How far the times of files may be ahead of the clock. */
const SLACK_MS = 5000;

const originsSchema = z.object({
  /** The tree of the first scan. */
  first: z.string(),
  /** The periods in which the room was at work, in file time. A file created in one of them is the room's own. */
  spans: z.array(z.tuple([z.number(), z.number()])),
  /** The start of the period that has not ended yet. */
  since: z.number().optional(),
  /** Ignored files that the room did not create, with their identity, so that no rewrite or move hides one. */
  found: z.array(z.tuple([z.string(), z.string()])),
});
type Origins = z.infer<typeof originsSchema>;

/**
 * Scans the files and starts a work period, as a turn, a check or a write by the bot begins. A period that never ended
 * is dropped: its turn could not write, or a restart cut it off.
 */
export async function beginWorkPeriod(store: ObjectStore): Promise<Scan> {
  // Taken before the scan, as the times of files lag behind the clock by a few milliseconds.
  const since = Date.now() + 1;
  const scan = await scanFiles(store);
  const { first = scan.tree, spans: all = [], found = [] } = read(store) ?? {};
  const spans = withoutFuture(all);
  const foreign = [...scan.ignored].filter(
    ([path, identity]) => !path.endsWith('/') && !isWithin(spans, Number(identity.split(' ')[1])),
  );
  write(store, { first, spans, since, found: [...new Map([...found, ...foreign])].slice(0, MAX_FOUND) });
  return scan;
}

export function endWorkPeriod(store: ObjectStore, at = Date.now()): void {
  const origins = read(store);
  if (origins?.since === undefined) return;
  const spans: Origins['spans'] = [...origins.spans, [origins.since, at + 1]];
  write(store, { ...origins, since: undefined, spans: spans.slice(-MAX_PERIODS) });
}

/** Whether a file is versioned, or was created by the room. `path` is as git lists it. */
export async function isVersionedOrCreated(store: ObjectStore, path: string, stats: Stats): Promise<boolean> {
  const origins = read(store);
  const identity = identityOf(stats);
  if (!origins || origins.found.some((found) => found[0] === path || found[1] === identity)) return false;
  const { first, since, spans: ended } = origins;
  const spans = withoutFuture(since === undefined ? ended : [...ended, [since, Date.now() + SLACK_MS]]);
  if (isWithin(spans, stats.birthtimeMs)) return true;
  // The other name of a hard link may be an ignored one.
  if (stats.nlink > 1) return false;
  const isInTree = async (tree: string): Promise<boolean> =>
    (await store.own.run(['cat-file', '--batch-check=%(objecttype)'], `${tree}:${path}\n`)) === 'blob\n';
  if (path.includes('\n')) return false;
  if (await isInTree(first)) return true;
  // A rename sets this time, so the file may have come out of an ignored folder.
  const renamed = stats.birthtimeMs > 0 && isWithin(spans, stats.ctimeMs);
  return !renamed && isInTree(lastScan(store)?.tree ?? first);
}

/** Returns a test for whether the room was at work at a file's time. */
export function workPeriodTest(store: ObjectStore): (time: number) => boolean {
  const spans = read(store)?.spans ?? [];
  return (time) => isWithin(spans, time);
}

/** Drops the periods that lie ahead after the clock was set back: what others create in that time is not the room's. */
function withoutFuture(spans: Origins['spans']): Origins['spans'] {
  const now = Date.now();
  return spans.filter(([, to]) => to <= now + SLACK_MS);
}

function isWithin(spans: Origins['spans'], time: number): boolean {
  return spans.some(([from, to]) => from <= time && time <= to);
}

function read(store: ObjectStore): Origins | undefined {
  return readJson(store.file(ORIGINS), originsSchema);
}

function write(store: ObjectStore, origins: Origins): void {
  try {
    writeJson(store.file(ORIGINS), origins);
  } catch (error) {
    // A scan of unchanged files must work on a full disk, where no turn can make a file anyway.
    if (!['ENOSPC', 'EDQUOT'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}
