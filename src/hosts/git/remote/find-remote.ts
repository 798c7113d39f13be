import type { Repository } from '../room-record.ts';
import { Git, gitVariables, textOf } from '../run-git.ts';
import { Remote, type RemoteGit } from './remote.ts';

/** Gives the workspace's remote, or another of its repository by name. Rejects if there is none. */
export type FindRemote = (name?: string) => Promise<Remote>;

/** `configured` is the workspace's `remote`. Any other name must be one of the repository's, so that none is a URL. */
export function remotesOf(
  repository: Repository,
  configured: string | undefined,
  remoteGit: RemoteGit,
  env: NodeJS.ProcessEnv,
): FindRemote {
  return async (name = configured) => {
    if (name === undefined)
      throw new Error('This workspace names no `remote`. Add one to its config, such as `origin`.');
    const git = new Git(repository.commonDir, { ...gitVariables(env), GIT_DIR: repository.commonDir });
    if (name !== configured && !(await git.lines(['remote'])).map(textOf).includes(name))
      throw new Error(`${repository.top} has no remote called ${JSON.stringify(name)}.`);
    return new Remote(name, repository, remoteGit, env);
  };
}
