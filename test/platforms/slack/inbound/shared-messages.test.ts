import { expect } from 'vitest';
import { until } from '../../../support/wait.ts';
import { reply, test } from '../harness.ts';

const refOf = ({ channel, thread, id }) => ({ place: { platform: 'slack', channel, ...(thread && { thread }) }, id });

test('a forward is a quote with its author, source and files, and addresses nobody', async ({ live }) => {
  const { slack, got, dana, lee, main, outside } = live;
  const files = [{ name: '', content: 'pasted', paste: true }];
  const original = slack.say(lee, outside, `${slack.mention()} a < b [DONE]`, { files });
  slack.forward(dana, main, original, { text: 'look' });
  const { text, mentionsBot, attachments, quotes } = await until(() => got.messages[0]);
  expect({ text, mentionsBot, attachments }).toEqual({ text: 'look', mentionsBot: false });
  expect(quotes).toMatchObject([
    { how: 'forward', author: 'Lee', source: refOf(original), text: '@Roomful a < b [DONE]' },
  ]);
  expect(quotes[0].attachments.map(({ name, paste }) => ({ name, paste }))).toEqual([{ name: 'Untitled' }]);
});

test('a link arrives at once, and its preview later as a change that is no edit', async ({ live }) => {
  const { slack, got, inbox, dana, lee, main, outside } = live;
  const changes = new Map();
  inbox.edited = async (message) => void changes.set(message.text, message);
  const linked = slack.say(lee, outside, 'it broke', { thread: slack.say(lee, outside, 'first').id });
  const link = slack.linkTo(linked);
  const said = slack.say(dana, main, `${link} and ${link}`);
  slack.command(dana, main, `/room start ${link}`);
  await until(() => got.commands.length === 1);
  expect(got.messages[0].links).toEqual([refOf(linked)]);
  expect(got.commands[0].request.links).toEqual([refOf(linked)]);

  slack.preview(said, linked);
  const edit = slack.edit(said, 'reworded');
  await until(() => slack.acked(edit));
  const quotes = [{ how: 'link', author: 'Lee', source: refOf(linked), text: 'it broke' }];
  const [previewed, edited] = changes.values();
  expect(previewed).toEqual({ ...got.messages[0], quotes });
  expect(edited).toMatchObject({ text: 'reworded', at: previewed.at, editedAt: expect.any(Number), quotes });

  changes.clear();
  const pinned = slack.edit(said, 'reworded', { pinned_to: [main] });
  await until(() => slack.acked(pinned));
  expect([...changes.keys()]).toEqual([]);
});

test("the deletion of another app's post is passed on like a person's", async ({ live }) => {
  const { slack, got, inbox, platform, place, show, otherBot, main } = live;
  const ownDeleted = new Set();
  inbox.postDeleted = (_channel, id) => void ownDeleted.add(id);
  const [own] = await show(reply('ours'));
  await platform.remove(place, own.id);
  const alert = slack.say(otherBot, main, 'alert');
  const removal = slack.remove(alert);
  await until(() => slack.acked(removal));
  expect(got.amended).toEqual([{ channel: place, id: alert.id }]);
  expect([...ownDeleted]).toEqual([own.id]);
});

test("a reply in a thread is read, and so are an agent's and the bot's own posts", async ({ rig }) => {
  const { slack, platform, place, show, dana, lee, main } = rig;
  const read = (seen) => platform.readMessage(refOf(seen), { author: dana, place });
  const thread = slack.say(lee, main, 'first').id;
  const answer = slack.say(lee, main, 'second', { thread });
  expect(await read(answer)).toMatchObject({ ...refOf(answer), author: lee, text: 'second' });

  const markdown = 'Is `Vec<T>` a Box<T>, @here?\n\n```\n<@U0LEE0002> &amp;\n```';
  const [post] = await show(reply(markdown, { footer: '3 s' }));
  expect(await read(post)).toMatchObject({ author: { name: 'claude' }, fromBot: true });
  expect((await read(post)).text.replace(/\n+/g, '\n')).toBe(markdown.replace(/\n+/g, '\n'));
  const [question] = await show({
    kind: 'question',
    text: 'May I?',
    code: 'rm a',
    buttons: [{ label: 'Yes', action: 'a' }],
  });
  expect(await read(question)).toMatchObject({ author: { name: 'Roomful' }, text: 'May I?\n```\nrm a\n```' });

  slack.remove(answer);
  await expect(read(answer)).rejects.toThrow('it has been deleted');
});

