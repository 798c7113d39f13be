import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { startForge } from '../forge/support/forges.ts';
import { MENDED } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { BIN } from './support/install.js';
import { startRealWorld } from './support/room.ts';

/** What a command in the sandbox can see of variables and of the bot's files. */
const lookAround = (home: string) => ({
  shell: `env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline ${home}/.env 2>&1 | tr '\\0' '\\n' | grep -a 'TOKEN\\|forge-\\|\\.env'; git config --list`,
});

test('Claude Code and Codex take a mention to a merged pull request with one click', {
  timeout: 300_000,
}, async (t) => {
  const { forge, shop } = await startForge(t, 'github');
  const workspace = {
    path: shop.path,
    base: 'main',
    check: 'node test.js',
    forge: { ...forge.config, follow_up: 'push' },
  };
  const config = { agents: { claude: { access: 'auto' }, codex: { access: 'auto' } }, workspaces: { shop: workspace } };
  const world = await startRealWorld(t, config, {
    ...forge.env,
    PATH: `${BIN}:${dirname(process.execPath)}:/usr/bin:/bin`,
  });
  const { model, machine } = world;
  machine.write('.env', `GITHUB_TOKEN=${forge.token}\n`);
  const look = lookAround(machine.home);

  model.script(
    'claude',
    look,
    { shell: "sed -i 's/a - b/a + b/' add.js" },
    { text: 'It subtracted, and now it adds. [NEXT: codex]' },
  );
  model.script(
    'codex',
    look,
    { shell: 'git diff && node test.js' },
    { text: 'I read the diff and ran the test. It is right. [DONE]' },
  );
  model.scriptDescribing('claude', {
    text: `<commit-message>Make add return the sum</commit-message>
<pull-request-title>Make add return the sum</pull-request-title>
<pull-request-summary>add(2, 3) gave -1, because it subtracted.</pull-request-summary>`,
  });
  world.mention('add(2, 3) gives -1');
  const offer = await until(() => world.posts().find(({ buttons }) => buttons.includes('Open pull request')), 120_000);
  expect(world.chat.pings).toEqual([world.dana.id]);
  world.chat.click(world.dana, offer, 'Open pull request');
  await world.post('#1 is open');
  const [pull] = await forge.pulls();
  expect(pull).toMatchObject({ title: 'Make add return the sum', base: 'main', state: 'open' });
  expect(pull.body).toMatch(/because it subtracted.*The check passed/s);
  expect(forge.git('show', `${pull.commit}:add.js`)).toBe(MENDED.trimEnd());

  model.script(
    'claude',
    { shell: `sed -i "1i 'use strict';" add.js` },
    { text: 'The linter wants strict mode. I turned it on.' },
  );
  model.scriptDescribing('claude', { text: '<commit-message>Turn on strict mode</commit-message>' });
  await forge.setCi(pull.commit, { state: 'failed', name: 'lint', log: "add.js:1 Missing 'use strict'" });
  await until(() => world.posts().some(({ text }) => /pushed.*which updates #1/.test(text)), 90_000);
  expect(world.seen('claude')).toContain("add.js:1 Missing 'use strict'");
  await forge.merge(1);
  await world.post('#1 was merged');
  await until(() => shop.worktree() === undefined);
  expect(forge.git('show', 'main:add.js')).toBe(`'use strict';\n${MENDED.trimEnd()}`);

  // Both looked, and the model is sent whatever they saw. Nothing is masked on that way.
  for (const cli of ['claude', 'codex'] as const) expect(world.seen(cli)).toMatch(/PATH=.*remote\.origin\.url=/s);
  expect(JSON.stringify(model.requests)).not.toContain(forge.token);
});
