import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { describe, test } from 'vitest';
import { systemClock } from '../../src/base/clock.ts';
import { openRedisStore } from '../../src/store/redis/open.ts';
import { Machine } from '../support/program.ts';
import { seedScores } from '../support/scores.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';
import { startRedis } from './redis.ts';

const DURABLE = ['--appendonly', 'yes', '--appendfsync', 'always'];

async function redisFor(t, args: string[] = []) {
  const server = await startRedis(args);
  const client = new Redis(server.url).on('error', () => {});
  t.onTestFinished(() => {
    client.disconnect();
    return server.stop();
  });
  return { ...server, client };
}

const said = (world, text: string) => until(() => world.replies().find((post) => post.text.startsWith(text)), 90_000);

describe.concurrent('rooms in Redis', () => {
  test.for(PLATFORMS)('outlast the disk, kill -9 and an outage on $platform', async ({ startFake }, t) => {
    const redis = await redisFor(t, DURABLE);
    const config = { store: redis.url, agents: { claude: {} } };
    const world = await startWorld(t, { startFake, program: true, config });
    world.expectErrors();
    world.clis.script('claude', 'One.', [{ gate: 'outage' }, 'Two.'], 'Three.');
    world.mention('first');
    await said(world, 'One.');
    await world.stop('SIGKILL');
    rmSync(world.machine.home, { recursive: true });
    world.configure(config);
    await world.start();

    world.say('second');
    await world.prompt('claude', 2);
    await redis.stop();
    world.clis.release('outage');
    await world.post(/cannot use its store.*Check its Redis/);
    world.say('third');
    await until(
      () =>
        world.chat.privateReplies(world.dana).length +
          world.posts().filter(({ text }) => /its store/.test(text)).length >
        1,
    );
    await redis.start();
    await said(world, 'Three.');
    t.expect(world.replies().map(({ text }) => text.split('.')[0])).toEqual(['One', 'Two', 'Three']);

    const [room] = /(?<=\n)\S+/.exec((await world.machine.run(['rooms'])).stdout);
    const { stdout } = await world.machine.run(['export', room]);
    t.expect(stdout.match(/^(?:> )?(?:second|third|Two\.|Three\.)$/gm)).toHaveLength(4);
    t.expect((await world.machine.run(['doctor'])).stdout).toMatch(/✓ store .*appendonly on/);
    t.expect((await world.machine.run(['backup', world.file('copy')])).stderr).toContain('keeps the rooms in Redis');
  });

  test('only one bot writes: a second is refused, and one that was frozen stops without a write', async (t) => {
    const redis = await redisFor(t);
    const world = await startWorld(t, { program: true, config: { store: redis.url } });
    world.expectErrors();
    await t.expect(openRedisStore(redis.url, systemClock)).rejects.toThrow(/Another Roomful keeps its rooms/);

    const frozen = world.bot();
    frozen.child.kill('SIGSTOP');
    const second = await openRedisStore(redis.url, systemClock).finally(() => world.mention('who hears this?'));
    const before = await redis.client.keys('*');
    frozen.child.kill('SIGCONT');
    t.expect([await frozen.exited, frozen.stderr]).toEqual([1, t.expect.stringMatching(/^Another Roomful has taken/)]);
    t.expect((await redis.client.keys('*')).sort()).toEqual(before.sort());
    await second.testWrite(1);
    await second.close();
    t.expect(await redis.client.exists('roomful::lease')).toBe(0);
  });

  test('a full Redis, a refused read and a lost link are thrown, never taken for success or for nothing', async (t) => {
    const redis = await redisFor(t);
    const store = await openRedisStore(redis.url, systemClock);
    t.onTestFinished(() => store.close());
    await redis.client.config('SET', 'maxmemory', '1');
    await t.expect(store.testWrite(1)).rejects.toThrow(/OOM/);
    await redis.client.config('SET', 'maxmemory', '0');
    await store.testWrite(2);
    await redis.client.acl('SETUSER', 'default', '-get', '-mget');
    await t.expect(store.trace('m1')).rejects.toThrow(/NOPERM/);
    await t.expect(store.log('r1').batch(1)).rejects.toThrow(/NOPERM/);
    await redis.stop();
    await t.expect(store.testWrite(3)).rejects.toThrow(/Redis/);
    await t.expect(store.trace('m1')).rejects.toThrow();
  });

  test.for(['nothing', 'a snapshot'])('a Redis that comes back with %s stops the writer', async (kept, t) => {
    const redis = await redisFor(t);
    const store = await openRedisStore(redis.url, systemClock);
    t.onTestFinished(() => store.close());
    if (kept !== 'nothing') await redis.client.save();
    await store.testWrite(1);
    await redis.stop();
    await redis.start();
    t.expect((await store.lost).message).toMatch(/had confirmed are gone/);
    await t.expect(store.testWrite(2)).rejects.toThrow(/are gone/);
  });

  test('doctor warns of a Redis that forgets, and fails without one', async (t) => {
    const redis = await redisFor(t, ['--maxmemory-policy', 'allkeys-lru']);
    const machine = new Machine({ config: `store: ${redis.url}` });
    const findings = async () =>
      JSON.parse((await machine.run(['doctor', '--json'])).stdout).checks.filter(({ name }) => name === 'store');
    t.expect(await findings()).toMatchObject([
      { status: 'warning', detail: t.expect.stringContaining('does not persist') },
      { status: 'warning', detail: t.expect.stringContaining('allkeys-lru') },
    ]);
    await redis.stop();
    t.expect(await findings()).toMatchObject([{ status: 'failed', detail: t.expect.stringContaining('ECONNREFUSED') }]);
    t.expect(await machine.run(['rooms'])).toMatchObject({
      code: 1,
      stderr: t.expect.stringMatching(/cannot be reached.*\n$/),
    });
  });

  test('migrate copies a home that has notes and no rooms, and never over notes', async (t) => {
    const redis = await redisFor(t);
    const world = await startWorld(t);
    const { machine } = world;
    const migrate = () => machine.run(['migrate', '--to', redis.url]);
    world.command('/room memory add Use cents.');
    await world.post('added note 1');
    await world.stop();
    await seedScores(machine.home, { shop: 'gemini' });
    world.configure({ store: redis.url });
    await t.expect(world.start()).rejects.toThrow('roomful migrate');
    t.expect((await migrate()).stdout).toContain("Copied 0 rooms and the channels' notes");
    t.expect((await migrate()).stderr).toContain('already, and nothing was changed');
    await world.start();
    world.command('/room memory');
    await world.privateReply('1. Use cents.');
    world.command('/room agents');
    await world.privateReply(/gemini +1 +1 +1 +\$0.25/);
  });

  test('migrate copies a home whole, refuses what would lose data, and can be run again after a failure', async (t) => {
    const redis = await redisFor(t);
    const world = await startWorld(t, { program: true, config: { agents: { claude: {} } } });
    const { machine } = world;
    const migrate = () => machine.run(['migrate', '--to', redis.url]);
    world.clis.script('claude', 'Kept: \0 é 😀', 'Still here.');
    world.mention('remember this');
    await world.post('Your turn');
    t.expect((await migrate()).stderr).toContain('Stop it first');
    await world.stop();
    const [room] = /(?<=\n)\S+/.exec((await machine.run(['rooms'])).stdout);
    const exported = () => machine.run(['export', room, '--format', 'json']);
    const [before, bytes] = [await exported(), readFileSync(join(machine.home, 'roomful.db'))];

    world.configure({ agents: { claude: {} }, store: redis.url });
    t.expect(await machine.run(['start'])).toMatchObject({ code: 78, stderr: t.expect.stringContaining('migrate') });
    await redis.client.acl('SETUSER', 'default', '-mget');
    t.expect((await migrate()).stderr).toMatch(/^Cannot use the Redis.*NOPERM/);
    await redis.client.acl('SETUSER', 'default', '+mget');
    t.expect((await machine.run(['start'])).stderr).toContain('has not finished');
    t.expect((await migrate()).stdout).toMatch(/^Copied 1 room to the Redis at .*, and read all \d+ records back/);
    t.expect((await migrate()).stderr).toContain('already, and nothing was changed');
    t.expect(readFileSync(join(machine.home, 'roomful.db')).equals(bytes)).toBe(true);

    rmSync(join(machine.home, 'roomful.db'));
    t.expect(await exported()).toEqual(before);
    await world.start();
    world.say('and now?');
    await said(world, 'Still here.');
    t.expect(world.clis.prompts('claude').map(({ history }) => history.length)).toEqual([0, 1]);
  });
});