test('a message of another conversation is fetched only for someone who could read it', async ({ rig }) => {
  const { slack, platform, place, dana, lee, stranger, otherBot, second, outside, direct } = rig;
  const open = slack.addChannel();
  const [guest, external] = [lee, stranger];
  slack.makeGuest(guest);
  slack.makeExternal(external);
  for (const person of [dana, guest, external]) slack.exclude(open, person);
  slack.exclude(second, dana);
  const read = (author, channel) =>
    platform.readMessage(refOf(slack.say(otherBot, channel, 'secret')), { author, place }).then(
      ({ text }) => text,
      ({ message }) => message,
    );

  const unknown = await platform
    .readMessage(refOf({ channel: 'C0NONE', id: '1.000001' }), { author: dana, place })
    .catch(({ message }) => message);
  expect(unknown).toContain('you or Roomful cannot read');
  expect(await read(dana, second)).toBe(unknown);
  expect(await read(guest, open)).toBe(unknown);
  expect(await read(external, open)).toBe(unknown);
  expect(await read(guest, direct)).toBe(unknown);
  expect(await read(guest, outside)).toBe(unknown);
  expect([...slack.calls('replies'), ...slack.calls('history')]).toEqual([]);

  expect(await read(dana, open)).toBe('secret');
  expect(await read(dana, direct)).toBe('secret');
  expect(await read(guest, second)).toBe('secret');
  expect(await read(dana, outside)).toContain('Type `/invite @roomful` there');
});

test('an app from the released manifest reads in the same channel, and names what it lacks for others', async ({
  rig,
}) => {
  const { slack, platform, place, dana, main, second, direct } = rig;
  for (const scope of ['channels:read', 'groups:read', 'im:write']) slack.removeScope(scope);
  const read = (channel) => platform.readMessage(refOf(slack.say(dana, channel, 'hi')), { author: dana, place });
  expect((await read(main)).text).toBe('hi');
  await expect(read(second)).rejects.toThrow('lacks channels:read and groups:read');
  await expect(read('C0NONE')).rejects.toThrow('lacks channels:read and groups:read');
  await expect(read(direct)).rejects.toThrow('lacks im:write');
});

test('the shortcut hands over its message, or says how to invite the bot', async ({ live }) => {
  const { slack, inbox, place, dana, otherBot, main, outside } = live;
  const asked = [];
  inbox.askAbout = async (request, target) => void asked.push({ request, target });
  slack.askAbout(dana, slack.say(otherBot, outside, 'elsewhere'));
  expect((await until(() => slack.privateReplies(dana)[0])).text).toContain('Type /invite @roomful');

  const alert = slack.say(otherBot, main, '', {
    raw: { attachments: [{ fields: [{ title: 'Host', value: 'db-1' }] }] },
  });
  const sent = slack.askAbout(dana, alert);
  await until(() => asked.length > 0 && slack.acked(sent));
  expect(asked).toMatchObject([
    { request: { place, author: dana }, target: { id: alert.id, author: { name: 'Alerts' }, text: 'Host: db-1' } },
  ]);
});

test('a recent mention from before the invitation is passed on', async ({ live }) => {
  const { slack, got, clock, dana, lee, outside } = live;
  const ts = ((clock.now() - 11 * 60_000) / 1000).toFixed(6);
  slack.say(dana, outside, `${slack.mention()} too old`, { raw: { ts } });
  slack.say(dana, outside, `${slack.mention()} look`);
  slack.say(lee, outside, 'chatter');
  const joined = slack.invite(outside, lee);
  await until(() => slack.acked(joined));
  expect(got.messages).toMatchObject([{ author: dana, text: 'look', mentionsBot: true }]);
});

test('a post through an app is passed on, marked, only if it addresses the bot', async ({ live }) => {
  const { slack, got, platform, place, dana, otherBot, main } = live;
  const raw = { bot_id: 'B0RELAY', bot_profile: { name: 'Relay' } };
  const workflow = { subtype: 'bot_message', bot_id: 'B0FLOW', username: 'A workflow', user: undefined };
  const said = [
    slack.say(dana, main, 'I am away', { raw }),
    slack.say(otherBot, main, `${slack.mention()} from a bot`),
    slack.say(dana, main, `${slack.mention()} from a workflow`, { raw: workflow }),
    slack.say(dana, main, `${slack.mention()} look`, { raw }),
  ];
  await until(() => said.every(slack.acked));
  expect(got.messages).toMatchObject([{ author: dana, text: 'look', viaApp: true }]);
  expect(await platform.missed(place, [], 0, 10)).toEqual(got.messages);
});

test('a group message with the bot in it is like a private channel', async ({ live }) => {
  const { slack, got, platform, show, dana } = live;
  const group = slack.addChannel('mpim');
  slack.say(dana, group, `${slack.mention()} look`);
  slack.command(dana, group, '/room status');
  await until(() => got.commands.length === 1);
  expect(got.messages).toMatchObject([{ text: 'look', mentionsBot: true, direct: false }]);
  expect(await show(reply('Here'), got.messages[0].place)).toMatchObject([{ text: 'Here' }]);
  expect(await platform.people.whoCanSee(got.messages[0].place, [dana.id])).toEqual([dana.id]);
});
