import { statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { type Command, parse, type Word } from 'unbash';
import { singleQuoted } from '../../base/invocation.ts';
import { contains } from '../../base/paths.ts';
import { type TrustContext, whyNoPrograms } from './trusted-copy.ts';

// A hook or a server starts unasked, in the room's folder. A script that it names there is one that agents can edit,
// so it is run from the trusted copy instead.

type OrLeftOut<Value> = Value | { leftOut: string };

/** Makes a shell line run the trusted copy of each script that it names, or says why it cannot run. */
export function trustedCommand(line: string, context: TrustContext): OrLeftOut<{ command: string }> {
  return attempt(context, () => ({ command: rewriteLine(line, { ...context, here: context.cwd }) }));
}

/** The same for a program and its arguments, which no shell reads. `cwd` is where it starts, from the room's folder. */
export function trustedArgv(argv: string[], context: TrustContext, cwd = '.'): OrLeftOut<{ argv: string[] }> {
  return attempt(context, () => {
    const place: Place = { ...context, here: context.cwd };
    place.here = pathOf(cwd, place);
    return { argv: rewriteWords(argv, place) };
  });
}

/** The scripts in the room's folder that a shell line, or a program with its arguments, names. */
export function scriptsNamed(command: string | string[], roomTop: string, cwd: string, startsIn = '.'): string[] {
  const scripts: string[] = [];
  const trusted = { commit: '', top: roomTop, folder: cwd, roomTop };
  const place: Place = { trusted, cwd, access: 'full', confinement: { kind: 'none' }, here: cwd, scripts };
  place.here = pathOf(startsIn, place);
  attempt(place, () => (typeof command === 'string' ? rewriteLine(command, place) : rewriteWords(command, place)));
  return scripts;
}

interface Place extends TrustContext {
  /** The shell's current folder, if that is known. */
  here: string | undefined;
  /** The line's own variables that hold a known path. */
  variables?: Record<string, string | undefined>;
  /** Collects each script that is found. */
  scripts?: string[];
}

class LeftOut extends Error {}

function attempt<Value>(context: TrustContext, rewrite: () => Value): OrLeftOut<Value> {
  const leftOut = whyNoPrograms(context);
  if (leftOut) return { leftOut };
  try {
    return rewrite();
  } catch (error) {
    if (error instanceof LeftOut) return { leftOut: error.message };
    throw error;
  }
}

/** From `auto` on, an agent may run what it has written anyway. */
function refuseBelowAuto({ access }: Place, what: string): void {
  if (access !== 'auto' && access !== 'full') throw new LeftOut(`${what}, so it runs only at auto`);
}

function rewriteLine(line: string, place: Place): string {
  const script = parse(line);
  if (script.errors?.length) throw new LeftOut('its command cannot be parsed');
  const edits: { word: Word; text: string }[] = [];
  for (const { name, prefix, suffix } of commandsIn(script)) {
    if (!name) {
      for (const each of prefix) if (each.type === 'Assignment') place.variables = withAssignment(each.text, place);
      continue;
    }
    // A shell also takes its script from `< file`.
    const words = [name, ...suffix.flatMap((node) => (node.type === 'Word' ? node : inputOf(node)))];
    const values = words.map(({ value }) => value);
    if (/^(?:cd|pushd)$/.test(name.value)) place.here = pathOf(values.at(-1) ?? '', place);
    const rewritten = rewriteWords(values, place);
    for (const [n, word] of words.entries()) {
      const value = rewritten[n] ?? word.value;
      if (value === word.value) continue;
      // The outer shell would have expanded parts of this word, which quoting it again would prevent.
      const isLine = isInlineScript(values, n);
      if (isLine && /[$`]/.test(word.text.replace(/'[^']*'|\\./g, '').replace(new RegExp(ROOM_FOLDER, 'g'), '')))
        throw new LeftOut('its command is too intricate to check');
      edits.push({ word, text: singleQuoted(value) });
    }
  }
  return edits
    .sort((a, b) => b.word.pos - a.word.pos)
    .reduce((all, { word, text }) => all.slice(0, word.pos) + text + all.slice(word.end), line);
}

/** Notes a variable that is set to a known folder, as in `ROOT=$(git rev-parse --show-toplevel)`. */
function withAssignment(text: string, place: Place): Place['variables'] {
  const [, name = '', value = ''] = /^(\w+)=(.*)$/s.exec(text.replaceAll('"', '')) ?? [];
  return { ...place.variables, [name]: /^[$`]/.test(value) ? pathOf(value, place) : undefined };
}

function inputOf({ operator, target }: { operator?: string; target?: Word; type: string }): Word[] {
  return operator === '<' && target ? [target] : [];
}

/** Every simple command, also in conditions, loops and substitutions. */
function commandsIn(tree: unknown): Command[] {
  const found: Command[] = [];
  // The parser works out a word's parts only when they are asked for, as `toJSON` does.
  JSON.stringify(tree, (_, node: { type?: unknown } | null) => {
    if (node?.type === 'Command') found.push(node as Command);
    return node;
  });
  return found;
}

function rewriteWords(words: string[], place: Place): string[] {
  const run = whatRuns(words);
  if ([...run.keys()].some((n) => RUNS_PROJECT.test([basename(words[n] ?? ''), ...words.slice(n + 1)].join(' '))))
    refuseBelowAuto(place, "it runs the project's own scripts, which agents can edit");
  const moved = { ...place, here: startFolder(words, place) };
  return words.map((word, n) => {
    if (isInlineScript(words, n)) return rewriteLine(word, { ...place });
    const [, flag = '', value = word] = /^(--?[\w-]+=)(.+)$/s.exec(word) ?? [];
    return flag + (trustedPath(value, run.get(n) === 'file', moved) ?? value);
  });
}

/** `uv --directory tools run server.py` looks for its script in that folder. */
function startFolder(words: string[], place: Place): string | undefined {
  const flag = basename(words[0] ?? '') === 'uv' ? words.indexOf('--directory') : -1;
  return flag < 0 ? place.here : pathOf(words[flag + 1] ?? '', place);
}

function isInlineScript(words: string[], n: number): boolean {
  if (n > 0 && words[0] === 'eval') return true;
  return /^-[a-z]*c$/.test(words[n - 1] ?? '') && words.slice(0, n).some((word) => SHELL.test(basename(word)));
}

/**
 * The position of the program, and of each that it starts in turn, as in `env A=1 node x.js`. One that is no `file` is
 * found on PATH or in a registry. The value of an unknown flag is taken for the script, which errs on the safe side.
 */
function whatRuns(words: string[]): Map<number, 'file' | 'name'> {
  const run = new Map<number, 'file' | 'name'>();
  if (words[0] === 'command' && /^-[vV]$/.test(words[1] ?? '')) return run;
  let interpreter = '';
  for (const [n, word] of words.entries()) {
    const takesCode = SHELL.test(interpreter) ? /^-[a-z]*c$/ : /^(?:-[cepm]|--eval|--print)$/;
    if (interpreter && takesCode.test(word)) break;
    if (n > 0 && (FLAG_WITH_VALUE.test(words[n - 1] ?? '') || BEFORE_PROGRAM.test(word))) continue;
    const isFile = interpreter !== '' || /^\$|\//.test(word) || (n > 0 && SCRIPT_NAME.test(word));
    run.set(n, isFile && !PACKAGE.test(word) ? 'file' : 'name');
    if (interpreter) break;
    if (INTERPRETER.test(basename(word))) interpreter = basename(word);
    else if (!WRAPPER.test(basename(word))) break;
  }
  return run;
}

/** Where the trusted copy of a script is, if the word names one of the repository. */
function trustedPath(word: string, isScript: boolean, place: Place): string | undefined {
  const { top, roomTop } = place.trusted;
  const path = pathOf(word, place);
  if (path === undefined) {
    if (isScript && !/^(?:~|\$HOME|\$\{HOME\})\//.test(word))
      refuseBelowAuto(place, 'its script cannot be told from its command');
    return undefined;
  }
  if (!contains(roomTop, path) || INSTALLED.test(relative(roomTop, path))) return undefined;
  const copy = join(top, relative(roomTop, path));
  const stats = statOf(copy);
  if (stats && (isScript || (stats.isFile() && (SCRIPT_NAME.test(copy) || stats.mode & 0o100)))) {
    place.scripts?.push(copy);
    return copy;
  }
  if (isScript) refuseBelowAuto(place, 'its script is not committed');
  return undefined;
}

function statOf(path: string): { isFile(): boolean; mode: number } | undefined {
  try {
    return statSync(path);
  } catch {
    // Any word is tried, also one that is too long for a path.
    return undefined;
  }
}

/** The path that a word names, unless that depends on what the shell finds when it runs. */
function pathOf(word: string, { cwd, here, trusted, variables = {} }: Place): string | undefined {
  const known = word
    .replace(new RegExp(`^(?:${ROOM_FOLDER})`), () => cwd)
    .replace(REPOSITORY_TOP, () => trusted.roomTop)
    .replace(/^\$(?:(\w+)|\{(\w+)\})/, (all, bare?: string, braced?: string) => {
      const path = variables[bare ?? braced ?? ''];
      return typeof path === 'string' ? path : all;
    })
    .replace(/^(?:\$PWD\b|\$\{PWD\}|\$\(pwd\))/, '.');
  const written = known.replace(trusted.roomTop, '');
  if (/[$`*?]|^~/.test(written)) return undefined;
  return known.startsWith('/') ? resolve(known) : here && resolve(here, known);
}

const ROOM_FOLDER = String.raw`\$(?:CLAUDE|GEMINI)_PROJECT_DIR\b|\$\{(?:CLAUDE|GEMINI)_PROJECT_DIR(?::-[^}]*)?\}`;
const REPOSITORY_TOP = /^(?:\$\(|`)git rev-parse --show-toplevel(?: 2>\s*\/dev\/null)?(?: \|\| [^()`]+)?[)`]/;
const SHELL = /^(?:ba|da|z|k)?sh$/;
const INTERPRETER = /^(?:(?:ba|da|z|k)?sh|source|\.|node|tsx|ts-node|python[\d.]*|ruby|perl|php|lua|pwsh)$/;
const WRAPPER =
  /^(?:env|exec|command|time|timeout|nice|nohup|xargs|npx|bunx|pnpm|bun|deno|uv|uvx|poetry|pipenv|bundle)$/;
/** A flag, a variable, a time limit or a subcommand. */
const BEFORE_PROGRAM = /^(?:-|\w+=|\d[\d.]*[smh]?$|(?:run|exec|dlx|x)$)/;
const FLAG_WITH_VALUE =
  /^(?:-[rIWX]|-[eux]*o|--(?:env-file|require|import|loader|with|from|python|package|project|directory))$/;
const PACKAGE = /^(?:@|[a-z+]+:)/;
const SCRIPT_NAME = /\.(?:sh|bash|zsh|[cm]?[jt]s|py|rb|pl|php|lua|ps1|awk|jq|jar)$/;
/** What a package manager installs. An agent asks before it edits these. */
const INSTALLED = /(?:^|\/)(?:node_modules|\.venv)\//;
/** Programs that take what they run from the room's files, with no path to point elsewhere. */
const RUNS_PROJECT =
  /^(?:(?:make|just|task|rake|gradlew?|mvnw?|pytest|tox|nox|jest|vitest|pre-commit|lefthook)(?: |$)|(?:npm|pnpm|yarn) (?!exec |dlx )|bun (?:test|run [\w:-]+(?: |$))|deno (?:task|test)|(?:cargo|go|dotnet) (?:run|test|build|check|clippy|generate)|python[\d.]* (?:-\w+ )*-m )/;
