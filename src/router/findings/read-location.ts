import type { Location } from './finding.ts';

const LONGEST_PATH = 300;

/** `:12`, `:12-14`, `:12:5`, `#L12-L14`, `, line 12` and ` (lines 12 to 14)`. */
const LINES = String.raw`(?:(?::L?|#L|[*,:]{0,3} ?\(?(?:(?:at|on|around) )?(?:[Ll]ines? ~?|L))(?<line>\d{1,7})(?!\d)(?::\d{1,4})?(?:(?:[-–]| to )L?(?<end>\d{1,7}))?(?:, ?\d{1,7}(?! ?\p{L})){0,9}\)?)`;
const WORD = String.raw`[\p{L}\p{N}_.@~/\\][\p{L}\p{N}_.@~/\\+$()[\]-]{0,${LONGEST_PATH}}`;
const pattern = (source: string): RegExp => new RegExp(source, 'u');

const QUOTED = pattern(String.raw`^(?<mark>[\x60"'])(?<path>[^\x60"]{1,${LONGEST_PATH}}?)${LINES}?\k<mark>`);
const LINK = /^\[(?<label>[^\]]{1,300})\]\((?<target>[^()\s]{1,300})\)/;
const BARE = pattern(String.raw`^(?<path>${WORD}?)(?:${LINES}|(?=[.,]?(?:[\s:*|]|$)))`);
const SPACED = pattern(String.raw`^(?<path>${WORD}(?: ${WORD}){1,3}?)(?=:\d)${LINES}(?<apart>[*\s]{0,4}[—–|:-])?`);
const LINES_AFTER = pattern(`^${LINES}`);
const PROSE = / (?:in|at|of|on|from|see|to|is|and) /i;
const BARE_NAMES = /^(?:\w*file|LICEN[CS]E|README|CODEOWNERS)$/;

type Groups = Partial<Record<string, string>>;

/** Reads the file and lines that a text opens with, and returns what follows them. */
export function openingLocation(text: string, folder?: string): { at: Location; rest: string } | undefined {
  const link = LINK.exec(text);
  if (link) {
    const found = [link.groups?.target, link.groups?.label].flatMap((part = '') => openingLocation(part, folder) ?? []);
    const at = found.reduce<Location>((all, each) => ({ ...each.at, ...all }), {});
    return at.file === undefined ? undefined : { at, rest: text.slice(link[0].length) };
  }
  for (const form of [QUOTED, SPACED, BARE]) {
    const match = form.exec(text);
    const { path = '', line, apart }: Groups = match?.groups ?? {};
    if (!match || (form === SPACED && !isSpacedPath(path, apart !== undefined))) continue;
    const rest = text.slice(match[0].length);
    const after = line === undefined ? LINES_AFTER.exec(rest) : undefined;
    const lines = linesOf(after?.groups ?? match.groups);
    // In "`req.id` is undefined", the name is the subject of the claim.
    const isSubject = lines.line === undefined && !path.includes('/') && /^ \p{Ll}/u.test(rest);
    if (!isSubject && isPath(path, lines.line !== undefined))
      return { at: { file: relativePath(path, folder), ...lines }, rest: rest.slice(after?.[0].length) };
  }
  return undefined;
}

/** The first file with a line that a sentence names. */
export function namedLocation(text: string, folder?: string): Location | undefined {
  for (const { index } of text.matchAll(/(?<=^|[\s(*])[^\s(*]/g)) {
    const { at } = openingLocation(text.slice(index, index + 2 * LONGEST_PATH), folder) ?? {};
    const isExact = !at?.file?.includes(' ') || text[index] === '`';
    if (at?.line !== undefined && isExact) return at;
  }
  return undefined;
}

/** Reads `12` or `12-14`. */
export function readLines(text: string): Location {
  return linesOf(LINES_AFTER.exec(`:${text.replace(/^\D{0,9}/, '')}`)?.groups);
}

/** Takes off the `a/` or `b/` of a diff, unless the repository has such a folder. Twice, as in `b/a/x.ts`, the first is a diff's. */
export function withoutDiffPrefix(file: string, realPrefixes: string[]): string {
  const [, first, second = ''] = /^([ab])\/(?:([ab])\/)?/.exec(file) ?? [];
  return first === undefined || (realPrefixes.includes(first) && !realPrefixes.includes(second)) ? file : file.slice(2);
}

/** Whether a path could be one of the repository's. */
export function isInFolder(file: string): boolean {
  return !/^[/~]|^[a-z]:\/|(?:^|\/)\.\.\//i.test(file);
}

function linesOf({ line, end }: Groups = {}): Location {
  const [first, last] = [Number(line), Number(end)];
  return first > 0 ? { line: first, ...(last > first && { endLine: last }) } : {};
}

/** Without quotation marks, "Crash in cart.ts:4" must not pass for a path. */
function isSpacedPath(path: string, standsApart: boolean): boolean {
  const [first = ''] = path.split(' ');
  return !PROSE.test(` ${path}`) && !/\.\w+$/.test(first) && (first.includes('/') || standsApart);
}

/** Without a line, `user.name` and `and/or` are not taken for files. */
function isPath(path: string, hasLine: boolean): boolean {
  if (/^https?\b|^\/\/|\(\)|^[\d.]+$/.test(path)) return false;
  const name = path.split(/[/\\]/).at(-1) ?? '';
  if (BARE_NAMES.test(name) && /^[A-Z]/.test(name)) return true;
  if (name !== path) return hasLine || /\.\w+$/.test(name);
  return hasLine
    ? /\.[a-z]\w*$/i.test(name)
    : /^\.[a-z][\w.-]+$|.\.(?:[a-z][a-z\d]{0,2}|json|ya?ml|toml|html|java|lock)$/.test(name);
}

/** Takes off the repository's root, and `./`. */
function relativePath(written: string, folder?: string): string {
  const path = written.trim().replaceAll('\\_', '_').replaceAll('\\', '/');
  if (folder !== undefined && path.startsWith(`${folder}/`)) return path.slice(folder.length + 1);
  return path.replace(/^(?:\.\/)+/, '');
}
