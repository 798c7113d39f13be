import { existsSync } from 'node:fs';
import type { Command, CommandNode, Redirect, Statement, Word } from 'unbash';
import { withoutHereDocuments } from './here-documents.ts';
import { STARTS_WITH_OUTPUT } from './output-files.ts';

/** A word as its program gets it, without quotes. */
export interface ShellWord {
  value: string;
  /** A glob or brace pattern, which the shell may replace with any number of other words. */
  isPattern: boolean;
  /** The word is no argument, but the file that the command's output is redirected to. */
  isWritten?: boolean;
}

type Span = Pick<Word, 'pos' | 'end'>;

const MAX_LINE_LENGTH = 20_000;
/** Control and invisible characters but tab and newline, and a line continuation, which can split any token. */
const HIDDEN = /(?![\t\n])[\p{C}\p{Zl}\p{Zp}]|\\\n/u;
/** Between double quotes, a `$` is plain only when it is escaped or last. */
const QUOTED = /'[^']*'|"(?:[^"\\$`]|\\.)*\$?"|\\./gu;
const UNQUOTED = /^[\p{L}\p{M}\p{N}_./,:@%+=~!^*?[\]{}-]*$/u;
/** `~` names a home folder, also after `=` and `:`. To zsh, `=ls` is the path of ls. */
const PATH_EXPANSION = /(?:^|[=:,{}])~|(?:^|[,{}])=/;
/** Bash and zsh differ on ranges such as `{Z..a}`, and on a brace with no partner. */
const BRACE_LIST = /\{(?:(?!\.\.)[^{}])*\}/g;
/** `^` is a glob to zsh under its common option EXTENDED_GLOB. */
const PATTERN = /[*?[{^]/;
/** Not `&>`, which starts a background job in sh, nor a descriptor of two digits, which is an argument in zsh. */
const HARMLESS_REDIRECT = /^(?:[12]?>&[12]|(?:[12]?>>?|<) *\/dev\/null)$/;

/**
 * The words of each simple command in a line. Undefined if the line could do anything but run those. With `output`, the
 * path of the output folder, a line may also have that folder's variable, here-documents, groups and redirects to files.
 */
export async function simpleCommands(written: string, output?: string): Promise<ShellWord[][] | undefined> {
  const line = output ? await withoutHereDocuments(await withoutGroups(written), parsed) : written;
  if (line === undefined) return undefined;
  const commands = await parsed(line);
  if (!commands || !hasOnlySeparators(line, commands)) return undefined;
  const words = commands.map((command) => wordsOf(line, command, output));
  return words.every(isDefined) ? words : undefined;
}

async function parsed(line: string): Promise<Command[] | undefined> {
  const nodes = await outerCommands(line);
  return nodes.length > 0 && nodes.every((node) => node.type === 'Command') ? nodes : undefined;
}

/** The commands that separators join, simple or not. None if the line cannot be read. */
async function outerCommands(line: string): Promise<CommandNode[]> {
  if (line.length > MAX_LINE_LENGTH || HIDDEN.test(line)) return [];
  const { parse } = await import('unbash');
  const script = parse(line);
  const nodes = script.commands.flatMap(commandsIn);
  return !script.errors?.length && nodes.every(isDefined) ? nodes : [];
}

function commandsIn(node: Statement | Statement['command']): (CommandNode | undefined)[] {
  if (node.type === 'Statement') return node.background ? [undefined] : commandsIn(node.command);
  return node.type === 'AndOr' || node.type === 'Pipeline' ? node.commands.flatMap(commandsIn) : [node];
}

/** Rewrites `{ a; b; } > file` and `(a; b) > file` as `a; b; echo > file`, which runs and opens the same. */
async function withoutGroups(line: string): Promise<string> {
  if (line.includes('<<')) return line;
  return (await outerCommands(line)).reduceRight((rest, node) => {
    const group = node.type === 'Redirected' ? node.command : node;
    if (group.type !== 'BraceGroup' && group.type !== 'Subshell') return rest;
    const { pos, end, body } = group;
    if (!/^[({][ \t\n;]*[)}]$/.test(gapsAround(line, group, [body]).join(''))) return rest;
    return `${rest.slice(0, pos)}${line.slice(body.pos, body.end)}; echo ${rest.slice(end)}`;
  }, line);
}

/** Refuses comments, `!`, `time` and `|&`. The parser also skips some stray text, such as a `(`, without an error. */
function hasOnlySeparators(line: string, commands: Command[]): boolean {
  const [before = '', ...between] = gapsAround(line, { pos: 0, end: line.length }, commands);
  const after = between.pop() ?? '';
  return (
    /^[ \t\n]*$/.test(before) &&
    between.every((gap) => /^[ \t]*(?:&&|\|\||[;|\n])[ \t\n]*$/.test(gap)) &&
    /^(?:[ \t]*;)?[ \t\n]*$/.test(after)
  );
}

/** The text of `whole` before, between and after its parts. */
function gapsAround(line: string, whole: Span, parts: Span[]): string[] {
  const starts = [whole.pos, ...parts.map(({ end }) => end)];
  return starts.map((start, index) => line.slice(start, parts[index]?.pos ?? whole.end));
}

function wordsOf(line: string, command: Command, output: string | undefined): ShellWord[] | undefined {
  const { name, prefix, suffix } = command;
  if (!name || prefix.length > 0) return undefined;
  if (gapsAround(line, command, [name, ...suffix]).some((gap) => /[^ \t]/.test(gap))) return undefined;
  const words = [name, ...suffix]
    .filter(({ type, pos, end }) => type !== 'Redirect' || !HARMLESS_REDIRECT.test(line.slice(pos, end)))
    .map((node) => {
      if (node.type === 'Word') return output ? withOutputFolder(node, output) : argumentOf(node);
      return node.type === 'Redirect' && output ? writtenFile(line, node, output) : undefined;
    });
  return words.every(isDefined) ? words : undefined;
}

function writtenFile(line: string, { pos, end, target }: Redirect, output: string): ShellWord | undefined {
  const isWrite = target?.end === end && /^[12]?>>? *$/.test(line.slice(pos, target.pos));
  const word = isWrite ? withOutputFolder(target, output) : undefined;
  return word && { ...word, isWritten: true };
}

/** Reads a word that may start with the output folder's variable. */
function withOutputFolder({ text, value }: Word, output: string): ShellWord | undefined {
  const quote = text.startsWith('"') ? '"' : '';
  const [variable] = STARTS_WITH_OUTPUT.exec(text.slice(quote.length)) ?? [];
  if (!variable) return argumentOf({ text, value });
  // Outside quotes, the shell would split the path at a space.
  if (!value.startsWith(variable) || (!quote && /[\s*?[\\]/.test(output))) return undefined;
  const rest = value.slice(variable.length);
  // A CLI's settings can keep the variable from its commands, and the path would then start at the root.
  const top = rest.split('/').find((part) => part !== '' && part !== '.');
  if (top !== undefined && existsSync(`/${top}`)) return undefined;
  return argumentOf({ text: text.replace(variable, '_'), value: output + rest });
}

/** The parser knows only bash, so a word must also be made of what bash, zsh and sh read alike. */
function argumentOf({ text, value }: Pick<Word, 'text' | 'value'>): ShellWord | undefined {
  const bare = text.replace(QUOTED, (quoted) => (quoted === "''" || quoted === '""' ? '' : '_'));
  if (!UNQUOTED.test(bare) || PATH_EXPANSION.test(bare) || /[{}]/.test(bare.replace(BRACE_LIST, ''))) return undefined;
  return { value, isPattern: PATTERN.test(bare) };
}

function isDefined<Value>(value: Value | undefined): value is Value {
  return value !== undefined;
}
