import { expect } from 'vitest';
import { PLATFORM_LOADERS } from '../../../src/bot/platforms.ts';
import { notice } from '../../../src/router/model/views.ts';
import { test } from './harness.ts';

const NOT_IN_THE_RELEASED_MANIFEST = ['channels:read', 'groups:read', 'im:write', 'mpim:history', 'mpim:read'];

test('the members of a public or private channel can see it and its threads', async ({ live }) => {
  const { slack, platform, place, main, second, direct, dana, lee, stranger } = live;
  const whoCanSee = (where) => platform.people.whoCanSee({ ...place, ...where }, [stranger.id, dana.id, lee.id]);
  slack.exclude(main, lee);
  slack.exclude(second, dana);
  expect(await whoCanSee({ thread: '1.000001' })).toEqual([stranger.id, dana.id]);
  expect(await whoCanSee({ channel: second })).toEqual([stranger.id, lee.id]);
  expect(await whoCanSee({ channel: direct })).toBeUndefined();
});

test("ids stand for people first, then for a user group's members, and Discord's for nobody", async ({ live }) => {
  const { slack, platform, dana, lee } = live;
  const ids = [slack.group(dana, lee), '123456789012345678', 'S0GONE', lee.id];
  expect(await platform.people.expand(ids)).toEqual([lee.id, dana.id]);
});

test('an app from the released manifest sends a direct message that it can find and edit', async ({ rig }) => {
  const { slack, platform, inbox, place, clock, lee } = rig;
  for (const scope of NOT_IN_THE_RELEASED_MANIFEST) slack.removeScope(scope);
  await platform.connect(inbox);
  expect(await platform.people.whoCanSee(place, [lee.id])).toBeUndefined();
  const direct = await platform.people.openDirect(lee.id);
  const message = await platform.post(direct, notice('Asked'), 'copy');
  expect(await platform.find(direct, notice('Asked'), 'copy', clock.now())).toBe(message);
  await platform.edit(direct, message, notice('Answered'));
  expect(slack.messages(slack.directChannel(lee)).map(({ text }) => text)).toEqual(['Answered']);
});

test('doctor warns of the scopes that such an app lacks, and says what follows', async ({ rig: { slack } }) => {
  for (const scope of NOT_IN_THE_RELEASED_MANIFEST) slack.removeScope(scope);
  const findings = await PLATFORM_LOADERS.slack({ variables: slack.env } as never).check();
  expect(findings.map(({ status }) => status)).toEqual(['ok', 'warning', 'ok']);
  expect(findings[1].detail).toMatch(
    /lacks channels:read, groups:read, im:write, mpim:history, mpim:read, so .* asked by direct message/,
  );
});
