import type { Message, Place } from '../../../router/model/chat.ts';
import { ignoreRefusal, type SlackApi } from '../api.ts';
import { captionId } from '../outbound/upload.ts';
import { millisecondsOf, SlackMessage, type SlackParser } from './parse-message.ts';

const PAGE_SIZE = 200;
const MAX_PAGES = 10;
/** Each thread that the caller did not name costs a call, and Slack allows 50 a minute. */
const MAX_OTHER_THREADS = 10;
/** Looking too far back does no harm, as a post is known by its id. */
const MARGIN_MS = 5 * 60_000;

interface Range {
  oldest?: string;
  latest?: string;
}

/** Finds a post or an upload by the id that it was sent with. `since` is by Slack's time. */
export async function findPost(
  api: SlackApi,
  parser: SlackParser,
  place: Place,
  id: string,
  since: number,
): Promise<string | undefined> {
  const matches = (raw: SlackMessage): boolean =>
    parser.isOurs(raw) && (raw.metadata?.event_payload.id === id || raw.blocks?.[0]?.block_id === captionId(id));
  const seen = await readPages(api, place, { oldest: tsOf(since - MARGIN_MS) }, (all) => all.some(matches));
  return seen.find(matches)?.ts;
}

export async function readContext(
  api: SlackApi,
  parser: SlackParser,
  place: Place,
  before: string,
  limit: number,
): Promise<Message[]> {
  const wanted = (all: SlackMessage[]): SlackMessage[] => all.filter((raw) => raw.ts < before && parser.isContext(raw));
  // A channel is read from its newest message and a thread from its oldest, so only a channel can stop early.
  const seen = await readPages(api, place, { latest: before }, (all) => !place.thread && wanted(all).length >= limit);
  return Promise.all(newest(wanted(seen), limit).map((raw) => parser.context(place.channel, raw)));
}

export async function readMissed(
  api: SlackApi,
  parser: SlackParser,
  channel: Place,
  threads: string[],
  since: number,
  limit: number,
): Promise<Message[]> {
  const isNew = (ts: string | undefined): boolean => ts !== undefined && millisecondsOf(ts) > since;
  const wanted = (all: SlackMessage[]): SlackMessage[] => all.filter((raw) => isNew(raw.ts) && parser.isHuman(raw));
  // With no lower bound, the first page also shows which older messages have new replies.
  const top = await readPages(api, channel, {}, (all) => !isNew(all.at(-1)?.ts) || wanted(all).length >= limit);
  const quiet = new Set(top.filter((raw) => !isNew(raw.latest_reply)).map(({ ts }) => ts));
  const others = top.filter(({ ts }) => !quiet.has(ts) && !threads.includes(ts)).slice(0, MAX_OTHER_THREADS);
  const seen = [...top];
  for (const thread of [...threads.filter((ts) => !quiet.has(ts)), ...others.map(({ ts }) => ts)]) {
    const replies = readPages(api, { ...channel, thread }, { oldest: tsOf(since) }, () => false);
    seen.push(...((await replies.catch(ignoreRefusal(/^thread_not_found$/))) ?? []));
  }
  return Promise.all(newest(wanted(seen), limit).map((raw) => parser.message(channel.channel, raw)));
}

async function readPages(
  api: SlackApi,
  place: Place,
  range: Range,
  enough: (all: SlackMessage[]) => boolean,
): Promise<SlackMessage[]> {
  const { channel, thread } = place;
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
