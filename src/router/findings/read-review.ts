import { findLiterals } from '../text/code-and-quotes.ts';
import { withoutUnseen } from '../text/without-unseen.ts';
import { type Claim, LONGEST_CLAIM, MAX_FINDINGS, type Severity, type Status, withinLimit } from './finding.ts';
import { namedLocation, openingLocation, readLines, withoutDiffPrefix } from './read-location.ts';
import { asFindingLine, cellsOf, type Fields, findingsInJson } from './read-records.ts';

/** What an agent says has become of a finding on the list. */
export interface Answer {
  number: number;
  status: Status;
  text: string;
}

export interface Review {
  claims: Claim[];
  answers: Answer[];
  saysNone: boolean;
  /** Lines that look like findings and were not taken: in code, in a quote, or in no known form. */
  unread: number;
}

interface Line {
  line: string;
  /** It is in a code block or a quote. */
  literal: boolean;
}

interface Context {
  /** The repository's root, which an absolute path may start with. */
  folder?: string;
  realPrefixes?: string[];
  /** The numbers on the list that the agent was given. Any other number is its own. */
  listed?: number[];
}

const SEVERITY_WORDS: [Severity, string][] = [
  ['high', 'high|critical|blocker|blocking|severe|serious|major|error|p0|p1'],
  ['medium', 'medium|moderate|med|important|warning|p2'],
  ['low', 'low|minor|nitpick|nit|trivial|info|suggestion|p3'],
];
const STATUS_WORDS: [Status, string][] = [
  ['open', 'open|still open|not fixed|unfixed|unresolved|(?:partly|partially) fixed'],
  ['fixed', 'fixed|resolved|addressed'],
  ['dropped', 'dropped|withdrawn'],
  ['disputed', "disputed|not a (?:fault|bug)|no fault|won't fix"],
];
const anyOf = (table: [string, string][]): string => table.map(([, words]) => words).join('|');

