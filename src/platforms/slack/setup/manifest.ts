import { COMMANDS } from '../../../router/commands/table.ts';

export const BOT_SCOPES = [
  'channels:history',
  'chat:write',
  'chat:write.customize',
  'commands',
  'files:read',
  'files:write',
  'groups:history',
  'im:history',
  'reactions:write',
  'usergroups:read',
  'users:read',
];

export function slackManifest(): object {
  return {
    display_information: { name: 'Roomful', description: 'A room where people and coding agents work together' },
    features: {
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      bot_user: { display_name: 'Roomful', always_online: true },
      slash_commands: [
        {
          command: '/room',
          description: 'Open and run a room of coding agents',
          usage_hint: COMMANDS.map(({ name }) => name).join(' | '),
          should_escape: true,
        },
        ...COMMANDS.filter(({ name }) => name === 'end').map(({ name, summary }) => ({
          command: `/${name}`,
          description: summary,
          should_escape: true,
        })),
      ],
    },
    oauth_config: { scopes: { bot: BOT_SCOPES } },
    settings: {
      // With `app_mention` as well, a mention would arrive twice.
      event_subscriptions: { bot_events: ['message.channels', 'message.groups', 'message.im'] },
      interactivity: { is_enabled: true },
      socket_mode_enabled: true,
      token_rotation_enabled: false,
    },
  };
}

/** The link to Slack's page for a new app, with the manifest filled in. */
export function slackCreateLink(): string {
  return `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(slackManifest()))}`;
}
