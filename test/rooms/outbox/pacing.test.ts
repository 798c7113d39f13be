import { expect, test } from 'vitest';
import { parrot } from '../../store/database.ts';
import { until } from '../../support/wait.ts';
import { startWorld } from '../../support/world.ts';

test("a restart does not spend a channel's burst a second time", async (t) => {
  const world = await startWorld(t, { config: { agents: { ann: parrot('Ann answers.') }, room: { rounds: 4 } } });
  world.mention('go');
  await until(() => world.replies().length === 4);
  await world.restart();
  world.mention('again');
  await until(() => world.replies().length === 8);
  expect(world.chat.violations).toEqual([]);
});
