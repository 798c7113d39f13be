import { type Git, textOf } from '../run-git.ts';

/** The author and committer, as git's variables. Where none is set, git would refuse or make one up from the machine's name. */
export async function identityOf(git: Git): Promise<Record<string, string>> {
  const variables: Record<string, string> = {};
  for (const role of ['AUTHOR', 'COMMITTER']) {
    const ident = await git.run(['-c', 'user.useConfigOnly=true', 'var', `GIT_${role}_IDENT`]).catch(() => '');
    const [, name = 'Roomful', email = 'roomful@localhost'] = /^(.*) <(.*)>/.exec(textOf(ident)) ?? [];
    variables[`GIT_${role}_NAME`] = name;
    variables[`GIT_${role}_EMAIL`] = email;
  }
  return variables;
}
