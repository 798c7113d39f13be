import { test } from 'vitest';
import { Clocks } from '../chaos/clocks.ts';
import { startWorld } from '../support/world.ts';
import { startWorker } from './cluster.ts';
import { startRedis } from './redis.ts';

const HOUR = 3_600_000;

test('a turn on a worker goes on, and the next is taken, when both clocks step', async (t) => {
  const clocks = new Clocks();
  const env = {
    NODE_OPTIONS: `--import ${new URL('../chaos/clock.js', import.meta.url).href}`,
    CLOCK_SHIFTS: clocks.file,
  };
  const redis = await startRedis();
  t.onTestFinished(() => redis.stop());
  const worker = await startWorker(t, redis.url, 'one', { env });
  const config = { cluster: { redis: redis.url }, agents: undefined, workspaces: undefined };
  const world = await startWorld(t, { program: true, config, env });
  for (const [index, ms] of [-HOUR, 3 * HOUR].entries()) {
    worker.clis.script('claude', [{ gate: `step-${index}` }, `Answer ${index}.`]);
    world.mention('claude: go');
    await worker.prompt('claude', index + 1);
    clocks.step(ms);
    worker.clis.release(`step-${index}`);
    await world.post(`Answer ${index}.`);
  }
  t.expect(world.logs()).not.toContain('"outcome":"lost"');
});
