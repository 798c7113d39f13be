import { existsSync, mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { isExistingFile, userHome } from '../../base/paths.ts';
import { writePrivateFile } from '../../process/private-file.ts';
import { type Mount, mountsOf, type Sandbox } from '../../process/sandbox/sandbox.ts';
import { mountTableOf } from '../../process/start.ts';
import { catalogRow } from '../catalog/catalog.ts';
import { OUTPUT_VARIABLE } from '../permissions/output-files.ts';
import type { CliSetup, CliSetupContext } from '../settings/cli-setup.ts';
import { type CliFolder, folderVariable, rebuildFolder, userFolder } from './cli-folder.ts';
import type { Confinement } from './confinement.ts';
import { endpointsIn } from './environment.ts';

/** How a seat's process is kept apart from the host and from other seats. */
export interface SeatIsolation extends Pick<CliSetupContext, 'projects' | 'trusted' | 'changedSetup'> {
  confinement: Confinement;
  /** What every process of the room may reach at this level. */
  sandbox: Sandbox;
  /** Lasts as long as the room, and holds the seat's sessions. */
  seatFolder: string;
  /** The home folder that the room's `setup` has filled. Without it, the seat has one of its own. */
  sharedHome?: string;
  /** What `roomful login` has saved. */
  logins: string;
}

interface PreparedCli extends Pick<CliSetup, 'hidesFiles' | 'isOutdated' | 'usageLog' | 'repository' | 'servers'> {
  /** Holds the seat's own folders for the CLI. */
  home: string;
  endpoints: string[];
  args: string[];
  env: Record<string, string>;
  sandbox?: Sandbox;
}

export interface PrepareOptions extends Pick<CliSetupContext, 'agent' | 'access' | 'cwd' | 'outputFolder' | 'env'> {
  file: string;
  /** The folder for files that the process is given. It may write there. */
  scratch: string;
  /** Changes a turn's settings into a terminal's. */
  adjust?: (setup: CliSetup, context: CliSetupContext) => CliSetup;
}

/** Makes the CLI's folders and settings for one process, and adds to the room's sandbox what this agent needs. */
export async function prepareCli(options: PrepareOptions, isolation: SeatIsolation): Promise<PreparedCli> {
  const { agent, access, cwd, outputFolder, file, env, scratch } = options;
  const { confinement, projects, trusted, seatFolder, logins } = isolation;
  const { driver, folders = [], hosts = [], ignoredHosts = [], settings } = catalogRow(agent.type);
  const sandboxed = confinement.kind === 'sandbox';
  const seatHome = join(seatFolder, 'cli');
  // A refresh of the user's own token inside the sandbox could not be saved, and would log the user out.
  const loginFor = (folder: CliFolder): string | undefined => {
    if (existsSync(join(logins, folder.path)) && (sandboxed || !folder.loginRunsCommands))
      return join(logins, folder.path);
    return sandboxed ? undefined : userFolder(folder, env);
  };
  const words = [...(agent.command ?? []), ...agent.args];
  const usualEndpoints = [...hosts.map((host) => `https://${host}`), ...endpointsIn(env, words)];
  const sandboxWith = (mounts: Mount[], { endpoints = usualEndpoints, programs = [] }: CliSetup): Sandbox => {
    const { sandbox } = isolation;
    const files = [...words, ...Object.values(env)].filter((word) => isAbsolute(word) && isExistingFile(word));
    const named = [...files, ...programs];
    return {
      ...sandbox,
      programs: [file, ...named],
      mounts: [
        ...mountsOf('read', named),
        ...sandbox.mounts,
        ...mountsOf('write', outputFolder ? [outputFolder.path] : []),
        ...mountsOf('read', outputFolder?.locked ?? []),
        ...mountsOf('read', trusted ? [trusted.top] : []),
        ...mounts,
      ],
      network: { ...sandbox.network, endpoints, ignored: [...ignoredHosts] },
    };
  };

  const [first] = folders;
  const context: CliSetupContext = {
    agent,
    access,
    confinement,
    cwd,
    outputFolder,
    inTerminal: options.adjust !== undefined,
    projects,
    trusted,
    changedSetup: isolation.changedSetup,
    env,
    userFolder: first ? userFolder(first, env) : userHome(env),
    seatHome,
    login: first && loginFor(first),
    write: (name, text) => writePrivateFile(scratch, name, text),
    limits: () => ({ table: mountTableOf(sandboxWith([], {}), env), network: isolation.sandbox.network }),
  };
  const forTurn = (await settings?.())?.setUp(context) ?? {};
  const setup = options.adjust?.(forTurn, context) ?? forTurn;
  // With no variable, only a mount can give a CLI another folder.
  const moved = folders.filter(({ variable }) => sandboxed || variable);
  for (const folder of moved) {
    rebuildFolder(folder, {
      from: userFolder(folder, env),
      to: join(seatHome, folder.path),
      login: loginFor(folder),
      confined: confinement.kind !== 'none',
      files: folder === first ? (setup.files ?? {}) : {},
    });
  }
  const variables = moved.flatMap((folder) => Object.entries(folderVariable(folder, seatHome)));
  const outside = {
    args: setup.args ?? [],
    env: {
      ...setup.env,
      ...Object.fromEntries(variables),
      ...(outputFolder && { [OUTPUT_VARIABLE]: outputFolder.path }),
    },
    endpoints: setup.endpoints ?? usualEndpoints,
    usageLog: setup.usageLog,
    repository: setup.repository,
    servers: setup.servers,
    hidesFiles: setup.hidesFiles,
    isOutdated: setup.isOutdated,
    home: seatHome,
  };
  if (!sandboxed) return outside;

  // What a read-only agent leaves in a home must not reach the check. An unknown CLI keeps its sessions there.
  const shares = access !== 'read-only' && (first !== undefined || driver === 'exec');
  const home = (shares && isolation.sharedHome) || join(seatFolder, 'home');
  for (const folder of [home, scratch]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const mounts: Mount[] = [
    ...mountsOf('hide', setup.hidden ?? []),
    { mode: 'write', path: userHome(env), source: home },
    { mode: 'write', path: scratch },
    ...folders.map(({ path }): Mount => ({ mode: 'write', path: join(logins, path) })),
    ...folders.map(({ variable, path }): Mount => {
      const source = join(seatHome, path);
      return variable ? { mode: 'write', path: source } : { mode: 'write', path: join(userHome(env), path), source };
    }),
    ...mountsOf(
      'read',
      (setup.readOnly ?? []).map((name) => join(seatHome, first?.path ?? '', name)),
    ),
  ];
  return { ...outside, sandbox: sandboxWith(mounts, setup) };
}
