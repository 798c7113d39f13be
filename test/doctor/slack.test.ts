import { pino } from 'pino';
import { describe, test } from 'vitest';
import { PLATFORM_LOADERS } from '../../src/bot/platforms.ts';
import { CLICK_WAIT_MS, EVENT_WAIT_MS } from '../../src/cli/commands/doctor/live/event-checks.ts';
import { OPTIONAL_SCOPES, slackManifest } from '../../src/platforms/slack/setup/manifest.ts';
import { socketModeOff } from '../../src/platforms/slack/setup/tokens.ts';
import { startFakeSlack } from '../support/fake-slack/fake-slack.ts';
import { CHANNELS } from '../support/fake-slack/workspace.ts';
import { liveDoctor } from '../support/live-doctor.ts';
import { until } from '../support/wait.ts';

const manifest = JSON.parse(JSON.stringify(slackManifest()));
const NEED_A_PERSON = ['other channels', 'commands', 'by a person'];
/** A scope or an event that is about one kind of conversation is tried in one of that kind. */
function channelFor(chat, name: string) {
  const kind = /\b(?:groups|im|mpim)\b/.exec(name)?.[0];
  return kind === 'im' ? CHANNELS.direct : chat.addChannel(kind);
}

/** The rows that notice each scope by what Slack does without it, beside the row that lists scopes. */
const ALSO_FAIL = {
  'channels:history': ['events', 'read back'],
  'groups:history': ['events', 'read back'],
  'im:history': ['events', 'read back'],
  'mpim:history': ['events', 'read back'],
  'chat:write': ['events', 'post'],
  'chat:write.customize': ['agent name'],
  'files:read': ['file down'],
  'files:write': ['file up'],
  'reactions:write': ['reaction'],
  'usergroups:read': ['groups'],
  'users:read': ['people'],
};

