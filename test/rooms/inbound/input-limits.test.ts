import { describe, test } from 'vitest';
import { apiOf } from '../../support/control-api.ts';
import { until } from '../../support/wait.ts';
import { MINUTE, PLATFORMS, startWorld } from '../../support/world.ts';

const holding = (messages, text) => messages.filter((message) => message.text.includes(text));

describe.concurrent.each(PLATFORMS)('floods on $platform', ({ startFake }) => {
  const config = { agents: { gemini: {} }, limits: { messages: 4 } };

  test('a flood is refused once, others are heard, an approval and stop pass, and what was refused never runs', async (t) => {
    const world = await startWorld(t, { startFake, config });
    const { chat, lee, main } = world;
    world.clis.script('gemini', [{ command: 'npm test' }, 'Tested.'], { hang: true }, 'Heard.');
    world.command('/room start begin');
    await world.post('npm test');
    for (let n = 1; n <= 20; n++) chat.say(lee, main, `flood-${n}.`);
    world.say('from Dana');
    await world.status();
    await world.click('Approve', lee);
    const prompt = await world.prompt('gemini', 2);
    t.expect(prompt.match(/flood-\d+|from Dana/g)).toEqual(['flood-1', 'flood-2', 'flood-3', 'flood-4', 'from Dana']);
    chat.say(lee, main, 'stop');
    await world.post('Lee stopped gemini');
    await world.privateReply('more than 4 messages in a minute', lee);
    t.expect(chat.privateReplies(lee)).toHaveLength(1);

    await world.restart();
    world.clock.advance(MINUTE);
    chat.say(lee, main, 'calm now');
    t.expect(await world.prompt('gemini', 3)).not.toMatch(/flood-(?:[5-9]|\d\d)/);
    for (let n = 0; n < 6; n++) chat.say(lee, main, '// more');
    chat.command(lee, main, '/end');
    await world.post('Ended by Lee');
  });

  test('a backlog is rated by when it was written, and old requests are reported once', async (t) => {
    const world = await startWorld(t, { startFake, config });
    await world.status();
    await world.stop();
    for (let n = 0; n < 3; n++) world.mention('long ago');
    world.clock.advance(120 * MINUTE);
    for (let n = 1; n <= 8; n++) {
      world.mention(`backlog-${n}`);
      world.clock.advance(MINUTE);
    }
    await world.start();
    await until(() => holding(world.clis.prompts('gemini'), 'backlog-8')[0]);
    await world.post('while Roomful was offline');
    t.expect(holding(world.posts(), 'while Roomful was offline')).toHaveLength(1);
    t.expect(holding(world.chat.privateReplies(world.dana), 'not taken in')).toEqual([]);
  });

  test('a stranger who floods is told once, and none of it runs once they are allowed', async (t) => {
    const only = (chat) => ({ agents: config.agents, allow: [chat.people.dana.id] });
    const world = await startWorld(t, { startFake, config: only });
    const { chat, lee, main } = world;
    for (let n = 0; n < 30; n++) chat.say(lee, main, `${chat.mention()} spam`);
    await world.status();
    await world.privateReply('not allowed', lee);
    await world.restart();
    await world.status();
    t.expect(chat.privateReplies(lee)).toHaveLength(1);
    for (let n = 0; n < 12; n++) chat.command(lee, main, '/room help');
    await until(() => holding(chat.privateReplies(lee), 'not allowed').length === 11);
    world.configure(config);
    await world.restart();
    t.expect(await world.status()).toContain('No room is open');
    t.expect(holding(chat.privateReplies(lee), 'not allowed')).toHaveLength(11);
    t.expect(world.posts()).toEqual([]);
  });
});

describe.concurrent('a full room', () => {
  const config = { agents: { gemini: {} }, limits: { messages: 10_000 } };

  test('the control API gets 429 at a full queue, all that was taken is read, and the same id works later', async (t) => {
    const world = await startWorld(t, { config });
    const { call } = apiOf(world);
    const { room } = await call('/api/rooms', { body: {} });
    const send = (route, body) => call(`/api/rooms/${room.id}/${route}`, { body });
    await send('commands', { command: 'pause' });
    for (let n = 0; n < 500; n++) await send('messages', { text: `queued-${n}` });
    const last = { id: 'last', text: 'one more' };
    t.expect(await send('messages', last)).toMatchObject({
      status: 429,
      error: t.expect.stringContaining('500 messages waiting'),
    });
    t.expect(await send('messages', { text: 'x'.repeat(1_000_001) })).toMatchObject({ status: 409 });
    await send('commands', { command: 'resume' });
    t.expect(new Set((await world.prompt('gemini')).match(/queued-\d+/g)).size).toBe(500);
    t.expect(await send('messages', last)).toMatchObject({ status: 200, message: t.expect.any(Number) });
  });
});
