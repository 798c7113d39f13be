import { expect } from 'vitest';
import { notice } from '../../../../src/router/model/views.ts';
import { until } from '../../../support/wait.ts';
import { reply, test } from '../harness.ts';

test('a mention arrives with names, and is acknowledged', async ({ live: { slack, got, dana, lee, main, place } }) => {
  const said = slack.say(dana, main, `${slack.mention()} ask ${slack.mention(lee)} why a < b && c`);
  await until(() => slack.acked(said));
  expect(got.messages).toEqual([
    {
      id: said.id,
      place,
      author: dana,
      at: Math.floor(Number(said.id.replace('.', '')) / 1000),
      text: 'ask @Lee why a < b && c',
      fromBot: false,
      mentionsBot: true,
      opensWithMention: false,
      direct: false,
    },
  ]);
});

test.for([
  ['<#C0MAIN001|general> <#C0SECOND2|>', '#general #C0SECOND2'],
  ['<https://a.test/?x=1&amp;y=2>', 'https://a.test/?x=1&y=2'],
  ['<https://a.test/p|the page>', 'the page (https://a.test/p)'],
  ['run <http://retry.sh|retry.sh> for <mailto:a@b.test|a@b.test>', 'run retry.sh for a@b.test'],
  ['<!here> <!subteam^S1|@ops> <@U0NOBODY>', '@here @ops @U0NOBODY'],
  ['&amp;lt; &lt;@U0LEE0002&gt;', '&lt; <@U0LEE0002>'],
  ['&gt; quoted\n```[NEXT: codex]```', '> quoted\n```[NEXT: codex]```'],
])('%s reads as it was typed', async ([text, typed], { live: { slack, got, dana, main } }) => {
  slack.say(dana, main, '', { raw: { text } });
  expect((await until(() => got.messages[0])).text).toBe(typed);
});

test('threads, direct messages, asides and files are told apart', async ({ live }) => {
  const { slack, got, dana, lee, main, second, direct } = live;
  const first = slack.say(dana, main, `${slack.mention(lee)} lunch?`);
  slack.say(lee, main, 'yes', { thread: first.id });
  await until(() => got.messages.length === 2);
  slack.say(dana, direct, 'hello');
  await until(() => got.messages.length === 3);
  slack.say(dana, second, '', { files: [{ name: 'a.log', content: 'abc' }] });
  await until(() => got.messages.length === 4);
  expect(got.messages).toMatchObject([
    { text: '@Lee lunch?', opensWithMention: true, mentionsBot: false },
    { place: { channel: main, thread: first.id }, replyTo: first.id },
    { direct: true },
    { text: '', attachments: [{ name: 'a.log', bytes: 3 }] },
  ]);
});

test('an event is acknowledged only once it is stored, and comes again if storing fails', async ({ live }) => {
  const { slack, got, inbox, clock, dana, main } = live;
  const store = inbox.message;
  let attempts = 0;
  inbox.message = () => Promise.reject(new Error(`disk full ${++attempts}`));
  const said = slack.say(dana, main, 'keep this');
  await until(() => attempts >= 2);
  const noise = slack.say(dana, main, 'joined', { raw: { subtype: 'channel_join' } });
  await until(() => slack.acked(noise));
  expect(slack.acked(said)).toBe(false);

  inbox.message = store;
  clock.advance(60_000);
  await until(() => slack.acked(said));
  expect(got.messages).toMatchObject([{ text: 'keep this' }]);
});

test('a slow name lookup keeps the order in its channel and holds up no other', async ({ live }) => {
  const { slack, got, dana, lee, main, second } = live;
  slack.say(dana, main, 'zero');
  await until(() => got.messages.length === 1);
  const release = slack.hold('name');
  slack.say(lee, main, 'one');
  slack.command(dana, main, '/room status');
  slack.say(dana, main, 'two');
  slack.say(dana, second, 'elsewhere');
  await until(() => got.messages.length === 2);
  release();
  await until(() => got.messages.length === 4);
  expect(got.order).toEqual(['connected', 'zero', 'elsewhere', 'one', 'status', 'two']);
  expect(slack.calls('name')).toHaveLength(2);
});

