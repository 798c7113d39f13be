import { createRequire } from 'node:module';
import type { StructuredPatchHunk } from 'diff';

const CONTEXT_LINES = 3;
/** The time limit for a diff, which blocks the process and takes quadratic time in the number of changed lines. */
const DIFF_TIMEOUT_MS = 300;

/** The hunks between two versions of a file. */
export function diffOf(before: string, after: string): string {
  return hunksOf(before, after)
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldLines > 0 ? oldStart : oldStart - 1},${oldLines} +${newLines > 0 ? newStart : newStart - 1},${newLines} @@`,
      lines.join('\n'),
    ])
    .join('\n');
}

/** The diff of a text replaced somewhere in a file. Line numbers are unknown, and its end is not the file's. */
export function replacementDiff(before: string, after: string, everywhere: boolean): string {
  const hunks = hunksOf(`${before}\n`, `${after}\n`).map(
    ({ oldStart, lines }) => `${oldStart > 1 ? `@@ from its line ${oldStart} @@\n` : ''}${lines.join('\n')}`,
  );
  return [`@@ ${everywhere ? 'every' : 'one'} occurrence @@`, ...hunks].join('\n');
}

export function wholeFileDiff(content: string): string {
  return ['@@ the whole file @@', ...marked('+', linesOf(content))].join('\n');
}

export function deletedFileDiff(content: string): string {
  return ['@@ deleted @@', ...marked('-', linesOf(content))].join('\n');
}

function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  if (before === after) return [];
  if (before === '' || after === '') return [oneHunk(before, after)];
  // Loaded by the first edit, to keep the start short.
  const { structuredPatch } = createRequire(import.meta.url)('diff') as typeof import('diff');
  const patch = structuredPatch('', '', before, after, '', '', { context: CONTEXT_LINES, timeout: DIFF_TIMEOUT_MS });
  return patch?.hunks ?? [oneHunk(before, after)];
}

/** Everything from the first line that differs to the last, which takes no search. */
function oneHunk(before: string, after: string): StructuredPatchHunk {
  const [old, next] = [linesOf(before), linesOf(after)];
  const shared = Math.min(old.length, next.length);
  let head = 0;
  while (head < shared && old[head] === next[head]) head++;
  let tail = 0;
  while (head + tail < shared && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  const [removed, added] = [old.slice(head, old.length - tail), next.slice(head, next.length - tail)];
  const lines = [...marked('-', removed), ...marked('+', added)];
  return { oldStart: head + 1, oldLines: removed.length, newStart: head + 1, newLines: added.length, lines };
}

/** Splits a text into lines, keeping their newlines. */
function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function marked(mark: string, lines: string[]): string[] {
  return lines.map(
    (line) => mark + (line.endsWith('\n') ? line.slice(0, -1) : `${line}\n\\ No newline at end of file`),
  );
}
