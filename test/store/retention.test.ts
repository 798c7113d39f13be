import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { parseConfig } from '../../src/config/parse.ts';
import { readStore } from '../../src/store/open.ts';
import { MENDED } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { fastForwardUntil, until } from '../support/wait.ts';
import { MINUTE, startWorld } from '../support/world.ts';
import { database, echoAgent, filesHolding, transcripts } from './database.ts';

const DAY = 24 * 60 * MINUTE;
const env = { ROOMFUL_LOG_LEVEL: 'debug' };
const agents = { ann: echoAgent('Ann answers.') };
const FIXED = /^(?:format|gaps|loose|platforms|rooms|swept|active\/\w+|presence\/\w+)$/;
/** The usage of turns outlives their rooms. */
const roomKeys = (db) => db.keys().filter((key) => !key.startsWith('usage/'));

const inMemory = (world) => world.bot().roomManager.platformStatuses()[0].rooms.length;
const sweeps = (world) => world.logs().match(/Old rooms (?:have been|could not be) removed/g)?.length ?? 0;

async function endedRoom(world, topic: string, extra?) {
  const [replied, open] = [world.replies().length, inMemory(world)];
  world.mention(topic, extra);
  await fastForwardUntil(world, () => world.replies().length > replied);
  world.mention('end');
  await fastForwardUntil(world, () => inMemory(world) === open);
  return (await transcripts(world.machine.home, 1))[0].id;
}

/** Lets the time pass, with the sweep that is then due, and one more that knows how far the bot has caught up. */
async function pass(world, ms: number) {
  await sweepAfter(world, ms);
  await caughtUp(world);
  await sweepAfter(world, 61 * MINUTE);
}

async function sweepAfter(world, ms: number) {
  const before = sweeps(world);
  world.clock.advance(ms);
  await until(() => sweeps(world) > before);
}

/** Chatter is a sign of life that comes sooner than a pong. */
function caughtUp(world) {
  const wanted = world.clock.outside.now() - MINUTE;
  const look = async () => {
    const chatter = world.chat.say(world.stranger, world.chat.channels.second, 'chatter');
    await until(() => world.chat.acked(chatter));
    return (await world.bot().roomManager.services.store.catchUpState('slack'))?.at > wanted;
  };
  return fastForwardUntil(world, look, MINUTE / 2);
}

