import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { contains, realPath } from '../../../base/paths.ts';
import { COMMIT_HOOKS, type CommitHook } from '../../../router/model/workspace.ts';
import type { ObjectStore } from '../object-store.ts';
import { textOf } from '../run-git.ts';

export interface Hook {
  name: CommitHook;
  argv: string[];
  /** What it needs from outside the room's folder. */
  reads: string[];
}

/** Finds the hooks that `git commit` would run in a room's worktree. It runs none. */
export async function findHooks({ shared, paths }: ObjectStore): Promise<Hook[]> {
  const { top, repository } = paths;
  // The last value is that of `SAFE_SETTINGS`.
  const configured = (await shared.list(['config', '-z', '--path', '--get-all', 'core.hooksPath'])).at(-2);
  const folder = configured === undefined ? join(repository.commonDir, 'hooks') : textOf(configured);
  const usesHusky = /(?:^|\/)\.husky\b/.test(folder) || existsSync(join(top, 'node_modules/husky'));

  return COMMIT_HOOKS.flatMap((name): Hook[] => {
    const own = resolve(top, folder, name);
    if (contains(top, own) && isProgram(own)) return [{ name, argv: [own], reads: [] }];
    // Husky 9 writes the programs that call its scripts only where it can change git's config, which `setup` cannot.
    const script = join(top, '.husky', name);
    if (usesHusky && existsSync(script)) return [{ name, argv: ['/bin/sh', '-c', AS_HUSKY, 'sh', script], reads: [] }];
    if (contains(top, own) || !isProgram(own)) return [];
    // A link to a script of the repository, whose checkout the sandbox hides, means the room's copy.
    const real = realPath(own);
    const copy = join(top, relative(repository.top, real));
    if (contains(repository.top, real) && isProgram(copy)) return [{ name, argv: [copy], reads: [] }];
    return [{ name, argv: [own], reads: [dirname(own), real] }];
  });
}

const AS_HUSKY = 'PATH="node_modules/.bin:$PATH" exec sh -e "$@"';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
