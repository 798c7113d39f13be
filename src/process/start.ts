import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Logger } from 'pino';
import type { Clock } from '../base/clock.ts';
import { userHome } from '../base/paths.ts';
import { Child } from './child.ts';
import { withoutHostPaths } from './environment.ts';
import { writePrivateFile } from './private-file.ts';
import { MARK_VARIABLE } from './process-tree.ts';
import { findBubblewrap } from './sandbox/bubblewrap.ts';
import { SandboxDenials } from './sandbox/explain-denials.ts';
import { mountArguments } from './sandbox/mount-arguments.ts';
import { isShown, MountTable } from './sandbox/mount-table.ts';
import { createPlaceholder } from './sandbox/placeholder-files.ts';
import { RELAY } from './sandbox/port-relay.ts';
import type { SandboxProxy } from './sandbox/proxy.ts';
import type { AskHost, Mount, Sandbox } from './sandbox/sandbox.ts';
import { systemMounts } from './sandbox/system-mounts.ts';

export interface StartOptions {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** Without a sandbox, the process has all the rights of the bot's account. */
  sandbox?: Sandbox & { ask: AskHost };
  /** The sandbox's hooks, which also apply where a CLI's own permissions stand in for the sandbox. */
  startHooks?: Sandbox['startHooks'];
  /** A folder for this process alone, which the sandbox does not show. The caller removes it. */
  folder: string;
  /** The value of `MARK_VARIABLE`, where another process must know it beforehand. */
  mark?: string;
  /** The process uses this one's terminal, in place of pipes. */
  inTerminal?: boolean;
  clock: Clock;
  log: Logger;
}

export interface StartedProcess {
  child: Child;
  /** The value of `MARK_VARIABLE` in the process. */
  mark: string;
  /** These three are only for a sandbox. */
  proxy?: Pick<SandboxProxy, 'maySend' | 'onUpstreamFailure'>;
  denials?: SandboxDenials;
  /** Whether a file that a mount covers has been replaced on the host, which takes the mount away. */
  hasLostMount?: () => boolean;
}

/** Starts an agent, `setup` or `check`. */
export async function startProcess(options: StartOptions): Promise<StartedProcess> {
  const releases = (options.startHooks ?? options.sandbox?.startHooks ?? []).map((hook) => hook());
  const release = (): void => {
    for (const each of releases) each();
  };
  try {
    const started = await start(options, releases);
    started.child.exited
      .then(release)
      .catch((err: unknown) => options.log.warn({ err }, 'Could not tidy up after a process'));
    return started;
  } catch (error) {
    release();
    throw error;
  }
}

/** Adds to `releases` whatever must be undone when the process has ended, or has failed to start. */
async function start(options: StartOptions, releases: (() => void)[]): Promise<StartedProcess> {
  const { file, args, cwd, sandbox, folder, mark = randomUUID(), inTerminal, clock, log } = options;
  const env = { ...options.env, [MARK_VARIABLE]: mark };
  const common = { name: basename(file), cwd, mark, inTerminal, clock, log };
  if (!sandbox) return { mark, child: new Child({ ...common, file, args, env }) };

  const bubblewrap = findBubblewrap(sandbox.hostEnv, clock.monotonic());
  if (!bubblewrap.starts) throw new Error(`The sandbox is not available, because ${bubblewrap.reason}.`);
  const { SandboxProxy } = await import('./sandbox/proxy.ts');
  const { network, ask } = sandbox;
  const proxy = new SandboxProxy({ network, env, ask, onRefusal: (reason) => denials.add(reason) });
  const sockets = join(folder, 'sockets');
  const table = mountTableOf({ ...sandbox, programs: [file, bubblewrap.perl, ...sandbox.programs] }, env, [
    { mode: 'read', path: SOCKETS, source: sockets },
  ]);
  const denials = new SandboxDenials(table, { cwd, home: userHome(env), ports: proxy.ports, readKey: sandbox.readKey });
  const [program = '', ...flags] = bubblewrap.command;
  const covered = table.mounts.filter((mount) => mount.mode === 'hide' && table.parentMode(mount) === 'write');
  releases.push(() => proxy.close());
  for (const { path } of covered) if (existsSync(dirname(path))) releases.push(createPlaceholder(path));
  const mounts = mountArguments(table, writePrivateFile(folder, 'hidden', "# Roomful's sandbox hides this file.\n"));
  await proxy.listen(sockets);
  const relay = [bubblewrap.perl, '-e', RELAY, SOCKETS, proxy.ports.join()];
  const child = new Child({
    ...common,
    file: program,
    args: [...flags, ...mounts, '--chdir', cwd, ...relay, file, ...args],
    env: { ...proxy.variables, ...withoutHostPaths(env), GIT_OPTIONAL_LOCKS: '0', PERL_BADLANG: '0' },
  });
  return { child, mark, proxy, denials, hasLostMount: watchMounts(table) };
}

/** All that a sandbox shows and hides. */
export function mountTableOf(sandbox: Sandbox, env: Record<string, string>, more: Mount[] = []): MountTable {
  const mounts = [...systemMounts(sandbox, env, userHome(env)), ...sandbox.mounts, ...more];
  return new MountTable({ mounts, untrusted: sandbox.untrusted });
}

const SOCKETS = '/run/roomful';

function watchMounts(table: MountTable): () => boolean {
  const paths = table.mounts.filter((mount) => mount.mode !== 'write' && isShown(table.parentMode(mount)));
  // A new file often gets the number of the one that it replaces, but not its time of birth.
  const identify = (): string =>
    paths
      .map(({ path }) => lstatSync(path, { throwIfNoEntry: false }))
      .map((stats) => `${stats?.ino} ${stats?.birthtimeMs}`)
      .join();
  const before = identify();
  return () => identify() !== before;
}
