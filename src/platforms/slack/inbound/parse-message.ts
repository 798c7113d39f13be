import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Message, Person, Quote } from '../../../router/model/chat.ts';
import type { SlackApi } from '../api.ts';
import type { SlackBotUser } from '../setup/tokens.ts';
import { lookUpFile, optionalText, SlackFile } from './content/files.ts';
import { type Content, type Origin, readContent } from './content/message-content.ts';
import { decode } from './content/reading.ts';
import { isDirect, millisecondsOf, placeOf } from './ids.ts';
import { kindOf } from './subtypes.ts';
import type { AccountLookup } from './user-names.ts';

export const POST_EVENT = 'roomful_post';

/** A message as events and history give it. */
export const SlackMessage = z.object({
  ts: z.string(),
  subtype: optionalText,
  user: optionalText,
  bot_id: optionalText,
  username: optionalText,
  bot_profile: z.object({ name: optionalText }).optional().catch(undefined),
  client_msg_id: optionalText,
  text: optionalText,
  thread_ts: optionalText,
  latest_reply: optionalText,
  edited: z.object({ ts: z.string() }).optional().catch(undefined),
  files: z.array(SlackFile).optional().catch(undefined),
  // These are checked piece by piece as they are read, so that a malformed one loses nothing else.
  attachments: z.unknown().optional(),
  blocks: z.array(z.unknown()).optional().catch(undefined),
  metadata: z
    .object({ event_type: z.literal(POST_EVENT), event_payload: z.object({ id: z.string(), agent: optionalText }) })
    .optional()
    .catch(undefined),
});
export type SlackMessage = z.infer<typeof SlackMessage>;

const USER_MENTION = /<@(\w+)(?:\|[^<>]*)?>/g;
const OPENING_MENTIONS = /^\s*(?:<(?:@|!(?:subteam|here|channel|everyone))[^<>]*>[\s,:]*)+/;
/** Slack allows 100 lookups a minute, which one pasted list of people should not use up. */
const MAX_LOOKUPS = 25;

/** Turns Slack's messages into the router's, with mentions and other tags as plain text. */
export class SlackParser {
  readonly self: SlackBotUser;
  readonly #account: AccountLookup;
  readonly #api: SlackApi;

  constructor(self: SlackBotUser, account: AccountLookup, api: SlackApi) {
    this.#api = api;
    this.self = self;
    this.#account = account;
  }

