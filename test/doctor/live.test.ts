import { describe, expect, test } from 'vitest';
import { CHECKS_MS } from '../../src/cli/commands/doctor/live/check-runner.ts';
import { parseChannel } from '../../src/cli/commands/doctor/live/parse-channel.ts';
import { startFakeDiscord } from '../support/fake-discord/fake-discord.ts';
import { startFakeSlack } from '../support/fake-slack/fake-slack.ts';
import { liveDoctor } from '../support/live-doctor.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

const SLACK = { platform: 'slack', id: 'C0123ABCDEF' };
const DISCORD = { platform: 'discord', id: '200000000000000001' };

test.for<[string, object]>([
  ['C0123ABCDEF', SLACK],
  [' <#C0123ABCDEF|general> ', SLACK],
  ['https://acme.slack.com/archives/C0123ABCDEF', SLACK],
  ['https://acme.enterprise.slack.com/archives/C0123ABCDEF/p1767225600000100', SLACK],
  ['https://app.slack.com/client/T0123/C0123ABCDEF', SLACK],
  ['200000000000000001', DISCORD],
  ['<#200000000000000001>', DISCORD],
  ['https://discord.com/channels/900000000000000001/200000000000000001', DISCORD],
  ['https://ptb.discord.com/channels/900000000000000001/200000000000000001/300000000000000001', DISCORD],
  ['#General', { name: 'general' }],
  ['2026', { name: '2026' }],
])('reads the channel %s', ([typed, choice]) => {
  expect(parseChannel(typed)).toEqual(choice);
});