/** Bullets, headings, a table's edge, emphasis and emoji. */
const DRESSING = /^(?:[\s*+•|\p{ExtPict}\ufe0f-]|#+ |\[[ x]\] |_+(?=finding|no ))*/iu;
const NUMBER = /^(?:#(\d{1,4})\b[.):]?|\(?(\d{1,4})(?:[.):](?!\d)|(?= ?\|)))/;
const KEYWORD = /^(?:\[?FINDING\b(?: ?#?(\d{1,4})\b)?\]?|\[?[Ff]inding(?: ?#?(\d{1,4})\b|(?=[*_]* ?[:[(\]—–-]))\]?)_*/;
const SEPARATORS = /^(?:[\s*|,:;·—–)\]\p{ExtPict}\ufe0f]|[.-](?=[\s*]|$))*/u;
const SEVERITY = new RegExp(
  String.raw`^[[(\x60_]?(?:(?:severity|priority)[\s*:=]+)?(${anyOf(SEVERITY_WORDS)})(?:[ -](?:severity|priority))?(?![\p{L}\p{N}/]|[-._][a-z\d])[\])\x60_]?`,
  'iu',
);
const STATUS = new RegExp(
  String.raw`^[[(\x60_]?(?:status[\s*:]+)?(${anyOf(STATUS_WORDS)})[\x60_]?(?=$|[*.,:;|)\]—–]| [-—–(|]| (?:by|in|with|at|as|because)\b)`,
  'i',
);
const HEDGE = /^\W*(?:but|except|only|partly|partially|in part|not|no)\b/i;
const FIELD = /^(file|path|location|lines?|severity|priority|claim|issue|problem|description)\**:[\s*]*(.*)/i;
const NONE =
  /^(?:(?:i (?:have|found) )?no (?:new |further |other )?findings?|no issues found|findings?\W{1,5}none)(?:$|[*_`.!]| [-—–(])/i;
/** What a tally has where a claim would be, as in "High: 0". */
const NO_CLAIM = /^(?:\d+|none|n\/a|nothing|no)(?:(?: \w+)? (?:findings?|issues?))?(?: found| identified| here)?\W*$/i;
const PRAISE =
  /^(?:strengths|positives?|positive \w+|praise|what(?:'s| is| looks| works| was done) (?:good|well)|(?:what i )?(?:checked|verified))\W*$/i;
const LIST_ITEM = /^\s*(?:[-*+•|]|#+|\d{1,4}[.)])\s/;
/** No more of a line is read, which bounds the time that a reply can take. */
const LONGEST_LINE = LONGEST_CLAIM + 700;
const MOST_SEARCHED = 20 * MAX_FINDINGS;

/** Reads the findings in an agent's reply, and what it says of earlier ones. */
export function readReview(reply: string, context: Context = {}): Review {
  const review = readText(reply, context);
  if (review.claims.length > 0 || review.answers.length > 0 || review.saysNone) return review;
  const lines = findingsInJson(reply);
  return lines.length > 0 ? readText(lines.join('\n'), context) : review;
}

function readText(reply: string, { folder, realPrefixes = [], listed = [] }: Context): Review {
  const review: Review = { claims: [], answers: [], saysNone: false, unread: 0 };
  /** Claims with neither the keyword nor a severity, which may be only a list of what was looked at. */
  const doubtful = new Set<Claim>();
  let open: { claim?: Claim; indent: number; heading: boolean; ended?: boolean } | undefined;
  /** A heading that rates what is under it, or praises it. */
  let section: { kind: Severity | 'praise'; level: number } | undefined;
  let searched = 0;

  for (const { line, literal } of spelledOut(linesOf(withoutUnseen(reply)), listed, folder)) {
    const indent = line.search(/\S/);
    if (indent < 0) {
      if (open && !open.heading) open.ended = true;
      continue;
    }
    const { keyword, number, rest } = openingOf(literal ? line.replace(/^[\s>]+/, '') : line);
    if (literal) {
      if (keyword) review.unread++;
      continue;
    }
    const isItem = LIST_ITEM.test(line);
    const level = headingLevel(line);
    const heading = level < Infinity;
    const isLabel = !isItem && /^(?:\*\*[^*]+\*\*:?|[^.]{1,40}:)$/.test(line.trim());
    if (section && (heading ? level <= section.level : isLabel && !open?.heading && indent === 0)) section = undefined;
    const kind = !keyword && (heading || !isItem) ? sectionOf(rest) : undefined;
    const isNested = open !== undefined && !keyword && !heading && indent > open.indent;
    const answer = number !== undefined && listed.includes(number) ? answerOf(number, rest, folder) : undefined;
    if (answer) {
      review.answers.push(answer);
      open = { indent, heading };
    } else if (NONE.test(line.replace(DRESSING, '').replace(/^`/, ''))) {
      // Under "High", it says nothing of the rest.
      review.saysNone ||= !section || line.includes('NO FINDINGS');
      open = undefined;
    } else if (!keyword && open?.claim && takeField(open.claim, rest, folder)) continue;
    else if (isNested) extend(open?.claim, line);
    else if (kind) {
      section = { kind, level };
      open = undefined;
    } else {
      const { claim, isSure } = claimOf(rest, folder);
      const isRated = claim.severity !== 'unrated';
      const rating = section?.kind === 'praise' ? undefined : section?.kind;
      // A list under a finding's own heading is part of that finding.
      const isListed = rating
        ? heading || isSure || !(open?.heading || /^\s*\|/.test(line))
        : isSure && claim.line !== undefined;
      if (section?.kind === 'praise' && !keyword && !isRated) open = undefined;
      else if (keyword || (isSure && isRated) || (isItem && isListed)) {
        if (!isRated && rating) claim.severity = rating;
        else if (!isRated && !keyword) doubtful.add(claim);
        review.claims.push(claim);
        open = { claim, indent, heading: heading || claim.text === '' };
      } else if (open && !heading && (open.heading || !(isItem || open.ended)) && !/^verdict\b/i.test(rest))
        extend(open.claim, line);
      else {
        if (isItem && /\d/.test(rest) && searched++ < MOST_SEARCHED && namedLocation(rest, folder)) review.unread++;
        open = undefined;
      }
    }
  }

  review.claims = review.claims.filter(({ file, text }) => file !== undefined || !NO_CLAIM.test(text));
  const kept = review.claims.filter((claim) => claim.text !== '' && !(review.saysNone && doubtful.has(claim)));
  const claims = kept.map((claim, index) => ({
    ...(claim.file === undefined && index < MOST_SEARCHED && namedLocation(claim.text.slice(0, LONGEST_LINE), folder)),
    ...claim,
    // The host's folders are of no use to a reader, and must not reach a forge.
    text: withinLimit(folder === undefined ? claim.text : claim.text.replaceAll(`${folder}/`, '')),
  }));
  for (const claim of claims) claim.file &&= withoutDiffPrefix(claim.file, realPrefixes);
  return { ...review, claims, unread: review.unread + review.claims.length - kept.length };
}

