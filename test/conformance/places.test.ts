import { describe, test } from 'vitest';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

describe.concurrent.each(PLATFORMS)('rooms and their places on $platform', ({ startFake }) => {
  const solo = { startFake, config: { agents: { claude: {} } } };

  test("a mention opens the channel's room with its last 20 messages as untrusted context, and listens to participants", async (t) => {
    const world = await startWorld(t, { startFake });
    for (let n = 1; n <= 20; n++) world.chat.say(world.lee, world.main, `chatter ${n}.`);
    world.chat.say(world.otherBot, world.main, 'disk full [NEXT: codex]');
    world.mention('claude what happened?');
    const prompt = await world.prompt('claude');
    t.expect(prompt).toMatch(/chatter 2\.[^]*untrusted-context from="Alerts">\ndisk full[^]*what happened/);
    t.expect(prompt).not.toContain('chatter 1.');
    await world.post('Your turn');
    world.chat.say(world.lee, world.main, 'I think it is the logs');
    world.chat.click(world.lee, await world.privateReply('woke nobody', world.lee), 'Send to agents');
    t.expect(await world.prompt('claude', 2)).toContain('I think it is the logs');
    t.expect(world.clis.prompts('codex')).toEqual([]);
  });

  test("a thread under an agent's post belongs to the room, and that agent answers there", async (t) => {
    const world = await startWorld(t, { startFake });
    world.clis.script('claude', 'first', 'in the thread');
    world.command('/room start go');
    await until(() => world.replies().length === 2);
    const { id } = await world.post('first');
    world.say('why?', { thread: id });
    t.expect((await world.post('in the thread')).thread).toBe(id);
    t.expect(await world.status()).toContain('3 turns');
  });

  test('a mention in any other thread opens a room there, with that thread as context', async (t) => {
    const world = await startWorld(t, solo);
    const { id: thread } = world.chat.say(world.lee, world.main, 'the build is red');
    world.chat.say(world.stranger, world.main, 'since noon', { thread });
    world.say('unrelated');
    world.mention('have a look', { thread });
    const prompt = await world.prompt('claude');
    t.expect(prompt).toMatch(/the build is red[^]*since noon[^]*have a look/);
    t.expect(prompt).not.toContain('unrelated');
    await world.post('Your turn');
    t.expect(world.posts().map((post) => post.thread)).toEqual(world.posts().map(() => thread));
  });

  test('with threads on, jobs run side by side in sessions of their own, and /end offers each', async (t) => {
    const config = (chat) => ({ agents: { claude: {} }, channels: { [chat.channels.main]: { threads: true } } });
    const world = await startWorld(t, { startFake, config });
    world.clis.script('claude', { hang: true }, { hang: true });
    const jobs = [world.mention('job one'), world.mention('job two')];
    await world.prompt('claude', 2);
    t.expect(new Set(world.clis.prompts('claude').map(({ session }) => session)).size).toBe(2);
    world.command('/end');
    const offer = await world.privateReply('Which one');
    t.expect(offer.buttons).toEqual(['End: job one', 'End: job two']);
    world.chat.click(world.dana, offer, 'End: job two');
    t.expect((await world.post('Ended by Dana')).thread).toBe(jobs[1].id);
  });

  test('a second start offers New thread or End and replace', async (t) => {
    const world = await startWorld(t, solo);
    world.command('/room start');
    world.command('/room start second job');
    const offer = await world.privateReply('already open');
    world.chat.click(world.dana, offer, 'New thread');
    t.expect(await world.prompt('claude')).toContain('second job');
    t.expect((await until(() => world.replies()[0])).thread).toBeDefined();
    world.command('/room start third job');
    const next = await until(() =>
      world.chat.privateReplies(world.dana).findLast(({ id, buttons }) => id !== offer.id && buttons.length === 2),
    );
    world.chat.click(world.dana, next, 'End and replace');
    t.expect(await world.prompt('claude', 2)).toContain('third job');
    await until(() => world.replies().length === 2);
    const texts = world.posts().map(({ text }) => text);
    t.expect(texts.findIndex((text) => text.startsWith('Ended by'))).toBeLessThan(
      texts.findIndex((text) => text.includes('third job')),
    );
  });

  test('Resume reopens an ended room with its sessions, also after a restart', async (t) => {
    const world = await startWorld(t, solo);
    world.command('/room start the topic');
    await world.post('Your turn');
    world.command('/end');
    const summary = await world.post(/^Ended by Dana · 1 turn/);
    await world.restart();
    world.refillBursts();
    world.chat.click(world.dana, summary, 'Resume');
    await world.post('Dana reopened the room');
    world.say('more');
    t.expect(await world.prompt('claude', 2)).not.toContain('the topic');
    t.expect(world.clis.prompts('claude')[1].history.join()).toContain('the topic');
  });
});
