import { RESTJSONErrorCodes as Codes, PermissionFlagsBits, Routes } from 'discord.js';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import type { MessageRef } from '../../../router/model/chat.ts';
import type { LiveChannel, StoredPost } from '../../live-probe.ts';
import type { Platform } from '../../platform.ts';
import { ignoreRefusal, isRefusal } from '../api.ts';
import type { DiscordDeps } from '../deps.ts';
import { channelIdOf } from '../guild-cache.ts';
import { Id } from '../schemas.ts';

const Post = z.object({
  content: z.string(),
  webhook_id: Id.optional(),
  author: z.object({ username: z.string(), avatar: z.string().nullish() }),
  components: z.array(z.object({ components: z.array(z.object({ custom_id: z.string() })) })).default([]),
  reactions: z.array(z.object({ me: z.boolean() })).default([]),
});
const Webhooks = z.array(z.object({ id: Id, token: z.string().optional(), application_id: Id.nullish() }));

export async function lookAt({ api }: DiscordDeps, { place, id }: MessageRef): Promise<StoredPost> {
  const post = await api.sendAndParse(Post, 'get', Routes.channelMessage(channelIdOf(place), id));
  const sender = post.webhook_id === undefined ? undefined : post.author;
  return {
    text: post.content,
    name: sender?.username,
    hasAvatar: Boolean(sender?.avatar),
    // Discord has no tables, so the bot aligns one in a code block.
    hasTable: /```[^]+\n-+ +-+\n[^]+```/.test(post.content),
    hasReaction: post.reactions.some(({ me }) => me),
    buttons: post.components.flatMap((row) => row.components.map((button) => button.custom_id)),
  };
}

/** Call before the first post, so that a webhook which the bot already had is kept. */
export async function createCleanUp(
  { api, guilds }: DiscordDeps,
  platform: Platform,
  channel: string,
  permissions: bigint,
): Promise<Pick<LiveChannel, 'remove' | 'tidy'>> {
  async function ownWebhooks(): Promise<z.infer<typeof Webhooks>> {
    const all = await ignoreRefusal(api.sendAndParse(Webhooks, 'get', Routes.channelWebhooks(channel)));
    return (all ?? []).filter(({ token, application_id: owner }) => token && owner === guilds.self.application);
  }
  const earlier = (await ownWebhooks()).map(({ id }) => id);
  let webhooks: z.infer<typeof Webhooks> | undefined;

  async function closeThread(thread: string): Promise<string[]> {
    const route = Routes.channel(thread);
    if (permissions & PermissionFlagsBits.ManageThreads) {
      await api.send('delete', route);
      return [];
    }
    await api.send('patch', route, { body: { archived: true } });
    return [`The empty thread ${thread} is archived, as deleting it needs Manage Threads.`];
  }

  return {
    // Without Manage Messages, a webhook's post can be removed only through that webhook.
    async remove({ place, id }, item) {
      if ('kind' in item ? item.kind === 'reply' : item.from) {
        const query = new URLSearchParams(place.thread ? { thread_id: place.thread } : {});
        for (const webhook of (webhooks ??= await ownWebhooks())) {
          const route = Routes.webhookMessage(webhook.id, webhook.token ?? '', id);
          const removed = api.send('delete', route, { query, auth: false }).then(() => true);
          if (await ignoreRefusal(removed, Codes.UnknownMessage)) return;
        }
      }
      await platform.remove(place, id);
    },

    async tidy(thread) {
      const left: string[] = [];
      if (thread) {
        const failure = (error: unknown): string[] =>
          isRefusal(error, Codes.UnknownChannel) ? [] : [`The thread ${thread} stays: ${messageOf(error)}.`];
        left.push(...(await closeThread(thread).catch(failure)));
      }
      // A running bot that has taken the new webhook up makes another.
      for (const { id } of (await ownWebhooks()).filter((webhook) => !earlier.includes(webhook.id)))
        await api
          .send('delete', Routes.webhook(id))
          .catch((error: unknown) => left.push(`The webhook "Roomful" stays: ${messageOf(error)}.`));
      return left;
    },
  };
}
