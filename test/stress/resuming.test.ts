import { describe, test } from 'vitest';
import { SOLO, scenes } from '../rooms/resuming/support.ts';
import { database, transcripts } from '../store/database.ts';
import { apiOf } from '../support/control-api.ts';
import { startFakeDiscord } from '../support/fake-discord/fake-discord.ts';
import { until } from '../support/wait.ts';
import { MINUTE, PLATFORMS, startWorld } from '../support/world.ts';

const DAY = 24 * 60 * MINUTE;
const NOT_FOUND = 'No room that you can use here has that id';

describe.concurrent.each(PLATFORMS)('resuming on $platform', ({ startFake }) => {
  const solo = { startFake, config: SOLO };

  test('two people resume a room whose place is taken, and it moves to one thread', async (t) => {
    const world = await startWorld(t, solo);
    const { chat, lee, main } = world;
    const { ask, endedRoom, openRooms, post, remembered, told, wait } = scenes(world);
    const { id, summary } = await endedRoom('refunds');
    await ask('invoices');
    world.command(`/room resume \`roomful/${id}\``);
    const second = await told(() => chat.click(lee, summary, 'Resume'), lee);
    const first = await wait(() => chat.privateReplies(world.dana)[0]);
    t.expect([first, second].map(({ text }) => /open (\w+), in a thread: http/.exec(text)[1]).sort()).toEqual([
      'again',
      'already',
    ]);
    const anchors = world.posts().filter(({ text }) => text.includes('reopened a room in this thread'));
    t.expect(anchors).toHaveLength(1);
    const thread = anchors[0].id;
    t.expect((await post('reopened the room')).thread).toBe(thread);
    await ask('the rest', { thread });
    t.expect(remembered()).toContain('refunds');
    t.expect(openRooms()).toHaveLength(2);
    chat.click(lee, summary, 'Transcript');
    t.expect((await post("This room's transcript")).thread).toBeUndefined();
    t.expect((await transcripts(world.machine.home)).find((room) => room.id === id).place).toMatchObject({
      channel: main,
      thread,
    });
  });

  test('an id that is unknown, of another channel or of a closed workspace gets one answer', async (t) => {
    const config = ({ people }) => ({ ...SOLO, workspaces: { shop: { path: '.', allow: [people.dana.id] } } });
    const world = await startWorld(t, { startFake, config });
    const { chat, dana, lee, main } = world;
    const { endedRoom, openRooms, told } = scenes(world);
    const { id } = await endedRoom('refunds');
    const answers = new Set();
    for (const [person, channel, typed] of [
      [dana, main, '0123456789'],
      [dana, chat.channels.second, id],
      [lee, main, id],
    ])
      answers.add((await told(() => chat.command(person, channel, `/room resume ${typed}`), person)).text);
    t.expect([...answers]).toEqual([t.expect.stringContaining(NOT_FOUND)]);
    t.expect(openRooms()).toEqual([]);
  });

  test('Ask the agents on its post reopens it, and start under its post opens a new room', async (t) => {
    const world = await startWorld(t, solo);
    const { endedRoom, mention, openRooms, post, remembered } = scenes(world);
    const { id, answer, summary } = await endedRoom('refunds');
    world.clis.script('claude', 'Afresh.', 'Looked.');
    mention('/room start invoices', { thread: summary.id });
    await post('Afresh.');
    t.expect(openRooms().map((room) => room.id)).not.toContain(id);
    world.chat.askAbout(world.dana, answer);
    await post('Looked.');
    t.expect(remembered()).not.toContain('invoices');
    t.expect(openRooms().map((room) => room.id)).toContain(id);
  });

  test('a mention that is caught up, and whose first write fails, reopens the room and runs once', async (t) => {
    const world = await startWorld(t, solo);
    const { endedRoom, mention, post, remembered, wait } = scenes(world);
    world.expectErrors();
    const { answer } = await endedRoom('refunds');
    await world.stop();
    world.clis.script('claude', 'Once.');
    const message = mention('the rest', { thread: answer.id });
    const db = database(world.machine.home);
    db.refuseUpdates('place/%');
    await world.start();
    await wait(() => world.logs().includes('Missed messages could not be fetched'));
    db.allowUpdates();
    await post('Once.');
    t.expect(remembered()).toContain('refunds');
    await world.restart();
    world.chat.repeat(message);
    await world.status();
    t.expect(world.clis.prompts('claude')).toHaveLength(2);
  });

  test('under a room that is damaged or removed, a mention is told so and opens a new room', async (t) => {
    const world = await startWorld(t, { startFake, config: { ...SOLO, retention: '30d' } });
    const { ask, endedRoom, mention, told, wait } = scenes(world);
    world.expectErrors();
    const damaged = await endedRoom('refunds');
    const removed = await endedRoom('invoices');
    await wait(() => world.bot().roomManager.platformStatuses()[0].rooms.length === 0);
    const db = database(world.machine.home);
    for (const key of [`snapshot/${damaged.id}`, `log/${damaged.id}/000000002`]) db.set(key, 'null');
    t.expect((await told(() => world.command(`/room resume ${damaged.id}`))).text).toContain('cannot be read');
    world.clock.advance(31 * DAY);
    await wait(() => {
      world.chat.say(world.stranger, world.chat.channels.second, 'chatter');
      world.clock.advance(MINUTE);
      return !db.keys().some((key) => key.includes(removed.id));
    });
    t.expect((await told(() => mention('status', { thread: removed.answer.id }))).text).toContain('has been removed');

    for (const [why, { answer }] of Object.entries({ 'cannot be read': damaged, 'has been removed': removed })) {
      t.expect((await ask(`more, as it ${why}`, { thread: answer.id })).thread).toBe(answer.id);
      await world.privateReply(new RegExp(`${why}.*Your message goes to a new room`));
    }
  });
});

