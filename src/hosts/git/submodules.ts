import { existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readRegularFile } from '../../base/read-file.ts';
import { withoutLogins } from '../../process/sandbox/package-registries.ts';
import { filesUnder, forEachFile, hashOf, removeFolder, stampOf, statOf } from './file-system.ts';
import { type ObjectStore, SUBMODULE } from './object-store.ts';
import { Git, gitVariables, textOf } from './run-git.ts';

/** The prefix of the stamp of a repository that has uncommitted files. */
export const DIRTY = '+';

/**
 * A string that changes when a file of a nested repository does. That repository's index is read with the store's own
 * git, so no setting that an agent wrote there applies.
 */
export async function stampOfRepository(store: ObjectStore, path: string): Promise<string> {
  const folder = join(store.paths.top, textOf(path));
  const stamps: string[] = [];
  const stamp = (paths: string[]): Promise<void> =>
    forEachFile(paths, (each) => stamps.push(`${each} ${stampOf(statOf(store.paths.top, each))}`));
  try {
    const git = store.own.with({ GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(gitDirOf(folder), 'index') }, folder);
    const lines = await git.list(['ls-files', '-z', '-t', '--stage', '--modified', '--others', '--exclude-standard']);
    const nameOf = (line: string): string => path + line.slice(line.startsWith('?') ? 2 : line.indexOf('\t') + 1);
    await stamp(lines.filter((line) => /^[?C]/.test(line)).map(nameOf));
    let dirty = stamps.length > 0 || (await hasStaged(store, folder));
    for (const line of lines) {
      const inner = line.startsWith(`H ${SUBMODULE}`) ? `${nameOf(line)}/` : /^\?.*\/$/s.test(line) && nameOf(line);
      if (!inner || !statOf(store.paths.top, `${inner}.git`)) continue;
      stamps.push(await stampOfRepository(store, inner));
      dirty ||= stamps.at(-1)?.startsWith(DIRTY) === true;
    }
    return `${dirty ? DIRTY : ''}${hashOf([lines, stamps])}`;
  } catch {
    // This git cannot read the index, which may be in another hash format.
    await stamp((await filesUnder(store.paths.top, path)).filter((each) => !each.includes('/.git/')));
    return hashOf(stamps);
  }
}

/** Whether a repository has staged changes. The comparison reads no file, so it runs no filter. */
async function hasStaged({ paths: { env } }: ObjectStore, folder: string): Promise<boolean> {
  const git = new Git(folder, { ...gitVariables(env), GIT_DIR: gitDirOf(folder), GIT_WORK_TREE: folder });
  const flags = ['--cached', '--name-only', '--ignore-submodules=dirty'];
  return (await git.run(['diff-index', ...flags, 'HEAD', '--']).catch(() => '')) !== '';
}

/** Clones each submodule of a new worktree from the host's own copy, which needs no network and no credentials. */
export async function fillSubmodules(
  git: Git,
  source: string,
  env: NodeJS.ProcessEnv,
  checkOut: (folder: string, commit: string) => Promise<void>,
): Promise<void> {
  for (const { path, id } of await submodulesOf(git)) {
    const [from, folder] = [join(source, path), join(git.cwd, path)];
    if (!existsSync(join(from, '.git')) || !existsSync(folder)) continue;
    const local = new Git(folder, { ...gitVariables(env), GIT_ALLOW_PROTOCOL: 'file' });
    const inner = local.with({ GIT_DIR: join(folder, '.git'), GIT_WORK_TREE: folder });
    try {
      await local.run(['clone', '--quiet', '--no-checkout', '--origin=origin', '--', from, '.']);
      // This tells the clone which commits its real remote has.
      await inner.run(['fetch', '--quiet', '--prune', '--', from, '+refs/remotes/origin/*:refs/remotes/origin/*']);
      const url = await local.with({ GIT_DIR: gitDirOf(from) }).tryRun(['config', 'remote.origin.url']);
      if (url) await inner.run(['config', 'remote.origin.url', withoutLogins(textOf(url))]);
      await checkOut(folder, id);
      await fillSubmodules(inner, from, env, checkOut);
    } catch {
      // The host's copy lacks that commit. The room is told which submodules are empty.
      await removeFolder(folder);
      mkdirSync(folder);
    }
  }
}

export async function emptySubmodules(git: Git): Promise<string[]> {
  const isEmpty = (folder: string): boolean => existsSync(folder) && readdirSync(folder).length === 0;
  return (await submodulesOf(git)).flatMap(({ path }) => (isEmpty(join(git.cwd, path)) ? [path] : []));
}

/** Whether a submodule's checkout has this commit, and knows of no remote that does. */
export async function isUnpushed({ paths: { top, env } }: ObjectStore, path: string, commit: string): Promise<boolean> {
  const folder = join(top, textOf(path));
  if (!existsSync(join(folder, '.git'))) return false;
  const git = new Git(folder, { ...gitVariables(env), GIT_DIR: gitDirOf(folder) });
  return (await git.run(['rev-list', '--max-count=1', '--ignore-missing', commit, '--not', '--remotes'])) !== '';
}

async function submodulesOf(git: Git): Promise<{ path: string; id: string }[]> {
  if (!existsSync(join(git.cwd, '.gitmodules'))) return [];
  return (await git.list(['ls-files', '-z', '--stage'])).flatMap((line) => {
    const [, id, path] = /^160000 (\w+) 0\t(.*)$/s.exec(line) ?? [];
    return id && path ? [{ path: textOf(path), id }] : [];
  });
}

function gitDirOf(folder: string): string {
  const link = join(folder, '.git');
  if (statSync(link).isDirectory()) return link;
  return resolve(folder, (readRegularFile(link) ?? '').slice('gitdir: '.length).trimEnd());
}
