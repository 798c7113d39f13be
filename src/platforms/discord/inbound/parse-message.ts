import { MessageReferenceType } from 'discord.js';
import type { Message, MessageRef, Person, Quote } from '../../../router/model/chat.ts';
import type { DiscordDeps } from '../deps.ts';
import { type GuildCache, isDirect, placeOf } from '../guild-cache.ts';
import { parseNameHeading } from '../outbound/render.ts';
import { type DiscordChannel, DiscordMessage, timeOf } from '../schemas.ts';
import { readContent } from './content/content.ts';
import { MESSAGE_TYPES } from './content/message-types.ts';

const MENTION = /<@[!&]?(\d+)>/g;
const LINK =
  /https?:\/\/(?:(?:www|ptb|canary)\.)?discord(?:app)?\.com\/channels\/(?:@me|\d+)\/(\d{1,20})\/(\d{1,20})(?!\d)/gi;

/** Whether a person wrote the message, as opposed to a bot's post or a line such as "pinned a message". */
export function isHuman(guilds: GuildCache, { type, author, webhook_id: webhook, content }: DiscordMessage): boolean {
  if (author.bot || webhook !== undefined) return false;
  const known = MESSAGE_TYPES[type];
  // A type that Discord has added since may be either, but Discord's own lines do not mention the bot.
  return known ? known.kind === 'chat' : hasBotMention(guilds, content);
}

/** Whether the message is worth giving to agents as context. The bot's notices and lines such as "joined" are not. */
export function isContext(guilds: GuildCache, raw: DiscordMessage): boolean {
  if (MESSAGE_TYPES[raw.type]?.kind === 'event') return false;
  return raw.author.id !== guilds.self.user || parseNameHeading(raw.content) !== undefined;
}

/** Turns a Discord message into the router's. One that is read `asContext` also shows its reactions. */
export function parseMessage(
  deps: DiscordDeps,
  channel: DiscordChannel,
  raw: DiscordMessage,
  { asContext = false } = {},
): Message {
  const { guilds } = deps;
  const place = placeOf(channel);
  const byPerson = isHuman(guilds, raw);
  const { author, source } = signed(deps, channel, raw);
  const typed = source.replace(/^\s*<@[!&]?(\d+)>[,:]?\s*/, (whole, id: string) => (isBot(guilds, id) ? '' : whole));
  const content = readContent(deps, channel, raw, { typed, byPerson, withResponses: asContext });
  const answered = DiscordMessage.safeParse(raw.referenced_message).data;
  const startsPost = raw.id === raw.channel_id;
  const quotes = [
    ...(startsPost ? titleQuotes(channel, author) : []),
    ...(answered ? replyQuotes(deps, channel, answered) : []),
    ...content.quotes,
  ];
  const replyTo = answeredId(raw) ?? (raw.id === place.thread ? undefined : place.thread);
  const links = linksIn(guilds, content.text);
  const editedAt = Date.parse(raw.edited_timestamp ?? '');
  return {
    id: raw.id,
    place,
    author,
    at: timeOf(raw.id),
    ...(editedAt > 0 && { editedAt }),
    text: content.text,
    fromBot: !byPerson,
    ...(isOurs(guilds, raw) && { ours: true }),
    mentionsBot: hasBotMention(guilds, source),
    opensWithMention: isForSomeoneElse(guilds, raw, answered),
    direct: isDirect(channel),
    ...(replyTo && { replyTo }),
    ...(answered && isOurs(guilds, answered) && { repliesToBot: true }),
    ...(content.attachments && { attachments: content.attachments }),
    ...(quotes.length > 0 && { quotes }),
    ...(links.length > 0 && { links }),
    ...(content.leftOut && { leftOut: content.leftOut }),
  };
}

/** The message of the same channel that this one answers. A forward and a crosspost refer to one without answering. */
export function answeredId({ message_reference: reference, channel_id: here }: DiscordMessage): string | undefined {
  if (reference?.type !== Number(MessageReferenceType.Default)) return undefined;
  return (reference.channel_id ?? here) === here ? reference.message_id : undefined;
}

/** Where there is no webhook, the bot posts for an agent under a heading with its name. */
function signed(deps: DiscordDeps, channel: DiscordChannel, raw: DiscordMessage): { author: Person; source: string } {
  const author = deps.members.person(channel.guild_id, raw.author);
  const heading = raw.author.id === deps.guilds.self.user ? parseNameHeading(raw.content) : undefined;
  return heading
    ? { author: { ...author, name: heading.name }, source: heading.rest }
    : { author, source: raw.content };
}

/** The answered message, and what that shows in turn: a reply to a forward is about what was forwarded. */
function replyQuotes(deps: DiscordDeps, channel: DiscordChannel, raw: DiscordMessage): Quote[] {
  const { author, source: typed } = signed(deps, channel, raw);
  const { quotes, ...content } = readContent(deps, channel, raw, { typed, byPerson: isHuman(deps.guilds, raw) });
  const source = { place: deps.guilds.placeById(raw.channel_id), id: raw.id };
  const shownIn = { ...source, by: author.name };
  return [{ how: 'reply', author: author.name, source, ...content }, ...quotes.map((quote) => ({ ...quote, shownIn }))];
}

/** A forum post's title is the name of its thread, and is in none of its messages. */
function titleQuotes({ name }: DiscordChannel, author: Person): Quote[] {
  return name ? [{ how: 'link', author: author.name, text: `The title of this forum post: ${name}` }] : [];
}

/** The messages that a text links to, each once. */
export function linksIn(guilds: GuildCache, text: string): MessageRef[] {
  const links = [...text.matchAll(LINK)].map(([, channel = '', id = '']) => ({ place: guilds.placeById(channel), id }));
  return [...new Map(links.map((link) => [link.id, link])).values()];
}

/** A message is for whomever it opens by mentioning. Otherwise a reply that notifies another person is said to them. */
function isForSomeoneElse(guilds: GuildCache, raw: DiscordMessage, answered: DiscordMessage | undefined): boolean {
  const [opening] = /^(?:\s*(?:<@[!&]?\d+>|@(?:everyone|here)\b)[,:]?)+/.exec(raw.content) ?? [];
  if (opening) return !hasBotMention(guilds, opening);
  if (!answered || answered.author.bot || answered.author.id === raw.author.id) return false;
  return raw.mentions.some(({ id }) => id === answered.author.id) && !hasBotMention(guilds, raw.content);
}

/** Any webhook can take an agent's name, but only ours carry our application's id. */
function isOurs({ self }: GuildCache, { author, application_id: application }: DiscordMessage): boolean {
  return author.id === self.user || application === self.application;
}

function hasBotMention(guilds: GuildCache, text: string): boolean {
  return [...text.matchAll(MENTION)].some(([, id = '']) => isBot(guilds, id));
}

/** Discord's picker lists the bot and its role under one name, and people choose either. */
function isBot(guilds: GuildCache, id: string): boolean {
  return id === guilds.self.user || (guilds.role(id)?.isBots ?? false);
}
