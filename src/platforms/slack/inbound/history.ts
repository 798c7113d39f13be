import type { Place } from '../../../router/model/chat.ts';
import type { Platform } from '../../platform.ts';
import type { PlatformClock } from '../../platform-clock.ts';
import { ignoreRefusal, type SlackApi } from '../api.ts';
import { captionId } from '../outbound/upload.ts';
import { partOf } from './content/reading.ts';
import { millisecondsOf } from './ids.ts';
import { SlackMessage, type SlackParser } from './parse-message.ts';

const PAGE_SIZE = 200;
const MAX_PAGES = 10;
/** Each thread that the caller did not name costs a call, and Slack allows 50 a minute. */
const MAX_OTHER_THREADS = 10;
/** A file in a shared channel costs a call, so only those of the newest messages with files are looked up. */
const MAX_MESSAGES_LOOKED_UP = 3;
/** Looking too far back does no harm, as a post is known by its id. */
const MARGIN_MS = 5 * 60_000;

/** Makes the methods of `Platform` that read earlier messages. */
export function createHistory(
  api: SlackApi,
  time: PlatformClock,
  getParser: () => Promise<SlackParser>,
): Pick<Platform, 'find' | 'context' | 'missed'> {
  return {
    async find(place, _item, id, since) {
      const parser = await getParser();
      const matches = (raw: SlackMessage): boolean =>
        parser.isOurs(raw) &&
        (raw.metadata?.event_payload.id === id || partOf(raw.blocks?.[0]).block_id === captionId(id));
      const oldest = tsOf(time.earliest(since) - MARGIN_MS);
      const seen = await readPages(api, place, { oldest }, (all) => all.some(matches));
      return seen.find(matches)?.ts;
    },

    async context(place, before, limit) {
      const parser = await getParser();
      const wanted = (all: SlackMessage[]): SlackMessage[] =>
        all.filter((raw) => (before === undefined || raw.ts < before) && parser.isContext(raw));
      // A channel is read from its newest message and a thread from its oldest, so only a channel can stop early.
      const seen = await readPages(
        api,
        place,
        { latest: before },
        (all) => !place.thread && wanted(all).length >= limit,
      );
      const earlier = newest(wanted(seen), limit);
      const lookedUp = earlier.filter(({ files }) => files?.length).slice(-MAX_MESSAGES_LOOKED_UP);
      return Promise.all(earlier.map((raw) => parser.message(place.channel, raw, lookedUp.includes(raw))));
    },

    async missed(channel, threads, since, limit) {
      const parser = await getParser();
      const isNew = (ts: string | undefined): boolean => ts !== undefined && millisecondsOf(ts) > since;
      const wanted = (all: SlackMessage[]): SlackMessage[] =>
        all.filter((raw) => isNew(raw.ts) && parser.mayBeHuman(channel.channel, raw));
      // With no lower bound, the first page also shows which older messages have new replies.
      const top = await readPages(api, channel, {}, (all) => !isNew(all.at(-1)?.ts) || wanted(all).length >= limit);
      const quiet = new Set(top.filter((raw) => !isNew(raw.latest_reply)).map(({ ts }) => ts));
      const others = top.filter(({ ts }) => !quiet.has(ts) && !threads.includes(ts)).slice(0, MAX_OTHER_THREADS);
      const seen = [...top];
      for (const thread of [...threads.filter((ts) => !quiet.has(ts)), ...others.map(({ ts }) => ts)]) {
        const replies = readPages(api, { ...channel, thread }, { oldest: tsOf(since) }, () => false);
        seen.push(...((await replies.catch(ignoreRefusal(/^thread_not_found$/))) ?? []));
      }
      const messages = newest(wanted(seen), limit).map((raw) => parser.message(channel.channel, raw));
      return (await Promise.all(messages)).filter(({ fromBot }) => !fromBot);
    },
  };
}

async function readPages(
  api: SlackApi,
  { channel, thread }: Place,
  range: { oldest?: string; latest?: string },
  enough: (all: SlackMessage[]) => boolean,
): Promise<SlackMessage[]> {
  const all: SlackMessage[] = [];
  let cursor: string | undefined;
  for (let page = 0; page < MAX_PAGES; page++) {
    const query = { channel, ...range, cursor, limit: PAGE_SIZE, include_all_metadata: true };
    const answer = await api<{ messages?: unknown[]; response_metadata?: { next_cursor?: string } }>(
      ({ conversations }) => (thread ? conversations.replies({ ...query, ts: thread }) : conversations.history(query)),
    );
    all.push(...(answer.messages ?? []).flatMap((raw) => SlackMessage.safeParse(raw).data ?? []));
    cursor = answer.response_metadata?.next_cursor;
    if (!cursor || enough(all)) break;
  }
  return all;
}

/** A thread's first message, and a reply also sent to the channel, are listed in both places. */
function newest(all: SlackMessage[], limit: number): SlackMessage[] {
  const distinct = [...new Map(all.map((raw) => [raw.ts, raw])).values()].sort((a, b) => (a.ts < b.ts ? -1 : 1));
  return distinct.slice(Math.max(0, distinct.length - limit));
}

function tsOf(milliseconds: number): string {
  return (Math.max(0, milliseconds) / 1000).toFixed(6);
}
