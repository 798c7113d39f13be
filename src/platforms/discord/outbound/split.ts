import type { BotMessage, View } from '../../../router/model/views.ts';
import { fitBotMessage, splitView } from '../../split-message.ts';
import { LIMITS } from '../limits.ts';
import { toDiscord } from './markdown.ts';
import { type DiscordPayload, footerLine, nameHeading, render } from './render.ts';

/** Kept free in every part, for the first line of a private reply and for what the outbox adds to a footer. */
const RESERVED = 60;

/** Splits a view into messages. A reply is converted first, because tables and escapes change its length. */
export function splitForDiscord(view: View): View[] {
  if (view.kind !== 'reply') return shrinkToFit((limit) => splitView(view, { reply: limit, botMessage: limit }));
  const limit = LIMITS.content - RESERVED - nameHeading(view.name).length - footerLine(view).length;
  return splitView({ ...view, markdown: toDiscord(view.markdown) }, { reply: limit, botMessage: limit });
}

/** Renders a bot message as an edit: cut to one message, and naming people without mentioning them. */
export function renderEdit({ ping = [], ...message }: BotMessage): DiscordPayload {
  const text = [...ping.map(({ name }) => `@${name}`), message.text].join(' ');
  const [part = message] = shrinkToFit((limit) => [fitBotMessage({ ...message, text }, limit)]);
  return render(part);
}

/** Escaping can triple a bot message's text, so the limit shrinks until every part fits. */
function shrinkToFit(cut: (limit: number) => View[]): View[] {
  for (let limit = LIMITS.content - 2 * RESERVED; ; limit = Math.floor(limit * 0.8)) {
    const parts = cut(limit);
    if (limit < 200 || parts.every((part) => render(part).content.length <= LIMITS.content - RESERVED)) return parts;
  }
}
