import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { refusal } from '../../agents/failures.ts';
import { contains, insideHomeProblem, isFolder, realPath, repositoryAround } from '../../base/paths.ts';
import type { Workspace } from '../../router/model/workspace.ts';
import { readRecord } from '../git/room-record.ts';
import type { RoomFolder } from '../host.ts';
import { roomPath } from '../room-path.ts';

export interface HostFolders {
  workspaces: Workspace[];
  home: string;
  /** The config, its `.env` and the plugins. */
  ownFiles: string[];
}

/** The real path of the folder that a room's agents work in. */
export function workingFolder(site: RoomFolder, folders: HostFolders): string {
  const { home } = folders;
  if (hasOwnFolder(site)) {
    const folder = roomPath(home, site.room, 'work');
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    shieldTokens(home);
    return realpathSync(folder);
  }
  if (!wantsWorktree(site)) return sourceFolder(site, folders);
  // Taking a workspace out of the config closes its worktrees to agents too.
  workspaceOf(site, folders);
  const record = readRecord(home, site.room);
  // Until the room is prepared, only a workspace in a repository may get a worktree.
  if (record ? !record.worktree : site.worktree === 'auto' && !repositoryAround(sourceFolder(site, folders)))
    return sourceFolder(site, folders);
  const folder = join(roomPath(home, site.room, 'work'), record?.repository?.prefix ?? '');
  if (record?.worktree?.phase !== 'ready' || !isFolder(folder)) {
    throw refusal("This room's worktree is not ready.", '`/room diff` makes it again.');
  }
  shieldTokens(home);
  const real = realpathSync(folder);
  // Agents can write all of the worktree, so they could put a link in place of the workspace's folder in it.
  if (!contains(realpathSync(roomPath(home, site.room, 'work')), real))
    throw refusal(`${folder} is a link that leads out of this room's worktree.`, 'Put the folder back.');
  return real;
}

/** Whether the room names no workspace or folder, and so works in an empty folder under the home. */
export function hasOwnFolder({ workspace, folder }: RoomFolder): boolean {
  return workspace === undefined && folder === undefined;
}

export function wantsWorktree(site: RoomFolder): boolean {
  return !!site.worktree && !hasOwnFolder(site);
}

/** The room's entry in the config, if it works in a configured workspace. */
export function workspaceOf({ workspace, folder }: RoomFolder, { workspaces }: HostFolders): Workspace | undefined {
  if (workspace === undefined || folder !== undefined) return undefined;
  const found = workspaces.find(({ name }) => name === workspace);
  if (found) return found;
  throw refusal(`There is no workspace "${workspace}" on this host.`, 'Add it under `workspaces` in the config.');
}

/** The user's own folder, which a worktree is made from. */
export function sourceFolder(site: RoomFolder, folders: HostFolders): string {
  const workspace = workspaceOf(site, folders);
  const path = workspace?.path ?? site.folder ?? '';
  if (workspace && !isFolder(path)) {
    const fix = `Restore it, or correct \`workspaces.${workspace.name}.path\`.`;
    throw refusal(`The workspace ${path} is not a folder.`, fix);
  }
  if (!workspace && !(isAbsolute(path) && isFolder(path))) {
    throw refusal(`${path} is not the full path of a folder.`, 'Restore it, or start again with another `--dir`.');
  }
  const problem = insideHomeProblem(folders.home, path);
  if (problem) throw refusal(`${path} ${problem}`, 'Work in a folder elsewhere.');
  return realpathSync(path);
}

export type OwnFiles = Omit<HostFolders, 'workspaces'>;

/** Throws for Roomful's own files. The sandbox hides them, so the bot must not read or write them for an agent. */
export function refuseOwnFile(real: string, folder: string, { home, ownFiles }: OwnFiles): void {
  const top = realPath(home);
  if (contains(top, real) && contains(folder, top))
    throw new Error("is in Roomful's home folder, which no room may use.");
  if (ownFiles.map(realPath).includes(real)) throw new Error("is one of Roomful's own files, which no room may use.");
}

/** Writes an empty .env above the rooms. Gemini loads the nearest one, which would otherwise hold the chat tokens. */
function shieldTokens(home: string): void {
  writeFileSync(join(home, 'rooms', '.env'), '', { flag: 'a' });
}
