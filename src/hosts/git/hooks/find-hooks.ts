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
  const husky = huskyFolders(paths, folder);

  return COMMIT_HOOKS.flatMap((name): Hook[] => {
    const own = resolve(top, folder, name);
    const script = husky.map((each) => join(each, name)).find((each) => existsSync(each));
    const isOwn = contains(top, own) && isProgram(own);
    if (script && (!isOwn || own === script))
      return [{ name, argv: ['/bin/sh', '-c', AS_HUSKY, script, isOwn ? 'exec' : 'sh -e'], reads: [] }];
    if (isOwn) return [{ name, argv: [own], reads: [] }];
    if (contains(top, own) || !isProgram(own)) return [];
    // A link to a script of the repository, whose checkout the sandbox hides, means the room's copy.
    const real = realPath(own);
    const copy = join(top, relative(repository.top, real));
    if (contains(repository.top, real) && isProgram(copy)) return [{ name, argv: [copy], reads: [] }];
    return [{ name, argv: [own], reads: [dirname(own), real] }];
  });
}

/**
 * Where the worktree may have husky's scripts. Husky writes the programs that call those only where it can change git's
 * config, which `setup` cannot.
 */
function huskyFolders({ top, repository }: ObjectStore['paths'], hooksPath: string): string[] {
  const named = /^(?:.*\/)?\.husky(?=\/|$)/.exec(hooksPath) ?? [];
  const installed = [repository.prefix, ''].filter((each) => existsSync(join(top, each, 'node_modules/husky')));
  return [...named, ...installed.map((each) => `${each}.husky`)]
    .map((each) => join(top, relative(repository.top, resolve(repository.top, each))))
    .filter((each) => contains(top, each));
}

/** Runs the script `$0` with the command `$1`. Those of husky 8 first load a helper, which is not in the repository. */
const AS_HUSKY = `export PATH="node_modules/.bin:$PATH"
run=$1 helper='^[.] .*_/husky[.]sh'
shift
grep -q "$helper" "$0" && exec sh -ec "$(grep -v "$helper" "$0")" "$0" "$@"
$run "$0" "$@"`;

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
