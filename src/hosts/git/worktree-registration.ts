import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { Lanes } from '../../base/lanes.ts';
import { shortId } from '../../router/text/format-changes.ts';
import { statOf } from './file-system.ts';
import type { ObjectStore } from './object-store.ts';
import { textOf } from './run-git.ts';

// What the user's repository knows of a room: its branch, and git's own folder for its worktree.

export function branchOf(room: string): string {
  return `roomful/${room}`;
}

export function refOf({ paths: { branch } }: ObjectStore): string {
  return `refs/heads/${branch}`;
}

const repositories = new Lanes();

/** Runs one such job at a time in a repository. Git fails if it lists the worktrees while one is half made or removed. */
export function withWorktreeList<Result>(store: ObjectStore, job: () => Promise<Result>): Promise<Result> {
  return repositories.run(store.paths.repository.commonDir, job);
}

/** The other checkout that is on the room's branch, if there is one. */
export async function checkedOutElsewhere(store: ObjectStore): Promise<string | undefined> {
  const listed = await withWorktreeList(store, () => store.shared.run(['worktree', 'list', '--porcelain']));
  const own = [store.paths.top, store.file(worktreeName(store.paths.room))];
  return textOf(listed)
    .split('\n\n')
    .map((entry) => entry.split('\n'))
    .flatMap(([first = '', ...rest]) => (rest.includes(`branch ${refOf(store)}`) ? first.replace('worktree ', '') : []))
    .find((path) => !own.includes(path));
}

export function worktreeName(room: string): string {
  return `roomful-${room}`;
}

/** The path of the worktree that `gitDir` belongs to. */
export function registeredAt(gitDir: string): string | undefined {
  const link = join(gitDir, 'gitdir');
  return existsSync(link) ? dirname(resolve(gitDir, readFileSync(link, 'utf8').trim())) : undefined;
}

/** Registers the worktree with the repository without touching its files, and returns the branch's tip. */
export async function registerWorktree(store: ObjectStore, lastTip: string): Promise<string> {
  const { shared, paths } = store;
  const moved = movedTo(store);
  if (moved) throw new Error(`This room's worktree was moved. Run \`git worktree move ${moved} ${paths.top}\`.`);
  // Git names its folder for a worktree after the worktree, so that is added under the wanted name and then moved.
  const temporary = join(paths.folder, worktreeName(paths.room));
  // A submodule's commits may be nowhere else.
  const [modules, saved] = [join(paths.gitDir, 'modules'), join(paths.folder, 'modules')];
  if (existsSync(modules)) await cp(modules, saved, { recursive: true });
  removeStaleLocks(store, Number.POSITIVE_INFINITY);
  const tip = (await shared.resolve(refOf(store))) ?? (await makeBranch(store, lastTip));
  await withWorktreeList(store, async () => {
    for (const stale of [temporary, paths.gitDir]) await rm(stale, { recursive: true, force: true });
    await shared.run(['worktree', 'add', '--no-checkout', temporary, paths.branch]).catch((error: unknown) => {
      const fix = /already (?:checked out|used)/.test(String(error)) ? '. Switch that checkout to another branch.' : '';
      throw new Error(messageOf(error) + fix);
    });
    mkdirSync(paths.top, { recursive: true, mode: 0o700 });
    linkWorktree(store);
  });
  if (existsSync(saved)) await cp(saved, modules, { recursive: true });
  for (const done of [temporary, saved]) await rm(done, { recursive: true, force: true });
  return tip;
}

export async function makeBranch(store: ObjectStore, tip: string): Promise<string> {
  const { shared, paths } = store;
  await store.publish(tip).catch((error: unknown) => {
    throw new Error(
      `${paths.repository.top} lacks the history of commit ${shortId(tip)}, which this room works on. Fetch it there. ${messageOf(error)}`,
    );
  });
  await shared.run(['update-ref', refOf(store), tip, '']);
  return tip;
}

/** Where someone has put the worktree with `git worktree move`. */
export function movedTo(store: ObjectStore): string | undefined {
  const { top, gitDir, folder } = store.paths;
  const at = registeredAt(gitDir);
  return at && at !== top && dirname(at) !== folder && !existsSync(top) && existsSync(at) ? at : undefined;
}

export function linkWorktree(store: ObjectStore, to = store.paths.gitDir): void {
  const { top, gitDir } = store.paths;
  // Removed first, because it may be a link to somewhere else. A whole repository there is the agents' work.
  if (!lstatSync(join(top, '.git'), { throwIfNoEntry: false })?.isDirectory()) {
    rmSync(join(top, '.git'), { force: true });
    writeFileSync(join(top, '.git'), `gitdir: ${to}\n`);
  }
  writeFileSync(join(gitDir, 'gitdir'), `${join(top, '.git')}\n`);
}

/** A file system's clock may be a little ahead. */
const FUTURE_MS = 60_000;

/** Removes git's locks from before `before`, whose process has ended, and those from before the clock was set back. */
export function removeStaleLocks(store: ObjectStore, before: number): void {
  const { gitDir, repository } = store.paths;
  const locks = ['index', 'HEAD', 'ORIG_HEAD'].map((name) => [gitDir, name]);
  for (const [folder = '', name] of [...locks, [repository.commonDir, refOf(store)]]) {
    const stats = statOf(folder, `${name}.lock`);
    if (stats && (stats.mtimeMs < before || stats.mtimeMs > Date.now() + FUTURE_MS))
      rmSync(join(folder, `${name}.lock`), { force: true });
  }
}
