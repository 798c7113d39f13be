import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pino } from 'pino';
import type { TestContext } from 'vitest';
import { openLocalHost } from '../../src/hosts/local/local-host.ts';
import { TestClock } from '../support/clock.ts';
import { tempFolder } from '../support/folders.ts';

export const never = new AbortController().signal;

export function put(folder: string, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Every name, mode and byte below a folder, but for git's own. */
export function contents(folder: string, way = '') {
  const at = (path: string) => Buffer.from(`${folder}${path}`, 'latin1');
  return readdirSync(at(way), 'latin1').flatMap((name) => {
    const path = `${way}/${name}`;
    const stats = lstatSync(at(path));
    if (name === '.git') return [];
    if (stats.isDirectory()) return [path, ...contents(folder, path)];
    return [[path, stats.mode, stats.isFile() ? readFileSync(at(path), 'hex') : readlinkSync(at(path))]];
  });
}

export function text(folder: string, name: string) {
  return existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : undefined;
}

/** A real host whose workspace `shop` is a repository with these files in one commit. `files: null` makes none. */
export async function workBench(
  context: TestContext,
  { files = { 'a.txt': 'one\n' } as object, sub = '', home = 'home', env: extra = {}, init = [], ...workspace } = {},
) {
  const root = tempFolder();
  const repo = join(root, 'the shop');
  const base = { PATH: process.env.PATH, HOME: join(root, 'user'), GIT_CONFIG_NOSYSTEM: '1' };
  const gitIn = (cwd: string, ...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Dana', '-c', 'user.email=dana@example.com', ...args], {
      cwd,
      env: base,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trimEnd();
  const git = (...args: string[]) => gitIn(repo, ...args);
  mkdirSync(repo);
  if (files) {
    git('init', '-q', '-b', 'main', ...init);
    put(repo, files);
    git('add', '-Af');
    if (Object.keys(files).length > 0) git('commit', '-qm', 'First');
  }
  const options = {
    agents: [],
    workspaces: [{ name: 'shop', path: join(repo, sub), ...workspace }],
    limits: { turns: 8, processes: 16 },
    home: join(root, home),
    ownFiles: [],
    sandbox: false as const,
    env: { ...base, ...extra },
    clock: new TestClock(),
    log: pino({ level: 'silent' }),
  };
  async function open() {
    const opened = await openLocalHost(options);
    context.onTestFinished(() => opened.close());
    return opened;
  }
  const host = await open();
  const { work } = host;
  const site = { room: 'r1', workspace: 'shop', worktree: workspace.worktree };
  let turns = 0;
  async function turn(change: () => unknown) {
    const { version } = await bench.work.look(site);
    await change();
    return { before: version, ...(await bench.work.checkpoint(site, ++turns, version)) };
  }
  /** Says yes if it is asked. */
  async function replace(direction: string, n: number) {
    const first = await bench.work.undo(site, { direction, turn: n });
    return first.outcome === 'ask' ? bench.work.undo(site, { direction, turn: n, confirmed: first.seal }) : first;
  }
  const bench = {
    root,
    repo,
    git,
    gitIn,
    options,
    open,
    host,
    work,
    site,
    turn,
    prepare: async () => (await bench.work.prepare(site, never)).checkout,
    undo: (n: number) => replace('undo', n),
    redo: (n: number) => replace('redo', n),
    status: () => bench.work.status(site),
    /** All that `/room diff` would post. */
    patch: async () => {
      const { patches } = await bench.work.diff(site);
      const read = async ({ body }) => (typeof body === 'string' ? body : host.files.read(site.room, body.path));
      return (await Promise.all(patches.map(read))).map(String).join('');
    },
    commit: async (message = 'Done') => {
      const { version, branch } = await bench.status();
      return bench.work.commit(site, { version, draft: branch.draft, message });
    },
    push: (id: string) => bench.work.push(site, id, never),
    restart: async () => {
      await bench.host.close();
      bench.host = await open();
      bench.work = bench.host.work;
    },
    /** Makes `origin`, with the first commit in it, and gives git there. */
    addRemote: () => {
      gitIn(root, 'init', '-q', '--bare', '-b', 'main', ...init, 'remote.git');
      git('remote', 'add', 'origin', join(root, 'remote.git'));
      git('push', '-q', 'origin', 'main');
      return (...args: string[]) => gitIn(join(root, 'remote.git'), ...args);
    },
  };
  return bench;
}
