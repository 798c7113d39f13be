import type { Message, Person } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import type { Services } from '../services.ts';
import { WindowCounter } from './input-limits.ts';

const WINDOW_MS = 10 * 60_000;
const MAX_ANSWERS_EACH = 10;
const MAX_NOTICES = 30;

/** Ends the handling of an input whose author is not allowed, and leaves no record of the input. */
export class AccessDenied extends Error {
  /** What to tell the author. Absent if they have been told often enough. */
  readonly notice: BotMessage | undefined;

  constructor(notice: BotMessage | undefined) {
    super('Not allowed');
    this.notice = notice;
  }
}

/** Limits how much people who are not allowed can make the bot post or store. */
export class DeniedPeople {
  readonly #services: Services;
  readonly #notices = new WindowCounter(WINDOW_MS);

  constructor(services: Services) {
    this.#services = services;
  }

  /** Denies a message. It stores one record for each person, and none for each message. */
  async denyMessage(message: Message, denial: BotMessage): Promise<AccessDenied> {
    const { place, author, at, mentionsBot, direct } = message;
    if (await this.wasDenied(message)) return new AccessDenied(undefined);
    await this.#services.store.setLastDenied(place, author.id, at);
    const tell =
      (mentionsBot || direct) && this.#countWithin(`message/${author.id}`, 1) && this.#countWithin('', MAX_NOTICES);
    return new AccessDenied(tell ? denial : undefined);
  }

  /** Denies a command or a click, which the platform may deliver twice. */
  denyRequest({ id }: Person, cause: string, denial: BotMessage): AccessDenied {
    const tell = this.#countWithin(cause, 1) && this.#countWithin(id, MAX_ANSWERS_EACH);
    return new AccessDenied(tell ? denial : undefined);
  }

  /** Whether a message is from before its author was allowed. Such a message is not run when it is fetched again. */
  async wasDenied({ place, author, at }: Message): Promise<boolean> {
    return at <= (await this.#services.store.lastDenied(place, author.id));
  }

  #countWithin(key: string, max: number): boolean {
    return this.#notices.add(key, this.#services.clock.monotonic()).count <= max;
  }
}
