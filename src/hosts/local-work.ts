import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ordinaryVariables } from '../agents/environment.ts';
import { Lanes } from '../base/lanes.ts';
import { type Checkout, type CheckResult, PATHS_LISTED } from '../router/workspace.ts';
import type { Commands } from './commands.ts';
import { roomFolder } from './files.ts';
import { folderOf, workspaceOf } from './folder.ts';
import { baseOf, branchOf, commit } from './git/branch.ts';
import { checkpointsOf, keepCheckpoint, withoutCheckpoints } from './git/checkpoints.ts';
import { removeFolder } from './git/disk.ts';
import { SAFE_SETTINGS } from './git/git.ts';
import { patchOf, show } from './git/patches.ts';
import { remoteVariables, withoutCredentials } from './git/repository.ts';
import { type GitRoom, locate, recorded, type WorkOptions } from './git/rooms.ts';
import { restore } from './git/undo.ts';
import { checkedVersion } from './git/versions.ts';
import type { Site } from './host.ts';
import { readText, writeText } from './texts.ts';
import type { Work } from './work.ts';

/** Git, checks and files on this machine. A room's git calls run one at a time, in the order they were made. */
export class LocalWork implements Work {
  readonly #options: () => WorkOptions;
  readonly #commands: Commands;
  readonly #lanes = new Lanes();
  /** Compared with the times of files, so it is not the clock's. */
  readonly #opened = Date.now();
  #calls = 0;

  constructor(options: () => WorkOptions, commands: Commands) {
    this.#options = options;
    this.#commands = commands;
  }

