import { randomUUID } from 'node:crypto';
import { type Clock, systemClock } from '../../../src/base/clock.ts';
import type { Attached } from '../attached.ts';
import type { Seen } from '../fake-slack/fake-slack.ts';
import { type Certificate, listen } from '../loopback.ts';
import { fillIn, readContent } from './content.ts';
import { createGateway, INTENTS } from './gateway.ts';
import { BOT, CHANNELS, GUILD, Guild, PEOPLE, type Permission, TOKEN } from './guild.ts';
import { createHttp, type Fault } from './http.ts';
import { loadSpec } from './spec.ts';

const VIEW_CHANNEL = 1n << 10n;
const HAS_SNAPSHOT = 1 << 14;
const SNAPSHOT_FIELDS = [
  'type',
  'content',
  'embeds',
  'attachments',
  'edited_timestamp',
  'flags',
  'mentions',
  'sticker_items',
  'components',
];

interface Someone {
  id: string;
  name: string;
}

interface Options {
  clock?: Clock;
  /** Enforces Discord's rate limits, with their headers. Going over one is a violation. */
  rateLimits?: boolean;
  heartbeatMs?: number;
  tls?: Certificate;
}

/**
 * A strict Discord on loopback, with the fake Slack's test API; see that for what is not described here. Operations
 * are the names in fake-discord-routes.ts, `upload` and `download`.
 */
