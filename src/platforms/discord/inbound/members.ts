import { RESTJSONErrorCodes as Codes, Routes } from 'discord.js';
import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Clock } from '../../../base/clock.ts';
import { stopwatch } from '../../../base/stopwatch.ts';
import type { Person } from '../../../router/model/chat.ts';
import { type DiscordApi, ignoreRefusal } from '../api.ts';
import type { GuildCache } from '../guild-cache.ts';
import { DiscordMember, type DiscordUser } from '../schemas.ts';

const MAX_MEMBERS = 5000;
/** Every event in a server carries its author's roles, so this age matters only for checks made elsewhere. */
const CACHE_MS = 60_000;

/** A cache of server members' nicknames and roles. */
export class Members {
  readonly #api: DiscordApi;
  readonly #guilds: GuildCache;
  readonly #clock: Clock;
  readonly #members = new BoundedMap<{ member: DiscordMember | undefined; age: () => number }>(MAX_MEMBERS);

  constructor(api: DiscordApi, guilds: GuildCache, clock: Clock) {
    this.#api = api;
    this.#guilds = guilds;
    this.#clock = clock;
  }

  remember(guild: string | undefined, user: string, member: DiscordMember | undefined): void {
    if (guild && member) this.#members.set(`${guild}/${user}`, { member, age: stopwatch(this.#clock) });
  }

  /** History has no nicknames, so the last one seen is used. */
  person(guild: string | undefined, { id, global_name: shown, username }: DiscordUser): Person {
    return { id, name: this.#members.get(`${guild}/${id}`)?.member?.nick || shown || username };
  }

  /** A role counts wherever its holder writes, also in a direct message. A server's id is its @everyone role. */
  async hasRole(user: string, ids: string[]): Promise<boolean> {
    await this.#guilds.loaded;
    for (const id of ids) {
      const guild = this.#guilds.role(id)?.guild;
      const member = guild === undefined ? undefined : await this.#member(guild, user);
      if (member && (id === guild || member.roles.includes(id))) return true;
    }
    return false;
  }

  async #member(guild: string, user: string): Promise<DiscordMember | undefined> {
    const known = this.#members.get(`${guild}/${user}`);
    if (known && known.age() < CACHE_MS) return known.member;
    const member = await ignoreRefusal(
      this.#api.sendAndParse(DiscordMember, 'get', Routes.guildMember(guild, user)),
      Codes.UnknownMember,
      Codes.UnknownUser,
      Codes.UnknownGuild,
      Codes.MissingAccess,
    );
    this.#members.set(`${guild}/${user}`, { member, age: stopwatch(this.#clock) });
    return member;
  }
}
