import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { StartPoint } from '../../router/branches/start-point.ts';
import type { Checkout } from '../../router/model/workspace.ts';
import { parseFolderId } from '../../router/race/folders.ts';
import { pathWords } from '../../router/text/format-changes.ts';
import { WORKTREE_MISSING } from '../workspace-ops.ts';
import { restoreIndex } from './attempts/saved-index.ts';
import { type DraftCommit, draftCommit } from './changes/draft-commit.ts';
import { newUnversionedFiles, recordSetupFiles } from './changes/setup-files.ts';
import { Staging } from './changes/staging.ts';
import { removeFolder } from './file-system.ts';
import { filtersOf, withoutFilters } from './filters.ts';
import type { ObjectStore } from './object-store.ts';
import { type RoomRecord, readRecord, type SavedFiles, type WorktreeRecord, writeRecord } from './room-record.ts';
import { emptySubmodules, fillSubmodules } from './submodules.ts';
import { unfinishedOperation } from './unfinished-operations.ts';
import { fingerprintOf, replaceFiles } from './versions/replace-files.ts';
import { lastScan, resetScans, type Scan, scanFiles, versionOf } from './versions/scan-files.ts';
import {
  branchOf,
  checkedOutElsewhere,
  linkWorktree,
  makeBranch,
  movedTo,
  refOf,
  registeredAt,
  registerWorktree,
  withWorktreeList,
} from './worktree-registration.ts';

/** The slow steps of making a worktree, which can be stopped. */
interface WorktreeSteps {
  git(cwd: string, args: string[], variables: Record<string, string>): Promise<void>;
  setup(folder: string): Promise<void>;
}

/** A file that was put back. It is `overlaid` if the branch has changed it meanwhile too. */
interface Restored {
  path: string;
  overlaid: boolean;
}

/** A room's own worktree and branch, from their creation to their removal. */
export class Worktree {
  record: WorktreeRecord;
  readonly #store: ObjectStore;
  readonly #room: RoomRecord;
  readonly #ref: string;

  constructor(store: ObjectStore, room: RoomRecord, record: WorktreeRecord) {
    this.#store = store;
    this.#room = room;
    this.record = record;
    this.#ref = refOf(store);
  }

  /** Whether the files are there, and the repository knows of them. */
  get isReady(): boolean {
    const { top, gitDir } = this.#store.paths;
    return this.record.phase === 'ready' && existsSync(join(top, '.git')) && registeredAt(gitDir) === top;
  }

