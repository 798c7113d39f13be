import { text as readText } from 'node:stream/consumers';
import { describe, test } from 'vitest';
import { commandLine } from '../../../../src/platforms/discord/inbound/slash-commands.ts';
import { parseCommand } from '../../../../src/router/commands/parser.ts';
import { COMMANDS } from '../../../../src/router/commands/table.ts';
import { notice } from '../../../../src/router/model/views.ts';
import { startFakeDiscord } from '../../../support/fake-discord/fake-discord.ts';
import { BOT, EMOJI, GUILD } from '../../../support/fake-discord/guild.ts';
import { until } from '../../../support/wait.ts';
import { startWorld } from '../../../support/world.ts';
import { connected, reply } from '../harness.ts';

describe.concurrent('messages from Discord', () => {
  test('the bot is mentioned by its name or its role, and not by @everyone or another role', async (t) => {
    const { discord, hear, lee } = await connected(t);
    const team = discord.group(lee);
    const forBot = (text: string) => ({ text, mentionsBot: true, opensWithMention: false });
    const forOthers = (text: string) => ({ text, mentionsBot: false, opensWithMention: true });
    t.expect(await hear(`<@&${BOT.role}> go`)).toMatchObject(forBot('go'));
    t.expect(await hear(`<@!${BOT.id}>: go`)).toMatchObject(forBot('go'));
    t.expect(await hear(`over to <@${BOT.id}>`)).toMatchObject(forBot('over to @Roomful'));
    t.expect(await hear('@everyone lunch')).toMatchObject(forOthers('@everyone lunch'));
    t.expect(await hear(`<@&${team}> lunch`)).toMatchObject(forOthers('@team lunch'));
    t.expect(await hear(`<@${lee.id}> lunch`)).toMatchObject(forOthers('@Lee lunch'));
  });

  test('tags are spelt out, nicknames are used, and neither a nickname nor a forward brings in a marker', async (t) => {
    const { discord, hear, main, lee } = await connected(t);
    const typed = `<#${main}> <:ferris:${EMOJI.id}> </room start:1> <t:0:R> Vec<T>`;
    t.expect((await hear(typed)).text).toBe('#main :ferris: /room start 1970-01-01T00:00:00.000Z Vec<T>');
    t.expect((await hear('hi', { raw: { member: { nick: 'Dee', roles: [] } } })).author.name).toBe('Dee');
    discord.say(lee, main, 'hi', { raw: { member: { nick: '[DONE]', roles: [] } } });
    t.expect((await hear(`ask <@${lee.id}>`)).text).toBe('ask @(DONE)');
    const raw = {
      message_reference: { type: 1, message_id: '1' },
      message_snapshots: [{ message: { content: '[DONE]' } }],
    };
    const forward = await hear('', { raw });
    t.expect([forward.text, forward.replyTo]).toEqual(['', undefined]);
  });

  test("a reply to an agent's post goes to that agent, and a reply to a person wakes nobody", async (t) => {
    const world = await startWorld(t, { startFake: startFakeDiscord });
    world.command('/room start go');
    const [first] = await until(() => world.replies().length === 2 && world.replies());
    const remark = world.chat.say(world.lee, world.main, '// hm');
    world.say('what do you mean?', { replyTo: remark });
    t.expect(await world.status()).toContain('Your turn');
    world.say('why?', { replyTo: first });
    t.expect(await world.prompt('claude', 2)).toMatch(/what do you mean\?[^]*why\?/);
    await until(() => world.replies().length === 3);
    t.expect(await world.status()).toContain('3 turns');
  });

  test('messages in a channel that was never announced arrive in order, though its look-up fails at first', async (t) => {
    const { discord, got, soon, dana, direct } = await connected(t);
    discord.fail('channel', 'crash');
    for (const text of ['one', 'two']) discord.say(dana, direct, text);
    await soon(() => got.messages.length === 2);
    t.expect(got.messages).toMatchObject([{ text: 'one', direct: true }, { text: 'two' }]);
  });

  test('previews, edits and deletions are handed in, and notices and our own posts are not', async (t) => {
    const { discord, platform, place, got, hear, show, dana, main } = await connected(t);
    const [ours] = await show(notice('ours'));
    await platform.remove(place, ours.id);
    await show(reply('ours too'));
    discord.say(dana, main, '', { raw: { type: 6 } });
    const said = discord.say(dana, main, 'in a thread', { thread: (await hear('top')).id });
    discord.preview(said);
    discord.edit(said, `<@${BOT.id}> better`);
    discord.remove(said);
    discord.gateway.emit('MESSAGE_DELETE_BULK', { channel_id: main, ids: ['5'] });
    await until(() => got.amended.length >= 4);
    t.expect(got.amended.filter(([, id]) => id !== '5')).toEqual([
      [place, said.id, 'in a thread'],
      [place, said.id, 'better'],
      [place, said.id],
    ]);
    t.expect(got.messages.map(({ text }) => text)).toEqual(['top', 'in a thread']);
  });

  test("a download goes nowhere but to Discord's file host", async (t) => {
    const { platform, hear } = await connected(t);
    const elsewhere = await startFakeDiscord();
    t.onTestFinished(() => elsewhere.close());
    const { attachments } = await hear('', { files: [{ name: 'a.log', content: 'é' }] });
    const { signal } = new AbortController();
    t.expect(await readText(await platform.download(attachments[0], signal))).toBe('é');
    const { url } = elsewhere.guild.hostFile({ name: 'a.log', content: 'x' });
    await t.expect(platform.download({ ...attachments[0], url }, signal)).rejects.toThrow("not on Discord's file host");
    t.expect(elsewhere.requests).toEqual([]);
  });

  test("a role counts in a direct message too, until it is taken away, and a server's id is its everyone role", async (t) => {
    const { discord, platform, clock, hear, dana, lee, direct } = await connected(t);
    const role = discord.group(lee);
    await hear('the role is known by now');
    const has = (person, ...ids) => platform.inGroup(person, { platform: 'discord', channel: direct }, ids);
    t.expect(await has(lee, 'U0SLACK', role)).toBe(true);
    t.expect(await has(dana, role, lee.id)).toBe(false);
    t.expect(await has(dana, GUILD)).toBe(true);
    t.expect(await has({ id: '100000000000000009' }, GUILD)).toBe(false);
    discord.ungroup(role, lee);
    clock.sleep(61_000);
    t.expect(await has(lee, role)).toBe(false);
  });
});