export async function startFakeDiscord({
  clock = systemClock,
  rateLimits = false,
  heartbeatMs = 3000,
  tls,
}: Options = {}) {
  const { server, origin } = await listen(tls);
  const violations: string[] = [];
  const guild = new Guild(clock, origin);
  const http = createHttp(guild, violations, rateLimits, await loadSpec());
  const gateway = createGateway(server, {
    url: origin.replace('http', 'ws'),
    heartbeatMs,
    violations,
    accepts: (token: string) => token === TOKEN && !http.state.revoked,
    greeting: () => ({
      ready: { user: guild.user(BOT), application: { id: BOT.id }, guilds: [{ id: GUILD, unavailable: true }] },
      guilds: () => [guild.announcement()],
    }),
  });
  guild.gateway = gateway;
  server.on('request', (request, response) => {
    http.handle(request, response).catch((error) => {
      // A bot that is killed leaves half a request.
      if (request.complete) violations.push(`The fake could not handle ${request.url}: ${error.stack}`);
      response.destroy();
    });
  });

  const timers = new Set<NodeJS.Timeout>();
  const delivered = new Set<string>();
  const shown = new WeakMap();
  const sources = new WeakMap<Seen, { raw; person?: string }>();
  const buttonsOf = (raw) => (raw.components ?? []).flatMap((row) => (row?.type === 1 ? row.components : []));
  const stored = ({ channel, thread, id }: Seen) => guild.lookUp(thread ?? channel, id);

  function see({ raw, reactions, edits, person, avatar }): Seen {
    if (!shown.has(raw))
      shown.set(
        raw,
        readContent(raw.content, (id) => guild.personOf(id)?.name),
      );
    const channel = guild.channels.get(raw.channel_id);
    const seen = {
      id: raw.id,
      channel: guild.isThread(channel) ? channel.parent_id : channel.id,
      thread: guild.isThread(channel) ? channel.id : undefined,
      name: raw.author.global_name ?? raw.author.username,
      avatar,
      ours: raw.author.id === BOT.id || raw.application_id === BOT.id,
      ...shown.get(raw),
      buttons: buttonsOf(raw).map(({ label }) => label),
      files: raw.attachments.map(({ id, filename }) => ({ name: filename, content: guild.files.get(id)?.content })),
      reactions: [...reactions],
      edits,
    };
    sources.set(seen, { raw, person: person ?? channel.recipients?.[0].id });
    return seen;
  }

  function referenceTo({ channel, thread, id }: Seen) {
    const { guild_id } = guild.channels.get(channel);
    return { message_id: id, channel_id: thread ?? channel, ...(guild_id && { guild_id }) };
  }

  /** A thread is started if need be. `replyTo` makes an inline reply, and `raw` sets any fields of the message. */
  function say(
    person: Someone,
    channel: string,
    text: string,
    options: { thread?: string; replyTo?: Seen; files?: Attached[]; raw?: object } = {},
  ) {
    const { thread, replyTo, files = [], raw } = options;
    if (thread && !guild.channels.has(thread)) guild.startThread(channel, thread, 'A thread');
    const message = guild.add(thread ?? channel, {
      author: guild.user(person),
      content: text.trim(),
      attachments: files.map((file) => guild.hostFile(file)),
      ...(replyTo && {
        type: 19,
        message_reference: { type: 0, ...referenceTo(replyTo) },
        referenced_message: { ...stored(replyTo).raw, referenced_message: undefined },
      }),
      ...raw,
    });
    if (gateway.connected()) delivered.add(message.raw.id);
    return see(message);
  }

  /** Sent twice, and due in three seconds of real time. */
  function interact(type: number, person: Someone, where: string, more: object) {
    if (!gateway.connected()) throw new Error('The bot is not connected, so Discord would show an error');
    const channel = guild.channels.get(where);
    const [id, token] = [guild.nextId(), randomUUID()];
    const state = { id, type, person: person.id, channel: where, at: clock.now(), acked: false, choices: undefined };
    guild.interactions.set(token, state);
    const user = guild.user(person);
    const from = channel.guild_id
      ? {
          guild_id: GUILD,
          member: { user, ...guild.member(person.id) },
          app_permissions: `${guild.permissions(channel)}`,
        }
      : { user };
    const event = { id, token, type, application_id: BOT.id, channel, channel_id: where, ...from, ...more };
    gateway.emit('INTERACTION_CREATE', event);
    gateway.emit('INTERACTION_CREATE', event);
    timers.add(setTimeout(() => state.acked || violations.push('An interaction was not acknowledged in 3 s'), 3000));
    return state;
  }

  return {
    platform: 'discord',
    env: { DISCORD_TOKEN: TOKEN, DISCORD_API_URL: `${origin}/api` },
    longest: 2000,
    people: PEOPLE,
    channels: CHANNELS,
    pings: guild.pings,
    violations,
    requests: http.requests,
    calls: (operation: string) => http.requests.filter(({ method }) => method === operation),
    /** The server's state, for what only Discord has. */
    guild,

    mention: (person: Someone = BOT) => `<@${person.id}>`,

    say,
    /**
     * A forward holds a copy of the original without its author. Discord sends `text`, the person's comment, as a
     * message of its own after the forward. Returns the last message sent.
     */
    forward(
      person: Someone,
      channel: string,
      original: Seen,
      { thread, text }: { thread?: string; text?: string } = {},
    ) {
      const { raw } = stored(original);
      const copied = SNAPSHOT_FIELDS.filter((field) => field in raw).map((field) => [field, raw[field]]);
      const forward = say(person, channel, '', {
        thread,
        raw: {
          flags: HAS_SNAPSHOT,
          message_reference: { type: 1, ...referenceTo(original) },
          message_snapshots: raw.message_snapshots ?? [{ message: Object.fromEntries(copied) }],
        },
      });
      return text ? say(person, channel, text, { thread }) : forward;
    },
    /** What Copy Message Link gives. */
    linkTo(message: Seen) {
      const { guild_id: server = '@me', channel_id: channel } = referenceTo(message);
      return `https://discord.com/channels/${server}/${channel}/${message.id}`;
    },
    /** Chooses "Ask the agents" in a message's menu. */
    askAbout(person: Someone, message: Seen) {
      const command = guild.commands.find(({ type }) => type === 3);
      if (!command) throw new Error("The app has no command in a message's menu");
      if (guild.excluded.has(`${message.channel}/${person.id}`))
        throw new Error(`${person.name} cannot see that message`);
      const { raw } = stored(message);
      const data = { name: command.name, type: 3, target_id: raw.id, resolved: { messages: { [raw.id]: raw } } };
      return interact(2, person, raw.channel_id, { data });
    },
    edit: (message: Seen, text: string) => guild.change(stored(message), { content: text }),
    remove: (message: Seen) => guild.remove(stored(message)),
    preview: (message: Seen, embed: object = { title: 'A page' }) => guild.change(stored(message), { embeds: [embed] }),
    repeat: (message: Seen) => guild.emit('MESSAGE_CREATE', stored(message).raw),
    /** Makes a role for these people, and returns its id. */
    group(...people: Someone[]) {
      const id = guild.nextId();
      guild.roles.set(
        id,
        people.map((person) => person.id),
      );
      gateway.emit('GUILD_ROLE_CREATE', { guild_id: GUILD, role: guild.role(id) }, INTENTS.guilds);
      return id;
    },
    ungroup: (role: string, person: Someone) =>
      void guild.roles.set(
        role,
        guild.roles.get(role).filter((id) => id !== person.id),
      ),

    exclude(channel: string, person: Someone) {
      guild.excluded.add(`${channel}/${person.id}`);
      guild.overwrite(channel, person.id, { deny: VIEW_CHANNEL });
    },
    include(channel: string, person: Someone) {
      guild.excluded.delete(`${channel}/${person.id}`);
      guild.overwrite(channel, person.id, {});
    },
    directChannel: (person: Someone) => guild.directWith(person.id).id,
    blockDirect: (person: Someone, blocked = true) => void guild.takesNoDirect[blocked ? 'add' : 'delete'](person.id),

    /** `channel` may be a thread. `key=value` fills in the option of that name. */
    command: (person: Someone, channel: string, line: string) =>
      interact(2, person, channel, { data: fillIn(guild.commands, line) }),
    /** Types into the last option of `line`. What is returned gets `choices` once the bot has answered. */
    complete(person: Someone, channel: string, line: string) {
      const data = fillIn(guild.commands, line);
      data.options[0].options.at(-1).focused = true;
      return interact(4, person, channel, { data });
    },
    click(person: Someone, message: Seen, label: string) {
      const { raw, person: only } = sources.get(message);
      const button = buttonsOf(raw).find((each) => each.label === label);
      if (!button) throw new Error(`No button "${label}" among [${message.buttons.join(', ')}] on: ${message.text}`);
      if ((only && only !== person.id) || guild.excluded.has(`${message.channel}/${person.id}`))
        throw new Error(`${person.name} cannot see that message`);
      const click = interact(3, person, raw.channel_id, {
        message: raw,
        data: { custom_id: button.custom_id, component_type: 2 },
      });
      return Object.assign(click, { message: raw });
    },
    modal: (person: Someone) => guild.modals.shownTo(person.id),
    submit(person: Someone, text: string) {
      const { channel, fields } = guild.modals.submit(person.id, text);
      return interact(5, person, channel, fields);
    },
    dismiss: (person: Someone) => guild.modals.close(person.id),

    messages(channel: string, { thread }: { thread?: string | null } = {}) {
      const all = guild.messages
        .filter(({ raw }) => raw.type !== 21)
        .map(see)
        .filter((each) => each.channel === channel);
      return thread === undefined ? all : all.filter((message) => (message.thread ?? null) === thread);
    },
    /** Answers to commands and clicks, and the bot's direct messages. */
    privateReplies(person: Someone) {
      const direct = guild.messages.filter(
        ({ raw }) => raw.author.id === BOT.id && guild.channels.get(raw.channel_id).recipients?.[0].id === person.id,
      );
      return [...guild.ephemeral.filter((answer) => answer.person === person.id), ...direct]
        .sort((a, b) => Number(BigInt(a.raw.id) - BigInt(b.raw.id)))
        .map(see);
    },
    /** Discord takes no acknowledgement of a message, so one counts once it was sent down an open socket. */
    acked: ({ id }: { id: string }) =>
      delivered.has(id) || [...guild.interactions.values()].some((each) => each.id === id && each.acked),

    fail(operation: string, fault: Fault, { times = 1, retryAfter = 1, containing = '' } = {}) {
      http.faults.push({ method: operation, fault, times, retryAfter, when: (sent) => sent.includes(containing) });
    },
    hold(operation: string) {
      let release: () => void;
      http.holds.set(operation, new Promise((resolve) => (release = resolve)));
      return release;
    },
    refuseName: (name: string) => void guild.refusedNames.add(name),
    refuseAvatar: (avatar: string) => void guild.refusedAvatars.add(avatar),
    deny: (permission: Permission) => guild.deny(permission),
    revoke: () => void (http.state.revoked = true),
    /** Turns off the Message Content intent in the app's settings. */
    removeIntent: () => void (gateway.state.contentAllowed = false),
    listServer: (joined: boolean) => void (guild.joined = joined),
    addChannel() {
      const channel = { ...guild.channels.get(CHANNELS.main), id: guild.nextId(), last_message_id: undefined };
      guild.channels.set(channel.id, channel);
      gateway.emit('CHANNEL_CREATE', channel, INTENTS.guilds);
      return channel.id;
    },
    archive(thread: string, { locked = false } = {}) {
      guild.channels.get(thread).thread_metadata = { archived: true, locked };
    },
    invite: (channel: string) => void guild.hidden.delete(channel),
    kick: (channel: string) => void guild.hidden.add(channel),

    sockets: () => gateway.count(),
    connections: () => gateway.state.opened,
    dropSocket: gateway.drop,
    silenceSocket: gateway.silence,
    disconnect: gateway.askToReconnect,
    refuseSockets: (on: boolean) => void (gateway.state.refusing = on),
    gateway,

    async close() {
      for (const timer of timers) clearTimeout(timer);
      gateway.close();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
