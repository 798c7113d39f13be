import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Clock } from '../../../base/clock.ts';
import type { Message } from '../../../router/model/chat.ts';

// Discord sends a forward and the comment typed with it as two messages. Rooms get them as one, as on Slack.

/** How long after a forward its comment may come. */
const COMMENT_MS = 2000;
const MAX_FORWARDS = 1000;

function isBareForward({ text, quotes = [] }: Message): boolean {
  return text === '' && quotes.some(({ how, shownIn }) => how === 'forward' && !shownIn);
}

/** Whether `next`, the message that follows, was sent with the forward. */
function isCommentOn(forward: Message, next: Message): boolean {
  const hasWords = next.text !== '' || next.mentionsBot;
  const isSoon = next.at - forward.at <= COMMENT_MS;
  return isBareForward(forward) && next.author.id === forward.author.id && hasWords && isSoon;
}

function withForward(comment: Message, { id, place, author, quotes = [] }: Message): Message {
  const forwarded = quotes.map((quote) => ({ ...quote, shownIn: { place, id, by: author.name } }));
  return { ...comment, quotes: [...forwarded, ...(comment.quotes ?? [])] };
}

/** Joins each forward to its comment, among the messages of one channel or thread, oldest first. */
export function joinComments(messages: Message[]): Message[] {
  return messages.flatMap((message, index) => {
    const [before, after] = [messages[index - 1], messages[index + 1]];
    if (after && isCommentOn(message, after)) return [];
    return before && isCommentOn(before, message) ? withForward(message, before) : message;
  });
}

/** Holds each channel's last forward back until it is known whether a comment follows. */
export class WaitingForwards {
  readonly #waiting = new Map<string, { forward: Message; deliver: () => void; cancel: () => void }>();
  /** Rooms know a joined forward only by its comment, and would take a repeat of it for a new message. */
  readonly #joined = new BoundedMap<true>(MAX_FORWARDS);
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Delivers a new message, in order: at once, with the forward that it comments on, or after waiting for a comment. */
  async deliver(channel: string, message: Message, send: (message: Message) => Promise<void>): Promise<void> {
    const waiting = this.#waiting.get(channel);
    if (waiting?.forward.id === message.id || this.#joined.has(message.id)) return;
    if (waiting && isCommentOn(waiting.forward, message)) {
      this.#joined.set(waiting.forward.id, true);
      waiting.cancel();
      return send(withForward(message, waiting.forward));
    }
    this.flush(channel);
    if (!isBareForward(message)) return send(message);
    return new Promise((resolve) => {
      const end = (delivery?: Promise<void>): void => {
        stopTimer();
        this.#waiting.delete(channel);
        resolve(delivery);
      };
      const stopTimer = this.#clock.after(COMMENT_MS, () => this.flush(channel));
      this.#waiting.set(channel, { forward: message, deliver: () => end(send(message)), cancel: () => end() });
    });
  }

  /** Delivers the channel's forward now, so that nothing that came after it overtakes it. */
  flush(channel: string): void {
    this.#waiting.get(channel)?.deliver();
  }

  /** The next start fetches these as missed. */
  dropAll(): void {
    for (const { cancel } of this.#waiting.values()) cancel();
  }
}