export function severityOf(word: string): Severity | undefined {
  return lookUp(SEVERITY_WORDS, word);
}

function lookUp<Key>(table: [Key, string][], word: string): Key | undefined {
  return table.find(([, words]) => new RegExp(`^(?:${words})$`, 'i').test(word))?.[0];
}

/** Gives each line what it takes from above: a row its table's columns, and "L42" the file that a heading has named. */
function* spelledOut(lines: Iterable<Line>, listed: number[], folder?: string): Generator<Line> {
  let columns: string[] | undefined;
  let file: string | undefined;
  for (const { line, literal } of lines) {
    const isRow = !literal && /^\s*\|/.test(line);
    if (!isRow) columns = undefined;
    const { number, rest } = openingOf(line);
    const named = literal ? undefined : openingLocation(rest.replace(/^file\**:[\s*]*/i, ''), folder);
    const lineFirst =
      file === undefined || literal ? null : /^(?:L|[Ll]ines? )(\d{1,7})(?:[-–]L?(\d{1,7}))?\b/.exec(rest);
    if (isRow && columns && !(number !== undefined && listed.includes(number))) {
      const fields: Fields = cellsOf(line).map((cell, index) => [columns?.[index] ?? '', cell]);
      yield { line: asFindingLine(fields) ?? line, literal };
    } else if (headingLevel(line) < Infinity && named && named.at.line === undefined && after(named.rest) === '') {
      file = named.at.file;
      yield { line: `${'#'.repeat(headingLevel(line))} File`, literal };
    } else if (lineFirst && LIST_ITEM.test(line)) {
      const [whole, first, last = first] = lineFirst;
      yield {
        line: `${line.slice(0, line.length - rest.length)}\`${file}:${first}-${last}\`${rest.slice(whole.length)}`,
        literal,
      };
    } else {
      if (isRow) columns ??= cellsOf(line);
      yield { line, literal };
    }
  }
}