  /** The branch on the remote that Push goes to. */
  get remoteBranch(): string {
    return this.record.from?.branch ?? branchOf(parseFolderId(this.#store.paths.room).room);
  }

  get branches(): Pick<Checkout, 'branch' | 'remoteBranch' | 'base'> {
    const { branch: named, base } = this.record.from ?? {};
    const [{ branch }, { remoteBranch }] = [this.#store.paths, this];
    return { branch, ...((named || remoteBranch !== branch) && { remoteBranch }), ...(base && { base }) };
  }

  get #lastTip(): string {
    return this.record.tip ?? this.record.start;
  }

  updateRecord(change: Partial<WorktreeRecord>): void {
    this.replaceRecord({ ...this.record, ...change });
  }

  replaceRecord(worktree: WorktreeRecord): void {
    const { home, room } = this.#store.paths;
    // A rename of the branch may have been finished since this was opened.
    writeRecord(home, room, { ...this.#room, branch: this.#room.branch && readRecord(home, room)?.branch, worktree });
    this.record = worktree;
  }

  /** Returns the branch's commit. The store keeps it too, so that the branch can be made again. */
  async tip(): Promise<string> {
    const tip = await this.#store.shared.resolve(this.#ref);
    if (!tip) throw new Error(WORKTREE_MISSING);
    if (tip === this.record.tip) return tip;
    const known = [this.record.tip ?? [], this.record.start].flat();
    await this.#store.keep(await this.#store.objectsOf('--ignore-missing', tip, '--not', ...known, '--remotes'));
    this.updateRecord({ tip });
    return tip;
  }

  /** Scans the files, reads the branch, and drafts the commit that would follow from them. */
  async draft(): Promise<{ scan: Scan; tip: string; draft: DraftCommit }> {
    const [scan, tip] = [await scanFiles(this.#store), await this.tip()];
    return { scan, tip, draft: await draftCommit(this.#store, this.record, tip, scan) };
  }

  /**
   * Makes whatever is missing, and returns notices for the room. Each phase is recorded before it begins. Files are
   * thrown away only in the first phase, which no agent has seen.
   */
  async make(steps: WorktreeSteps): Promise<string[]> {
    const store = this.#store;
    const { top, repository } = store.paths;
    if (this.record.phase === 'ready' && !existsSync(top)) {
      const restore = this.record.removed ? undefined : lastScan(store)?.tree;
      this.updateRecord({ phase: 'checkout', restore });
    }
    const { phase, saved } = this.record;
    // A removal was cut off before it touched the files.
    if (phase === 'ready' && saved) this.updateRecord({ saved: undefined, removed: undefined });
    // Saved files that are already in place would pass for `setup`'s.
    if (phase === 'checkout' || (phase === 'setup' && saved) || !existsSync(top)) await this.#checkOut(steps);
    else await this.repair();
    mkdirSync(join(top, repository.prefix), { recursive: true });
    if (this.record.phase === 'ready') return [];

    const commit = await store.shared.run(['rev-parse', this.#ref]);
    await steps.setup(join(top, repository.prefix));
    const restored = await this.#afterSetup(commit);
    const overlaid = restored.flatMap(({ path, overlaid }) => (overlaid ? [path] : []));
    const empty = await emptySubmodules(store.checkout);
    const names = empty.map((path) => JSON.stringify(path)).join(', ');
    return [
      ...(saved?.notes ?? []),
      restored.length > 0 &&
        !saved &&
        "This room's worktree was missing, so it was made again from the last checkpoint. That has no ignored or very large files, and no changes in submodules.",
      overlaid.length > 0 &&
        `The branch has newer changes to ${pathWords(store.summarizePaths(overlaid))}, which the room's own copies lack. Check the diff before you commit.`,
      empty.length > 0 &&
        `These submodules are empty in this room, as the host's checkout lacks them or their commit: ${names}. To fill them for new rooms, run \`git submodule update --init --recursive\` in that checkout.`,
    ].filter((note) => typeof note === 'string');
  }

  /** Whether removing the folder would lose something. Throws if that cannot be told. */
  async hasUncommittedWork(): Promise<boolean> {
    const store = this.#store;
    if (this.record.phase !== 'ready' || !existsSync(store.paths.top)) return false;
    const { scan, tip, draft } = await this.draft();
    const { id, refusal, leftOut } = draft;
    if (id || refusal || leftOut.size > 0 || (await unfinishedOperation(store))) return true;
    if (await store.checkout.run(['diff-index', '--cached', '--name-only', tip, '--'])) return true;
    return (await newUnversionedFiles(store, scan)).length > 0;
  }

  /** With `saved`, the next worktree gets those files. */
  async remove(saved?: SavedFiles): Promise<void> {
    const { shared, paths } = this.#store;
    // Moved first: half a worktree would pass for one whose files the room had deleted.
    const trash = join(paths.folder, 'trash');
    await removeFolder(trash);
    if (existsSync(paths.top)) {
      this.updateRecord({ removed: true, ...(this.record.phase === 'ready' && { saved }) });
      renameSync(paths.top, trash);
    }
    await removeFolder(trash);
    if (!existsSync(paths.repository.commonDir) || movedTo(this.#store)) return;
    await withWorktreeList(this.#store, () => rm(paths.gitDir, { recursive: true, force: true }));
    const tip = await shared.resolve(this.#ref);
    if (tip !== this.record.start) return;
    if (!(await checkedOutElsewhere(this.#store))) await shared.run(['update-ref', '-d', this.#ref, tip]);
  }

  /** Repairs what git knows of existing files. Its folder stays if it can, as it records a merge or renamed branch. */
  async repair(): Promise<void> {
    const { shared, checkout, paths } = this.#store;
    if (!existsSync(join(paths.gitDir, 'HEAD'))) await registerWorktree(this.#store, this.#lastTip);
    else if (!(await shared.resolve(this.#ref))) await makeBranch(this.#store, this.#lastTip);
    if (!existsSync(join(paths.gitDir, 'index'))) await checkout.run(['read-tree', 'HEAD']);
    if (!this.isReady) linkWorktree(this.#store);
  }

  async #checkOut(steps: WorktreeSteps): Promise<void> {
    const store = this.#store;
    const { top, gitDir, repository, env } = store.paths;
    this.updateRecord({ phase: 'checkout' });
    await removeFolder(top);
    const tip = await registerWorktree(this.#store, this.#lastTip);
    // Filters may run on the user's own commit, but not on one that agents or strangers had a part in.
    const variables =
      tip === this.record.start && !this.record.from?.untrusted ? {} : withoutFilters(await filtersOf(store.checkout));
    await steps.git(top, ['read-tree', '--reset', '-u', 'HEAD'], { ...variables, GIT_DIR: gitDir, GIT_WORK_TREE: top });
    await fillSubmodules(store.checkout, repository.top, env, (folder, commit) =>
      steps.git(folder, ['checkout', '--quiet', '--detach', commit], variables),
    );
    linkWorktree(store);
    this.updateRecord({ phase: 'setup' });
  }

  /** Records what `setup` has changed since `commit`, and puts back the work of a worktree that went missing. */
  async #afterSetup(commit: string): Promise<Restored[]> {
    const store = this.#store;
    const { restore, saved, start } = this.record;
    const permissions = lastScan(store)?.permissions;
    resetScans(store);
    const scan = await scanFiles(store);
    const tip = await store.shared.run(['rev-parse', this.#ref]);
    // A `setup` that pulls has moved the start, and not changed files.
    const pulled =
      tip !== commit && !(await store.history.run(['rev-list', '--max-count=1', tip, '--not', commit, '--remotes']));
    const latest = { commit: pulled ? tip : commit, version: scan.id };
    await recordSetupFiles(store, latest.commit, scan);
    const wanted = saved ?? (restore && { tree: restore, on: this.#lastTip });
    const restored = wanted ? await this.#restore(scan.tree, wanted, saved ? tip : commit, permissions) : [];
    if (saved?.merges && saved.on === tip) restoreIndex(store, saved.merges);
    const { setups: earlier = [] } = this.record;
    // Files that were put back are as the earlier run left them.
    const setups = restore ? [...earlier, latest] : [latest, ...earlier];
    this.updateRecord({
      phase: 'ready',
      setups,
      restore: undefined,
      saved: undefined,
      removed: undefined,
      start: pulled && commit === start ? tip : start,
    });
    await this.tip();
    return restored;
  }

  /** Puts the room's files over a fresh checkout of `commit`. */
  async #restore(
    now: string,
    { tree: wanted, on: tip }: SavedFiles,
    commit: string,
    permissions?: Map<string, number>,
  ): Promise<Restored[]> {
    const store = this.#store;
    const { start, setups, saved } = this.record;
    const changedSince = async (from: string, to: string): Promise<Set<string>> =>
      new Set((await store.differences(from, to)).map(({ path }) => path));
    const [newer, uncommitted] = [await changedSince(tip, commit), await changedSince(tip, wanted)];
    const sinceSetup = await changedSince(versionOf(store, setups?.[0]?.version ?? start).tree, wanted);
    const committed = saved ? await changedSince(setups?.[0]?.commit ?? start, tip) : undefined;
    // What `setup` writes may name its folder, so where the room has not touched a file, this run's copy stays.
    const isSetups = (path: string): boolean => !!committed && !committed.has(path) && !sinceSetup.has(path);
    const files = (await store.differences(now, wanted))
      .filter(({ path }) => !isSetups(path))
      .filter(({ path }) => !newer.has(path) || (uncommitted.has(path) && sinceSetup.has(path)))
      .map(({ path, to }) => ({
        path,
        entry: { ...to, permissions: permissions?.get(path) },
        mark: fingerprintOf(store.paths.top, path),
      }));
    await replaceFiles(store, { files, moves: [] });
    return files.map(({ path }) => ({ path, overlaid: newer.has(path) }));
  }
}

/** Builds the record of a new room's worktree. Refuses if making the worktree would take over existing files. */
export async function newWorktreeRecord(store: ObjectStore, head: string, from?: StartPoint): Promise<WorktreeRecord> {
  const { shared, paths } = store;
  const { top, gitDir, repository } = paths;
  const isTaken = (folder: string | undefined): boolean =>
    !!folder && existsSync(folder) && readdirSync(folder).length > 0;
  const taken = [top, registeredAt(gitDir)].find(isTaken);
  if (taken) throw new Error(`${taken} already holds files of a room with this id. Move it away, or start a new room.`);
  const tip = await shared.resolve(refOf(store));
  const start = (tip && (await shared.tryRun(['merge-base', head, tip]))) || head;
  // A fresh clone would lack these. With no remote, a clone can only be of this repository.
  if (await shared.run(['for-each-ref', '--count=1', 'refs/remotes']))
    await store.keep(await store.objectsOf(start, '--not', '--remotes'));
  // The host's checkout has no bearing on a room that starts elsewhere.
  if (from) return { start, from, phase: 'checkout' };
  const host = store.checkout.with({ GIT_DIR: repository.gitDir, GIT_WORK_TREE: repository.top }, repository.top);
  const { git } = await Staging.open(store, host);
  const unseen = await git.run(['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=dirty']);
  return { start, phase: 'checkout', ...(unseen !== '' && { unseen: true }) };
}
