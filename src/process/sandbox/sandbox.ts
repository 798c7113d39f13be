import type { SandboxKeys } from '../../router/model/workspace.ts';

/** What one sandboxed process may reach, beside the system and the toolchains on its PATH. */
export interface Sandbox {
  /** The deepest mount decides for a path, and among equals the last. */
  mounts: Mount[];
  /** Every folder that agents of any room can write. They could have made a link there, so none is followed. */
  untrusted: string[];
  /** Executables that need not be on PATH. */
  programs: string[];
  network: NetworkRules;
  /** Each hook is called before the process starts, and the function that it returns after the process has ended. */
  startHooks?: (() => () => void)[];
  /** The config key that makes a path readable in this sandbox. */
  readKey: 'read' | 'setup_read';
  /** The bot's own variables, on whose PATH bubblewrap is found. */
  hostEnv: NodeJS.ProcessEnv;
}

export type Mount =
  | { mode: 'read' | 'write' | 'hide'; path: string }
  /** A path that no config key is meant to open. */
  | { mode: 'hide'; path: string; secret: true }
  /** Another folder or file takes the place of `path`. */
  | { mode: 'read' | 'write'; path: string; source: string };

export interface NetworkRules extends Pick<SandboxKeys, 'hosts' | 'ports'> {
  /** URLs that the host itself is configured with. They are reached at any address. */
  endpoints: string[];
  /** Hosts that a CLI calls for statistics or updates. They are refused with no question. */
  ignored: string[];
}

/** Resolves to whether the room lets a process reach this host. */
export type AskHost = (host: string) => Promise<boolean>;

export function mountsOf(mode: Mount['mode'], paths: string[]): Mount[] {
  return paths.map((path) => ({ mode, path }));
}

export function secretMount(path: string): Mount {
  return { mode: 'hide', path, secret: true };
}
