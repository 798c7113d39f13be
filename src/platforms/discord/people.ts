import { ChannelType, PermissionFlagsBits, Routes } from 'discord.js';
import { BoundedMap } from '../../base/bounded-map.ts';
import type { Person, Place } from '../../router/model/chat.ts';
import type { People } from '../platform.ts';
import { ignoreRefusal } from './api.ts';
import type { DiscordDeps } from './deps.ts';
import { isDirect, isPrivateThread, placeOf } from './guild-cache.ts';
import { type DiscordChannel, DiscordUser, Id, WithId } from './schemas.ts';

const { Administrator, Connect, ManageThreads, ReadMessageHistory, ViewChannel } = PermissionFlagsBits;
const VOICE_CHANNELS = new Set<number>([ChannelType.GuildVoice, ChannelType.GuildStageVoice]);
const EVERY_PERMISSION = -1n;
const MAX_DIRECT_CHANNELS = 5000;

/** Discord's `Platform.people`. */
export class DiscordPeople implements People {
  readonly #deps: DiscordDeps;
  readonly #directChannels = new BoundedMap<string>(MAX_DIRECT_CHANNELS);

  constructor(deps: DiscordDeps) {
    this.#deps = deps;
  }

  async expand(ids: string[]): Promise<string[]> {
    const { guilds, members } = this.#deps;
    await guilds.loaded;
    const people = ids.filter((id) => Id.safeParse(id).success && !guilds.role(id));
    for (const id of ids) people.push(...(await members.withRole(id)));
    return [...new Set(people)];
  }

  async byId(id: string): Promise<Person> {
    const { api, members } = this.#deps;
    const user = await api.sendAndParse(DiscordUser, 'get', Routes.user(id)).catch(() => undefined);
    return user ? members.person(undefined, user) : { id, name: id };
  }

  whoCanSee(place: Place, ids: string[]): Promise<string[] | undefined> {
    return this.#whoMay(ViewChannel, place, ids);
  }

  /** Whether a person can read the earlier messages of a channel or thread. False where Discord does not tell. */
  async canReadHistory(channel: DiscordChannel, id: string): Promise<boolean> {
    if (!Id.safeParse(id).success) return false;
    if (isDirect(channel)) return channel.recipients?.some((each) => each.id === id) ?? false;
    const needed = ViewChannel | ReadMessageHistory | (VOICE_CHANNELS.has(channel.type) ? Connect : 0n);
    return (await this.#whoMay(needed, placeOf(channel), [id]))?.includes(id) ?? false;
  }

  async openDirect(id: string): Promise<Place> {
    const { api } = this.#deps;
    const channel =
      this.#directChannels.get(id) ??
      (await api.sendAndParse(WithId, 'post', Routes.userChannels(), { body: { recipient_id: id } })).id;
    this.#directChannels.set(id, channel);
    return { platform: 'discord', channel };
  }

  async #whoMay(needed: bigint, { channel, thread }: Place, ids: string[]): Promise<string[] | undefined> {
    const { api, guilds } = this.#deps;
    // A thread has no permissions of its own.
    const parent = await guilds.channel(channel);
    if (parent.guild_id === undefined || !parent.permission_overwrites) return undefined;
    const isPrivate = thread !== undefined && isPrivateThread(await guilds.channel(thread));
    const readers: string[] = [];
    for (const id of ids) {
      const permissions = await this.#permissions(parent.guild_id, parent, id);
      if ((permissions & needed) !== needed) continue;
      const needsInvitation = isPrivate && !(permissions & ManageThreads);
      if (!needsInvitation || (await ignoreRefusal(api.send('get', Routes.threadMembers(thread, id)))))
        readers.push(id);
    }
    return readers;
  }

  /** A user's permissions in a channel: their roles', then the overwrites for everyone, for their roles and for them. */
  async #permissions(guild: string, channel: DiscordChannel, user: string): Promise<bigint> {
    const { guilds, members } = this.#deps;
    const member = await members.member(guild, user);
    if (!member) return 0n;
    const base = union([guild, ...member.roles].map((role) => guilds.role(role)?.permissions ?? 0n));
    if (base & Administrator || guilds.ownerOf(guild) === user) return EVERY_PERMISSION;
    return withOverwrites(base, channel, [[guild], member.roles, [user]]);
  }
}

/** Applies a channel's overwrites for each list of ids in turn. */
export function withOverwrites(base: bigint, channel: DiscordChannel, targets: string[][]): bigint {
  return targets.reduce((permissions, ids) => {
    const overwrites = channel.permission_overwrites?.filter(({ id }) => ids.includes(id)) ?? [];
    return (permissions & ~union(overwrites.map(({ deny }) => deny))) | union(overwrites.map(({ allow }) => allow));
  }, base);
}

function union(permissions: bigint[]): bigint {
  return permissions.reduce((all, each) => all | each, 0n);
}
