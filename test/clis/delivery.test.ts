import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMIT_MESSAGE } from '../support/fake-cli/describing.cjs';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { BIN } from './support/install.js';
import { startRealWorld } from './support/room.ts';

const require = createRequire(import.meta.url);

const CHECK = `const assert = require('node:assert');
assert.equal(require('./')('1w'), 604800000, 'a week has seven days');
console.log(require('picocolors').green('ok'));
`;

/** A repository of the npm package `ms`, as Roomful's own dependencies bring it, with a fault put in. */
function brokenPackage({ version, integrity }) {
  const [path, remote] = [tempFolder(), tempFolder()];
  cpSync(dirname(require.resolve('ms')), path, { recursive: true });
  const env = { PATH: process.env.PATH, HOME: remote, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Dana', '-c', 'user.email=dana@example.com', ...args], { cwd: path, env })
      .toString()
      .trimEnd();
  const sound = readFileSync(join(path, 'index.js'), 'utf8');
  writeFileSync(join(path, 'index.js'), sound.replace('d * 7;', 'd * 6;'));
  writeFileSync(join(path, 'test.js'), CHECK);
  const own = { name: 'ms', version: '2.1.3', devDependencies: { picocolors: version } };
  const resolved = `https://registry.npmjs.org/picocolors/-/picocolors-${version}.tgz`;
  const packages = { '': own, 'node_modules/picocolors': { version, resolved, integrity, dev: true } };
  writeFileSync(join(path, 'package.json'), JSON.stringify({ ...own, scripts: { test: 'node test.js' } }));
  writeFileSync(join(path, 'package-lock.json'), JSON.stringify({ lockfileVersion: 3, packages }));
  writeFileSync(join(path, '.gitignore'), 'node_modules\n');
  git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('commit', '-qm', 'Import ms');
  git('init', '-q', '--bare', remote);
  git('remote', 'add', 'origin', remote);
  git('push', '-q', 'origin', 'main');
  return { path, git, sound };
}

/** A registry on loopback that has one package, for the test to depend on. */
async function startRegistry({ onTestFinished }) {
  const folder = tempFolder();
  cpSync(dirname(require.resolve('picocolors')), join(folder, 'package'), { recursive: true });
  const tarball = execFileSync('tar', ['cz', 'package'], { cwd: folder });
  const server = createServer(({ url }, response) =>
    url.endsWith('.tgz') ? response.end(tarball) : response.writeHead(404).end(),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    version: require('picocolors/package.json').version,
    integrity: `sha512-${createHash('sha512').update(tarball).digest('base64')}`,
  };
}

test('Claude Code and Codex mend a package with no click or ping before Commit', { timeout: 300_000 }, async (t) => {
  const registry = await startRegistry(t);
  const { path, git, sound } = brokenPackage(registry);
  const config = {
    agents: { claude: { access: 'auto' }, codex: { access: 'auto' } },
    workspaces: { ms: { path, setup: 'npm ci', check: 'npm test', remote: 'origin' } },
  };
  const PATH = `${BIN}:${dirname(process.execPath)}:/usr/bin:/bin`;
  const world = await startRealWorld(t, config, { PATH, npm_config_registry: registry.url });
  const { model } = world;
  const mend = { shell: "sed -i 's/d \\* 6;/d * 7;/' index.js" };
  model.script('claude', { shell: 'npm test' }, mend, { text: 'A week had six days. [NEXT: codex]' });
  model.script(
    'codex',
    { shell: 'git diff && npm test' },
    { write: { path: 'weeks.md', content: 'A week is seven days.\n' } },
    { text: 'Right. I added a note. [DONE]' },
  );
  world.mention("ms('1w') is a day short");
  expect((await world.reply('A week had six days.')).text).toContain('1 file +1 −1');
  expect((await world.reply('I added a note.')).text).toContain('1 file +1 −0');
  await world.post(/Not committed yet: 2 files \+2 −1.*check passed on version \w+\./);
  expect(world.seen('claude')).toContain('a week has seven days');
  expect(world.seen('codex')).toMatch(/\+var w = d \* 7;.*\\nok/);
  expect(world.chat.pings).toEqual([world.dana.id]);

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
  expect(git('log', '-1', '--format=%s', branch)).toBe(COMMIT_MESSAGE);
  expect(git('status', '--porcelain')).toBe('');
  expect(git('worktree', 'list').split('\n')).toHaveLength(1);
});
