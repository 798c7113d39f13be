import { isReadOnlyCommand } from './read-only-commands.ts';
import { type ShellWord, simpleCommands } from './shell-parser.ts';

const SYSTEM_SHELL = /^(?:\/bin\/|\/usr\/bin\/)?(?:ba|z)?sh$/;
const RULE_WORD = /^[\p{L}\p{N}_./,:@%+-][\p{L}\p{M}\p{N}_./,:@%+=~-]*$/u;
const CHANGES_FOLDER = new Set(['cd', 'chdir', 'popd', 'pushd']);
const EXPECTED = 'must be one command, such as "npm test" or "ls *".';

/** Whether a line does nothing but run commands that match a rule or, with `reading`, only read. */
export async function isCommandAllowed(
  command: string,
  rules: readonly string[],
  options: { reading: boolean },
): Promise<boolean> {
  if (rules.length === 0 && !options.reading) return false;
  const commands = await unwrappedCommands(command);
  if (!commands) return false;
  // A rule may allow `cd`, but git in another folder may read a config that an agent wrote.
  const reading = options.reading && !commands.some(([program]) => CHANGES_FOLDER.has(program?.value ?? ''));
  return commands.every((words) => matchesRule(rules, words) || (reading && isReadOnlyCommand(words)));
}

/** The simple commands of a line, or of the line that it hands to a shell. `output` is as for `simpleCommands`. */
export async function unwrappedCommands(line: string, output?: string): Promise<ShellWord[][] | undefined> {
  const outer = await simpleCommands(line, output);
  const wrapped = outer && wrappedLine(outer);
  return wrapped === undefined ? outer : simpleCommands(wrapped, output);
}

export function matchesRule(rules: readonly string[], words: ShellWord[]): boolean {
  return rules.some((rule) => matches(wordsOf(rule), words) && ruleProblem(rule) === undefined);
}

/**
 * What is wrong with a rule, as the rest of a sentence that starts with its key. A `*` inside a word is refused, since
 * `cat src/*` would seem to keep to a folder and yet match `src/../../secret`.
 */
export function ruleProblem(rule: string): string | undefined {
  const words = wordsOf(rule);
  const fixed = words.at(-1) === '*' ? words.slice(0, -1) : words;
  const [program] = fixed;
  if (!program) return `${EXPECTED} Start it with the name of a program.`;
  if (fixed.some((word) => word.includes('*')))
    return `${EXPECTED} A * can only be the last word, where it stands for any further arguments.`;
  if (!fixed.every((word) => RULE_WORD.test(word)))
    return `${EXPECTED} Leave out quotes, variables, patterns and operators, and give each command a rule of its own.`;
  if (program.includes('=')) return `${EXPECTED} It cannot set a variable: put that in the agent's env or in a script.`;
  return undefined;
}

/** Codex sends every command as `/bin/bash -lc 'LINE'`. */
function wrappedLine([words = [], ...others]: ShellWord[][]): string | undefined {
  if (others.length > 0 || words.length !== 3 || words.some(({ isPattern, isWritten }) => isPattern || isWritten))
    return undefined;
  const [shell = '', flags = '', line] = words.map(({ value }) => value);
  return SYSTEM_SHELL.test(shell) && /^-l?c$/.test(flags) ? line : undefined;
}

/** A rule's fixed words hold no pattern character, so only its `*` can match a pattern. */
function matches(rule: string[], words: ShellWord[]): boolean {
  const isOpen = rule.at(-1) === '*';
  const fixed = isOpen ? rule.slice(0, -1) : rule;
  return (isOpen || words.length === fixed.length) && fixed.every((word, index) => words[index]?.value === word);
}

function wordsOf(rule: string): string[] {
  return rule.trim().split(/ +/);
}
