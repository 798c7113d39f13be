import { test } from 'vitest';
import { Network } from '../../../src/base/network/network.ts';
import { inspectApp } from '../../../src/platforms/discord/setup/check.ts';
import { GUILD } from '../../support/fake-discord/guild.ts';
import { connected, unconnected } from './harness.ts';

const VIEW = 1n << 10n;
const ADMINISTRATOR = 1n << 3n;
const MANAGE_THREADS = 1n << 34n;

test("who can see a channel follows Discord's order of roles and overwrites", async (t) => {
  const { discord, platform, inbox, dana, lee, stranger, otherBot } = await unconnected(t);
  const { guild } = discord;
  const [staff, interns, admins] = [discord.group(lee), discord.group(lee), discord.group(dana)];
  guild.rolePermissions.set(admins, ADMINISTRATOR);
  guild.owner = otherBot.id;
  const [allow, deny] = [{ allow: VIEW }, { deny: VIEW }];
  const cases = [
    { title: 'no overwrite', overwrites: {}, readers: [lee, stranger] },
    { title: 'closed to everyone', overwrites: { [GUILD]: deny }, readers: [] },
    { title: 'open to a role', overwrites: { [GUILD]: deny, [staff]: allow }, readers: [lee] },
    { title: 'closed to a role', overwrites: { [interns]: deny }, readers: [stranger] },
    { title: 'one role is enough', overwrites: { [staff]: allow, [interns]: deny }, readers: [lee, stranger] },
    { title: 'closed to a person', overwrites: { [staff]: allow, [lee.id]: deny }, readers: [stranger] },
    { title: 'open to a person', overwrites: { [GUILD]: deny, [stranger.id]: allow }, readers: [stranger] },
  ].map(({ overwrites, ...rest }) => {
    const channel = discord.addChannel();
    for (const [target, bits] of Object.entries(overwrites)) guild.overwrite(channel, target, bits);
    return { ...rest, channel };
  });
  await platform.connect(inbox);
  const notInServer = '100000000000000077';
  for (const { title, channel, readers } of cases) {
    const ids = [dana.id, otherBot.id, lee.id, stranger.id, notInServer];
    const found = await platform.people.whoCanSee({ platform: 'discord', channel }, ids);
    // Dana is an administrator, and the other owns the server.
    t.expect(found, title).toEqual([dana, otherBot, ...readers].map(({ id }) => id));
  }
});

test('a public thread is as visible as its channel, and a private one only to its members and to moderators', async (t) => {
  const { discord, platform, inbox, place, hear, main, direct, dana, lee, stranger } = await unconnected(t);
  discord.guild.rolePermissions.set(discord.group(lee), MANAGE_THREADS);
  await platform.connect(inbox);
  const whoCanSee = (where) => platform.people.whoCanSee({ ...place, ...where }, [dana.id, lee.id, stranger.id]);
  const open = (await hear('a topic')).id;
  const hidden = discord.guild.startPrivateThread(main, 'Pay').id;
  await hear('in the open', { thread: open });
  await hear('in private', { thread: hidden });
  t.expect(await whoCanSee({ thread: open })).toEqual([dana.id, lee.id, stranger.id]);
  t.expect(await whoCanSee({ thread: hidden })).toEqual([dana.id, lee.id]);
  discord.exclude(main, lee);
  await hear('after the change');
  t.expect(await whoCanSee({ thread: open })).toEqual([dana.id, stranger.id]);
  t.expect(await whoCanSee({ thread: hidden })).toEqual([dana.id]);
  t.expect(await whoCanSee({ channel: direct })).toBeUndefined();
});

test("a role's holders are listed with Server Members Intent, and otherwise are those who have written", async (t) => {
  const { discord, platform, clock, hear, dana, lee, stranger, otherBot } = await connected(t);
  const { DISCORD_TOKEN: token, DISCORD_API_URL: apiUrl } = discord.env;
  const role = discord.group(dana, lee, otherBot);
  const ids = [role, 'U0SLACK01', stranger.id];
  await hear('hello');
  t.expect(await platform.people.expand(ids)).toEqual([stranger.id, dana.id]);
  t.expect((await inspectApp(token, { apiUrl, network: new Network({}) }, clock, ids)).unlistedRoles).toEqual(['team']);

  discord.ungroup(role, dana);
  clock.advance(61_000);
  t.expect(await platform.people.expand(ids)).toEqual([stranger.id]);

  discord.guild.listsMembers = true;
  t.expect(await platform.people.expand(ids)).toEqual([stranger.id, lee.id]);
  t.expect((await inspectApp(token, { apiUrl, network: new Network({}) }, clock, ids)).unlistedRoles).toEqual([]);
});
