import { cpSync } from 'node:fs';
import { test } from 'vitest';
import { startForge } from '../forge/support/forges.ts';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { startWorker } from './cluster.ts';
import { startRedis } from './redis.ts';

test('a room with an open pull request goes on from what it pushed when it moves to another worker', async (t) => {
  const [redis, { forge, shop }] = await Promise.all([startRedis(), startForge(t, 'github')]);
  t.onTestFinished(() => redis.stop());
  await forge.push({ branch: 'topic', files: { 'theirs.txt': 'theirs\n' } });
  await forge.openPull({ branch: 'topic' });
  function workerWithClone(name: string) {
    const path = tempFolder();
    cpSync(shop.path, path, { recursive: true });
    return startWorker(t, redis.url, name, {
      workspace: { path, base: 'main' },
      config: { agents: { claude: { access: 'full' } } },
    });
  }
  const config = { cluster: { redis: redis.url }, agents: undefined, workspaces: { shop: { forge: forge.config } } };
  const [one, world] = await Promise.all([
    workerWithClone('one'),
    startWorld(t, { program: true, config, env: forge.env }),
  ]);
  async function pushFile(worker, name: string) {
    const before = forge.tip('topic');
    await worker.prompt('claude');
    await world.click('Push');
    await until(() => forge.tip('topic') !== before);
    await world.post(`pushed ${forge.tip('topic').slice(0, 7)}`);
    t.expect(forge.git('diff-tree', '--name-only', before, 'topic')).toBe(name);
  }

  one.clis.script('claude', [{ edit: 'one.txt', content: 'one\n' }, 'Done. [DONE]']);
  world.command('/room start branch=topic go');
  await pushFile(one, 'one.txt');

  const [two] = await Promise.all([workerWithClone('two'), one.program.stop()]);
  two.clis.script('claude', [{ edit: 'two.txt', content: 'two\n' }, 'Done. [DONE]']);
  const main = await forge.push({ branch: 'main', files: { 'merged.txt': 'merged\n' } });
  world.say('more');
  await world.click('Move');
  await world.post('goes on from what was pushed to topic. No change is left behind.');
  await pushFile(two, 'two.txt');

  world.mention('sync');
  await world.post('1 commit from main');
  const offer = await world.click('Push');
  t.expect(offer.text).toMatch(/^@Dana Push commits it as a merge of/);
  await until(() => forge.git('rev-parse', 'topic^@').includes(main));
  t.expect(await forge.pulls()).toHaveLength(1);
});
