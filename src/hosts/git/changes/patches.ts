import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Paths } from '../../../router/model/workspace.ts';
import type { ObjectStore } from '../object-store.ts';

/** Two trees or commits to compare, and a line to put above their patch. */
export interface Comparison {
  from: string;
  to: string;
  heading?: string;
  /** Whether a deleted file is named without its lines. */
  hidesDeleted?: boolean;
}

/** Builds one patch of at most `limit` bytes. Each file is in it whole or not at all, and a note lists the rest. */
export function patchOf(
  store: ObjectStore,
  comparisons: Comparison[],
  limit: number,
): Promise<{ text: Buffer; cut?: Paths }> {
  return store.withTemporaryFolder(async (folder) => {
    const groups: Section[][] = [];
    for (const [n, comparison] of comparisons.entries())
      groups.push(await sectionsOf(store, comparison, join(folder, `${n}.diff`)));
    const cut = sectionsToCut(groups.flat(), limit);
    const parts: Buffer[] = cut.size > 0 ? [Buffer.from(cutNote(store, [...cut], limit))] : [];
    for (const [n, sections] of groups.entries()) {
      const heading = comparisons[n]?.heading;
      if (heading) parts.push(Buffer.from(`${heading}\n`));
      for (const { file, start, end } of mergeAdjacent(sections.filter((section) => !cut.has(section))))
        parts.push(await buffer(createReadStream(file, { start, end: end - 1 })));
    }
    return {
      text: Buffer.concat(parts),
      ...(cut.size > 0 && { cut: store.summarizePaths([...cut].map(({ path }) => path)) }),
    };
  });
}

/** One file's part of a patch on disk. */
interface Section {
  path: string;
  file: string;
  start: number;
  end: number;
}

const HEADER = Buffer.from('\ndiff --git ');
const NAMES_IN_NOTE = 1000;
export const GENERATED =
  /(?:^|\/)(?:dist|build|target|vendor|node_modules|\.?venv|__pycache__|generated|__generated__|__snapshots__)\/|(?:[.-]lock(?:\.\w+|b)?|\.lockfile|shrinkwrap\.json|go\.sum|\.min\.\w+|\.map|\.snap|\.pb\.go|_pb2\.py)$/;

/** Writes a patch to `file` and finds each section in it, so that a patch of any size costs no memory. */
async function sectionsOf(
  store: ObjectStore,
  { from, to, hidesDeleted }: Comparison,
  file: string,
): Promise<Section[]> {
  const diff = ['diff-tree', '-r', '-M', '--ignore-submodules=none'];
  const flags = ['-p', '--no-ext-diff', '--no-textconv', ...(hidesDeleted ? ['--irreversible-delete'] : [])];
  await store.own.run([...diff, ...flags, `--output=${file}`, from, to, '--']);
  const listed = await store.own.run([...diff, '-z', '--name-status', from, to, '--']);
  // A file that became a link, or the reverse, has two parts.
  const paths = Array.from(listed.matchAll(/(?:R\d+\0[^\0]+|(\w))\0([^\0]+)\0/g)).flatMap(([, kind, path = '']) =>
    kind === 'T' ? [path, path] : [path],
  );
  const starts = [0];
  let [offset, tail] = [0, Buffer.alloc(0)];
  for await (const chunk of createReadStream(file, { highWaterMark: 2 ** 20 })) {
    const window = Buffer.concat([tail, chunk]);
    for (let at = window.indexOf(HEADER); at >= 0; at = window.indexOf(HEADER, at + 1)) starts.push(offset + at + 1);
    tail = window.subarray(1 - HEADER.length);
    offset += window.length - tail.length;
  }
  const size = offset + tail.length;
  return size === 0
    ? []
    : starts.map((start, n) => ({ path: paths[n] ?? '', file, start, end: starts[n + 1] ?? size }));
}

/** Picks the sections to leave out: generated files first, and then the largest. */
function sectionsToCut(sections: Section[], limit: number): Set<Section> {
  const sizeOf = ({ start, end }: Section): number => end - start;
  const rank = (section: Section): number => Number(GENERATED.test(section.path));
  let left = limit;
  const cut = new Set<Section>();
  for (const section of sections.toSorted((a, b) => rank(a) - rank(b) || sizeOf(a) - sizeOf(b))) {
    if (sizeOf(section) <= left) left -= sizeOf(section);
    else cut.add(section);
  }
  return cut;
}

function mergeAdjacent(sections: Section[]): Section[] {
  const runs: Section[] = [];
  for (const section of sections) {
    const last = runs.at(-1);
    if (last?.end === section.start) last.end = section.end;
    else runs.push({ ...section });
  }
  return runs;
}

function cutNote(store: ObjectStore, cut: Section[], limit: number): string {
  const paths = [...new Set(cut.map(({ path }) => path))];
  const names = paths.slice(0, NAMES_IN_NOTE).map((path) => `  ${JSON.stringify(store.displayPath(path))}\n`);
  const more = paths.length > NAMES_IN_NOTE ? `  and ${paths.length - NAMES_IN_NOTE} more\n` : '';
  const size = limit < 1e6 ? `${limit / 1e3} kB` : `${limit / 1e6} MB`;
  return `This diff is cut to ${size}. These files have changed too, and are left out:\n${names.join('')}${more}\n`;
}
