import { sleep } from '../../base/clock.ts';
import { DeliveryError } from '../../platforms/platform.ts';
import type { ContextMessage, Message, MessageRef, Quote } from '../../router/model/chat.ts';
import { messageCause } from '../../store/store.ts';
import type { PlatformDeps } from '../platform-deps.ts';

/** Each costs a few calls to the platform, while the channel waits. */
const MAX_LINKS = 5;
const LONGEST_WAIT_MS = 3000;
const VERBS: Record<Quote['how'], string> = { reply: 'replied to', forward: 'forwarded', link: 'linked' };

/** A message for agents, before it is decided which of its files are fetched. */
export type FoundMessage = ContextMessage & Pick<Message, 'leftOut'>;

export interface Quotes {
  found: FoundMessage[];
  /** The messages that could not be read, and why. */
  leftOut: string[];
}

/** Reads what a person's message replies to, forwards and links to. `known` tells the sources that need no reading. */
export async function readQuotes(
  deps: PlatformDeps,
  message: Message,
  known: (source: MessageRef) => boolean,
): Promise<Quotes> {
  const { place, replyTo, quotes = [], links = [] } = message;
  const carried = quotes.filter(({ source }) => !source || !known(source));
  const seen = new Set(quotes.flatMap(({ source }) => (source ? [keyOf(source)] : [])));
  const isNew = (source: MessageRef): boolean =>
    !known(source) && !seen.has(keyOf(source)) && !!seen.add(keyOf(source));
  const replies = (replyTo === undefined ? [] : [{ place, id: replyTo }]).filter(isNew);
  const linked = links.filter(isNew);
  const results = await Promise.all([
    ...replies.map((source) => fetchQuote(deps, message, 'reply', source)),
    ...carried.map(async (quote) => [quoted(await completed(deps, message, quote), message)]),
    ...linked.slice(0, MAX_LINKS).map((source) => fetchQuote(deps, message, 'link', source)),
  ]);
  const tooMany = linked.length > MAX_LINKS ? [`the linked messages after the first ${MAX_LINKS}`] : [];
  return {
    found: results.flatMap((result) => (typeof result === 'string' ? [] : result)),
    leftOut: [...results.filter((result) => typeof result === 'string'), ...tooMany],
  };
}

/** What a message forwards or previews. The message that it replies to is not its content. */
export function carriedBy(message: Message): FoundMessage[] {
  return ownQuotes(message).map((quote) => quoted(quote, message));
}

/** A message that someone points at, followed by what it forwards or previews. */
export function quotesOf(how: Quote['how'], target: Message): Quote[] {
  const shownIn = { place: target.place, id: target.id, by: target.author.name };
  return [quoteOf(how, target), ...ownQuotes(target).map((quote) => ({ ...quote, shownIn }))];
}

function ownQuotes({ quotes = [] }: Message): Quote[] {
  return quotes.filter(({ how, shownIn }) => how !== 'reply' && !shownIn);
}

export function quoteOf(how: Quote['how'], { place, id, author, text, attachments, leftOut }: Message): Quote {
  return { how, author: author.name, text, attachments, leftOut, source: { place, id } };
}

export function quoted({ how, author = 'unknown', source, shownIn, ...content }: Quote, by: Message): FoundMessage {
  const { place, at } = by;
  const holder = shownIn ?? source;
  return {
    ...content,
    // Only a deletion in this channel reaches the room.
    id: holder?.place.channel === place.channel ? holder.id : undefined,
    place,
    at,
    author: { name: author },
    quoted: { how, by: shownIn?.by ?? by.author.name, in: by.id, source: source && keyOf(source) },
  };
}

export function keyOf({ place, id }: MessageRef): string {
  return messageCause(place, id);
}

/** Reads once more if the platform asks for a short wait. A longer one would hold up the channel. */
export async function afterThrottle<Result>(
  { sender, services }: PlatformDeps,
  read: () => Promise<Result>,
): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    const ms = error instanceof DeliveryError ? error.retryAfterMs : 0;
    if (ms === 0 || ms > LONGEST_WAIT_MS) throw error;
    await sleep(services.clock, ms, sender.closing);
    return read();
  }
}

/** Resolves to the message with what it carries, or to why it cannot be had. */
async function fetchQuote(
  deps: PlatformDeps,
  by: Message,
  how: Quote['how'],
  source: MessageRef,
): Promise<FoundMessage[] | string> {
  try {
    const target = await afterThrottle(deps, async () => deps.sender.platform.readMessage?.(source, by));
    return target ? quotesOf(how, target).map((quote) => quoted(quote, by)) : [];
  } catch (error) {
    if (!(error instanceof DeliveryError)) throw error;
    deps.services.log.debug({ err: error }, 'A quoted message could not be read');
    return `the message that ${by.author.name} ${VERBS[how]}, as ${error.message.replace(/\.$/, '')}`;
  }
}

/**
 * Fills in a copy from its original: Discord's has no author, and Slack's may lack an app's attachments. A forward of a
 * message that has been edited keeps the text that people see in it.
 */
async function completed({ sender }: PlatformDeps, by: Message, quote: Quote): Promise<Quote> {
  const { how, source, author, shownIn } = quote;
  if (how === 'reply' || !source || (shownIn && author !== undefined)) return quote;
  const original = await sender.platform.readMessage?.(source, by).catch(() => {});
  if (!original) return quote;
  // Whoever wrote another message chose its source, and must not get that read with this person's rights.
  const isFuller = !shownIn && original.editedAt === undefined && original.text.length > quote.text.length;
  return isFuller ? { ...quoteOf(how, original), source } : { ...quote, author: author ?? original.author.name };
}