test('refuses a link to a Slack thread, and what is no channel', () => {
  expect(() => parseChannel('https://acme.slack.com/archives/C0123ABCDEF/p1?thread_ts=1.2')).toThrow(
    /thread.*C0123ABCDEF/,
  );
  for (const typed of ['', '#', '@dana', 'two words', 'https://example.com/archives/C0123ABCDEF'])
    expect(() => parseChannel(typed), typed).toThrow(/takes a Slack or Discord channel's link/);
});

test('with both platforms, finds the one that has the channel, or says why there is none', async (t) => {
  const { chat: slack, run } = await liveDoctor(t, startFakeSlack);
  const discord = await startFakeDiscord();
  t.onTestFinished(() => discord.close());
  await t.expect(run(discord.channels.main)).rejects.toThrow(/a Discord channel, and no token is set.*DISCORD_TOKEN/);

  const { id: thread } = discord.say(discord.people.dana, discord.channels.main, 'a topic');
  discord.say(discord.people.dana, discord.channels.main, 'a reply', { thread });
  const refusal = async (channel: string) => {
    const { checks, named, row } = await run(channel, { env: discord.env });
    t.expect([named('failed'), checks.at(-1).status]).toEqual([['channel'], 'unchecked']);
    return row('channel');
  };
  for (const [channel, reason] of [
    ['#second', `Give a link, or an id: ${slack.channels.second} (slack), ${discord.channels.second} (discord)`],
    ['#mian', 'No channel of that name'],
    ['#forum', 'That is a forum'],
    [thread, `That is a thread. Give its channel, ${discord.channels.main}`],
    [discord.channels.direct, 'not a text channel'],
    [discord.channels.outside, 'lacks View Channel'],
    ['200000000000000042', 'Discord has no such channel'],
    [slack.channels.outside, 'not in that channel. Type /invite'],
    ['C0NOWHERE', 'no such channel'],
  ])
    t.expect(await refusal(channel)).toContain(reason);

  slack.removeScope('groups:read');
  t.expect(await refusal('#second')).toMatch(/\(discord\)\.\nSlack finds a channel by name only with groups:read/);
  t.expect(await refusal(slack.channels.outside)).toContain('not in that channel');
  t.expect([slack.calls('post'), discord.calls('post'), slack.violations]).toEqual([[], [], []]);
});

describe.for(PLATFORMS)('doctor --live on $platform', ({ platform, startFake }) => {
  const start = (t) => liveDoctor(t, startFake as typeof startFakeSlack);

  test('names a rejected token, and passes nothing', async (t) => {
    const { chat, run } = await start(t);
    chat.revoke('bot');
    const { named, row } = await run();
    t.expect(row('token')).toMatch(/^failed: \w+ rejected (?:SLACK_BOT|DISCORD)_TOKEN/);
    t.expect([named('ok'), named('unchecked')]).toEqual([[], ['the rest']]);
  });

  test('waits out a throttle, removes a post whose answer was lost, and names one that it cannot remove', async (t) => {
    const { chat, run } = await start(t);
    chat.fail('post', 'lost', { containing: 'second cell' });
    chat.fail('post', 'throttle', { containing: 'buttons', retryAfter: platform === 'slack' ? 1 : 0.01 });
    chat.fail('react', 'throttle', { retryAfter: 30 });
    const release = chat.hold('react');
    const running = run('#main');
    await until(() => chat.calls('react').length > 0);
    chat.fail('remove', { error: 'compliance_exports_prevent_deletion' });
    release();
    const { named, row } = await running;
    t.expect(named('failed')).toEqual(['agent name', 'clean-up']);
    t.expect(row('reaction')).toMatch(/^unchecked: .*slow down/);
    const left = chat.messages(chat.channels.main);
    t.expect(left).toHaveLength(1);
    t.expect(row('clean-up')).toMatch(new RegExp(`message ${left[0].id} .*was not removed: .*compliance_exports`));
  });

  test('after Ctrl-C also removes the file that was on its way', async (t) => {
    const { chat, run, interrupt } = await start(t);
    const release = chat.hold('upload');
    const running = run();
    await until(() => chat.calls('upload').length > 0);
    interrupt.abort();
    release();
    const { named, row } = await running;
    t.expect(named('failed')).toEqual([]);
    for (const name of ['file up', 'history']) t.expect(row(name)).toMatch(/^unchecked: The run was interrupted/);
    t.expect(chat.messages(chat.channels.main)).toEqual([]);
  });

  test('gives up on a call that hangs, and still cleans up', async (t) => {
    const { chat, clock, run } = await start(t);
    t.onTestFinished(chat.hold('react'));
    const running = run();
    await until(() => chat.calls('react').length > 0);
    clock.skipsUpTo = 3000;
    clock.advance(CHECKS_MS);
    const { named, row } = await running;
    t.expect(named('failed')).toEqual(['reaction']);
    t.expect(row('table')).toMatch(/^unchecked: The time was up/);
    t.expect(chat.messages(chat.channels.main)).toEqual([]);
  });
});

test('the built program passes beside a running bot, without its connection and without disturbing its room', async (t) => {
  const world = await startWorld(t, { config: { agents: { claude: {} } } });
  const { chat, clis, machine, main } = world;
  world.mention('hello');
  // The card and the reply, once the progress message has gone.
  await until(() => world.replies().length === 1 && world.posts().length === 2);
  const [before, pings] = [chat.messages(main).map(({ id }) => id), [...chat.pings]];
  // The fake takes a post too many for a fault, and the room has just spent part of the channel's burst.
  world.refillBursts();
  const { code, stdout } = await machine.run(['doctor', '--live', `https://acme.slack.com/archives/${main}`]);
  t.expect(stdout).toMatch(/^Roomful \d+\.\d+\.\d+, Node \d+.*, on slack\n/);
  t.expect(stdout).toMatch(/^\? connection +Not checked\. Roomful is running/m);
  t.expect(stdout).toMatch(/^✓ file down +the same bytes$[^]*^\d+ passed, 0 failed/m);
  t.expect([code, chat.connections(), clis.prompts('claude').length]).toEqual([0, 1, 1]);
  t.expect([chat.messages(main).map(({ id }) => id), chat.pings]).toEqual([before, pings]);

  world.mention('again');
  t.expect(await world.prompt('claude', 2)).not.toMatch(/Roomful check|second cell/);
});

test('on Discord, a running bot answers its commands alone and keeps its webhook', async (t) => {
  const world = await startWorld(t, { startFake: startFakeDiscord as never, config: { agents: { claude: {} } } });
  world.mention('hello');
  await until(() => world.replies().length > 0);
  const { chat, run, click } = await liveDoctor(t, async () => ({ ...world.chat, pings: [], close() {} }));
  const release = chat.hold('remove');
  const running = run(world.main, { running: ['discord'], ask: click });
  await until(() => chat.sockets() === 2);
  world.command('/room status');
  await world.privateReply(/workspace/i);
  release();
  const { named, row } = await running;
  t.expect([named('failed'), row('events'), row('commands')]).toEqual([
    [],
    t.expect.stringMatching(/^ok/),
    t.expect.stringMatching(/^ok/),
  ]);
  t.expect(row('click')).toMatch(/^unchecked: Roomful is running/);
  t.expect(chat.calls('acknowledge')).toHaveLength(1);
  t.expect([chat.calls('createWebhook').length, chat.calls('removeWebhook').length]).toEqual([1, 0]);
  t.expect(world.replies().map(({ name }) => name)).toEqual(['claude']);
});
