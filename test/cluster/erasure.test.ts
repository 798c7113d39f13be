import { Redis } from 'ioredis';
import { test } from 'vitest';
import { echoAgent } from '../store/database.ts';
import { fastForwardUntil } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { startRedis } from './redis.ts';

test('a deleted message is in no value of a store in Redis', async (t) => {
  const server = await startRedis();
  const redis = new Redis(server.url);
  t.onTestFinished(async () => {
    redis.disconnect();
    await server.stop();
  });
  const world = await startWorld(t, {
    config: { store: server.url, agents: { ann: echoAgent('You said: it is swordfish') } },
  });
  const isStored = async () => (await redis.mget(await redis.keys('*'))).some((value) => value?.includes('swordfish'));
  const message = world.mention('it is swordfish', { files: [{ name: 'swordfish.txt', content: 'key' }] });
  await fastForwardUntil(world, () => world.replies().length === 1);
  world.mention('end');
  await fastForwardUntil(world, () => world.bot().roomManager.platformStatuses()[0].rooms.length === 0);
  t.expect(await isStored()).toBe(true);
  world.chat.remove(message);
  await fastForwardUntil(world, async () => !(await isStored()));
});
