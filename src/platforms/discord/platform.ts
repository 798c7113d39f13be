import { RESTJSONErrorCodes as Codes, channelLink, messageLink, Routes } from 'discord.js';
import type { Logger } from 'pino';
import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { Network } from '../../base/network/network.ts';
import type { Place } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import { oneLine } from '../../router/text/format.ts';
import { Connection } from '../connection.ts';
import { shorten } from '../cut-text.ts';
import type { Platform } from '../platform.ts';
import { API_URL, DiscordApi, DiscordError, ignoreRefusal, isRefusal } from './api.ts';
import type { DiscordDeps } from './deps.ts';
import { channelIdOf, GuildCache, isDirect } from './guild-cache.ts';
import { download } from './inbound/download.ts';
import { Gateway } from './inbound/gateway.ts';
import { readContext, readMissed } from './inbound/history.ts';
import { Members } from './inbound/members.ts';
import { readMessage } from './inbound/read-message.ts';
import { createReceiver } from './inbound/receive.ts';
import { commandDefinitions } from './inbound/slash-commands.ts';
import { LIMITS, PACE } from './limits.ts';
import { PrivateReplies } from './outbound/private-replies.ts';
import { DiscordSender } from './outbound/send.ts';
import { renderEdit, splitForDiscord } from './outbound/split.ts';
import { DiscordPeople } from './people.ts';
import { applicationIdOf, inviteLink, tokenRejected } from './setup/token-and-permissions.ts';
import { threadMethods } from './threads.ts';

export interface DiscordOptions {
  token: string;
  apiUrl?: string;
  network: Network;
  clock: Clock;
  log: Logger;
}

export function createDiscord(options: DiscordOptions): Platform {
  return assembleDiscord(options).platform;
}

/** Makes the platform, and also gives the parts with which `doctor --live` looks at what it did. */
export function assembleDiscord(options: DiscordOptions): { platform: Platform; deps: DiscordDeps } {
  const { token, apiUrl = API_URL, network, clock, log } = options;
  const connection = new Connection({ label: 'Discord', apiUrl, clock, log, minRetryMs: () => 1000 });
  const { signal } = connection;
  const api = new DiscordApi({
    token,
    apiUrl,
    network,
    clock,
    signal,
    onTokenRejected: () => connection.fail(tokenRejected()),
  });
  const guilds = new GuildCache(api);
  const members = new Members(api, guilds, clock);
  const deps = { api, apiUrl, guilds, members, clock, log, signal };
  const gateway = new Gateway(deps, token, connection, network);
  const sender = new DiscordSender(deps);
  const people = new DiscordPeople(deps);
  const privateReplies = new PrivateReplies(api, people);

  async function registerCommands(): Promise<void> {
    const { application, servers } = guilds.self;
    if (servers === 0) log.warn(`The Discord bot is in no server yet. Invite it: ${inviteLink(application)}`);
    try {
      await api.send('put', Routes.applicationCommands(application), { body: commandDefinitions() });
    } catch (error) {
      if (signal.aborted) return;
      log.warn(`/room and /end could not be registered: ${messageOf(error)}. Mentions work; a restart tries again.`);
    }
  }

  async function openThread({ channel }: Place, message: string, title: string): Promise<Place> {
    if (isDirect(await guilds.channel(channel))) {
      throw new DiscordError('refused', 0, 'Discord has no threads in direct messages.');
    }
    const body = { name: shorten(oneLine(title), LIMITS.threadName) || 'Room' };
    await ignoreRefusal(
      api.send('post', Routes.threads(channel, message), { body }),
      Codes.ThreadAlreadyCreatedForMessage,
    );
    // A thread has the id of the message that it is under.
    return { platform: 'discord', channel, thread: message };
  }

  /** Unlike a post, an edit does not reopen an archived thread. That is done here, unless the edit is only progress. */
  async function edit(place: Place, message: string, content: BotMessage): Promise<void> {
    const send = (): Promise<unknown> =>
      api.send('patch', Routes.channelMessage(channelIdOf(place), message), { body: renderEdit(content) });
    await send().catch(async (error: unknown) => {
      if (!isRefusal(error, Codes.InvalidActionOnArchivedThread) || content.kind === 'progress') throw error;
      await api
        .send('patch', Routes.channel(channelIdOf(place)), { body: { archived: false } })
        .catch((cause: unknown) => {
          throw isRefusal(cause) ? error : cause;
        });
      await send();
    });
  }

  const platform: Platform = {
    name: 'discord',
    trusted: false,
    pace: PACE,
    time: api.time,

    async connect(inbox) {
      applicationIdOf(token);
      network.checkProxy(apiUrl);
      const receive = createReceiver(deps, inbox, privateReplies, (message) => sender.isOwnPost(message));
      await connection.open(inbox, (onConnect) => gateway.connect(onConnect, receive));
      await registerCommands();
    },
    close: () => connection.close(),
    healthy: () => gateway.connected,
    aliveAt: () => connection.aliveAt,
    probe: () => gateway.probe(),

    split: splitForDiscord,
    post: (place, part, id) => sender.post(place, part, id),
    find: (place, item, id, since) => sender.find(place, item, id, since),
    upload: (place, file, id) =>
      sender.post(place, file, id).catch((error: unknown) => {
        // Files need a permission of their own, so the place may well take messages.
        if (isRefusal(error, Codes.MissingPermissions)) error.placeClosed = false;
        throw error;
      }),
    download: (attachment, until) => download(attachment, { apiUrl, network }, until),
    edit,
    async remove(place, message) {
      await ignoreRefusal(api.send('delete', Routes.channelMessage(channelIdOf(place), message)), Codes.UnknownMessage);
    },
    async react(place, message) {
      await api.send('put', Routes.channelMessageOwnReaction(channelIdOf(place), message, '👀'));
    },
    postPrivately: (place, person, content) => privateReplies.send(place, person, content),
    openThread,
    async permalink({ channel, thread }, message) {
      const { guild_id: guild } = await guilds.channel(channel);
      const id = thread ?? channel;
      return thread || !message ? channelLink(id, guild ?? '@me') : messageLink(id, message, guild ?? '@me');
    },
    ...threadMethods(deps),
    inGroup: (person, _place, ids) => members.hasRole(person.id, ids),
    people,

    readMessage: (message, reader) => readMessage(deps, people, message, reader),
    context: (place, before, limit) => readContext(deps, place, before, limit),
    missed: (channel, threads, since, limit) => readMissed(deps, channel, threads, since, limit),
  };
  return { platform, deps };
}
