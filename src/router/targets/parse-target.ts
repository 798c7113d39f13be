/** What a review's target opens with. */
export type TypedTarget =
  | { kind: 'name'; name: string; mayBeProse: boolean }
  /** `url` ends with the number. */
  | { kind: 'pull'; number: number; url?: string };

const PULL_URL = /https?:\/\/[^\s<>()|]+?\/pulls?\/([1-9]\d{0,8})(?![\w-])/;
const PULL_NUMBER = /^[`"'“‘*_[]*(?:#|(?:pr|pull request) ?#?)([1-9]\d{0,8})(?![\w/-]|\.\S)/i;
/** What stands before a link's address: brackets, or its label as Slack's reader or Markdown writes it. */
const BEFORE_URL = /^(?:[`"'“‘<(]*|(?:(?:pr|pull request) ?)?#\d+ \(|(?:pr|pull request):? <?|\[[^\]\n]*\]\(<?)$/i;
const LEAD_IN = /^(?:branch|commit|tag|range)$/i;
const PLAIN_WORD = /^(?:\p{L}[\p{L}\p{M}'’]*|[^\p{L}\p{N}]*)$/u;

/** Reads the name that a target opens with. Whether it exists is for the host to say. */
export function parseTarget(target: string): TypedTarget {
  const text = target.trim().slice(0, 2000);
  const url = PULL_URL.exec(text);
  if (url && BEFORE_URL.test(text.slice(0, url.index))) return { kind: 'pull', number: Number(url[1]), url: url[0] };
  const number = PULL_NUMBER.exec(text)?.[1];
  if (number !== undefined) return { kind: 'pull', number: Number(number) };

  const words = text.split(/\s+/);
  const [first = '', second] = words;
  if (first === '') return { kind: 'name', name: 'HEAD', mayBeProse: false };
  // "branch topic" names one, and "branch coverage is low" does not.
  if (LEAD_IN.test(first) && second !== undefined && (words.length === 2 || !isPlainWord(second)))
    return { kind: 'name', name: bare(second), mayBeProse: false };
  return { kind: 'name', name: bare(first) || first, mayBeProse: second !== undefined && isPlainWord(first) };
}

/** The address of a pull request that stands somewhere in the text. */
export function pullUrlIn(text: string): string | undefined {
  return PULL_URL.exec(text.slice(0, 2000))?.[0];
}

/** Splits `A..B` and `A...B`. As in git, a side that is left out is `HEAD`. */
export function splitRange(name: string): { from?: string; to: string } {
  const [, from, to] = /^(.*?)\.{2,3}(.*)$/.exec(name) ?? [];
  return from === undefined || !(from || to) ? { to: name } : { from: from || 'HEAD', to: to || 'HEAD' };
}

export function isHash(word: string): boolean {
  // Shorter ones would take in words and numbers, such as "added" and "2024".
  return /^(?:[\da-f]{7,64}|(?=.*\d)(?=.*[a-f])[\da-f]{4,6})$/i.test(word);
}

/** Whoever puts one word in backticks or quotation marks means a name. */
function isPlainWord(word: string): boolean {
  return !/^[`"'“‘].+[`"'”’][,:;.!?]?$/.test(word) && PLAIN_WORD.test(bare(word)) && !bare(word).includes('..');
}

/** A word without the marks around it. A phone turns three dots into one character. */
function bare(word: string): string {
  return word
    .replaceAll('…', '...')
    .replace(/(?:[,:;!?]|(?<!\.)\.)$/, '')
    .replace(/^_(.+)_$/, '$1')
    .replace(/^[`"'“‘*<(]+|[`"'”’*>)]+$/g, '')
    .replace(/[,:;]$/, '');
}
