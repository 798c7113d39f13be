import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.ts';
import { contains, realPath } from '../../base/paths.ts';
import type { StartPoint } from '../../router/branches/start-point.ts';
import { shortId } from '../../router/text/format-changes.ts';
import type { RoomFolder } from '../host.ts';
import { roomPath } from '../room-path.ts';
import { type HostFolders, hasOwnFolder, sourceFolder, wantsWorktree, workspaceOf } from '../workspace/room-folder.ts';
import { WORKTREE_MISSING } from '../workspace-ops.ts';
import { removeFolder } from './file-system.ts';
import { ObjectStore } from './object-store.ts';
import { fetchStart } from './remote/fetch-start.ts';
import { remotesOf } from './remote/find-remote.ts';
import type { ForgeLogin } from './remote/forge-login.ts';
import type { RemoteGit } from './remote/remote.ts';
import { findRepository } from './repository.ts';
import { RECORD_FORMAT, type Repository, type RoomRecord, readRecord, writeRecord } from './room-record.ts';
import { Git, GitNotInstalled, gitVariables } from './run-git.ts';
import { refuseUntrustedRepository, UntrustedRepository } from './untrusted-repositories.ts';
import { migrateFormat1 } from './versions/migrate-format-1.ts';
import { resetScans } from './versions/scan-files.ts';
import { newWorktreeRecord, Worktree } from './worktree.ts';
import { branchOf, worktreeName } from './worktree-registration.ts';

export interface RepositoryOptions extends HostFolders {
  env: NodeJS.ProcessEnv;
  log: Logger;
  forgeLogin?(workspace: string | undefined): Promise<ForgeLogin | undefined>;
}

export interface RoomRepository {
  store: ObjectStore;
  worktree?: Worktree;
}

/** Git cannot be used in a folder that a room works in directly. */
export class GitUnavailable extends Error {}

/** Opens a room's repository as it was recorded, whatever the config says now. Undefined if the room has none. */
export async function openRecordedRepository(
  room: string,
  options: RepositoryOptions,
): Promise<RoomRepository | undefined> {
  let record = readRecord(options.home, room);
  if (!record?.repository) return undefined;
  const { repository } = record;
  if (record.format < RECORD_FORMAT && existsSync(repository.commonDir)) {
    // Format 1 versions hold only the workspace, so the rest of the checkout would count as new.
    const old = { ...record, scope: record.worktree ? '' : repository.prefix };
    record = await migrateFormat1(storeOf(room, old, repository, options), old);
  }
  const store = storeOf(room, record, repository, options);
  return { store, worktree: record.worktree && new Worktree(store, record, record.worktree) };
}

/**
 * Finds and records a room's repository. A room that began in place stays there, even if a repository appears. Only a
 * caller that gives `remoteGit` can open one that starts from the remote.
 */
