import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Place } from '../../../router/model/chat.ts';
import type { BotMessage } from '../../../router/model/views.ts';
import { shorten } from '../../cut-text.ts';
import type { Platform } from '../../platform.ts';
import { isRefusal, type SlackApi, SlackError } from '../api.ts';
import { PLACE_ERRORS } from '../error-codes.ts';
import { POST_EVENT } from '../inbound/parse-message.ts';
import { LIMITS } from '../limits.ts';
import { namesAndAvatars } from './name-and-avatar.ts';
import { renderings, type SlackPayload } from './render.ts';
import { fitEdit } from './split.ts';

const CONTENT_ERRORS = /block|too_long|markdown/;
/** Stops Slack from fetching a link, or making a mention of a bare name. */
export const NO_UNFURL = { unfurl_links: false, unfurl_media: false, parse: 'none' } as const;

/** Which sender identity and which rendering a post has fallen back to, as indexes. */
interface Fallback {
  identity: number;
  rendering: number;
}

const MAX_FALLBACKS = 100;

/** Makes `Platform.post`. When Slack refuses a post, it drops the blocks, or the avatar and then the name. */
export function createPost(api: SlackApi): Platform['post'] {
  // Refused attempts may count against the rate limit. A throttled post that began again might never get past them.
  const fallbacks = new BoundedMap<Fallback>(MAX_FALLBACKS);

  return async (place, part, id) => {
    const agent = part.kind === 'reply' ? shorten(part.name, LIMITS.name) : undefined;
    const metadata = { event_type: POST_EVENT, event_payload: { id, ...(agent !== undefined && { agent }) } };
    const envelope = { channel: place.channel, thread_ts: place.thread, text: '', metadata, ...NO_UNFURL };
    const identities = part.kind === 'reply' ? namesAndAvatars(part) : [];
    const fallback = fallbacks.get(id) ?? { identity: 0, rendering: 0 };
    for (;;) {
      const identity = identities[fallback.identity];
      const choices = renderings(part, place, !identity);
      const payload = choices[fallback.rendering] ?? choices.at(-1);
      try {
        const { ts } = await api((client) => client.chat.postMessage({ ...envelope, ...payload, ...identity }));
        if (!ts) throw new SlackError('unclear', '', 'Slack did not say which message it posted');
        fallbacks.delete(id);
        return ts;
      } catch (error) {
        if (!isRefusal(error) || PLACE_ERRORS.test(error.code)) throw error;
        if (payload !== choices.at(-1) && (CONTENT_ERRORS.test(error.code) || !identity)) fallback.rendering++;
        else if (identity) fallback.identity++;
        else throw error;
        fallbacks.set(id, fallback);
      }
    }
  };
}

export function edit(api: SlackApi, place: Place, ts: string, message: BotMessage): Promise<void> {
  // With no list of blocks, an edit keeps the old ones.
  return firstAccepted(renderings(fitEdit(message), place), ({ text, blocks = [] }) =>
    api((client) => client.chat.update({ channel: place.channel, ts, text, blocks, parse: 'none' })),
  );
}

/** Sends each rendering in turn, until Slack accepts one. */
export async function firstAccepted(
  choices: SlackPayload[],
  send: (payload: SlackPayload) => Promise<unknown>,
): Promise<void> {
  for (const payload of choices) {
    try {
      await send(payload);
      return;
    } catch (error) {
      if (payload === choices.at(-1) || !isRefusal(error) || PLACE_ERRORS.test(error.code)) throw error;
    }
  }
}
