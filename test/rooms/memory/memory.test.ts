import { describe, test } from 'vitest';
import { example } from '../../plugins/support.ts';
import { apiOf } from '../../support/control-api.ts';
import { startFakeDiscord } from '../../support/fake-discord/fake-discord.ts';
import { fastForwardUntil } from '../../support/wait.ts';
import { MINUTE, PLATFORMS, startWorld } from '../../support/world.ts';

const CENTS = 'Money is integer cents.';
const config = { agents: { claude: {} } };

function helpersOf(world) {
  const { chat, dana, main } = world;
  const wait = (look) => fastForwardUntil(world, look);
  const posted = (text: string, channel = main) => world.posts(channel).filter((post) => post.text.includes(text));
  return {
    wait,
    posted,
    post: (text: string, channel = main) => wait(() => posted(text, channel).at(-1)),
    /** Runs a command, and resolves to its private reply. */
    ask: async (line: string, channel = main, person = dana) => {
      const before = chat.privateReplies(person).length;
      chat.command(person, channel, line);
      return (await wait(() => chat.privateReplies(person)[before])).text;
    },
  };
}

describe.concurrent.each(PLATFORMS)('on $platform', ({ platform, startFake }) => {
  test('a note reaches the rooms of its channel alone, until it is removed', async (t) => {
    const world = await startWorld(t, { startFake, config });
    const { chat, clis, dana, lee, main } = world;
    const { ask, post, posted } = helpersOf(world);
    clis.script('claude', 'One.', 'Two.', 'Three.', 'Four.', 'Five.');
    const added = world.mention(`/room memory add ${CENTS}`);
    chat.repeat(added);
    await post('Dana added note 1');
    chat.edit(added, `${chat.mention()} /room memory add Edited.`);
    t.expect(chat.pings).toEqual([]);
    t.expect(await ask(`/room memory add ${CENTS}`, main, lee)).toContain('That is note 1 already');
    t.expect(await ask('/room memory')).toMatch(/1 of 30 notes[^]*1\. Money is integer cents\.\n +Dana · \d{4}-.* UTC/);

    world.mention('memory leaks in the parser');
    t.expect(await world.prompt('claude')).toContain(CENTS);
    t.expect(await world.prompt('claude')).not.toContain('memory add');
    await post('One.');
    world.say('and now?');
    t.expect(await world.prompt('claude', 2)).not.toContain(CENTS);
    await post('Two.');
    const other = chat.addChannel();
    chat.say(dana, other, `${chat.mention()} hello`);
    t.expect(await world.prompt('claude', 3)).not.toContain(CENTS);
    t.expect(await ask('/room memory remove 1', other)).toContain('There is no note 1 here');

    chat.command(lee, main, '/room memory delete note 1');
    await post('Lee removed note 1');
    world.command('/room memory add: Tabs.');
    await post('Dana added note 2');
    t.expect(await ask('/room memory remove 1')).toContain('There is no note 1 here');
    world.say('once more');
    t.expect(await world.prompt('claude', 4)).toMatch(/Tabs\.[^]*no longer to be followed: note 1\./);
    t.expect(posted(CENTS)).toHaveLength(2);
    t.expect(world.logs()).not.toContain(CENTS);
  });

  test('Remember works the next morning, after a restart, and keeps the note under whoever pressed', async (t) => {
    const world = await startWorld(t, { startFake, config });
    const { chat, clis, lee } = world;
    const { ask, post } = helpersOf(world);
    clis.script('claude', `Proposed. [REMEMBER: ${CENTS} Key: sk-ant-0123456789abcdefghij] [DONE]`, 'Yes.');
    world.mention('remember for all future work: money is integer cents');
    const proposal = await post('claude proposes a note');
    t.expect(proposal).toMatchObject({ buttons: ['Remember'] });
    t.expect(proposal.text).toContain(`${CENTS} Key: [secret]`);
    t.expect(await ask('/room memory')).toContain('no notes here');
    world.clock.advance(600 * MINUTE);
    await post('Closed after');
    await world.restart();

    chat.click(lee, proposal, 'Remember');
    t.expect(await post('Lee added note 1')).toMatchObject({ id: proposal.id, buttons: [] });
    t.expect(await ask('/room memory')).toMatch(/Key: \[secret\]\n +Lee · /);
    world.mention('new work');
    t.expect(await world.prompt('claude', 2)).toContain(`by="Lee">\n${CENTS} Key: [secret]\n`);
    await post('Yes.');
  });

  test('at the limits, the list is whole and a refusal gives the text back', async (t) => {
    const world = await startWorld(t, { startFake, config });
    const { chat, dana, main } = world;
    const { ask, wait } = helpersOf(world);
    const textOf = (n: number) => `<${n}> ${'*&_ '.repeat(200)}`.slice(0, 499).concat('.');
    const { channelNotes } = world.bot().roomManager.services.store;
    for (let n = 1; n <= 30; n++)
      await channelNotes.add(
        { text: textOf(n), by: dana, cause: `${n}` },
        { place: { platform, channel: main }, at: 0 },
      );

    t.expect(await ask('/room memory add One more.')).toMatch(/The memory is full, at 30 notes[^]*One more\./);
    t.expect(await ask(`/room memory add ${'x'.repeat(501)}`)).toMatch(
      /501 characters, and the limit is 500[^]*x{501}/,
    );
    t.expect(await ask('/room memory forget everything')).toMatch(/Type it as[^]*forget everything/);
    world.command('/room memory');
    const list = () =>
      chat
        .privateReplies(dana)
        .map(({ text }) => text)
        .join('\n');
    await wait(() => list().includes('<30>'));
    for (let n = 1; n <= 30; n++) t.expect(list()).toContain(`${n}. ${textOf(n)}`);
  });
});