describe('doctor --live on Slack', () => {
  test('passes, says what it could not check, and leaves nothing behind', async (t) => {
    const { chat, run, click, clicks } = await liveDoctor(t, startFakeSlack);
    const { dana } = chat.people;
    chat.say(dana, CHANNELS.main, 'the launch is on Friday');
    const report = await run(CHANNELS.main, { config: { allow: [chat.group(dana)] }, ask: click });
    t.expect(clicks.map(chat.acked)).toEqual([true]);
    t.expect(report.checks.filter(({ status }) => status !== 'ok').map(({ name, status }) => [name, status])).toEqual(
      NEED_A_PERSON.map((name) => [name, 'unchecked']),
    );
    t.expect(chat.messages(CHANNELS.main).map(({ text }) => text)).toEqual(['the launch is on Friday']);
    t.expect([chat.calls('upload').length, chat.workspace.files.size]).toEqual([2, 0]);
    t.expect(JSON.stringify(report)).not.toMatch(/dana|Friday|xox|xapp|ticket/i);
    t.expect(chat.violations).toEqual([]);
    await until(() => chat.sockets() === 0);
  });

  test.for<string>(manifest.oauth_config.scopes.bot)('names the scope %s, and how to add it', async (scope, t) => {
    const { chat, clock, run } = await liveDoctor(t, startFakeSlack);
    if (scope.endsWith(':history')) clock.skipsUpTo = EVENT_WAIT_MS;
    chat.removeScope(scope);
    const channel = channelFor(chat, scope);
    const { row, named } = await run(channel, { config: { allow: [chat.group(chat.people.dana)] } });
    if (scope in OPTIONAL_SCOPES) {
      t.expect(row('optional scopes')).toMatch(new RegExp(`^warning: The app lacks ${scope}, .*App Manifest`));
      t.expect(named('failed')).toEqual(ALSO_FAIL[scope] ?? []);
    } else {
      t.expect(row('scopes')).toMatch(new RegExp(`^failed: The app lacks ${scope}, .*OAuth & Permissions`));
      t.expect(named('failed')).toEqual(['scopes', ...(ALSO_FAIL[scope] ?? [])]);
    }
    for (const name of named('failed')) t.expect(row(name)).toContain(scope);
    t.expect([chat.messages(channel), [...chat.workspace.files.values()].filter(({ shares }) => shares)]).toEqual([
      [],
      [],
    ]);
  });

  test.for<string>(manifest.settings.event_subscriptions.bot_events)('names the event %s', async (event, t) => {
    const { chat, clock, run, pressCtrlC } = await liveDoctor(t, startFakeSlack);
    clock.skipsUpTo = EVENT_WAIT_MS;
    const { event_subscriptions: subscriptions } = chat.workspace.manifest.settings;
    subscriptions.bot_events = subscriptions.bot_events.filter((each) => each !== event);
    const { row, named } = await run(channelFor(chat, event), { ask: pressCtrlC });
    t.expect(named('failed')).toEqual(['events']);
    t.expect(row('events')).toMatch(new RegExp(`Event Subscriptions.* subscribe the bot to ${event}\\. `));
  });

  test('notices that Socket Mode is off, and then posts that went out without their avatar and blocks', async (t) => {
    const { chat, run } = await liveDoctor(t, startFakeSlack);
    chat.turnOffSocketMode();
    chat.refuseAvatar(':four_leaf_clover:');
    chat.refuseBlocks('markdown');
    chat.refuseBlocks('actions');
    const { row, named } = await run();
    t.expect(named('failed')).toEqual(['socket mode', 'table', 'buttons']);
    t.expect(row('socket mode')).toMatch(/Socket Mode is off.*Turn it on/);
    t.expect(named('unchecked')).toEqual(t.expect.arrayContaining(['connection', 'events']));
    t.expect(row('agent name')).toMatch(/^warning: .*no avatar/);
    t.expect(row('file down')).toMatch(/^ok/);
  });

  test('with Socket Mode off, plain doctor fails too, and the bot warns but takes whatever events come', async (t) => {
    const { chat, clock } = await liveDoctor(t, startFakeSlack);
    chat.turnOffSocketMode();
    const loader = PLATFORM_LOADERS.slack({ variables: chat.env } as never);
    t.expect((await loader.check()).at(-1)).toMatchObject({ status: 'failed', detail: socketModeOff().message });

    const [warnings, heard] = [[], []];
    const log = pino({ level: 'warn' }, { write: (line) => void warnings.push(JSON.parse(line).msg) });
    const platform = await loader.create(clock, log);
    t.onTestFinished(() => platform.close());
    await platform.connect({ connected() {}, message: async ({ text }) => void heard.push(text) } as never);
    t.expect(warnings).toEqual([socketModeOff().message]);
    chat.workspace.manifest.settings.socket_mode_enabled = true;
    chat.say(chat.people.dana, CHANNELS.main, 'hello');
    t.expect(await until(() => heard[0])).toBe('hello');
  });

  test.for([
    ['message_limit_exceeded', /more messages than its plan allows/],
    ['restricted_action', /restricted_action.*Have an admin allow this/],
    ['ratelimited', /slow down.*again in a minute/],
  ] as const)('fails when no post gets through for %s', async ([error, says], t) => {
    const { chat, run } = await liveDoctor(t, startFakeSlack);
    chat.fail('post', error === 'ratelimited' ? 'throttle' : { error }, { times: 2, retryAfter: 30 });
    const { row, named } = await run();
    t.expect(named('failed')).toContain('post');
    t.expect(row('post')).toMatch(says);
  });

  test('names Interactivity when the wait for a click ends with none', async (t) => {
    const { chat, clock, run, interrupt } = await liveDoctor(t, startFakeSlack);
    const release = chat.hold('react');
    const ask = () => {
      setImmediate(() => clock.advance(CLICK_WAIT_MS));
      return new Promise<void>(() => {});
    };
    const running = run(CHANNELS.main, { ask });
    await until(() => chat.calls('react').length > 0);
    interrupt.abort();
    release();
    const { row, named } = await running;
    t.expect(row('click')).toMatch(/^unchecked: No click came\. If you did click: Turn on Interactivity/);
    t.expect([named('failed'), chat.messages(CHANNELS.main)]).toEqual([[], []]);
  });

  test("leaves at once when another program has the app's connection", async (t) => {
    const { chat, run, click } = await liveDoctor(t, startFakeSlack);
    chat.addRival();
    const release = chat.hold('post');
    const running = run(CHANNELS.main, { ask: click });
    await until(() => chat.calls('post').length > 0 && chat.sockets() === 0);
    release();
    const { row, named } = await running;
    t.expect(row('connection')).toMatch(/^unchecked: Another program is connected.*stop whatever/);
    t.expect(row('click')).toMatch(/^unchecked: It needs the connection/);
    t.expect(named('failed')).toEqual([]);
  });

  test("acknowledges no person's message, and does not blame the app when a bot starts meanwhile", async (t) => {
    const { chat, clock, run, pressCtrlC } = await liveDoctor(t, startFakeSlack);
    const release = chat.hold('remove');
    const running = run(CHANNELS.main, { ask: pressCtrlC });
    await until(() => chat.calls('remove').length > 0);
    const said = chat.say(chat.people.dana, CHANNELS.main, `${chat.mention()} are you there?`);
    // The bot's connection gets the deletion.
    chat.addRival();
    chat.workspace.manifest.settings.event_subscriptions.bot_events = [];
    clock.skipsUpTo = EVENT_WAIT_MS;
    release();
    const { row, named } = await running;
    t.expect(row('events')).toMatch(/^unchecked: Another program/);
    t.expect(named('failed')).toEqual([]);
    t.expect(chat.acked(said)).toBe(false);
  });
});
