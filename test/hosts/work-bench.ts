import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pino } from 'pino';
import type { TestContext } from 'vitest';
import { openLocalHost } from '../../src/hosts/local.ts';
import { TestClock } from '../support/clock.ts';
import { tempFolder } from '../support/folders.ts';

export const never = new AbortController().signal;

export function put(folder: string, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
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
    const { version } = await work.look(site);
    change();
    return { before: version, ...(await work.checkpoint(site, ++turns, version)) };
  }
  const prepare = () => work.prepare(site, never);
  return { root, repo, git, gitIn, options, open, host, work, site, turn, prepare };
}
