import { MessageReferenceType, MessageType } from 'discord.js';
import type { Attachment, Message } from '../../../router/model/chat.ts';
import type { DiscordDeps } from '../deps.ts';
import { type GuildCache, isDirect, placeOf } from '../guild-cache.ts';
import { parseNameHeading } from '../outbound/render.ts';
import { type DiscordChannel, type DiscordMessage, type DiscordUser, timeOf } from '../schemas.ts';

const CHAT_TYPES = new Set<number>([MessageType.Default, MessageType.Reply]);
const COMMAND_REPLY_TYPES = new Set<number>([MessageType.ChatInputCommand, MessageType.ContextMenuCommand]);
const MENTION = /<@[!&]?(\d+)>/g;
const TAG = /<(@!?|@&|#)(\d+)>|<a?(:\w+:)\d+>|<(\/[\w -]+):\d+>|<t:(-?\d{1,12})(?::[a-zA-Z])?>/g;

/** Whether a person wrote the message, as opposed to a bot's post or a line such as "pinned a message". */
export function isHuman({ type, author, webhook_id: webhook }: DiscordMessage): boolean {
  return CHAT_TYPES.has(type) && !author.bot && webhook === undefined;
}

/** Whether the message may go to agents as context: anything written by people, agents or other bots. */
export function isContext(guilds: GuildCache, raw: DiscordMessage): boolean {
  if (!CHAT_TYPES.has(raw.type) && !COMMAND_REPLY_TYPES.has(raw.type)) return false;
  return raw.author.id !== guilds.self.user || parseNameHeading(raw.content) !== undefined;
}

/** Turns a Discord message into the router's. */
export function parseMessage(deps: DiscordDeps, channel: DiscordChannel, raw: DiscordMessage): Message {
  const { guilds, members } = deps;
  const place = placeOf(channel);
  const fromBot = !isHuman(raw);
  const heading = raw.author.id === guilds.self.user ? parseNameHeading(raw.content) : undefined;
  const source = heading?.rest ?? raw.content;
  const rest = source.replace(/^\s*<@[!&]?(\d+)>[,:]?\s*/, (whole, id: string) => (isBot(guilds, id) ? '' : whole));
  const mentionsBot = [...source.matchAll(MENTION)].some(([, id = '']) => isBot(guilds, id));
  const first = /^\s*(?:<@[!&]?(\d+)>|@(?:everyone|here)\b)/.exec(rest);
  const forwarded = raw.message_reference?.type === Number(MessageReferenceType.Forward);
  const replyTo = (forwarded ? undefined : raw.message_reference?.message_id) ?? place.thread;
  // A reply that notifies another person is said to them.
  const answered = raw.referenced_message?.author;
  const toOther =
    !answered?.bot && answered?.id !== raw.author.id && raw.mentions.some(({ id }) => id === answered?.id);
  const author = members.person(channel.guild_id, raw.author);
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
    text: plainText(deps, lines.filter(Boolean).join('\n'), channel, raw.mentions),
    fromBot,
    mentionsBot,
    opensWithMention: first ? !isBot(guilds, first[1] ?? '') : toOther && !mentionsBot,
    direct: isDirect(channel),
    ...(replyTo && { replyTo }),
    ...(raw.attachments.length > 0 && { attachments: raw.attachments.map(attachmentOf) }),
  };
}

/** Replaces mentions and other tags with plain text. */
export function plainText(deps: DiscordDeps, source: string, here: DiscordChannel, users: DiscordUser[]): string {
  const name = (mark: string, id: string): string => {
    if (mark === '#') return `#${deps.guilds.channelName(id, here) ?? id}`;
    if (mark === '@&') return `@${deps.guilds.role(id)?.name.replace(/^@/, '') ?? id}`;
    const user = users.find((each) => each.id === id);
    return `@${user ? deps.members.person(here.guild_id, user).name : id}`;
  };
  return source.replace(TAG, (_tag, mark?: string, id = '', emoji?: string, command?: string, seconds?: string) => {
    // Names are chosen by their owners, and must not put a marker into someone else's message.
    if (mark) return name(mark, String(id)).replaceAll('[', '(').replaceAll(']', ')');
    return emoji ?? command ?? new Date(Number(seconds) * 1000).toISOString();
  });
}

/** Discord's picker lists the bot and its role under one name, and people choose either. */
function isBot(guilds: GuildCache, id: string): boolean {
  return id === guilds.self.user || (guilds.role(id)?.isBots ?? false);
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
