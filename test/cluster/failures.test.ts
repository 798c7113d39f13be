import { expect, test } from 'vitest';
import { MENDED } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { startCluster, startWorker } from './cluster.ts';

test('kill -9 of a worker mid-turn, then of the bot, then of Redis, loses and doubles nothing', async (t) => {
  const options = { workspace: { worktree: true } };
  const { redis, world, workers } = await startCluster(t, ['one'], options);
  const [one] = workers;
  const reply = (text) => until(() => world.replies().find((post) => post.text.startsWith(text)), 60_000);
  one.clis.script('claude', 'I saw a walrus.', { hang: true });
  world.command('/room start agents=claude name an animal');
  await reply('I saw a walrus.');
  expect(await world.status()).toContain('worker one');
  // A second room waits for an answer throughout, and shares the long wait for a worker to count as dead.
  const other = world.chat.addChannel();
  const inOther = (text: string) =>
    until(() => world.posts(other).findLast((post) => post.text.includes(text)), 60_000);
  const press = async (label: string) =>
    world.chat.click(
      world.dana,
      await until(() => world.posts(other).findLast(({ buttons }) => buttons.includes(label))),
      label,
    );
  one.clis.script('codex', { ask: [{ text: 'Which colour?', choices: ['Grey', 'Brown'] }] });
  world.chat.command(world.dana, other, '/room start agents=codex describe an animal');
  await inOther('Which colour?');
  const two = await startWorker(t, redis.url, 'two', options);
  two.clis.script('codex', { ask: [{ text: 'Which size?', choices: ['Small', 'Large'] }] });
  world.say('another');
  await one.prompt('claude', 2);
  await one.program.stop('SIGKILL');
  const question = await world.post("Worker one went down during claude's turn");
  expect(question.buttons).toEqual(['Wait', 'Move', 'Skip']);
  expect(two.clis.prompts('claude')).toEqual([]);

  await inOther('cut off when worker one went down');
  await press('Grey');
  await press('Move');
  expect(await two.prompt('codex')).toMatch(/Which colour\?[^]*Dana picked "Grey"/);
  await inOther('Which size?');

  two.clis.script('claude', [{ command: 'npm test' }, { gate: 'bot' }, 'I saw a heron.']);
  world.chat.click(world.dana, question, 'Move');
  expect(await two.prompt('claude')).toMatch(/name an animal[^]*walrus[^]*another[^]*has moved/);
  await world.post('npm test');
  await world.restart('SIGKILL');
  await world.click('Approve');
  await until(() => two.clis.decisions('claude')[0]);
  await press('Large');
  expect(await until(() => two.clis.answers('codex')[0])).toEqual(['Large']);
  await world.stop('SIGKILL');
  two.clis.release('bot');
  await world.start();
  await reply('I saw a heron.');

  two.clis.script(
    'claude',
    [{ gate: 'redis' }, { edit: 'add.js', content: MENDED }, 'I saw an otter.'],
    'I saw a seal.',
  );
  world.say('a third');
  await two.prompt('claude', 2);
  await redis.stop();
  two.clis.release('redis');
  await until(() => two.clis.decisions('claude')[1]);
  const meanwhile = world.say('a fourth');
  await until(() => world.chat.acked(meanwhile));
  await redis.start();
  expect((await reply('I saw an otter.')).text).toContain('1 file +1 −1');
  await reply('I saw a seal.');

  expect(world.replies().map(({ text }) => /an? (\w+)\./.exec(text)[1])).toEqual(['walrus', 'heron', 'otter', 'seal']);
  expect(two.clis.prompts('claude')).toHaveLength(3);
  // A progress message names the command too, until it is removed.
  await until(() => !world.posts().some(({ text }) => /claude is (?:working|waiting)/.test(text)));
  expect(world.posts().filter(({ text }) => text.includes('npm test'))).toHaveLength(1);
  expect(two.clis.prompts('codex')).toHaveLength(1);
  expect(world.posts(other).filter(({ text }) => text.includes('Which size?'))).toHaveLength(1);
});