  prepare(site: Site, signal: AbortSignal): Promise<Checkout> {
    return this.#lanes.run(site.room, async () => {
      const workspace = workspaceOf(site, this.#options());
      const room = await locate(site, this.#options());
      room?.worktree?.unlock(this.#opened);
      await room?.worktree?.make({
        git: async (args, variables) => {
          const result = await this.#remoteGit(room.versions.place.top, args, variables, signal);
          refuseIfFailed('The worktree could not be made: git', result);
        },
        setup: async (folder) => {
          if (!workspace?.setup) return;
          refuseIfFailed("The workspace's `setup`", await this.#shell(site, workspace.setup, folder, signal));
        },
      });
      const folder = folderOf(site, this.#options());
      return { folder, git: room !== undefined, ...(room?.worktree && { branch: branchOf(site.room) }) };
    });
  }

  look(site: Site, since?: string): ReturnType<Work['look']> {
    return this.#inGit(site, async ({ versions }) => {
      const { version } = await versions.take();
      return { version, changes: since ? await versions.changes(checkedVersion(since), version) : undefined };
    });
  }

  checkpoint(site: Site, turn: number, before: string): ReturnType<Work['checkpoint']> {
    return this.#inGit(site, async ({ versions }) => {
      const { version } = await versions.take();
      const changes = await versions.changes(checkedVersion(before), version);
      if (changes) await keepCheckpoint(versions, turn, { before, after: version, undone: false });
      return { version, changes };
    });
  }

  undo(site: Site, turn: number): ReturnType<Work['undo']> {
    return this.#inGit(site, async ({ versions }) => {
      await versions.open();
      const checkpoint = (await checkpointsOf(versions)).get(turn);
      const changes = checkpoint && (await versions.changes(checkpoint.before, checkpoint.after));
      if (!changes) throw new Error(`Turn ${turn} has no checkpoint, so there is nothing to undo.`);
      if (!checkpoint.undone) {
        await restore(versions, checkpoint);
        await keepCheckpoint(versions, turn, { ...checkpoint, undone: true });
      }
      return { version: (await versions.take()).version, changes };
    });
  }

  diff(site: Site): ReturnType<Work['diff']> {
    return this.#inGit(site, async ({ versions, worktree }) => {
      const { version, omitted } = await versions.take();
      const base = worktree ? await baseOf(versions) : await withoutCheckpoints(versions, version);
      const changes = await versions.changes(base, version);
      return {
        version,
        ...(changes ? { changes, ...(await patchOf(versions, base, version)) } : { patch: '' }),
        ...(omitted.length > 0 && { omitted: omitted.slice(0, PATHS_LISTED).map((path) => versions.nameOf(path)) }),
      };
    });
  }

  show(site: Site, target: string): ReturnType<Work['show']> {
    return this.#inGit(site, ({ versions }) => show(versions, target));
  }

  commit(site: Site, version: string, message: string): Promise<string> {
    return this.#inGit(site, ({ versions, worktree, start }) => {
      if (!worktree || !start) throw new Error(NO_BRANCH);
      worktree.unlock(this.#opened);
      return commit(versions, start, version, message);
    });
  }

  push(site: Site, id: string, signal: AbortSignal): Promise<void> {
    return this.#apart(async () => {
      const remote = workspaceOf(site, this.#options())?.remote;
      const room = recorded(site.room, this.#options());
      if (!room?.worktree) throw new Error(NO_BRANCH);
      if (!remote) throw new Error('This workspace names no `remote`, so nothing can be pushed.');
      const { top, commonDir } = room.versions.place.repository;
      const refspec = `${checkedVersion(id)}:refs/heads/${branchOf(site.room)}`;
      const args = ['push', '--no-verify', '--no-follow-tags', '--recurse-submodules=no', '--', remote, refspec];
      // From the user's own checkout, where a relative path in the config leads to nothing of the room's.
      refuseIfFailed('The push failed: git', await this.#remoteGit(top, args, { GIT_DIR: commonDir }, signal));
    });
  }

  check(site: Site, signal: AbortSignal): Promise<CheckResult> {
    return this.#apart(async () => {
      const check = workspaceOf(site, this.#options())?.check;
      if (!check) throw new Error('This workspace has no `check`.');
      return this.#shell(site, check, folderOf(site, this.#options()), signal);
    });
  }

  async read(site: Site, path: string): Promise<string | undefined> {
    return readText(folderOf(site, this.#options()), path);
  }

  write(site: Site, path: string, text: string): Promise<void> {
    return this.#lanes.run(site.room, () => writeText(folderOf(site, this.#options()), path, text));
  }

  finish({ room }: Site): Promise<{ kept: boolean }> {
    return this.#lanes.run(room, async () => ({ kept: await this.#finish(room) }));
  }

  forget({ room }: Site): Promise<{ kept: boolean }> {
    return this.#lanes.run(room, async () => {
      const kept = await this.#finish(room);
      const versions = recorded(room, this.#options())?.versions;
      if (versions && existsSync(versions.place.repository.commonDir)) {
        // A worktree that stays needs these, to be judged again.
        const names = [...(await versions.kept()).keys()].filter((name) => !kept || name.includes('/'));
        versions.reset();
        await versions.keep(Object.fromEntries(names.map((name) => [name, undefined])));
      }
      const folder = roomFolder(this.#options().home, room, '');
      const parts = kept ? (await readdir(folder)).filter((name) => name !== 'work' && name !== 'git') : [''];
      for (const part of parts) await removeFolder(join(folder, part));
      return { kept };
    });
  }

  /** Ends every command, and waits for the calls under way. */
  async close(): Promise<void> {
    this.#commands.close();
    await this.#lanes.idle();
  }

  async #finish(room: string): Promise<boolean> {
    const worktree = recorded(room, this.#options())?.worktree;
    const kept = await worktree?.holdsWork().catch((error) => {
      this.#options().log.info({ err: error, room }, 'Keeping a worktree that may hold work');
      return true;
    });
    if (kept) return true;
    worktree?.unlock(this.#opened);
    await worktree?.remove();
    return false;
  }

  #inGit<Result>(site: Site, job: (room: GitRoom) => Promise<Result>): Promise<Result> {
    return this.#lanes.run(site.room, async () => {
      const folder = folderOf(site, this.#options());
      const room = await locate(site, this.#options());
      if (!room) throw new Error(`${folder} is not in a git repository.`);
      return job(room);
    });
  }

  /** For a long job that the room's git calls need not wait for. */
  #apart<Result>(job: () => Promise<Result>): Promise<Result> {
    return this.#lanes.run(`#${this.#calls++}`, job);
  }

  #shell(site: Site, script: string, cwd: string, signal: AbortSignal): Promise<CheckResult> {
    const env = { ...ordinaryVariables(this.#options().env), ROOMFUL_AGENT: '1', ROOMFUL_ROOM: site.room };
    const timeoutMs = workspaceOf(site, this.#options())?.timeoutMs ?? TIMEOUT_MS;
    return this.#commands.run({ argv: ['/bin/sh', '-c', script], cwd, env, timeoutMs, signal });
  }

  #remoteGit(
    cwd: string,
    args: string[],
    variables: Record<string, string>,
    signal: AbortSignal,
  ): Promise<CheckResult> {
    const env = { ...remoteVariables(this.#options().env), ...variables };
    return this.#commands.run({ argv: ['git', ...SAFE_SETTINGS, ...args], cwd, env, timeoutMs: TIMEOUT_MS, signal });
  }
}

const TIMEOUT_MS = 600_000;
const NO_BRANCH = 'This room has no branch of its own. Set `worktree: true` for the workspace, and start a new room.';

function refuseIfFailed(subject: string, { passed, how, output }: CheckResult): void {
  if (!passed) throw new Error(`${subject} ${how}.\n${withoutCredentials(output)}`.trimEnd());
}
