import { expect, test } from 'vitest';
import { PACE } from '../../../src/platforms/slack/limits.ts';
import { echoAgent } from '../../store/database.ts';
import { until } from '../../support/wait.ts';
import { startWorld } from '../../support/world.ts';

test("a restart does not spend a channel's burst a second time", async (t) => {
  const world = await startWorld(t, { config: { agents: { ann: echoAgent('Ann answers.') }, room: { rounds: 4 } } });
  world.mention('go');
  await until(() => world.replies().length === 4);
  await world.stop();
  const postsBefore = world.posts().length;
  const restartedAt = world.clock.monotonic();

  await world.start();
  world.mention('again');
  await until(() => world.replies().length === 8);

  // With a new burst, the four replies would go out with no wait at all.
  const posts = world.posts().length - postsBefore;
  expect(world.clock.monotonic() - restartedAt).toBeGreaterThanOrEqual(posts * PACE.post.everyMs);
  expect(world.chat.violations).toEqual([]);
});