test('a failed name lookup loses no message and is tried again', async ({ live: { slack, got, dana, main } }) => {
  slack.fail('name', 'crash');
  slack.say(dana, main, 'one');
  await until(() => got.messages.length === 1);
  slack.say(dana, main, 'two');
  await until(() => got.messages.length === 2);
  expect(got.messages.map(({ author }) => author.name)).toEqual([dana.id, 'Dana']);
});

test('our own posts, edits, previews, noise and other bots never reach the inbox', async ({ live }) => {
  const { slack, got, platform, place, show, dana, otherBot, main } = live;
  const said = slack.say(dana, main, 'see https://a.test');
  const [answer] = await show(reply('[NEXT: codex]'));
  const [card] = await show({ kind: 'card', text: 'before' });
  await platform.edit(place, card.id, { kind: 'card', text: 'after' });
  await platform.remove(place, card.id);
  const ignored = [
    answer,
    card,
    slack.edit(said, `${slack.mention()} changed`),
    slack.preview(said),
    slack.say(otherBot, main, `${slack.mention()} deploy`),
    slack.say(dana, main, 'set the topic', { raw: { subtype: 'channel_topic' } }),
    slack.say({ id: 'USLACKBOT', name: 'Slackbot' }, main, 'Reminder'),
  ];
  await until(() => [said, ...ignored].every(slack.acked));
  expect(got.order).toEqual(['connected', 'see https://a.test']);
});

test('a command is acknowledged before anything else, and answered privately', async ({ live }) => {
  const { slack, got, place, dana, lee, main } = live;
  const release = slack.hold('name');
  const sent = slack.command(dana, main, `/room start agents=claude ask ${slack.mention(lee)} if a < b`);
  await until(() => slack.acked(sent));
  expect(got.commands).toEqual([]);
  release();
  slack.command(dana, main, '/end');
  await until(() => got.commands.length === 2);
  expect(got.commands).toMatchObject([
    { text: 'start agents=claude ask @Lee if a < b', request: { place, author: dana, direct: false } },
    { text: 'end' },
  ]);

  const answers = ['1', '2', '3', '4', '5', '6', '7'];
  for (const answer of answers) await got.commands[0].request.respond(notice(answer));
  expect(slack.privateReplies(dana).map(({ text }) => text)).toEqual(answers);
  expect(slack.messages(main)).toEqual([]);
});

test('a command where the bot is not a member says how to invite it', async ({ live }) => {
  const { slack, got, dana, lee, outside } = live;
  slack.command(dana, outside, '/room start');
  slack.command(lee, 'D0PEOPLE', '/room start');
  expect((await until(() => slack.privateReplies(dana)[0])).text).toContain('Type /invite @roomful');
  expect((await until(() => slack.privateReplies(lee)[0])).text).toContain('Message me directly');
  expect(got.commands).toEqual([]);

  slack.invite(outside);
  slack.command(dana, outside, '/room start');
  await until(() => got.commands.length === 1);
});

test('a click carries its action and its thread, from a private message too', async ({ live }) => {
  const { slack, got, platform, place, show, dana, main } = live;
  const thread = await platform.openThread(place, slack.say(dana, main, 'job').id, 'job');
  const buttons = [{ label: 'Approve', action: 'approve:<1>&', style: 'primary' as const }];
  const [question] = await show({ kind: 'question', text: 'May I?', buttons }, thread);
  await platform.postPrivately(thread, dana, notice('Psst', buttons));
  const clicks = [slack.click(dana, question, 'Approve'), slack.click(dana, slack.privateReplies(dana)[0], 'Approve')];
  await until(() => got.clicks.length === 2 && clicks.every(slack.acked));
  const expected = { action: 'approve:<1>&', request: { place: thread, author: dana } };
  expect(got.clicks).toMatchObject([expected, expected]);
  expect(got.clicks[0].request.id).not.toBe(got.clicks[1].request.id);

  await got.clicks[0].request.respond(notice('Too late'));
  expect(slack.privateReplies(dana)[1]).toMatchObject({ text: 'Too late', thread: thread.thread });
});

test('a mention that also comes as app_mention reaches the inbox once', async ({
  live: { slack, got, dana, main },
}) => {
  const twin = slack.say(dana, main, `${slack.mention()} hello`, { raw: { type: 'app_mention' } });
  const message = slack.say(dana, main, `${slack.mention()} hello`);
  await until(() => slack.acked(twin) && slack.acked(message));
  expect(got.messages.map(({ id }) => id)).toEqual([message.id]);
});
