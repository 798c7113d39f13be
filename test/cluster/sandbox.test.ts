import { expect, test } from 'vitest';
import { put } from '../hosts/test-workspace.ts';
import { plant, SHELL } from '../sandbox/site.ts';
import { startCluster } from './cluster.ts';

test("a worker's agent, setup and check are in its sandbox, and their hosts are asked for in the room", async (t) => {
  const proxy = await plant(t, 'from-outside\n');
  const { world, workers } = await startCluster(t, ['one'], {
    config: { agents: { ada: SHELL }, sandbox: {} },
    workspace: { setup: 'curl -s http://setup.test > ~/log', check: 'curl -sf http://check.test && ! cat ~/secret' },
    env: { PATH: '/usr/bin:/bin', http_proxy: proxy.url },
  });
  put(workers[0].machine.env.HOME, { secret: 'planted-secret' });
  const script = 'cat ~/log ~/secret; curl -s http://agent.test; echo two > b.txt';
  world.mention(`RUN${Buffer.from(script).toString('hex')}`);

  for (const [host, label] of [
    ['setup', 'Allow host'],
    ['agent', 'Deny'],
  ]) {
    await world.post(new RegExp(`wants to reach .?${host}\\.test`));
    await world.click(label);
  }
  expect((await world.post('(end)')).text).toMatch(/from-outside.*No such file.*did not let/s);
  await world.post(/In ada's turn: .*agent\.test/);
  await world.post('The check wants to reach');
  await world.restart('SIGKILL');
  await world.click('Allow host');
  await world.post('The check passed');
  expect(proxy.asked).toEqual(['http://setup.test/', 'http://check.test/']);
  expect(await world.status()).toContain('works unasked inside the sandbox');
});
