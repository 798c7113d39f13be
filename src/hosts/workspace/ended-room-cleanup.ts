import { existsSync, realpathSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Lanes } from '../../base/lanes.ts';
import { contains, realPath } from '../../base/paths.ts';
import { discardWorktree, isSetAside } from '../git/attempts/discard.ts';
import { recoverFolder } from '../git/attempts/recover-folder.ts';
import { filesUnder, removeFolder } from '../git/file-system.ts';
import { RECORD_FORMAT, readRecord } from '../git/room-record.ts';
import { openRecordedRepository, type RepositoryOptions } from '../git/room-repository.ts';
import { removeStaleLocks } from '../git/worktree-registration.ts';
import { foldersOf, roomPath } from '../room-path.ts';
import { removeUnusedOutput } from './output-folder.ts';

/** Removes what ended rooms leave on this machine, except what anyone still needs. */
export class RoomCleanup {
  readonly #options: () => RepositoryOptions;
  readonly #lanes: Lanes;
  /** When this host started. An older git lock is left from a crash. */
  readonly #startedAt: () => number;
  readonly #runId: string;
  /** The rooms whose workspace is inside another room's folder. */
  readonly #sources = new Map<string, string>();
  readonly #scanned: Promise<void>;
  #closed = false;

  /** `lanes` must be the lanes of the rooms' git calls. */
  constructor(options: () => RepositoryOptions, lanes: Lanes, startedAt: () => number, runId: string) {
    this.#runId = runId;
    this.#options = options;
    this.#lanes = lanes;
    this.#startedAt = startedAt;
    this.#scanned = this.#scan();
  }

  noteSource(room: string, source: string): void {
    if (contains(realPath(this.#options().home), source)) this.#sources.set(room, source);
  }

  /** With `discards`, the room's own changes are no reason to keep the worktree. */
  async finish(room: string, discards = false): Promise<{ kept: boolean }> {
    await this.#scanned;
    return this.#lanes.run(room, async () => {
      const kept = await this.#keepOrRemove(room, discards);
      // The shared home holds what `setup` fetched, and `setup` runs again in a new worktree.
      if (!kept) await removeFolder(roomPath(this.#options().home, room, 'home'));
      await removeFolder(roomPath(this.#options().home, room, 'trusted'));
      await removeUnusedOutput(this.#options().home, room);
      return { kept };
    });
  }

  async forget(room: string): Promise<{ kept: boolean }> {
    await this.#scanned;
    let kept = false;
    for (const folder of foldersOf(this.#options().home, room)) if (await this.#forgetFolder(folder)) kept = true;
    return { kept };
  }

  #forgetFolder(room: string): Promise<boolean> {
    return this.#lanes.run(room, async () => {
      const folder = roomPath(this.#options().home, room, '');
      const kept =
        (await this.#keepOrRemove(room, isSetAside(this.#options().home, room))) ||
        (await holdsRepository(join(folder, 'work')));
      const parts = kept ? (await readdir(folder)).filter((name) => name !== 'work') : [''];
      for (const part of parts) await removeFolder(join(folder, part));
      this.#sources.delete(room);
      return kept;
    });
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#scanned;
  }

  /** Removes a room's worktree unless that would lose something. Returns whether it was kept. */
  async #keepOrRemove(room: string, discards: boolean): Promise<boolean> {
    const { store, worktree } = (await openRecordedRepository(room, this.#options())) ?? {};
    if (this.#isWorkedIn(room)) return true;
    if (!store || !worktree) return false;
    removeStaleLocks(store, this.#startedAt());
    try {
      await recoverFolder({ store, worktree });
      if (discards) return !(await discardWorktree(store, worktree, this.#runId));
      if (await worktree.hasUncommittedWork()) return true;
    } catch (error) {
      this.#options().log.info({ err: error, room }, 'Keeping a worktree that may hold work');
      return true;
    }
    await worktree.remove();
    return false;
  }

  #isWorkedIn(room: string): boolean {
    const { home, workspaces } = this.#options();
    const work = roomPath(home, room, 'work');
    const used = [...workspaces.map(({ path }) => realPath(path)), ...this.#sources.values()];
    return existsSync(work) && used.some((path) => contains(realpathSync(work), path));
  }

  /** Reads every room's record once. That also migrates the ended ones, which no call would reach. */
  async #scan(): Promise<void> {
    const { home, log } = this.#options();
    const folders = await readdir(join(home, 'rooms'), { withFileTypes: true }).catch(() => []);
    for (const { name: room } of folders.filter((entry) => entry.isDirectory())) {
      await setImmediate();
      if (this.#closed) return;
      try {
        const record = readRecord(home, room);
        if (record) this.noteSource(room, record.source);
        if (record && record.format < RECORD_FORMAT)
          await this.#lanes.run(room, () => openRecordedRepository(room, this.#options()));
      } catch (error) {
        log.warn({ err: error, room }, "A room's checkpoints could not be read. The next use of the room tries again.");
      }
    }
  }
}

/** Whether someone has made a room's own folder a repository, or cloned one into it. */
async function holdsRepository(folder: string): Promise<boolean> {
  return existsSync(folder) && (await filesUnder(folder, '.')).some((path) => /(?:^|\/)\.git(?:\/|$)/.test(path));
}
