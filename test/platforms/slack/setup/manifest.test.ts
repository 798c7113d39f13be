import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { webApi } from '@slack/bolt';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { slackCreateLink, slackManifest } from '../../../../src/platforms/slack/setup/manifest.ts';
import { COMMANDS } from '../../../../src/router/commands/table.ts';

const SOURCE = join(import.meta.dirname, '../../../../src/platforms/slack');
const HISTORY = ['channels:history', 'groups:history', 'im:history', 'mpim:history'];

/** The bot scopes that each method needs, as the adapter calls it. */
const SCOPES = {
  'apps.connections.open': [],
  'auth.test': [],
  'chat.delete': ['chat:write'],
  'chat.getPermalink': [],
  'chat.postEphemeral': ['chat:write'],
  'chat.postMessage': ['chat:write', 'chat:write.customize'],
  'chat.update': ['chat:write'],
  'conversations.history': HISTORY,
  'conversations.info': ['channels:read', 'groups:read', 'mpim:read'],
  'conversations.members': ['channels:read', 'groups:read', 'mpim:read'],
  'conversations.open': ['im:write'],
  'conversations.replies': HISTORY,
  'files.completeUploadExternal': ['files:write'],
  'files.delete': ['files:write'],
  'files.getUploadURLExternal': ['files:write'],
  'files.info': ['files:read'],
  'reactions.add': ['reactions:write'],
  'usergroups.users.list': ['usergroups:read'],
  'users.conversations': ['channels:read', 'groups:read'],
  'users.info': ['users:read'],
  'users.list': ['users:read'],
  'views.open': [],
};

/** The manifest as Slack receives it from the link. */
const link = new URL(slackCreateLink());
const manifest = JSON.parse(link.searchParams.get('manifest_json'));

/** Each dotted name in the adapter's source that is a method of Slack's client. */
function calledMethods(): Set<string> {
  const client = new webApi.WebClient();
  const isMethod = (name: string) => typeof name.split('.').reduce((at, key) => at?.[key], client) === 'function';
  const names = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => readFileSync(join(SOURCE, file), 'utf8').match(/\w+(?:\.\w+)+(?=[('])/g) ?? []);
  return new Set(
    names.map((name) => name.replace(/^client\./, '')).filter((name) => name.includes('.') && isMethod(name)),
  );
}

test("the create link opens Slack's page for a new app, and carries the whole manifest", () => {
  expect(link.origin + link.pathname).toBe('https://api.slack.com/apps');
  expect(link.searchParams.get('new_app')).toBe('1');
  expect(manifest).toEqual(slackManifest());
});

test('the manifest asks for the scopes of the methods that the adapter calls, and for no others', () => {
  expect(calledMethods()).toEqual(new Set(Object.keys(SCOPES)));
  expect(new Set(manifest.oauth_config.scopes.bot)).toEqual(new Set(['commands', ...Object.values(SCOPES).flat()]));
});

test('messages of channels, private channels, direct and group messages arrive once, over the socket, and so do clicks', () => {
  expect(manifest.settings).toEqual({
    event_subscriptions: { bot_events: ['message.channels', 'message.groups', 'message.im', 'message.mpim'] },
    interactivity: { is_enabled: true },
    socket_mode_enabled: true,
    token_rotation_enabled: false,
  });
  expect(manifest.features.app_home).toEqual({ messages_tab_enabled: true, messages_tab_read_only_enabled: false });
});

test('/room hints at every command, and both it and /end send mentions as the tags that the adapter parses', () => {
  const commands = manifest.features.slash_commands;
  expect(commands).toMatchObject([
    { command: '/room', should_escape: true },
    { command: '/end', should_escape: true },
  ]);
  expect(commands[0].usage_hint.split(' | ')).toEqual(COMMANDS.map(({ name }) => name));
});

const schema = process.env.SLACK_MANIFEST_SCHEMA;
test.skipIf(!schema)("the manifest passes Slack's schema, which SLACK_MANIFEST_SCHEMA names", () => {
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const check = ajv.compile(JSON.parse(readFileSync(schema, 'utf8')));
  check(manifest);
  expect(check.errors).toBeNull();
  expect(check({ ...manifest, unknown: true })).toBe(false);
});