describe.concurrent("resuming in Discord's own places", () => {
  const solo = { startFake: startFakeDiscord, config: SOLO };

  test("a Reply to a person's message goes to its room, in a thread under the Reply if the channel is taken", async (t) => {
    const world = await startWorld(t, solo);
    const { ask, endedRoom, remembered } = scenes(world);
    await endedRoom('refunds');
    const [request] = world.chat.messages(world.main);
    await ask('invoices');
    const { thread } = await ask('the rest', { replyTo: request });
    t.expect(world.chat.messages(world.main).find(({ id }) => id === thread).text).toContain('the rest');
    t.expect(remembered()).toContain('refunds');
    t.expect((await ask('and tests', { replyTo: request })).thread).toBe(thread);
    await world.privateReply('Your message went to its room, in a thread');
  });

  test('a room of a direct message or a private thread stays closed while another has its place', async (t) => {
    const world = await startWorld(t, solo);
    const { chat, dana, main } = world;
    const { ask, endedRoom, mention, openRooms, post, told } = scenes(world);
    const direct = { channel: chat.directChannel(dana) };
    const { answer } = await endedRoom('refunds', direct);
    await ask('invoices', direct);
    mention('the rest', { ...direct, replyTo: answer });
    await post('has no threads', direct.channel);

    const hidden = { thread: chat.guild.startPrivateThread(main, 'Managers').id };
    const { id } = await endedRoom('merger', hidden);
    t.expect((await told(() => world.command(`/room resume ${id}`))).text).toContain(NOT_FOUND);
    mention('/room start layoffs', hidden);
    await post('layoffs');
    t.expect((await told(() => chat.command(dana, hidden.thread, `/room resume ${id}`))).text).toContain(
      'this private thread',
    );
    t.expect(openRooms().map(({ topic }) => topic)).toEqual(['invoices', 'layoffs']);
    t.expect(chat.messages(main, { thread: null })).toEqual([]);
  });

  test('a room stays in an archived thread, and leaves a locked or a deleted one', async (t) => {
    const world = await startWorld(t, solo);
    const { chat, main } = world;
    const { endedRoom, openRooms, told, wait } = scenes(world);
    const rooms = [];
    for (const topic of ['archived', 'locked', 'deleted']) {
      const { id: thread } = chat.say(world.lee, main, 'a thread');
      rooms.push({ thread, ...(await endedRoom(topic, { thread })) });
    }
    await wait(() => world.bot().roomManager.platformStatuses()[0].rooms.length === 0);
    await world.stop();
    chat.archive(rooms[0].thread);
    chat.archive(rooms[1].thread, { locked: true });
    chat.guild.messages = chat.guild.messages.filter(({ raw }) => raw.channel_id !== rooms[2].thread);
    chat.guild.channels.delete(rooms[2].thread);
    await world.start();
    for (const { id } of rooms) await told(() => world.command(`/room resume ${id}`));
    await wait(() => world.posts().filter(({ text }) => text.includes('reopened the room')).length === 3);
    t.expect(openRooms().map(({ place }, index) => place.thread === rooms[index].thread)).toEqual([true, false, false]);
  });

  test('a room whose forum post is taken moves to a new post', async (t) => {
    const world = await startWorld(t, solo);
    const { chat, dana } = world;
    const { ask, endedRoom, mention, post, remembered, told } = scenes(world);
    const { forum: channel } = chat.channels;
    const where = { channel, thread: chat.guild.startThread(channel, chat.guild.nextId(), 'Payments').id };
    const { id } = await endedRoom('refunds', where);
    mention('/room start invoices', where);
    await post('invoices', channel);
    await told(() => chat.command(dana, where.thread, `/room resume ${id}`));
    const { thread } = await post('reopened the room', channel);
    t.expect(chat.guild.channels.get(thread).name).toBe('refunds');
    await ask('the rest', { channel, thread });
    t.expect(remembered()).toContain('refunds');
  });
});

