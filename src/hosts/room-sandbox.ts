import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { AgentError } from '../agents/failures.ts';
import type { SandboxHost } from '../agents/protection.ts';
import type { Placement } from '../agents/surroundings.ts';
import { contains, realPath, userHome } from '../base/paths.ts';
import { readRegularFile } from '../base/read-file.ts';
import { findBubblewrap } from '../process/bubblewrap.ts';
import { hostSandbox, type RoomKeys, type SandboxConfig } from '../process/host-sandbox.ts';
import { withoutLogins } from '../process/registries.ts';
import { type Mount, type Sandbox, secret } from '../process/sandbox.ts';
import { roomFolder } from './files.ts';
import { type Places, workspaceOf } from './folder.ts';
import { type Repository, readRecord, writeWhole } from './git/record.ts';
import { worktreeName } from './git/registration.ts';
import type { Site } from './host.ts';

export type RoomConfig = Places & Omit<SandboxConfig, 'workspaces'>;

/** Whether `setup` and `check` get one. */
export function hasSandbox({ sandbox, env, clock }: SandboxHost): boolean {
  return sandbox !== false && findBubblewrap(env, clock.now()).starts;
}

/** What any process of a room may reach: its folder and attachments, and git's own folder to read. */
export function roomSandbox(
  site: Site,
  cwd: string,
  config: RoomConfig,
  options: Pick<RoomKeys, 'forSetup' | 'readOnly'> = {},
): Sandbox {
  const { room } = site;
  const home = realpathSync(config.home);
  const { repository, worktree, scope } = readRecord(home, room) ?? {};
  // A folder that only happens to lie in a repository, as in one of dotfiles, gets no sight of that.
  const shown = scope === '' ? repository : undefined;
  const top = worktree ? roomFolder(home, room, 'work') : (shown?.top ?? cwd);
  const folder = worktree ? top : cwd;
  const own = (path: string): Mount => ({ mode: options.readOnly ? 'read' : 'write', path });
  const mounts: Mount[] = [
    { mode: 'read', path: roomFolder(home, room, 'files') },
    { mode: 'read', path: top },
    own(folder),
    // As mounts of their own, they cannot be swapped for a link to somewhere else.
    ...config.workspaces.flatMap(({ path }) => (contains(folder, realPath(path)) ? own(path) : [])),
    ...(shown ? gitMounts(shown, top, room, home, worktree !== undefined) : []),
  ];
  return hostSandbox(config, mounts, { ...options, top, keys: workspaceOf(site, config)?.sandbox });
}

export function refuseWholeHome(cwd: string, env: NodeJS.ProcessEnv): void {
  if (!contains(cwd, realPath(userHome(env)))) return;
  throw new AgentError({
    kind: 'unconfined',
    message: `The room's folder, ${cwd}, holds the whole home folder, which the sandbox is there to hide.`,
    fix: 'Work in a folder inside it, or set `sandbox: false` in the config.',
  });
}

/** The home folder that `setup`, the check and the agents of a room share, with the packages that they have fetched. */
export function sharedHome(home: string, room: string): string {
  const folder = roomFolder(realpathSync(home), room, 'home');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** A file that the user keeps out of git, such as `settings.local.json`, is only in their own checkout. */
export function projectsOf({ room }: Site, cwd: string, home: string): Placement['projects'] {
  const { repository, worktree, source = cwd } = readRecord(home, room) ?? {};
  const top = repository && worktree ? resolve(cwd, relative(source, repository.top)) : repository?.top;
  const pairs = new Map([[cwd, cwd]]).set(source, cwd);
  if (repository && top) pairs.set(top, top).set(repository.top, top);
  return [...pairs].map(([folder, inRoom]) => ({ folder, inRoom }));
}

/** Writing any of these would make the user's own git run a command, or move a branch. */
function gitMounts(repository: Repository, top: string, room: string, home: string, isWorktree: boolean): Mount[] {
  const { commonDir } = repository;
  const others = join(commonDir, 'worktrees');
  const lines = (file: string, within?: string): string[] => readRegularFile(file, { within })?.split('\n') ?? [];
  const objects = join(commonDir, 'objects');
  const borrowed = lines(join(objects, 'info/alternates')).flatMap((line) => (line ? resolve(objects, line) : []));
  const submodules = lines(join(top, '.gitmodules'), top)
    .flatMap((line) => /^\s*path\s*=\s*"?(.+?)"?\s*$/.exec(line)?.[1] ?? [])
    .map((path) => resolve(top, path, '.git'))
    .filter((path) => contains(top, path));
  const gitDir = isWorktree ? join(others, worktreeName(room)) : repository.gitDir;
  const mounts: Mount[] = [commonDir, gitDir, join(top, '.git'), ...submodules, ...borrowed].map((path) => ({
    mode: 'read',
    path,
  }));
  if (existsSync(others)) mounts.push(secret(others));

  const settings = lines(join(commonDir, 'config'));
  const safe = settings.filter((line) => !/^\s*(?:extraheader|password|smtppass|token|helper)\s*=/i.test(line));
  const text = withoutLogins(safe.join('\n'));
  if (text === settings.join('\n')) return mounts;
  const source = join(roomFolder(home, room, 'git'), 'config-without-logins');
  writeWhole(source, text);
  return [...mounts, { mode: 'read', path: join(commonDir, 'config'), source }];
}
