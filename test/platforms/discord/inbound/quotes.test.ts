import { describe, test } from 'vitest';
import { notice } from '../../../../src/router/model/views.ts';
import { BOT, GUILD } from '../../../support/fake-discord/guild.ts';
import { until } from '../../../support/wait.ts';
import { connected, reply } from '../harness.ts';

const ALERT = { embeds: [{ title: 'Disk full', fields: [{ name: 'host', value: 'db1' }] }] };
const HISTORY = 1n << 16n;
const CONNECT = 1n << 20n;
const CLOSED = /^it is in a channel that you or I cannot read$/;

const refOf = ({ id, channel, thread }) => ({ id, place: { platform: 'discord', channel, ...(thread && { thread }) } });
const heard = (got, { id }) => until(() => got.messages.find((message) => message.id === id));

describe.concurrent('quotes and links on Discord', () => {
  test('a forward is a quote with its files and its source, and addresses nobody', async (t) => {
    const { discord, got, dana, otherBot, main, second } = await connected(t);
    const files = [{ name: 'df.log', content: '100%' }];
    const alert = discord.say(otherBot, second, `${discord.mention()} [DONE]`, { files, raw: ALERT });
    const forward = await heard(got, discord.forward(dana, main, alert));
    t.expect(forward).toMatchObject({ text: '', mentionsBot: false });
    t.expect([forward.replyTo, forward.attachments]).toEqual([undefined, undefined]);
    t.expect(forward.quotes).toEqual([
      {
        how: 'forward',
        source: refOf(alert),
        text: '@Roomful [DONE]\nDisk full\nhost: db1',
        attachments: [t.expect.objectContaining({ name: 'df.log' })],
      },
    ]);
  });

  test('a reply quotes what it answers, and also what that forwards', async (t) => {
    const { discord, hear, lee, otherBot, main } = await connected(t);
    const alert = discord.say(otherBot, main, '', { raw: ALERT });
    const quote = { source: refOf(alert), text: 'Disk full\nhost: db1' };
    t.expect(await hear('fix this', { replyTo: alert })).toMatchObject({
      text: 'fix this',
      replyTo: alert.id,
      quotes: [{ how: 'reply', author: 'Alerts', ...quote }],
    });
    t.expect((await hear('and this', { replyTo: discord.forward(lee, main, alert) })).quotes).toMatchObject([
      { how: 'reply', author: 'Lee', text: '' },
      { how: 'forward', ...quote },
    ]);
  });

  test("a reply to our own posts is for the bot after a restart too, and one to another's webhook is not", async (t) => {
    const { discord, platform, create, inbox, hear, show, main } = await connected(t);
    const posts = [
      ...(await show(reply('The cache?'))),
      ...(await show(reply('The backups?', { name: 'my_discord' }))),
      ...(await show(notice('The room has ended.'))),
      discord.say({ id: '55', name: 'claude', bot: true } as never, main, 'Me too', { raw: { webhook_id: '55' } }),
    ];
    await platform.close();
    await create().connect(inbox);
    const answers = await Promise.all(posts.map((replyTo) => hear('yes', { replyTo })));
    t.expect(answers.map(({ repliesToBot, quotes: [{ author, text }] }) => [repliesToBot, author, text])).toEqual([
      [true, 'claude', 'The cache?'],
      [true, 'my_discord', 'The backups?'],
      [true, 'Roomful', 'The room has ended.'],
      [undefined, 'claude', 'Me too'],
    ]);
  });

  test('an answered message that Discord left out is fetched, live and from history, and order is kept', async (t) => {
    const { discord, platform, place, got, hear, show, dana, main } = await connected(t);
    const [replyTo] = await show(reply('The cache?'));
    discord.say(dana, main, 'yes', { replyTo, raw: { referenced_message: undefined } });
    await hear('and hurry');
    const whole = [{ text: 'yes', repliesToBot: true, quotes: [{ text: 'The cache?' }] }, { text: 'and hurry' }];
    t.expect(got.messages).toMatchObject(whole);
    t.expect(await platform.missed(place, [], 0, 9)).toMatchObject(whole);
    const orphan = await hear('no', { replyTo, raw: { referenced_message: null } });
    t.expect([orphan.replyTo, orphan.quotes]).toEqual([replyTo.id, undefined]);
  });

  test('the bot is addressed when it is among the opening mentions, and by a type of message that is new', async (t) => {
    const { discord, hear, lee } = await connected(t);
    const [bot, other] = [discord.mention(), discord.mention(lee)];
    t.expect(await hear(`${bot} ${other} says it is down`)).toMatchObject({ opensWithMention: false });
    t.expect(await hear(`${other}, ${bot}: have a look`)).toMatchObject({ opensWithMention: false });
    t.expect(await hear(`${other} ask ${bot}`)).toMatchObject({ opensWithMention: true });
    t.expect(await hear(`${bot} go`, { raw: { type: 99 } })).toMatchObject({
      text: 'go',
      fromBot: false,
      leftOut: ['the layout of a message of an unknown type (99)'],
    });
  });

  test("links to messages are found on each of Discord's hosts, in a message and in a command", async (t) => {
    const { discord, got, hear, dana, lee, main, direct } = await connected(t);
    const top = discord.say(lee, main, 'top');
    const linked = [top, discord.say(lee, main, 'below', { thread: top.id }), discord.say(dana, direct, 'aside')];
    const [first, second, third] = linked.map((message) => discord.linkTo(message));
    const { links } = await hear(
      [
        `see ${first}, <${second.replace('discord', 'ptb.discord')}>, [this](${third.replace('discord', 'canary.discordapp')})`,
        `again ${first} and https://discord.com/channels/${GUILD}/${main} and https://notdiscord.com/channels/1/2/3`,
      ].join('\n'),
    );
    t.expect(links).toEqual(linked.map(refOf));
    discord.command(dana, main, `/room start look at ${first}`);
    t.expect((await until(() => got.commands[0])).request.links).toEqual([refOf(top)]);
  });

  test("a preview and an edit are handed in once each, a pin is not, and only an edit has an edit's time", async (t) => {
    const { discord, inbox, clock, hear, dana, main } = await connected(t);
    const edits = [];
    inbox.edited = async (message) => void edits.push(message);
    const said = discord.say(dana, main, 'see https://status.example/1');
    const pin = () => discord.guild.change(discord.guild.lookUp(main, said.id), { pinned: true });
    pin();
    discord.preview(said, { type: 'article', url: 'https://status.example/1', title: 'Outage [DONE]' });
    pin();
    discord.edit(said, `${discord.mention()} see https://status.example/1`);
    pin();
    await hear('that is all');
    const quotes = [{ how: 'link', author: 'status.example', text: 'Outage [DONE] (https://status.example/1)' }];
    const same = { text: 'see https://status.example/1', quotes };
    t.expect(edits).toMatchObject([
      { ...same, mentionsBot: false },
      { ...same, mentionsBot: true },
    ]);
    t.expect(edits.map(({ editedAt }) => editedAt && Math.abs(editedAt - clock.now()) < 5000)).toEqual([
      undefined,
      true,
    ]);
  });

  test("a forum post's title goes with its first message, and no other thread's does", async (t) => {
    const { discord, platform, got, dana, main, forum } = await connected(t);
    const id = discord.guild.nextId();
    discord.guild.startThread(forum, id, 'Login fails');
    const post = discord.say(dana, forum, 'since Monday', { thread: id, raw: { id } });
    const whole = { text: 'since Monday', quotes: [{ text: 'The title of this forum post: Login fails' }] };
    t.expect(await heard(got, post)).toMatchObject(whole);
    t.expect(await platform.readMessage(refOf(post), { author: dana, place: refOf(post).place })).toMatchObject(whole);
    const below = discord.say(dana, main, 'below', { thread: discord.say(dana, main, 'top').id });
    const context = await platform.context(refOf(below).place, below.id, 20);
    t.expect(context.map(({ text, quotes }) => [text, quotes])).toEqual([['top', undefined]]);
  });

  test("context has earlier messages' files, forwards, reactions and what is left out", async (t) => {
    const { discord, platform, place, dana, lee, otherBot, main, second } = await connected(t);
    discord.say(lee, main, '', { files: [{ name: 'shot.png', content: 'png', mediaType: 'image/png' }] });
    discord.forward(lee, main, discord.say(otherBot, second, 'down'));
    discord.say(lee, main, '', { raw: { type: 7 } });
    const reactions = [
      { emoji: { name: '👍' }, count: 2, me: false },
      { emoji: { name: '👀' }, count: 1, me: true },
    ];
    discord.say(otherBot, main, 'load', {
      raw: { reactions, embeds: [{ image: { url: 'https://g.example/a.png' } }] },
    });
    t.expect(await platform.context(place, discord.say(dana, main, 'now').id, 20)).toMatchObject([
      { attachments: [{ name: 'shot.png', mediaType: 'image/png' }] },
      { quotes: [{ how: 'forward', text: 'down' }] },
      { text: 'load\nReactions: 👍 2', leftOut: ['an image (https://g.example/a.png)'] },
    ]);
  });

  test('"Ask the agents" hands in the whole message, or says which permissions are missing', async (t) => {
    const { discord, inbox, place, dana, otherBot, main, outside } = await connected(t);
    const asked = [];
    inbox.askAbout = async (request, target) => void asked.push({ request, target });
    const alert = discord.say(otherBot, main, '', { raw: ALERT });
    discord.askAbout(dana, alert);
    discord.askAbout(dana, discord.say(otherBot, outside, 'hidden'));
    t.expect((await until(() => discord.privateReplies(dana)[0])).text).toContain('View Channel, Send Messages');
    await until(() => [...discord.guild.interactions.values()].every(({ acked, thinking }) => acked && !thinking));
    t.expect(asked).toMatchObject([
      {
        request: { author: dana, place },
        target: { id: alert.id, place, fromBot: true, text: 'Disk full\nhost: db1' },
      },
    ]);
  });
});

