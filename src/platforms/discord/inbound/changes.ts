import { createHash } from 'node:crypto';
import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Message } from '../../../router/model/chat.ts';

const MAX_MESSAGES = 5000;

/** Tells the updates that change what a message says from the rest: Discord also sends one for a pin or a new thread. */
export class Changes {
  readonly #digests = new BoundedMap<string>(MAX_MESSAGES);

  remember(message: Message): void {
    if (!this.#digests.has(message.id)) this.#digests.set(message.id, digestOf(message));
  }

  /** A message that is not known here has changed if it shows a sign of that: an edit or a preview. */
  isChanged(message: Message): boolean {
    const [before, now] = [this.#digests.get(message.id), digestOf(message)];
    this.#digests.set(message.id, now);
    if (before !== undefined) return before !== now;
    return message.editedAt !== undefined || (message.quotes ?? []).some(({ how }) => how === 'link');
  }
}

function digestOf({ text, editedAt, attachments, leftOut, quotes = [] }: Message): string {
  // The answered message is not part of this one, and Discord signs a file's address anew from time to time.
  const own = [text, editedAt, attachments, leftOut, quotes.filter(({ how }) => how !== 'reply')];
  const json = JSON.stringify(own, (key, value: unknown) => (key === 'url' ? undefined : value));
  return createHash('sha256').update(json).digest('base64');
}
