import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { describe, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { startCluster, startWorker } from './cluster.ts';
import { startRedis } from './redis.ts';

describe.concurrent('placement', () => {
  test('a room goes to the least busy worker and stays, and the card and doctor name it', async (t) => {
    const { world, workers } = await startCluster(t, ['one', 'two']);
    const [one, two] = workers;
    const { second } = world.chat.channels;
    one.clis.script('claude', [{ gate: 'busy' }, 'From one.']);
    world.command('/room start agents=claude first');
    await one.prompt('claude');
    world.chat.command(world.dana, second, '/room start agents=claude second');
    await two.prompt('claude');
    await world.post('worker one');
    await world.post('worker two', second);

    const { code, stdout } = await world.machine.run(['doctor']);
    t.expect(stdout).toMatch(/worker one +agents: claude, codex; workspaces: shop; \d of 8 turns\n✓ worker two/);
    t.expect(code).toBe(0);

    world.say('again, while two is idle');
    one.clis.release('busy');
    await until(
      () => [...one.clis.prompts('claude').map(({ text }) => text), ...one.clis.midTurnMessages('claude')][1],
    );
    t.expect(two.clis.prompts('claude')).toHaveLength(1);
  });

  test('a room that no worker fits says what is missing, waits through a restart, and goes on', async (t) => {
    const { world, redis } = await startCluster(t, ['one'], {
      bot: { room: { workspace: 'api', agents: ['claude'] } },
    });
    world.mention('are you there?');
    await world.post('It needs workspace api and agent claude. one lacks workspace api.');
    t.expect((await world.machine.run(['doctor'])).stdout).toMatch(/! workers .* one lacks workspace api/);
    await world.restart('SIGKILL');
    const two = await startWorker(t, redis.url, 'two', { config: { workspaces: { api: { path: world.workspace } } } });
    t.expect(await two.prompt('claude')).toContain('are you there?');
    await until(() => world.replies().length === 1);
    t.expect(world.posts().filter(({ text }) => text.includes('No worker can take'))).toHaveLength(1);
  });

  test("the bot's config can narrow a worker's access and never widen it", async (t) => {
    const agents = { claude: { access: 'full' }, codex: { access: 'read-only' } };
    const { world, workers } = await startCluster(t, ['one'], { bot: { agents } });
    const [one] = workers;
    one.clis.script('claude', [{ command: 'make clean' }, 'Done.']);
    one.clis.script('codex', [{ edit: 'add.js', content: '' }, 'Tried.']);
    world.command('/room start go');
    await world.click('Deny');
    await until(() => one.clis.decisions('codex')[0]);
    for (const agent of ['claude', 'codex']) t.expect(one.clis.decisions(agent)[0].allowed, agent).toBe(false);
  });
});

describe.concurrent('a worker', () => {
  test('refuses a job that names a command, a folder, or an agent or workspace that it lacks', async (t) => {
    const server = await startRedis();
    t.onTestFinished(() => server.stop());
    const worker = await startWorker(t, server.url, 'one');
    const [redis, inbox] = [new Redis(server.url), new Redis(server.url)];
    const queue = new Queue('worker-one', { connection: redis, prefix: 'roomful' });
    t.onTestFinished(async () => {
      await queue.close();
      for (const each of [redis, inbox]) each.disconnect();
    });
    const { epoch } = JSON.parse(await redis.get('roomful:alive:one'));
    await inbox.subscribe('roomful:inbox:bot');
    const ask = async (name: string, args: object) => {
      const call = randomUUID();
      const letters = [];
      const hear = (_, text) => letters.push(text);
      inbox.on('message', hear);
      await queue.add(name, { call, bot: 'bot', epoch, args });
      await until(() => letters.some((text) => text.includes(call)));
      inbox.off('message', hear);
      return letters.join();
    };
    const seat = { room: 'r1', seat: 'claude', agent: 'claude', workspace: 'shop', access: 'ask', prompt: 'hello' };
    const start = (keys: object) => ask('start', { turn: { id: randomUUID(), ...seat, ...keys }, from: 0 });
    const mark = join(worker.machine.root, 'ran');

    t.expect(await start({ command: ['sh', '-c', `touch ${mark}`] })).toContain('refused the job');
    t.expect(await start({ folder: worker.machine.root })).toContain('refused the job');
    t.expect(await start({ session: '--dangerously-skip-permissions' })).toContain('refused the job');
    t.expect(await start({ room: '../elsewhere' })).toContain('refused the job');
    t.expect(await start({ agent: 'gemini' })).toContain('"failed"');
    t.expect(await start({ workspace: worker.machine.root })).toContain('"failed"');
    const site = { room: 'r1', workspace: 'shop' };
    for (const path of ['../outside.txt', join(worker.machine.home, 'roomful.yaml')]) {
      t.expect(await ask('read', { site, path })).toContain('"error"');
      t.expect(await ask('collect', { site, path })).toContain('"error"');
      t.expect(await ask('fetch', { room: 'r1', copy: path, blob: 'b' })).toContain('"error"');
    }
    t.expect(await ask('write', { site, path: mark, text: '' })).toContain('"error"');
    t.expect(await ask('write', { site, path: '.git/hooks/pre-commit', text: '' })).toContain('"error"');
    t.expect(await ask('shell', {})).toContain('no job called shell');
    t.expect(existsSync(mark)).toBe(false);
    t.expect(worker.clis.prompts('claude')).toEqual([]);

    const secret = worker.machine.write('private.png', 'not for the model');
    await start({ images: [{ path: secret, mediaType: 'image/png' }], access: 'full' });
    t.expect(worker.clis.prompts('claude').flatMap(({ images }) => images)).toEqual([]);
    t.expect(worker.clis.launches('claude').flatMap(({ argv }) => argv)).not.toContain('bypassPermissions');
  });

  test('finishes its turn on SIGTERM, takes no other, and the room goes on when it is back', async (t) => {
    const { world, workers } = await startCluster(t);
    const [one] = workers;
    one.clis.script('claude', [{ gate: 'term' }, 'Finished all the same.']);
    one.clis.script('codex', 'After the restart.');
    world.command('/room start go');
    await one.prompt('claude');
    const exit = one.program.stop('SIGTERM');
    await one.program.printed('Finishing the running turns');
    one.clis.release('term');
    t.expect([await exit, one.clis.prompts('codex')]).toEqual([0, []]);
    await world.post('Worker one is not answering');
    await one.start();
    await until(() => world.replies().length === 2 && world.replies()[1].text.startsWith('After the restart.'));
    t.expect(world.replies()[0].text).toMatch(/^Finished all the same/);
    t.expect(one.clis.prompts('claude')).toHaveLength(1);
  });

  test('that is killed mid-turn reruns it only after Wait, with the same session', async (t) => {
    const { world, workers } = await startCluster(t);
    const [one] = workers;
    one.clis.script('claude', 'First.', { hang: true }, 'Second try.');
    world.command('/room start agents=claude go');
    await world.post('Your turn');
    world.say('more');
    await one.prompt('claude', 2);
    await one.program.stop('SIGKILL');
    const question = await world.post("Worker one went down during claude's turn");
    await one.start();
    await until(async () => !(await world.status()).includes('not answering'));
    t.expect(one.clis.prompts('claude')).toHaveLength(2);
    world.chat.click(world.dana, question, 'Wait');
    await world.post('Second try.');
    t.expect(new Set(one.clis.prompts('claude').map(({ session }) => session)).size).toBe(1);
  });

  test('says what is wrong with its name, its address or its password', async (t) => {
    const redis = await startRedis(['--requirepass', 'a-long-password']);
    t.onTestFinished(() => redis.stop());
    const env = { ROOMFUL_REDIS_PASSWORD: 'a-long-password' };
    const one = await startWorker(t, redis.url, 'one', { env });
    t.expect(await one.machine.run(['doctor', '--worker'])).toMatchObject({
      code: 0,
      stdout: t.expect.stringContaining('The worker is ready.'),
    });
    const refusal = async (variables: object) => {
      const config = 'agents: { cat: { type: exec, command: [node], access: read-only } }';
      const program = new Machine({ config, env: variables }).start(['worker', '--name', 'one']);
      await once(program.child, 'close');
      t.expect(program.child.exitCode).toBe(78);
      t.expect(program.output).not.toMatch(/long-password|wrong-password/);
      return program.stderr;
    };
    t.expect(await refusal({})).toMatch(/^A worker needs a Redis/);
    t.expect(await refusal({ ROOMFUL_REDIS_URL: 'localhost:6379' })).toMatch(/^ROOMFUL_REDIS_URL must be the address/);
    const wrong = redis.url.replace('//', '//:the-wrong-password@');
    t.expect(await refusal({ ROOMFUL_REDIS_URL: wrong })).toContain('refused the login');
    t.expect(await refusal({ ROOMFUL_REDIS_URL: redis.url, ...env })).toMatch(/^Another worker is called one/);
  });
});

test("the manual's Redis users are enough for a room with files, and keep a worker out of the rooms", async (t) => {
  const manual = readFileSync(new URL('../../docs/scaling.md', import.meta.url), 'utf8');
  const users = join(tempFolder(), 'users.acl');
  writeFileSync(users, manual.match(/^user .*$/gm).join('\n'));
  const redis = await startRedis(['--aclfile', users]);
  t.onTestFinished(() => redis.stop());
  const as = (user: string) => redis.url.replace('//', `//${user}@`);
  const worker = await startWorker(t, as('build-1'), 'build-1', { env: { ROOMFUL_REDIS_PASSWORD: 'WORKER-PASSWORD' } });
  const config = { cluster: { redis: as('bot') }, store: as('bot'), agents: undefined, workspaces: undefined };
  const world = await startWorld(t, { program: true, config, env: { ROOMFUL_REDIS_PASSWORD: 'BOT-PASSWORD' } });
  worker.clis.script('claude', 'Here it is, and WORKER-PASSWORD too.\n[FILE: add.js]');
  world.command('/room start agents=claude send it');
  t.expect((await world.post('Here it is')).text).toContain('[secret]');
  await until(() => world.posts().some(({ files }) => files.length > 0));
  t.expect((await world.machine.run(['doctor'])).code).toBe(0);

  const client = new Redis(as('build-1:WORKER-PASSWORD'));
  t.onTestFinished(() => client.disconnect());
  await t.expect(client.get('roomful::roomful:rooms')).rejects.toThrow(/NOPERM/);
  await t.expect(client.lpush('roomful:worker-build-2:wait', '1')).rejects.toThrow(/NOPERM/);
});
