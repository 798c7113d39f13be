import type { Attachment, ContextMessage, Message, MessageRef, Place } from '../../router/model/chat.ts';
import type { Settings } from '../../router/model/settings.ts';
import type { BotMessage } from '../../router/model/views.ts';
import type { Entry } from '../../router/state.ts';
import { messageCause } from '../../store/store.ts';
import type { Room } from '../loop/room.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import { mayUse } from './access.ts';
import { runContextMiddleware } from './middleware.ts';
import { carriedBy, type FoundMessage, keyOf, quoted, quoteOf, readQuotes } from './quotes.ts';

const CHANNEL_CONTEXT = 20;
const THREAD_CONTEXT = 200;
const MAX_FILES = 10;
const OWN_MESSAGES = 3;
/** In a channel, an older file is unlikely to be about the request. */
const RECENT_MS = 30 * 60_000;
/** How far back a room is searched for what it has already. */
const RECENT_ENTRIES = 200;

/** What agents are given beside a person's message, whose `leftOut` now also names what is missing from that. */
export interface Gathered {
  message: Message;
  context: ContextMessage[];
  /** For the person, if a plugin failed. */
  warning?: BotMessage;
}

/** A message's files are fetched only if it is `wanted`. What is missing from a `named` one is told to the person too. */
type Candidate = FoundMessage & { wanted: boolean; named: boolean };

/** Gathers what a room opens with: the messages above, unless `earlier` is false, and those that the first one points at. */
export async function contextForNewRoom(
  deps: PlatformDeps,
  message: Message,
  { earlier, settings }: { earlier: boolean; settings: Settings },
): Promise<Gathered> {
  const { place, id, replyTo } = message;
  const limit = place.thread === undefined ? CHANNEL_CONTEXT : THREAD_CONTEXT;
  const read = earlier ? await readEarlier(deps, place, id, limit) : [];
  // The shortcut on a message is about the replies to it too.
  const below = earlier && replyTo === id ? await readEarlier(deps, { ...place, thread: place.thread ?? id }) : [];
  const above = [...(read ?? []), ...(below ?? []).filter((each) => !read?.some((other) => other.id === each.id))];
  const isRoot = (other: string): boolean => other === place.thread && other === replyTo && other !== id;
  // Not every thread is under a message, so one that is missing above is not looked for.
  const { found, leftOut } = await readQuotes(deps, message, (source) => earlier && isRoot(source.id));
  const rest = above.filter((each) => !found.some((quote) => quote.id === each.id));
  const apps = postsOfAppsAbove(rest, message);
  // A link or a forward is often sent first, and the mention after it.
  const own = rest.slice(rest.findLastIndex(({ author }) => author.id !== message.author.id) + 1).slice(-OWN_MESSAGES);
  const isAbove = (source: MessageRef): boolean =>
    source.id === place.thread || above.some((each) => each.id === source.id);
  const candidates: Candidate[] = [];
  for (const each of rest) {
    const pointedAt = isRoot(each.id);
    const isRecent = place.thread !== undefined || message.at - each.at < RECENT_MS;
    const hasFiles = [each, ...(each.quotes ?? [])].some(({ attachments }) => attachments?.length);
    const mayFetch = async (): Promise<boolean> =>
      each.fromBot ? apps.includes(each) : isRecent && mayUse(deps, { ...each, place }, settings);
    const flags = { wanted: hasFiles && (pointedAt || (await mayFetch())), named: pointedAt || each === rest.at(-1) };
    const inside = own.includes(each) ? await readQuotes(deps, each, isAbove) : { found: carriedBy(each), leftOut: [] };
    leftOut.push(...inside.leftOut);
    for (const one of [pointedAt ? quoted(quoteOf('reply', each), message) : each, ...inside.found])
      candidates.push({ ...one, ...flags });
  }
  const failed = read ? [] : ['the earlier messages here, which could not be fetched'];
  return finish(deps, message, [...candidates, ...found.map(pointed)], [...leftOut, ...failed]);
}

