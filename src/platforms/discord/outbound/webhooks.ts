import { RESTJSONErrorCodes as Codes, type RequestData, Routes } from 'discord.js';
import type { Logger } from 'pino';
import { z } from 'zod';
import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Clock } from '../../../base/clock.ts';
import type { Place } from '../../../router/model/chat.ts';
import { type DiscordApi, DiscordError, isRefusal } from '../api.ts';
import type { GuildCache } from '../guild-cache.ts';
import { LIMITS } from '../limits.ts';
import { Id, WithId } from '../schemas.ts';

const Webhook = z.object({ id: Id, token: z.string().optional(), application_id: Id.nullish() });
type Webhook = z.infer<typeof Webhook>;

interface Slot {
  webhook: Promise<Webhook | undefined>;
  until: number;
}

const MOST_CHANNELS = 2000;
/** Discord bans an address that earns many refusals, so a channel without a webhook is not asked each time. */
const ASK_AGAIN_MS = 5 * 60_000;
const MINUTE_MS = 60_000;

/** One webhook of the app's own for each channel, which its threads share. Only a webhook can post under any name. */
export class Webhooks {
  readonly #parts: { api: DiscordApi; directory: GuildCache; clock: Clock; log: Logger };
  readonly #slots = new BoundedMap<Slot>(MOST_CHANNELS);
  readonly #posted = new BoundedMap<number[]>(MOST_CHANNELS);

  constructor(parts: { api: DiscordApi; directory: GuildCache; clock: Clock; log: Logger }) {
    this.#parts = parts;
  }

  /** Resolves to the message's id, or to undefined if the channel can have no webhook. */
  async post({ channel, thread }: Place, data: RequestData): Promise<string | undefined> {
    const query = new URLSearchParams({ wait: 'true', ...(thread && { thread_id: thread }) });
    for (let attempt = 1; ; attempt++) {
      const slot = this.#slot(channel);
      const webhook = await slot.webhook;
      if (!webhook) return undefined;
      this.#count(channel);
      try {
        const route = Routes.webhook(webhook.id, webhook.token);
        return (await this.#parts.api.sendAndParse(WithId, 'post', route, { ...data, query, auth: false })).id;
      } catch (error) {
        if (!isRefusal(error, Codes.UnknownWebhook, Codes.InvalidWebhookToken)) throw error;
        slot.until = 0;
        if (attempt > 1) return undefined;
      }
    }
  }

  async prepare(channel: string): Promise<void> {
    await this.#slot(channel).webhook;
  }

  #slot(channel: string): Slot {
    const { clock, log } = this.#parts;
    const known = this.#slots.get(channel);
    if (known && known.until > clock.monotonic()) return known;
    const slot: Slot = {
      until: Number.POSITIVE_INFINITY,
      webhook: this.#obtain(channel).catch((error: unknown) => {
        // Out of the channel, the bot cannot post under its own name either.
        const lasting = isRefusal(error) && error.code !== Number(Codes.MissingAccess);
        slot.until = lasting ? clock.monotonic() + ASK_AGAIN_MS : 0;
        if (!lasting) throw error;
        const fix =
          error.code === Number(Codes.MaximumNumberOfWebhooksReached)
            ? 'Delete one of its webhooks'
            : 'Give the bot Manage Webhooks there';
        log.warn({ channel }, `Agents post under the bot's name in this channel: ${error.message}. ${fix}.`);
        return undefined;
      }),
    };
    this.#slots.set(channel, slot);
    return slot;
  }

  async #obtain(channel: string): Promise<Webhook> {
    const { api, directory } = this.#parts;
    const route = Routes.channelWebhooks(channel);
    const all = await api.sendAndParse(z.array(Webhook), 'get', route);
    const ours = all.find(({ token, application_id: owner }) => token && owner === directory.self.application);
    return ours ?? api.sendAndParse(Webhook, 'post', route, { body: { name: 'Roomful' } });
  }

  #count(channel: string): void {
    const now = this.#parts.clock.monotonic();
    // Discord counts a post a little later than it is sent.
    const window = MINUTE_MS + 1000;
    const times = (this.#posted.get(channel) ?? []).filter((at) => at > now - window);
    if (times.length >= LIMITS.webhookPostsPerMinute) {
      const wait = (times[0] ?? now) + window - now;
      throw new DiscordError('throttled', 0, 'Agents have used up the posts that a channel takes in a minute', wait);
    }
    this.#posted.set(channel, [...times, now]);
  }
}
