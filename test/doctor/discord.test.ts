import { GatewayIntentBits, PermissionFlagsBits } from 'discord.js';
import { describe, test } from 'vitest';
import { CONNECT_WAIT_MS, EVENT_WAIT_MS } from '../../src/cli/commands/doctor/live/event-checks.ts';
import { INTENTS } from '../../src/platforms/discord/inbound/gateway.ts';
import { commandDefinitions } from '../../src/platforms/discord/inbound/slash-commands.ts';
import { inviteLink } from '../../src/platforms/discord/setup/token-and-permissions.ts';
import { startFakeDiscord } from '../support/fake-discord/fake-discord.ts';
import { BOT, CHANNELS } from '../support/fake-discord/guild.ts';
import { liveDoctor } from '../support/live-doctor.ts';
import { until } from '../support/wait.ts';

const invited = BigInt(new URL(inviteLink(BOT.id)).searchParams.get('permissions'));
/** Each permission of the invite link, as Discord's settings spell it. */
const PERMISSIONS = Object.entries(PermissionFlagsBits)
  .filter(([, bit]) => invited & bit)
  .map(([key, bit]) => ({ name: key.replace(/\B[A-Z]/g, ' $&').replace(' In ', ' in '), bit }));
/** The rows that fail without each permission. All but the first notice it by what Discord does. */
const FAIL = {
  'View Channel': ['channel'],
  'Send Messages': ['permissions', 'events', 'post'],
  'Read Message History': ['permissions', 'read back', 'reaction'],
  'Add Reactions': ['permissions', 'reaction'],
  'Manage Webhooks': ['permissions', 'agent name'],
  'Create Public Threads': ['permissions', 'thread'],
  'Send Messages in Threads': ['permissions', 'thread'],
  'Attach Files': ['permissions', 'file up'],
};
/** Only these have a switch in an application's settings. */
const PRIVILEGED = ['GuildMembers', 'GuildPresences', 'MessageContent'];
const TURN_OFF = { MessageContent: (chat) => chat.removeIntent() };