export async function openRoomRepository(
  site: RoomFolder,
  options: RepositoryOptions,
  remoteGit?: RemoteGit,
): Promise<RoomRepository | undefined> {
  const { room } = site;
  if (hasOwnFolder(site)) return undefined;
  const known = readRecord(options.home, room);
  const isThere = known?.repository && existsSync(known.repository.commonDir);
  if (known?.worktree && isThere) return openRecordedRepository(room, options);
  const source = sourceFolder(site, options);
  if (known?.source === source && isThere) return openRecordedRepository(room, options);

  const wanted = known ? known.worktree !== undefined : wantsWorktree(site);
  const find = async (): ReturnType<typeof findRepository> => {
    refuseUntrustedRepository(realpathSync(options.home), source);
    return findRepository(source, options.env);
  };
  const found = await find().catch((error: unknown) => {
    const fix = 'To work in the folder itself, with no diff or undo, set `worktree: false` for the workspace.';
    // On a host with no git at all, the default can only mean the folder itself.
    const hasNoGit = error instanceof GitNotInstalled || error instanceof UntrustedRepository;
    const inPlace = !wanted || (!known && site.worktree === 'auto' && hasNoGit);
    if (inPlace && !known) writeRecord(options.home, room, { format: RECORD_FORMAT, source, scope: '' });
    throw inPlace ? new GitUnavailable(messageOf(error)) : new Error(`${messageOf(error)} ${fix}`);
  });
  if (known?.worktree && !found)
    throw new Error(
      `This room's repository is gone. Clone it again at ${source}, or correct the workspace's \`path\`.`,
    );
  const { commit: head, from } = found && wanted && !known ? await startOf(found, site, options, remoteGit) : {};
  const home = realpathSync(options.home);
  // Versions of such a repository would hold the chat tokens.
  const inHome = found && !head && !known?.worktree && contains(found.top, home) && contains(home, source);
  const repository = inHome ? undefined : found;
  const record: RoomRecord = {
    ...known,
    format: known?.repository ? known.format : RECORD_FORMAT,
    source,
    repository,
    scope: '',
  };
  if (repository) {
    if (head) record.worktree = { start: head, phase: 'checkout' };
    if (!record.worktree) record.scope = await scopeOf(repository, options.env);
    const store = storeOf(room, record, repository, options);
    await store.create();
    if (head) record.worktree = await newWorktreeRecord(store, head, from);
    // The workspace has moved, so the checkpoints are about other files.
    if (known && !known.worktree && known.source !== source) {
      resetScans(store);
      await removeFolder(store.file('checkpoints'));
    }
  }
  writeRecord(options.home, room, record);
  return openRecordedRepository(room, options);
}

/** Finds the commit to make a worktree from. With none, the room works in place, unless its config needs a worktree. */
async function startOf(
  repository: Repository,
  site: RoomFolder,
  options: RepositoryOptions,
  remoteGit: RemoteGit | undefined,
): Promise<{ commit?: string; from?: StartPoint }> {
  const { top, gitDir, prefix } = repository;
  const git = new Git(top, { ...gitVariables(options.env), GIT_DIR: gitDir });
  if (site.start) {
    if (!remoteGit) throw new Error(WORKTREE_MISSING);
    const remotes = remotesOf(repository, workspaceOf(site, options)?.remote, remoteGit, options.env);
    const fetched = await fetchStart(site.start, git, remotes);
    if (!prefix || (await git.resolve(`${fetched.commit}:${prefix}`))) return fetched;
    throw new Error(
      `The commit that this room starts from, ${shortId(fetched.commit)}, has no file in ${prefix}. Push that folder first.`,
    );
  }
  const head = await git.resolve('HEAD^{commit}');
  if (head && (!prefix || (await git.resolve(`${head}:${prefix}`)))) return { commit: head };
  if (site.worktree === 'auto') return {};
  const fix = 'or turn `worktree` off for this workspace';
  if (!head) throw new Error(`${top} has no commit to make a worktree from. Make a first commit, ${fix}.`);
  throw new Error(`No file in ${join(top, prefix)} is committed yet. Commit them, ${fix}.`);
}

/**
 * Decides what versions cover. Usually that is the whole checkout, as a package of a monorepo changes the root's lock
 * file too. It is only the folder where that just happens to lie in a checkout, as in a repository of dotfiles.
 */
async function scopeOf({ top, gitDir, prefix }: Repository, env: NodeJS.ProcessEnv): Promise<string> {
  if (prefix === '' || (env.HOME && contains(top, realPath(env.HOME)))) return prefix;
  const git = new Git(top, { ...gitVariables(env), GIT_DIR: gitDir, GIT_WORK_TREE: top });
  return (await git.run(['ls-files', '--', prefix])) === '' ? prefix : '';
}

export function storeOf(
  room: string,
  { worktree, scope, branch }: RoomRecord,
  repository: Repository,
  options: RepositoryOptions,
): ObjectStore {
  const home = realpathSync(options.home);
  const gitDir = join(repository.commonDir, 'worktrees', worktreeName(room));
  const checkout = worktree
    ? { top: roomPath(home, room, 'work'), gitDir, scope: '' }
    : { top: repository.top, gitDir: repository.gitDir, scope };
  return new ObjectStore({
    room,
    branch: branch?.name ?? branchOf(room),
    home,
    folder: roomPath(home, room, 'git'),
    repository,
    env: options.env,
    ...checkout,
  });
}
