import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { startRealWorld } from './support/room.ts';

const CHECK = `const assert = require('node:assert');
assert.equal(require('./')('1w'), 604800000, 'a week has seven days');
`;

/** A repository of the npm package `ms`, as Roomful's own dependencies bring it, with a fault put in. */
function brokenPackage() {
  const [path, remote] = [tempFolder(), tempFolder()];
  cpSync(dirname(createRequire(import.meta.url).resolve('ms')), path, { recursive: true });
  const env = { PATH: process.env.PATH, HOME: remote, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Dana', '-c', 'user.email=dana@example.com', ...args], { cwd: path, env })
      .toString()
      .trimEnd();
  const sound = readFileSync(join(path, 'index.js'), 'utf8');
  writeFileSync(join(path, 'index.js'), sound.replace('d * 7;', 'd * 6;'));
  writeFileSync(join(path, 'test.js'), CHECK);
  writeFileSync(join(path, '.gitignore'), '.env\n');
  git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('commit', '-qm', 'Import ms');
  git('init', '-q', '--bare', remote);
  git('remote', 'add', 'origin', remote);
  git('push', '-q', 'origin', 'main');
  return { path, git, sound };
}

test('Claude Code and Codex mend a package, through undo, redo, Commit and Push', { timeout: 300_000 }, async (t) => {
  const { path, git, sound } = brokenPackage();
  const world = await startRealWorld(t, {
    agents: { claude: { access: 'edit' }, codex: { access: 'edit' } },
    workspaces: {
      ms: { path, setup: 'echo TOKEN=hunter2 > .env', check: `${process.execPath} test.js`, remote: 'origin' },
    },
  });
  const { model } = world;
  const mend = { shell: "sed -i 's/d \\* 6;/d * 7;/' index.js" };
  model.script('claude', mend, { text: 'A week had six days. [NEXT: codex]' });
  model.script(
    'codex',
    { write: { path: 'weeks.md', content: 'A week is seven days.\n' } },
    { text: 'Right. I added a note. [DONE]' },
  );
  world.mention("ms('1w') is a day short");
  await world.post('claude wants to');
  await world.click('Approve');
  expect((await world.reply('A week had six days.')).text).toContain('1 file +1 −1');
  expect((await world.reply('I added a note.')).text).toContain('1 file +1 −0');
  await world.click('Allow for this room');
  await world.post(/Not committed yet: 2 files \+2 −1.*check passed on version \w+\./);

  world.command('/room undo');
  await world.post(/Not committed yet: 1 file \+1 −1.*files changed since/);
  await world.restart('SIGKILL');
  world.command('/room redo');
  await world.post('Dana redid');
  await until(() => /Not committed yet: 2 files \+2 −1.*check passed on version \w+\./.test(world.posts().at(-1).text));
  world.command('/room diff');
  await world.post("This room's changes: 2 files +2 −1");
  await world.click('Commit');
  await world.click('Push');
  await world.post('Dana pushed');
  world.command('/end');
  await until(() => world.posts().at(-1).text.startsWith('Ended by Dana'));

  const branch = git('for-each-ref', '--format=%(refname:short)', 'refs/remotes/origin/roomful');
  expect(git('show', '--format=', '--name-status', branch)).toBe('M\tindex.js\nA\tweeks.md');
  expect(git('show', `${branch}:index.js`)).toBe(sound.trimEnd());
  expect(git('status', '--porcelain')).toBe('');
  expect(git('worktree', 'list').split('\n')).toHaveLength(1);
});
