import { distance } from 'fastest-levenshtein';

const MOST = 3;

/** The names that are closest to a word, with those that it may be a slip for first. */
export function nearestNames(word: string, names: string[]): string[] {
  return [...new Set(names)]
    .map((name) => ({ name, slip: isSlipFor(word, name), gap: gapBetween(word, name) }))
    .sort((a, b) => Number(b.slip) - Number(a.slip) || a.gap - b.gap || a.name.length - b.name.length)
    .filter(({ slip }, _, all) => slip || !all[0]?.slip)
    .slice(0, MOST)
    .map(({ name }) => name);
}

/** Whether a word may be a mistyped name, or the end of one. A short word is one letter from too many others. */
export function isSlipFor(word: string, name: string): boolean {
  const typed = word.toLowerCase();
  const letters = (text: string): string => text.split('').sort().join('');
  return endsOf(name).some((end) => {
    const gap = distance(typed, end);
    const allowed = [3, 8].filter((length) => Math.max(typed.length, end.length) > length).length;
    return gap <= allowed || (gap === 2 && typed.length > 2 && letters(typed) === letters(end));
  });
}

function gapBetween(word: string, name: string): number {
  return Math.min(...endsOf(name).map((end) => distance(word.toLowerCase(), end)));
}

/** `origin/feature/login`, `feature/login` and `login`. */
function endsOf(name: string): string[] {
  const parts = name.toLowerCase().split('/');
  return parts.map((_, index) => parts.slice(index).join('/'));
}
