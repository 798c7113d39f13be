import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { withoutChatTokens } from '../../agents/environment.ts';
import { Git, gitVariables, textOf } from './git.ts';
import type { Repository } from './record.ts';

/** The repository that holds a folder. One that ignores the folder, as a repository of dotfiles may, does not count. */
export async function findRepository(folder: string, bot: NodeJS.ProcessEnv): Promise<Repository | undefined> {
  if (!hasGitAbove(folder)) return undefined;
  const git = new Git(folder, gitVariables(bot));
  let found: string;
  try {
    found = await git.run(['rev-parse', '--show-toplevel', '--absolute-git-dir', '--git-common-dir']);
  } catch (error) {
    if (String(error).includes('not a git repository (or any')) return undefined;
    throw error;
  }
  const [top = '', gitDir = '', commonDir = ''] = textOf(found)
    .split('\n')
    .map((path) => realpathSync(resolve(folder, path)));
  const way = relative(top, folder);
  if (way && (await git.with({ GIT_LITERAL_PATHSPECS: '0' }).ask(['check-ignore', '.']))) return undefined;
  return { top, gitDir, commonDir, prefix: way && `${way}/` };
}

/** For refs and objects. It still works when the checkout that the room began from has been removed. */
export function sharedGit({ commonDir }: Repository, bot: NodeJS.ProcessEnv): Git {
  return new Git(commonDir, { ...gitVariables(bot), GIT_DIR: commonDir });
}

/** For git that talks to a remote. A credential helper may need any variable, but nobody is there to answer a prompt. */
export function remoteVariables(bot: NodeJS.ProcessEnv): Record<string, string> {
  const kept = Object.entries(bot).filter((pair): pair is [string, string] => !!pair[1] && !LOCATING.test(pair[0]));
  return {
    ...withoutChatTokens(Object.fromEntries(kept), bot),
    PATH: gitVariables(bot).PATH ?? '',
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    GCM_INTERACTIVE: 'never',
  };
}

export function withoutCredentials(text: string): string {
  return text.replace(/(?<=:\/\/)[^\s/]+@/g, '[secret]@').replace(/(:\/\/[^\s?]+\?)[^\s'"]+/g, '$1[secret]');
}

/** The names of the filters that git's config defines. */
export async function filtersOf(git: Git): Promise<string[]> {
  const pattern = String.raw`^filter\..*\.(clean|smudge|process)$`;
  const keys = (await git.ask(['config', '-z', '--name-only', '--get-regexp', pattern])) ?? '';
  return [...new Set(keys.split('\0').flatMap((key) => /^filter\.(.*)\.\w+$/.exec(textOf(key))?.[1] ?? []))];
}

/** Variables that turn filters off: one may run a script from the work tree, which an agent could have changed. */
export function withoutFilters(filters: string[]): Record<string, string> {
  const keys = filters.flatMap((name) =>
    ['clean', 'smudge', 'process', 'required'].map((key) => `filter.${name}.${key}`),
  );
  return Object.fromEntries([
    ['GIT_CONFIG_COUNT', String(keys.length)],
    ...keys.flatMap((key, n): [string, string][] => [
      [`GIT_CONFIG_KEY_${n}`, key],
      [`GIT_CONFIG_VALUE_${n}`, ''],
    ]),
  ]);
}

const LOCATING = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

function hasGitAbove(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && hasGitAbove(dirname(folder)));
}
