import type { APIStickerItem } from 'discord.js';
import { z } from 'zod';
import { type DiscordMessage, type EveryField, type MessageBody, notRead } from '../../schemas.ts';
import { readComponents } from './components.ts';
import { readFiles } from './files.ts';
import { MESSAGE_TYPES } from './message-types.ts';
import { readPoll } from './poll.ts';
import { Emoji, emojiText, inBrackets, type Reading } from './reading.ts';

export const Sticker = z.object({
  name: z.string(),
  ...notRead('id', 'format_type'),
} satisfies EveryField<APIStickerItem>);
const Reaction = z.object({ emoji: Emoji, count: z.number(), me: z.boolean().optional() });

/** Reads all that a message shows below its text, but for embeds and other messages. */
export function readBody(reading: Reading, body: MessageBody): void {
  const { interaction, application, sticker_items: stickers } = body;
  const type = MESSAGE_TYPES[body.type];
  if (!type) reading.leftOut.push(`the layout of a message of an unknown type (${body.type})`);
  else if ('says' in type) reading.line(`(Discord: ${type.says})`);
  if (interaction) reading.line(`(in answer to <@${interaction.user.id}>, who used ${interaction.name})`);
  reading.textOf([body.role_subscription_data, body.purchase_notification]);
  readFiles(reading, body.attachments);
  readComponents(reading, body.components);
  readPoll(reading, body.poll);
  reading.each(stickers.length > 0 ? stickers : body.stickers, Sticker, 'a sticker', ({ name }) =>
    reading.line(`:${name.replace(/[^\p{L}\p{N}_]+/gu, '_')}:`),
  );
  if (body.activity) reading.leftOut.push(`an invitation to an activity ${inBrackets(application?.name) ?? ''}`.trim());
  if (body.shared_client_theme) reading.leftOut.push('a colour theme');
}

/** Reads what others have added to a message since it was sent. */
export function readResponses(reading: Reading, { reactions, thread }: DiscordMessage): void {
  const counts: string[] = [];
  reading.each(reactions, Reaction, 'a reaction', ({ emoji, count, me }) => {
    // The bot's own reaction only says that it has seen the message.
    const others = me ? count - 1 : count;
    if (others > 0) counts.push(`${emojiText(emoji) ?? 'a deleted emoji'} ${others}`);
  });
  if (counts.length > 0) reading.line('Reactions:', counts.join(', '));
  if (thread) reading.line('Thread:', thread.name);
}
