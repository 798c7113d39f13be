import { type Dialect, findLiterals, type Literal } from './code-and-quotes.ts';

interface Markers {
  /** The names in every `[NEXT: …]` that counts, in order and as written. */
  next: string[];
  done: boolean;
  /** The paths in every `[FILE: …]` that counts. */
  files: string[];
  /** The texts in every `[REMEMBER: …]` that counts. */
  remember: string[];
  /** The message without the markers that count. */
  text: string;
}

export function readMarkers(message: string, dialect: Dialect): Markers {
  const text = message.trimEnd();
  const found = Array.from(text.matchAll(MARKER), toMarker);
  if (found.length === 0) return { next: [], done: false, files: [], remember: [], text };
  const markers = counting(text, inProse(text, found, findLiterals(text, dialect)));
  return {
    next: markers.flatMap(({ word, names }) => (word === 'next' ? (names ?? []) : [])),
    files: markers.flatMap(({ word, names }) => (word === 'file' ? (names ?? []) : [])),
    remember: markers.flatMap(({ word, names }) => (word === 'remember' ? (names ?? []) : [])),
    done: markers.some((marker) => marker.word === 'done'),
    text: without(text, markers),
  };
}

/** What can be shown of a reply that is still being written: no marker, and no half of one or of a word. */
export function preview(unfinished: string): string {
  const whole = unfinished.slice(0, Math.max(0, ...[' ', '\n'].map((gap) => unfinished.lastIndexOf(gap))));
  const bracket = whole.lastIndexOf('[');
  const pending = bracket >= 0 && MARKER_OPENING.test(whole.slice(bracket));
  const shown = pending ? whole.slice(0, bracket) : whole;
  return isPass(shown) ? '' : readMarkers(pending ? trimEnd(shown, '*_`\\') : shown, 'markdown').text;
}

/** Whether a reply is `[PASS]` and nothing else. */
export function isPass(reply: string): boolean {
  return reply.length < 40 && /^[\s*_`\\]*\[[\s*_]*pass[\s*_\\]*\][\s*_`.]*$/i.test(reply);
}

interface Marker {
  start: number;
  end: number;
  word: string;
  names?: string[];
}

// Every repeat is bounded, so a search takes time in proportion to the text. `[Next: Setup](url)` is a link.
const MARKER_BODIES = [
  /(done)[ \t*_\\]{0,8}/,
  /(next|file)[ \t*_\\]{0,8}[:：]((?:[^[\]\n]|\[[^[\]\n]{1,60}\]){1,300})/,
  // Far above a note's limit, so that a text which is too long is found, and refused.
  /remember[ \t*_\\]{0,8}[:：]([^[\]]{0,100000}(?:\[[^[\]\n]{0,200}\][^[\]]{0,100000}){0,50})/,
].map(({ source }) => source);
const MARKER = new RegExp(String.raw`\\?\[[ \t*_]{0,8}(?:${MARKER_BODIES.join('|')})\](?!\()`, 'gi');
const MARKER_OPENING =
  /^\[[ \t*_]{0,8}(?:(?:done|next|file)[^\]\n]{0,310}|remember[ \t*_\\]{0,8}(?:[:：][^\]]{0,1000})?)?$/i;

function toMarker(match: RegExpExecArray): Marker {
  const span = { start: match.index, end: match.index + match[0].length };
  if (match[1]) return { ...span, word: match[1].toLowerCase() };
  if (match[4] !== undefined) {
    // Bold around the marker's word ends after its colon, and an escaped bracket leaves its backslash.
    const text = match[4].replace(/^[*_]{1,3}\s|\\$/g, '').trim();
    return { ...span, word: 'remember', names: text === '' ? [] : [text] };
  }
  if (match[2]?.toLowerCase() === 'file') {
    const path = (match[3] ?? '').replace(/\\(?=[_*]|$)/g, '').replace(/^[\s*`"]+|[\s*`"]+$/g, '');
    return { ...span, word: 'file', names: path === '' ? [] : [path] };
  }
  const names = (match[3] ?? '')
    .replace(/[*`\\]/g, '')
    .split(/[,;，]| and | & | (?=@)/i)
    .map((name) => name.replace(/^[\s_@]+|[\s_.]+$/g, ''))
    .filter((name) => name !== '');
  return { ...span, word: 'next', names };
}

function inProse(text: string, markers: Marker[], literals: Literal[]): Marker[] {
  const lastLine = text.lastIndexOf('\n') + 1;
  // Agents copy the code style in which they were taught the markers.
  const onlyMarkers = /^[\s`*_.]*$/.test(text.slice(lastLine).replace(MARKER, ''));
  let index = 0;
  return markers.filter((marker) => {
    while ((literals[index]?.end ?? Infinity) <= marker.start) index++;
    const literal = literals[index];
    if (marker.names?.length === 0) return false;
    return !literal || literal.start > marker.start || (onlyMarkers && literal.inline && literal.start >= lastLine);
  });
}

/** `[DONE]` counts only where nothing but markers and punctuation follow. */
function counting(text: string, markers: Marker[]): Marker[] {
  let end = text.length;
  let trailing = true;
  return markers
    .toReversed()
    .filter((marker) => {
      trailing &&= /^[\s\p{P}`]*$/u.test(text.slice(marker.end, end));
      end = marker.start;
      return trailing || marker.word !== 'done';
    })
    .reverse();
}

function without(text: string, markers: Marker[]): string {
  const kept: string[] = [];
  let position = 0;
  let last = '\n';
  for (const run of runsOf(text, markers)) {
    const before = trimEnd(text.slice(position, run.start), ' \t');
    kept.push(before);
    last = before.at(-1) ?? last;
    position = run.end;
    if (last !== '\n') continue;
    while (text[position] === ' ') position++;
    if (text[position] === '\n') position++;
  }
  const rest = text.slice(position);
  const strayStop = /^[.!]+$/.test(rest) && /[\n.!?]/.test(last);
  return `${kept.join('')}${strayStop ? '' : rest}`.trimEnd();
}

/** Joins neighbouring markers, and takes in the bold or backticks wrapped around them. */
function runsOf(text: string, markers: Marker[]): { start: number; end: number }[] {
  const runs: { start: number; end: number }[] = [];
  const widen = (run: { start: number; end: number }, floor: number): void => {
    while (run.start > floor && /[*_`]/.test(text.charAt(run.end)) && text[run.start - 1] === text[run.end]) {
      run.start--;
      run.end++;
    }
  };
  for (const { start, end } of markers) {
    const previous = runs.at(-1);
    const run = { start, end };
    widen(run, previous?.end ?? 0);
    if (previous && /^[ \t]*$/.test(text.slice(previous.end, run.start))) {
      previous.end = run.end;
      widen(previous, runs.at(-2)?.end ?? 0);
    } else runs.push(run);
  }
  return runs;
}

/** A pattern anchored at the end would take quadratic time on a long run of these characters. */
function trimEnd(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}
