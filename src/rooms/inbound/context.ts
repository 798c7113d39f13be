import { sleep } from '../../base/clock.ts';
import { findCommand } from '../../router/commands/parser.ts';
import type { Message, MessageRef, Place } from '../../router/model/chat.ts';
import type { Settings } from '../../router/model/settings.ts';
import type { Entry } from '../../router/state.ts';
import { messageCause } from '../../store/store.ts';
import type { Room } from '../loop/room.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import { mayUse } from './access.ts';
import { type Candidate, type Gathered, passOn, pointedAt } from './passed-context.ts';
import {
  afterThrottle,
  carriedBy,
  type FoundMessage,
  keyOf,
  type Quotes,
  quoted,
  quoteOf,
  readQuotes,
} from './quotes.ts';

// Picks which messages of others go to agents beside a person's own.

const CHANNEL_CONTEXT = 20;
const THREAD_CONTEXT = 200;
const OWN_MESSAGES = 3;
/** In a channel, an older message is unlikely to be about the request. */
const RECENT_MS = 30 * 60_000;
/** How far back a room is searched for what it has already. */
const RECENT_ENTRIES = 200;
const ADDRESS = /https?:\/\/\S+/g;

/** Gathers what a room opens with: the messages above the first one, and those that it points at. */
export async function contextForNewRoom(
  deps: PlatformDeps,
  message: Message,
  { visible, settings }: { visible: boolean; settings: Settings },
): Promise<Gathered> {
  const hasAbove = visible && !message.direct;
  const above = hasAbove ? await readAround(deps, message) : [];
  // Not every thread is under a message, so one that is missing above is not looked for.
  const isRoot = ({ id }: MessageRef): boolean => hasAbove && isInThreadOf(message, id);
  const { found, leftOut } = await (visible ? readWithPreviews : readQuotes)(deps, message, isRoot);
  const rest = (above ?? [])
    .filter((each) => !found.some(({ id }) => id === each.id))
    .filter((each) => isInThreadOf(message, each.id) || !isMemoryCommand(each));
  const earlier = await weighEarlier(deps, message, rest, settings);
  const failed = above ? [] : ['the earlier messages here, which could not be fetched'];
  const candidates = [...earlier.candidates, ...found.map(pointedAt)];
  return passOn(deps, message, candidates, [...leftOut, ...earlier.leftOut, ...failed]);
}

/** Gathers what a message in an open room points at. A mention also brings the posts of other apps just above it. */
export async function contextForOpenRoom(deps: PlatformDeps, message: Message, room: Room): Promise<Gathered> {
  const { place, id, replyTo, mentionsBot, direct, quotes = [], links = [] } = message;
  const looksAbove = mentionsBot && !direct && !picksItsTarget(message);
  if (!looksAbove && replyTo === undefined && quotes.length + links.length === 0) return { message, context: [] };
  const held = await room.entries(RECENT_ENTRIES);
  const lastThread = held.findLast(({ from }) => from === 'person')?.thread;
  // Every message in a thread answers its first, which is worth repeating only when the talk moves there.
  const goesOn = ({ id: target }: MessageRef): boolean =>
    isInThreadOf(message, target) && [room.state.place.thread, lastThread].includes(target);
  const { found, leftOut } = await readWithPreviews(deps, message, goesOn);
  const apps: FoundMessage[] = [];
  const above = looksAbove ? await readEarlier(deps, place, id, CHANNEL_CONTEXT) : [];
  for (const post of postsOfAppsAbove(above ?? [], message).toReversed()) {
    if (post.ours || held.some((entry) => entry.message === post.id)) break;
    if (!found.some((quote) => quote.id === post.id)) apps.unshift(post, ...carriedBy(post));
  }
  const candidates = [...apps, ...found.map((quote) => withoutHeldFiles(quote, held))].map(pointedAt);
  return recordCopies(deps, room, await passOn(deps, message, candidates, leftOut));
}

/** Gathers the previews and links that a message has gained since it was stored as `entry`. */
export async function contextForEdit(
  deps: PlatformDeps,
  message: Message,
  entry: Entry,
  room: Room,
): Promise<Gathered> {
  const held = (await room.entries(RECENT_ENTRIES)).filter((each) => each.quoted?.in === message.id);
  const isHeld = (source: MessageRef): boolean => held.some((each) => each.quoted?.source === keyOf(source));
  const gained = {
    ...message,
    replyTo: undefined,
    leftOut: [],
    quotes: message.quotes?.filter(({ how, shownIn }) => how !== 'reply' && !shownIn),
    links: await addedLinks(deps, message, entry, room),
  };
  const { found, leftOut } = await readQuotes(deps, gained, isHeld);
  const gathered = await passOn(deps, gained, found.map(pointedAt), leftOut);
  // The preview of a web page has no source to be known by.
  const context = gathered.context.filter(
    (each) => each.quoted?.source || !held.some(({ text }) => text === each.text),
  );
  return recordCopies(deps, room, { ...gathered, context });
}

/** The links of an edit that adds one. Each is tried once, so that later edits do not report it again. */
async function addedLinks(
  { services }: PlatformDeps,
  message: Message,
  entry: Entry,
  room: Room,
): Promise<MessageRef[]> {
  const { text, editedAt, links = [] } = message;
  if (editedAt === undefined || !text.match(ADDRESS)?.some((address) => !entry.text.includes(address))) return [];
  const added: MessageRef[] = [];
  for (const link of links) {
    const tried = `${keyOf(message)}/linked/${link.id}`;
    if (await services.store.trace(tried)) continue;
    await services.store.setTrace(tried, { room: room.state.id });
    added.push(link);
  }
  return added;
}

