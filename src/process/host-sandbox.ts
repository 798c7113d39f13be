import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { contains, realPath } from '../base/paths.ts';
import type { SandboxKeys } from '../router/workspace.ts';
import { type Mount, type Sandbox, secret } from './sandbox.ts';

/** What a host's config says of its sandboxes. */
export interface SandboxConfig {
  /** Roomful's home folder. */
  home: string;
  /** The config, its `.env` and the plugins. */
  ownFiles: string[];
  workspaces: { path: string; sandbox?: SandboxKeys }[];
  /** Absent, it is on and opens nothing. */
  sandbox?: SandboxKeys | false;
  env: NodeJS.ProcessEnv;
}

export interface RoomKeys {
  /** The workspace's own. */
  keys?: SandboxKeys;
  /** The top of the room's checkout. Another workspace inside it is part of it. */
  top?: string;
  forSetup?: boolean;
  readOnly?: boolean;
}

/** The sandbox that shows `own`, what the config opens, and nothing of the bot's or of other workspaces. */
export function hostSandbox(config: SandboxConfig, own: Mount[], room: RoomKeys = {}): Sandbox {
  const { home, ownFiles, workspaces, env } = config;
  const layers = [config.sandbox || undefined, room.keys];
  const all = <Key extends keyof SandboxKeys>(key: Key): SandboxKeys[Key][number][] =>
    layers.flatMap((layer): SandboxKeys[Key][number][] => layer?.[key] ?? []);
  const each = (mode: Mount['mode'], paths: string[]): Mount[] => paths.map((path) => ({ mode, path }));
  const paths = workspaces.map(({ path }) => realPath(path));
  const isOwn = (path: string): boolean => room.top !== undefined && contains(room.top, path);
  const writes = [config.sandbox || undefined, ...workspaces.map(({ sandbox }) => sandbox)].flatMap(
    (layer) => layer?.write ?? [],
  );
  for (const path of all('write').filter((folder) => !existsSync(folder))) mkdirSync(path, { recursive: true });
  return {
    mounts: [
      ...each(
        'hide',
        paths.filter((path) => !isOwn(path)),
      ),
      ...each('read', [...all('read'), ...(room.forSetup ? all('setupRead') : [])]),
      ...each(room.readOnly ? 'read' : 'write', all('write')),
      ...own,
      // The last holds the socket of a home whose path is too long for one.
      ...[home, ...ownFiles, `/tmp/roomful-${process.getuid?.()}`].map(secret),
    ],
    untrusted: [
      ...paths,
      ...[...writes, join(home, 'rooms'), join(home, 'logins')].map(realPath),
      room.top ?? [],
    ].flat(),
    programs: [],
    network: { hosts: all('hosts'), ports: all('ports'), endpoints: [], ignored: [] },
    readKey: room.forSetup ? 'setup_read' : 'read',
    hostEnv: env,
  };
}
