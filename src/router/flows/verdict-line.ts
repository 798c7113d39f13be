import { findLiterals } from '../text/code-and-quotes.ts';

/** What a reviewer is told to answer, when it is asked for the bare verdict and does not approve. */
export const NOT_APPROVED = 'NOT APPROVED';

/** A bullet, a number, an emoji or a bracket. */
const DRESSING = /^[^\p{L}\p{N}]*(?:\d+[.)][^\p{L}\p{N}]*)?$/u;
/** In these scripts a space ends a word, so `OK` does not open `Okay`. */
const ONE_WORD = /^[\p{sc=Latn}\p{sc=Cyrl}\p{sc=Grek}\p{N}]{2}$/u;

/** A verdict counts only as the whole of the last line, and like a marker not in a code block or a quote. */
export function isVerdict(reply: string, marker: string): boolean {
  const line = lastLine(reply);
  return line.length <= longestVerdict(marker) && plain(line) === plain(marker) && endsInProse(reply);
}

/** Whether the last line opens with the verdict and has more to it, which may or may not take the approval back. */
export function isUnclearVerdict(reply: string, marker: string): boolean {
  const line = lastLine(reply).slice(0, longestVerdict(marker)).normalize('NFKC').toLowerCase();
  const kept = [...line.matchAll(/[^\s*_`\\]/g)];
  const squeezed = kept.map(([character]) => character).join('');
  const wanted = plain(marker.normalize('NFKC'));
  const start = squeezed.indexOf(wanted);
  const end = kept[start + wanted.length - 1]?.index;
  if (wanted === '' || start < 0 || end === undefined) return false;
  if (!DRESSING.test(squeezed.slice(0, start)) || ONE_WORD.test(line.slice(end, end + 2))) return false;
  return endsInProse(reply) && !isVerdict(reply, marker);
}

function longestVerdict(marker: string): number {
  return marker.length * 2 + 40;
}

function lastLine(reply: string): string {
  const text = reply.trimEnd();
  return text.slice(text.lastIndexOf('\n') + 1);
}

function endsInProse(reply: string): boolean {
  const text = reply.trimEnd();
  const start = text.lastIndexOf('\n') + 1;
  return !findLiterals(text, 'markdown').some(
    (literal) => literal.end > start && (!literal.inline || literal.start < start),
  );
}

function plain(line: string): string {
  return line
    .replace(/^ {0,3}#+ |[\s*_`\\]/g, '')
    .replace(/[.!]+$/, '')
    .toLowerCase();
}
