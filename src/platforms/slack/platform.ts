import { setMaxListeners } from 'node:events';
import { webApi } from '@slack/bolt';
import type { Logger } from 'pino';
import { type Clock, sleep } from '../../base/clock.ts';
import { SetupError } from '../../base/errors.ts';
import type { Inbox, Platform } from '../platform.ts';
import { PlatformClock } from '../platform-clock.ts';
import { FIRST_CONNECT_ATTEMPTS } from '../reconnect.ts';
import { splitView } from '../split-message.ts';
import {
  API_URL,
  BAD_TOKEN,
  clientOptions,
  createApi,
  ignoreRefusal,
  SlackError,
  sdkLogger,
  toSlackError,
} from './api.ts';
import { download } from './inbound/download.ts';
import { findPost, readContext, readMissed } from './inbound/history.ts';
import { placeOf, SlackParser } from './inbound/parse-message.ts';
import { SlackReceiver } from './inbound/receive.ts';
import { SlackSocket } from './inbound/socket.ts';
import { createInGroup } from './inbound/user-groups.ts';
import { createPersonLookup } from './inbound/user-names.ts';
import { PACE, SIZES } from './limits.ts';
import { postEphemeral } from './outbound/private-replies.ts';
import { createPost, edit } from './outbound/send.ts';
import { upload } from './outbound/upload.ts';
import { botTokenRejected, checkSettings, identify } from './setup/tokens.ts';

export interface SlackOptions {
  botToken: string;
  appToken: string;
  apiUrl?: string;
  clock: Clock;
  log: Logger;
}

export function createSlack({ botToken, appToken, apiUrl = API_URL, clock, log }: SlackOptions): Platform {
  const closing = new AbortController();
  const { signal } = closing;
  // Every request under way listens to this signal.
  setMaxListeners(0, signal);
  const time = new PlatformClock(clock);
  const client = new webApi.WebClient(botToken, { ...clientOptions(apiUrl, signal, time), logger: sdkLogger(log) });
  const api = createApi(client, (code) => fail(botTokenRejected(code)));
  let cachedParser: SlackParser | undefined;
  let socket: SlackSocket | undefined;
  let connectedTo: Inbox | undefined;

  async function parser(): Promise<SlackParser> {
    cachedParser ??= new SlackParser(await identify(api), createPersonLookup(api, clock), api);
    return cachedParser;
  }

  function fail(error: SetupError): void {
    if (!connectedTo || signal.aborted) return;
    closing.abort();
    connectedTo.failed(error);
  }

  async function open(inbox: Inbox): Promise<void> {
    const receiver = new SlackReceiver({ api, parser: await parser(), inbox, log, signal });
    socket = new SlackSocket({
      appToken,
      apiUrl,
      clock,
      time,
      log,
      signal,
      onConnect: () => {
        connectedTo = inbox;
        inbox.connected();
      },
      onEnvelope: (envelope) => receiver.receive(envelope),
      onFailure: fail,
    });
    await socket.open();
  }

  return {
    name: 'slack',
    trusted: false,
    pace: PACE,
    time,

    async connect(inbox) {
      checkSettings(botToken, appToken, apiUrl);
      for (let attempt = 1; ; attempt++) {
        try {
          return await open(inbox);
        } catch (cause) {
          if (cause instanceof SetupError) throw cause;
          const { code, message, retryAfterMs } = toSlackError(cause);
          if (BAD_TOKEN.test(code)) throw botTokenRejected(code);
          if (attempt === FIRST_CONNECT_ATTEMPTS || signal.aborted) {
            throw new SlackError(
              'unclear',
              code,
              `Could not connect to ${apiUrl}: ${message}. Check the network, then start again.`,
            );
          }
          log.warn(`Could not connect, and will try again: ${message}`);
          await sleep(clock, Math.max(retryAfterMs, attempt * 1000), signal);
        }
      }
    },
    async close() {
      closing.abort();
      await socket?.closed();
    },
    healthy: () => socket?.connected ?? false,
    aliveAt: () => socket?.aliveAt ?? 0,

    split: (view) => splitView(view, SIZES),
    post: createPost(api),
    find: async (place, _part, id, since) => findPost(api, await parser(), place, id, time.earliest(since)),
    upload: (place, file, id) => upload({ api, clock, signal }, place, file, id),
    findUpload: async (place, _file, id, since) => findPost(api, await parser(), place, id, time.earliest(since)),
    download: (attachment, deadline) => download(attachment, { botToken, apiUrl }, deadline),
    edit: (place, message, content) => edit(api, place, message, content),
    async remove({ channel }, ts) {
      await api(({ chat }) => chat.delete({ channel, ts })).catch(ignoreRefusal(/^message_not_found$/));
    },
    async react({ channel }, timestamp) {
      const reaction = { channel, timestamp, name: 'eyes' };
      await api(({ reactions }) => reactions.add(reaction)).catch(ignoreRefusal(/^already_reacted$/));
    },
    postPrivately: (place, person, content) => postEphemeral(api, place, person, content),
    // A Slack thread has no title, and exists as soon as something is posted in it.
    openThread: async ({ channel }, message) => placeOf(channel, message),

    inGroup: createInGroup(api, clock, log),

    context: async (place, before, limit) => readContext(api, await parser(), place, before, limit),
    missed: async (channel, threads, since, limit) => readMissed(api, await parser(), channel, threads, since, limit),
  };
}
