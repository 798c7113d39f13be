import { expect, test } from 'vitest';
import { notice } from '../../src/router/model/views.ts';
import { connected } from './discord/harness.ts';
import { test as slackTest } from './slack/harness.ts';

slackTest('on Slack, a link opens the thread, or else the message', async ({ live: { platform, place } }) => {
  const [first, second] = [await platform.post(place, notice('a'), 'a'), await platform.post(place, notice('b'), 'b')];
  const linkTo = (ts: string) => `https://acme.slack.com/archives/${place.channel}/p${ts.replace('.', '')}`;
  expect(await platform.permalink({ ...place, thread: first }, second)).toBe(linkTo(first));
  expect(await platform.permalink(place, second)).toBe(linkTo(second));
  expect(await platform.permalink(place, undefined)).toBeUndefined();
});

test('on Discord, a link opens the thread, or else the message', async (t) => {
  const { discord, platform, main } = await connected(t);
  const place = { platform: 'discord', channel: main };
  const id = await platform.post(place, notice('a'), 'a');
  const link = discord.linkTo(discord.messages(main)[0]);
  expect(await platform.permalink(place, id)).toBe(link);
  expect(await platform.permalink(await platform.openThread(place, id, 'A'), '1')).toBe(link.replace(`/${main}`, ''));
});
