/** Where a secret starts and ends in a text. */
export type Span = [start: number, end: number];

/** Words of base64 that follow each other, and what stands before the first. */
interface Base64Run {
  opener: 'private' | 'public' | 'hunk' | 'none';
  start: number;
  /** The opener, or the latest word. */
  last: Span;
  words: Span[];
  /** Whether a `+` at the start of a line is a diff's, and not base64. */
  inDiff: boolean;
}

const PARTS = new RegExp(
  [
    /-----(?<edge>BEGIN|END) (?<label>[A-Z\d ]{1,40})-----/,
    // Git repeats an earlier line after the numbers, which may be a key's.
    /^@@ (?<range>[^@\n]{1,80}) @@(?: (?![A-Za-z\d+/=]+ *$).*)?/,
    /(?<![A-Za-z\d+/])[A-Za-z\d+/]{32,}={0,2}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);
/** A key's last line, one that is cut off, or PGP's checksum. Nothing but punctuation may share its line. */
const SHORT_LINE =
  /(?:["',\\ +\n]{0,12}\n[\s"'>#*|-]{0,80}| +)(=?[A-Za-z\d+/]{2,32}={0,2})(?=["'`,;)\\ +]{0,12}(?:\n|$|-----END))/y;
const SHORT_WORD = /^=?[A-Za-z\d+/]{2,32}={0,2}(?![\w+/=])/;
const LAST_LINE = /^[A-Za-z\d+/]{2,76}={0,2}(?![\w+/=])/;
/** How JSON, and a request, spell white space and a slash. */
const ESCAPES = /\\{1,4}[nrt/]|⟨(?:CR|space|tab|newline)⟩|[\r\t]/g;
const HEADERS = /\b(?:Proc-Type|DEK-Info|Version|Comment|Charset|Hash): .*|\\ No newline at end of file/g;
/** Hunks that cannot start inside a key. A hunk at line 1 can, as some agents count from the text that they replace. */
const WHOLE_FILE = /^(?:-0,|the whole file|deleted)/;
/** The line widths of PEM and PGP, OpenSSH, and MIME. */
const WIDTHS = [64, 70, 76];
const MAX_GAP = 400;
const MAX_INSERT = 4000;

/**
 * Finds the base64 of private keys: after a BEGIN line, before an END line, or at the start of a diff's hunk. Whatever
 * else stands between those lines is left to be read, so a header cannot hide a command.
 */
export function privateKeysIn(original: string): Span[] {
  if (!original.includes('PRIVATE KEY') && !original.includes('@@ ')) return [];
  const text = original.replace(ESCAPES, unescaped);
  const found: Span[][] = [];
  let run: Base64Run | undefined;
  const close = (): void => {
    if (run?.opener === 'private') found.push(joinLines(text, run.words));
    else if (run?.opener === 'hunk' && isKeyInHunk(text, run)) found.push(joinLines(text, run.words));
    run = undefined;
  };

  for (const { 0: part, index: start, groups: { edge, label = '', range } = {} } of text.matchAll(PARTS)) {
    const span: Span = [start, start + part.length];
    const isPrivate = label.includes('PRIVATE KEY');
    if (run && start < run.last[1]) continue;
    if (edge === 'END' && run && follows(text, run, start)) {
      if (isPrivate && isBareBlock(original, run, start)) found.push([[run.start, span[1]]]);
      else if (isPrivate || run.opener === 'private') found.push(joinLines(text, run.words));
      run = undefined;
    } else if (edge === 'END') close();
    else if (edge || range) {
      close();
      const opener = range ? (WHOLE_FILE.test(range) ? 'none' : 'hunk') : isPrivate ? 'private' : 'public';
      const inDiff = range !== undefined || /^[ +-]/.test(lineBefore(text, start) ?? '');
      run = { opener, start, last: span, words: [], inDiff };
    } else if (!part.includes('/') || isRandom(part, 4)) {
      if (!run || !(follows(text, run, start) || resumes(text, run, span))) close();
      run ??= { opener: 'none', start, last: span, words: [], inDiff: false };
      add(text, run, span);
    } else continue;
    if (run) addShortLines(text, run);
  }
  close();
  return found.flat();
}

/** Turns an escape back into white space or a slash. Keeps the length, so that positions hold for the original. */
function unescaped(sequence: string): string {
  if (sequence.endsWith('/')) return '/'.repeat(sequence.length);
  return (sequence.endsWith('n') ? '\n' : '').padStart(sequence.length);
}

function add(text: string, run: Base64Run, [start, end]: Span): void {
  const marked = run.inDiff && text.startsWith('\n+', start - 1);
  run.last = [marked ? start + 1 : start, end];
  run.words.push(run.last);
}

function addShortLines(text: string, run: Base64Run): void {
  for (;;) {
    const span = shortLineAfter(text, run);
    const word = span && text.slice(...span);
    if (!word || !isKeyEnd(run.inDiff ? word.replace(/^\+/, '') : word, run.words.length > 0)) return;
    add(text, run, span);
  }
}

function shortLineAfter(text: string, run: Base64Run): Span | undefined {
  const [lastStart, from] = run.last;
  SHORT_LINE.lastIndex = from;
  const alone = SHORT_LINE.exec(text)?.[1];
  if (alone !== undefined) return [SHORT_LINE.lastIndex - alone.length, SHORT_LINE.lastIndex];
  // Where the same code or markup stands between all lines, the last line follows it too.
  const between = text.slice(run.words.at(-2)?.[1] ?? lastStart, lastStart);
  if (run.opener === 'private' && /[A-Za-z]/.test(between) && text.startsWith(between, from)) {
    const start = from + between.length;
    const word = LAST_LINE.exec(text.slice(start, start + 80))?.[0];
    if (word) return [start, start + word.length];
  }
  // Where each line opens with the same words, the key goes on after them.
  const margin = run.words.length > 0 ? (lineBefore(text, lastStart) ?? '') : '';
  const newline = text.slice(from, from + MAX_GAP).indexOf('\n');
  if (margin.trim() === '' || newline < 0) return undefined;
  // A line number may have gained a digit.
  for (const start of [0, 1].map((more) => from + newline + 1 + margin.length + more)) {
    const word = SHORT_WORD.exec(text.slice(start, start + 40))?.[0];
    if (word && opensAlike(text, lastStart, start)) return [start, start + word.length];
  }
  return undefined;
}

/** Whether a short word can end a key. Not `PATH=`, `bin/deploy`, `reboot`, or `REBOOT`, which runs on macOS. */
function isKeyEnd(word: string, afterKey: boolean): boolean {
  // How a key in DER starts.
  if (/^MII\w{9}/.test(word)) return true;
  if (word.includes('=')) return word.length >= 4 && !/^(?:[A-Z]+|[a-z]+)=$/.test(word);
  if (/^[A-Za-z/]{0,11}\+*$/.test(word)) return false;
  if (word.includes('/')) return isRandom(word, 4);
  return isRandom(word, 5) || (afterKey && /.[A-Z]/.test(word));
}

/** Whether a word changes between capitals, small letters and digits once in `every` characters. Base64 does in two. */
function isRandom(word: string, every: number): boolean {
  const sample = word.slice(0, 200);
  const changes = sample.match(/[A-Z](?=[a-z\d])|[a-z](?=[A-Z\d])|\d(?=[A-Za-z])/g)?.length ?? 0;
  return changes >= Math.max(3, sample.length / every) && /[A-Z]/.test(sample) && /[a-z]/.test(sample);
}

/** Whether a run goes on at `start`: only punctuation and headers lie between, or lines open alike, as from grep. */
function follows(text: string, { last }: Base64Run, start: number): boolean {
  if (start - last[1] > MAX_GAP) return false;
  const gap = text.slice(last[1], start);
  if (!/[A-Za-z]/.test(gap.replace(HEADERS, ''))) return true;
  return gap.split('\n').length === 2 && opensAlike(text, last[0], start);
}

/** An edit can put other lines into a key, which goes on after them. */
function resumes(text: string, { opener, last, words }: Base64Run, [start, end]: Span): boolean {
  const isInKey = opener === 'private' || (opener === 'hunk' && words.length > 0);
  const opensLine = /^[ +-]*$/.test(lineBefore(text, start) ?? '?');
  // Code and markup put their own words between the lines, which keep their width.
  const isWrapped = opener === 'private' && WIDTHS.includes(end - start) && start - last[1] <= MAX_GAP;
  return isInKey && (opensLine || isWrapped) && start - last[1] <= MAX_INSERT && isRandom(text.slice(start, end), 4);
}

function opensAlike(text: string, one: number, other: number): boolean {
  const [first, second] = [one, other].map((at) => lineBefore(text, at)?.replace(/\d+/g, '0'));
  return Boolean(first) && first === second;
}

/** With neither a BEGIN nor an END line in sight, only the width tells a key from other text. */
function isKeyInHunk(text: string, { words }: Base64Run): boolean {
  return words.some(([start, end]) => {
    const word = text.slice(start, end);
    return WIDTHS.includes(word.length) ? isRandom(word, 4) : text.endsWith('@@ ', start) && isRandom(word, 2.5);
  });
}

/** A key on lines of its own is masked whole. After other text it keeps its lines, as each could be a command. */
function isBareBlock(text: string, { opener, start, words }: Base64Run, end: number): boolean {
  const before = lineBefore(text, start);
  if (opener !== 'private' || words.length === 0 || before === undefined || !/^[ \t(]*$/.test(before)) return false;
  const starts = [...words.map(([from]) => from), end];
  const ends = [text.indexOf('-----', start + 5) + 5, ...words.map(([, to]) => to)];
  const continued = text.endsWith('\\\n', start - before.length);
  return !continued && starts.every((to, index) => text.slice(ends[index], to).trim() === '');
}

/** Lines with the same indentation and diff mark share one mask. */
function joinLines(text: string, words: Span[]): Span[] {
  const spans: Span[] = [];
  let margin: string | undefined;
  for (const [start, end] of words) {
    const [last, before] = [spans.at(-1), lineBefore(text, start)];
    const isAlike = before !== undefined && before === margin && /^[+-]? *$/.test(before);
    if (last && isAlike && /^ *\n$/.test(text.slice(last[1], start - before.length))) last[1] = end;
    else spans.push([start, end]);
    margin = before;
  }
  return spans;
}

/** The text from the start of a line to `at`, unless that is too long to be a margin. */
function lineBefore(text: string, at: number): string | undefined {
  const near = text.slice(Math.max(0, at - MAX_GAP), at);
  const newline = near.lastIndexOf('\n');
  return newline < 0 && at > MAX_GAP ? undefined : near.slice(newline + 1);
}
