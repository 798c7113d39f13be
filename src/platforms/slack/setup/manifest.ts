import { COMMANDS } from '../../../router/commands/table.ts';

const CANNOT_LIST_MEMBERS =
  'an approver who has not written in a room is asked by direct message, even in its channel, and a link to another channel is not followed';
const CANNOT_LIST_GROUP = 'the members of a group message cannot be listed, to ping an approver or follow a link to it';
const NO_GROUP_MESSAGES = 'a group message cannot have a room (which also needs the event message.mpim)';

/** The `callback_id` of the message shortcut. */
export const ASK_SHORTCUT = 'ask_the_agents';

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

/** Scopes that an app from an earlier manifest lacks, each with what then happens. */
export const OPTIONAL_SCOPES = {
  'channels:read': CANNOT_LIST_MEMBERS,
  'groups:read': CANNOT_LIST_MEMBERS,
  'im:write': 'the first direct message to an approver after each start notifies them twice',
  'mpim:history': NO_GROUP_MESSAGES,
  'mpim:read': CANNOT_LIST_GROUP,
};

export function slackManifest(): object {
  return {
    display_information: { name: 'Roomful', description: 'A room where people and coding agents work together' },
    features: {
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      bot_user: { display_name: 'Roomful', always_online: true },
      shortcuts: [
        {
          name: 'Ask the agents',
          type: 'message',
          callback_id: ASK_SHORTCUT,
          description: 'Open a room of coding agents on this message',
        },
      ],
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
    oauth_config: { scopes: { bot: [...BOT_SCOPES, ...Object.keys(OPTIONAL_SCOPES)].sort() } },
    settings: {
      // With `app_mention` as well, a mention would arrive twice.
      event_subscriptions: { bot_events: ['message.channels', 'message.groups', 'message.im', 'message.mpim'] },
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
