import { expect, test } from 'vitest';
import { MENDED } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { startWorker } from './cluster.ts';
import { startRedis } from './redis.ts';

const SECOND_FIX = 'exports.add = (a, b) => b + a;\n';
const RANKING = '1. A: First\n2. B: Second';
const mend = (content: string) => [{ edit: 'add.js', content }, 'Mended.'];

test('when its worker dies, a race in Redis goes on after Wait, and begins again after Move', async (t) => {
  const redis = await startRedis();
  t.onTestFinished(() => redis.stop());
  const umpire = { type: 'claude', access: 'read-only', env: { FAKE_NAME: 'umpire' } };
  const options = {
    workspace: { check: 'node test.js' },
    config: { agents: { claude: { access: 'edit' }, codex: { access: 'edit' }, umpire } },
  };
  const one = await startWorker(t, redis.url, 'one', options);
  const config = { cluster: { redis: redis.url }, store: redis.url, agents: undefined, workspaces: undefined };
  const world = await startWorld(t, { program: true, config });
  const { chat, dana } = world;
  const offering = (label: string, channel: string) =>
    until(() => world.posts(channel).findLast(({ buttons }) => buttons.includes(label)), 60_000);
  // Two rooms share the long wait for a worker to count as dead.
  const [waits, moves] = [world.main, chat.addChannel()];
  for (const [index, channel] of [waits, moves].entries()) {
    one.clis.script('claude', mend(MENDED));
    one.clis.script('codex', { hang: true });
    chat.command(dana, channel, '/room run race Fix the sum');
    await world.click('Approve', dana, channel);
    await offering('Pick claude', channel);
    await one.prompt('codex', index + 1);
  }
  await one.program.stop('SIGKILL');
  const two = await startWorker(t, redis.url, 'two', options);

  two.clis.script('claude', mend(MENDED));
  two.clis.script('codex', mend(SECOND_FIX));
  two.clis.script('umpire', RANKING);
  expect((await offering('Move', moves)).text).toContain('The race begins again.');
  await world.click('Wait', dana, waits);
  await world.click('Move', dana, moves);
  expect(await two.prompt('claude')).toContain('Fix the sum');
  await world.post(/Approve covers each attempt(?![^]*approved)/, moves);
  await world.click('Approve', dana, moves);
  expect((await offering('Reject all', moves)).text).toContain('2 attempts · 2 passed the check');

  one.clis.script('codex', mend(SECOND_FIX));
  one.clis.script('umpire', RANKING);
  await one.start();
  expect((await offering('Reject all', waits)).text).toMatch(/2 attempts · 2 passed the check[^]*First[^]*Second/);
  const prompts = ({ clis }) => ['claude', 'codex', 'umpire'].map((name) => clis.prompts(name).length);
  expect([prompts(one), prompts(two)]).toEqual([
    [2, 3, 1],
    [1, 1, 1],
  ]);

  for (const { channel, shop, seat, content } of [
    { channel: waits, shop: one.shop, seat: 'claude', content: MENDED },
    { channel: moves, shop: two.shop, seat: 'codex', content: SECOND_FIX },
  ]) {
    await world.click(`Pick ${seat}`, dana, channel);
    await world.click('Commit', dana, channel);
    const [, branch] = /to (roomful\/[\da-f]+) as/.exec((await world.post('Dana committed', channel)).text);
    expect(shop.git('show', `${branch}:add.js`)).toBe(content.trim());
  }
  world.command('/room agents');
  const { text } = await world.privateReply('Races in workspace shop');
  expect(text).toMatch(/UNFINISHED +PICKED +COST\nclaude +3 +3 +0 +1 +\$0\.03\ncodex +3 +2 +1 +1 /);
});
