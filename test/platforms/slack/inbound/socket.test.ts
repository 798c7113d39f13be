import { describe, expect } from 'vitest';
import { SetupError } from '../../../../src/base/errors.ts';
import { notice } from '../../../../src/router/model/views.ts';
import { until } from '../../../support/wait.ts';
import { reply, test } from '../harness.ts';

const warnings = (logs) => logs.filter(({ level }) => level >= 40).map(({ msg }) => msg);

describe.concurrent('the connection', () => {
  test('a dead socket is noticed and replaced, while a quiet one is left alone', async ({ live }) => {
    const { slack, platform, create, inbox, got, logs, clock, dana, main } = live;
    slack.silenceSocket();
    // This one is quiet for as long as it takes to notice the other.
    const quiet = create();
    await quiet.connect(inbox);
    const release = slack.hold('connect');
    await until(() => !platform.healthy());
    expect(warnings(logs).at(-1)).toContain('heartbeat');
    clock.advance(3_600_000);
    expect(quiet.healthy()).toBe(true);
    expect(slack.connections()).toBe(2);
    await quiet.close();

    release();
    await until(() => platform.healthy() && slack.sockets() === 1);
    slack.say(dana, main, 'back');
    await until(() => got.messages.length === 1);
  });

  test('many reconnects leave one socket, and each is announced', async ({ live }) => {
    const { slack, platform, got, clock, dana, main } = live;
    for (let count = 1; count <= 12; count++) {
      clock.advance(60_000);
      if (count % 3 === 0) slack.dropSocket();
      else for (const reason of ['warning', 'refresh_requested']) slack.disconnect(reason);
      await until(() => got.order.length === count + 1);
    }
    slack.say(dana, main, 'still here');
    await until(() => got.messages.length === 1);
    expect(slack.sockets()).toBe(1);
    expect(slack.connections()).toBe(13);
    expect(platform.healthy()).toBe(true);
  });

  test('failures while reconnecting are waited out', async ({ live: { slack, platform, clock } }) => {
    for (const fault of ['lost', 'crash', 'throttle', { error: 'internal_error' }] as const)
      slack.fail('connect', fault);
    slack.dropSocket();
    await until(() => {
      if (slack.calls('connect').length < 6) clock.advance(1000);
      return slack.connections() === 2 && platform.healthy();
    });
    expect(slack.calls('connect')).toHaveLength(6);
  });

  test('closing while reconnecting leaves no socket or timer', async ({ live: { slack, platform, clock } }) => {
    slack.fail('connect', 'throttle', { retryAfter: 60 });
    slack.dropSocket();
    await until(() => slack.calls('connect').length === 2 && clock.pending === 1);
    await platform.close();
    expect(clock.pending).toBe(0);
    expect(slack.sockets()).toBe(0);
    expect(platform.healthy()).toBe(false);
  });

  test('closing gives up a request that Slack has not answered', async ({ live: { slack, platform, place } }) => {
    slack.hold('post');
    const posting = platform.post(place, notice('hi'), 'id').catch((error) => error);
    await until(() => slack.calls('post').length === 1);
    await platform.close();
    expect(await posting).toMatchObject({ kind: 'unclear' });
    await until(() => slack.sockets() === 0);
  });

  test('another connection to the app is warned of', async ({ rig: { slack, platform, inbox, logs } }) => {
    slack.addRival();
    await platform.connect(inbox);
    expect(warnings(logs)).toEqual([expect.stringContaining('has 2 connections')]);
  });

  test('logs hold no token, and no message text above debug level', async ({ live }) => {
    const { slack, got, logs, show, dana, main } = live;
    slack.say(dana, main, `private words ${slack.env.SLACK_APP_TOKEN}`);
    await until(() => got.messages.length === 1);
    slack.fail('post', 'lost');
    await expect(show(reply('private words'))).rejects.toThrow('Slack did not answer');
    expect(JSON.stringify(logs)).toContain('private words');
    expect(JSON.stringify(logs)).not.toMatch(/xoxb-|xapp-/);
    expect(JSON.stringify(logs.filter(({ level }) => level > 20))).not.toContain('private words');
  });
});

describe('a wrong set-up', () => {
  test.for([
    [{ botToken: 'xapp-1', appToken: 'xoxb-1' }, /are swapped/],
    [{ botToken: 'xoxp-1' }, /SLACK_BOT_TOKEN is not a bot token.*OAuth & Permissions/],
    [{ appToken: 'secret' }, /SLACK_APP_TOKEN is not an app-level token.*connections:write/],
    [{ botToken: 'xoxb-wrong' }, /rejected SLACK_BOT_TOKEN \(invalid_auth\)/],
    [{ appToken: 'xapp-wrong' }, /rejected SLACK_APP_TOKEN \(invalid_auth\)/],
    [{ apiUrl: 'slack' }, /SLACK_API_URL is not/],
  ] as const)('%j names the fix and is not retried', async ([options, fix], { rig }) => {
    const error = await rig
      .create(options)
      .connect(rig.inbox)
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(fix);
    expect(rig.slack.requests.length).toBeLessThanOrEqual(2);
    expect([rig.clock.pending, rig.got.failures, warnings(rig.logs)]).toEqual([0, [], []]);
  });

  test('missing scopes are all named', async ({ rig: { slack, platform, inbox } }) => {
    slack.removeScope('users:read');
    slack.removeScope('im:history');
    await expect(platform.connect(inbox)).rejects.toThrow(/im:history, users:read\. .*reinstall/);
  });

  test('a brief outage at the start is ridden out', async ({ rig: { slack, platform, inbox } }) => {
    slack.fail('login', 'crash');
    await platform.connect(inbox);
    expect(platform.healthy()).toBe(true);
  });

  test('a revoked app token ends the connection for good', async ({ live: { slack, got, clock } }) => {
    slack.revoke('app');
    slack.dropSocket();
    expect((await until(() => got.failures[0])).message).toContain('SLACK_APP_TOKEN (token_revoked)');
    expect([slack.calls('connect').length, clock.pending]).toEqual([2, 0]);
  });

  test('a revoked bot token is reported once, and the post stays owed', async ({ live }) => {
    const { slack, platform, got, show } = live;
    slack.revoke('bot');
    await expect(show(reply('one'))).rejects.toMatchObject({ kind: 'throttled' });
    await expect(show(reply('two'))).rejects.not.toMatchObject({ kind: 'refused' });
    expect(got.failures).toEqual([expect.any(SetupError)]);
    expect(platform.healthy()).toBe(false);
  });

  test('turning Socket Mode off says how to turn it on', async ({ live: { slack, got } }) => {
    slack.disconnect('link_disabled');
    expect((await until(() => got.failures[0])).message).toContain('Socket Mode is off');
  });
});
