import { realpathSync } from 'node:fs';
import { push } from '../git/changes/push.ts';
import { branchProblem } from '../git/remote/fetch-start.ts';
import { type FindRemote, remotesOf } from '../git/remote/find-remote.ts';
import type { RemoteGit } from '../git/remote/remote.ts';
import { findRepository } from '../git/repository.ts';
import type { Repository } from '../git/room-record.ts';
import type { RepositoryOptions, RoomRepository } from '../git/room-repository.ts';
import { checkedId } from '../git/run-git.ts';
import { fetchIncoming } from '../git/sync/fetch-incoming.ts';
import { sync } from '../git/sync/sync.ts';
import { refuseUntrustedRepository } from '../git/untrusted-repositories.ts';
import { worktreeProblem } from '../git/worktree-problem.ts';
import type { RoomFolder } from '../host.ts';
import type { WorkspaceOps } from '../workspace-ops.ts';
import { sourceFolder, workspaceOf } from './room-folder.ts';

export const NO_BRANCH = 'This room has no branch of its own, as it works in the folder itself.';

interface BranchDeps {
  options(): RepositoryOptions;
  remoteGit(site: RoomFolder, signal: AbortSignal): RemoteGit;
  /** Runs a job on the room's repository, after its earlier ones. */
  inGit: <Result>(site: RoomFolder, job: (room: RoomRepository) => Promise<Result>) => Promise<Result>;
  /** Likewise, for a job that changes the files. */
  changeInGit: BranchDeps['inGit'];
  /** Names this run of the host. */
  runId: string;
}

export function remotesFor(
  site: RoomFolder,
  repository: Repository,
  options: RepositoryOptions,
  remoteGit: RemoteGit,
): FindRemote {
  return remotesOf(repository, workspaceOf(site, options)?.remote, remoteGit, options.env);
}

/** The operations that talk to the workspace's remote. */
export function branchOps(deps: BranchDeps): Pick<WorkspaceOps, 'branchProblem' | 'fetchIncoming' | 'merge' | 'push'> {
  const remotes = (site: RoomFolder, repository: Repository, signal: AbortSignal): FindRemote =>
    remotesFor(site, repository, deps.options(), deps.remoteGit(site, signal));
  const inWorktree = <Result>(
    site: RoomFolder,
    job: (room: Required<RoomRepository>) => Promise<Result>,
    run = deps.inGit,
  ): Promise<Result> =>
    run(site, ({ store, worktree }) => (worktree ? job({ store, worktree }) : Promise.reject(new Error(NO_BRANCH))));

  return {
    async branchProblem(site, signal) {
      if (!site.start) return worktreeProblem(site, deps.options());
      if (site.start.kind !== 'branch') return undefined;
      const options = deps.options();
      const source = sourceFolder(site, options);
      refuseUntrustedRepository(realpathSync(options.home), source);
      const repository = await findRepository(source, options.env);
      if (!repository) return `Workspace ${site.workspace} is not a git repository, so it has no branches.`;
      return branchProblem(await remotes(site, repository, signal)(), site.start.branch, site.start.base);
    },

    fetchIncoming: (site, withBase, signal) =>
      inWorktree(site, ({ store, worktree }) =>
        fetchIncoming(store, worktree, remotes(site, store.paths.repository, signal), {
          base: site.start?.base,
          withBase,
        }),
      ),

    merge: (site, request, signal) =>
      inWorktree(
        site,
        ({ store, worktree }) =>
          sync(store, worktree, request, { run: deps.runId, remoteGit: deps.remoteGit(site, signal) }),
        deps.changeInGit,
      ),

    push: (site, id, signal) =>
      inWorktree(site, async ({ store, worktree }) => {
        await push(store, worktree, await remotes(site, store.paths.repository, signal)(), checkedId(id));
        try {
          worktree.updateRecord({ pushed: id });
        } catch (error) {
          deps.options().log.warn({ err: error, room: site.room }, 'The push could not be recorded');
        }
      }),
  };
}
