import type { BotMessage, View } from '../../../router/model/views.ts';
import { fitBotMessage, shrinkToFit, splitView } from '../../split-message.ts';
import { LIMITS, SIZES } from '../limits.ts';
import { escapeText } from './markdown.ts';
import { botMessageText, replyText } from './render.ts';

/** Kept free in every part of a reply, for what the outbox adds to a footer. */
const RESERVED = 60;

/** Splits a view into messages whose text fits once it is escaped, which can make it five times as long. */
export function splitForSlack(view: View): View[] {
  if (view.kind !== 'reply')
    return shrinkToFit(SIZES.botMessage, (limit) => splitView(view, { reply: limit, botMessage: limit }), fitsEdit);
  // Any part may have to carry the name, and the outbox moves the footer to the first when the rest goes in a file.
  const room = LIMITS.text - RESERVED - replyText({ ...view, markdown: '.' }, true).whole.length;
  return shrinkToFit(
    SIZES.reply,
    (limit) => splitView(view, { reply: limit, botMessage: limit }),
    (part) => part.kind === 'reply' && escapeText(part.markdown).length <= room,
  );
}

/** Cuts a bot message to one edit, which names people without mentioning them. */
export function fitEdit({ ping = [], ...message }: BotMessage): BotMessage {
  const text = [...ping.map(({ name }) => `@${name}`), message.text].join(' ');
  const [part = message] = shrinkToFit(
    SIZES.botMessage,
    (limit) => [fitBotMessage({ ...message, text }, limit)],
    fitsEdit,
  );
  return part;
}

/** Any bot message may be edited later, and `chat.update` counts bytes. */
function fitsEdit(part: View): boolean {
  return part.kind !== 'reply' && Buffer.byteLength(botMessageText(part)) <= LIMITS.text;
}
