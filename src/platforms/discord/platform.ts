import { setMaxListeners } from 'node:events';
import { RESTJSONErrorCodes as Codes, Routes } from 'discord.js';
import type { Logger } from 'pino';
import type { Clock } from '../../base/clock.ts';
import { messageOf, SetupError } from '../../base/errors.ts';
import type { Place } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import { shorten } from '../cut-text.ts';
import type { Inbox, Platform } from '../platform.ts';
import { API_URL, DiscordApi, DiscordError, ignoreRefusal, isRefusal } from './api.ts';
import { channelIdOf, GuildCache, isDirect, isPrivateThread } from './guild-cache.ts';
import { download } from './inbound/download.ts';
import { Gateway } from './inbound/gateway.ts';
import { DiscordHistory } from './inbound/history.ts';
import { Members } from './inbound/members.ts';
import { DiscordParser } from './inbound/parse-message.ts';
import { DiscordReceiver } from './inbound/receive.ts';
import { commandDefinitions } from './inbound/slash-commands.ts';
import { LIMITS, PACE } from './limits.ts';
import { PrivateReplies } from './outbound/private-replies.ts';
import { oneLine } from './outbound/render.ts';
import { DiscordSender } from './outbound/send.ts';
import { renderEdit, splitForDiscord } from './outbound/split.ts';
import { Webhooks } from './outbound/webhooks.ts';
import { applicationIdOf, inviteLink, tokenRejected } from './setup/token-and-permissions.ts';

export interface DiscordOptions {
  token: string;
  apiUrl?: string;
  clock: Clock;
  log: Logger;
}

export function createDiscord({ token, apiUrl = API_URL, clock, log }: DiscordOptions): Platform {
  const closing = new AbortController();
  const { signal } = closing;
  // Every request under way listens to this signal.
  setMaxListeners(0, signal);
  const api = new DiscordApi({ token, apiUrl, clock, signal, onTokenRejected: () => fail(tokenRejected()) });
  const guilds = new GuildCache(api);
  const members = new Members(api, guilds, clock);
  const parser = new DiscordParser(guilds, members);
  const history = new DiscordHistory(api, guilds, parser);
  const sender = new DiscordSender({
    api,
    guilds,
    history,
    webhooks: new Webhooks({ api, guilds, clock, log }),
  });
  const privateReplies = new PrivateReplies(api);
  let gateway: Gateway | undefined;
  let running: Promise<void> | undefined;
  let onFailure: ((error: Error) => void) | undefined;

  function fail(error: Error): void {
    if (signal.aborted) return;
    closing.abort();
    onFailure?.(error);
  }

  function open(inbox: Inbox): Promise<void> {
    const receiver = new DiscordReceiver({
      api,
      guilds,
      members,
      parser,
      sender,
      privateReplies,
      inbox,
      clock,
      log,
      signal,
    });
    return new Promise((resolve, reject) => {
      onFailure = reject;
      gateway = new Gateway({
        token,
        api,
        clock,
        log,
        signal,
        onConnect() {
          onFailure = (error) => inbox.failed(error);
          inbox.connected();
          resolve();
        },
        onEvent: (type, data) => receiver.receive(type, data),
      });
      running = gateway.run().then(
        () => reject(new Error('Roomful stopped before it had connected to Discord')),
        (error: unknown) => {
          const message = `Could not connect to ${apiUrl}: ${messageOf(error)}. Check the network, then start again.`;
          fail(error instanceof SetupError ? error : new DiscordError('unclear', 0, message));
        },
      );
    });
  }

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

  return {
    name: 'discord',
    trusted: false,
    pace: PACE,
    time: api.time,

    async connect(inbox) {
      applicationIdOf(token);
      await open(inbox);
      await registerCommands();
    },
    async close() {
      closing.abort();
      await running;
    },
    healthy: () => gateway?.connected ?? false,
    aliveAt: () => gateway?.aliveAt ?? 0,
    probe: () => gateway?.probe(),

    split: splitForDiscord,
    post: (place, part, id) => sender.post(place, part, id),
    find: (place, part, id, since) => sender.find(place, part, id, since),
    upload: (place, file, id) =>
      sender.post(place, file, id).catch((error: unknown) => {
        // Files need a permission of their own, so the place may well take messages.
        if (isRefusal(error, Codes.MissingPermissions)) error.placeClosed = false;
        throw error;
      }),
    findUpload: (place, file, id, since) => sender.find(place, file, id, since),
    download: (attachment, until) => download(attachment, apiUrl, until),
    edit,
    async remove(place, message) {
      await ignoreRefusal(api.send('delete', Routes.channelMessage(channelIdOf(place), message)), Codes.UnknownMessage);
    },
    async react(place, message) {
      await api.send('put', Routes.channelMessageOwnReaction(channelIdOf(place), message, '👀'));
    },
    postPrivately: (place, person, content) => privateReplies.send(place, person, content),
    openThread,
    async isPrivateThread({ thread }) {
      if (thread === undefined) return false;
      // A thread that the bot can no longer look up may have been private.
      const known = await ignoreRefusal(guilds.channel(thread), Codes.UnknownChannel, Codes.MissingAccess);
      return !known || isPrivateThread(known);
    },
    inGroup: (person, _place, ids) => members.hasRole(person.id, ids),

    context: (place, before, limit) => history.context(place, before, limit),
    missed: (channel, threads, since, limit) => history.missed(channel, threads, since, limit),
  };
}
