import { FILE_METHODS } from './files.ts';
import { permalink, TEAM } from './sharing.ts';
import { BOT, CHANNELS, PEOPLE, Refusal, type Workspace } from './workspace.ts';

/** Fewer than asked for, as Slack is free to give. */
const PAGE = 100;
const CONTENT = 'channel text blocks parse link_names';
const RANGE = 'channel oldest latest inclusive limit cursor include_all_metadata';

/** The bot-token methods: the arguments each takes, its scope, its calls a minute, and what it does. */
export const METHODS = {
  ...FILE_METHODS,
  'auth.test': {
    takes: '',
    run: () => ({ user_id: BOT.id, bot_id: BOT.botId, user: BOT.name.toLowerCase(), team_id: TEAM.id, url: TEAM.url }),
  },
  'users.info': {
    takes: 'user',
    scope: 'users:read',
    perMinute: 100,
    run(slack: Workspace, { user }) {
      const person = slack.personOf(user);
      if (!person) throw new Refusal('user_not_found');
      const account = {
        team_id: TEAM.id,
        is_bot: 'botId' in person,
        is_restricted: false,
        ...slack.accounts.get(user),
      };
      const profile = { display_name: '', real_name: person.name };
      return { user: { id: user, name: person.name.toLowerCase(), profile, ...account } };
    },
  },
  'usergroups.users.list': {
    takes: 'usergroup',
    scope: 'usergroups:read',
    perMinute: 20,
    run(slack: Workspace, { usergroup }) {
      if (!slack.groups.has(usergroup)) throw new Refusal('no_such_subteam');
      return { users: slack.groups.get(usergroup) };
    },
  },
  'users.list': {
    takes: 'limit cursor',
    scope: 'users:read',
    perMinute: 20,
    run(_: Workspace, { cursor = '0' }) {
      const members = [{ id: 'USLACKBOT', name: 'Slackbot' }, BOT, ...Object.values(PEOPLE)].map((each) => ({
        id: each.id,
        name: each.name.toLowerCase(),
        real_name: each.name,
        is_bot: 'botId' in each,
      }));
      const end = Number(cursor) + 3;
      const next_cursor = end < members.length ? String(end) : '';
      return { members: members.slice(Number(cursor), end), response_metadata: { next_cursor } };
    },
  },
  'users.conversations': {
    takes: 'types exclude_archived limit cursor',
    perMinute: 50,
    run(slack: Workspace, { types, cursor = '0' }) {
      const kinds = types.split(',').map((type) => ({ public_channel: 'channels', private_channel: 'groups' })[type]);
      for (const kind of kinds) slack.need(`${kind}:read`);
      const all = Object.entries(CHANNELS)
        .filter(([, id]) => slack.joined.has(id) && kinds.includes(slack.kinds[id]))
        .map(([name, id]) => ({ id, name }));
      const end = Number(cursor) + 1;
      const next_cursor = end < all.length ? String(end) : '';
      return { channels: all.slice(Number(cursor), end), response_metadata: { next_cursor } };
    },
  },
  'chat.postMessage': {
    takes: `${CONTENT} thread_ts mrkdwn metadata username icon_url icon_emoji unfurl_links unfurl_media`,
    scope: 'chat:write',
    run(slack: Workspace, args) {
      const { text, blocks, thread_ts, metadata, username } = args;
      // Only this method takes a user's id for their conversation with the bot.
      const isUser = slack.personOf(args.channel) && !slack.takesNoDirect.has(args.channel);
      const channel = isUser ? slack.directWith(args.channel) : args.channel;
      const avatar = args.icon_emoji ?? args.icon_url;
      slack.enter(channel);
      if (username || avatar) slack.need('chat:write.customize');
      if (username?.length > 80) throw new Refusal('invalid_arguments', 'the name is over 80 characters');
      if (slack.refusedNames.has(username) || slack.refusedAvatars.has(avatar)) throw new Refusal('invalid_arguments');
      if (metadata && !(/^[\w-]+$/.test(metadata.event_type) && metadata.event_payload)) {
        throw new Refusal('invalid_metadata_format', 'metadata needs event_type and event_payload');
      }
      if (thread_ts) slack.lookUp(channel, thread_ts, 'thread_not_found');
      slack.admit(args);
      if (
        /https?:\/\//.test(JSON.stringify([text, blocks])) &&
        (args.unfurl_links !== 'false' || args.unfurl_media !== 'false')
      ) {
        slack.violations.push('Slack would fetch a link to unfurl it');
      }
      // A post under another name carries no user, which is what gets it past Bolt's own filter.
      const author = username ? { subtype: 'bot_message', username, avatar } : { user: BOT.id };
      const { raw } = slack.add(channel, { ...author, bot_id: BOT.botId, text, blocks, thread_ts, metadata });
      return { channel, ts: raw.ts };
    },
  },
  'chat.getPermalink': {
    takes: 'channel message_ts',
    run(slack: Workspace, { channel, message_ts }) {
      return { channel, permalink: permalink(channel, slack.lookUp(channel, message_ts, 'message_not_found').raw) };
    },
  },
  'chat.update': {
    takes: `${CONTENT} ts`,
    scope: 'chat:write',
    perMinute: 50,
    run(slack: Workspace, args) {
      const message = own(slack, args, 'cant_update_message');
      if (Buffer.byteLength(args.text ?? '') > 4000) throw new Refusal('msg_too_long', 'an edit takes 4,000 bytes');
      slack.admit({ parse: 'client', ...args });
      message.edits++;
      slack.change(message, {
        text: args.text,
        blocks: args.blocks ?? message.raw.blocks,
        username: undefined,
        avatar: undefined,
      });
      return { channel: args.channel, ts: args.ts };
    },
  },
  'chat.delete': {
    takes: 'channel ts',
    scope: 'chat:write',
    perMinute: 50,
    run(slack: Workspace, args) {
      slack.remove(own(slack, args, 'cant_delete_message'));
      return {};
    },
  },
  'chat.postEphemeral': {
    takes: `${CONTENT} user thread_ts`,
    scope: 'chat:write',
    perMinute: 100,
    run(slack: Workspace, args) {
      slack.enter(args.channel);
      if (!slack.personOf(args.user)) throw new Refusal('user_not_in_channel');
      slack.admit(args);
      return { message_ts: slack.privateReply(args.channel, args.user, args) };
    },
  },
  'views.open': {
    takes: 'trigger_id view',
    perMinute: 100,
    run(slack: Workspace, args) {
      const view = { ...JSON.parse(args.view), id: `V${slack.nextTs().replace('.', '')}` };
      const refusal = slack.modals.open(args.trigger_id, view);
      if (refusal) throw new Refusal(...refusal);
      return { view };
    },
  },
  'reactions.add': {
    takes: 'channel timestamp name',
    scope: 'reactions:write',
    perMinute: 50,
    run(slack: Workspace, { channel, timestamp, name }) {
      slack.enter(channel);
      const { reactions } = slack.lookUp(channel, timestamp);
      if (reactions.includes(name)) throw new Refusal('already_reacted');
      reactions.push(name);
      return {};
    },
  },
  'conversations.open': {
    takes: 'users',
    scope: 'im:write',
    perMinute: 50,
    run(slack: Workspace, { users }) {
      if (!slack.personOf(users)) throw new Refusal('user_not_found');
      if (slack.takesNoDirect.has(users)) throw new Refusal('user_disabled');
      return { channel: { id: slack.directWith(users) } };
    },
  },
  'conversations.info': {
    takes: 'channel',
    perMinute: 50,
    run(slack: Workspace, { channel }) {
      // A public channel can be looked up from outside it.
      const kind = slack.kinds[channel] === 'channels' ? 'channels' : slack.enter(channel);
      slack.need(`${kind}:read`);
      const is_member = slack.joined.has(channel);
      return {
        channel: {
          id: channel,
          is_private: kind !== 'channels',
          is_mpim: kind === 'mpim',
          is_member,
          context_team_id: TEAM.id,
        },
      };
    },
  },
  'conversations.members': {
    takes: 'channel limit cursor',
    perMinute: 100,
    run(slack: Workspace, { channel, limit = '100', cursor = '0' }) {
      slack.need(`${slack.enter(channel)}:read`);
      if (Number(limit) > 1000) throw new Refusal('invalid_limit', 'a page holds 1,000 at most');
      const members = [BOT, ...Object.values(PEOPLE)]
        .map(({ id }) => id)
        .filter((id) => !slack.excluded.has(`${channel}/${id}`));
      const end = Number(cursor) + 2;
      const next_cursor = end < members.length ? String(end) : '';
      return { members: members.slice(Number(cursor), end), response_metadata: { next_cursor } };
    },
  },
  'conversations.history': {
    takes: RANGE,
    perMinute: 50,
    run(slack: Workspace, args) {
      const top = within(slack, args).filter(
        (raw) => (raw.thread_ts ?? raw.ts) === raw.ts || raw.subtype === 'thread_broadcast',
      );
      return page(top.reverse(), args);
    },
  },
  'conversations.replies': {
    takes: `${RANGE} ts`,
    perMinute: 50,
    run(slack: Workspace, args) {
      const replies = within(slack, args).filter((raw) => raw.thread_ts === args.ts && raw.ts !== args.ts);
      // The first message is always listed, whatever the range.
      return page([listed(slack.lookUp(args.channel, args.ts, 'thread_not_found')), ...replies], args);
    },
  },
};

