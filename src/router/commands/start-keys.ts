import { findLiterals } from '../text/code-and-quotes.ts';
import { quoted } from '../text/format.ts';
import { type Command, END_OF_OPTIONS, type ParseResult, parseCommand, parseOption } from './parser.ts';
import { talksOfAttempts } from './race-sentences.ts';
import { COMMANDS, type CommandOption } from './table.ts';

// The keys of `/room start` in a message. What is likely meant as one is either used or refused.

const KEYS: readonly CommandOption[] = COMMANDS[0].options;
/** What people leave between a mention and its text. */
const LEAD = /^[\s\p{Cf},:]+/u;
/** A value as it is typed: in quotes, or up to a space that follows no comma. */
const VALUE = /["“”„«][^"“”»\n]*["“”»]|(?:,[^\S\n]*|[^\s,])*/.source;
/** A key with its value, also in bold, code or quotes, as a flag, or with a space before the sign. */
const OPENING = new RegExp(
  `^([-–—*_~\`"'“‘(]{0,3})([a-z][\\w-]{0,40})([^\\S\\n]?[=＝]|:)[^\\S\\n]?(${VALUE})\\s*`,
  'i',
);
const OTHER_WORDS_FOR_WORKSPACE = ['repo', 'repository', 'ws'];
/** After one of these words, something like a key is a part of the sentence. */
const LINKING_WORD =
  /^(?:with|without|to|is|was|if|when|unless|by|for|of|or|not|has|have|sets?|setting|pass|passes|passing|says|shows|returns)$/i;
/** Leaving these out would cost money, so they are keys even there. */
const COSTLY_KEYS = ['agents', 'budget'];
const AS_TEXT = 'If it is part of the text, put `--` before the text.';
/** No key is looked for further from either end of a message. */
const REACH = 2000;

/** Says whether a name is a workspace's. A word such as `repo:` is common in sentences, and counts only before one. */
export type IsWorkspace = (name: string) => boolean;
/** A mistake in a message's keys, with those keys if they are spelt right. */
export type LateKeys = ParseResult & { options?: Command['options'] };

/** The `start` command that a message spells by opening with keys, or the mistake in them. Nothing for a sentence. */
export function findStartKeys(text: string, isWorkspace?: IsWorkspace): ParseResult | undefined {
  const line = text.replace(LEAD, '');
  let rest = line.slice(0, REACH);
  for (let match = OPENING.exec(rest); match; match = OPENING.exec(rest)) {
    const [whole, before, word = '', sign, value = ''] = match;
    const key = keyMeantBy(word, value.replace(/[*_~`]+$/, ''));
    const isPlain = before === '' && sign === '=';
    if (key && isPlain && word.toLowerCase() === key.name && (!isVariable(word) || key.name === 'workspace'))
      return asStart(line);
    const isMeant = key?.name === 'workspace' && (!isPlain || isOtherWord(word)) ? isWorkspace?.(bare(value)) : isPlain;
    if (key && isMeant)
      return mistake(`${quoted(whole.trim())} is not a key, so nothing was run. Did you mean \`${key.name}=…\`?`);
    if (!isPlain) break;
    rest = rest.slice(whole.length);
  }
  const flagged = /^(?:--|—)workspace\s+(\S{1,200})/i.exec(line)?.[1];
  return flagged && isWorkspace?.(bare(flagged)) ? mistake('Type it as `workspace=NAME`. Nothing was run.') : undefined;
}

/** The mistake of keys that stand in a text where they have no effect. */
export function findLateKeys(text: string, isWorkspace?: IsWorkspace): LateKeys | undefined {
  if (isEscaped(text)) return undefined;
  const words = lateWords(text, isWorkspace);
  if (words.length === 0) return undefined;
  const parsed = parseCommand(`start ${words.join(' ')}`);
  const error = `Keys go first, so nothing was run. To use ${quoted(words.join(' '))}, start your message with it.`;
  return { ...mistake(error), ...('command' in parsed && { options: parsed.command.options }) };
}

/** Whether a message opens with `--`, after which nothing is a key. */
export function isEscaped(text: string): boolean {
  return END_OF_OPTIONS.test(text.replace(LEAD, ''));
}

/** Keys at the end of the text, and a workspace after its first word, after a mention or at either end of a line. */
function lateWords(text: string, isWorkspace: IsWorkspace | undefined): string[] {
  const lines = withoutLiterals(text).trim().split('\n');
  const wordsOf = (line: string): string[] => line.trim().split(/(?<!=\S{0,200},)\s+/, REACH);
  const keyOf = (word: string, before = ''): CommandOption | undefined => {
    const [, name = '', value = ''] = /^\(?([a-z][\w-]*)=(.+?)[).,!?]{0,3}$/i.exec(word.slice(0, REACH)) ?? [];
    const key = keyMeantBy(name, value);
    const isSpeltRight = key?.name === name.toLowerCase() && !isVariable(name);
    const isInSentence = LINKING_WORD.test(before);
    if (key?.name === 'workspace')
      return !(isInSentence || isOtherWord(name)) || isWorkspace?.(bare(value)) ? key : undefined;
    return key && isSpeltRight && isValid(key, value) && (!isInSentence || COSTLY_KEYS.includes(key.name))
      ? key
      : undefined;
  };
  const last = wordsOf(lines.at(-1)?.slice(-REACH) ?? '');
  const ending = last.slice(last.findLastIndex((word, at) => !keyOf(word, last[at - 1])) + 1);
  const inside = lines.slice(0, REACH).flatMap((line, row) => {
    const words = line.trim().split(/\s+/, REACH);
    const standsOut = (at: number): boolean =>
      at === 0 || at === words.length - 1 || (row === 0 && at === 1) || words[at - 1]?.startsWith('@') === true;
    return words.filter(
      (word, at) => standsOut(at) && !isVariable(word) && keyOf(word, words[at - 1])?.name === 'workspace',
    );
  });
  return [...new Set([...inside, ...ending].map((word) => word.replace(/^\(|[).,!?]{1,3}$/g, '')))];
}

function withoutLiterals(text: string): string {
  const literals = findLiterals(text, 'chat');
  const kept = literals.map(({ start }, index) => text.slice(literals[index - 1]?.end ?? 0, start));
  return [...kept, text.slice(literals.at(-1)?.end ?? 0)].join('…');
}

function asStart(line: string): ParseResult {
  if (talksOfAttempts(line))
    return mistake('That may be a sentence, so no race was started. For a race, put `--` between the key and the job.');
  const parsed = parseCommand(`start ${line}`);
  if ('command' in parsed) return parsed;
  return parsed.error.includes('`--`') ? { ...parsed, isCommand: true } : mistake(parsed.error);
}

function mistake(error: string): ParseResult {
  return { error: `${error} ${AS_TEXT}`, isCommand: true };
}

/** The key that a word spells or nearly spells. For most keys, a doubtful word counts only with a value that fits. */
function keyMeantBy(word: string, value: string): CommandOption | undefined {
  const typed = word.toLowerCase();
  return KEYS.find((key) => {
    if (key.name === 'workspace') return slips(typed, key.name) <= 2 || isOtherWord(typed);
    if (typed === key.name) return !isVariable(word) || isValid(key, value);
    // With one other letter, a short key is another word, as `term` is.
    const mayBeSlip = key.name.length > 4 || typed.length !== key.name.length || sorted(typed) === sorted(key.name);
    const isNear = key.name.length > 2 && typed[0] === key.name[0] && mayBeSlip && slips(typed, key.name) === 1;
    return isNear && !isVariable(word) && isValid(key, value);
  });
}

function isOtherWord(word: string): boolean {
  return OTHER_WORDS_FOR_WORKSPACE.includes(word.toLowerCase());
}

/** A name without the marks around it. */
function bare(value: string): string {
  return /[\p{L}\p{N}](?:[\p{L}\p{N}_./-]*[\p{L}\p{N}])?/u.exec(value)?.[0] ?? '';
}

/** Whether a word opens as an environment variable does. */
function isVariable(word: string): boolean {
  return /^[A-Z][A-Z\d_]+(?:=|$)/.test(word);
}

function isValid(key: CommandOption, value: string): boolean {
  return parseOption(key, value).value !== undefined;
}

function sorted(word: string): string {
  return Array.from(word).sort().join('');
}

/** How many letters are missing, extra, wrong or swapped. It counts no further than 3. */
function slips(typed: string, name: string, left = 3): number {
  if (typed === name || left === 0) return 0;
  if (typed[0] === name[0]) return slips(typed.slice(1), name.slice(1), left);
  const isSwap = typed[0] === name[1] && typed[1] === name[0];
  const without = (a: number, b: number): number => slips(typed.slice(a), name.slice(b), left - 1);
  return 1 + Math.min(without(1, 0), without(0, 1), isSwap ? without(2, 2) : without(1, 1));
}
