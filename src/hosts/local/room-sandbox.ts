import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { AgentError } from '../../agents/failures.ts';
import type { SandboxHost } from '../../agents/launch/confinement.ts';
import type { SeatIsolation } from '../../agents/launch/prepare-cli.ts';
import { contains, realPath, userHome } from '../../base/paths.ts';
import { readRegularFile } from '../../base/read-file.ts';
import { findBubblewrap } from '../../process/sandbox/bubblewrap.ts';
import {
  hostSandbox,
  type RoomSandboxOptions,
  type SandboxConfig,
  trustedVariables,
} from '../../process/sandbox/from-config.ts';
import { withoutLogins } from '../../process/sandbox/package-registries.ts';
import { type Mount, type Sandbox, secretMount } from '../../process/sandbox/sandbox.ts';
import { writeIfChanged } from '../git/json-files.ts';
import { type Repository, readRecord } from '../git/room-record.ts';
import { hasTrustedRepository, markAgentWritable } from '../git/untrusted-repositories.ts';
import { worktreeName } from '../git/worktree-registration.ts';
import type { RoomFolder } from '../host.ts';
import { roomPath } from '../room-path.ts';
import { type HostFolders, workspaceOf } from '../workspace/room-folder.ts';

export type RoomSandboxConfig = HostFolders & Omit<SandboxConfig, 'workspaces'>;

/** Whether `setup` and `check` run in a sandbox. */
export function hasSandbox(host: SandboxHost): boolean {
  return host.sandbox !== false && findBubblewrap(trustedVariables(host), host.clock.monotonic()).starts;
}

/** Builds the sandbox for any process of a room: its folder and attachments, and git's own folder to read. */
export function roomSandbox(
  site: RoomFolder,
  cwd: string,
  config: RoomSandboxConfig,
  options: Pick<RoomSandboxOptions, 'forSetup' | 'readOnly'> = {},
): Sandbox {
  const { room } = site;
  const home = realpathSync(config.home);
  const { repository, worktree, scope } = readRecord(home, room) ?? {};
  const source = site.workspace ?? site.folder;
  // A repository is not mounted for a folder that only happens to lie in it, as in one of dotfiles.
  const shown = scope === '' ? repository : undefined;
  const top = worktree ? roomPath(home, room, 'work') : (shown?.top ?? cwd);
  const folder = worktree ? top : cwd;
  const own = (path: string): Mount => ({ mode: options.readOnly ? 'read' : 'write', path });
  const inner = config.workspaces.map(({ path }) => realPath(path)).filter((path) => contains(folder, path));
  const tops = [...new Set(source === undefined || worktree ? inner : [folder, ...inner])];
  const untrusted = tops.filter((path) => !hasTrustedRepository(home, path));
  const mounts: Mount[] = [
    { mode: 'read', path: roomPath(home, room, 'files') },
    { mode: 'read', path: top },
    // As mounts of their own, nested workspaces cannot be swapped for a link to somewhere else.
    ...[folder, ...inner].map(own),
    ...tops.flatMap((path): Mount[] => (untrusted.includes(path) ? [] : [{ mode: 'read', path: join(path, '.git') }])),
    ...(shown ? gitMounts(shown, top, room, home, worktree !== undefined) : []),
  ];
  const keys = workspaceOf(site, config)?.sandbox;
  const sandbox = hostSandbox(config, mounts, { ...options, top, keys, checkout: worktree && repository?.top });
  const startHooks = options.readOnly ? [] : untrusted.map((path) => () => markAgentWritable(home, path));
  return { ...sandbox, startHooks };
}

export function refuseWholeHome(cwd: string, env: NodeJS.ProcessEnv): void {
  if (!contains(cwd, realPath(userHome(env)))) return;
  throw new AgentError({
    kind: 'unconfined',
    message: `The room's folder, ${cwd}, holds the whole home folder, which the sandbox is there to hide.`,
    fix: 'Work in a folder inside it, or set `sandbox: false` in the config.',
  });
}

/** Makes the home folder that `setup`, the check and a room's agents share, with the packages that they fetch. */
export function sharedHome(home: string, room: string): string {
  const folder = roomPath(realpathSync(home), room, 'home');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** Lists the folders with project settings. Only the user's checkout has untracked ones, like `settings.local.json`. */
export function projectsOf({ room }: RoomFolder, cwd: string, home: string): SeatIsolation['projects'] {
  const { repository, worktree, source = cwd } = readRecord(home, room) ?? {};
  const top = repository && worktree ? resolve(cwd, relative(source, repository.top)) : repository?.top;
  const pairs = new Map([[cwd, cwd]]).set(source, cwd);
  if (repository && top) pairs.set(top, top).set(repository.top, top);
  return [...pairs].map(([folder, inRoom]) => ({ folder, inRoom }));
}

/** Mounts git's files read-only, as writing any would make the user's own git run a command, or move a branch. */
function gitMounts(repository: Repository, top: string, room: string, home: string, isWorktree: boolean): Mount[] {
  const { commonDir } = repository;
  const others = join(commonDir, 'worktrees');
  const lines = (file: string): string[] => readRegularFile(file)?.split('\n') ?? [];
  const objects = join(commonDir, 'objects');
  const borrowed = lines(join(objects, 'info/alternates')).flatMap((line) => (line ? resolve(objects, line) : []));
  const gitDir = isWorktree ? join(others, worktreeName(room)) : repository.gitDir;
  const paths = [commonDir, gitDir, join(top, '.git'), ...submoduleGitPaths(top), ...borrowed];
  const mounts = paths.map((path): Mount => ({ mode: 'read', path }));
  if (existsSync(others)) mounts.push(secretMount(others));

  for (const [n, path] of configFilesIn(commonDir).entries()) {
    const settings = lines(path);
    const safe = settings.filter((line) => !/^\s*(?:extraheader|password|smtppass|token|helper)\s*=/i.test(line));
    const text = withoutLogins(safe.join('\n'));
    if (text === settings.join('\n')) continue;
    const source = join(roomPath(home, room, 'git'), `config-without-logins-${n}`);
    writeIfChanged(source, text);
    mounts.push({ mode: 'read', path, source });
  }
  return mounts;
}

/** Lists the config files of a repository and its submodules. A submodule's name may have slashes. */
function configFilesIn(folder: string): string[] {
  const isRepository = existsSync(join(folder, 'HEAD'));
  const inner = isRepository ? join(folder, 'modules') : folder;
  const entries = existsSync(inner) ? readdirSync(inner, { withFileTypes: true }) : [];
  const below = entries.flatMap((entry) => (entry.isDirectory() ? configFilesIn(join(inner, entry.name)) : []));
  return isRepository ? [join(folder, 'config'), ...below] : below;
}

function submoduleGitPaths(top: string): string[] {
  const file = join(top, '.gitmodules');
  const isPlain = (lstatSync(file, { throwIfNoEntry: false })?.size ?? 0) < 100_000;
  const text = (isPlain && readRegularFile(file, { within: top })) || '';
  const paths = [...text.matchAll(/^\s*path\s*=\s*"?([^"\0\n]+?)"?\s*$/gm)].slice(0, MAX_SUBMODULES);
  return paths.map(([, path = '']) => resolve(top, path, '.git')).filter((path) => contains(top, path));
}

const MAX_SUBMODULES = 500;
