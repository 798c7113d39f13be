import { ChannelType, RESTJSONErrorCodes as Codes, MessageType, Routes } from 'discord.js';
import { z } from 'zod';
import type { Message, Place } from '../../router/chat.ts';
import { type Api, unless } from './api.ts';
import { type Directory, targetOf } from './directory.ts';
import { LIMITS } from './limits.ts';
import type { Reader } from './read.ts';
import { byAge, DiscordMessage, timeOf, WithId } from './shapes.ts';

const MOST_PAGES = 20;
const MOST_OTHER_THREADS = 10;
/** These hold threads and no messages. */
const FORUMS = new Set<number>([ChannelType.GuildForum, ChannelType.GuildMedia]);
const Page = z.array(WithId.loose());

/** Reads what was written earlier. Everything is returned oldest first. */
export class History {
  readonly #api: Api;
  readonly #directory: Directory;
  readonly #reader: Reader;

  constructor(api: Api, directory: Directory, reader: Reader) {
    this.#api = api;
    this.#directory = directory;
    this.#reader = reader;
  }

  /** What the bot posted, under any name, since a time on this machine's clock. */
  ours(place: Place, since: number): Promise<DiscordMessage[]> {
    return this.#read(targetOf(place), { since }, (raw) => this.#reader.isOurs(raw));
  }

  async context(place: Place, before: string, limit: number): Promise<Message[]> {
    const channel = await this.#directory.channel(targetOf(place));
    const said = await this.#read(channel.id, { before, limit }, (raw) => this.#reader.isContext(startOrSelf(raw)));
    return said.map((raw) => this.#reader.message(channel, startOrSelf(raw)));
  }

  async missed({ channel }: Place, threads: string[], since: number, limit: number): Promise<Message[]> {
    const { type } = await this.#directory.channel(channel);
    const others = this.#directory
      .threadsOf(channel)
      .flatMap(({ id, last_message_id: last }) => (last && !threads.includes(id) ? [{ thread: id, id: last }] : []))
      .filter(({ id }) => timeOf(id) >= this.#api.theirTime(since))
      .sort(byAge)
      .slice(-MOST_OTHER_THREADS)
      .map(({ thread }) => thread);
    const all = FORUMS.has(type) ? [] : await this.#written(channel, since, limit);
    for (const thread of [...threads, ...others]) {
      all.push(
        ...((await unless(this.#written(thread, since, limit), Codes.UnknownChannel, Codes.MissingAccess)) ?? []),
      );
    }
    return all.sort(byAge).slice(Math.max(0, all.length - limit));
  }

  async #written(id: string, since: number, limit: number): Promise<Message[]> {
    const channel = await this.#directory.channel(id);
    const said = await this.#read(id, { since, limit }, (raw) => this.#reader.isHuman(raw));
    return said.map((raw) => this.#reader.message(channel, raw));
  }

  /** The newest `limit` wanted messages in a range. */
  async #read(
    channel: string,
    range: { since?: number; before?: string; limit?: number },
    wanted: (raw: DiscordMessage) => boolean,
  ): Promise<DiscordMessage[]> {
    const { since, limit = Number.POSITIVE_INFINITY } = range;
    const isNew = ({ id }: { id: string }): boolean => since === undefined || timeOf(id) >= this.#api.theirTime(since);
    const all: DiscordMessage[] = [];
    let { before } = range;
    for (let count = 0; count < MOST_PAGES && all.length < limit; count++) {
      const query = new URLSearchParams({ limit: String(LIMITS.page), ...(before && { before }) });
      const page = (await this.#api.ask(Page, 'get', Routes.channelMessages(channel), { query })).filter(isNew);
      all.push(...page.flatMap((raw) => DiscordMessage.safeParse(raw).data ?? []).filter(wanted));
      if (page.length < LIMITS.page) break;
      before = page.sort(byAge)[0]?.id;
    }
    return all.sort(byAge).slice(Math.max(0, all.length - limit));
  }
}

/** A thread's first entry only points at the message that the thread is under. */
function startOrSelf(raw: DiscordMessage): DiscordMessage {
  return raw.type === Number(MessageType.ThreadStarterMessage) ? (raw.referenced_message ?? raw) : raw;
}
