import { RESTJSONErrorCodes as Codes, type RequestData, Routes } from 'discord.js';
import { z } from 'zod';
import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Place } from '../../../router/model/chat.ts';
import { DiscordError, isRefusal } from '../api.ts';
import type { DiscordDeps } from '../deps.ts';
import { LIMITS } from '../limits.ts';
import { Id, WithId } from '../schemas.ts';

const Webhook = z.object({ id: Id, token: z.string().optional(), application_id: Id.nullish() });
type Webhook = z.infer<typeof Webhook>;

interface CacheEntry {
  webhook: Promise<Webhook | undefined>;
  expiresAt: number;
}

const MAX_CHANNELS = 2000;
/** Discord bans an IP address that gets many refusals, so a channel that refused a webhook is not asked each time. */
const RETRY_MS = 5 * 60_000;
const MINUTE_MS = 60_000;

/** Keeps one webhook for each channel, which its threads share. Only a webhook can post under any name. */
export class Webhooks {
  readonly #deps: DiscordDeps;
  readonly #cache = new BoundedMap<CacheEntry>(MAX_CHANNELS);
  readonly #postTimes = new BoundedMap<number[]>(MAX_CHANNELS);

  constructor(deps: DiscordDeps) {
    this.#deps = deps;
  }

  /** Resolves to the message's id, or to undefined if the channel can have no webhook. */
  async post({ channel, thread }: Place, data: RequestData): Promise<string | undefined> {
    const query = new URLSearchParams({ wait: 'true', ...(thread && { thread_id: thread }) });
    for (let attempt = 1; ; attempt++) {
      const entry = this.#entryFor(channel);
      const webhook = await entry.webhook;
      if (!webhook) return undefined;
      this.#countPost(channel);
      try {
        const route = Routes.webhook(webhook.id, webhook.token);
        return (await this.#deps.api.sendAndParse(WithId, 'post', route, { ...data, query, auth: false })).id;
      } catch (error) {
        if (!isRefusal(error, Codes.UnknownWebhook, Codes.InvalidWebhookToken, Codes.TwoFactorAuthenticationIsRequired))
          throw error;
        entry.expiresAt = 0;
        if (attempt > 1) return undefined;
      }
    }
  }

  async prepare(channel: string): Promise<void> {
    await this.#entryFor(channel).webhook;
  }

  #entryFor(channel: string): CacheEntry {
    const { clock, log } = this.#deps;
    const known = this.#cache.get(channel);
    if (known && known.expiresAt > clock.monotonic()) return known;
    const entry: CacheEntry = {
      expiresAt: Number.POSITIVE_INFINITY,
      webhook: this.#findOrCreate(channel).catch((error: unknown) => {
        if (!(error instanceof DiscordError) || !meansNoWebhook(error)) {
          entry.expiresAt = 0;
          throw error;
        }
        entry.expiresAt = clock.monotonic() + Math.max(RETRY_MS, error.retryAfterMs);
        const fix = isRefusal(error, Codes.MissingPermissions) ? ' Give the bot Manage Webhooks there.' : '';
        log.warn({ channel }, `Agents post under the bot's name in this channel: ${error.message}.${fix}`);
        return undefined;
      }),
    };
    this.#cache.set(channel, entry);
    return entry;
  }

  async #findOrCreate(channel: string): Promise<Webhook> {
    const { api, guilds } = this.#deps;
    const route = Routes.channelWebhooks(channel);
    const all = await api.sendAndParse(z.array(Webhook), 'get', route);
    const ours = all.find(({ token, application_id: owner }) => token && owner === guilds.self.application);
    return ours ?? api.sendAndParse(Webhook, 'post', route, { body: { name: 'Roomful' } });
  }

  #countPost(channel: string): void {
    const now = this.#deps.clock.monotonic();
    // Discord counts a post a little later than it is sent.
    const window = MINUTE_MS + 1000;
    const times = (this.#postTimes.get(channel) ?? []).filter((at) => at > now - window);
    if (times.length >= LIMITS.webhookPostsPerMinute) {
      const wait = (times[0] ?? now) + window - now;
      throw new DiscordError('throttled', 0, 'Agents have used up the posts that a channel takes in a minute', wait);
    }
    this.#postTimes.set(channel, [...times, now]);
  }
}

/** Whether replies should go on without a webhook. Without access to the channel, the bot cannot post there either. */
function meansNoWebhook({ kind, code, retryAfterMs }: DiscordError): boolean {
  return kind === 'refused' ? code !== Number(Codes.MissingAccess) : retryAfterMs > MINUTE_MS;
}
