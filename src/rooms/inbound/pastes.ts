import { text as readText } from 'node:stream/consumers';
import type { Attachment, Message } from '../../router/model/chat.ts';
import type { Sender } from '../outbox/sender.ts';
import { download } from './download.ts';

/** The limit for all of a message's pastes. More would crowd a model's context, so agents get it as a file. */
const MAX_PASTE_BYTES = 200_000;

/** Adds a message's pastes to its text. A paste that cannot be read now stays an attachment, and is fetched as one. */
export async function inlinePastes(sender: Sender, message: Message): Promise<Message> {
  const pastes: string[] = [];
  const attachments: Attachment[] = [];
  let bytesLeft = MAX_PASTE_BYTES;
  for (const file of message.attachments ?? []) {
    const pasted =
      file.paste && file.bytes <= bytesLeft ? await download(sender, file, readText).catch(() => undefined) : undefined;
    if (pasted === undefined) attachments.push(file);
    else {
      pastes.push(pasted);
      bytesLeft -= file.bytes;
    }
  }
  const paste = pastes.join('\n\n');
  return { ...message, text: [message.text, paste].filter(Boolean).join('\n\n'), attachments, pasted: paste.length };
}
