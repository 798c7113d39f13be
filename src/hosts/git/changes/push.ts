import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckResult } from '../../../router/model/workspace.ts';
import { shortId } from '../../../router/text/format-changes.ts';
import { type ObjectStore, SUBMODULE } from '../object-store.ts';
import { commandError } from '../remote/failures.ts';
import { isUnpushed } from '../submodules.ts';
import type { Worktree } from '../worktree.ts';

/** Runs git in the user's own repository, with its credentials. */
type RemoteGit = (args: string[]) => Promise<CheckResult>;

/** Refuses a commit that is no longer the room's work, or that nobody could clone. Says if it may have LFS files. */
export async function checkPush(store: ObjectStore, worktree: Worktree, commit: string): Promise<{ lfs: boolean }> {
  const { draft, tip } = await worktree.draft();
  if (draft.refusal !== undefined) throw new Error(draft.refusal);
  if (tip !== commit) throw new Error('The branch has moved since that commit was shown.');
  if (draft.replaces > 0) throw new Error('That commit holds what `setup` wrote.');
  if (draft.id) throw new Error('The files have changed since that commit.');
  for (const { path, to } of await store.differences(worktree.record.start, commit)) {
    if (to.mode !== SUBMODULE || !(await isUnpushed(store, path, to.id))) continue;
    throw new Error(
      `Submodule ${store.displayPath(path)} is at ${shortId(to.id)}, which no remote of it has. Push that first.`,
    );
  }
  const attributes = ['grep', '--quiet', 'filter=lfs', commit, '--', ':(glob)**/.gitattributes'];
  const named = (await store.history.with({ GIT_LITERAL_PATHSPECS: '0' }).tryRun(attributes)) !== undefined;
  return { lfs: named || (await hasLfsFiles(store)) };
}

/** Pushes a commit, never by force and with no hook. So it uploads the LFS files itself, which is a hook's job. */
export async function push(
  git: RemoteGit,
  { ref, remote, commit, lfs }: { ref: string; remote: string; commit: string; lfs: boolean },
): Promise<void> {
  const files = lfs
    ? await git(['-c', 'lfs.allowIncompletePush=false', 'lfs', 'push', '--', remote, commit])
    : undefined;
  if (files && !files.passed)
    throw commandError('Nothing was pushed, as the LFS files could not be sent first: `git lfs push`', files);
  const flags = ['--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
  const result = await git(['push', ...flags, '--', remote, `${commit}:${ref}`]);
  if (result.passed) return;
  // The connection can break after the remote has taken the commit.
  const listed = await git(['ls-remote', '--', remote, ref]);
  if (listed.passed && listed.output.includes(`${commit}\t${ref}`)) return;
  const outcome = listed.passed
    ? 'Nothing was pushed.'
    : `${remote} does not answer, so it may or may not have the commit.`;
  throw commandError(`${outcome} The push failed: git`, result);
}

/** Whether the repository has any LFS files. An earlier commit may use them though the latest does not. */
async function hasLfsFiles({ paths: { repository } }: ObjectStore): Promise<boolean> {
  const folder = join(repository.commonDir, 'lfs/objects');
  return existsSync(folder) && (await readdir(folder)).length > 0;
}
