import { execFile, execFileSync } from 'node:child_process';
import { promisify } from 'node:util';

export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0' };

/** Gitea takes a while over a fetch or a push, and the fake chat services in this process must go on answering. */
export const transfer = (cwd: string, ...args: string[]) => promisify(execFile)('git', args, { cwd, env: GIT_ENV });

/** Runs git as Lee. Naming the folder with `--git-dir` lets root read a repository that belongs to Gitea's user. */
export const gitIn =
  (gitDir: string, cwd?: string) =>
  (...args: string[]) =>
    execFileSync('git', ['--git-dir', gitDir, '-c', 'user.name=Lee', '-c', 'user.email=lee@example.com', ...args], {
      cwd,
      env: GIT_ENV,
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: 2 ** 28,
    }).trimEnd();
