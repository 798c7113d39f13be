import { Git, gitVariables, textOf } from './run-git.ts';

/** The address of a remote of the user's own repository, which may hold a password. Undefined if it has no such remote. */
export async function remoteUrl(folder: string, remote: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const git = new Git(folder, gitVariables(env));
  if (!(await git.lines(['remote'])).includes(remote)) return undefined;
  return textOf(await git.run(['remote', 'get-url', '--', remote]));
}
