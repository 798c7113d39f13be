import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../../base/errors.ts';
import { branchRef, FORK_NOT_PUSHED } from '../../../router/branches/start-point.ts';
import { shortId } from '../../../router/text/format-changes.ts';
import { isWorktreeMissing } from '../../workspace-ops.ts';
import { type ObjectStore, SUBMODULE } from '../object-store.ts';
import { commandError, pushProblem, wasTurnedAway } from '../remote/failures.ts';
import { whyNotPushedTo } from '../remote/fetch-start.ts';
import type { Remote } from '../remote/remote.ts';
import { checkedId, textOf } from '../run-git.ts';
import { isUnpushed } from '../submodules.ts';
import { lostCommit, readBranchState } from '../sync/branch-state.ts';
import type { Worktree } from '../worktree.ts';
import { upstreamCommits } from './worktree-status.ts';

/** Pushes a commit to the room's branch on the remote, never by force and with no hook. */
export async function push(store: ObjectStore, worktree: Worktree, remote: Remote, commit: string): Promise<void> {
  const { lfs } = await checkPush(store, worktree, remote, commit).catch((error: unknown) => {
    throw isWorktreeMissing(error) ? error : new Error(`Nothing was pushed. ${messageOf(error)}`);
  });
  // Uploading these is a hook's job.
  const files =
    lfs && (await remote.run(['-c', 'lfs.allowIncompletePush=false', 'lfs', 'push', '--', remote.name, commit]));
  if (files && !files.passed)
    throw commandError('Nothing was pushed, as the LFS files could not be sent first: `git lfs push`', files);
  const ref = branchRef(worktree.remoteBranch);
  const flags = ['--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
  const result = await remote.run(['push', ...flags, '--', remote.name, `${commit}:${ref}`]);
  if (result.passed) return;
  // The connection can break after the remote has taken the commit.
  const listed = await remote.run(['ls-remote', '--', remote.name, ref]);
  if (listed.passed && listed.output.includes(`${commit}\t${ref}`)) return;
  const outcome =
    listed.passed || wasTurnedAway(result)
      ? 'Nothing was pushed.'
      : `${remote.name} does not answer, so it may or may not have the commit.`;
  const problem = pushProblem(remote.name, worktree.remoteBranch, result);
  throw commandError([outcome, problem, 'The push failed: git'].filter(Boolean).join(' '), result);
}

/** Refuses a commit that is no longer the room's work, or that nobody could clone. Says if it may have LFS files. */
async function checkPush(
  store: ObjectStore,
  worktree: Worktree,
  remote: Remote,
  commit: string,
): Promise<{ lfs: boolean }> {
  const { from } = worktree.record;
  if (from?.kind === 'commit' && from.fork) throw new Error(FORK_NOT_PUSHED);
  const refusal = from?.kind === 'commit' && from.branch && (await whyNotPushedTo(remote, from.branch, from.base));
  if (refusal) throw new Error(refusal);
  const { draft, tip } = await worktree.draft();
  if (draft.refusal !== undefined) throw new Error(draft.refusal);
  if (tip !== commit) throw new Error('The branch has moved since that commit was shown.');
  if (draft.replaces > 0) throw new Error('That commit holds what `setup` wrote.');
  if (draft.id) throw new Error('The files have changed since that commit.');
  if (await wasRewound(store, worktree, remote, commit))
    throw new Error(
      `Someone has taken commits off ${worktree.remoteBranch}, and this push would put them back. \`/room sync\` takes them out here too, and then you can push.`,
    );
  const [first, ...others] = await upstreamCommits(store, worktree, commit);
  for (const { path, to } of await store.differences(first, commit)) {
    if (to.mode !== SUBMODULE || !(await isUnpushed(store, path, to.id))) continue;
    const elsewhere = await Promise.all(others.map((id) => store.history.resolve(`${id}:${textOf(path)}`)));
    if (elsewhere.includes(to.id)) continue;
    throw new Error(
      `Submodule ${store.displayPath(path)} is at ${shortId(to.id)}, which no remote of it has. Push that first.`,
    );
  }
  const attributes = ['grep', '--quiet', 'filter=lfs', commit, '--', ':(glob)**/.gitattributes'];
  const named = (await store.history.with({ GIT_LITERAL_PATHSPECS: '0' }).tryRun(attributes)) !== undefined;
  return { lfs: named || (await hasLfsFiles(store)) };
}

/** Whether a force-push has moved the remote's branch back. Git would take the next push as a fast-forward. */
async function wasRewound(store: ObjectStore, worktree: Worktree, remote: Remote, commit: string): Promise<boolean> {
  const { pushed, taken } = await readBranchState(store, worktree);
  if (!pushed && !taken.branch) return false;
  const ref = branchRef(worktree.remoteBranch);
  const { output } = await remote.run(['ls-remote', '--', remote.name, ref]);
  const [head] = output.split('\n').flatMap((line) => (line.endsWith(`\t${ref}`) ? line.split('\t') : []));
  // Git itself refuses the push unless the commit contains that head.
  if (!head || !(await store.history.resolve(`${checkedId(head)}^{commit}`))) return false;
  if (await store.history.run(['rev-list', '-1', head, '--not', commit])) return false;
  return (await lostCommit(store, [pushed, taken.branch], head)) !== undefined;
}

/** Whether the repository has any LFS files. An earlier commit may use them though the latest does not. */
async function hasLfsFiles({ paths: { repository } }: ObjectStore): Promise<boolean> {
  const folder = join(repository.commonDir, 'lfs/objects');
  return existsSync(folder) && (await readdir(folder)).length > 0;
}
