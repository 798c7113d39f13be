import { execa } from 'execa';
import { type BotSetup, hostSetup } from '../../../config/load.ts';
import { remoteProblem } from '../../../hosts/git/remote/failures.ts';
import { type ForgeLogin, withForgeLogin } from '../../../hosts/git/remote/forge-login.ts';
import { remoteVariables, withoutCredentials } from '../../../hosts/git/repository.ts';
import { SAFE_SETTINGS } from '../../../hosts/git/run-git.ts';
import { trustedVariables } from '../../../process/sandbox/from-config.ts';
import type { CheckResult } from '../../../router/model/workspace.ts';

const TIMEOUT_MS = 20_000;

/** Asks a remote for its default branch, and whether it has `branch`, with the credentials that a room's fetch has. */
export async function askRemote(
  setup: BotSetup,
  folder: string,
  remote: string,
  { branch, login }: { branch?: string; login?: ForgeLogin } = {},
): Promise<{ defaultBranch?: string; hasBranch: boolean }> {
  const ref = `refs/heads/${branch}`;
  const args = ['ls-remote', '--symref', '--', remote, 'HEAD', ...(branch ? [ref] : [])];
  const env = { ...remoteVariables(trustedVariables(hostSetup(setup))), LC_ALL: 'C' };
  const result = await withForgeLogin(runGit, env, async () => login)(folder, args, env);
  const { passed, output } = result;
  if (!passed)
    throw new Error(
      remoteProblem(remote, result) ?? `Git could not reach ${remote}: ${withoutCredentials(output).trim()}`,
    );
  return {
    defaultBranch: /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(output)?.[1],
    hasBranch: output.split('\n').some((line) => line.endsWith(`\t${ref}`)),
  };
}

async function runGit(cwd: string, args: string[], env: Record<string, string>): Promise<CheckResult> {
  // Detached, so that SSH has no terminal to ask in.
  const options = { cwd, env, extendEnv: false, stdin: 'ignore', detached: true, reject: false } as const;
  const git = execa('git', [...SAFE_SETTINGS, ...args], options);
  // Git's helpers hold its output open, so they must end with it.
  const timer = setTimeout(() => git.pid && process.kill(-git.pid, 'SIGKILL'), TIMEOUT_MS);
  const { failed, isTerminated, stdout, stderr } = await git.finally(() => clearTimeout(timer));
  return { passed: !failed, how: isTerminated ? 'was stopped' : 'failed', output: failed ? stderr : stdout, ms: 0 };
}
