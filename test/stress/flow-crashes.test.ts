import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { MENDED } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { until } from '../support/wait.ts';

test('build survives kill -9 at each step: no finished step runs again, no post is doubled, the gate works', async (t) => {
  const [started, go] = ['started', 'go'].map((name) => join(tempFolder(), name));
  const wait = `const fs = require('fs'); fs.writeFileSync('${started}', ''); const t = setInterval(() => fs.existsSync('${go}') && clearInterval(t), 20)`;
  const workspace = { worktree: true, check: `node -e "${wait}" && node test.js` };
  const { world, shop } = await startRepositoryWorld(t, { workspace, program: true });
  const hang = { hang: true };
  const mend = { edit: 'add.js', content: MENDED };
  world.clis.script('claude', hang, 'The plan.', [mend, hang], 'Implemented.');
  world.clis.script('codex', hang, 'VERDICT: APPROVED', hang, 'It matches.');
  const crashAt = async (moment) => {
    await moment;
    await world.restart('SIGKILL');
  };

  world.command('/room run build make add add');
  await crashAt(world.prompt('claude', 1));
  await crashAt(world.prompt('codex', 1));
  await crashAt(world.post('needs an approval'));
  await world.click('Approve');
  await crashAt(until(() => readFileSync(join(shop.worktree(), 'add.js'), 'utf8') === MENDED));
  await world.post('It may have changed things already');
  expect(world.clis.prompts('claude')).toHaveLength(3);
  await world.click('Retry');
  await world.post('wants to run the check');
  await world.click('Approve');
  await crashAt(until(() => existsSync(started)));
  writeFileSync(go, '');
  await crashAt(world.prompt('codex', 3));
  await crashAt(world.post('Not committed yet'));
  await world.click('Commit');
  await world.post('Dana committed');

  expect(`${shop.git('show', `${shop.branch()}:add.js`)}\n`).toBe(MENDED);
  expect(['claude', 'codex'].map((agent) => world.clis.prompts(agent).length)).toEqual([4, 4]);
  expect(world.replies().map(({ text }) => text.split('\n')[0])).toEqual([
    'The plan.',
    'VERDICT: APPROVED',
    'Implemented.',
    'It matches.',
  ]);
  const count = (text) => world.posts().filter((post) => post.text.includes(text)).length;
  expect(['Gate after review', 'The check passed', 'Asked to run the check', 'Dana committed'].map(count)).toEqual([
    1, 1, 1, 1,
  ]);
});
