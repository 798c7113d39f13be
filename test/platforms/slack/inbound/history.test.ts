import { expect } from 'vitest';
import { reply, test } from '../harness.ts';

const lines = (messages) => messages.map(({ author, text }) => `${author.name}: ${text}`);

test("context has people, other bots and agents' replies, but no panels or noise", async ({ rig }) => {
  const { slack, platform, place, show, dana, otherBot, main } = rig;
  slack.say(dana, main, 'too old');
  slack.say(dana, main, 'why?');
  await show(reply('Because a < b & <@U0LEE0002>', { footer: '3 s' }));
  await show({ kind: 'card', text: 'the card' });
  slack.say(dana, main, 'joined', { raw: { subtype: 'channel_join' } });
  slack.say(otherBot, main, '', { raw: { attachments: [{ title: 'Disk full', text: 'db-1' }] } });
  const mention = slack.say(dana, main, slack.mention());
  slack.say(dana, main, 'later');

  const context = await platform.context(place, mention.id, 3);
  expect(lines(context)).toEqual(['Dana: why?', 'claude: Because a < b & <@U0LEE0002>', 'Alerts: Disk full\ndb-1']);
  expect(context).toMatchObject([{ fromBot: false }, { fromBot: true }, { fromBot: true }]);
});

test('the context of a long thread is its newest messages', async ({ rig: { slack, platform, place, dana, main } }) => {
  const thread = slack.say(dana, main, 'first').id;
  const said = Array.from({ length: 150 }, (_, count) => slack.say(dana, main, `${count}`, { thread }));
  expect(lines(await platform.context({ ...place, thread }, said[149].id, 2))).toEqual(['Dana: 147', 'Dana: 148']);
  expect(lines(await platform.context({ ...place, thread }, said[1].id, 5))).toEqual(['Dana: first', 'Dana: 0']);
});

test('what people wrote while the bot was away is fetched once each, in order', async ({ rig }) => {
  const { slack, platform, clock, place, show, dana, lee, otherBot, main } = rig;
  const known = slack.say(dana, main, 'an old room').id;
  for (let count = 0; count < 120; count++) slack.say(lee, main, 'chatter');
  const unknown = slack.say(dana, main, 'an old question').id;
  const quiet = slack.say(dana, main, 'a quiet room').id;
  clock.advance(1000);
  const since = clock.now();
  clock.advance(1000);
  slack.say(dana, main, 'one', { thread: known });
  slack.say(lee, main, 'two');
  await show(reply('ours'));
  slack.say(otherBot, main, 'beep');
  slack.say(lee, main, 'three', { thread: unknown, raw: { subtype: 'thread_broadcast' } });
  slack.say(dana, main, 'four', { thread: unknown });

  const missed = await platform.missed(place, [known, quiet, '1.000001'], since, 50);
  expect(lines(missed)).toEqual(['Dana: one', 'Lee: two', 'Lee: three', 'Dana: four']);
  expect(missed.map((message) => message.place.thread)).toEqual([known, undefined, unknown, unknown]);
  expect(slack.calls('replies').map(({ args }) => args.ts)).not.toContain(quiet);
  expect(lines(await platform.missed(place, [known], since, 2))).toEqual(['Lee: three', 'Dana: four']);
});

test('a flood of missed messages is read only as far as the limit', async ({ rig }) => {
  const { slack, platform, place, dana, main } = rig;
  for (let count = 0; count < 500; count++) slack.say(dana, main, `${count}`);
  const missed = await platform.missed(place, [], 0, 150);
  expect([missed.length, missed[0].text, missed.at(-1).text]).toEqual([150, '350', '499']);
  expect(slack.calls('history')).toHaveLength(2);
});
