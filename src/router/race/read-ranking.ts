import { cutAtWord, oneLine } from '../text/format.ts';
import { asQuotation } from '../text/invisible-characters.ts';
import { letterOf } from './judge-prompt.ts';

const LONGEST_REASON = 500;
/** A rank, a letter and a reason, as a list or a table has them once emphasis is removed. */
const RANKED =
  /^[\s|#-]*(\d)(?:st|nd|rd|th)?\s*[.):|]?[\s|–—-]*(?:[Aa]ttempt\s+)?[([]?([A-H])[)\]]?(?:\s*$|\s*[:.,|(–—-][\s|–—-]*(.*?)[\s|]*$)/;
/** Other underscores are part of a name, as in `__init__.py`. */
const EMPHASIS = /\*\*|__(?=\d\W|[A-H]__)|(?<=[\s_][A-H]:?)__|`(?=[A-H]`)|(?<=`[A-H])`/g;

/** Marks as a quotation each ranked line that the judge has copied from its prompt, where a diff may have put it. */
export function markCopiedRanks(reply: string, prompt: string): string {
  const sent = prompt.split('\n').map(plain);
  return reply.replace(/^.+$/gm, (line) => {
    const ranked = RANKED.test(plain(line)) && plain(line).replace(/^\D+/, '');
    return ranked && sent.some((each) => each.endsWith(ranked)) ? `> ${line}` : line;
  });
}

function plain(line: string): string {
  return oneLine(line.slice(0, 4 * LONGEST_REASON)).replace(EMPHASIS, '');
}

/**
 * Reads the last ranking in the judge's reply that is no quotation, best first. `index` counts the letters, whose attempts have these `authors`.
 * Returns nothing unless it gives each letter a rank of its own.
 */
export function readRanking(reply: string, authors: string[]): { index: number; reason: string }[] | undefined {
  const letters = authors.map((_, index) => letterOf(index));
  const rows = reply.split('\n').flatMap((line) => {
    const [, rank, letter = '', reason = ''] = RANKED.exec(plain(line)) ?? [];
    return rank === undefined ? [] : [{ rank: Number(rank), index: letters.indexOf(letter), reason }];
  });
  const last = rows.slice(rows.findLastIndex(({ rank }) => rank === 1));
  const isWhole = last.length === letters.length && new Set(last.map(({ index }) => index)).size === letters.length;
  if (!isWhole || last.some(({ rank, index }, place) => rank !== place + 1 || index < 0)) return undefined;
  // People are not shown the letters.
  const named = (reason: string): string =>
    reason.replace(
      /\b[Aa]ttempt ([A-H])\b|(?<=\b(?:than|as|like|unlike|to|with|from) )([A-H])\b/g,
      (whole, one, other) => {
        return authors[letters.indexOf(one ?? other)] ?? whole;
      },
    );
  return last.map(({ index, reason }) => ({ index, reason: cutAtWord(asQuotation(named(reason)), LONGEST_REASON) }));
}
