import { randomUUID } from 'node:crypto';
import { checkCommands, malformed, pingsOf, Refusal } from './content.ts';
import { BOT, GUILD, type Guild, PEOPLE } from './guild.ts';

const EPHEMERAL = 64;

function sizeOf({ name, description = '', value = '', options = [], choices = [] }) {
  return [...options, ...choices].reduce((sum, each) => sum + sizeOf(each), `${name}${description}${value}`.length);
}

function interactionOf(guild: Guild, token: string) {
  const interaction = guild.interactions.get(token);
  if (!interaction || guild.clock.now() - interaction.at > 15 * 60_000)
    throw new Refusal(401, 50027, 'Invalid Webhook Token');
  if (!interaction.acked) throw new Refusal(404, 10015, 'Unknown Webhook', 'the interaction was not acknowledged');
  return interaction;
}

function answerPrivately(guild: Guild, interaction, body) {
  const raw = { id: guild.nextId(), channel_id: interaction.channel, author: guild.user(BOT), ...guild.admit(body) };
  guild.ephemeral.push({ raw, reactions: [], edits: 0, person: interaction.person });
  interaction.thinking = false;
  return raw;
}

function ownMessage(guild: Guild, channel: string, id: string) {
  guild.enter(channel);
  const message = guild.lookUp(channel, id);
  if (message.raw.author.id !== BOT.id) throw new Refusal(403, 50005, 'Not your message', 'someone else wrote it');
  return message;
}

function postAsBot(guild: Guild, [id], { body, files }) {
  const channel = guild.enter(id, 'send', ...(files.length > 0 ? (['attach'] as const) : []));
  if (channel.type === 15) throw new Refusal(400, 50008, 'Cannot send messages in a non-text channel', 'it is a forum');
  if (guild.takesNoDirect.has(channel.recipients?.[0].id))
    throw new Refusal(403, 50007, 'Cannot send messages to this user');
  for (const person of pingsOf(body)) {
    if (channel.type === 12 && !guild.threadMembers.has(`${id}/${person}`))
      throw malformed('a mention would add someone to a private thread');
    if (guild.excluded.has(`${guild.isThread(channel) ? channel.parent_id : id}/${person}`))
      throw malformed('a mention of someone who cannot view the channel notifies nobody');
  }
  const now = guild.clock.now();
  const first =
    body.enforce_nonce && guild.messages.find(({ nonce, at }) => nonce === body.nonce && now - at < 120_000);
  if (first) return first.raw;
  guild.reopen(id);
  const message = guild.add(id, { author: guild.user(BOT), ...guild.admit(body, files) });
  return Object.assign(message, { nonce: body.nonce, at: now }).raw;
}

