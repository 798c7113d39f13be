import type { Message, Person } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import type { Services } from '../services.ts';
import { WindowCounter } from './input-limits.ts';

const WINDOW_MS = 10 * 60_000;
const ANSWERS_EACH = 10;
const NOTICES_IN_ALL = 30;

/** Ends the handling of something that its author may not do, and leaves no record of it. */
export class AccessDenied extends Error {
  /** Absent where its author has been told enough. */
  readonly panel: BotMessage | undefined;

  constructor(panel: BotMessage | undefined) {
    super('Not allowed');
    this.panel = panel;
  }
}

/** Keeps what people who are not allowed can make the bot say or store within bounds. */
export class DeniedPeople {
  readonly #services: Services;
  readonly #told = new WindowCounter(WINDOW_MS);

  constructor(services: Services) {
    this.#services = services;
  }

  /** One record for each person takes the place of one for each message. */
  async denyMessage(message: Message, denial: BotMessage): Promise<AccessDenied> {
    const { place, author, at, mentionsBot, direct } = message;
    if (await this.wasDenied(message)) return new AccessDenied(undefined);
    await this.#services.store.setLastDenied(place, author.id, at);
    const tell = (mentionsBot || direct) && this.#within(`message/${author.id}`, 1) && this.#within('', NOTICES_IN_ALL);
    return new AccessDenied(tell ? denial : undefined);
  }

  /** A command or a click, which the platform may deliver twice. */
  denyRequest({ id }: Person, cause: string, denial: BotMessage): AccessDenied {
    return new AccessDenied(this.#within(cause, 1) && this.#within(id, ANSWERS_EACH) ? denial : undefined);
  }

  /** So that what someone wrote before they were allowed is not run when it is fetched again. */
  async wasDenied({ place, author, at }: Message): Promise<boolean> {
    return at <= (await this.#services.store.lastDenied(place, author.id));
  }

  #within(key: string, most: number): boolean {
    return this.#told.add(key, this.#services.clock.monotonic()).count <= most;
  }
}
