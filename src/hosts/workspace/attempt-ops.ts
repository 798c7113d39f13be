import { existsSync } from 'node:fs';
import type { Lanes } from '../../base/lanes.ts';
import type { AskHost } from '../../process/sandbox/sandbox.ts';
import type { CheckResult } from '../../router/model/workspace.ts';
import { parseFolderId } from '../../router/race/folders.ts';
import { blindPatch, postedPatch, reportAttempt } from '../git/attempts/attempt-changes.ts';
import { forkFolder } from '../git/attempts/fork.ts';
import { withOriginals } from '../git/attempts/originals.ts';
import { recoverFolder } from '../git/attempts/recover-folder.ts';
import { renameBranch } from '../git/attempts/rename-branch.ts';
import type { Hook } from '../git/hooks/find-hooks.ts';
import type { ObjectStore } from '../git/object-store.ts';
import type { RemoteGit } from '../git/remote/remote.ts';
import { startAfresh } from '../git/remote/start-afresh.ts';
import { readRecord } from '../git/room-record.ts';
import {
  GitUnavailable,
  openRecordedRepository,
  openRoomRepository,
  type RepositoryOptions,
  type RoomRepository,
} from '../git/room-repository.ts';
import { finishSync } from '../git/sync/sync.ts';
import type { Worktree } from '../git/worktree.ts';
import { branchOf, removeStaleLocks } from '../git/worktree-registration.ts';
import type { RoomFolder } from '../host.ts';
import { foldersOf } from '../room-path.ts';
import type { WorkspaceOps } from '../workspace-ops.ts';
import { remotesFor } from './branch-ops.ts';
import { checkoutOf } from './prepare-folder.ts';
import { hasOwnFolder, workingFolder, workspaceOf } from './room-folder.ts';

interface AttemptDeps {
  options: () => RepositoryOptions;
  /** The lanes of the folders' git calls. */
  lanes: Lanes;
  remoteGit(site: RoomFolder, signal: AbortSignal): RemoteGit;
  inWorktree: <Result>(
    site: RoomFolder,
    job: (store: ObjectStore, worktree: Worktree) => Promise<Result>,
  ) => Promise<Result>;
  checkOf(site: RoomFolder, signal: AbortSignal, ask: AskHost, unasked?: boolean): () => Promise<CheckResult>;
  hooksOf(site: RoomFolder, room: RoomRepository): Promise<Hook[]>;
  processesEnded(room: string): Promise<void>;
  /** When this host started. An older lock is stale. */
  startedAt(): number;
  /** Names this run of the host. */
  runId: string;
}

type AttemptOps = Pick<
  WorkspaceOps,
  'fork' | 'attemptReport' | 'checkOriginals' | 'attemptPatch' | 'attemptDiff' | 'pick'
>;

const NEEDS_WORKTREES = 'A race gives each attempt a git worktree, and';

/** The operations of a race. */
export function attemptOps(deps: AttemptDeps): AttemptOps {
  const { options, lanes, inWorktree, runId } = deps;
  const report = (site: RoomFolder, store: ObjectStore, worktree: Worktree): ReturnType<typeof reportAttempt> =>
    reportAttempt(store, worktree, workspaceOf(site, options())?.check);

  return {
    fork: (site, attempts, signal) =>
      lanes.run(site.room, async () => {
        for (const id of attempts) checkOther(site, id, 1);
        if (attempts.every((id) => readRecord(options().home, id))) return;
        await deps.processesEnded(site.room);
        const remoteGit = deps.remoteGit(site, signal);
        const room = await openRoomRepository(site, options(), remoteGit).catch((error: unknown) => {
          if (!(error instanceof GitUnavailable)) throw error;
          throw new Error(`${NEEDS_WORKTREES} git cannot be used in this folder. ${error.message}`);
        });
        if (!room?.worktree) throw new Error(`${NEEDS_WORKTREES} ${await whyNoWorktree(site, room)}`);
        const { store, worktree } = room;
        await recoverFolder(room);
        removeStaleLocks(store, deps.startedAt());
        const remotes = remotesFor(site, store.paths.repository, options(), remoteGit);
        const notes = await startAfresh(store, worktree, site.start, remotes);
        if (worktree.record.phase === 'ready' && existsSync(store.paths.top)) {
          await worktree.repair();
          await finishSync(store, worktree, runId);
        }
        if (signal.aborted) throw new Error('It was stopped.');
        const hasSetup = workspaceOf(site, options())?.setup !== undefined;
        await forkFolder(store, worktree, attempts, { options: options(), run: runId, notes, hasSetup });
      }),

    attemptReport: (site) => inWorktree(site, async (store, worktree) => (await report(site, store, worktree)).report),

    checkOriginals: (site, signal, ask, unasked) =>
      inWorktree(site, async (store, worktree) => {
        const check = deps.checkOf(site, signal, ask, unasked);
        return withOriginals(store, worktree, (await report(site, store, worktree)).originals, check);
      }),

    attemptPatch: (site, maxBytes) => inWorktree(site, (store, worktree) => blindPatch(store, worktree, maxBytes)),
    attemptDiff: (site) => inWorktree(site, postedPatch),

    pick(site, from) {
      const { room } = parseFolderId(site.room);
      return lanes.run(`${room} pick`, async () => {
        if (from !== site.room) checkOther(site, from, 0);
        // No name is given up unless the attempt can take it.
        await inWorktree(site, (_, worktree) => worktree.tip());
        // After a pick that was cut off, the name may be with another folder than the caller knows of.
        for (const id of foldersOf(options().home, room)) if (id !== site.room) await giveUpName(id);
        await inWorktree(site, (store) => renameBranch(store, branchOf(room)));
        return inWorktree(site, async (store, worktree) =>
          checkoutOf(
            workingFolder(site, options()),
            { store, worktree },
            await deps.hooksOf(site, { store, worktree }),
          ),
        );
      });
    },
  };

  async function giveUpName(id: string): Promise<void> {
    const { room, attempt } = parseFolderId(id);
    const { name = branchOf(id), was } = readRecord(options().home, id)?.branch ?? {};
    // The other attempts may be busy for long.
    if (name !== branchOf(room) && !was) return;
    await lanes.run(id, async () => {
      const opened = await openRecordedRepository(id, options());
      if (!opened?.worktree) return;
      await recoverFolder(opened);
      await renameBranch(opened.store, branchOf(`${room}--${attempt}`));
    });
  }
}

/** Refuses an id that is not that of another folder of the room, numbered `least` or higher. */
function checkOther(site: RoomFolder, id: string, least: number): void {
  const { room, attempt } = parseFolderId(id);
  if (id === site.room || room !== parseFolderId(site.room).room || attempt < least)
    throw new Error(`"${id}" is not another folder of this room.`);
}

async function whyNoWorktree(site: RoomFolder, room: RoomRepository | undefined): Promise<string> {
  const again = 'and start the race in a new room.';
  if (hasOwnFolder(site)) return 'this room has no workspace. Start it in a workspace that is a git repository.';
  if (!room) return `this room's folder is not a git repository. Run \`git init\` there, commit the files, ${again}`;
  const { prefix } = room.store.paths.repository;
  if (!(await room.store.checkout.resolve(`HEAD:${prefix}`)))
    return `no file of this room's folder is committed yet. Make a first commit, ${again}`;
  return `this room works in the folder itself. Use a workspace without \`worktree: false\`, ${again}`;
}
