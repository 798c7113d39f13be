import { describe, test } from 'vitest';
import { echoAgent } from '../store/database.ts';
import { fastForwardUntil } from '../support/wait.ts';
import { MINUTE, PLATFORMS, startWorld } from '../support/world.ts';

const HOUR = 60 * MINUTE;
const agents = { ann: echoAgent('Ann answers.') };
const SLEEPS = [
  { system: 'Linux', sleep: (clock, ms: number) => clock.sleep(ms) },
  { system: 'macOS', sleep: (clock, ms: number) => clock.advance(ms) },
];
const STEPS = [
  { way: 'back', ms: -2 * HOUR },
  { way: 'ahead', ms: 2 * HOUR },
];

const answers = (world, count: number) => fastForwardUntil(world, () => world.replies().length >= count);

describe.concurrent.each(PLATFORMS)('time on $platform', ({ startFake }) => {
  describe.each(SLEEPS)('after a sleep on $system with a half-open socket', ({ sleep }) => {
    test('a mention from its start is fetched, also if the bot stops just after waking', async (t) => {
      const world = await startWorld(t, { startFake, config: { agents } });
      await world.status();
      world.chat.silenceSocket();
      world.mention('first');
      sleep(world.clock, 20 * MINUTE);
      await answers(world, 1);

      world.chat.silenceSocket();
      world.mention('second');
      sleep(world.clock, 20 * MINUTE);
      await world.restart();
      await answers(world, 2);
    });

    test('a room stays open until its messages are fetched, however long that fails', async (t) => {
      const world = await startWorld(t, { startFake, config: { agents, room: { close_after: '15m' } } });
      world.mention('first');
      await answers(world, 1);
      world.chat.silenceSocket();
      world.say('ann: second');
      world.chat.fail('history', 'crash', { times: 2 });
      sleep(world.clock, 20 * MINUTE);
      await answers(world, 2);
      t.expect(world.logs().match(/Room opened/g)).toHaveLength(1);
    });
  });

  test('what was missed in a channel that the bot is then taken out of is read once it is back', async (t) => {
    const world = await startWorld(t, { startFake, config: { agents } });
    await world.status();
    await world.stop();
    world.mention('first');
    world.chat.kick(world.main);
    world.clock.sleep(20 * MINUTE);
    await world.start();
    await fastForwardUntil(world, () => world.logs().includes('could not be fetched'));
    await world.restart();
    await fastForwardUntil(world, () => world.logs().match(/could not be fetched/g).length === 2);
    world.chat.invite(world.main);
    world.say('// welcome back');
    await answers(world, 1);
  });

  describe.each(STEPS)('when the clock steps $way', ({ ms }) => {
    test('messages are run, and a reply whose response is lost is posted once', async (t) => {
      const world = await startWorld(t, { startFake, config: { agents } });
      world.mention('first');
      await answers(world, 1);
      world.clock.step(ms);
      world.chat.fail('post', 'lost', { containing: 'Ann answers.' });
      world.say('ann: second');
      await answers(world, 2);
      await fastForwardUntil(world, () => world.bot().roomManager.platformStatuses()[0].rooms[0].outbox.length === 0);
      t.expect(world.replies()).toHaveLength(2);
    });

    test('while the bot is down, it reads what it missed, but nothing from before the room', async (t) => {
      const world = await startWorld(t, { startFake, config: { agents } });
      await world.stop();
      world.clock.step(-ms);
      await world.start();
      world.say('ann: before the room');
      world.command('/room start first');
      await answers(world, 1);
      await world.stop();
      world.say('ann: second');
      world.clock.step(ms);
      await world.start();
      await answers(world, 2);
      const [room] = world.bot().roomManager.platformStatuses()[0].rooms;
      t.expect(room.turnsBegun).toBe(2);
      t.expect(world.posts().filter(({ text }) => text.includes('was not run'))).toEqual([]);
    });

    test('a message that is hours old is still reported, not run', async (t) => {
      const world = await startWorld(t, { startFake, config: { agents } });
      await world.status();
      await world.stop();
      world.mention('drop the table');
      world.clock.sleep(2 * HOUR);
      world.clock.step(ms);
      await world.start();
      await fastForwardUntil(world, () => world.posts()[0]);
      t.expect(world.posts()[0].text).toMatch(/You wrote 2 ?h.* ago/);
    });
  });
});