describe.concurrent('a note', () => {
  test('stays in its private thread, and out of direct messages, on Discord', async (t) => {
    const world = await startWorld(t, { startFake: startFakeDiscord, config });
    const { chat, dana, main } = world;
    const { ask, post, wait } = helpersOf(world);
    const thread = chat.guild.startPrivateThread(main, 'Managers').id;
    world.command(`/room memory add ${CENTS}`);
    await post('added note 1');
    chat.command(dana, thread, '/room memory add Bonuses are due.');
    t.expect(await post("added note 2, for every agent in this thread's rooms")).toMatchObject({ thread });
    t.expect(await ask('/room memory', thread)).toMatch(/cents[^]*Bonuses are due.\n.*only in this thread/);
    t.expect(await ask('/room memory remove 1', thread)).toContain("Note 1 is the whole channel's");
    t.expect(await ask('/room memory remove 2')).toContain('There is no note 2 here');
    world.mention('in the thread', { thread });
    t.expect(await world.prompt('claude')).toMatch(/cents[^]*Bonuses/);
    world.mention('in the channel');
    t.expect(await world.prompt('claude', 2)).not.toContain('Bonuses');

    const before = chat.privateReplies(dana).length;
    world.mention('memory');
    chat.click(dana, await post('I have a private answer for you.'), 'Show');
    const { text } = await wait(() => chat.privateReplies(dana)[before]);
    t.expect(text).toContain(CENTS);
    t.expect(text).not.toContain('Bonuses');
    t.expect(chat.messages(chat.directChannel(dana))).toEqual([]);
  });

  test('passes the middleware and the mask, and no bot or app can add one', async (t) => {
    const world = await startWorld(t, { config: { ...config, plugins: [example('redact')] } });
    const { chat, main } = world;
    const { ask, post } = helpersOf(world);
    chat.say(world.otherBot, main, `${chat.mention()} /room memory add From a bot.`);
    world.mention('/room memory add From an app.', { raw: { bot_id: 'B0RELAY', bot_profile: { name: 'Relay' } } });
    await world.privateReply('An app sent that message');
    t.expect(await ask('/room memory add [confi\u200bdential] plan')).toContain('A plugin rejected');
    world.command('/room memory add Mail a@private.example with sk-ant-01234567\u200b89abcdefghij');
    await post('added note 1');
    world.mention('go');
    t.expect(await world.prompt('claude')).toContain('\nMail (address hidden) with [secret]\n');
  });

  test('outside chat is shared by all rooms there, and no message adds one', async (t) => {
    const world = await startWorld(t, { config });
    const { client, reach } = apiOf(world);
    world.clis.script('claude', '[REMEMBER: Tabs.]');
    t.expect((await client.open({ command: `memory add ${CENTS}` })).answer).toMatchObject({ code: CENTS });
    t.expect((await client.open({ text: '/room memory add Planted.' })).answer.text).toContain('nothing changed');
    const { id } = (await client.open({ text: 'go' })).room;
    t.expect(await world.prompt('claude')).toContain(CENTS);
    const { notices } = await reach(id, 'resting');
    t.expect((await client.post(id, { text: '/room memory remove 1' })).answer.text).toContain('nothing changed');
    await client.command(id, 'memory add Short names.');
    t.expect((await client.room(id)).notices.at(-1)).toMatchObject({ code: 'Short names.' });
    await client.command(id, 'end');
    await client.answer(id, notices.find(({ code }) => code === 'Tabs.').buttons[0].action);
    await reach(id, 'ended');
    t.expect((await client.command(id, 'memory')).answer.code).toMatch(/^1\. Money.*\n.*\n2\. Short.*\n.*\n3\. Tabs/);
    t.expect(await helpersOf(world).ask('/room memory')).toContain('no notes here');
  });
});
