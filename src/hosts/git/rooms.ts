import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { isInside, roomFolder } from '../files.ts';
import { type Places, sourceOf, wantsWorktree } from '../folder.ts';
import type { Site } from '../host.ts';
import { type Repository, type RoomRecord, readRecord, writeRecord } from './record.ts';
import { findRepository } from './repository.ts';
import { Versions } from './versions.ts';
import { startOf, Worktree, worktreeName } from './worktree.ts';

export interface WorkOptions extends Places {
  env: NodeJS.ProcessEnv;
  log: Logger;
}

export interface GitRoom {
  versions: Versions;
  worktree?: Worktree;
  start?: string;
}

/** A room's git as it was recorded, whatever the config says now. Nothing, if it has none. */
export function recorded(room: string, options: WorkOptions): GitRoom | undefined {
  const record = readRecord(options.home, room);
  if (!record?.repository) return undefined;
  const { repository, worktree } = record;
  const versions = versionsOf(room, repository, worktree !== undefined, options);
  return { versions, start: worktree?.start, worktree: worktree && new Worktree(versions, record, worktree) };
}

/** Finds and records a room's repository. A room that began in place stays there, though a repository appears. */
export async function locate(site: Site, options: WorkOptions): Promise<GitRoom | undefined> {
  const { room } = site;
  if (site.workspace === undefined && site.folder === undefined) return undefined;
  const known = readRecord(options.home, room);
  if (known?.worktree) return recorded(room, options);
  const source = sourceOf(site, options);
  if (known?.repository && known.source === source) return recorded(room, options);

  const isolated = wantsWorktree(site) && !known;
  const found = await findRepository(source, options.env).catch((error) => {
    if (isolated) throw error;
    options.log.warn({ err: error, room }, 'Git cannot be used in this folder, so the room has no diff or undo');
    return undefined;
  });
  mkdirSync(roomFolder(options.home, room, 'git'), { recursive: true, mode: 0o700 });
  // Its versions would hold the chat tokens.
  const inHome =
    found &&
    !isolated &&
    isInside(found.top, realpathSync(options.home)) &&
    isInside(realpathSync(options.home), source);
  const repository = inHome ? undefined : found;
  const record: RoomRecord = { source, repository };
  if (repository) {
    const versions = versionsOf(room, repository, isolated, options);
    versions.reset();
    if (isolated) record.worktree = { start: await startOf(versions), phase: 'checkout' };
  }
  writeRecord(options.home, room, record);
  return recorded(room, options);
}

function versionsOf(room: string, repository: Repository, isolated: boolean, options: WorkOptions): Versions {
  const home = realpathSync(options.home);
  const gitDir = join(repository.commonDir, 'worktrees', worktreeName(room));
  const checkout = isolated
    ? { top: roomFolder(home, room, 'work'), gitDir, scope: '' }
    : { top: repository.top, gitDir: repository.gitDir, scope: repository.prefix };
  return new Versions({ room, home, store: roomFolder(home, room, 'git'), repository, env: options.env, ...checkout });
}