describe.concurrent('retention', () => {
  test('is off by default, and refuses a time that was meant as months', async (t) => {
    t.expect(() => parseConfig('retention: 6m')).toThrow(/retention.* must be at least 1d.*"m" means minutes/);
    const world = await startWorld(t, { config: { agents } });
    const id = await endedRoom(world, 'kept');
    for (const _ of [1, 2]) {
      world.clock.advance(1000 * DAY);
      await world.status();
    }
    t.expect((await transcripts(world.machine.home)).map((room) => room.id)).toEqual([id]);
  });

  test('removes all of an old room, and nothing of a newer, an open or a damaged one', async (t) => {
    const config = { agents, retention: '30d', room: { close_after: '300d' } };
    const world = await startWorld(t, { env, config });
    world.expectErrors();
    const { home } = world.machine;
    const db = database(home);
    world.chat.say(world.dana, world.chat.channels.direct, 'stays open');
    await fastForwardUntil(world, () => world.replies(world.chat.channels.direct).length === 1);
    const damaged = await endedRoom(world, 'damaged');
    db.set(`log/${damaged}/000000001`, 'spoilt');
    const old = await endedRoom(world, 'old', { files: [{ name: 'notes.txt', content: 'private' }] });
    const summary = world.posts().findLast(({ buttons }) => buttons.includes('Resume'));
    mkdirSync(join(home, 'downloads', `${old}-4`), { recursive: true });
    mkdirSync(join(home, 'downloads', 'mine'));
    await pass(world, 20 * DAY);
    t.expect(readdirSync(join(home, 'rooms', old, 'files'))).toEqual(['notes.txt']);
    // In a key, in its state and batches, and in a trace or an index: wherever but in a turn's usage.
    const forms = [`/${old}`, `"id":"${old}"`, `"${old}"}`, `"${old}","batch"`, `"${old}","seat"`, `["${old}"`];
    const filesNamingIt = () => forms.flatMap((form) => filesHolding(home, form));
    t.expect(filesNamingIt()).not.toEqual([]);
    const newer = await endedRoom(world, 'newer');
    const keptKeys = () => db.keys().filter((key) => key.includes(newer) || key.includes(damaged));
    const kept = keptKeys();

    await pass(world, 11 * DAY);
    t.expect(roomKeys(db).filter((key) => `${key} ${db.get(key)}`.includes(old))).toEqual([]);
    t.expect(filesNamingIt()).toEqual([]);
    t.expect(existsSync(join(home, 'rooms', old))).toBe(false);
    t.expect(readdirSync(join(home, 'downloads'))).toEqual(['mine']);
    t.expect(keptKeys()).toEqual(kept);
    t.expect(await world.status(world.chat.channels.direct)).toContain('stays open');
    world.chat.click(world.dana, summary, 'Resume');
    await world.privateReply('That room has been removed with its transcript');
  });

  test('counts no jump of the clock, while running or stopped, and goes on once it is put right', async (t) => {
    const world = await startWorld(t, { env, config: { agents, retention: '30d' } });
    const stored = async () => (await transcripts(world.machine.home)).map(({ id }) => id);
    const first = await endedRoom(world, 'by the right clock');
    await pass(world, DAY);
    await world.stop();
    world.clock.step(365 * DAY);
    await world.start();
    await sweepAfter(world, MINUTE);
    world.clock.step(-365 * DAY);
    await sweepAfter(world, DAY);
    world.clock.step(365 * DAY);
    await sweepAfter(world, DAY);
    t.expect(await stored()).toEqual([first]);

    const ahead = await endedRoom(world, 'by the wrong clock');
    world.clock.step(-365 * DAY);
    await endedRoom(world, 'by the right clock again');
    await pass(world, 31 * DAY);
    t.expect(await stored()).toEqual([ahead]);
  });

  test('counts a long stop that the platform bears out', async (t) => {
    const world = await startWorld(t, { env, config: { agents, retention: '30d' } });
    await endedRoom(world, 'old');
    await world.stop();
    world.clock.sleep(31 * DAY);
    await world.start();
    await world.status();
    await world.restart();
    await sweepAfter(world, MINUTE);
    t.expect(await transcripts(world.machine.home)).toEqual([]);
  });

  test('makes the store level off, chatter and days included, and no timer or process stays', async (t) => {
    const world = await startWorld(t, { env, config: { agents, retention: '1d' } });
    const db = database(world.machine.home);
    const [levels, idleTimers] = [[], world.clock.pending];
    for (let round = 0; round < 3; round++) {
      for (const topic of ['one', 'two']) await endedRoom(world, topic);
      world.mention('left to close by itself');
      for (let n = 0; n < 40; n++) world.chat.say(world.stranger, world.main, 'not allowed');
      await world.status();
      await until(() => world.replies().length === 3 * (round + 1));
      await fastForwardUntil(
        world,
        () => inMemory(world) === 1 && world.bot().roomManager.platformStatuses()[0].rooms[0].turns.length === 0,
      );
      world.clock.advance(DAY / 2);
      await fastForwardUntil(world, () => inMemory(world) === 0);
      for (const _ of [1, 2, 3]) await pass(world, DAY);
      t.expect(roomKeys(db).filter((key) => !FIXED.test(key))).toEqual([]);
      t.expect(readdirSync(join(world.machine.home, 'processes'))).toEqual([]);
      levels.push(db.pages());
      await until(() => world.clock.pending <= idleTimers);
    }
    t.expect(levels).toEqual([levels[0], levels[0], levels[0]]);
  });

  test('cut off at any write, leaves a room whole or gone and never damaged, and finishes later', async (t) => {
    const world = await startWorld(t, { env, config: { agents, retention: '1d' } });
    const db = database(world.machine.home);
    const id = await endedRoom(world, 'old');
    const [whole] = await transcripts(world.machine.home);
    const records = db.keys().map((key) => [key, db.get(key)]);
    await pass(world, 2 * DAY);
    world.expectErrors();
    const left = () => roomKeys(db).filter((key) => `${key} ${db.get(key)}`.includes(id));
    const sweep = () => sweepAfter(world, 61 * MINUTE);

    let n = 0;
    for (let cut = true; cut; ) {
      for (const [key, text] of records) if (!key.startsWith('presence/')) db.set(key, text);
      db.set('gaps', '{"value":{"first":1,"last":0}}');
      db.failFrom(++n);
      await sweep();
      cut = left().length > 0;
      db.mend();
      const store = await readStore(world.machine.home);
      const room = await store.room(id).finally(() => store.close());
      t.expect(room?.damage).toBeUndefined();
      t.expect(await transcripts(world.machine.home)).toEqual(room ? [whole] : []);
      await sweep();
      t.expect(left(), `cut at write ${n}`).toEqual([]);
    }
    t.expect(n).toBeGreaterThan(15);
  });

  test('at the moment of a resume, either the room comes back whole or its asker is told', async (t) => {
    const world = await startWorld(t, { env, config: { agents, retention: '1d' } });
    const { store } = world.bot().roomManager.services;
    for (const first of ['resume', 'sweep']) {
      const id = await endedRoom(world, `the ${first} is first`);
      await pass(world, 60 * MINUTE);
      // Both then wait at the one lock that they share, in this order.
      let open: () => void;
      void store.roomLocks.run(id, () => new Promise<void>((resolve) => (open = resolve)));
      const run = store.roomLocks.run.bind(store.roomLocks);
      let waiting = 0;
      store.roomLocks.run = (key, job) => {
        if (key === id) waiting++;
        return run(key, job);
      };
      const before = sweeps(world);
      for (const [index, who] of (first === 'resume' ? ['resume', 'sweep'] : ['sweep', 'resume']).entries()) {
        if (who === 'resume') await world.click('Resume');
        else {
          await store.setCatchUpState('slack', { at: world.clock.now() + 2 * DAY, channels: [] });
          world.clock.advance(2 * DAY);
        }
        await until(() => waiting > index);
      }
      open();
      await until(() => sweeps(world) > before);
      if (first === 'sweep') await world.privateReply('That room has been removed');
      else t.expect(await world.status()).toContain('reopened');
      const room = (await transcripts(world.machine.home)).find((each) => each.id === id);
      t.expect(room?.messages.at(-1).text).toBe(first === 'resume' ? 'Ann answers.' : undefined);
      world.mention('end');
      await fastForwardUntil(world, () => inMemory(world) === 0);
    }
  });

  test('removes the checkpoints of a room, and keeps work that is not committed', async (t) => {
    const { world, shop } = await startRepositoryWorld(t, {
      env,
      workspace: { worktree: true },
      config: { retention: '1d', room: { agents: ['claude'] } },
    });
    world.clis.script('claude', [{ edit: 'add.js', content: MENDED }, 'Mended.']);
    world.mention('mend it');
    await world.post('Mended.');
    world.mention('end');
    await until(() => inMemory(world) === 0);
    const parts = () => readdirSync(join(shop.worktree(), '..')).sort();
    t.expect(parts()).toEqual(['files', 'git', 'homes', 'setup.json', 'work']);
    writeFileSync(join(shop.worktree(), 'mine.txt'), 'by hand');
    await pass(world, 2 * DAY);
    t.expect(await transcripts(world.machine.home)).toEqual([]);
    t.expect(parts()).toEqual(['work']);
    t.expect(readFileSync(join(shop.worktree(), 'add.js'), 'utf8')).toBe(MENDED);
    t.expect(world.logs()).toContain(`but for work that is not committed, in ${shop.worktree()}`);
  });
});
