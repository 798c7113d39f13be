import { Redis } from 'ioredis';
import { describe, test } from 'vitest';
import { isRunning } from '../support/fake-clis.ts';
import { Machine } from '../support/program.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { startCluster, startWorker } from './cluster.ts';
import { startRedis } from './redis.ts';

const CAT = 'agents: { cat: { type: exec, command: [node], access: full } }';

async function redisFor(t, args?: string[]) {
  const server = await startRedis(args);
  const client = new Redis(server.url, { retryStrategy: () => 50, maxRetriesPerRequest: null }).on('error', () => {});
  t.onTestFinished(async () => {
    client.disconnect();
    await server.stop();
  });
  return { server, client };
}

describe.concurrent('a mistake in the set-up', () => {
  test('a database that Redis lacks is never replaced by database 0', async (t) => {
    const { server, client } = await redisFor(t);
    const machine = new Machine({ config: `${CAT}\ncluster: { redis: ${server.url}/99 }` });
    t.expect(await machine.run(['worker', '--name', 'one'])).toMatchObject({
      code: 78,
      stderr: t.expect.stringContaining('refused database 99'),
    });
    t.expect((await machine.run(['doctor', '--worker'])).stdout).toMatch(/✗ cluster .* DB index is out of range/);

    await server.stop();
    const worker = await machine.start(['worker', '--name', 'one']).printed('cannot be reached');
    await server.start();
    await worker.printed('refused database 99');
    await until(async () => /cmdstat_select:calls=(?:[3-9]|\d\d)/.test(await client.info('commandstats')));
    t.expect(await client.keys('*')).toEqual([]);

    machine.write('roomful.yaml', `store: ${server.url}/rooms`);
    t.expect((await machine.run(['rooms'])).stderr).toMatch(/:1: store must .* Only a database number may follow/);
  });

  test('a worker that was cut off and replaced gives up its name', async (t) => {
    const { server, client } = await redisFor(t);
    const old = await startWorker(t, server.url, 'one');
    old.program.child.kill('SIGSTOP');
    await client.del('roomful:alive:one');
    await startWorker(t, server.url, 'one');
    const epoch = async () => JSON.parse(await client.get('roomful:alive:one')).epoch;
    const theirs = await epoch();
    old.program.child.kill('SIGCONT');
    t.expect([await old.program.exited, await epoch()]).toEqual([78, theirs]);
    t.expect(old.program.stderr).toMatch(/^Another worker is called one/);
  });

  test("a command on a worker's home says that it is one", async (t) => {
    const { server } = await redisFor(t);
    const { machine } = await startWorker(t, server.url, 'one');
    for (const args of [['ask', '--to', 'claude', 'hi'], ['chat'], ['worker', '--name', 'two']])
      t.expect((await machine.run(args)).stderr).toMatch(/^A worker is running on the home folder/);
  });
});

describe.concurrent('a bot with workers', () => {
  test('sends chat to a worker, and keeps ask on a CLI that it found, which has no say there', async (t) => {
    const { world, workers } = await startCluster(t);
    const [one] = workers;
    one.clis.script('claude', [{ edit: 'add.js', content: '' }, 'From the worker.']);
    const { stdout } = await world.machine.run(['chat'], 'claude go\n');
    t.expect(stdout).toMatch(/Workspace: shop, on a worker\n.*Agents: claude, codex\n[^]*From the worker/);
    t.expect(one.clis.decisions('claude')).toMatchObject([{ allowed: true }]);

    world.clis.script('claude', 'From here.');
    t.expect((await world.machine.run(['ask', '--to', 'claude', 'hi'])).stdout).toBe('From here.\n');
    world.clis.uninstall('claude', 'codex', 'gemini');
    await world.restart();
    t.expect((await world.machine.run(['run', 'a topic'])).stderr).toContain('roomful run --workspace NAME');
  });

  test('names an outage of Redis as the reason for a wait or a refusal', async (t) => {
    const { world, redis } = await startCluster(t);
    const { second } = world.chat.channels;
    world.command('/room start agents=claude go');
    await world.post('Your turn');
    await redis.stop();
    world.say('more');
    await world.post('claude is waiting for Redis, which cannot be reached');
    world.chat.command(world.dana, second, '/room start agents=claude another');
    await world.post('No worker can take this room. Redis cannot be reached.', second);
    world.chat.command(world.dana, second, '/end');
    await world.post('Ended by', second);
    await world.restart();
    world.chat.command(world.dana, second, '/room start a third');
    await world.privateReply('Redis cannot be reached, so what the workers have is not known yet');
    await redis.start();
    await until(() => world.replies().length === 2);
  });

  test('tells a room that waits behind a draining worker why', async (t) => {
    const { world, workers } = await startCluster(t);
    const [one] = workers;
    const { second } = world.chat.channels;
    one.clis.script('claude', 'First.', { hang: true });
    world.command('/room start agents=claude go');
    await world.post('Your turn');
    world.chat.command(world.dana, second, '/room start agents=claude a long one');
    await one.prompt('claude', 2);
    one.program.child.kill('SIGTERM');
    await one.program.printed('Finishing the running turns');
    world.say('more');
    await world.post('claude is waiting for worker one, which is shutting down');
  });

  test('says so if no worker has offered anything', async (t) => {
    const { server } = await redisFor(t);
    const config = { cluster: { redis: server.url }, agents: undefined, workspaces: undefined };
    const world = await startWorld(t, { config });
    world.command('/room start workspace=shop go');
    await world.privateReply('No worker has offered a workspace yet');
  });

  test('does not ask again what was answered after a restart, before it had heard from the worker', async (t) => {
    const { redis, world, workers } = await startCluster(t, ['one']);
    const [one] = workers;
    one.clis.script('claude', [{ command: 'npm test' }, 'Passed.']);
    world.command('/room start agents=claude go');
    await world.post('claude wants to');
    await redis.stop();
    await world.restart('SIGKILL');
    await world.click('Approve');
    await world.post(/approved/i);
    await redis.start();
    await world.post('Passed.');
    t.expect(world.posts().filter(({ text }) => /^(?!claude is ).*npm test/s.test(text))).toHaveLength(1);
  });

  test('stops a turn that was stopped during an outage, though it has restarted since', async (t) => {
    const { world, redis, workers } = await startCluster(t);
    const [one] = workers;
    one.clis.script('claude', { hang: true });
    world.command('/room start agents=claude go');
    await one.prompt('claude');
    await redis.stop();
    world.command('/room stop');
    await world.post('Dana stopped claude');
    await world.restart('SIGKILL');
    await redis.start();
    await until(() => !isRunning(one.clis.prompts('claude')[0].pid));
  });

  test("shows on the card the choices that a dead worker's room really has", async (t) => {
    const { world, workers } = await startCluster(t);
    const [one] = workers;
    one.clis.script('claude', { hang: true });
    world.command('/room start agents=claude go');
    await one.prompt('claude');
    await one.program.stop('SIGKILL');
    await world.post('waiting for Wait, Move or Skip');
    await world.click('Move');
    await world.post('one has all that, and is not running');
    await one.start();
    await until(() => world.replies().length === 1);
  });
});
