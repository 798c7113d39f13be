import { ChannelType, RESTJSONErrorCodes as Codes, Routes } from 'discord.js';
import { z } from 'zod';
import type { Message, Place } from '../../../router/model/chat.ts';
import { type DiscordApi, ignoreRefusal } from '../api.ts';
import { channelIdOf, type GuildCache } from '../guild-cache.ts';
import { LIMITS } from '../limits.ts';
import { byAge, DiscordMessage, timeOf, WithId } from '../schemas.ts';
import type { DiscordParser } from './parse-message.ts';

const MOST_PAGES = 20;
const MOST_OTHER_THREADS = 10;
/** These hold threads and no messages. */
const FORUMS = new Set<number>([ChannelType.GuildForum, ChannelType.GuildMedia]);
const Page = z.array(WithId.loose());

/** Reads what was written earlier. Everything is returned oldest first. */
export class DiscordHistory {
  readonly #api: DiscordApi;
  readonly #directory: GuildCache;
  readonly #reader: DiscordParser;

  constructor(api: DiscordApi, directory: GuildCache, reader: DiscordParser) {
    this.#api = api;
    this.#directory = directory;
    this.#reader = reader;
  }

  /** What the bot or any webhook posted since a time on this machine's clock. */
  posts(place: Place, at: number): Promise<DiscordMessage[]> {
    const { user } = this.#directory.self;
    const since = (): number => this.#api.time.earliest(at);
    return this.#read(channelIdOf(place), { since }, (raw) => raw.author.id === user || raw.webhook_id !== undefined);
  }

  async context(place: Place, before: string, limit: number): Promise<Message[]> {
    const channel = await this.#directory.channel(channelIdOf(place));
    const wanted = (raw: DiscordMessage): boolean => this.#reader.isContext(raw);
    const said = await this.#read(channel.id, { before, limit }, wanted);
    const start = said.length < limit && place.thread !== before ? await this.#startOf(place) : undefined;
    return [...(start && wanted(start) ? [start] : []), ...said].map((raw) => this.#reader.message(channel, raw));
  }

  async missed({ channel }: Place, threads: string[], since: number, limit: number): Promise<Message[]> {
    const { type } = await this.#directory.channel(channel);
    const others = this.#directory
      .threadsOf(channel)
      .flatMap(({ id, last_message_id: last }) => (last && !threads.includes(id) ? [{ thread: id, id: last }] : []))
      .filter(({ id }) => timeOf(id) >= since)
      .sort(byAge)
      .slice(-MOST_OTHER_THREADS)
      .map(({ thread }) => thread);
    const all = FORUMS.has(type) ? [] : await this.#written(channel, since, limit);
    for (const thread of [...threads, ...others]) {
      all.push(
        ...((await ignoreRefusal(this.#written(thread, since, limit), Codes.UnknownChannel, Codes.MissingAccess)) ??
          []),
      );
    }
    return all.sort(byAge).slice(Math.max(0, all.length - limit));
  }

  /** The message that a thread is under lives in the channel. A private thread has none, and a forum post holds its own. */
  async #startOf({ channel, thread }: Place): Promise<DiscordMessage | undefined> {
    if (!thread || FORUMS.has((await this.#directory.channel(channel)).type)) return undefined;
    return ignoreRefusal(this.#api.sendAndParse(DiscordMessage, 'get', Routes.channelMessage(channel, thread)));
  }

  async #written(id: string, since: number, limit: number): Promise<Message[]> {
    const channel = await this.#directory.channel(id);
    const said = await this.#read(id, { since: () => since, limit }, (raw) => this.#reader.isHuman(raw));
    return said.map((raw) => this.#reader.message(channel, raw));
  }

  /** The newest `limit` wanted messages in a range. `since` is asked after each answer, which tells Discord's time. */
  async #read(
    channel: string,
    range: { since?: () => number; before?: string; limit?: number },
    wanted: (raw: DiscordMessage) => boolean,
  ): Promise<DiscordMessage[]> {
    const { since, limit = Number.POSITIVE_INFINITY } = range;
    const isNew = ({ id }: { id: string }): boolean => since === undefined || timeOf(id) >= since();
    const all: DiscordMessage[] = [];
    let { before } = range;
    for (let count = 0; count < MOST_PAGES && all.length < limit; count++) {
      const query = new URLSearchParams({ limit: String(LIMITS.page), ...(before && { before }) });
      const page = (await this.#api.sendAndParse(Page, 'get', Routes.channelMessages(channel), { query })).filter(
        isNew,
      );
      all.push(...page.flatMap((raw) => DiscordMessage.safeParse(raw).data ?? []).filter(wanted));
      if (page.length < LIMITS.page) break;
      before = page.sort(byAge)[0]?.id;
    }
    return all.sort(byAge).slice(Math.max(0, all.length - limit));
  }
}
