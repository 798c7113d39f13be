import { ChannelType, Routes } from 'discord.js';
import pDefer, { type DeferredPromise } from 'p-defer';
import { z } from 'zod';
import { BoundedMap } from '../../base/bounded-map.ts';
import type { Place } from '../../router/model/chat.ts';
import type { DiscordApi } from './api.ts';
import { DiscordChannel, Id, Permissions, WithId } from './schemas.ts';

const Role = z.object({
  id: Id,
  name: z.string(),
  permissions: Permissions.default(0n),
  tags: z.object({ bot_id: Id.optional() }).nullish(),
});
const Emojis = z.array(z.object({ id: Id.nullable(), name: z.string().nullable() }));
const Ready = z.object({ user: WithId, application: WithId, guilds: z.array(WithId) });
const Ownership = z.object({ id: Id, owner_id: Id.optional() });
const Guild = Ownership.extend({
  roles: z.array(Role).default([]),
  emojis: Emojis.default([]),
  channels: z.array(DiscordChannel).default([]),
  threads: z.array(DiscordChannel).default([]),
});
const RoleChange = z.object({ guild_id: Id, role: Role });
const EmojiChange = z.object({ guild_id: Id, emojis: Emojis });

const THREADS = new Set<number>([ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread]);
const MAX_CHANNELS = 20_000;
/** How long to wait for all servers to announce themselves. A server that is down never does. */
const LOAD_TIMEOUT_MS = 5000;

/** The bot's own ids, and the servers, channels, roles and emoji that the gateway has announced. */
export class GuildCache {
  self = { user: '', application: '', servers: 0 };
  readonly #api: DiscordApi;
  readonly #channels = new BoundedMap<DiscordChannel>(MAX_CHANNELS);
  readonly #roles = new Map<string, z.infer<typeof Role> & { guild: string }>();
  readonly #emojis = new Map<string, z.infer<typeof Emojis>>();
  readonly #owners = new Map<string, string | undefined>();
  #pendingGuilds = new Set<string>();
  #loading: DeferredPromise<void> | undefined;

  constructor(api: DiscordApi) {
    this.#api = api;
  }

  /** Resolves when the servers of a new session have announced their roles and threads. */
  get loaded(): Promise<void> {
    return this.#loading?.promise ?? Promise.resolve();
  }

  applyEvent(type: string, data: unknown): void {
    if (type === 'READY') this.#startSession(Ready.parse(data));
    else if (type === 'GUILD_CREATE') this.#addGuild(Guild.parse(data));
    else if (/^(?:CHANNEL|THREAD)_(?:CREATE|UPDATE)$/.test(type)) this.addChannel(DiscordChannel.parse(data));
    else if (/^GUILD_ROLE_(?:CREATE|UPDATE)$/.test(type)) {
      const { guild_id: guild, role } = RoleChange.parse(data);
      this.#roles.set(role.id, { ...role, guild });
    } else if (type === 'GUILD_UPDATE') {
      const { id, owner_id: owner } = Ownership.parse(data);
      this.#owners.set(id, owner);
    } else if (type === 'GUILD_EMOJIS_UPDATE') {
      const { guild_id: guild, emojis } = EmojiChange.parse(data);
      this.#emojis.set(guild, emojis);
    }
  }

  addChannel(channel: DiscordChannel): void {
    this.#channels.set(channel.id, { ...this.#channels.get(channel.id), ...channel });
  }

  /** Direct messages and archived threads are never announced, so they are fetched. */
  async channel(id: string): Promise<DiscordChannel> {
    await this.loaded;
    const channel = this.#channels.get(id) ?? (await this.#api.sendAndParse(DiscordChannel, 'get', Routes.channel(id)));
    this.addChannel(channel);
    return channel;
  }

  /** A thread's name is often a room's topic, so it is given only where every reader can see that thread. */
  channelName(id: string, here: DiscordChannel): string | undefined {
    const named = this.#channels.get(id);
    if (!named || !THREADS.has(named.type) || id === here.id) return named?.name;
    return !isPrivateThread(named) && named.parent_id === placeOf(here).channel ? named.name : undefined;
  }

  /** The place of a channel or thread, without a request. A thread that is not known here passes for a channel. */
  placeById(id: string): Place {
    const known = this.#channels.get(id);
    return known ? placeOf(known) : { platform: 'discord', channel: id };
  }

  threadsOf(channel: string): DiscordChannel[] {
    return [...this.#channels.values()].filter((each) => THREADS.has(each.type) && each.parent_id === channel);
  }

  role(id: string): { name: string; guild: string; permissions: bigint; isBots: boolean } | undefined {
    const role = this.#roles.get(id);
    return role && { ...role, isBots: role.tags?.bot_id === this.self.user };
  }

  ownerOf(guild: string): string | undefined {
    return this.#owners.get(guild);
  }

  emoji(guild: string | undefined, name: string): string | undefined {
    return this.#emojis.get(guild ?? '')?.find((emoji) => emoji.name === name)?.id ?? undefined;
  }

  #startSession({ user, application, guilds }: z.infer<typeof Ready>): void {
    this.self = { user: user.id, application: application.id, servers: guilds.length };
    this.#roles.clear();
    this.#pendingGuilds = new Set(guilds.map(({ id }) => id));
    if (guilds.length === 0) return;
    this.#loading = pDefer();
    setTimeout(this.#loading.resolve, LOAD_TIMEOUT_MS).unref();
  }

  #addGuild({ id: guild, owner_id: owner, roles, emojis, channels, threads }: z.infer<typeof Guild>): void {
    for (const role of roles) this.#roles.set(role.id, { ...role, guild });
    for (const channel of [...channels, ...threads]) this.addChannel({ ...channel, guild_id: guild });
    this.#emojis.set(guild, emojis);
    this.#owners.set(guild, owner);
    this.#pendingGuilds.delete(guild);
    if (this.#pendingGuilds.size === 0) this.#loading?.resolve();
  }
}

/** To Discord a thread is a channel of its own. */
export function placeOf({ id, type, parent_id: parent }: DiscordChannel): Place {
  return { platform: 'discord', ...(THREADS.has(type) && parent ? { channel: parent, thread: id } : { channel: id }) };
}

export function channelIdOf({ channel, thread }: Place): string {
  return thread ?? channel;
}

/** A private thread shows only to its members and to thread managers. Any other is as visible as its channel. */
export function isPrivateThread({ type }: DiscordChannel): boolean {
  return type === Number(ChannelType.PrivateThread);
}

/** A forum holds threads, and no messages of its own. */
export function isForum({ type }: DiscordChannel): boolean {
  return type === Number(ChannelType.GuildForum) || type === Number(ChannelType.GuildMedia);
}

export function isDirect({ type }: DiscordChannel): boolean {
  return type === Number(ChannelType.DM);
}