/** Decides, for each message above the one that opens a room, whether it is part of the request or only background. */
async function weighEarlier(
  deps: PlatformDeps,
  message: Message,
  above: Message[],
  settings: Settings,
): Promise<{ candidates: Candidate[]; leftOut: string[] }> {
  const { place, author, at } = message;
  const isRecent = (each: Message): boolean => place.thread !== undefined || at - each.at < RECENT_MS;
  const near = picksItsTarget(message) ? [] : above;
  const apps = postsOfAppsAbove(near, message);
  // A link is often sent first, and the mention after it.
  const isOwn = (each: Message): boolean => each.author.id === author.id && !each.fromBot && isRecent(each);
  const own = near.slice(near.findLastIndex((each) => !isOwn(each)) + 1).slice(-OWN_MESSAGES);
  const isAbove = ({ id }: MessageRef): boolean => id === place.thread || above.some((each) => each.id === id);
  const mayFetchFrom = async (each: Message): Promise<boolean> =>
    each.fromBot ? apps.includes(each) : isRecent(each) && mayUse(deps, { ...each, place }, settings);

  const candidates: Candidate[] = [];
  const leftOut: string[] = [];
  for (const each of above) {
    const inside = own.includes(each) ? await readQuotes(deps, each, isAbove) : { found: carriedBy(each), leftOut: [] };
    leftOut.push(...inside.leftOut);
    if (isInThreadOf(message, each.id) && !picksItsTarget(message)) {
      candidates.push(...[quoted(quoteOf('reply', each), message), ...inside.found].map(pointedAt));
      continue;
    }
    const parts = [each, ...inside.found];
    const withFiles = parts.some(({ attachments }) => attachments?.length) && (await mayFetchFrom(each));
    const matters = each === near.at(-1) && isRecent(each);
    candidates.push(...parts.map((part) => ({ ...part, withFiles, matters })));
  }
  return { candidates, leftOut };
}

/** Notes reach agents through their briefing alone, which leaves out those that are removed or not for this workspace. */
function isMemoryCommand({ text }: Message): boolean {
  const parsed = findCommand(text, false);
  return parsed !== undefined && 'command' in parsed && parsed.command.name === 'memory';
}

/** Whether a message is a Reply or "Ask the agents". Merely being in a thread picks nothing. */
function picksItsTarget({ id, place, replyTo }: Message): boolean {
  return replyTo === id || replyTo !== place.thread;
}

function isInThreadOf({ id, place }: Message, root: string): boolean {
  return root === place.thread && root !== id;
}

/** Reads a message's quotes. For a link that cannot be read, it waits for the preview that people are about to see. */
async function readWithPreviews(
  deps: PlatformDeps,
  message: Message,
  known: (source: MessageRef) => boolean,
): Promise<Quotes> {
  const { sender, services } = deps;
  const { platform, closing } = sender;
  const first = await readQuotes(deps, message, known);
  if (first.leftOut.length === 0 || !message.links?.length || platform.linkPreviewMs === undefined) return first;
  await sleep(services.clock, platform.linkPreviewMs, closing);
  const { quotes = [] } = (await platform.readMessage?.(message, message).catch(() => {})) ?? {};
  return quotes.length > (message.quotes?.length ?? 0) ? readQuotes(deps, { ...message, quotes }, known) : first;
}

/** The messages above one. "Ask the agents" is about the replies to its message too. */
async function readAround(deps: PlatformDeps, { place, id, replyTo }: Message): Promise<Message[] | undefined> {
  const withReplies = replyTo === id;
  if (place.thread !== undefined) return readEarlier(deps, place, withReplies ? undefined : id, THREAD_CONTEXT);
  const above = await readEarlier(deps, place, id, CHANNEL_CONTEXT);
  if (!above || !withReplies) return above;
  // This fails where the message has no thread yet.
  const below = await deps.sender.platform.context({ ...place, thread: id }, undefined, THREAD_CONTEXT).catch(() => []);
  return [...above, ...below];
}

async function readEarlier(
  deps: PlatformDeps,
  place: Place,
  before: string | undefined,
  limit: number,
): Promise<Message[] | undefined> {
  return afterThrottle(deps, () => deps.sender.platform.context(place, before, limit)).catch((error: unknown) => {
    deps.services.log.warn({ err: error }, 'Earlier messages could not be fetched');
    return undefined;
  });
}

/** The posts of apps that stand above a message, with nothing between but its author's own. */
function postsOfAppsAbove(above: Message[], { author }: Message): Message[] {
  const others = above.filter((each) => each.author.id !== author.id);
  return others.slice(others.findLastIndex(({ fromBot }) => !fromBot) + 1);
}

function withoutHeldFiles(quote: FoundMessage, held: Entry[]): FoundMessage {
  const has = ({ message, from, files }: Entry): boolean => message === quote.id && (from === 'person' || !!files);
  return quote.id !== undefined && held.some(has) ? { ...quote, attachments: [], leftOut: [] } : quote;
}

async function isOurs({ services }: PlatformDeps, place: Place, id: string): Promise<boolean> {
  const trace = await services.store.trace(messageCause(place, id));
  return trace?.room !== undefined && trace.batch === undefined;
}

/** Records which room has a copy of each message, so that deleting the message finds it. */
export async function recordCopies(deps: PlatformDeps, { state }: Room, gathered: Gathered): Promise<Gathered> {
  for (const { place, id } of gathered.context)
    if (id !== undefined && !(await isOurs(deps, place, id))) await deps.services.store.addCopy(place, id, state.id);
  return gathered;
}