describe('doctor --live on Discord', () => {
  test('passes with one session, and names the thread that it may not delete', async (t) => {
    const { chat, run, click, clicks } = await liveDoctor(t, startFakeDiscord);
    chat.guild.commands = commandDefinitions();
    chat.guild.listsMembers = true;
    chat.say(chat.people.dana, CHANNELS.main, 'the launch is on Friday');
    const report = await run(CHANNELS.main, { ask: click });
    t.expect([clicks.map(chat.acked), chat.calls('acknowledge').length]).toEqual([[true], 1]);
    t.expect(report.checks.filter(({ status }) => status !== 'ok').map(({ name, status }) => [name, status])).toEqual([
      ['by a person', 'unchecked'],
      ['clean-up', 'warning'],
    ]);
    t.expect(report.row('commands')).toContain('"room", "end", "Ask the agents"');
    const thread = [...chat.guild.channels.values()].find(chat.guild.isThread);
    t.expect(report.row('clean-up')).toContain(`The empty thread ${thread.id} is archived`);
    t.expect(thread.thread_metadata.archived).toBe(true);
    t.expect(chat.messages(CHANNELS.main).map(({ text }) => text)).toEqual(['the launch is on Friday']);
    t.expect([chat.calls('createWebhook').length, chat.guild.webhooks]).toEqual([1, []]);
    t.expect([chat.gateway.state.identified, chat.calls('register')]).toEqual([1, []]);
    t.expect(JSON.stringify(report)).not.toMatch(/dana|Friday|Shop|not-a-real-token|hook-/i);
    t.expect(chat.violations).toEqual([]);
    await until(() => chat.sockets() === 0);
  });

  test.for(PERMISSIONS)('names the permission $name, and how to grant it', async ({ name, bit }, t) => {
    const { chat, run } = await liveDoctor(t, startFakeDiscord);
    chat.guild.granted &= ~bit;
    const { row, named } = await run();
    t.expect(named('failed')).toEqual(FAIL[name]);
    for (const each of FAIL[name]) t.expect(row(each)).toMatch(new RegExp(`${name}[. ].*Edit Channel > Permissions`));
    t.expect([chat.messages(CHANNELS.main), chat.guild.webhooks, chat.violations]).toEqual([[], [], []]);
  });

  test('goes by what the channel grants and denies, and deletes its thread where it may', async (t) => {
    const { chat, run } = await liveDoctor(t, startFakeDiscord);
    const { AddReactions, AttachFiles, ManageThreads } = PermissionFlagsBits;
    chat.deny('react');
    chat.guild.overwrite(CHANNELS.main, BOT.id, { allow: AddReactions | ManageThreads, deny: AttachFiles });
    const { row } = await run();
    t.expect(row('permissions')).toContain('the bot lacks Attach Files.');
    t.expect(row('clean-up')).toMatch(/^ok/);
    t.expect([...chat.guild.channels.values()].filter(chat.guild.isThread)).toEqual([]);
  });

  test.for(PRIVILEGED.filter((name) => INTENTS & GatewayIntentBits[name]))(
    'names the intent %s, and spends no session on it',
    async (intent, t) => {
      const { chat, run } = await liveDoctor(t, startFakeDiscord);
      TURN_OFF[intent](chat);
      const { row, named } = await run();
      t.expect(named('failed')).toEqual(['intent']);
      t.expect(row('intent')).toContain(`Turn on ${intent.replace(/\B[A-Z]/g, ' $&')} Intent`);
      t.expect(row('file down')).toMatch(/^ok/);
      t.expect(chat.connections()).toBe(0);
    },
  );

  test('names what else keeps commands, clicks or approvers away, and leaves the last sessions to the bot', async (t) => {
    const { chat, run } = await liveDoctor(t, startFakeDiscord);
    chat.guild.endpointUrl = 'https://example.com/interactions';
    chat.guild.commands = commandDefinitions().filter(({ name }) => name !== 'Ask the agents');
    chat.guild.sessionsLeft = 3;
    const config = { allow: [chat.group(chat.people.dana)] };
    const { row } = await run(CHANNELS.main, { config, running: ['discord'] });
    t.expect(row('endpoint')).toMatch(/^failed: .*Clear Interactions Endpoint URL/);
    t.expect(row('commands')).toMatch(/^failed: Not registered, or out of date: "Ask the agents"\./);
    t.expect(row('roles')).toMatch(/^warning: .*Turn on Server Members Intent/);
    t.expect(row('connection')).toMatch(/^unchecked: Discord allows the bot only 3 more/);
    t.expect(chat.connections()).toBe(0);
  });

  test('goes on without a connection that does not open, and where 2FA is required advises no permission', async (t) => {
    const { chat, clock, run } = await liveDoctor(t, startFakeDiscord);
    t.onTestFinished(chat.hold('login'));
    chat.fail('webhooks', { error: 'Two factor is required', code: 60003 }, { times: 10 });
    clock.skipsUpTo = CONNECT_WAIT_MS;
    const { row, named } = await run();
    t.expect(named('failed')).toEqual(['connection', 'agent name']);
    t.expect(row('connection')).toContain('blocks WebSockets');
    t.expect(row('events')).toMatch(/^unchecked/);
    t.expect(row('file down')).toMatch(/^ok/);
    t.expect(row('agent name')).toContain('This server requires 2FA');
    t.expect(row('agent name')).not.toContain('Manage Webhooks');
    t.expect(row('commands')).toMatch(/^unchecked: None is registered yet/);
  });

  test('fails when the gateway sends no message events', async (t) => {
    const { chat, clock, run, pressCtrlC } = await liveDoctor(t, startFakeDiscord);
    chat.gateway.emit = () => {};
    clock.skipsUpTo = EVENT_WAIT_MS;
    const { row, named } = await run(CHANNELS.main, { ask: pressCtrlC });
    t.expect(named('failed')).toEqual(['events']);
    t.expect(row('events')).toContain("the bot's own post, edit, deletion");
    t.expect(chat.messages(CHANNELS.main)).toEqual([]);
  });
});
