import { randomUUID } from 'node:crypto';
import { relative } from 'node:path';
import { systemClock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { Lanes } from '../../base/lanes.ts';
import { stopwatch } from '../../base/stopwatch.ts';
import type { CommandRunner } from '../../process/run-command.ts';
import { trustedVariables } from '../../process/sandbox/from-config.ts';
import type { AskHost } from '../../process/sandbox/sandbox.ts';
import type { CheckResult } from '../../router/model/workspace.ts';
import { parseFolderId } from '../../router/race/folders.ts';
import { leftOutWords } from '../../router/text/format-changes.ts';
import { recoverFolder } from '../git/attempts/recover-folder.ts';
import { commit } from '../git/changes/commit.ts';
import { commitStyle } from '../git/changes/commit-style.ts';
import { inPlaceReport } from '../git/changes/in-place-status.ts';
import { patchOf } from '../git/changes/patches.ts';
import { patchesToPost } from '../git/changes/posted-diff.ts';
import { showCommit } from '../git/changes/show-commit.ts';
import { type ChangeReport, worktreeReport } from '../git/changes/worktree-status.ts';
import { findHooks, type Hook } from '../git/hooks/find-hooks.ts';
import type { ObjectStore } from '../git/object-store.ts';
import { withForgeLogin } from '../git/remote/forge-login.ts';
import type { RemoteGit } from '../git/remote/remote.ts';
import { remoteVariables } from '../git/repository.ts';
import { findTarget } from '../git/review/find-target.ts';
import { readRecord } from '../git/room-record.ts';
import {
  openRecordedRepository,
  openRoomRepository,
  type RepositoryOptions,
  type RoomRepository,
} from '../git/room-repository.ts';
import { bytesOf, SAFE_SETTINGS } from '../git/run-git.ts';
import { finishSync, undoTurnOrSync } from '../git/sync/sync.ts';
import { readCheckpoint, recordTurn, recordTurnStart, recordWrite } from '../git/versions/checkpoints.ts';
import { beginWorkPeriod, endWorkPeriod } from '../git/versions/created-files.ts';
import { beginCheck, beginRecord, beginRoomsChange, endRoomsChange, findOwnEdits } from '../git/versions/own-edits.ts';
import { PartlyReplaced } from '../git/versions/replace-files.ts';
import { changesBetween, scanFiles, versionOf } from '../git/versions/scan-files.ts';
import type { Worktree } from '../git/worktree.ts';
import { removeStaleLocks } from '../git/worktree-registration.ts';
import type { RoomFolder } from '../host.ts';
import { hasSandbox } from '../local/room-sandbox.ts';
import { MAX_TEXT_BYTES, WORKTREE_MISSING, type WorkspaceOps } from '../workspace-ops.ts';
import { attemptOps } from './attempt-ops.ts';
import { branchOps, NO_BRANCH } from './branch-ops.ts';
import { RoomCleanup } from './ended-room-cleanup.ts';
import { prepareFolder } from './prepare-folder.ts';
import { workingFolder, workspaceOf } from './room-folder.ts';
import { type HookRunner, runMessageHooks, runPreCommit } from './run-hooks.ts';
import { type HookCommand, type ShellOptions, shellCommand } from './setup-and-check.ts';
import { readText, writeText } from './text-files.ts';
import { hasUntrustedCode } from './untrusted-code.ts';

type WorkspaceOptions = RepositoryOptions & ShellOptions;

export interface LocalWorkspace extends WorkspaceOps {
  /** Ends every command, and waits for the calls under way. */
  close(): Promise<void>;
}

/**
 * Git, checks and files on this machine. A room's git calls run one at a time, in the order they were made.
 * `processesEnded` waits for the processes of a room's stopped and failed turns, which could still write.
 */
export function localWorkspace(
  config: () => WorkspaceOptions,
  commands: CommandRunner,
  processesEnded: (room: string) => Promise<void>,
): LocalWorkspace {
  /** The config, with a PATH from which no agent can supply git. */
  const options = (): WorkspaceOptions => ({ ...config(), env: trustedVariables(config()) });
  const lanes = new Lanes();
  const runId = randomUUID();
  const age = stopwatch(systemClock);
  /** When this host started. It is compared with file times, so it follows the system clock, also backwards. */
  const startedAt = (): number => systemClock.now() - age();
  const cleanup = new RoomCleanup(options, lanes, startedAt, runId);
  let checksRun = 0;

  return {
    prepare(site, signal, ask) {
      return lanes.run(site.room, () =>
        prepareFolder(site, options(), {
          remoteGit: remoteGit(site, signal),
          startedAt: startedAt(),
          mayRunCode: () => mayRunCode(site),
          setup: (folder) => shell('setup', site, folder, signal, ask),
          hooksOf: (room) => hooksOf(site, room),
          noteSource: (source) => cleanup.noteSource(site.room, source),
        }),
      );
    },

    look(site, since) {
      return inGit(site, async ({ store }) => {
        const now = await recordTurnStart(store, runId);
        const changes = since ? await changesBetween(store, versionOf(store, since), now) : undefined;
        return { version: now.id, changes };
      });
    },

    checkpoint(site, turn, before) {
      return inGit(site, async ({ store, worktree }) => {
        const { scan, checkpoint } = await recordTurn(store, turn, before, runId);
        if (worktree) await endRoomsChange(store, worktree, scan.id);
        return { version: scan.id, changes: checkpoint?.changes, ...(checkpoint?.unsure && { unsure: true }) };
      });
    },

    ownEdits: (site, request) => inWorktree(site, (store, worktree) => findOwnEdits(store, worktree, request, runId)),

    undo(site, request) {
      return changeInGit(site, ({ store, worktree }) =>
        undoTurnOrSync(store, worktree, request).catch((error: unknown) => {
          throw error instanceof PartlyReplaced
            ? error
            : new Error(`Nothing was ${request.direction}ne. ${messageOf(error)}`);
        }),
      );
    },

    status(site) {
      return inGit(site, async (room) => (await reportOf(site, room)).status);
    },

    commitStyle(site, template) {
      return inWorktree(site, (store, worktree) =>
        commitStyle(store.history, worktree.record, workspaceOf(site, options())?.remote, template),
      );
    },

    diff(site) {
      return inGit(site, async (room) => {
        const report = await reportOf(site, room);
        return { ...report.status, patches: await patchesToPost(room.store, report) };
      });
    },

    findTarget: (site, request) => findTarget(site, request, options(), commands),

    show(site, commits) {
      return inGit(site, async (room) => {
        if (commits) return showCommit(room.store, commits);
        const { status, all } = await reportOf(site, room);
        const { text, cut } = await patchOf(room.store, all, MAX_TEXT_BYTES);
        return { patch: text.toString() + leftOutWords(status.leftOut.filter(({ why }) => why !== 'unsure')), cut };
      });
    },

    commit(site, shown) {
      return inWorktree(site, (store, worktree) => {
        // No agent runs during a commit, and no git command holds a lock for this long.
        removeStaleLocks(store, Math.max(startedAt(), Date.now() - STALE_LOCK_MS));
        return commit(store, worktree, shown);
      });
    },

    ...branchOps({ options, remoteGit, inGit, changeInGit, runId }),

    ...attemptOps({ options, lanes, remoteGit, inWorktree, checkOf, hooksOf, processesEnded, startedAt, runId }),

    check(site, signal, ask, unasked = false) {
      // A check has a lane of its own, as the room's git calls need not wait for it.
      return lanes.run(`#${checksRun++}`, async () => {
        const result = await asRoom(site, checkOf(site, signal, ask, unasked), async (store) => {
          beginCheck(store, runId);
          // `discard` must know what an attempt's check has built, even if no `look` came first.
          if (parseFolderId(site.room).attempt > 0) await beginWorkPeriod(store);
        });
        const room = await openRecordedRepository(site.room, options());
        // After a stop, the open work period may be the next turn's.
        if (room && !signal.aborted) endWorkPeriod(room.store);
        return result;
      });
    },

    preCommit: (site, signal, ask, unasked) => withHooks(site, signal, ask, unasked, runPreCommit),

    messageHooks: (site, message, signal, ask, unasked) =>
      withHooks(site, signal, ask, unasked, (runner) => runMessageHooks(runner, message)),

    async read(site, path) {
      return readText(workingFolder(site, options()), path, options());
    },

    write(site, path, text, turn) {
      const write = (keep?: (file: string) => Promise<void>): Promise<void> =>
        writeText(workingFolder(site, options()), path, text, options(), keep);
      if (turn === undefined) return lanes.run(site.room, () => write().then(() => undefined));
      return changeInGit(site, async ({ store }) => {
        await beginWorkPeriod(store);
        await write((file) => recordWrite(store, turn, bytesOf(relative(store.paths.top, file)), text));
        endWorkPeriod(store);
        return { version: (await scanFiles(store)).id, changes: readCheckpoint(store, turn)?.changes };
      });
    },

    finish: ({ room }) => cleanup.finish(room),
    discard: ({ room }) => processesEnded(room).then(() => cleanup.finish(room, true)),
    forget: ({ room }) => cleanup.forget(room),

    async close() {
      commands.close();
      await cleanup.close();
      await lanes.idle();
    },
  };

  function reportOf(site: RoomFolder, { store, worktree }: RoomRepository): Promise<ChangeReport> {
    return worktree ? worktreeReport(store, worktree, workspaceOf(site, options())?.remote) : inPlaceReport(store);
  }

  function inGit<Result>(site: RoomFolder, job: (room: RoomRepository) => Promise<Result>): Promise<Result> {
    return lanes.run(site.room, async () => {
      await processesEnded(site.room);
      const room = await openRoomRepository(site, options());
      if (room?.worktree && !room.worktree.isReady) throw new Error(WORKTREE_MISSING);
      const folder = workingFolder(site, options());
      if (!room) throw new Error(`${folder} is not in a git repository.`);
      if (room.worktree) beginRecord(room.store, room.worktree);
      await recoverFolder(room);
      if (room.worktree) await finishSync(room.store, room.worktree, runId);
      return job(room);
    });
  }

  function inWorktree<Result>(
    site: RoomFolder,
    job: (store: ObjectStore, worktree: Worktree) => Promise<Result>,
  ): Promise<Result> {
    return inGit(site, ({ store, worktree }) =>
      worktree ? job(store, worktree) : Promise.reject(new Error(NO_BRANCH)),
    );
  }

  /** Runs a job that may change the worktree, so that what it leaves there is not taken for a person's edits. */
  async function asRoom<Result>(
    site: RoomFolder,
    job: () => Promise<Result>,
    begin: (store: ObjectStore) => unknown = beginRoomsChange,
  ): Promise<Result> {
    if (!readRecord(options().home, site.room)?.worktree) return job();
    // The job reports whatever is wrong with the worktree.
    await inWorktree(site, async (store) => begin(store)).catch(() => {});
    return job().finally(() => inWorktree(site, endRoomsChange).catch(() => {}));
  }

  function changeInGit<Result>(site: RoomFolder, job: (room: RoomRepository) => Promise<Result>): Promise<Result> {
    const done = inGit(site, async (room) => {
      const { store, worktree } = room;
      if (!worktree) return job(room);
      beginRoomsChange(store);
      const result = await job(room);
      await endRoomsChange(store, worktree);
      return result;
    });
    return done.catch(async (error: unknown) => {
      // A new call first finishes or reverses what the job has left half done.
      await inWorktree(site, endRoomsChange).catch(() => {});
      throw error;
    });
  }

  /** Returns a function that runs the check. Throws if it may not run. */
  function checkOf(site: RoomFolder, signal: AbortSignal, ask: AskHost, unasked = false): () => Promise<CheckResult> {
    if (!workspaceOf(site, options())?.check) throw new Error('This workspace has no `check`.');
    if (unasked && !hasSandbox(options())) throw new Error(NO_SANDBOX);
    const cwd = workingFolder(site, options());
    return async () => {
      const { blocked: _, ...result } = await shell('check', site, cwd, signal, ask);
      return result;
    };
  }

  function mayRunCode({ room }: RoomFolder): boolean {
    return !hasUntrustedCode(options().home, room) || hasSandbox(options());
  }

  async function hooksOf(site: RoomFolder, { store }: RoomRepository): Promise<Hook[]> {
    return workspaceOf(site, options())?.hooks === false || !mayRunCode(site) ? [] : findHooks(store);
  }

  function withHooks<Result>(
    site: RoomFolder,
    signal: AbortSignal,
    ask: AskHost,
    unasked: boolean | undefined,
    job: (runner: HookRunner) => Promise<Result>,
  ): Promise<Result> {
    return lanes.run(`${site.room} hooks`, async () => {
      const sandboxed = hasSandbox(options());
      if (unasked && !sandboxed) throw new Error(NO_SANDBOX);
      return job({
        hooks: await inGit(site, (room) => hooksOf(site, room)),
        sandboxed,
        inGit: (work) => inWorktree(site, work),
        run: async (argv, cwd, mounts) => {
          const { blocked: _, ...result } = await asRoom(site, () =>
            shell('check', site, cwd, signal, ask, { argv, mounts }),
          );
          return result;
        },
      });
    });
  }

  async function shell(
    key: 'setup' | 'check',
    site: RoomFolder,
    cwd: string,
    signal: AbortSignal,
    ask: AskHost,
    hook?: HookCommand,
  ): ReturnType<CommandRunner['run']> {
    const timeoutMs = workspaceOf(site, options())?.timeoutMs ?? TIMEOUT_MS;
    return commands.run({ ...(await shellCommand(key, site, cwd, config(), ask, hook)), timeoutMs, signal });
  }

  function remoteGit(site: RoomFolder, signal: AbortSignal): RemoteGit {
    const git: RemoteGit = (cwd, args, variables) => {
      const env = { ...remoteVariables(options().env), ...variables };
      return commands.run({ argv: ['git', ...SAFE_SETTINGS, ...args], cwd, env, timeoutMs: TIMEOUT_MS, signal });
    };
    return withForgeLogin(git, options().env, () => options().forgeLogin?.(site.workspace));
  }
}

const TIMEOUT_MS = 600_000;
const STALE_LOCK_MS = 60_000;
const NO_SANDBOX = 'This host no longer has a sandbox for it.';