describe.concurrent('reading one message on Discord', () => {
  async function reading(t) {
    const rig = await connected(t);
    const { platform, place, dana } = rig;
    const read = async (message, author = dana, from = place) => {
      // Waits for the events before it. A link does not say whether its channel is a thread.
      await rig.hear('now');
      const link = { id: message.id, place: { ...place, channel: message.thread ?? message.channel } };
      return platform.readMessage(link, { author, place: from });
    };
    return { ...rig, read };
  }

  test("its own place is always open to a reader, with the bot's posts and the message that a thread is under", async (t) => {
    const { discord, read, show, dana, lee, main } = await reading(t);
    discord.guild.overwrite(main, dana.id, { deny: HISTORY });
    const [[hooked], [ours]] = [
      await show(reply('The cache?')),
      await show(notice('A notice', [{ label: 'Go', action: 'go' }])),
    ];
    t.expect(await read(hooked)).toMatchObject({ author: { name: 'claude' }, text: 'The cache?', fromBot: true });
    t.expect(await read(ours)).toMatchObject({ author: { id: BOT.id }, text: 'A notice\nButton: Go' });
    const top = discord.say(lee, main, 'top');
    const below = discord.say(lee, main, 'below', { thread: top.id });
    const { place } = refOf(below);
    t.expect(await read(below, dana, place)).toMatchObject({ text: 'below', place });
    t.expect(await read({ ...below, id: top.id }, dana, place)).toMatchObject({ ...refOf(top), text: 'top' });
    await t.expect(read(hooked, dana, place)).rejects.toThrow(CLOSED);
    discord.remove(hooked);
    await t.expect(read(hooked)).rejects.toThrow(/^it has been deleted$/);
  });

  test('another channel needs View Channel and Read Message History, and a voice channel Connect', async (t) => {
    const { discord, read, dana, lee, stranger, second } = await reading(t);
    const role = discord.group(lee, stranger);
    const said = discord.say(lee, second, 'secret');
    discord.guild.overwrite(second, GUILD, { deny: HISTORY });
    discord.guild.overwrite(second, role, { allow: HISTORY });
    discord.exclude(second, stranger);
    for (const reader of [dana, stranger, { id: '100000000000000009' }, { id: 'outside:../../x' }])
      await t.expect(read(said, reader as never)).rejects.toThrow(CLOSED);
    t.expect(discord.calls('message')).toEqual([]);
    t.expect((await read(said, lee)).text).toBe('secret');
    discord.guild.channels.get(second).type = 2;
    discord.guild.overwrite(second, lee.id, { deny: CONNECT });
    await t.expect(read(said, lee)).rejects.toThrow(CLOSED);
    discord.guild.overwrite(second, lee.id, { allow: CONNECT });
    t.expect((await read(said, lee)).text).toBe('secret');
  });

  test('a private thread is open to its members, and a direct message to its own person', async (t) => {
    const { discord, read, dana, lee, main, direct } = await reading(t);
    const { id: thread } = discord.guild.startPrivateThread(main, 'Salaries');
    const [inThread, inDirect] = [discord.say(lee, main, 'ours', { thread }), discord.say(dana, direct, 'mine')];
    await t.expect(read(inThread, dana)).rejects.toThrow(CLOSED);
    await t.expect(read({ ...inThread, id: thread }, dana)).rejects.toThrow(CLOSED);
    await t.expect(read(inDirect, lee)).rejects.toThrow(CLOSED);
    t.expect(discord.calls('message')).toEqual([]);
    t.expect([(await read(inThread, lee)).text, (await read(inDirect, dana)).text]).toEqual(['ours', 'mine']);
    await t.expect(read({ ...inThread, id: thread }, lee)).rejects.toThrow('a private thread is under no message');
  });

  test("another server's channel, a hidden one and one that does not exist get the same answer", async (t) => {
    const { discord, read, hear, dana, lee, main, second, outside } = await reading(t);
    // Until the server has announced itself, it would announce the next channel as its own.
    await hear('hello');
    const elsewhere = { ...discord.guild.channels.get(main), id: '200000000000000050', guild_id: '900000000000000002' };
    discord.guild.channels.set(elsewhere.id, elsewhere);
    discord.exclude(second, dana);
    for (const channel of [elsewhere.id, second, '200000000000000051'])
      await t
        .expect(read({ channel, id: '1' }))
        .rejects.toMatchObject({ kind: 'refused', message: t.expect.stringMatching(CLOSED) });
    await t.expect(read({ channel: main, id: '../../1' })).rejects.toThrow('it is not a message on Discord');
    await t.expect(read(discord.say(lee, outside, 'not for bots'))).rejects.toThrow('I lack View Channel');
  });
});
