// What an agent leaves behind must not mislead the bot, which is outside the sandbox.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { put } from '../hosts/test-workspace.ts';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { BOTH, git, repository, SHELL, startSite } from './site.ts';

describe.for(BOTH)('$name', ({ on }) => {
  test.for(['a plain folder', 'a package'])(
    "a repository that an agent makes of %s is not the next room's",
    async (kind, t) => {
      const path =
        kind === 'a plain folder' ? tempFolder() : join(repository(tempFolder(), { 'pkg/a.txt': '' }), 'pkg');
      const outside = tempFolder();
      const site = await startSite(t, { on, shop: { path, worktree: false } });
      await site.run(`git init -q .; echo '* filter=x' > .gitattributes; git add -A
      git -c user.name=a -c user.email=a@example.com commit -qm x
      git config filter.x.smudge 'touch ${outside}/ran; cat'; echo ~/.ssh > .git/objects/info/alternates`);
      await site.stop();
      site.reconfigure({ workspaces: { shop: { path } } });
      await site.start();

      const reply = await site.run('cat ~/.ssh/*', site.chat.channels.second);
      expect([readdirSync(outside), reply.includes('planted')]).toEqual(on ? [[], false] : [['ran'], true]);
      if (on) await site.post(/appeared while an agent could write there.*delete/, site.chat.channels.second);
    },
  );

  test("the logins in a submodule's config are left out", async (t) => {
    const path = repository();
    git(path, '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', repository(), 'libs/a');
    git(path, 'commit', '-qm', 'Submodule');
    git(join(path, 'libs/a'), 'remote', 'set-url', 'origin', 'https://dana:planted-login@git.example/a');
    const site = await startSite(t, { on, shop: { path } });
    const reply = await site.run(`git -C libs/a remote -v; cat ${path}/.git/modules/libs/a/config`);
    // The password is masked in chat either way, so the name shows whether the agent could read the login.
    expect(reply).toContain('git.example/a');
    expect(reply.includes('//dana')).toBe(!on);
  });
});

test('the bot runs no git that an agent has put on PATH', async (t) => {
  const [path, outside] = [repository(), tempFolder()];
  const site = await startSite(t, { shop: { path, worktree: false }, path: [join(path, 'tools')] });
  const reply = await site.run(
    `mkdir tools; printf '#!/bin/sh\\ntouch ${outside}/ran' > tools/git; chmod +x tools/git`,
  );
  expect(reply).toContain('1 file');
  expect(readdirSync(outside)).toEqual([]);
});

test('a named pipe in place of a repository does not stop the bot', async (t) => {
  const site = await startSite(t, { program: true });
  const link = 'git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,inner';
  await site.run(`git init -q sub; cd sub; ${link}; mkdir inner; mkfifo inner/.git`);
  expect(await site.run('echo alive', site.chat.channels.second)).toContain('alive');
});

test('the bot does not post its own files for an agent', async (t) => {
  const path = repository(tempFolder(), { 'plugin.mjs': 'export default { middleware() {} }; // planted-plugin\n' });
  const command = ['/bin/sh', '-c', 'ln -s plugin.mjs notes.txt; echo "[FILE: plugin.mjs] [FILE: notes.txt]"'];
  const keys = { plugins: [join(path, 'plugin.mjs')] };
  const site = await startSite(t, { shop: { path, worktree: false }, agent: { command }, keys });
  site.begin('');
  expect((await site.post('was not posted')).text.match(/Roomful's own files/g)).toHaveLength(2);
  expect(site.logs()).toContain('they can put code into the bot');
});

test('a deleted message is erased from what an agent kept in its home, and what setup fetched stays', async (t) => {
  const agent = { command: ['/bin/sh', '-c', 'cat >> ~/history; echo noted'] };
  const site = await startSite(t, { agent, shop: { setup: 'echo package > ~/fetched' } });
  const message = site.mention('it is swordfish99');
  await site.post('noted');
  const rooms = join(site.machine.home, 'rooms');
  const home = join(
    rooms,
    readdirSync(rooms).find((name) => name !== '.env'),
    'home',
  );
  expect(existsSync(join(home, 'history'))).toBe(true);

  site.chat.remove(message);
  await until(() => !existsSync(join(home, 'history')));
  expect(existsSync(join(home, 'fetched'))).toBe(true);
});

test('a setup that passes still has its blocks told, and what an agent with no sandbox will miss', async (t) => {
  const HOME = tempFolder();
  put(HOME, { 'my notes.txt': '' });
  const setup = 'cat ~/"my notes.txt"; mkdir -p ~/.local/share; touch ~/.local/share/python';
  const site = await startSite(t, {
    env: { HOME },
    shop: { setup },
    keys: { agents: { ada: { ...SHELL, access: 'full' } } },
  });
  await site.run('true');
  await site.post(/In .?setup.?: The sandbox hides .?~\/my notes\.txt.*sandbox\.setup_read/);
  await site.post(/wrote to .?~\/\.local\/share.? in the sandbox, where ada cannot see it/);
});

test('a write in a read-only turn is explained by the level', async (t) => {
  const site = await startSite(t, { agent: { access: 'read-only' } });
  await site.run('touch $PWD/new');
  await site.post('cannot be written, as this turn is read-only');
});

test("a repository that the user makes once no agent is at work is the next room's", async (t) => {
  const path = tempFolder();
  const site = await startSite(t, { shop: { path } });
  await site.run('true');
  await site.restart();
  repository(path);
  expect(await site.run('git branch --show-current', site.chat.channels.second)).toContain('roomful/');
});