  async person(id: string): Promise<Person> {
    return { id, name: (await this.#account(id)).name };
  }

  /**
   * Whether a person may have written the message, as opposed to an edit, a bot's post or a line such as "joined the
   * channel". If it came through an app, `fromBot` of the parsed message has the last word.
   */
  mayBeHuman(channel: string, raw: SlackMessage): boolean {
    const { subtype, user } = raw;
    if (!user || user === 'USLACKBOT' || subtype === 'bot_message' || this.isOurs(raw)) return false;
    // Slack's own notices have a user too, but no id from a client.
    const isChat = kindOf(subtype) === 'chat' || (kindOf(subtype) === 'unknown' && !!raw.client_msg_id);
    // What an app posts under a person's name is worth an answer only if it addresses the bot.
    return isChat && (!raw.bot_id || isDirect(channel) || this.#mentionsBot(raw.text ?? ''));
  }

  isOurs({ user, bot_id: bot }: SlackMessage): boolean {
    return bot === this.self.bot || user === this.self.user;
  }

  /** Whether the message may go to agents as context: anything written by people, agents or other bots. */
  isContext(raw: SlackMessage): boolean {
    const isChat = kindOf(raw.subtype) === 'chat' || kindOf(raw.subtype) === 'unknown';
    return isChat && (!this.isOurs(raw) || raw.metadata?.event_payload.agent !== undefined);
  }

  /** Without `lookUpFiles`, a file that Slack lists by its id alone is only named. */
  async message(channel: string, raw: SlackMessage, lookUpFiles = true): Promise<Message> {
    const [origin, files] = await Promise.all([
      this.#origin(channel, raw),
      Promise.all((raw.files ?? []).map(async (file) => (lookUpFiles ? lookUpFile(this.#api, file) : file))),
    ]);
    const content = readContent({ ...raw, files }, origin);
    const rest = content.text.replace(new RegExp(`^\\s*<@${this.self.user}(?:\\|[^<>]*)?>[,:]?\\s*`), '');
    const [author, names] = await Promise.all([
      this.#author(raw, origin),
      this.#names([rest, ...content.quotes.flatMap(({ author = '', text }) => [author, text])].join('\n')),
    ]);
    const thread = raw.thread_ts === raw.ts ? undefined : raw.thread_ts;
    const opening = OPENING_MENTIONS.exec(content.text)?.[0];
    const { attachments, links } = content;
    return {
      id: raw.ts,
      place: placeOf(channel, thread),
      author,
      at: millisecondsOf(raw.ts),
      ...(raw.edited && { editedAt: millisecondsOf(raw.edited.ts) }),
      text: readTags(rest, names),
      fromBot: origin === 'app' || origin === 'ours',
      ...(origin === 'ours' && { ours: true }),
      ...(origin === 'relayed' && { viaApp: true }),
      mentionsBot: this.#mentionsBot(content.text),
      opensWithMention: opening !== undefined && !this.#mentionsBot(opening),
      direct: isDirect(channel),
      ...(thread && { replyTo: thread }),
      ...withoutEmpty({
        attachments,
        links,
        quotes: content.quotes.map((quote) => readQuote(quote, names)),
        leftOut: leftOutOf(raw, content),
      }),
    };
  }

  async text(source: string): Promise<string> {
    return readTags(source, await this.#names(source));
  }

  #mentionsBot(source: string): boolean {
    return [...source.matchAll(USER_MENTION)].some(([, id]) => id === this.self.user);
  }

  async #names(source: string): Promise<Map<string, string>> {
    const ids = [...new Set([...source.matchAll(USER_MENTION)].map(([, id = '']) => id))].slice(0, MAX_LOOKUPS);
    return new Map((await Promise.all(ids.map((id) => this.person(id)))).map(({ id, name }) => [id, name]));
  }

  async #origin(channel: string, raw: SlackMessage): Promise<Origin> {
    if (this.isOurs(raw)) return 'ours';
    if (!raw.user || !this.mayBeHuman(channel, raw)) return 'app';
    if (!raw.bot_id) return 'typed';
    // A post made with a person's token has a `bot_id` too, so only its user tells it from a bot's.
    return (await this.#account(raw.user)).isHuman ? 'relayed' : 'app';
  }

  async #author(raw: SlackMessage, origin: Origin): Promise<Person> {
    const agent = origin === 'ours' ? raw.metadata?.event_payload.agent : undefined;
    const name = agent ?? raw.username ?? raw.bot_profile?.name;
    if (raw.user && (origin === 'typed' || origin === 'relayed' || !name)) return this.person(raw.user);
    return { id: raw.bot_id ?? raw.user ?? 'bot', name: name ?? 'bot' };
  }
}

/** Whether a person's message shows something else than before. A new reply or a pin changes it too. */
export function showsOtherContent(before: SlackMessage, after: SlackMessage): boolean {
  return !isDeepStrictEqual(readContent(before, 'typed'), readContent(after, 'typed'));
}

function leftOutOf({ subtype }: SlackMessage, { leftOut }: Content): string[] {
  if (subtype === 'ekm_access_denied') return ['a message that an administrator has locked'];
  const unknown = kindOf(subtype) === 'unknown';
  return unknown ? [...leftOut, `whatever else a message of the kind ${subtype} shows`] : leftOut;
}

function readQuote({ how, author, source, text, attachments, leftOut }: Quote, names: Map<string, string>): Quote {
  return {
    how,
    ...(author && { author: readTags(author, names) }),
    ...(source && { source }),
    text: readTags(text, names),
    ...withoutEmpty({ attachments, leftOut }),
  };
}

function withoutEmpty<Lists extends Record<string, unknown[] | undefined>>(lists: Lists): Partial<Lists> {
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => list?.length)) as Partial<Lists>;
}

/** One pass, so that nothing is decoded twice. */
function readTags(source: string, names: Map<string, string>): string {
  return source.replace(/<([^<>|]+)(?:\|([^<>]*))?>|&(?:amp|lt|gt);/g, (match: string, target?: string, label = '') =>
    target === undefined ? decode(match) : readTag(decode(target), decode(String(label)), names),
  );
}

function readTag(target: string, label: string, names: Map<string, string>): string {
  const id = target.slice(1);
  if (target.startsWith('@')) return `@${names.get(id) ?? (label || id)}`;
  if (target.startsWith('#')) return `#${label || id}`;
  if (target.startsWith('!'))
    return /^(?:here|channel|everyone)$/.test(id) ? `@${id}` : label || `@${id.replace('subteam^', '')}`;
  if (label === '' || label === target) return target;
  // Slack makes links of `retry.sh` and of addresses, and the label is then what was typed.
  return target.replace(/^(?:https?:\/\/|mailto:|tel:)/, '') === label ? label : `${label} (${target})`;
}
