import type { Person, Place } from '../../../router/model/chat.ts';
import type { BotMessage, View } from '../../../router/model/views.ts';
import type { SlackApi } from '../api.ts';
import { renderings, type SlackPayload } from './render.ts';
import { firstAccepted, NO_UNFURL } from './send.ts';
import { splitForSlack } from './split.ts';

export async function postEphemeral(api: SlackApi, place: Place, person: Person, message: BotMessage): Promise<void> {
  for (const part of splitForSlack(message)) await postEphemeralPart(api, place, person, part);
}

/** Replies to a command or a click. A `response_url` takes five replies in half an hour; later ones use the API. */
export async function respond(
  api: SlackApi,
  url: string,
  place: Place,
  person: Person,
  message: BotMessage,
  closing: AbortSignal,
): Promise<void> {
  const privately = { response_type: 'ephemeral', replace_original: false, thread_ts: place.thread, ...NO_UNFURL };
  const send = (payload: SlackPayload): Promise<void> =>
    api.postToUrl(url, 'application/json', JSON.stringify({ ...payload, ...privately }), closing);
  for (const part of splitForSlack(message)) {
    await firstAccepted(renderings(part, place), send).catch(() => postEphemeralPart(api, place, person, part));
  }
}

function postEphemeralPart(api: SlackApi, place: Place, person: Person, part: View): Promise<void> {
  const to = { channel: place.channel, thread_ts: place.thread, user: person.id };
  return firstAccepted(renderings(part, place), ({ text, blocks }) =>
    api((client) => client.chat.postEphemeral({ ...to, text, blocks, parse: 'none' })),
  );
}
