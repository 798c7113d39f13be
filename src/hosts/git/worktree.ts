import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { lstat, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { baseOf, branchOf, stage, treeOf } from './branch.ts';
import { filesUnder, onDisk, removeFolder } from './disk.ts';
import { type RoomRecord, readJson, writeJson, writeRecord } from './record.ts';
import { filtersOf, withoutFilters } from './repository.ts';
import type { Versions } from './versions.ts';

type Progress = NonNullable<RoomRecord['worktree']>;

/** The slow steps, which can be stopped. */
export interface Steps {
  git(args: string[], variables: Record<string, string>): Promise<void>;
  setup(folder: string): Promise<void>;
}

/** A room's own worktree and branch, from their making to their removal. */
export class Worktree {
  readonly #versions: Versions;
  readonly #record: RoomRecord;
  readonly #ref: string;
  #progress: Progress;

  constructor(versions: Versions, record: RoomRecord, progress: Progress) {
    this.#versions = versions;
    this.#record = record;
    this.#progress = progress;
    this.#ref = `refs/heads/${branchOf(versions.place.room)}`;
  }

  /** Each phase is recorded before it begins. Files are thrown away only in the first, which no agent has seen. */
  async make(steps: Steps): Promise<void> {
    const { top, gitDir, repository } = this.#versions.place;
    if (!existsSync(top)) this.#enter('checkout');
    if (this.#progress.phase === 'checkout') {
      await this.#checkOut(steps);
      this.#enter('setup');
    } else if (!existsSync(join(gitDir, 'index'))) {
      await this.#register();
      await this.#versions.checkout.run(['read-tree', 'HEAD']);
    }
    if (!existsSync(join(top, '.git'))) this.#link();
    mkdirSync(join(top, repository.prefix), { recursive: true });
    if (this.#progress.phase === 'ready') return;
    await steps.setup(join(top, repository.prefix));
    await this.#markBase();
    this.#enter('ready');
  }

  /** Removes the locks that were there before this moment, whose git a crash has ended. */
  unlock(before: number): void {
    const { gitDir, repository } = this.#versions.place;
    const names = ['index', 'HEAD', 'ORIG_HEAD'].map((name) => join(gitDir, name));
    for (const name of [...names, join(repository.commonDir, this.#ref)]) {
      const stats = lstatSync(`${name}.lock`, { throwIfNoEntry: false });
      if (stats && stats.mtimeMs < before) rmSync(`${name}.lock`, { force: true });
    }
  }

  /** Whether removing the folder would lose something. Throws if that cannot be told. */
  async holdsWork(): Promise<boolean> {
    const versions = this.#versions;
    if (this.#progress.phase !== 'ready' || !existsSync(versions.place.top)) return false;
    const look = await versions.take();
    const { git, tip, tree } = await stage(versions, this.#progress.start, look);
    if (tree !== (await treeOf(versions, tip))) return true;
    if (await git.run(['diff-index', '--cached', '--name-only', tip, '--'])) return true;
    const fromSetup = new Set(readJson(this.#extrasFile, z.array(z.string())));
    return (await this.#extras(look.omitted)).some((extra) => !fromSetup.has(extra));
  }

  async remove(): Promise<void> {
    const { shared, place } = this.#versions;
    // Moved first: half a worktree would pass for one whose files the room had deleted.
    const trash = join(place.store, 'trash');
    await removeFolder(trash);
    if (existsSync(place.top)) renameSync(place.top, trash);
    await removeFolder(trash);
    if (!existsSync(place.repository.commonDir)) return;
    await rm(place.gitDir, { recursive: true, force: true });
    const tip = await shared.resolve(this.#ref);
    if (tip !== this.#progress.start) return;
    const inUse = (await shared.run(['worktree', 'list', '--porcelain'])).split('\n').includes(`branch ${this.#ref}`);
    if (!inUse) await shared.run(['update-ref', '-d', this.#ref, tip]);
  }

  async #checkOut(steps: Steps): Promise<void> {
    const versions = this.#versions;
    const { top, gitDir } = versions.place;
    await removeFolder(top);
    versions.reset();
    const tip = await this.#register();
    // Filters may run on the user's own commit, but not on one that agents had a part in.
    const variables = tip === this.#progress.start ? {} : withoutFilters(await filtersOf(versions.checkout));
    await steps.git(['read-tree', '--reset', '-u', 'HEAD'], { ...variables, GIT_DIR: gitDir, GIT_WORK_TREE: top });
  }

  /** Tells the repository of the worktree without touching its files, and gives the branch's tip. */
  async #register(): Promise<string> {
    const { shared, place } = this.#versions;
    const { start } = this.#progress;
    // Git names its own folder for a worktree after the worktree's, so it is added under that name and then moved.
    const seed = join(place.store, worktreeName(place.room));
    for (const stale of [seed, place.gitDir]) await rm(stale, { recursive: true, force: true });
    this.unlock(Number.POSITIVE_INFINITY);
    await this.#versions.keep({ start });
    const tip = await shared.resolve(this.#ref);
    if (!tip) await shared.run(['update-ref', this.#ref, start, '']);
    await shared.run(['worktree', 'add', '--no-checkout', seed, branchOf(place.room)]);
    mkdirSync(place.top, { recursive: true, mode: 0o700 });
    this.#link();
    await rm(seed, { recursive: true });
    return tip ?? start;
  }

  #link(): void {
    const { top, gitDir } = this.#versions.place;
    // Removed first, because it may be a link to somewhere else. A whole repository there is the agents' work.
    if (!lstatSync(join(top, '.git'), { throwIfNoEntry: false })?.isDirectory()) {
      rmSync(join(top, '.git'), { force: true });
      writeFileSync(join(top, '.git'), `gitdir: ${gitDir}\n`);
    }
    writeFileSync(join(gitDir, 'gitdir'), `${join(top, '.git')}\n`);
  }

  async #markBase(): Promise<void> {
    const versions = this.#versions;
    const { version, omitted } = await versions.take();
    // In a worktree that was brought back, what the branch holds is still the room's change.
    const [start, tip] = [await treeOf(versions, this.#progress.start), await treeOf(versions, this.#ref)];
    let base = version;
    if (start !== tip) {
      const committed = new Set((await versions.differences([start, tip])).map(({ path }) => path));
      const since = await versions.differences([await baseOf(versions).catch(() => start), version]);
      base = await versions.reverted(
        version,
        since.filter(({ path }) => committed.has(path)),
      );
    }
    await versions.keep({ base });
    // A folder that cannot be read must not stop the room. It will keep the worktree from being removed.
    writeJson(this.#extrasFile, await this.#extras(omitted).catch(() => []));
  }

  /** Every file that is in no version, ignored ones too, with what shows whether it has been written since. */
  async #extras(omitted: string[]): Promise<string[]> {
    const { own, place } = this.#versions;
    const known = new Set(['.git', ...(await own.list(['ls-files', '-z']))]);
    // The index still lists a file that has outgrown the limit.
    for (const path of omitted) known.delete(path);
    const extras: string[] = [];
    for (const path of await filesUnder(place.top, '.')) {
      if (known.has(path)) continue;
      const { size, mtimeMs } = await lstat(onDisk(place.top, path));
      extras.push(`${size} ${mtimeMs} ${path}`);
    }
    return extras;
  }

  get #extrasFile(): string {
    return join(this.#versions.place.store, 'after-setup.json');
  }

  #enter(phase: Progress['phase']): void {
    const { home, room } = this.#versions.place;
    this.#progress = { ...this.#progress, phase };
    writeRecord(home, room, { ...this.#record, worktree: this.#progress });
  }
}

export function worktreeName(room: string): string {
  return `roomful-${room}`;
}

/** The commit that a new room's branch begins at. Refuses where making the worktree would take over anything. */
export async function startOf({ shared, place }: Versions): Promise<string> {
  const { room, top, gitDir, repository } = place;
  const user = shared.with({ GIT_DIR: repository.gitDir });
  const head = await user.resolve('HEAD^{commit}');
  const fix = 'or turn `worktree` off for this workspace';
  if (!head) throw new Error(`${repository.top} has no commit to make a worktree from. Make a first commit, ${fix}.`);
  if (repository.prefix && !(await user.resolve(`${head}:${repository.prefix}`))) {
    throw new Error(`No file in ${join(repository.top, repository.prefix)} is committed yet. Commit them, ${fix}.`);
  }
  const link = join(gitDir, 'gitdir');
  const other = existsSync(link) ? dirname(readFileSync(link, 'utf8').trim()) : top;
  const taken = [top, other].find((folder) => existsSync(folder) && readdirSync(folder).length > 0);
  if (taken) throw new Error(`${taken} already holds files of a room with this id. Move it away, or start a new room.`);
  const tip = await shared.resolve(`refs/heads/${branchOf(room)}`);
  return (tip && (await shared.ask(['merge-base', head, tip]))) || head;
}
