import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { contains, realPath, resolveLinks, userHome } from '../../base/paths.ts';
import type { SandboxKeys } from '../../router/model/workspace.ts';
import { foldersOnPath } from '../find-program.ts';
import { type Mount, mountsOf, type Sandbox, secretMount } from './sandbox.ts';

/** What a host's config says of its sandboxes. */
export interface SandboxConfig {
  /** Roomful's home folder. */
  home: string;
  /** The config, its `.env` and the plugins. */
  ownFiles: string[];
  workspaces: { path: string; sandbox?: SandboxKeys }[];
  /** By default the sandbox is on, and opens nothing more. */
  sandbox?: SandboxKeys | false;
  env: NodeJS.ProcessEnv;
}

export interface RoomSandboxOptions {
  /** The workspace's own sandbox keys. */
  keys?: SandboxKeys;
  /** The top of the room's checkout. Another workspace inside it is part of it. */
  top?: string;
  /** The user's own checkout, where the room has a worktree. */
  checkout?: string;
  forSetup?: boolean;
  readOnly?: boolean;
}

/** The sandbox that shows `own`, what the config opens, and nothing of the bot's or of other workspaces. */
export function hostSandbox(config: SandboxConfig, own: Mount[], room: RoomSandboxOptions = {}): Sandbox {
  const { home, ownFiles, workspaces } = config;
  const layers = [config.sandbox || undefined, room.keys];
  const all = <Key extends keyof SandboxKeys>(key: Key): SandboxKeys[Key][number][] =>
    layers.flatMap((layer): SandboxKeys[Key][number][] => layer?.[key] ?? []);
  const paths = workspaces.map(({ path }) => realPath(path));
  const isOwn = (path: string): boolean => room.top !== undefined && contains(room.top, path);
  const others = [...paths, room.checkout ?? []].flat().filter((path) => !isOwn(path));
  for (const path of all('write').filter((folder) => !existsSync(folder))) mkdirSync(path, { recursive: true });
  return {
    mounts: [
      ...mountsOf('hide', others),
      ...mountsOf('read', [...all('read'), ...(room.forSetup ? all('setupRead') : [])]),
      ...mountsOf(room.readOnly ? 'read' : 'write', all('write')),
      ...own,
      // The last path holds the control socket of a home whose own path is too long for a socket.
      ...[home, ...ownFiles, `/tmp/roomful-${process.getuid?.()}`].map(secretMount),
    ],
    untrusted: [
      writableBy(config),
      realPath(join(home, 'rooms')),
      realPath(join(home, 'logins')),
      room.top ?? [],
    ].flat(),
    programs: [],
    network: { hosts: all('hosts'), ports: all('ports'), endpoints: [], ignored: [] },
    readKey: room.forSetup ? 'setup_read' : 'read',
    hostEnv: trustedVariables(config),
  };
}

type WritableConfig = Pick<SandboxConfig, 'workspaces' | 'sandbox' | 'env'>;

/** The variables for the bot's own programs, such as git and bubblewrap. No agent can write a folder on its PATH. */
export function trustedVariables(config: WritableConfig): NodeJS.ProcessEnv {
  const { env, workspaces, sandbox } = config;
  const known = trustedCache.get(env);
  if (known?.workspaces === workspaces && known.sandbox === sandbox && known.env.PATH === env.PATH) return known.own;
  // `roomful chat` and `run` work in the current folder, whose node_modules npx puts on PATH.
  const here = contains(process.cwd(), userHome(env)) ? [] : [join(process.cwd(), 'node_modules')];
  const writable = [...writableBy(config), ...here].filter((folder) => !contains(folder, userHome(env)));
  const isSafe = (folder: string): boolean => {
    // An agent could point a link on the way somewhere else, after this answer is cached.
    const { real, links } = resolveLinks(folder);
    return !writable.some((each) => [folder, real, ...links].some((path) => contains(each, path)));
  };
  const own = { ...env, PATH: foldersOnPath(env.PATH).filter(isSafe).join(':') };
  trustedCache.set(env, { workspaces, sandbox, env: { PATH: env.PATH }, own });
  return own;
}

/** Cached, as every turn and git call asks, and the answer changes only with the config. */
const trustedCache = new WeakMap<NodeJS.ProcessEnv, WritableConfig & { own: NodeJS.ProcessEnv }>();

function writableBy({ workspaces, sandbox }: WritableConfig): string[] {
  const layers = [sandbox || undefined, ...workspaces.map((workspace) => workspace.sandbox)];
  return [...workspaces.map(({ path }) => path), ...layers.flatMap((layer) => layer?.write ?? [])].map(realPath);
}