function postAsWebhook(guild: Guild, [id, token], { body, files, query }) {
  const webhook = guild.webhooks.find((each) => each.id === id && each.token === token);
  if (!webhook) throw new Refusal(404, 10015, 'Unknown Webhook');
  const { username = webhook.name, avatar_url: avatar } = body;
  if (username.length === 0 || username.length > 80) throw malformed('the name has the wrong length');
  if (/clyde|discord|[@#:]|```|^(?:everyone|here)$/i.test(username) || guild.refusedNames.has(username))
    throw malformed();
  if (guild.refusedAvatars.has(avatar)) throw malformed();
  const channel = guild.channels.get(query.thread_id ?? webhook.channel_id);
  if (query.thread_id && channel?.parent_id !== webhook.channel_id) throw new Refusal(400, 10003, 'Unknown Channel');
  if (channel.type === 15) throw new Refusal(400, 220001, 'A thread is needed', 'it is a forum');
  guild.reopen(channel.id);
  const author = { id, username, bot: true, avatar: avatar ? 'a1b2c3' : null };
  const fields = { author, webhook_id: id, application_id: webhook.application_id, ...guild.admit(body, files) };
  const { raw } = Object.assign(guild.add(channel.id, fields), { avatar });
  return query.wait === 'true' ? raw : undefined;
}

function callBack(guild: Guild, [, token], { body }) {
  const interaction = guild.interactions.get(token);
  if (!interaction) throw new Refusal(404, 10062, 'Unknown interaction');
  if (interaction.acked) throw new Refusal(400, 40060, 'Already acknowledged', 'it was acknowledged twice');
  if (body.type === 9) guild.modals.open(interaction, body.data);
  else if (body.type !== { 2: 5, 3: 6, 4: 8, 5: 6 }[interaction.type])
    throw malformed(`type ${body.type} does not fit`);
  if (body.type === 5 && !(body.data?.flags & EPHEMERAL)) throw malformed('everyone would see the answer');
  const choices = body.data?.choices ?? [];
  if (choices.length > 25 || choices.some(({ name }) => !name || name.length > 100)) throw malformed('bad choices');
  Object.assign(interaction, { acked: true, thinking: body.type === 5, choices });
}

/** `path` is as in Discord's OpenAPI file. `open` routes carry their own token and must not get the bot's. */
export const ROUTES = [
  {
    name: 'login',
    path: 'GET /gateway/bot',
    run: (guild: Guild) => ({
      url: guild.origin.replace('http', 'ws'),
      shards: 1,
      session_start_limit: { total: 1000, remaining: guild.sessionsLeft, reset_after: 3_600_000, max_concurrency: 1 },
    }),
  },
  {
    name: 'application',
    path: 'GET /applications/@me',
    run: (guild: Guild) => ({
      id: BOT.id,
      name: BOT.name,
      flags: (guild.gateway.state.contentAllowed ? 1 << 19 : 0) | (guild.listsMembers ? 1 << 15 : 0),
      owner: guild.user(PEOPLE.dana),
      team: null,
      interactions_endpoint_url: guild.endpointUrl,
    }),
  },
  {
    name: 'servers',
    path: 'GET /users/@me/guilds',
    run: (guild: Guild) => (guild.joined ? [{ id: GUILD, name: 'Shop', permissions: String(guild.granted) }] : []),
  },
  {
    name: 'register',
    path: 'PUT /applications/{application_id}/commands',
    run(guild: Guild, [application], { body }) {
      if (application !== BOT.id) throw new Refusal(403, 20012, 'Not authorized', 'it is another application');
      checkCommands(body);
      if (body.some((command) => sizeOf(command) > 8000)) throw malformed('a command has over 8,000 characters');
      guild.commands = body;
      return body;
    },
  },
  { name: 'commands', path: 'GET /applications/{application_id}/commands', run: (guild: Guild) => guild.commands },
  { name: 'channels', path: 'GET /guilds/{guild_id}/channels', run: (guild: Guild) => guild.announcement().channels },
  {
    name: 'removeThread',
    path: 'DELETE /channels/{channel_id}',
    run(guild: Guild, [id]) {
      const thread = guild.enter(id, 'manageThreads');
      if (!guild.isThread(thread)) throw malformed('the bot may only delete a thread');
      guild.messages = guild.messages.filter(({ raw }) => raw.channel_id !== id);
      guild.channels.delete(id);
      return thread;
    },
  },
  { name: 'channel', path: 'GET /channels/{channel_id}', run: (guild: Guild, [id]) => guild.enter(id) },
  {
    name: 'unarchive',
    path: 'PATCH /channels/{channel_id}',
    run(guild: Guild, [id], { body }) {
      if (JSON.stringify(body) === '{"archived":true}') {
        const thread = guild.enter(id);
        if (thread.owner_id !== BOT.id) throw malformed('the bot may only archive a thread that it started');
        return Object.assign(thread, { thread_metadata: { archived: true } });
      }
      if (JSON.stringify(body) !== '{"archived":false}') throw malformed('the bot may only reopen a thread');
      guild.reopen(guild.enter(id, 'send').id);
      return guild.channels.get(id);
    },
  },
  {
    name: 'history',
    path: 'GET /channels/{channel_id}/messages',
    run(guild: Guild, [id], { query: { before, limit = 50, ...others } }) {
      if (limit > 100 || Object.keys(others).length > 0) throw malformed('the query is wrong');
      if (guild.enter(id, 'history').type === 15) throw new Refusal(400, 50008, 'Not a text channel', 'it is a forum');
      const all = guild.messages.map(({ raw }) => raw).filter((raw) => raw.channel_id === id);
      return all
        .filter((raw) => !before || BigInt(raw.id) < BigInt(before))
        .slice(-limit)
        .reverse();
    },
  },
  {
    name: 'message',
    path: 'GET /channels/{channel_id}/messages/{message_id}',
    run(guild: Guild, [channel, id]) {
      const { raw, reactions } = guild.lookUp(guild.enter(channel, 'history').id, id);
      return { ...raw, reactions: reactions.map((name) => ({ emoji: { id: null, name }, count: 1, me: true })) };
    },
  },
  { name: 'post', path: 'POST /channels/{channel_id}/messages', run: postAsBot },
  {
    name: 'edit',
    path: 'PATCH /channels/{channel_id}/messages/{message_id}',
    run(guild: Guild, [channel, id], { body }) {
      const message = ownMessage(guild, channel, id);
      if (guild.channels.get(channel).thread_metadata?.archived) throw new Refusal(400, 50083, 'Thread is archived');
      const { components, flags } = message.raw;
      guild.change(message, guild.admit({ components, flags, ...body }));
      return message.raw;
    },
  },
  {
    name: 'remove',
    path: 'DELETE /channels/{channel_id}/messages/{message_id}',
    run: (guild: Guild, [channel, id]) => guild.remove(ownMessage(guild, channel, id)),
  },
  {
    name: 'react',
    path: 'PUT /channels/{channel_id}/messages/{message_id}/reactions/{emoji_name}/@me',
    run(guild: Guild, [channel, id, emoji]) {
      guild.enter(channel, 'react', 'history');
      if (!/^\p{Emoji_Presentation}$/u.test(emoji)) throw new Refusal(400, 10014, 'Unknown Emoji', `it is ${emoji}`);
      const message = guild.lookUp(channel, id);
      message.reactions = [...new Set([...message.reactions, emoji])];
    },
  },
  {
    name: 'thread',
    path: 'POST /channels/{channel_id}/messages/{message_id}/threads',
    run(guild: Guild, [channel, id], { body: { name } }) {
      if (guild.enter(channel, 'threads').type !== 0) throw new Refusal(400, 50024, 'Wrong channel type', 'no threads');
      if (!name.trim() || name.length > 100) throw malformed("the thread's name has the wrong length");
      if (guild.channels.has(id)) throw new Refusal(400, 160004, 'A thread has already been created for this message');
      return Object.assign(guild.startThread(channel, id, name), { owner_id: BOT.id });
    },
  },
  {
    name: 'forumPost',
    path: 'POST /channels/{channel_id}/threads',
    run(guild: Guild, [forum], { body: { name, message } }) {
      if (guild.enter(forum, 'send').type !== 15) throw malformed('the bot may start a bare thread only in a forum');
      if (!name.trim() || name.length > 100) throw malformed("the post's name has the wrong length");
      const post = Object.assign(guild.startThread(forum, guild.nextId(), name), { owner_id: BOT.id });
      guild.add(post.id, { id: post.id, author: guild.user(BOT), ...guild.admit(message) });
      return post;
    },
  },
  {
    name: 'webhooks',
    path: 'GET /channels/{channel_id}/webhooks',
    run(guild: Guild, [id]) {
      if (![0, 15].includes(guild.enter(id, 'webhooks').type)) throw malformed('that channel has no webhooks');
      return guild.webhooks.filter(({ channel_id }) => channel_id === id);
    },
  },
  {
    name: 'createWebhook',
    path: 'POST /channels/{channel_id}/webhooks',
    run(guild: Guild, [id], { body: { name } }) {
      guild.enter(id, 'webhooks');
      if (guild.webhooks.filter(({ channel_id }) => channel_id === id).length >= 15)
        throw new Refusal(400, 30007, 'Maximum number of webhooks reached (15)');
      guild.webhooks.push({
        id: guild.nextId(),
        token: `hook-${randomUUID()}`,
        name,
        channel_id: id,
        application_id: BOT.id,
      });
      return guild.webhooks.at(-1);
    },
  },
  {
    name: 'removeWebhook',
    path: 'DELETE /webhooks/{webhook_id}',
    run(guild: Guild, [id]) {
      const webhook = guild.webhooks.find((each) => each.id === id);
      if (!webhook) throw new Refusal(404, 10015, 'Unknown Webhook');
      guild.enter(webhook.channel_id, 'webhooks');
      guild.webhooks.splice(guild.webhooks.indexOf(webhook), 1);
    },
  },
  {
    name: 'respond',
    path: 'POST /webhooks/{webhook_id}/{webhook_token}',
    open: true,
    when: ([id]) => id === BOT.id,
    run(guild: Guild, [, token], { body }) {
      if (!(body.flags & EPHEMERAL)) throw malformed('everyone would see the answer');
      return answerPrivately(guild, interactionOf(guild, token), body);
    },
  },
  { name: 'post', path: 'POST /webhooks/{webhook_id}/{webhook_token}', open: true, run: postAsWebhook },
  {
    name: 'respond',
    path: 'PATCH /webhooks/{webhook_id}/{webhook_token}/messages/@original',
    open: true,
    run(guild: Guild, [, token], { body }) {
      const interaction = interactionOf(guild, token);
      if (!interaction.thinking) throw malformed('it would replace an answer or the clicked message');
      return answerPrivately(guild, interaction, body);
    },
  },
  {
    name: 'dismiss',
    path: 'DELETE /webhooks/{webhook_id}/{webhook_token}/messages/@original',
    open: true,
    run(guild: Guild, [, token]) {
      const interaction = interactionOf(guild, token);
      if (!interaction.thinking) throw malformed('it would remove an answer or the clicked message');
      interaction.thinking = false;
    },
  },
  {
    name: 'remove',
    path: 'DELETE /webhooks/{webhook_id}/{webhook_token}/messages/{message_id}',
    open: true,
    run(guild: Guild, [id, token, message], { query }) {
      const webhook = guild.webhooks.find((each) => each.id === id && each.token === token);
      if (!webhook) throw new Refusal(404, 10015, 'Unknown Webhook');
      const found = guild.lookUp(query.thread_id ?? webhook.channel_id, message);
      if (found.raw.webhook_id !== id) throw new Refusal(404, 10008, 'Unknown Message');
      guild.remove(found);
    },
  },
  {
    name: 'acknowledge',
    path: 'POST /interactions/{interaction_id}/{interaction_token}/callback',
    open: true,
    run: callBack,
  },
  {
    name: 'privateReply',
    path: 'POST /users/@me/channels',
    run(guild: Guild, _, { body }) {
      if (!guild.personOf(body.recipient_id)) throw new Refusal(400, 50033, 'Invalid Recipient(s)');
      return guild.directWith(body.recipient_id);
    },
  },
  {
    name: 'name',
    path: 'GET /users/{user_id}',
    run(guild: Guild, [id]) {
      if (!guild.personOf(id)) throw new Refusal(404, 10013, 'Unknown User');
      return guild.user(guild.personOf(id));
    },
  },
  { name: 'roles', path: 'GET /guilds/{guild_id}/roles', run: (guild: Guild) => guild.allRoles() },
  {
    name: 'members',
    path: 'GET /guilds/{guild_id}/members',
    run(guild: Guild, [id], { query: { limit = 1, after = 0 } }) {
      if (id !== GUILD || !guild.listsMembers) throw new Refusal(403, 50001, 'Missing Access');
      if (limit > 1000) throw malformed('a page holds 1,000 at most');
      return [BOT, ...Object.values(PEOPLE)]
        .filter((person) => BigInt(person.id) > BigInt(after))
        .slice(0, limit)
        .map((person) => ({ user: guild.user(person), ...guild.member(person.id) }));
    },
  },
  {
    name: 'threadMember',
    path: 'GET /channels/{channel_id}/thread-members/{user_id}',
    run(guild: Guild, [id, user]) {
      if (!guild.isThread(guild.enter(id))) throw malformed('it is not a thread');
      if (!guild.threadMembers.has(`${id}/${user}`)) throw new Refusal(404, 10007, 'Unknown Member');
      return { id, user_id: user, flags: 0 };
    },
  },
  {
    name: 'group',
    path: 'GET /guilds/{guild_id}/members/{user_id}',
    run(guild: Guild, [id, user]) {
      if (id !== GUILD || !guild.personOf(user)) throw new Refusal(404, 10007, 'Unknown Member');
      return guild.member(user);
    },
  },
];
