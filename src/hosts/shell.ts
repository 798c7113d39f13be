import type { SandboxHost } from '../agents/protection.ts';
import { userHome } from '../base/paths.ts';
import { ordinaryVariables } from '../process/environment.ts';
import { copyRegistries, registryVariables } from '../process/registries.ts';
import type { Command } from '../process/run-command.ts';
import type { AskHost, Mount } from '../process/sandbox.ts';
import { workspaceOf } from './folder.ts';
import { removeFolder } from './git/disk.ts';
import type { Site } from './host.ts';
import { hasSandbox, type RoomConfig, refuseWholeHome, roomSandbox, sharedHome } from './room-sandbox.ts';

export type ShellOptions = RoomConfig & SandboxHost;

/** How a workspace's `setup` or `check` is run. */
export async function shellCommand(
  key: 'setup' | 'check',
  site: Site,
  cwd: string,
  options: ShellOptions,
  ask: AskHost,
): Promise<Omit<Command, 'timeoutMs' | 'signal'>> {
  const { room } = site;
  const argv = ['/bin/sh', '-c', workspaceOf(site, options)?.[key] ?? ''];
  const env = {
    ...ordinaryVariables(options.env),
    ...registryVariables(options.env),
    ROOMFUL_AGENT: '1',
    ROOMFUL_ROOM: room,
  };
  if (!hasSandbox(options)) return { argv, cwd, env };

  refuseWholeHome(cwd, options.env);
  const forSetup = key === 'setup';
  // What agents have left there must not run with the files of `setup_read`.
  if (forSetup) await removeFolder(sharedHome(options.home, room));
  const source = sharedHome(options.home, room);
  const { urls = [], files = [] } = forSetup ? copyRegistries(options.env, source) : {};
  const { mounts, network, ...rest } = roomSandbox(site, cwd, options, { forSetup });
  const own = files.map((path): Mount => ({ mode: 'read', path }));
  const sandbox = {
    ...rest,
    mounts: [...own, ...mounts, { mode: 'write' as const, path: userHome(env), source }],
    network: { ...network, endpoints: urls },
    ask,
  };
  return { argv, cwd, env, sandbox };
}