function headingLevel(line: string): number {
  return /^\s*(#+) /.exec(line)?.[1]?.length ?? Infinity;
}

function* linesOf(text: string): Generator<Line> {
  const literals = findLiterals(text, 'markdown').filter(({ inline }) => !inline);
  let next = 0;
  for (const { 0: line, index } of text.matchAll(/^.*$/gm)) {
    while ((literals[next]?.end ?? Infinity) < index) next++;
    const whole = line.length <= LONGEST_LINE ? line : `${line.slice(0, LONGEST_LINE).replace(/\S{0,700}$/, '')}…`;
    yield { line: whole, literal: (literals[next]?.start ?? Infinity) <= index };
  }
}

/** Takes off a line's dressing, its number and the keyword. The keyword's number outranks the list's. */
function openingOf(line: string): { keyword: boolean; number?: number; rest: string } {
  const bare = line.replace(DRESSING, '');
  const counted = NUMBER.exec(bare);
  const uncounted = bare.slice(counted?.[0].length).replace(DRESSING, '');
  const keyword = KEYWORD.exec(uncounted.replace(/^`(?=FINDING)(.*?)`/, '$1'));
  const digits = keyword?.[1] ?? keyword?.[2] ?? counted?.[1] ?? counted?.[2];
  const rest = keyword ? after(keyword.input, keyword[0]) : uncounted;
  return { keyword: keyword !== null, number: digits === undefined ? undefined : Number(digits), rest };
}

function after(text: string, opening = ''): string {
  return text.slice(opening.length).replace(SEPARATORS, '');
}

function answerOf(number: number, words: string, folder?: string): Answer | undefined {
  const rest = STATUS.test(after(words)) ? after(words) : claimOf(after(words).replace(/^\(/, ''), folder).claim.text;
  const [whole, word = ''] = STATUS.exec(rest) ?? [];
  const status = lookUp(STATUS_WORDS, word);
  if (!status) return undefined;
  const reason = after(rest, whole);
  if (status === 'fixed' && HEDGE.test(reason)) return { number, status: 'open', text: withinLimit(rest) };
  return { number, status, text: withinLimit(reason) };
}

/** Reads a severity and a location, in either order, and then the claim. `isSure` is false where they may be prose. */
function claimOf(words: string, folder?: string): { claim: Claim; isSure: boolean } {
  const before = SEVERITY.test(words) ? undefined : openingLocation(words, folder);
  const unplaced = before ? after(before.rest) : words;
  const [rating = '', word = ''] = SEVERITY.exec(unplaced) ?? [];
  const behind =
    rating && !before ? openingLocation(after(unplaced, rating).replace(/^(?:in|at) |^\(/, ''), folder) : undefined;
  const standsApart = /[\])`]$/.test(rating) || /^(?:[*:|,]| ?[—–|]| - |$)/.test(unplaced.slice(rating.length));
  // In "Error handling is missing", the first word is part of the claim.
  const isRating = behind !== undefined || standsApart || /^(?:high|medium|low)$|^[A-Z\d]+$/.test(word);
  const severity = isRating ? severityOf(word) : undefined;
  const text = behind ? after(behind.rest) : after(unplaced, severity && rating);
  const at = (before ?? behind)?.at;
  return {
    claim: { ...at, severity: severity ?? 'unrated', text: tidy(text) },
    isSure: at !== undefined || (severity !== undefined && standsApart),
  };
}

/** Takes off a table's edge, and the end of emphasis whose start has gone. */
function tidy(text: string): string {
  const plain = text.trim().replace(/\|$/, '').trim();
  return plain.split('**').length % 2 === 0 ? plain.replace('**', '') : plain;
}

/** A heading such as "High severity" rates the findings under it. */
function sectionOf(words: string): Severity | 'praise' | undefined {
  if (PRAISE.test(words)) return 'praise';
  const [rating, word = ''] = SEVERITY.exec(words) ?? [];
  return /^(?:findings?|issues?)?[*:\s]*$/i.test(after(words, rating)) ? severityOf(word) : undefined;
}

/** Takes a line such as "File: cart.ts" into the finding above it. */
function takeField(claim: Claim, words: string, folder?: string): boolean {
  const [, label = '', value = ''] = FIELD.exec(words) ?? [];
  if (/^(?:file|path|location)$/i.test(label) && claim.file === undefined) {
    const found = openingLocation(value, folder);
    Object.assign(claim, found?.at);
    return found !== undefined;
  }
  if (/^lines?$/i.test(label) && claim.line === undefined) Object.assign(claim, readLines(value));
  else if (/^(?:severity|priority)$/i.test(label) && claim.severity === 'unrated')
    claim.severity = severityOf(SEVERITY.exec(value)?.[1] ?? '') ?? 'unrated';
  else if (/^(?:claim|issue|problem|description)$/i.test(label)) extend(claim, value);
  else return false;
  return true;
}

function extend(claim: Claim | undefined, line: string): void {
  if (claim && claim.text.length <= LONGEST_CLAIM) claim.text = `${claim.text}\n${line.trim()}`.trim();
}
