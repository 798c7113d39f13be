import { posix } from 'node:path';
import { parentFolders } from '../../file-system.ts';
import { parsePackage } from './runner-setup.ts';
import { globPattern, recipesOf, shellCommands } from './shell-words.ts';

/** What a check's command leads to. Paths are from the top of the repository. */
export interface CheckFiles {
  named: Set<string>;
  /** Whether a glob in the command covers a file. */
  matches(path: string): boolean;
  /** The names of the package scripts that it runs. */
  scripts: Set<string>;
}

type Read = (path: string) => Promise<string | undefined>;

/** Words after which the real program comes. */
const WRAPPERS =
  /^(?:if|then|else|elif|do|while|until|!|\{|exec|env|time|timeout|nice|command|cross-env|npx|bunx|corepack|uvx?|poetry|pipenv|bundle|xvfb-run|run|-.*|\d+[smh]?|\w+=.*)$/s;
const SHELLS = /^(?:sh|bash|dash|zsh|ksh|source|\.)$/;
const PACKAGE_MANAGERS = /^(?:npm|pnpm|yarn|bun)$/;
const SCRIPT_RUNNERS = /^(?:npm-run-all|run-[sp]|concurrently|turbo|lerna|nx)$/;
/** The files that these are given are the work that is checked, which an honest attempt must change. */
const READS_THE_WORK =
  /^(?:eslint|oxlint|prettier|biome|stylelint|standard|xo|tsc|esbuild|babel|ruff|flake8|pylint|mypy|pyright|black|isort|py_compile|compileall|rubocop|shellcheck|gofmt|rustfmt|rustc|javac|g?cc|[gc]\+\+|clang(?:\+\+|-\w+)?|markdownlint|[ef]?grep|test|\[\[?|echo|printf|rm|mkdir|touch|chmod|wc)$/;
const BUILD_FILES: Record<string, string[]> = {
  make: ['GNUmakefile', 'makefile', 'Makefile'],
  gmake: ['GNUmakefile', 'makefile', 'Makefile'],
  just: ['justfile', 'Justfile', '.justfile'],
  task: ['Taskfile.yml', 'Taskfile.yaml'],
  rake: ['Rakefile'],
};
/** A script may call itself, with other words each time. */
const MAX_TEXTS = 300;

/** Follows a command that runs in `folder` through the scripts and recipes that it calls, as `read` gives them. */
export async function filesOfCheck(command: string, folder: string, read: Read): Promise<CheckFiles> {
  const [named, globs, scripts, seen] = [new Set<string>(), new Set<string>(), new Set<string>(), new Set<string>()];
  await follow(command, pathOf('', folder));
  const patterns = [...globs].map(globPattern);
  return { named, scripts, matches: (path) => patterns.some((pattern) => pattern.test(path)) };

  async function follow(text: string, start: string, script = ''): Promise<void> {
    const key = `${start}\0${script}\0${text}`;
    if (seen.has(key) || seen.size >= MAX_TEXTS) return;
    seen.add(key);
    let cwd = start;
    const outer: string[] = [];
    const variables = new Map<string, string>();
    for (const written of shellCommands(text, posix.dirname(script))) {
      const words = written.map((word) =>
        word.replace(/\$\{?(\w+)\}?/g, (all, name: string) => variables.get(name) ?? all),
      );
      const [first = '', second = ''] = words;
      const [, variable, value = ''] = (words.length === 1 && /^(\w+)=(.*)$/s.exec(first)) || [];
      if (variable) variables.set(variable, value);
      else if (first === '(') outer.push(cwd);
      else if (first === ')') cwd = outer.pop() ?? cwd;
      else if (first === 'cd' || first === 'pushd') cwd = second.includes('$') ? cwd : pathOf(cwd, second);
      else await followCommand(words, cwd);
    }
  }

  async function followCommand(words: string[], cwd: string): Promise<void> {
    const at = Math.max(
      0,
      words.findIndex((word) => !WRAPPERS.test(word)),
    );
    const [program = '', ...args] = words.slice(at);
    const name = posix.basename(/^python[\d.]*$/.test(program) && args[0] === '-m' ? (args[1] ?? '') : program);
    if (PACKAGE_MANAGERS.test(name) || SCRIPT_RUNNERS.test(name) || (name === 'node' && args[0] === '--run')) {
      if (await followScripts(name, args, cwd)) return;
    }
    if (Object.hasOwn(BUILD_FILES, name)) return followRecipes(name, args, cwd);
    const inline = SHELLS.test(name) ? args.findIndex((word) => /^-\w*c$/.test(word)) : -1;
    if (inline >= 0) return follow(args[inline + 1] ?? '', cwd);
    const isSubject = READS_THE_WORK.test(name) && !/^\.{0,2}[\w.-]*\/(?!.*\bbin\/)/.test(program);
    const given = isSubject ? (optionOf(args, /^(?:--config|--project|--rcfile)$/) ?? []) : args;
    for (const word of [words.slice(0, at), program.includes('/') ? program : [], given].flat()) note(word, cwd);
    const script = SHELLS.test(name)
      ? args.find((word) => !/^[-+]|^pipefail$/.test(word))
      : program.includes('/') && program;
    const text = script && (await read(pathOf(cwd, script)));
    if (text && (SHELLS.test(name) || !/^#!(?!.*sh\b)/.test(text))) await follow(text, cwd, pathOf(cwd, script));
  }

  function note(word: string, cwd: string): void {
    // As in `--config=x`, `NODE_OPTIONS=-r ./x` and `test_x.py::test_one`.
    for (const part of new Set([word, ...word.split(/[=\s]|::/)])) {
      if (part === '' || part.startsWith('-') || part.length > 300) continue;
      const path = pathOf(cwd, part);
      if (/[*?[{]/.test(part)) globs.add(path);
      named.add(path);
      // Node and Python find a module without its ending.
      if (part.startsWith('.') && !posix.extname(part))
        for (const ending of ['js', 'cjs', 'mjs', 'ts']) named.add(`${path}.${ending}`);
    }
  }

  /** Returns whether the command runs a script of a package. */
  async function followScripts(program: string, args: string[], cwd: string): Promise<boolean> {
    const inner = args.findIndex((word) => /^(?:exec|dlx|x)$/.test(word));
    if (inner >= 0) return followCommand(args.slice(inner + 1), cwd).then(() => true);
    const start = pathOf(cwd, optionOf(args, /^(?:--prefix|--dir|--cwd|-C|--workspace|-w)$/) ?? '.');
    const words = args.map((word) => (/^(?:t|tst)$/.test(word) ? 'test' : word.replace(/^npm:/, '')));
    for (const folder of [start, ...parentFolders(start).reverse(), '', ...(start === cwd ? [] : [cwd])]) {
      const file = pathOf(folder, 'package.json');
      const text = await read(file);
      named.add(file);
      if (text === undefined) continue;
      const defined = parsePackage(text).scripts ?? {};
      const patterns = words.filter((word) => SCRIPT_RUNNERS.test(program) && word.endsWith('*'));
      const matched = Object.keys(defined).filter((name) =>
        patterns.some((word) => name.startsWith(word.replace(/\*+$/, ''))),
      );
      // Any word may name a script, also one that only the packages of a monorepo have, or that the attempt adds.
      const called = [...words, ...matched].flatMap((word) => [`pre${word}`, word, `post${word}`]);
      for (const name of called) scripts.add(name);
      const found = called.filter((name) => Object.hasOwn(defined, name));
      for (const name of found) await follow(defined[name] ?? '', pathOf(folder, '.'));
      if (program === 'concurrently') for (const word of args) await follow(word, cwd);
      if (found.length > 0)
        for (const word of args.filter((each) => /[./]/.test(each))) note(word, pathOf(folder, '.'));
      // As in `yarn eslint`, which runs an installed program.
      else if (program !== 'bun' && READS_THE_WORK.test(args[0] ?? '')) return true;
      return found.length > 0;
    }
    return false;
  }

  async function followRecipes(program: string, args: string[], cwd: string): Promise<void> {
    const [directory, given] = [optionOf(args, /^(?:-C|--directory)$/), optionOf(args, /^(?:-f|--file|--justfile)$/)];
    const folder = pathOf(cwd, directory ?? '.');
    const targets = args.filter((word) => !/^-|=|^\d+$/.test(word) && word !== directory && word !== given);
    const folders = program === 'just' ? [folder, ...parentFolders(folder), ''] : [folder];
    const names = given ? [given] : (BUILD_FILES[program] ?? []);
    for (const each of folders) {
      const files = new Set(names.map((name) => pathOf(each, name)));
      let all = '';
      for (const file of files) {
        named.add(file);
        const text = (await read(file)) ?? '';
        for (const [, list = ''] of text.matchAll(/^(?:-?include|import)[ \t]+(.*)/gm))
          for (const name of list.match(/[^\s'"]+/g) ?? []) files.add(pathOf(each, name));
        all += `${text}\n`;
      }
      for (const line of recipesOf(all, targets)) await follow(line, pathOf(each, '.'));
    }
  }
}

/** A path from the top of the repository, which `/` stands for. */
function pathOf(cwd: string, word: string): string {
  return posix.resolve('/', cwd, word).slice(1);
}

function optionOf(args: string[], option: RegExp): string | undefined {
  const words = args.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  const at = words.findIndex((word) => option.test(word));
  return at < 0 ? undefined : words[at + 1];
}
