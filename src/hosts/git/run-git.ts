import { delimiter } from 'node:path';
import { execa } from 'execa';
import { baseVariables } from '../../process/environment.ts';
import { foldersOnPath } from '../../process/find-program.ts';

/**
 * Runs git on a repository that its variables name. Git is never left to find one from a folder that agents write in.
 * Input and output are latin1, one character a byte, because a file's name need not be UTF-8.
 */
export class Git {
  readonly cwd: string;
  readonly env: Record<string, string>;

  constructor(cwd: string, env: Record<string, string>) {
    this.cwd = cwd;
    this.env = env;
  }

  with(variables: Record<string, string>, cwd = this.cwd): Git {
    return new Git(cwd, { ...this.env, ...variables });
  }

  async run(args: string[], input: string | { file: string } = ''): Promise<string> {
    const result = await execa('git', [...SAFE_SETTINGS, ...args], {
      cwd: this.cwd,
      env: this.env,
      extendEnv: false,
      ...(typeof input === 'string' ? { input: Buffer.from(input, 'latin1') } : { inputFile: input.file }),
      encoding: 'latin1',
      stripFinalNewline: !args.includes('cat-file'),
      timeout: TIMEOUT_MS,
      reject: false,
    });
    if (!result.failed) return result.stdout;
    if (result.timedOut) throw new GitError(`Git took more than 2 min in ${this.cwd}. ${TOO_MANY_FILES}`);
    if (result.isMaxBuffer) throw new GitError(`Git listed more than 100 MB in ${this.cwd}. ${TOO_MANY_FILES}`);
    if (result.code === 'ENOENT') {
      throw new GitNotInstalled(
        `Git could not start in ${this.cwd}. Check that git is installed and the folder exists.`,
      );
    }
    const reason = textOf(result.stderr).trim().slice(-1000) || (result.originalMessage ?? 'It gave no reason.');
    throw new GitError(`Git failed in ${this.cwd}: ${reason}`, result.exitCode, result.stdout);
  }

  /** As `run`, but returns undefined for exit code 1, by which some commands say "no". */
  async tryRun(args: string[], input?: string): Promise<string | undefined> {
    try {
      return await this.run(args, input);
    } catch (error) {
      if (error instanceof GitError && error.exitCode === 1) return undefined;
      throw error;
    }
  }

  /** As `run`, for a command that also prints its answer when it exits with code 1. */
  answer(args: string[]): Promise<string> {
    return this.run(args).catch((error: unknown) => {
      if (error instanceof GitError && error.exitCode === 1 && error.stdout !== '') return error.stdout;
      throw error;
    });
  }

  async list(args: string[], input?: string): Promise<string[]> {
    return (await this.run(args, input)).split('\0').filter(Boolean);
  }

  async lines(args: string[], input?: string): Promise<string[]> {
    return (await this.run(args, input)).split('\n').filter(Boolean);
  }

  resolve(name: string): Promise<string | undefined> {
    return this.tryRun(['rev-parse', '--verify', '--quiet', '--end-of-options', name]);
  }
}

class GitError extends Error {
  readonly exitCode: number | undefined;
  readonly stdout: string;

  constructor(message: string, exitCode?: number, stdout = '') {
    super(message);
    this.stdout = stdout;
    this.exitCode = exitCode;
  }
}

export class GitNotInstalled extends GitError {}

/** Settings for every git call. As flags, they outrank every config file. */
export const SAFE_SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=',
  'core.quotePath=false',
  'core.splitIndex=false',
  'core.untrackedCache=false',
  'core.ignoreStat=false',
  'core.safecrlf=false',
  'pack.packSizeLimit=0',
  'submodule.recurse=false',
  'gc.auto=0',
  'maintenance.auto=false',
].flatMap((setting) => ['-c', setting]);

export function gitVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const inherited = Object.entries(env).filter(
    (pair): pair is [string, string] => INHERITED.test(pair[0]) && !!pair[1],
  );
  return {
    ...baseVariables(env),
    ...Object.fromEntries(inherited),
    PATH: foldersOnPath(env.PATH).join(delimiter) || '/usr/bin:/bin',
    LC_ALL: 'C',
    GIT_LITERAL_PATHSPECS: '1',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_OPTIONAL_LOCKS: '0',
    // A partial clone fetches what it lacks, through commands that its config names.
    GIT_ALLOW_PROTOCOL: 'none',
  };
}

export function textOf(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}

export function bytesOf(text: string): string {
  return Buffer.from(text).toString('latin1');
}

export function nulEnded(items: Iterable<string>): string {
  return Array.from(items, (item) => `${item}\0`).join('');
}

export function lineEnded(items: Iterable<string>): string {
  return Array.from(items, (item) => `${item}\n`).join('');
}

/** Validates an id, which comes from a room's log and goes on a command line. */
export function checkedId(id: string): string {
  if (!/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(id)) throw new Error(`"${id}" is not a git id.`);
  return id;
}

const TIMEOUT_MS = 120_000;
const TOO_MANY_FILES = 'Add generated folders to .gitignore.';
const INHERITED =
  /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(AUTHOR|COMMITTER)_(NAME|EMAIL)|EXEC_PATH|CEILING_DIRECTORIES)$/;
