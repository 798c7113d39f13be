import { contains } from '../../base/paths.ts';
import { matchesRule, unwrappedCommands } from './allow-commands.ts';
import { isInOutput } from './output-files.ts';
import { isReadOnlyCommand } from './read-only-commands.ts';
import type { ShellWord } from './shell-parser.ts';

/** Which commands may read files outside the output folder: all that only read, or those of them that a rule names. */
interface Reading {
  reading: boolean;
  rules: readonly string[];
  /** If set, they may name no path but in these folders, or below their own. */
  within?: string[];
}

/** A line may hold the text of a file. */
const MAX_LINE_LENGTH = 200_000;

/**
 * Whether a line uses the output folder, and can change nothing else. None of its commands can make a link, so what is
 * found out about its paths here still holds when it reaches them.
 */
export async function isOutputCommand(
  line: string,
  folder: string,
  { reading, rules, within }: Reading,
): Promise<boolean> {
  if (line.length > MAX_LINE_LENGTH || !/output/i.test(line)) return false;
  const commands = await unwrappedCommands(quotedLine(line) ?? line, folder);
  if (!commands?.flat().some(({ value }) => value.startsWith('/') && contains(folder, value))) return false;
  const isInside = ({ value, isPattern }: ShellWord): boolean => !isPattern && isInOutput(folder, value);
  return commands.every((all) => {
    if (!all.filter(({ isWritten }) => isWritten).every(isInside)) return false;
    const words = all.filter(({ isWritten }) => !isWritten);
    if (keepsToFolder(words, isInside)) return true;
    if (within && words.some((word) => mayLeadOutside(word, within))) return false;
    return isReadOnlyCommand(words) && (reading || matchesRule(rules, words));
  });
}

/** Whether a word, or an option's value, could be a path outside `folders`. A pattern could spell `/` or `..`. */
function mayLeadOutside({ value, isPattern }: ShellWord, folders: string[]): boolean {
  const path = value.replace(/^--[\w-]+=/, '');
  const folder = path.startsWith('/') ? folders.find((each) => `${path}/`.startsWith(`${each}/`)) : '';
  if (folder === undefined || path.split('/').includes('..')) return true;
  return isPattern && /\{|(?:^|\/)\.[^/]*[*?[^]/.test(path.slice(folder.length));
}

const SHELL_CALL = /^(?:\/bin\/|\/usr\/bin\/)?(?:ba|z)?sh -l?c (?=['"])/;
const PIECE = /'([^']*)'|"((?:[^"\\$`]|\\["\\$`])*)"|\\(')|([\w./:@%+,-]+)/gy;

/** Reads the `/bin/bash -lc 'LINE'` of Codex without the parser, which takes no line as long as a file's text. */
function quotedLine(line: string): string | undefined {
  const word = line.replace(SHELL_CALL, '');
  const pieces = word === line ? [] : [...word.matchAll(PIECE)];
  if (pieces.map(([whole]) => whole).join('') !== word) return undefined;
  return pieces
    .map(([, single, double, quote, bare]) => single ?? double?.replace(/\\(.)/g, '$1') ?? quote ?? bare)
    .join('');
}

/** The options of programs whose other arguments are all files. */
const FILE_PROGRAMS = new Map([
  ['cat', /^-n$/],
  ['head', /^-n?\d+$/],
  ['ls', /^-[ahl1]+$/],
  ['mkdir', /^-p$/],
  ['tail', /^-n?\d+$/],
  ['tee', /^-a$/],
  ['wc', /^-[clw]+$/],
]);

/** `-v` and `%n` set a variable, and so can a number's argument in zsh. An escape could spell one of those. */
const PLAIN_FORMAT = /^(?!-)(?:[^%\\]|\\[nrt"\\]|%%|%-?\d*s)*$/;

/** Whether a command opens no file but in the output folder. That needs no sandbox. */
function keepsToFolder(words: ShellWord[], isInside: (word: ShellWord) => boolean): boolean {
  const [program, ...args] = words;
  if (!program || words.some(({ isPattern }) => isPattern)) return false;
  if (program.value === 'echo') return true;
  if (program.value === 'printf') return PLAIN_FORMAT.test(args[0]?.value ?? '');
  const options = FILE_PROGRAMS.get(program.value);
  if (!options) return false;
  // After a file, the BSD versions take an option for another file.
  const firstFile = args.findIndex(({ value }) => !options.test(value));
  return firstFile < 0 ? program.value !== 'ls' : args.slice(firstFile).every(isInside);
}
