import { existsSync, lstatSync, readdirSync, writeFileSync } from 'node:fs';
import type { AgentConfig } from '../../agents/agent.ts';
import { confinementOf, type SandboxHost } from '../../agents/launch/confinement.ts';
import { userHome } from '../../base/paths.ts';
import { baseVariables } from '../../process/environment.ts';
import type { CommandOptions } from '../../process/run-command.ts';
import { copyRegistries, registryVariables } from '../../process/sandbox/package-registries.ts';
import type { AskHost, Mount } from '../../process/sandbox/sandbox.ts';
import { parseFolderId } from '../../router/race/folders.ts';
import { removeFolder } from '../git/file-system.ts';
import type { RoomFolder } from '../host.ts';
import { hasSandbox, type RoomSandboxConfig, refuseWholeHome, roomSandbox, sharedHome } from '../local/room-sandbox.ts';
import { roomPath } from '../room-path.ts';
import { workspaceOf } from './room-folder.ts';
import { hasUntrustedCode, NEEDS_SANDBOX } from './untrusted-code.ts';

export type ShellOptions = RoomSandboxConfig & Pick<SandboxHost, 'clock'> & { agents: AgentConfig[] };

/** A commit hook, which runs as the check does. */
export type HookCommand = { argv: string[]; mounts: Mount[] };

/** Builds the command, environment and sandbox for a workspace's `setup` or `check`. */
export async function shellCommand(
  key: 'setup' | 'check',
  site: RoomFolder,
  cwd: string,
  options: ShellOptions,
  ask: AskHost,
  hook?: HookCommand,
): Promise<Omit<CommandOptions, 'timeoutMs' | 'signal'>> {
  const { room } = site;
  const argv = hook?.argv ?? ['/bin/sh', '-c', workspaceOf(site, options)?.[key] ?? ''];
  const env = {
    ...baseVariables(options.env),
    ...registryVariables(options.env),
    ROOMFUL_AGENT: '1',
    ROOMFUL_ROOM: parseFolderId(room).room,
  };
  const untrusted = hasUntrustedCode(options.home, room);
  if (untrusted && !hasSandbox(options)) throw new Error(NEEDS_SANDBOX);
  if (!hasSandbox(options)) return { argv, cwd, env };

  refuseWholeHome(cwd, options.env);
  const forSetup = key === 'setup';
  // What agents have left there must not run with the files of `setup_read`.
  if (forSetup) await removeFolder(sharedHome(options.home, room));
  const source = sharedHome(options.home, room);
  const { urls = [], files = [] } = forSetup ? copyRegistries(options.env, source) : {};
  // The files of `setup_read` are not for a stranger's install script.
  const { mounts, network, ...rest } = roomSandbox(site, cwd, options, { forSetup: forSetup && !untrusted });
  const own = files.map((path): Mount => ({ mode: 'read', path }));
  const sandbox = {
    ...rest,
    mounts: [...own, ...mounts, ...(hook?.mounts ?? []), { mode: 'write' as const, path: userHome(env), source }],
    network: { ...network, endpoints: urls },
    ask,
  };
  return { argv, cwd, env, sandbox };
}

/** Records when a sandboxed `setup` ended, and returns warnings for the room although it passed. */
export function afterSetup(room: string, blocked: string[], options: ShellOptions): string[] {
  const home = roomPath(options.home, room, 'home');
  if (!hasSandbox(options) || !existsSync(home)) return [];
  writeFileSync(roomPath(options.home, room, 'setup-ended'), '');
  const outside = options.agents.filter(
    (agent) => agent.type !== 'api' && confinementOf(agent, agent.access, options).kind === 'none',
  );
  const installed =
    outside.length > 0 && ['.local/share', '.local/lib', '.cache'].find((name) => hasEntries(`${home}/${name}`));
  // Package managers often try to install a git hook, and go on without it.
  const notes = blocked.filter((reason) => !reason.startsWith("Git's")).map((reason) => `In \`setup\`: ${reason}`);
  if (!installed) return notes;
  const names = outside.map(({ name }) => name).join(', ');
  return [
    ...notes,
    `\`setup\` wrote to \`~/${installed}\` in the sandbox, where ${names} cannot see it. If the job needs that, add its folder to \`sandbox.write\`.`,
  ];
}

/** Whether a folder has a file at any depth. An empty folder may only have been a mount point. */
function hasEntries(folder: string): boolean {
  const entries = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()
    ? readdirSync(folder, { withFileTypes: true })
    : [];
  return entries.some((entry) => !entry.isDirectory() || hasEntries(`${folder}/${entry.name}`));
}
