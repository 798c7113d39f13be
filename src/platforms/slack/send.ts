import type { Person, Place } from '../../router/chat.ts';
import type { Panel, View } from '../../router/views.ts';
import type { Platform } from '../platform.ts';
import { fitPanel, splitView } from '../split.ts';
import { shorten } from '../text.ts';
import { type Api, fromStatus, isRefusal, request, SlackError, toSlackError } from './api.ts';
import { type Drawing, drawEdit, drawings } from './draw.ts';
import { identitiesOf } from './identity.ts';
import { LIMITS, SIZES } from './limits.ts';
import { POST_EVENT } from './read.ts';

const ABOUT_CONTENT = /block|too_long|markdown/;
/** No other way of drawing the message would help. */
export const ABOUT_PLACE =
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
export function createPost(api: Api): Platform['post'] {
  // Refused attempts may count against the rate limit. A throttled post that began again might never get past them.
  const retreats = new Map<string, Retreat>();

  return async (place, part, id) => {
    const agent = part.kind === 'reply' ? shorten(part.name, LIMITS.name) : undefined;
    const metadata = { event_type: POST_EVENT, event_payload: { id, ...(agent !== undefined && { agent }) } };
    const envelope = { channel: place.channel, thread_ts: place.thread, text: '', metadata, ...INERT };
    const identities = part.kind === 'reply' ? identitiesOf(part) : [];
    const retreat = retreats.get(id) ?? { identity: 0, drawing: 0 };
    for (;;) {
      const identity = identities[retreat.identity];
      const choices = drawings(part, place, !identity);
      const drawing = choices[retreat.drawing] ?? choices.at(-1);
      try {
        const { ts } = await api((client) => client.chat.postMessage({ ...envelope, ...drawing, ...identity }));
        if (!ts) throw new SlackError('unclear', '', 'Slack did not say which message it posted');
        retreats.delete(id);
        return ts;
      } catch (error) {
        if (!isRefusal(error) || ABOUT_PLACE.test(error.code)) throw error;
        if (drawing !== choices.at(-1) && (ABOUT_CONTENT.test(error.code) || !identity)) retreat.drawing++;
        else if (identity) retreat.identity++;
        else throw error;
        if (retreats.size >= MOST_RETREATS) retreats.clear();
        retreats.set(id, retreat);
      }
    }
  };
}

export function edit(api: Api, place: Place, ts: string, panel: Panel): Promise<void> {
  return firstAccepted(drawEdit(fitPanel(panel, SIZES.panel), place), ({ text, blocks }) =>
    api((client) => client.chat.update({ channel: place.channel, ts, text, blocks, parse: 'none' })),
  );
}

export async function whisper(api: Api, place: Place, person: Person, panel: Panel): Promise<void> {
  for (const part of splitView(panel, SIZES)) await whisperPart(api, place, person, part);
}

/** Answers a command or a click. A `response_url` is good for five answers in half an hour; later ones are whispered. */
export async function respond(
  api: Api,
  url: string,
  place: Place,
  person: Person,
  panel: Panel,
  closing: AbortSignal,
): Promise<void> {
  const privately = { response_type: 'ephemeral', replace_original: false, thread_ts: place.thread, ...INERT };
  const send = async (drawing: Drawing): Promise<void> => {
    const init = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ ...drawing, ...privately }),
    };
    const response = await request(url, init, closing).catch((error: unknown) => Promise.reject(toSlackError(error)));
    if (!response.ok) throw fromStatus(response.status, Number(response.headers.get('retry-after')));
  };
  for (const part of splitView(panel, SIZES)) {
    await firstAccepted(drawings(part, place), send).catch(() => whisperPart(api, place, person, part));
  }
}

function whisperPart(api: Api, { channel, thread }: Place, person: Person, part: View): Promise<void> {
  return firstAccepted(drawings(part, { platform: 'slack', channel, thread }), ({ text, blocks }) =>
    api((client) =>
      client.chat.postEphemeral({ channel, thread_ts: thread, user: person.id, text, blocks, parse: 'none' }),
    ),
  );
}

async function firstAccepted(choices: Drawing[], send: (drawing: Drawing) => Promise<unknown>): Promise<void> {
  for (const drawing of choices) {
    try {
      await send(drawing);
      return;
    } catch (error) {
      if (drawing === choices.at(-1) || !isRefusal(error) || ABOUT_PLACE.test(error.code)) throw error;
    }
  }
}
