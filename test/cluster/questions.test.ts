import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { startCluster } from './cluster.ts';

test("a question outlasts kill -9 of the bot in the same turn, and of its worker as another worker's turn", async (t) => {
  const { world, workers } = await startCluster(t, ['one', 'two']);
  const [one, two] = workers;
  const ask = (text: string, ...choices: string[]) => ({ ask: [{ text, choices }] });
  one.clis.script('claude', [ask('Which animal?', 'Walrus', 'Heron'), ask('Which colour?', 'Grey', 'Brown')]);
  world.command('/room start agents=claude name an animal');
  await world.post('Which animal?');
  await world.restart('SIGKILL');
  await world.click('Heron');
  expect(await until(() => one.clis.answers('claude')[0])).toEqual(['Heron']);

  await world.post('Which colour?');
  await one.program.stop('SIGKILL');
  await world.post('cut off when worker one went down');
  await world.click('Grey');
  await world.click('Move');
  expect(await two.prompt('claude')).toMatch(/Dana picked "Heron"[^]*Which colour\?[^]*Dana picked "Grey"/);
  expect(world.posts().filter(({ text }) => text.includes('Which animal?'))).toHaveLength(1);
});