test.concurrent('after kill -9, a room that a mention has moved is in its thread, and answers once', async (t) => {
  // A turn that may have changed files would wait for Retry, if the kill came after its prompt.
  const world = await startWorld(t, { program: true, config: { agents: { claude: { access: 'read-only' } } } });
  const { chat } = world;
  world.mention('refunds');
  const { id: thread } = await until(() => world.replies()[0]);
  world.mention('end');
  world.mention('invoices');
  await until(() => world.replies()[1]);
  const message = world.mention('the rest', { thread });
  await until(() => chat.acked(message));
  await world.stop('SIGKILL');
  await world.start();
  chat.repeat(message);
  await until(() => world.replies().some((reply) => reply.thread === thread));
  await world.status();
  const [, moved] = await transcripts(world.machine.home);
  t.expect(moved.place.thread).toBe(thread);
  const said = moved.messages.filter(({ from, cutOff }) => from === 'person' || (from === 'agent' && !cutOff));
  t.expect(said.map(({ text }) => text)).toEqual(['refunds', 'ok', 'the rest', 'ok']);
});

test.concurrent('the control API moves a chat room whose place is taken, and resumes a local room by its id', async (t) => {
  const world = await startWorld(t, { config: SOLO });
  const { ask, endedRoom, post } = scenes(world);
  const { client, reach } = apiOf(world);
  const { id } = await endedRoom('refunds');
  await ask('invoices');
  const { room, answer } = await client.command(id, 'resume');
  t.expect(answer.text).toContain('open again, in a thread');
  world.clis.script('claude', 'From the page.');
  await client.post(id, { text: 'the rest' });
  t.expect((await post('From the page.')).thread).toBe(room.place.thread);

  const local = (await client.open({ text: 'local work' })).room.id;
  await reach(local, 'resting');
  await client.command(local, 'end');
  t.expect((await client.open({ command: `resume roomful/${local}` })).room).toMatchObject({ id: local, open: true });
  const elsewhere = await client.command(local, `resume ${id}`);
  t.expect(elsewhere.room.id).toBe(local);
  t.expect(elsewhere.answer.text).toContain(`roomful chat --room ${id}`);
  await t.expect(client.command(local, 'resume 0123456789')).rejects.toThrow('No room has that id');
});
