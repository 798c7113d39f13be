import { join } from 'node:path';
import { realPath } from '../../base/paths.ts';
import type { RoomFolder } from '../host.ts';
import { type HostFolders, sourceFolder, workspaceOf } from '../workspace/room-folder.ts';
import { findRepository } from './repository.ts';
import { Git, gitVariables } from './run-git.ts';
import { refuseUntrustedRepository } from './untrusted-repositories.ts';

/** Says why no worktree can be made from the room's workspace or folder, if none can. Makes nothing. */
export async function worktreeProblem(
  site: RoomFolder,
  options: HostFolders & { env: NodeJS.ProcessEnv },
): Promise<string | undefined> {
  const source = sourceFolder(site, options);
  refuseUntrustedRepository(realPath(options.home), source);
  const repository = await findRepository(source, options.env);
  const name = site.workspace === undefined ? source : `Workspace ${site.workspace}`;
  if (!repository) return `${name} is not a git repository. Run \`git init\` there and commit its files.`;
  // The first commit then comes from the remote.
  if (workspaceOf(site, options)?.base !== undefined) return undefined;
  const { top, gitDir, prefix } = repository;
  const git = new Git(top, { ...gitVariables(options.env), GIT_DIR: gitDir });
  if (!(await git.resolve('HEAD^{commit}'))) return `${name} has no commit yet. Make a first commit.`;
  if (prefix && !(await git.resolve(`HEAD:${prefix}`)))
    return `No file in ${join(top, prefix)} is committed yet. Commit them.`;
  return undefined;
}
