import { inviteLink } from '../../../src/platforms/discord/setup/token-and-permissions.ts';
import type { Attached } from '../attached.ts';
import { checkMessage, pingsOf, Refusal } from './content.ts';
import { INTENTS } from './gateway.ts';
import { Modals } from './modals.ts';

export const GUILD = '900000000000000001';
export const BOT = { id: '100000000000000000', name: 'Roomful', role: '300000000000000000', bot: true };
export const TOKEN = `${Buffer.from(BOT.id).toString('base64url')}.fake00.not-a-real-token`;
export const PEOPLE = {
  dana: { id: '100000000000000001', name: 'Dana' },
  lee: { id: '100000000000000002', name: 'Lee' },
  stranger: { id: '100000000000000003', name: 'Sam' },
  otherBot: { id: '100000000000000004', name: 'Alerts', bot: true },
};
/** The bot cannot see `outside`. `direct` is Dana's conversation with the bot, and `forum` holds only threads. */
export const CHANNELS = {
  main: '200000000000000001',
  second: '200000000000000002',
  outside: '200000000000000003',
  direct: '200000000000000004',
  forum: '200000000000000005',
};
export const EMOJI = { id: '400000000000000001', name: 'ferris' };
const BITS = {
  react: 6,
  view: 10,
  send: 11,
  attach: 15,
  history: 16,
  webhooks: 29,
  manageThreads: 34,
  threads: 35,
  sendInThreads: 38,
};
export type Permission = keyof typeof BITS;

/** The state of one server, which the bot joined through the real invite link, and of its direct messages. */
export class Guild {
  channels = new Map();
  /** Each is `{ raw, reactions, edits }`, where `raw` is the message as history gives it. */
  messages = [];
  /** The same with `person`, for answers that only one person sees. */
  ephemeral = [];
  files = new Map();
  webhooks = [];
  roles = new Map<string, string[]>();
  interactions = new Map();
  modals = new Modals();
  commands = [];
  pings: string[] = [];
  refusedNames = new Set<string>();
  refusedAvatars = new Set<string>();
  takesNoDirect = new Set<string>();
  /** The permissions of roles. Everyone may view channels and their history, unless an overwrite says otherwise. */
  rolePermissions = new Map([[GUILD, (1n << BigInt(BITS.view)) | (1n << BigInt(BITS.history))]]);
  owner = '100000000000000099';
  /** Each is `channel/person`, for someone who cannot view it. */
  excluded = new Set<string>();
  /** Each is `thread/person`. */
  threadMembers = new Set<string>();
  /** Whether Server Members Intent is on in the app's settings, which the set-up does not ask for. */
  listsMembers = false;
  hidden = new Set([CHANNELS.outside]);
  granted = BigInt(new URL(inviteLink(BOT.id)).searchParams.get('permissions'));
  /** How many more sessions the bot may start today. */
  sessionsLeft = 999;
  /** The app's Interactions Endpoint URL. */
  endpointUrl: string | null = null;
  /** Whether the list of the bot's servers has this one. */
  joined = true;
  gateway;
  clock;
  origin: string;
  #last = 0n;

  constructor(clock, origin: string) {
    this.clock = clock;
    this.origin = origin;
    for (const [name, id] of Object.entries(CHANNELS)) {
      const inGuild = {
        id,
        name,
        type: name === 'forum' ? 15 : 0,
        guild_id: GUILD,
        parent_id: '200000000000000099',
        permission_overwrites: [],
      };
      this.channels.set(id, name === 'direct' ? { id, type: 1, recipients: [this.user(PEOPLE.dana)] } : inGuild);
    }
  }