/** Gathers what a message in an open room points at. A mention also brings the posts of other apps just above it. */
export async function contextForOpenRoom(deps: PlatformDeps, message: Message, room: Room): Promise<Gathered> {
  const { place, id, replyTo, mentionsBot, direct, quotes = [], links = [] } = message;
  const looksAbove = mentionsBot && !direct && replyTo === place.thread;
  if (!looksAbove && replyTo === undefined && quotes.length + links.length === 0) return { message, context: [] };
  const held = await room.entries(RECENT_ENTRIES);
  const lastThread = held.findLast(({ from }) => from === 'person')?.thread;
  // Every message in a thread answers its first, which is worth repeating only when the talk moves there.
  const goesOn = ({ id: target }: MessageRef): boolean =>
    target === place.thread && target !== id && [room.state.place.thread, lastThread].includes(target);
  const { found, leftOut } = await readQuotes(deps, message, goesOn);
  const apps: FoundMessage[] = [];
  const above = looksAbove ? await readEarlier(deps, place, id, CHANNEL_CONTEXT) : [];
  for (const post of postsOfAppsAbove(above ?? [], message).toReversed()) {
    if (held.some((entry) => entry.message === post.id) || (await isOurs(deps, place, post.id))) break;
    if (!found.some((quote) => quote.id === post.id)) apps.unshift(post, ...carriedBy(post));
  }
  const candidates = [...apps, ...found.map((quote) => withoutHeldFiles(quote, held))].map(pointed);
  return forRoom(deps, room, await finish(deps, message, candidates, leftOut));
}

/** Gathers the previews and links that a stored message has gained since. */
export async function contextForEdit(deps: PlatformDeps, message: Message, room: Room): Promise<Gathered> {
  const held = (await room.entries(RECENT_ENTRIES)).filter((entry) => entry.quoted?.in === message.id);
  const isHeld = (source: MessageRef): boolean => held.some((entry) => entry.quoted?.source === keyOf(source));
  const quotes = message.quotes?.filter(
    ({ how, source, author }) => how !== 'reply' && (source || !held.some(({ name }) => name === author)),
  );
  const links = message.editedAt === undefined ? [] : message.links;
  const { found } = await readQuotes(deps, { ...message, replyTo: undefined, quotes, links }, isHeld);
  return forRoom(deps, room, await finish(deps, message, found.map(pointed), []));
}

export function withWarning(answer: BotMessage | undefined, warning: BotMessage | undefined): BotMessage | undefined {
  return answer && warning ? { ...answer, text: `${warning.text}\n${answer.text}` } : (answer ?? warning);
}

function pointed(found: FoundMessage): Candidate {
  return { ...found, wanted: true, named: true };
}

function withoutHeldFiles(quote: FoundMessage, held: Entry[]): FoundMessage {
  const has = ({ message, from, files }: Entry): boolean => message === quote.id && (from === 'person' || !!files);
  return quote.id !== undefined && held.some(has) ? { ...quote, attachments: [], leftOut: [] } : quote;
}

/** The posts of apps that stand above a message, with nothing between but its author's own. */
function postsOfAppsAbove(above: Message[], { author }: Message): Message[] {
  const others = above.filter((each) => each.author.id !== author.id);
  return others.slice(others.findLastIndex(({ fromBot }) => !fromBot) + 1);
}

async function isOurs({ services }: PlatformDeps, place: Place, id: string): Promise<boolean> {
  const trace = await services.store.trace(messageCause(place, id));
  return trace?.room !== undefined && trace.batch === undefined;
}

async function readEarlier(
  { sender, services }: PlatformDeps,
  place: Place,
  before?: string,
  limit = THREAD_CONTEXT,
): Promise<Message[] | undefined> {
  return sender.platform.context(place, before, limit).catch((error: unknown) => {
    services.log.warn({ err: error }, 'Earlier messages could not be fetched');
    return undefined;
  });
}

/** Records which room has a copy of each message, so that deleting the message finds it. */
async function forRoom(deps: PlatformDeps, { state }: Room, gathered: Gathered): Promise<Gathered> {
  for (const { place, id } of gathered.context)
    if (id !== undefined && !(await isOurs(deps, place, id))) await deps.services.store.addCopy(place, id, state.id);
  return gathered;
}

/** Picks the files to fetch, newest first, writes what is missing into each text, and runs the plugins. */
async function finish(deps: PlatformDeps, message: Message, all: Candidate[], missing: string[]): Promise<Gathered> {
  const fetched = new Set(all.flatMap(({ wanted, attachments = [] }) => (wanted ? attachments : [])).slice(-MAX_FILES));
  const leftOut = [...(message.leftOut ?? []), ...missing];
  const messages = all.map(({ id, place, at, author, quoted, text, attachments = [], ...rest }): ContextMessage => {
    const skipped = attachments.filter((file) => !fetched.has(file));
    const parts = [...(rest.leftOut ?? []), ...skipped.map(fileWords)];
    if (rest.named) leftOut.push(...parts.map((part) => `${part} from ${author.name}`));
    const lines = [text, ...parts.map((part) => `[Not passed on: ${part}]`)].filter(Boolean);
    const files = attachments.filter((file) => fetched.has(file));
    return { id, place, at, author, quoted, text: lines.join('\n'), attachments: files };
  });
  return { message: { ...message, leftOut }, ...(await runContextMiddleware(deps.services, messages)) };
}

function fileWords({ name, description }: Attachment): string {
  return `the file "${name}"${description ? ` (${description})` : ''}`;
}