function own(slack: Workspace, { channel, ts }, code: string) {
  slack.enter(channel);
  const message = slack.lookUp(channel, ts);
  if (message.raw.bot_id !== BOT.botId) throw new Refusal(code, "the message is someone else's");
  return message;
}

/** A message as history lists it. */
function listed({ raw, reactions }) {
  return {
    ...raw,
    ...(raw.avatar && { icons: raw.avatar.startsWith(':') ? { emoji: raw.avatar } : { image_48: raw.avatar } }),
    ...(reactions.length > 0 && { reactions: reactions.map((name) => ({ name, count: 1, users: [BOT.id] })) }),
  };
}

function within(slack: Workspace, { channel, oldest = '0', latest = 'Infinity', inclusive = 'false' }) {
  slack.need(`${slack.enter(channel)}:history`);
  return slack.messages
    .filter((message) => message.channel === channel)
    .map(listed)
    .filter(({ ts }) =>
      ts === oldest || ts === latest
        ? inclusive === 'true'
        : Number(ts) > Number(oldest) && Number(ts) < Number(latest),
    );
}

function page(all, { cursor = '0', limit = '100', include_all_metadata }) {
  const end = Number(cursor) + Math.min(Number(limit), PAGE);
  const messages = all
    .slice(Number(cursor), end)
    .map((raw) =>
      raw.metadata && include_all_metadata !== 'true'
        ? { ...raw, metadata: { event_type: raw.metadata.event_type } }
        : raw,
    );
  return {
    messages,
    has_more: end < all.length,
    response_metadata: { next_cursor: end < all.length ? String(end) : '' },
  };
}
