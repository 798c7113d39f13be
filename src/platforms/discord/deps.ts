import type { Logger } from 'pino';
import type { Clock } from '../../base/clock.ts';
import type { DiscordApi } from './api.ts';
import type { GuildCache } from './guild-cache.ts';
import type { Members } from './inbound/members.ts';

export interface DiscordDeps {
  api: DiscordApi;
  apiUrl: string;
  guilds: GuildCache;
  members: Members;
  clock: Clock;
  log: Logger;
  /** Aborts when the platform is closed. */
  signal: AbortSignal;
}
