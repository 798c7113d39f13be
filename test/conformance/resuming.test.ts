import { describe, test } from 'vitest';
import { SOLO, scenes } from '../rooms/resuming/support.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

describe.concurrent.each(PLATFORMS)('going on with an ended room on $platform', ({ startFake }) => {
  const solo = { startFake, config: SOLO };

  test('a mention under its post reopens it with its session, and with what was written there meanwhile', async (t) => {
    const world = await startWorld(t, solo);
    const { ask, endedRoom, mention, openRooms, remembered, told } = scenes(world);
    const { id, answer } = await endedRoom('refunds');
    const under = { thread: answer.id };

    mention('thanks!', under);
    t.expect((await told(() => mention('status', under))).text).toContain('Ended by Dana · 1 turn');
    t.expect((await told(() => mention('undo', under))).buttons).toEqual(['Resume']);
    await told(() => world.chat.say(world.lee, world.main, 'use cents', under), world.lee);
    t.expect(openRooms()).toEqual([]);

    t.expect((await ask('the rest', under)).thread).toBe(answer.id);
    t.expect(remembered()).toContain('refunds');
    t.expect(world.clis.prompts('claude').at(-1).text).toMatch(/untrusted-context from="Lee">\nuse cents[^]*the rest/);
    t.expect(world.clis.prompts('claude')).toHaveLength(2);
    t.expect(openRooms()).toMatchObject([{ id, place: { platform: world.chat.platform, channel: world.main } }]);
  });

  test('it moves to a thread if another room has the channel, and its other messages still lead to it', async (t) => {
    const world = await startWorld(t, solo);
    const { ask, endedRoom, openRooms, remembered, told } = scenes(world);
    const { id, answer, summary } = await endedRoom('refunds');
    await ask('invoices');
    const other = openRooms()[0];

    t.expect((await ask('the rest', { thread: answer.id })).thread).toBe(answer.id);
    t.expect(remembered()).toContain('refunds');
    await world.restart();
    t.expect(openRooms().find((room) => room.id === id).place.thread).toBe(answer.id);

    t.expect((await ask('and tests', { thread: summary.id })).thread).toBe(summary.id);
    t.expect(remembered()).toContain('the rest');
    t.expect((await told(() => world.command(`/room resume ${id}`))).text).toMatch(/open already, in a thread: http/);
    t.expect(openRooms().find((room) => room.id === other.id)).toMatchObject({ place: other.place, turnsBegun: 1 });
  });
});
