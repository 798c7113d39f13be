import { webApi } from '@slack/bolt';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { Clock } from '../../base/clock.ts';
import type { Network } from '../../base/network/network.ts';
import { Connection } from '../connection.ts';
import type { Platform } from '../platform.ts';
import { PlatformClock } from '../platform-clock.ts';
import { API_URL, clientOptions, createApi, ignoreRefusal, type SlackApi, sdkLogger } from './api.ts';
import { download } from './inbound/download.ts';
import { createHistory } from './inbound/history.ts';
import { placeOf } from './inbound/ids.ts';
import { SlackParser } from './inbound/parse-message.ts';
import { createMessageReader } from './inbound/read-message.ts';
import { createReceiver } from './inbound/receive.ts';
import { runSocket, type SlackEnvelope } from './inbound/socket.ts';
import { createUserGroups } from './inbound/user-groups.ts';
import { createAccountLookup } from './inbound/user-names.ts';
import { PACE } from './limits.ts';
import { postEphemeral } from './outbound/private-replies.ts';
import { createPost, edit } from './outbound/send.ts';
import { splitForSlack } from './outbound/split.ts';
import { upload } from './outbound/upload.ts';
import { createPeople } from './people.ts';
import { botTokenRejected, checkSettings, identify } from './setup/tokens.ts';

const Permalink = z.object({ permalink: z.string().regex(/^https:\/\/[\w./?=&%-]+$/) });

export interface SlackOptions {
  botToken: string;
  appToken: string;
  apiUrl?: string;
  network: Network;
  clock: Clock;
  log: Logger;
}

export function createSlack(options: SlackOptions): Platform {
  return assembleSlack(options, identify).platform;
}

/** Makes the platform, and also gives the parts with which `doctor --live` looks at what it did. */
export function assembleSlack(
  { botToken, appToken, apiUrl = API_URL, network, clock, log }: SlackOptions,
  identifyBot: typeof identify,
): { platform: Platform; api: SlackApi } {
  const minRetryMs = (failures: number): number => (connection.everConnected ? 0 : failures * 1000);
  const connection = new Connection({ label: 'Slack', apiUrl, clock, log, minRetryMs });
  const { signal } = connection;
  const time = new PlatformClock(clock);
  const client = new webApi.WebClient(botToken, {
    ...clientOptions(apiUrl, signal, time, network),
    logger: sdkLogger(log),
  });
  const api = createApi(client, (code) => connection.fail(botTokenRejected(code)), network);
  const groups = createUserGroups(api, clock, log);
  const people = createPeople(api, groups, parser);
  const history = createHistory(api, time, parser);
  let cachedParser: SlackParser | undefined;

  async function parser(): Promise<SlackParser> {
    cachedParser ??= new SlackParser(await identifyBot(api), createAccountLookup(api, clock), api);
    return cachedParser;
  }

  const platform: Platform = {
    name: 'slack',
    trusted: false,
    pace: PACE,
    time,

    async connect(inbox) {
      checkSettings(botToken, appToken, apiUrl);
      network.checkProxy(apiUrl);
      let receive: ((envelope: SlackEnvelope) => void) | undefined;
      await connection.open(inbox, async (onConnect) => {
        receive ??= createReceiver({ api, parser: await parser(), history, inbox, log, signal });
        await runSocket({ appToken, apiUrl, network, time, log, connection, onConnect, onEnvelope: receive });
      });
    },
    close: () => connection.close(),
    healthy: () => connection.up,
    aliveAt: () => connection.aliveAt,

    split: splitForSlack,
    post: createPost(api),
    upload: (place, file, id) => upload({ api, clock, signal }, place, file, id),
    download: (attachment, deadline) => download(attachment, { botToken, apiUrl, network }, deadline),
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
    async isClosedThread({ channel, thread: ts }) {
      if (ts === undefined) return false;
      const replies = api(({ conversations }) => conversations.replies({ channel, ts, limit: 1 }));
      return (await replies.catch(ignoreRefusal(/^thread_not_found$/))) === undefined;
    },
    async permalink({ channel, thread }, message) {
      const ts = thread ?? message;
      if (ts === undefined) return undefined;
      return Permalink.parse(await api(({ chat }) => chat.getPermalink({ channel, message_ts: ts }))).permalink;
    },

    inGroup: async ({ id }, _place, ids) => (await groups.membersOf(ids)).includes(id),
    people,

    ...history,
    readMessage: createMessageReader(api, people, parser),
    linkPreviewMs: 1500,
  };
  return { platform, api };
}