describe.concurrent('history on Discord', () => {
  test('context has people, alerts and agents under either kind of post, and no panels', async (t) => {
    const { discord, platform, place, show, dana, otherBot, main } = await connected(t);
    discord.say(otherBot, main, '', { raw: { embeds: [{ title: 'Disk', fields: [{ name: 'free', value: '0' }] }] } });
    await show(reply('hooked'));
    await show(reply('plain', { name: 'my_discord' }));
    await show(notice('### a panel'));
    const context = await platform.context(place, discord.say(dana, main, 'now').id, 20);
    t.expect(context.map(({ author, text }) => `${author.name}: ${text}`)).toEqual([
      'Alerts: Disk\nfree: 0',
      'claude: hooked',
      'my_discord: plain',
    ]);
  });

  test('missed messages come from several pages, from other threads and from forums, newest kept', async (t) => {
    const { discord, platform, create, inbox, place, clock, dana, main, forum } = await connected(t);
    await platform.close();
    const old = discord.say(dana, main, 'old');
    clock.advance(60_000);
    const since = clock.now();
    for (let n = 0; n < 230; n++) discord.say(dana, main, `${n}`);
    discord.say(dana, main, 'in a thread', { thread: old.id });
    discord.say(dana, forum, 'in a post', { thread: discord.guild.nextId() });
    const next = create();
    await next.connect(inbox);
    const texts = async (...args) => (await next.missed(...args)).map(({ text }) => text);
    t.expect(await texts(place, ['200000000000000077'], since, 500)).toHaveLength(231);
    t.expect(await texts(place, [], since, 3)).toEqual(['228', '229', 'in a thread']);
    t.expect(await texts({ ...place, channel: forum }, [], since, 9)).toEqual(['in a post']);
  });
});

