import { join } from 'node:path';
import { isFolder } from '../../base/paths.ts';
import type { CommandRunner } from '../../process/run-command.ts';
import type { Checkout } from '../../router/model/workspace.ts';
import { recordBeginning } from '../git/attempts/fork.ts';
import { recoverFolder } from '../git/attempts/recover-folder.ts';
import type { Hook } from '../git/hooks/find-hooks.ts';
import { commandError } from '../git/remote/failures.ts';
import type { RemoteGit } from '../git/remote/remote.ts';
import { startAfresh } from '../git/remote/start-afresh.ts';
import { readRecord } from '../git/room-record.ts';
import {
  GitUnavailable,
  openRoomRepository,
  type RepositoryOptions,
  type RoomRepository,
} from '../git/room-repository.ts';
import { beginRoomsChange, endRoomsChange } from '../git/versions/own-edits.ts';
import { removeStaleLocks } from '../git/worktree-registration.ts';
import type { RoomFolder } from '../host.ts';
import type { WorkspaceOps } from '../workspace-ops.ts';
import { remotesFor } from './branch-ops.ts';
import { workingFolder, workspaceOf } from './room-folder.ts';
import { recordSecretFiles } from './sensitive-files.ts';
import { afterSetup, type ShellOptions } from './setup-and-check.ts';
import { NEEDS_SANDBOX } from './untrusted-code.ts';

interface PrepareSteps {
  remoteGit: RemoteGit;
  /** When this host started. An older lock is stale. */
  startedAt: number;
  mayRunCode(): boolean;
  setup(folder: string): ReturnType<CommandRunner['run']>;
  hooksOf(room: RoomRepository): Promise<Hook[]>;
  noteSource(source: string): void;
}

/** Makes whatever a room's folder lacks, and describes it. */
export async function prepareFolder(
  site: RoomFolder,
  options: RepositoryOptions & ShellOptions,
  steps: PrepareSteps,
): ReturnType<WorkspaceOps['prepare']> {
  const { remoteGit } = steps;
  const workspace = workspaceOf(site, options);
  const notes: string[] = [];
  const room = await openRoomRepository(site, options, remoteGit).catch((error: unknown) => {
    if (!(error instanceof GitUnavailable)) throw error;
    notes.push(`Git cannot be used in this folder, so this room has no diff or undo. ${error.message}`);
    return undefined;
  });
  if (room) await recoverFolder(room);
  if (room?.worktree) {
    removeStaleLocks(room.store, steps.startedAt);
    const remotes = remotesFor(site, room.store.paths.repository, options, remoteGit);
    notes.push(...(await startAfresh(room.store, room.worktree, site.start, remotes)));
  }
  const isPlain = room?.worktree?.record.saved === undefined;
  let isNew = false;
  const made = await room?.worktree?.make({
    git: async (cwd, args, variables) => {
      const result = await remoteGit(cwd, args, variables);
      if (!result.passed) throw commandError('The worktree could not be made: git', result);
    },
    setup: async (folder) => {
      isNew = true;
      beginRoomsChange(room.store);
      if (workspace?.setup && !steps.mayRunCode()) return void notes.push(`\`setup\` has not run. ${NEEDS_SANDBOX}`);
      const result = workspace?.setup ? await steps.setup(folder) : undefined;
      if (result && !result.passed) throw commandError("The workspace's `setup`", result);
      if (result) notes.push(...afterSetup(site.room, result.blocked, options));
    },
  });
  if (isNew && room?.worktree) await endRoomsChange(room.store, room.worktree);
  if (room?.worktree) await recordBeginning(room.store, room.worktree, isNew && isPlain);
  const folder = workingFolder(site, options);
  if (!room) await recordSecretFiles(options.home, site.room, folder);
  const source = readRecord(options.home, site.room)?.source;
  if (source) steps.noteSource(source);
  const checkout = checkoutOf(folder, room, room?.worktree ? await steps.hooksOf(room) : []);
  return { checkout, notes: [...notes, ...(made ?? [])] };
}

export function checkoutOf(folder: string, room: RoomRepository | undefined, found: Hook[]): Checkout {
  const top = room && !room.worktree && room.store.paths.scope === '' ? room.store.paths.top : folder;
  const hooks = found.map(({ name }) => name);
  const root = room?.store.paths.top ?? folder;
  const realPrefixes = ['a', 'b'].filter((name) => isFolder(join(root, name)));
  return {
    folder,
    git: room !== undefined,
    ...(room?.worktree && room.worktree.branches),
    ...(room?.worktree?.record.unseen && { unseen: true }),
    ...(top !== folder && { top }),
    ...(root !== folder && { root }),
    ...(realPrefixes.length > 0 && { realPrefixes }),
    ...(hooks.length > 0 && { hooks }),
  };
}
