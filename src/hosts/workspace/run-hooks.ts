import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRegularFile } from '../../base/read-file.ts';
import { type Mount, mountsOf } from '../../process/sandbox/sandbox.ts';
import type { CheckResult, CommitHook, HookedMessage, PreCommitResult } from '../../router/model/workspace.ts';
import { removeFolder } from '../git/file-system.ts';
import type { Hook } from '../git/hooks/find-hooks.ts';
import { stagedRepository } from '../git/hooks/staged-repository.ts';
import type { ObjectStore } from '../git/object-store.ts';
import { amendLastCheckpoint } from '../git/versions/checkpoints.ts';
import { editedPaths } from '../git/versions/own-edits.ts';
import { changesBetween, scanFiles } from '../git/versions/scan-files.ts';
import type { Worktree } from '../git/worktree.ts';
import { linkWorktree } from '../git/worktree-registration.ts';

/** What it takes to run a room's commit hooks. */
export interface HookRunner {
  hooks: Hook[];
  sandboxed: boolean;
  /** Runs a job among the room's other git calls. A hook itself may be slow, so it runs beside them. */
  inGit: <Result>(job: (store: ObjectStore, worktree: Worktree) => Promise<Result>) => Promise<Result>;
  /** Runs a command as the check is run, with more to see. */
  run: (argv: string[], cwd: string, mounts: Mount[]) => Promise<CheckResult>;
}

/** Runs `pre-commit` on what would be committed. Undefined if there is no such hook, or nothing to commit. */
export async function runPreCommit(runner: HookRunner): Promise<PreCommitResult | undefined> {
  const attempt = (): Promise<CheckResult | undefined> => runHook(runner, 'pre-commit', async (run) => run([]));
  if (!runner.hooks.some(({ name }) => name === 'pre-commit')) return undefined;
  const before = await runner.inGit((store) => scanFiles(store));
  const first = await attempt();
  if (!first) return undefined;
  // Many formatters fail when they have changed a file, and pass when run again.
  const again = !first.passed && (await runner.inGit((store) => scanFiles(store))).id !== before.id;
  const result = (again && (await attempt())) || first;
  return runner.inGit(async (store, worktree) => {
    const after = await scanFiles(store);
    await amendLastCheckpoint(store, before, after, editedPaths(store, worktree, 'uncommitted'));
    return { ...result, version: after.id, fixed: await changesBetween(store, before, after) };
  });
}

/** Runs the hooks that may rewrite or refuse a commit message. */
export async function runMessageHooks(runner: HookRunner, written: string): Promise<HookedMessage> {
  let message = written;
  for (const [hook, ...args] of [['prepare-commit-msg', 'message'], ['commit-msg']] as const) {
    const result = await runHook(runner, hook, async (run, { folder, seenAs }) => {
      const file = join(folder, MESSAGE_FILE);
      writeFileSync(file, `${message}\n`);
      const ran = await run([join(seenAs, MESSAGE_FILE), ...args]);
      return { ...ran, message: readRegularFile(file, { within: folder })?.trim() };
    });
    if (!result) continue;
    if (!result.passed) return { outcome: 'refused', hook, how: result.how, output: result.output };
    if (!result.message) return { outcome: 'refused', hook, how: 'left no message', output: result.output };
    message = result.message;
  }
  return { outcome: 'accepted', message };
}

const MESSAGE_FILE = 'COMMIT_EDITMSG';
/** As in `git commit`, the index first learns which files are unchanged, and the hook is told the author. */
const AS_GIT = `git update-index -q --refresh >/dev/null 2>&1
GIT_AUTHOR_NAME=$(git config user.name) GIT_AUTHOR_EMAIL=$(git config user.email) GIT_EDITOR=: exec "$@"`;

/** Lets `job` run one hook, in a worktree whose `.git` leads to a staged copy of the repository. */
async function runHook<Result>(
  { hooks, sandboxed, inGit, run }: HookRunner,
  name: CommitHook,
  job: (run: (args: string[]) => Promise<CheckResult>, git: { folder: string; seenAs: string }) => Promise<Result>,
): Promise<Result | undefined> {
  const hook = hooks.find((each) => each.name === name);
  if (!hook) return undefined;
  const { store, folder } = await inGit(async (store, worktree) => {
    const { draft } = await worktree.draft();
    return {
      store,
      folder: draft.id && draft.refusal === undefined ? await stagedRepository(store, draft) : undefined,
    };
  });
  if (!folder) return undefined;
  const { top, gitDir } = store.paths;
  const mounts: Mount[] = [
    ...mountsOf('read', [...hook.reads, store.file('private/objects')]),
    { mode: 'write', path: gitDir, source: folder },
  ];
  try {
    // Some hooks drop git's variables, so those cannot lead the way.
    if (!sandboxed) linkWorktree(store, folder);
    const git = { folder, seenAs: sandboxed ? gitDir : folder };
    return await job((args) => run(['/bin/sh', '-c', AS_GIT, 'sh', ...hook.argv, ...args], top, mounts), git);
  } finally {
    if (!sandboxed) linkWorktree(store);
    await removeFolder(folder);
  }
}