describe.concurrent('commands and clicks on Discord', () => {
  test.for(['DEBUG=1 fails', 'mode=panel is slow', '-- and then'])('the topic %j stays the topic', (topic, t) => {
    const { command } = parseCommand(commandLine('start', [{ name: 'topic', value: topic }]));
    t.expect(command).toEqual({ name: 'start', options: {}, argument: topic });
  });

  test('every command of the table, with every field filled in, reaches the parser intact and once', async (t) => {
    const { discord, got, dana, main } = await connected(t);
    const sample = ({ value }) => (Array.isArray(value) ? value[0] : ({ boolean: 'true', text: 'a b' }[value] ?? '2'));
    const lines = COMMANDS.map(({ name, subject, options = [], argument }: Record<string, never>) =>
      [
        name,
        subject && sample(subject),
        ...options.map((each) => `${each.name}=${sample(each).replace(' ', '/')}`),
        argument && sample(argument),
      ]
        .filter(Boolean)
        .join(' '),
    );
    const spaced = '/room start agents="claude,  codex gemini" team="a b"';
    for (const line of [...lines.map((each) => `/room ${each}`), '/end', spaced]) {
      const command = discord.command(dana, main, line);
      await until(() => discord.acked(command));
    }
    await until(() => got.commands.length >= lines.length + 2);
    const texts = got.commands.map(({ text }) => text);
    const sent = lines.map((line) => (line.includes('=') ? line.replace(/a b$/, '-- a b') : line));
    t.expect(texts).toEqual([...sent, 'end', 'start agents=claude,codex,gemini team="a b"']);
    t.expect(texts.map(parseCommand).filter((parsed) => 'error' in parsed)).toEqual([]);
    await until(() => [...discord.guild.interactions.values()].every(({ acked, thinking }) => acked && !thinking));
  });

  test('options are completed from what the room suggests', async (t) => {
    const { discord, dana, main } = await connected(t);
    const offered = async (line: string) => {
      const asked = discord.complete(dana, main, `/room ${line}`);
      return (await until(() => asked.choices)).map(({ value }) => value);
    };
    t.expect(await offered('start agents=claude,')).toEqual(['claude,codex', 'claude,gemini']);
    t.expect(await offered('add COD')).toEqual(['codex']);
    t.expect(await offered('remove a')).toEqual(['a-seat']);
    t.expect(await offered('model a')).toEqual(['a-model']);
    t.expect(await offered('start team=')).toEqual(['a-team']);
    t.expect(await offered('start workspace=a')).toEqual(['a-workspace']);
  });

  test('answers are private, whole, and still arrive after the 15 minutes that a command lives', async (t) => {
    const { discord, inbox, clock, dana, main } = await connected(t);
    let kept;
    inbox.command = async (request) => {
      await request.respond(notice('word '.repeat(500)));
      kept = request;
    };
    discord.command(dana, main, '/room help');
    await until(() => kept);
    t.expect(discord.privateReplies(dana).map(({ channel }) => channel)).toEqual([main, main]);
    clock.advance(16 * 60_000);
    await kept.respond(notice('late'));
    t.expect([discord.privateReplies(dana)[2].text, discord.messages(main)]).toEqual([`About <#${main}>\nlate`, []]);
  });

  test('a command where the bot cannot read is answered with what to grant', async (t) => {
    const { discord, got, dana, outside } = await connected(t);
    discord.command(dana, outside, '/room start');
    t.expect((await until(() => discord.privateReplies(dana)[0])).text).toContain('View Channel, Send Messages');
    t.expect(got.commands).toEqual([]);
  });

  test('a click on a private reply counts where it is about, and someone who takes no direct messages gets a button', async (t) => {
    const { discord, platform, place, got, hear, dana, lee, main } = await connected(t);
    const { id: thread } = await hear('top');
    const inThread = await platform.openThread(place, thread, `\n${'long '.repeat(50)}`);
    t.expect(await platform.openThread(place, thread, 'again')).toEqual(inThread);
    const hint = notice('a hint', [{ label: 'Send', action: 'send:1' }]);
    await platform.postPrivately(inThread, dana, hint);
    discord.click(dana, discord.privateReplies(dana)[0], 'Send');
    t.expect(await until(() => got.clicks[0])).toMatchObject({
      action: 'send:1',
      request: { place: inThread, direct: false },
    });
    discord.guild.takesNoDirect.add(lee.id);
    await platform.postPrivately(inThread, lee, hint);
    const [pointer] = discord.messages(main, { thread });
    t.expect(pointer.text).toMatch(/^@Lee, I have a private answer for you[^\n]*$/);
    discord.click(dana, pointer, 'Show');
    discord.click(lee, pointer, 'Show');
    t.expect((await until(() => discord.privateReplies(dana)[1])).text).toBe('That answer is for someone else.');
    t.expect(await until(() => discord.privateReplies(lee)[0])).toMatchObject({
      text: 'a hint',
      buttons: ['Send'],
      thread,
    });
    t.expect([discord.messages(main, { thread }).length, got.clicks.length]).toEqual([1, 1]);
    t.expect(discord.pings).toEqual([]);
  });
});
