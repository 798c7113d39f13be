import { MessageReferenceType, MessageType } from 'discord.js';
import type { Attachment, Message } from '../../../router/model/chat.ts';
import { type GuildCache, isDirect, placeOf } from '../guild-cache.ts';
import { parseNameHeading } from '../outbound/render.ts';
import { type DiscordChannel, type DiscordMessage, type DiscordUser, timeOf } from '../schemas.ts';
import type { Members } from './members.ts';

const CHAT_TYPES = new Set<number>([MessageType.Default, MessageType.Reply]);
const COMMAND_REPLY_TYPES = new Set<number>([MessageType.ChatInputCommand, MessageType.ContextMenuCommand]);
const MENTION = /<@[!&]?(\d+)>/g;
const TAG = /<(@!?|@&|#)(\d+)>|<a?(:\w+:)\d+>|<(\/[\w -]+):\d+>|<t:(-?\d{1,12})(?::[a-zA-Z])?>/g;

/** Turns Discord's messages into the router's, with mentions and other tags as plain text. */
export class DiscordParser {
  readonly #guilds: GuildCache;
  readonly #members: Members;

  constructor(guilds: GuildCache, members: Members) {
    this.#guilds = guilds;
    this.#members = members;
  }

  /** Whether a person wrote the message, as opposed to a bot's post or a line such as "pinned a message". */
  isHuman({ type, author, webhook_id: webhook }: DiscordMessage): boolean {
    return CHAT_TYPES.has(type) && !author.bot && webhook === undefined;
  }

  /** Whether the message may go to agents as context: anything written by people, agents or other bots. */
  isContext(raw: DiscordMessage): boolean {
    if (!CHAT_TYPES.has(raw.type) && !COMMAND_REPLY_TYPES.has(raw.type)) return false;
    return raw.author.id !== this.#guilds.self.user || parseNameHeading(raw.content) !== undefined;
  }

  message(channel: DiscordChannel, raw: DiscordMessage): Message {
    const place = placeOf(channel);
    const fromBot = !this.isHuman(raw);
    const heading = raw.author.id === this.#guilds.self.user ? parseNameHeading(raw.content) : undefined;
    const source = heading?.rest ?? raw.content;
    const rest = source.replace(/^\s*<@[!&]?(\d+)>[,:]?\s*/, (whole, id: string) => (this.#isBot(id) ? '' : whole));
    const mentionsBot = [...source.matchAll(MENTION)].some(([, id = '']) => this.#isBot(id));
    const first = /^\s*(?:<@[!&]?(\d+)>|@(?:everyone|here)\b)/.exec(rest);
    const forwarded = raw.message_reference?.type === Number(MessageReferenceType.Forward);
    const replyTo = (forwarded ? undefined : raw.message_reference?.message_id) ?? place.thread;
    // A reply that notifies another person is said to them.
    const answered = raw.referenced_message?.author;
    const toOther =
      !answered?.bot && answered?.id !== raw.author.id && raw.mentions.some(({ id }) => id === answered?.id);
    const author = this.#members.person(channel.guild_id, raw.author);
    const lines = [
      rest,
      // Alerts from other apps are often all embeds. On a person's message they are link previews.
      ...(fromBot ? raw.embeds.flatMap(embedLines) : []),
      ...raw.sticker_items.map(({ name }) => `:${name.replace(/\W+/g, '_')}:`),
      // Someone else wrote a forwarded message, and only context may carry their words to an agent.
      forwarded && '[shared a message, not passed on]',
    ];
    return {
      id: raw.id,
      place,
      author: heading ? { ...author, name: heading.name } : author,
      at: timeOf(raw.id),
      text: this.text(lines.filter(Boolean).join('\n'), channel, raw.mentions),
      fromBot,
      mentionsBot,
      opensWithMention: first ? !this.#isBot(first[1] ?? '') : toOther && !mentionsBot,
      direct: isDirect(channel),
      ...(replyTo && { replyTo }),
      ...(raw.attachments.length > 0 && { attachments: raw.attachments.map(attachmentOf) }),
    };
  }

  text(source: string, here: DiscordChannel, users: DiscordUser[]): string {
    const name = (mark: string, id: string): string => {
      if (mark === '#') return `#${this.#guilds.channelName(id, here) ?? id}`;
      if (mark === '@&') return `@${this.#guilds.role(id)?.name.replace(/^@/, '') ?? id}`;
      const user = users.find((each) => each.id === id);
      return `@${user ? this.#members.person(here.guild_id, user).name : id}`;
    };
    return source.replace(TAG, (_tag, mark?: string, id = '', emoji?: string, command?: string, seconds?: string) => {
      // Names are chosen by their owners, and must not put a marker into someone else's message.
      if (mark) return name(mark, String(id)).replaceAll('[', '(').replaceAll(']', ')');
      return emoji ?? command ?? new Date(Number(seconds) * 1000).toISOString();
    });
  }

  /** Discord's picker lists the bot and its role under one name, and people choose either. */
  #isBot(id: string): boolean {
    return id === this.#guilds.self.user || (this.#guilds.role(id)?.isBots ?? false);
  }
}

function embedLines({ title, description, fields }: DiscordMessage['embeds'][number]): (string | undefined)[] {
  return [title, description, ...fields.map(({ name = '', value = '' }) => `${name}: ${value}`)];
}

function attachmentOf(file: DiscordMessage['attachments'][number]): Attachment {
  const mediaType = file.content_type?.split(';')[0];
  return {
    name: file.filename,
    bytes: file.size,
    url: file.url,
    ...(mediaType && { mediaType }),
    ...(file.filename === 'message.txt' && { paste: true }),
  };
}
