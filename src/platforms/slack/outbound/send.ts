import type { Person, Place } from '../../../router/model/chat.ts';
import type { BotMessage, View } from '../../../router/model/views.ts';
import { shorten } from '../../cut-text.ts';
import type { Platform } from '../../platform.ts';
import { fitBotMessage, splitView } from '../../split-message.ts';
import { fromStatus, isRefusal, request, type SlackApi, SlackError, toSlackError } from '../api.ts';
import { POST_EVENT } from '../inbound/parse-message.ts';
import { LIMITS, SIZES } from '../limits.ts';
import { namesAndAvatars } from './name-and-avatar.ts';
import { renderEdit, renderings, type SlackPayload } from './render.ts';

const ABOUT_CONTENT = /block|too_long|markdown/;
/** No other way of drawing the message would help. */
export const PLACE_ERRORS =
  /channel|archived|restricted_action|thread|cannot_reply|message_not_found|cant_update|edit_window|access_denied|user_not/;
/** Slack neither fetches a link nor makes a mention of a bare name. */
const INERT = { unfurl_links: false, unfurl_media: false, parse: 'none' } as const;

/** How much of a post has been given up: how many identities, and how many ways of drawing it. */
interface Retreat {
  identity: number;
  drawing: number;
}

const MOST_RETREATS = 100;

/** Posts one part. What Slack refuses is given up in turn: the blocks, or the avatar and then the name. */
export function createPost(api: SlackApi): Platform['post'] {
  // Refused attempts may count against the rate limit. A throttled post that began again might never get past them.
  const retreats = new Map<string, Retreat>();

  return async (place, part, id) => {
    const agent = part.kind === 'reply' ? shorten(part.name, LIMITS.name) : undefined;
    const metadata = { event_type: POST_EVENT, event_payload: { id, ...(agent !== undefined && { agent }) } };
    const envelope = { channel: place.channel, thread_ts: place.thread, text: '', metadata, ...INERT };
    const identities = part.kind === 'reply' ? namesAndAvatars(part) : [];
    const retreat = retreats.get(id) ?? { identity: 0, drawing: 0 };
    for (;;) {
      const identity = identities[retreat.identity];
      const choices = renderings(part, place, !identity);
      const drawing = choices[retreat.drawing] ?? choices.at(-1);
      try {
        const { ts } = await api((client) => client.chat.postMessage({ ...envelope, ...drawing, ...identity }));
        if (!ts) throw new SlackError('unclear', '', 'Slack did not say which message it posted');
        retreats.delete(id);
        return ts;
      } catch (error) {
        if (!isRefusal(error) || PLACE_ERRORS.test(error.code)) throw error;
        if (drawing !== choices.at(-1) && (ABOUT_CONTENT.test(error.code) || !identity)) retreat.drawing++;
        else if (identity) retreat.identity++;
        else throw error;
        if (retreats.size >= MOST_RETREATS) retreats.clear();
        retreats.set(id, retreat);
      }
    }
  };
}

export function edit(api: SlackApi, place: Place, ts: string, panel: BotMessage): Promise<void> {
  return firstAccepted(renderEdit(fitBotMessage(panel, SIZES.botMessage), place), ({ text, blocks }) =>
    api((client) => client.chat.update({ channel: place.channel, ts, text, blocks, parse: 'none' })),
  );
}

export async function postEphemeral(api: SlackApi, place: Place, person: Person, panel: BotMessage): Promise<void> {
  for (const part of splitView(panel, SIZES)) await whisperPart(api, place, person, part);
}

/** Answers a command or a click. A `response_url` is good for five answers in half an hour; later ones are whispered. */
export async function respond(
  api: SlackApi,
  url: string,
  place: Place,
  person: Person,
  panel: BotMessage,
  closing: AbortSignal,
): Promise<void> {
  const privately = { response_type: 'ephemeral', replace_original: false, thread_ts: place.thread, ...INERT };
  const send = async (drawing: SlackPayload): Promise<void> => {
    const init = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ ...drawing, ...privately }),
    };
    const response = await request(url, init, closing).catch((error: unknown) => Promise.reject(toSlackError(error)));
    if (!response.ok) throw fromStatus(response.status, Number(response.headers.get('retry-after')));
  };
  for (const part of splitView(panel, SIZES)) {
    await firstAccepted(renderings(part, place), send).catch(() => whisperPart(api, place, person, part));
  }
}

function whisperPart(api: SlackApi, { channel, thread }: Place, person: Person, part: View): Promise<void> {
  return firstAccepted(renderings(part, { platform: 'slack', channel, thread }), ({ text, blocks }) =>
    api((client) =>
      client.chat.postEphemeral({ channel, thread_ts: thread, user: person.id, text, blocks, parse: 'none' }),
    ),
  );
}

async function firstAccepted(
  choices: SlackPayload[],
  send: (drawing: SlackPayload) => Promise<unknown>,
): Promise<void> {
  for (const drawing of choices) {
    try {
      await send(drawing);
      return;
    } catch (error) {
      if (drawing === choices.at(-1) || !isRefusal(error) || PLACE_ERRORS.test(error.code)) throw error;
    }
  }
}
