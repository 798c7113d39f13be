import { RESTJSONErrorCodes as Codes, Routes } from 'discord.js';
import { z } from 'zod';
import type { Message, Place } from '../../../router/model/chat.ts';
import { type DiscordApi, ignoreRefusal } from '../api.ts';
import type { DiscordDeps } from '../deps.ts';
import { channelIdOf, isForum } from '../guild-cache.ts';
import { LIMITS } from '../limits.ts';
import { byAge, DiscordMessage, timeOf, WithId } from '../schemas.ts';
import { joinComments } from './forwards.ts';
import { answeredId, isContext, isHuman, parseMessage } from './parse-message.ts';

const MAX_PAGES = 20;
const MAX_OTHER_THREADS = 10;
const Page = z.array(WithId.loose());

/** What the bot or any webhook posted since a time on this machine's clock, oldest first. */
export function readPosts({ api, guilds }: DiscordDeps, place: Place, at: number): Promise<DiscordMessage[]> {
  const { user } = guilds.self;
  const since = (): number => api.time.earliest(at);
  return readPages(api, channelIdOf(place), { since }, (raw) => raw.author.id === user || raw.webhook_id !== undefined);
}

export async function readContext(
  deps: DiscordDeps,
  place: Place,
  before: string | undefined,
  limit: number,
): Promise<Message[]> {
  const channel = await deps.guilds.channel(channelIdOf(place));
  const wanted = (raw: DiscordMessage): boolean => isContext(deps.guilds, raw);
  const messages = await readPages(deps.api, channel.id, { before, limit }, wanted);
  const start = messages.length < limit && place.thread !== before ? await threadStarter(deps, place) : undefined;
  return [...(start && wanted(start) ? [start] : []), ...messages].map((raw) =>
    parseMessage(deps, channel, raw, { asContext: true }),
  );
}

export async function readMissed(
  deps: DiscordDeps,
  { channel }: Place,
  threads: string[],
  since: number,
  limit: number,
): Promise<Message[]> {
  const parent = await deps.guilds.channel(channel);
  const others = deps.guilds
    .threadsOf(channel)
    .flatMap(({ id, last_message_id: last }) => (last && !threads.includes(id) ? [{ thread: id, id: last }] : []))
    .filter(({ id }) => timeOf(id) >= since)
    .sort(byAge)
    .slice(-MAX_OTHER_THREADS)
    .map(({ thread }) => thread);
  const all = isForum(parent) ? [] : await humanMessages(deps, channel, since, limit);
  for (const thread of [...threads, ...others]) {
    const replies = humanMessages(deps, thread, since, limit);
    all.push(...((await ignoreRefusal(replies, Codes.UnknownChannel, Codes.MissingAccess)) ?? []));
  }
  return all.sort(byAge).slice(Math.max(0, all.length - limit));
}

/** Discord does not always send the answered message with a reply, and only that tells whether the bot is addressed. */
export async function withAnswered({ api }: DiscordDeps, raw: DiscordMessage): Promise<DiscordMessage> {
  const id = answeredId(raw);
  if (id === undefined || raw.referenced_message !== undefined) return raw;
  // The reply is worth having without it.
  const answered = await api.send('get', Routes.channelMessage(raw.channel_id, id)).catch(() => undefined);
  return { ...raw, referenced_message: answered };
}

/** Fetches the message that a thread is under. A private thread has none, and a forum post holds its own. */
async function threadStarter(deps: DiscordDeps, { channel, thread }: Place): Promise<DiscordMessage | undefined> {
  if (!thread || isForum(await deps.guilds.channel(channel))) return undefined;
  return ignoreRefusal(deps.api.sendAndParse(DiscordMessage, 'get', Routes.channelMessage(channel, thread)));
}

async function humanMessages(deps: DiscordDeps, id: string, since: number, limit: number): Promise<Message[]> {
  const channel = await deps.guilds.channel(id);
  const messages = await readPages(deps.api, id, { since: () => since, limit }, (raw) => isHuman(deps.guilds, raw));
  const parsed = messages.map(async (raw) => parseMessage(deps, channel, await withAnswered(deps, raw)));
  return joinComments(await Promise.all(parsed));
}

/** The newest `limit` wanted messages in a range. `since` is a function, as each response corrects Discord's time. */
async function readPages(
  api: DiscordApi,
  channel: string,
  range: { since?: () => number; before?: string; limit?: number },
  wanted: (raw: DiscordMessage) => boolean,
): Promise<DiscordMessage[]> {
  const { since, limit = Number.POSITIVE_INFINITY } = range;
  const isNew = ({ id }: { id: string }): boolean => since === undefined || timeOf(id) >= since();
  const all: DiscordMessage[] = [];
  let { before } = range;
  for (let count = 0; count < MAX_PAGES && all.length < limit; count++) {
    const query = new URLSearchParams({ limit: String(LIMITS.page), ...(before && { before }) });
    const listed = await api.sendAndParse(Page, 'get', Routes.channelMessages(channel), { query });
    const page = listed.filter(isNew);
    all.push(...page.flatMap((raw) => DiscordMessage.safeParse(raw).data ?? []).filter(wanted));
    if (page.length < LIMITS.page) break;
    before = page.sort(byAge)[0]?.id;
  }
  return all.sort(byAge).slice(Math.max(0, all.length - limit));
}
