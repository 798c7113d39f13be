import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { startCluster } from './cluster.ts';

test("a worker looks up a review's target, and reviews it with that branch's files", async (t) => {
  const { world, workers } = await startCluster(t);
  const [{ shop, prompt }] = workers;
  shop.git('switch', '-qc', 'topic');
  shop.write('add.js', 'on the topic\n');
  shop.git('commit', '-qam', 'Change add');
  shop.git('switch', '-q', 'main');
  world.command('/room run review topci');
  await world.privateReply('The nearest is topic');
  world.command('/room run review topic');
  t.expect(await prompt('claude')).toMatch(/Reviewing topic: 1 commit since it left main[^]*\+on the topic/);
  t.expect(readFileSync(join(shop.worktree(), 'add.js'), 'utf8')).toBe('on the topic\n');
});
