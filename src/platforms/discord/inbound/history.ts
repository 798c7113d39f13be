import { ChannelType, RESTJSONErrorCodes as Codes, Routes } from 'discord.js';
import { z } from 'zod';
import type { Message, Place } from '../../../router/model/chat.ts';
import { type DiscordApi, ignoreRefusal } from '../api.ts';
import { channelIdOf, type GuildCache } from '../guild-cache.ts';
import { LIMITS } from '../limits.ts';
import { byAge, DiscordMessage, timeOf, WithId } from '../schemas.ts';
import type { DiscordParser } from './parse-message.ts';

const MAX_PAGES = 20;
const MAX_OTHER_THREADS = 10;
/** Channel types that hold threads and no messages. */
const FORUMS = new Set<number>([ChannelType.GuildForum, ChannelType.GuildMedia]);
const Page = z.array(WithId.loose());

/** Reads earlier messages. Every method returns them oldest first. */
export class DiscordHistory {
  readonly #api: DiscordApi;
  readonly #guilds: GuildCache;
  readonly #parser: DiscordParser;

  constructor(api: DiscordApi, guilds: GuildCache, parser: DiscordParser) {
    this.#api = api;
    this.#guilds = guilds;
    this.#parser = parser;
  }

  /** What the bot or any webhook posted since a time on this machine's clock. */
  posts(place: Place, at: number): Promise<DiscordMessage[]> {
    const { user } = this.#guilds.self;
    const since = (): number => this.#api.time.earliest(at);
    return this.#read(channelIdOf(place), { since }, (raw) => raw.author.id === user || raw.webhook_id !== undefined);
  }

  async context(place: Place, before: string, limit: number): Promise<Message[]> {
    const channel = await this.#guilds.channel(channelIdOf(place));
    const wanted = (raw: DiscordMessage): boolean => this.#parser.isContext(raw);
    const messages = await this.#read(channel.id, { before, limit }, wanted);
    const start = messages.length < limit && place.thread !== before ? await this.#threadStarter(place) : undefined;
    return [...(start && wanted(start) ? [start] : []), ...messages].map((raw) => this.#parser.message(channel, raw));
  }

  async missed({ channel }: Place, threads: string[], since: number, limit: number): Promise<Message[]> {
    const { type } = await this.#guilds.channel(channel);
    const others = this.#guilds
      .threadsOf(channel)
      .flatMap(({ id, last_message_id: last }) => (last && !threads.includes(id) ? [{ thread: id, id: last }] : []))
      .filter(({ id }) => timeOf(id) >= since)
      .sort(byAge)
      .slice(-MAX_OTHER_THREADS)
      .map(({ thread }) => thread);
    const all = FORUMS.has(type) ? [] : await this.#humanMessages(channel, since, limit);
    for (const thread of [...threads, ...others]) {
      all.push(
        ...((await ignoreRefusal(
          this.#humanMessages(thread, since, limit),
          Codes.UnknownChannel,
          Codes.MissingAccess,
        )) ?? []),
      );
    }
    return all.sort(byAge).slice(Math.max(0, all.length - limit));
  }

  /** Fetches the message that a thread is under. A private thread has none, and a forum post holds its own. */
  async #threadStarter({ channel, thread }: Place): Promise<DiscordMessage | undefined> {
    if (!thread || FORUMS.has((await this.#guilds.channel(channel)).type)) return undefined;
    return ignoreRefusal(this.#api.sendAndParse(DiscordMessage, 'get', Routes.channelMessage(channel, thread)));
  }

  async #humanMessages(id: string, since: number, limit: number): Promise<Message[]> {
    const channel = await this.#guilds.channel(id);
    const messages = await this.#read(id, { since: () => since, limit }, (raw) => this.#parser.isHuman(raw));
    return messages.map((raw) => this.#parser.message(channel, raw));
  }

  /** The newest `limit` wanted messages in a range. `since` is a function, as each response corrects Discord's time. */
  async #read(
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
