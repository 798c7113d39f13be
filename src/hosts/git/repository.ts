import { existsSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { repositoryAround } from '../../base/paths.ts';
import { withoutChatTokens } from '../../process/environment.ts';
import type { Repository } from './room-record.ts';
import { Git, gitVariables, textOf } from './run-git.ts';

/** Finds a folder's repository. One that ignores the folder, as a repository of dotfiles may, does not count. */
export async function findRepository(folder: string, env: NodeJS.ProcessEnv): Promise<Repository | undefined> {
  if (['HEAD', 'objects', 'refs'].every((name) => existsSync(join(folder, name)))) throw bareRepositoryError(folder);
  if (!repositoryAround(folder)) return undefined;
  const git = new Git(folder, gitVariables(env));
  let found: string;
  try {
    found = await git.run(['rev-parse', '--show-toplevel', '--absolute-git-dir', '--git-common-dir']);
  } catch (error) {
    if (String(error).includes('not a git repository (or any')) return undefined;
    throw String(error).includes('must be run in a work tree') ? bareRepositoryError(folder) : error;
  }
  const [top = '', gitDir = '', commonDir = ''] = textOf(found)
    .split('\n')
    .map((path) => realpathSync(resolve(folder, path)));
  const prefix = relative(top, folder);
  if (prefix && (await git.with({ GIT_LITERAL_PATHSPECS: '0' }).tryRun(['check-ignore', '.']))) return undefined;
  return { top, gitDir, commonDir, prefix: prefix && `${prefix}/` };
}

/** The variables for git that talks to a remote. A credential helper may need any, but nobody can answer a prompt. */
export function remoteVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const kept = Object.entries(env).filter(
    (pair): pair is [string, string] => !!pair[1] && !LOCATION_VARIABLES.test(pair[0]),
  );
  return {
    ...withoutChatTokens(Object.fromEntries(kept), env),
    PATH: gitVariables(env).PATH ?? '',
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    GCM_INTERACTIVE: 'never',
  };
}

export function withoutCredentials(text: string): string {
  return text.replace(/(?<=:\/\/)[^\s/]+@/g, '[secret]@').replace(/(:\/\/[^\s?]+\?)[^\s'"]+/g, '$1[secret]');
}

const LOCATION_VARIABLES = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

function bareRepositoryError(folder: string): Error {
  return new Error(`${folder} is a bare repository, which has no files to work on. Use a clone or a worktree of it.`);
}
