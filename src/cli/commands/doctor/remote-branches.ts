import { execa } from 'execa';
import { type BotSetup, hostSetup } from '../../../config/load.ts';
import { remoteProblem } from '../../../hosts/git/remote/failures.ts';
import { remoteVariables, withoutCredentials } from '../../../hosts/git/repository.ts';
import { SAFE_SETTINGS } from '../../../hosts/git/run-git.ts';
import { trustedVariables } from '../../../process/sandbox/from-config.ts';

const TIMEOUT_MS = 20_000;

/** Asks a remote for its default branch, and whether it has `branch`, with the credentials that a room's fetch has. */
export async function askRemote(
  setup: BotSetup,
  folder: string,
  remote: string,
  branch?: string,
): Promise<{ defaultBranch?: string; hasBranch: boolean }> {
  const ref = `refs/heads/${branch}`;
  const args = [...SAFE_SETTINGS, 'ls-remote', '--symref', '--', remote, 'HEAD', ...(branch ? [ref] : [])];
  const env = { ...remoteVariables(trustedVariables(hostSetup(setup))), LC_ALL: 'C' };
  // Detached, so that SSH has no terminal to ask in.
  const git = execa('git', args, {
    cwd: folder,
    env,
    extendEnv: false,
    stdin: 'ignore',
    detached: true,
    reject: false,
  });
  // Git's helpers hold its output open, so they must end with it.
  const timer = setTimeout(() => git.pid && process.kill(-git.pid, 'SIGKILL'), TIMEOUT_MS);
  const { failed, isTerminated, stdout, stderr } = await git.finally(() => clearTimeout(timer));
  if (failed) {
    const result = { passed: false, how: isTerminated ? 'was stopped' : 'failed', output: stderr, ms: 0 };
    throw new Error(
      remoteProblem(remote, result) ?? `Git could not reach ${remote}: ${withoutCredentials(stderr).trim()}`,
    );
  }
  return {
    defaultBranch: /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(stdout)?.[1],
    hasBranch: stdout.split('\n').some((line) => line.endsWith(`\t${ref}`)),
  };
}