  nextId() {
    const now = BigInt(Math.floor(this.clock.now()) - 1_420_070_400_000) << 22n;
    this.#last = now > this.#last ? now : this.#last + 1n;
    return String(this.#last);
  }

  personOf = (id: string) => [BOT, ...Object.values(PEOPLE)].find((person) => person.id === id);
  user = ({ id, name, bot = false }) => ({
    id,
    username: bot ? name : `${name.toLowerCase()}_92`,
    global_name: bot ? null : name,
    ...(bot && { bot }),
  });
  member = (id: string) => ({
    nick: null,
    roles: [...this.roles].flatMap(([role, ids]) => (ids.includes(id) ? [role] : [])),
  });
  isThread = (channel) => channel.type === 11 || channel.type === 12;

  /** The bot's permissions in a channel. Of the overwrites, only the bot's own counts. */
  permissions(channel) {
    const id = this.isThread(channel) ? channel.parent_id : channel.id;
    const { allow = 0, deny = 0 } =
      this.channels.get(id)?.permission_overwrites?.find((each) => each.id === BOT.id) ?? {};
    return this.hidden.has(id) ? 0n : (this.granted & ~BigInt(deny)) | BigInt(allow);
  }

  deny(permission: Permission) {
    this.granted &= ~(1n << BigInt(BITS[permission]));
  }

  /** Replaces a channel's overwrite for a role or a person. */
  overwrite(id: string, target: string, { allow = 0n, deny = 0n }) {
    const channel = this.channels.get(id);
    const others = channel.permission_overwrites.filter((each) => each.id !== target);
    const type = this.personOf(target) ? 1 : 0;
    channel.permission_overwrites = [...others, { id: target, type, allow: `${allow}`, deny: `${deny}` }];
    this.gateway.emit('CHANNEL_UPDATE', channel, INTENTS.guilds);
  }

  role(id: string) {
    const names = { [GUILD]: '@everyone', [BOT.role]: BOT.name };
    const permissions = `${this.rolePermissions.get(id) ?? 0n}`;
    return { id, name: names[id] ?? 'team', permissions, ...(id === BOT.role && { tags: { bot_id: BOT.id } }) };
  }

  allRoles = () => [GUILD, BOT.role, ...this.roles.keys()].map((id) => this.role(id));

  /** A channel in which the bot has these permissions. */
  enter(id: string, ...needs: Permission[]) {
    const channel = this.channels.get(id);
    if (!channel) throw new Refusal(404, 10003, 'Unknown Channel');
    if (!channel.guild_id) return channel;
    const has = (name: Permission) => (this.permissions(channel) >> BigInt(BITS[name])) & 1n;
    if (!has('view')) throw new Refusal(403, 50001, 'Missing Access');
    if (!needs.every((name) => has(name === 'send' && this.isThread(channel) ? 'sendInThreads' : name)))
      throw new Refusal(403, 50013, 'Missing Permissions');
    return channel;
  }

  /** Any post reopens an archived thread, but only a moderator's one that is locked. */
  reopen(id: string) {
    const channel = this.channels.get(id);
    if (channel.thread_metadata?.locked) throw new Refusal(403, 160005, 'Thread is locked');
    if (channel.thread_metadata) channel.thread_metadata.archived = false;
  }

  directWith(person: string) {
    const known = [...this.channels.values()].find(({ recipients }) => recipients?.[0].id === person);
    const channel = known ?? { id: this.nextId(), type: 1, recipients: [this.user(this.personOf(person))] };
    this.channels.set(channel.id, channel);
    return channel;
  }

  lookUp(channel: string, id: string) {
    const message = this.messages.find(({ raw }) => raw.id === id && raw.channel_id === channel);
    if (!message) throw new Refusal(404, 10008, 'Unknown Message');
    return message;
  }

  startThread(parent: string, id: string, name: string) {
    const thread = { id, name, type: 11, guild_id: GUILD, parent_id: parent };
    const start = parent === CHANNELS.forum ? undefined : this.lookUp(parent, id).raw;
    this.channels.set(id, thread);
    this.gateway.emit('THREAD_CREATE', thread, INTENTS.guilds);
    if (start) this.add(id, { type: 21, author: start.author });
    return thread;
  }

  /** It is under no message. The bot is one of its members. */
  startPrivateThread(parent: string, name: string) {
    const thread = { id: this.nextId(), name, type: 12, guild_id: GUILD, parent_id: parent };
    this.channels.set(thread.id, thread);
    this.gateway.emit('THREAD_CREATE', thread, INTENTS.guilds);
    return thread;
  }

  hostFile({ name, content, mediaType = 'text/plain', bytes, paste, broken, raw }: Attached) {
    const id = this.nextId();
    const type = mediaType.startsWith('text/') ? `${mediaType}; charset=utf-8` : mediaType;
    this.files.set(id, { content: Buffer.from(content), type, broken });
    const size = bytes ?? Buffer.byteLength(content);
    const url = `${this.origin}/attachments/${id}?hm=signed`;
    return { id, filename: paste ? 'message.txt' : name, size, url, content_type: type, ...raw };
  }

  /** Checks what the bot sends, and returns it as fields of a message. */
  admit(body, files = []) {
    checkMessage(body, files);
    if (files.some(({ content }) => content.length > 10 * 1024 * 1024))
      throw new Refusal(413, 40005, 'Request entity too large');
    this.pings.push(...pingsOf(body));
    const { content = '', components = [], flags = 0 } = body;
    const attachments = files.map((file) => this.hostFile({ ...file, name: file.name.replaceAll(' ', '_') }));
    return { content: content.trim(), components, flags, attachments };
  }

  add(channel: string, fields) {
    const raw = {
      id: this.nextId(),
      channel_id: channel,
      type: 0,
      content: '',
      embeds: [],
      attachments: [],
      ...fields,
    };
    const message = { raw: { edited_timestamp: null, ...raw, ...this.#mentions(raw) }, reactions: [], edits: 0 };
    this.messages.push(message);
    this.threadMembers.add(`${channel}/${message.raw.author.id}`);
    this.channels.get(channel).last_message_id = raw.id;
    // Discord promises neither that an event comes nor that it comes once.
    this.emit('MESSAGE_CREATE', message.raw);
    this.emit('MESSAGE_CREATE', message.raw);
    return message;
  }

  change(message, fields) {
    const edited = 'content' in fields && { edited_timestamp: new Date(this.clock.now()).toISOString() };
    message.raw = { ...message.raw, ...fields, ...edited, ...this.#mentions({ ...message.raw, ...fields }) };
    if (edited) message.edits++;
    this.emit('MESSAGE_UPDATE', message.raw);
  }

  remove(message) {
    this.messages.splice(this.messages.indexOf(message), 1);
    const { id, channel_id } = message.raw;
    const { guild_id } = this.channels.get(channel_id);
    this.gateway.emit('MESSAGE_DELETE', { id, channel_id, guild_id }, guild_id ? INTENTS.messages : INTENTS.direct);
  }

  emit(type: string, raw) {
    const channel = this.channels.get(raw.channel_id);
    if (!channel.guild_id) return this.gateway.emit(type, raw, INTENTS.direct);
    if (this.permissions(channel) === 0n) return;
    const event = { guild_id: GUILD, ...(!raw.webhook_id && { member: this.member(raw.author.id) }), ...raw };
    const blank = { ...event, content: '', embeds: [], attachments: [] };
    const open = [raw.author, ...raw.mentions].some(({ id }) => id === BOT.id);
    this.gateway.emit(type, (intents) => (intents & INTENTS.content || open ? event : blank), INTENTS.messages);
  }

  announcement() {
    const channels = [...this.channels.values()].filter(({ guild_id }) => guild_id);
    return {
      id: GUILD,
      owner_id: this.owner,
      roles: this.allRoles(),
      emojis: [EMOJI],
      channels: channels
        .filter((channel) => !this.isThread(channel))
        .map((channel) => ({ ...channel, guild_id: undefined })),
      threads: channels.filter((channel) => this.isThread(channel) && !channel.thread_metadata?.archived),
    };
  }

  #mentions({ content, referenced_message: answered, type }) {
    const ids = [...content.matchAll(/<@!?(\d+)>/g)].map(([, id]) => id);
    if (type === 19 && answered) ids.push(answered.author.id);
    return { mentions: [...new Set<string>(ids)].map(this.personOf).filter(Boolean).map(this.user) };
  }
}
