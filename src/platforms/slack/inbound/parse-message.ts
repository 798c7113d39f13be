import { z } from 'zod';
import type { Message, Person, Place } from '../../../router/model/chat.ts';
import type { SlackApi } from '../api.ts';
import type { SlackBotUser } from '../setup/tokens.ts';
import { optionalText, readAttachment, SlackFile } from './attachments.ts';
import type { PersonLookup } from './user-names.ts';

export const POST_EVENT = 'roomful_post';

/** A message as events and history give it. */
export const SlackMessage = z.object({
  ts: z.string(),
  subtype: optionalText,
  user: optionalText,
  bot_id: optionalText,
  username: optionalText,
  bot_profile: z.object({ name: optionalText }).nullish(),
  text: optionalText,
  thread_ts: optionalText,
  latest_reply: optionalText,
  files: z.array(SlackFile).nullish(),
  attachments: z
    .array(
      z.object({ title: optionalText, text: optionalText, fallback: optionalText, is_share: z.boolean().optional() }),
    )
    .nullish(),
  blocks: z
    .array(z.object({ block_id: optionalText, text: z.object({ text: optionalText }).optional().catch(undefined) }))
    .nullish(),
  metadata: z
    .object({ event_type: z.literal(POST_EVENT), event_payload: z.object({ id: z.string(), agent: optionalText }) })
    .optional()
    .catch(undefined),
});
export type SlackMessage = z.infer<typeof SlackMessage>;

const CHAT_SUBTYPES = new Set([undefined, 'file_share', 'thread_broadcast', 'me_message', 'bot_message']);
const USER_MENTION = /<@(\w+)(?:\|[^<>]*)?>/g;
/** Slack allows 100 lookups a minute, which one pasted list of people should not use up. */
const MAX_LOOKUPS = 25;

/** Turns Slack's messages into the router's, with mentions and other tags as plain text. */
export class SlackParser {
  readonly self: SlackBotUser;
  readonly person: PersonLookup;
  readonly #api: SlackApi;

  constructor(self: SlackBotUser, person: PersonLookup, api: SlackApi) {
    this.#api = api;
    this.self = self;
    this.person = person;
  }

  /** Whether a person wrote the message, as opposed to an edit, a bot's post or a line such as "joined the channel". */
  isHuman(raw: SlackMessage): boolean {
    const { subtype, user, bot_id: bot } = raw;
    const fromApp = subtype === 'bot_message' || !!bot || user === 'USLACKBOT' || this.isOurs(raw);
    return CHAT_SUBTYPES.has(subtype) && !!user && !fromApp;
  }

  isOurs({ user, bot_id: bot }: SlackMessage): boolean {
    return bot === this.self.bot || user === this.self.user;
  }

  /** Whether the message may go to agents as context: anything written by people, agents or other bots. */
  isContext(raw: SlackMessage): boolean {
    return CHAT_SUBTYPES.has(raw.subtype) && (!this.isOurs(raw) || raw.metadata?.event_payload.agent !== undefined);
  }

  async message(channel: string, raw: SlackMessage): Promise<Message> {
    const [message, attachments] = await Promise.all([
      this.messageWithoutFiles(channel, raw),
      Promise.all((raw.files ?? []).map((file) => readAttachment(this.#api, file))),
    ]);
    return attachments.length > 0 ? { ...message, attachments } : message;
  }

  /** Parses a message from before the room opened. Anyone may have written it, so its files are named, not fetched. */
  async context(channel: string, raw: SlackMessage): Promise<Message> {
    const message = await this.messageWithoutFiles(channel, raw);
    const notes = (raw.files ?? []).map(
      ({ name, title }) => `[attached a file, not passed on: ${name ?? title ?? 'unnamed'}]`,
    );
    return { ...message, text: [message.text, ...notes].filter(Boolean).join('\n') };
  }

  async messageWithoutFiles(channel: string, raw: SlackMessage): Promise<Message> {
    const fromBot = !this.isHuman(raw);
    const source = raw.text ?? '';
    const opening = new RegExp(`^\\s*<@${this.self.user}(?:\\|[^<>]*)?>[,:]?\\s*`);
    const rest = source.replace(opening, '');
    const [author, text] = await Promise.all([
      this.#author(raw),
      this.text([rest, ...extraLines(raw, fromBot && !this.isOurs(raw))].filter(Boolean).join('\n')),
    ]);
    const thread = raw.thread_ts === raw.ts ? undefined : raw.thread_ts;
    const first = /^\s*<(?:@(\w+)|!(?:subteam|here|channel|everyone))/.exec(rest);
    return {
      id: raw.ts,
      place: placeOf(channel, thread),
      author,
      at: millisecondsOf(raw.ts),
      text,
      fromBot,
      mentionsBot: [...source.matchAll(USER_MENTION)].some(([, id]) => id === this.self.user),
      opensWithMention: first !== null && first[1] !== this.self.user,
      direct: isDirect(channel),
      ...(thread && { replyTo: thread }),
    };
  }

  async text(source: string): Promise<string> {
    const ids = [...new Set([...source.matchAll(USER_MENTION)].map(([, id = '']) => id))].slice(0, MAX_LOOKUPS);
    const names = new Map((await Promise.all(ids.map(this.person))).map(({ id, name }) => [id, name]));
    // One pass, so that nothing is decoded twice.
    return source.replace(
      /<([^<>|]+)(?:\|([^<>]*))?>|&(?:amp|lt|gt);/g,
      (match: string, target?: string, label = '') =>
        target === undefined ? decode(match) : readTag(decode(target), decode(String(label)), names),
    );
  }

  async #author(raw: SlackMessage): Promise<Person> {
    const agent = this.isOurs(raw) ? raw.metadata?.event_payload.agent : undefined;
    const name = agent ?? raw.username ?? raw.bot_profile?.name;
    if (raw.user && (this.isHuman(raw) || !name)) return this.person(raw.user);
    return { id: raw.bot_id ?? raw.user ?? 'bot', name: name ?? 'bot' };
  }
}

export function placeOf(channel: string, thread?: string): Place {
  return { platform: 'slack', channel, ...(thread && { thread }) };
}

export function isDirect(channel: string): boolean {
  return channel.startsWith('D');
}

export function millisecondsOf(ts: string): number {
  const [seconds, fraction = ''] = ts.split('.');
  return Number(seconds) * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3));
}

/** What a message holds besides its text. Alerts from other apps are often all blocks or attachments. */
function extraLines({ text = '', blocks, attachments }: SlackMessage, fromApp: boolean): string[] {
  // Someone else wrote a forwarded message, and only context may carry their words to an agent.
  if (!fromApp) return attachments?.some((item) => item.is_share) ? ['[shared a message, not passed on]'] : [];
  const inBlocks = (blocks ?? []).map((block) => block.text?.text ?? '');
  const attached = (attachments ?? []).map(
    (item) => [item.title, item.text].filter(Boolean).join('\n') || (item.fallback ?? ''),
  );
  return [...inBlocks, ...attached].filter((body) => !text.includes(body));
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

function decode(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}
