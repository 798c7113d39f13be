import type { BotMessage, View } from '../../../router/model/views.ts';
import { fitBotMessage, shrinkToFit, splitView } from '../../split-message.ts';
import { LIMITS } from '../limits.ts';
import { toDiscord } from './markdown.ts';
import { type DiscordPayload, footerLine, nameHeading, render } from './render.ts';

/** Kept free in every part, for the first line of a private reply and for what the outbox adds to a footer. */
const RESERVED = 60;
const BOT_MESSAGE = LIMITS.content - 2 * RESERVED;

/** Splits a view into messages. A reply is converted first, because tables and escapes change its length. */
export function splitForDiscord(view: View): View[] {
  if (view.kind !== 'reply')
    return shrinkToFit(BOT_MESSAGE, (limit) => splitView(view, { reply: limit, botMessage: limit }), fits);
  const limit = LIMITS.content - RESERVED - nameHeading(view.name).length - footerLine(view).length;
  return splitView({ ...view, markdown: toDiscord(view.markdown) }, { reply: limit, botMessage: limit });
}

/** Renders a bot message as an edit: cut to one message, and naming people without mentioning them. */
export function renderEdit({ ping = [], ...message }: BotMessage): DiscordPayload {
  const text = [...ping.map(({ name }) => `@${name}`), message.text].join(' ');
  const [part = message] = shrinkToFit(BOT_MESSAGE, (limit) => [fitBotMessage({ ...message, text }, limit)], fits);
  return render(part);
}

/** Escaping can triple a bot message's text. */
function fits(part: View): boolean {
  return render(part).content.length <= LIMITS.content - RESERVED;
}
