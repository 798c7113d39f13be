import { pino } from 'pino';
import { test } from 'vitest';
import { BackgroundWork } from '../../../src/base/async.ts';
import { Sender } from '../../../src/rooms/outbox/sender.ts';
import { notice } from '../../../src/router/model/views.ts';
import { until } from '../../support/wait.ts';
import { connected, reply } from './harness.ts';

const HOUR = 3_600_000;
const progress = (text: string) => ({ kind: 'progress' as const, text });

test.for<[number, string, RegExp]>([
  [60003, 'webhooks', /requires 2FA.*account that owns the bot's application\."/],
  [60003, 'createWebhook', /requires 2FA.*account that owns the bot's application\."/],
  [30007, 'createWebhook', /Delete one of the channel's webhooks\."/],
  [30058, 'createWebhook', /Delete one of the server's webhooks\."/],
  [50013, 'webhooks', /Give the bot Manage Webhooks there\."/],
  [50024, 'webhooks', /Discord refused \(No\)\."/],
])('on %i from %s, replies go on without a webhook and the log has the true fix', async ([code, call, says], t) => {
  const { discord, clock, logs, show } = await connected(t);
  discord.fail(call, { error: 'No', code });
  for (const _ of [1, 2])
    t.expect(await show(reply('Hello'))).toMatchObject([{ name: 'Roomful', text: 'claude\nHello' }]);
  t.expect(logs.filter((line) => line.includes("under the bot's name"))).toEqual([t.expect.stringMatching(says)]);
  clock.advance(5 * 60_000);
  t.expect(await show(reply('Hello'))).toMatchObject([{ name: 'claude' }]);
});

test('a reply does not wait an hour for a webhook', async (t) => {
  const { discord, show } = await connected(t);
  discord.fail('createWebhook', 'throttle', { retryAfter: 3600 });
  t.expect(await show(reply('Hello'))).toMatchObject([{ name: 'Roomful', text: 'claude\nHello' }]);
});

test.for<[string, object, number[]]>([
  [
    'waited out',
    { kind: 'throttled', onlyHere: true },
    [20016, 20022, 20028, 20029, 30046, 40004, 40062, 110001, 130000],
  ],
  [
    'kept until the place opens',
    { kind: 'refused', placeClosed: true },
    [10004, 40002, 40333, 50009, 60003, 160006, 160007],
  ],
  ['given up', { kind: 'refused', placeClosed: false }, [20009, 50007, 50008, 200000, 240000, 400001]],
])('a post is %s', async ([, expected, codes], t) => {
  const { discord, show } = await connected(t);
  for (const code of codes) {
    discord.fail('post', { error: 'No', code });
    await t.expect(show(notice('a')), String(code)).rejects.toMatchObject(expected);
  }
});

/** A sender, and one message of the bot's in each of two channels. */
async function sending(t, options = {}) {
  const rig = await connected(t, options);
  const { discord, platform, clock, place } = rig;
  const log = pino({ enabled: false });
  const failures = [];
  const services = { clock, log, mask: (text) => text, feed: { emit: (event) => failures.push(event.kind) } };
  const sender = new Sender(platform, new BackgroundWork((error) => failures.push(error)), services);
  t.onTestFinished(() => sender.close());
  const other = { ...place, channel: discord.channels.second };
  const [[here], [there]] = [await rig.show(notice('here')), await rig.show(notice('there'), other)];
  return { ...rig, sender, failures, other, here: here.id, there: there.id };
}

test('too many edits of an old message pause that channel alone, and the last edit still lands', async (t) => {
  const { discord, clock, sender, failures, place, other, here, there } = await sending(t, { rateLimits: true });
  clock.advance(2 * HOUR);
  for (const text of ['1', '2', '3']) await sender.edit(place, here, () => notice(text));
  const last = sender.edit(place, here, () => notice('last'));
  await until(() => failures.length > 0);
  clock.advance(2000);

  await sender.edit(other, there, () => notice('card'));
  t.expect(await sender.editIfSpare(other, there, progress('elsewhere'))).toBe(true);
  t.expect(await sender.editIfSpare(place, here, progress('paused'))).toBe(false);
  t.expect(discord.messages(place.channel)).toMatchObject([{ text: '3' }]);
  clock.advance(20_000);
  await last;
  t.expect([discord.messages(place.channel)[0].text, failures]).toEqual(['last', ['throttled']]);
});

test('progress that is over an hour old is edited less often, which leaves room for the card', async (t) => {
  const { clock, sender, failures, place, here } = await sending(t, { rateLimits: true });
  const editsIn30Seconds = async () => {
    let edits = 0;
    for (let tick = 0; tick < 10; tick++, clock.advance(3100))
      edits += Number(await sender.editIfSpare(place, here, progress(`tick ${tick}`)));
    return edits;
  };
  t.expect(await editsIn30Seconds()).toBe(10);
  clock.advance(HOUR);
  t.expect(await editsIn30Seconds()).toBe(2);
  await sender.edit(place, here, () => notice('done'));
  t.expect(failures).toEqual([]);
});

test.for(['edit', 'remove', 'react'])("one channel's limit on %s does not hold up another", async (operation, t) => {
  const { discord, clock, sender, failures, place, other, here, there } = await sending(t);
  discord.fail(operation, 'throttle', { retryAfter: 600 });
  const held = sender[operation](place, here, () => notice('a'));
  await until(() => failures.length > 0);
  t.expect((await sender[operation](other, there, () => notice('b'))).refusal).toBeUndefined();
  t.expect(discord.calls(operation)).toHaveLength(2);
  clock.advance(601_000);
  await held;
  t.expect(discord.calls(operation)).toHaveLength(3);
});

test("a thread's slow mode does not hold up posts in its channel", async (t) => {
  const { discord, platform, clock, sender, failures, place, here } = await sending(t);
  const thread = await platform.openThread(place, here, 'Slow');
  discord.fail('post', 'throttle', { retryAfter: 600 });
  const held = sender.announce(thread, notice('in the thread'));
  await until(() => failures.length > 0);
  t.expect((await sender.announce(place, notice('beside it'))).message).toBeDefined();
  clock.advance(601_000);
  t.expect((await held).message).toBeDefined();
});
