import type { Draft } from '../draft.ts';
import type { ContextMessage, Message } from '../model/chat.ts';

/** Puts what others wrote in the transcript, and starts the download of its files for the person who brought it. */
export function addContext(draft: Draft, context: ContextMessage[], { place, author: sender }: Message): void {
  for (const { id, at, author, text, quoted, attachments = [] } of context) {
    const entry = draft.addEntry({ at, from: 'context', name: author.name, text, message: id, quoted });
    if (attachments.length > 0) draft.startTask({ op: 'fetch', entry, place, sender, attachments, context: true });
  }
}

/** Whether a message holds anything. Merely being in a thread points at nothing. */
export function hasContent(
  { id, text, place, attachments = [], leftOut = [] }: Message,
  context: ContextMessage[],
): boolean {
  const points = context.some((each) => each.quoted?.in === id && (each.id === undefined || each.id !== place.thread));
  return text.trim() !== '' || attachments.length > 0 || points || (leftOut.length > 0 && context.length === 0);
}
