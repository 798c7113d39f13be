import { describe, test } from 'vitest';
import { until } from '../support/wait.ts';
import { MINUTE, PLATFORMS, startWorld } from '../support/world.ts';

const occurrences = (prompts, text) =>
  prompts
    .map((prompt) => prompt.text)
    .join()
    .split(text).length - 1;

describe.concurrent.each(PLATFORMS)('receiving on $platform', ({ startFake }) => {
  const solo = { startFake, config: { agents: { claude: {} } } };

  test('a message that arrives again makes one entry and one turn, also after a restart and after its room ended', async (t) => {
    const world = await startWorld(t, solo);
    const message = world.mention('first question');
    world.chat.repeat(message);
    await until(() => world.replies()[0]);
    await world.restart();
    world.chat.repeat(message);
    world.command('/end');
    await world.post('Ended by Dana');
    await world.restart();
    world.chat.repeat(message);
    t.expect(await world.status()).toContain('No room is open');
    t.expect(world.clis.prompts('claude')).toHaveLength(1);
    t.expect(world.replies()).toHaveLength(1);
    world.command('/room export json');
    const { content } = await until(() => world.posts().flatMap(({ files }) => files)[0]);
    t.expect(JSON.parse(content.toString()).messages.map(({ name }) => name)).toEqual(['Dana', 'claude']);
  });

  test('messages during a turn are acknowledged, get a reaction, and make one more turn, in order', async (t) => {
    // Gemini cannot be steered.
    const world = await startWorld(t, { ...solo, config: { agents: { gemini: {} } } });
    world.clis.script('gemini', [{ gate: 'go' }, 'first answer'], 'second answer');
    world.command('/room start begin');
    await world.prompt('gemini');
    const sent = [world.say('alpha'), world.say('beta')];
    await until(() =>
      sent.every(({ id }) => world.chat.messages(world.main).find((each) => each.id === id).reactions.length === 1),
    );
    await until(() => sent.every(world.chat.acked));
    t.expect(world.clis.prompts('gemini')).toHaveLength(1);
    world.clis.release('go');
    await world.post('second answer');
    t.expect(world.replies().map(({ text }) => text.split('\n')[0])).toEqual(['first answer', 'second answer']);
    t.expect(await world.prompt('gemini', 2)).toMatch(/alpha[^]*beta/);
  });

  test('while the bot shuts down, a command is told to wait and a message is read after the restart', async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', [{ gate: 'go' }, 'first answer'], 'second answer');
    world.command('/room start begin');
    await world.post('Speaking: claude');
    const release = world.chat.hold('post');
    world.clis.release('go');
    await until(() => world.bot().roomManager.platformStatuses()[0].rooms[0].turns.length === 0);
    const stopped = world.stop();
    world.mention('one more thing');
    world.command('/end');
    await world.privateReply('shutting down, and did not do that');
    release();
    await stopped;
    await world.start();
    t.expect(await world.prompt('claude', 2)).toContain('one more thing');
  });

  test('a message that arrives just as a turn ends is read exactly once', async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', [{ gate: 'go' }, 'first answer'], 'second answer');
    world.command('/room start begin');
    await world.prompt('claude');
    world.clis.release('go');
    world.say('in the gap');
    await world.post('first answer');
    await until(async () => (await world.status()).includes('Your turn'));
    t.expect(occurrences(world.clis.prompts('claude'), 'in the gap')).toBe(1);
  });

  test('messages sent while the bot is down are fetched once each, from the channel and its threads', async (t) => {
    const world = await startWorld(t, solo);
    world.command('/room start begin');
    const reply = await until(() => world.replies()[0]);
    await world.stop();
    world.say('in the channel');
    world.say('in a thread', { thread: reply.id });
    world.clock.advance(10 * MINUTE);
    await world.start();
    await until(() => occurrences(world.clis.prompts('claude'), 'in a thread') > 0);
    await until(async () => (await world.status()).includes('Your turn'));
    await world.restart();
    t.expect(await world.status()).toContain('Your turn');
    t.expect(['in the channel', 'in a thread'].map((text) => occurrences(world.clis.prompts('claude'), text))).toEqual([
      1, 1,
    ]);
  });

  test('a mention sent while the bot is down opens its room on return, with the messages that followed', async (t) => {
    const world = await startWorld(t, solo);
    await world.status();
    await world.stop();
    world.mention('the question');
    world.say('one more detail');
    world.clock.advance(10 * MINUTE);
    await world.start();
    await until(() => occurrences(world.clis.prompts('claude'), 'one more detail') === 1);
    t.expect(await world.prompt('claude')).toContain('the question');
  });

  test('of a flood sent while the bot is down, the latest are read and the room is told', async (t) => {
    const world = await startWorld(t, solo);
    world.command('/room start');
    await world.post('Waiting for your first message');
    await world.stop();
    world.clock.advance(MINUTE);
    world.say('too early');
    for (let n = 0; n < 205; n++) world.chat.say(world.stranger, world.main, 'chatter');
    world.say('the last word');
    await world.start();
    await world.post('It has read only the latest 200');
    t.expect(await world.prompt('claude')).toContain('the last word');
    t.expect(occurrences(world.clis.prompts('claude'), 'too early')).toBe(0);
  });

  test('very old requests are reported, not run', async (t) => {
    const world = await startWorld(t, solo);
    const { second } = world.chat.channels;
    world.command('/room start');
    await world.post('Waiting for your first message');
    await world.status(second);
    await world.stop();
    world.say('deploy it');
    world.chat.say(world.dana, second, `${world.chat.mention()} drop the table`);
    world.clock.advance(180 * MINUTE);
    await world.start();
    await world.post('was not run');
    await world.post('was not run', second);
    t.expect(world.clis.prompts('claude')).toEqual([]);
    await world.click('Send to agents');
    t.expect(await world.prompt('claude')).toContain('deploy it');
  });

  test('a message sent while the socket is silently dead arrives after the reconnect', async (t) => {
    const world = await startWorld(t, solo);
    world.command('/room start');
    await world.post('Waiting for your first message');
    world.chat.silenceSocket();
    world.say('are you there');
    await until(() => world.chat.connections() > 1);
    t.expect(await world.prompt('claude')).toContain('are you there');
    await until(() => world.chat.sockets() === 1);
  });

  test("the bot's own posts, edits, link previews, other bots and people not allowed start no turn", async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', 'claude: go on');
    const first = world.mention('see https://example.com');
    await world.post('Your turn');
    world.chat.preview(first);
    world.chat.edit(first, `${world.chat.mention()} claude do it again`);
    world.chat.say(world.otherBot, world.main, `${world.chat.mention()} claude: from a bot`);
    world.chat.say(world.stranger, world.main, 'claude: from a stranger');
    t.expect(await world.status()).toContain('Your turn');
    world.say('claude: now');
    t.expect(await world.prompt('claude', 2)).not.toMatch(/from a bot|from a stranger|do it again/);
    t.expect(world.chat.privateReplies(world.stranger)).toEqual([]);
  });

  test('outside a room, only mentions, commands and direct messages are heard', async (t) => {
    const world = await startWorld(t, solo);
    world.say('claude: hello [NEXT: claude]');
    t.expect(await world.status()).toContain('No room is open');
    t.expect([world.posts(), world.clis.prompts('claude')]).toEqual([[], []]);
    const { direct } = world.chat.channels;
    world.chat.say(world.dana, direct, 'start the server');
    await world.post('Your turn', direct);
    t.expect(await world.prompt('claude')).toContain('start the server');
  });

  test('a command is acknowledged before it is carried out, and has a text form that works in a thread', async (t) => {
    const world = await startWorld(t, solo);
    const release = world.chat.hold('post');
    const command = world.command('/room start thread=true a job');
    await until(() => world.chat.acked(command));
    release();
    const { thread } = await world.post('Your turn');
    world.mention('stop the server from crashing', { thread });
    t.expect(await world.prompt('claude', 2)).toContain('stop the server from crashing');
    world.mention('end', { thread });
    t.expect((await world.post('Ended by Dana')).thread).toBe(thread);
  });

  test('someone not allowed is told their id and the config line, the same for a message, a command and a button', async (t) => {
    const world = await startWorld(t, solo);
    const { stranger, chat, main } = world;
    world.command('/room start');
    await world.click('End', stranger);
    chat.say(stranger, main, `${chat.mention()} hello`);
    chat.command(stranger, main, '/end');
    await until(() => chat.privateReplies(stranger).length === 3);
    t.expect(chat.privateReplies(stranger).map(({ code }) => code.join())).toEqual(
      Array(3).fill(`allow: [${stranger.id}]`),
    );
    t.expect(await world.status()).toContain('Waiting for your first message');
  });

  test('people appear to agents by name', async (t) => {
    const world = await startWorld(t, solo);
    world.mention(`ask ${world.chat.mention(world.lee)} if a < b && c`);
    t.expect(await world.prompt('claude')).toMatch(/person="Dana">\nask @Lee if a < b && c\n/);
  });
});
