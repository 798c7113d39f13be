import { ChannelType, RESTJSONErrorCodes as Codes, Routes } from 'discord.js';
import { z } from 'zod';
import { oneLine } from '../../router/text/format.ts';
import { shorten } from '../cut-text.ts';
import type { Platform } from '../platform.ts';
import { ignoreRefusal } from './api.ts';
import type { DiscordDeps } from './deps.ts';
import { isForum, isPrivateThread } from './guild-cache.ts';
import { LIMITS } from './limits.ts';
import { render } from './outbound/render.ts';
import { DiscordChannel } from './schemas.ts';

type ThreadMethods = Pick<Platform, 'isPrivateThread' | 'isClosedThread' | 'hasThreads' | 'openForumPost'>;

const WITH_THREADS = new Set<number>([ChannelType.GuildText, ChannelType.GuildAnnouncement]);
const Thread = z.object({ thread_metadata: z.object({ locked: z.boolean().optional() }).optional() });

/** Makes the methods of `Platform` that a room needs in order to move to a thread. */
export function threadMethods({ api, guilds }: DiscordDeps): ThreadMethods {
  return {
    async isPrivateThread({ channel, thread }) {
      if (thread === undefined) return false;
      const known = await ignoreRefusal(guilds.channel(thread), Codes.UnknownChannel, Codes.MissingAccess);
      if (known) return isPrivateThread(known);
      // A thread that the bot can no longer look up may have been private, unless it was in a forum or under a message.
      const parent = await ignoreRefusal(guilds.channel(channel));
      if (parent && isForum(parent)) return false;
      return !(await ignoreRefusal(api.send('get', Routes.channelMessage(channel, thread))));
    },

    async isClosedThread({ thread }) {
      if (thread === undefined) return false;
      // The cache holds neither a lock nor a deletion.
      const found = await ignoreRefusal(api.sendAndParse(Thread, 'get', Routes.channel(thread)), Codes.UnknownChannel);
      return !found || found.thread_metadata?.locked === true;
    },

    async hasThreads({ channel }) {
      const known = await guilds.channel(channel);
      return WITH_THREADS.has(known.type) || isForum(known);
    },

    async openForumPost({ channel }, title, first) {
      if (!isForum(await guilds.channel(channel))) return undefined;
      const body = { name: shorten(oneLine(title), LIMITS.threadName) || 'Room', message: render(first) };
      const post = await api.sendAndParse(DiscordChannel, 'post', Routes.threads(channel), { body });
      guilds.addChannel(post);
      return { platform: 'discord', channel, thread: post.id };
    },
  };
}
