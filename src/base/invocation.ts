import { basename, delimiter, dirname, relative, resolve } from 'node:path';
import { contains } from './paths.ts';

export type Environment = Record<string, string | undefined>;

/** How the program was started. */
export interface Invocation {
  env: Environment;
  configFile?: string;
  /** What to type before a command's name, such as `roomful` or `npm start --`. */
  program: string;
}

export function startedByNpm(env: Environment): boolean {
  return env.npm_lifecycle_event === 'start' && env.npm_package_name === 'roomful';
}

/** What a person types to run Roomful. `script` is the path that Node was given, and `folder` is the current one. */
export function programName(env: Environment, script: string, folder: string): string {
  if (startedByNpm(env)) {
    const clone = resolve(script, '../../..');
    return contains(clone, folder) ? 'npm start --' : `npm start --prefix ${shellQuote(clone)} --`;
  }
  if (basename(script) !== 'roomful')
    return `node ${shellQuote(contains(folder, script) ? relative(folder, script) : script)}`;
  const bin = dirname(script);
  // npm adds .bin to PATH for one run only, and `npx roomful` could fetch a stranger's package of that name.
  if (basename(bin) !== '.bin' && env.PATH?.split(delimiter).some((entry) => resolve(entry) === bin)) return 'roomful';
  return shellQuote(contains(folder, script) ? `./${relative(folder, script)}` : script);
}

/** A command that works when pasted into the same shell, in backticks. */
export function commandHint({ program, configFile }: Invocation, command: string): string {
  return `\`${program} ${command}${configFile === undefined ? '' : ` -c ${shellQuote(configFile)}`}\``;
}

export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : singleQuoted(word);
}

export function singleQuoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The user's name as the control API takes it: one word. */
export function userName(env: Environment): string {
  return /[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,31}/u.exec(env.USER || env.LOGNAME || '')?.[0] ?? 'user';
}
