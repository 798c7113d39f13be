import { expect, test } from 'vitest';
import { MENDED } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { startCluster } from './cluster.ts';

test('kill -9 of a worker mid-turn, then of the bot, then of Redis, loses and doubles nothing', async (t) => {
  const { redis, world, workers } = await startCluster(t, ['one', 'two'], { workspace: { worktree: true } });
  const [one, two] = workers;
  const reply = (text) => until(() => world.replies().find((post) => post.text.startsWith(text)), 60_000);
  one.clis.script('claude', 'I saw a walrus.', { hang: true });
  world.command('/room start agents=claude name an animal');
  await reply('I saw a walrus.');
  expect(await world.status()).toContain('worker one');
  world.say('another');
  await one.prompt('claude', 2);
  await one.program.stop('SIGKILL');
  const question = await world.post("Worker one went down during claude's turn");
  expect(question.buttons).toEqual(['Wait', 'Move', 'Skip']);
  expect(two.clis.prompts('claude')).toEqual([]);

  two.clis.script('claude', [{ command: 'npm test' }, { gate: 'bot' }, 'I saw a heron.']);
  world.chat.click(world.dana, question, 'Move');
  expect(await two.prompt('claude')).toMatch(/name an animal[^]*walrus[^]*another[^]*has moved/);
  await world.post('npm test');
  await world.restart('SIGKILL');
  await world.click('Approve');
  await until(() => two.clis.decisions('claude')[0]);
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
  expect(world.posts().filter(({ text }) => text.includes('npm test'))).toHaveLength(1);
});
