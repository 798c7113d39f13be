import type { Stats } from 'node:fs';
import { z } from 'zod';
import { identityOf } from '../file-system.ts';
import { readJson, writeJson } from '../json-files.ts';
import type { ObjectStore } from '../object-store.ts';
import { lastScan, type Scan, scanFiles } from './scan-files.ts';

const ORIGINS = 'origins.json';
const SPANS_KEPT = 1000;
const FOUND_KEPT = 10_000;
/** How far the times of files may be ahead of the clock. */
const SLACK_MS = 5000;

const originsSchema = z.object({
  /** The tree of the first look. */
  first: z.string(),
  /** When the room was at work, in the time of the files. What was created then is its own. */
  spans: z.array(z.tuple([z.number(), z.number()])),
  /** The start of the span that has yet to end. */
  since: z.number().optional(),
  /** Ignored files that the room found there, each with its identity, so that neither a rewrite nor a move hides one. */
  found: z.array(z.tuple([z.string(), z.string()])),
});
type Origins = z.infer<typeof originsSchema>;

/**
 * Looks at the files as a turn, a check or a write of the bot begins. A span that was never ended is dropped: its turn
 * could not write, or a restart cut it off.
 */
export async function beginWorkPeriod(store: ObjectStore): Promise<Scan> {
  // From before the look, as the times of files lag behind the clock by a few milliseconds.
  const since = Date.now() + 1;
  const look = await scanFiles(store);
  const { first = look.tree, spans: all = [], found = [] } = read(store) ?? {};
  const spans = past(all);
  const foreign = [...look.ignored].filter(
    ([path, identity]) => !path.endsWith('/') && !isWithin(spans, Number(identity.split(' ')[1])),
  );
  write(store, { first, spans, since, found: [...new Map([...found, ...foreign])].slice(0, FOUND_KEPT) });
  return look;
}

export function endWorkPeriod(store: ObjectStore, at = Date.now()): void {
  const origins = read(store);
  if (origins?.since === undefined) return;
  const spans: Origins['spans'] = [...origins.spans, [origins.since, at + 1]];
  write(store, { ...origins, since: undefined, spans: spans.slice(-SPANS_KEPT) });
}

/** Whether a file is one that git shows, or one that the room made. `path` is as git lists it. */
export async function isVersionedOrCreated(store: ObjectStore, path: string, stats: Stats): Promise<boolean> {
  const origins = read(store);
  const identity = identityOf(stats);
  if (!origins || origins.found.some((found) => found[0] === path || found[1] === identity)) return false;
  const { first, since, spans: ended } = origins;
  const spans = past(since === undefined ? ended : [...ended, [since, Date.now() + SLACK_MS]]);
  if (isWithin(spans, stats.birthtimeMs)) return true;
  // Its other name may be an ignored one.
  if (stats.nlink > 1) return false;
  const holds = async (tree: string): Promise<boolean> =>
    (await store.own.run(['cat-file', '--batch-check=%(objecttype)'], `${tree}:${path}\n`)) === 'blob\n';
  if (path.includes('\n')) return false;
  if (await holds(first)) return true;
  // A rename sets this time, so the file may have come out of an ignored folder.
  const renamed = stats.birthtimeMs > 0 && isWithin(spans, stats.ctimeMs);
  return !renamed && holds(lastScan(store)?.tree ?? first);
}

/** After a step back, the time of the later spans comes again, and what others create in it is not the room's. */
function past(spans: Origins['spans']): Origins['spans'] {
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
    // A look at unchanged files must work on a full disk, where no turn can make a file anyway.
    if (!['ENOSPC', 'EDQUOT'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}
