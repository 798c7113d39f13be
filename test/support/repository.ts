import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { tempFolder } from './folders.ts';

export const BROKEN = 'exports.add = (a, b) => a - b;\n';
export const STILL_BROKEN = 'exports.add = (a, b) => a * b;\n';
export const MENDED = 'exports.add = (a, b) => a + b;\n';

/** A folder with only git and a shell in it, so that no agent CLI of this machine gets on a test's PATH. */
export function toolsFolder() {
  const folder = tempFolder();
  for (const tool of ['git', 'sh']) {
    const places = (process.env.PATH ?? '').split(delimiter).map((each) => join(each, tool));
    symlinkSync(places.find(existsSync) ?? tool, join(folder, tool));
  }
  return folder;
}

/** A git repository whose one test fails until `add.js` is mended. */
export function makeRepository() {
  const path = tempFolder();
  const env = { PATH: process.env.PATH, HOME: path, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Dana', '-c', 'user.email=dana@example.com', ...args], {
      cwd: path,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trimEnd();
  const write = (name: string, text: string) => writeFileSync(join(path, name), text);
  git('init', '-q', '-b', 'main');
  write('add.js', BROKEN);
  write('test.js', "require('node:assert').equal(require('./add.js').add(2, 3), 5, 'two and three make five');\n");
  git('add', '-A');
  git('commit', '-qm', 'Add add');
  return {
    path,
    git,
    write,
    read: (name: string) => (existsSync(join(path, name)) ? readFileSync(join(path, name), 'utf8') : undefined),
    /** The branch of the only room so far. */
    branch: () => git('for-each-ref', '--format=%(refname:short)', 'refs/heads/roomful'),
    /** The folder of the only room's worktree. */
    worktree: () => [...git('worktree', 'list', '--porcelain').matchAll(/^worktree (.*)$/gm)][1]?.[1],
  };
}
