import { text as readText } from 'node:stream/consumers';
import type { Attachment, Message } from '../../router/model/chat.ts';
import type { Sender } from '../outbox/sender.ts';

/** For all of a message's pastes. More would crowd a model's context, so agents get it as a file. */
const PASTE_BYTES = 200_000;

/** A paste that cannot be read now stays an attachment, whose fate its sender is told. */
export async function inlinePastes(outlet: Sender, message: Message): Promise<Message> {
  const pastes: string[] = [];
  const attachments: Attachment[] = [];
  let room = PASTE_BYTES;
  for (const file of message.attachments ?? []) {
    const pasted =
      file.paste && file.bytes <= room ? await outlet.download(file, readText).catch(() => undefined) : undefined;
    if (pasted === undefined) attachments.push(file);
    else {
      pastes.push(pasted);
      room -= file.bytes;
    }
  }
  const paste = pastes.join('\n\n');
  return { ...message, text: [message.text, paste].filter(Boolean).join('\n\n'), attachments, pasted: paste.length };
}
