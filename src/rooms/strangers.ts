import type { Message, Person } from '../router/chat.ts';
import type { Panel } from '../router/views.ts';
import { Tally } from './intake.ts';
import type { Services } from './services.ts';

const WINDOW_MS = 10 * 60_000;
const ANSWERS_EACH = 10;
const NOTICES_IN_ALL = 30;

/** Ends the handling of something that its author may not do, and leaves no record of it. */
export class TurnedAway extends Error {
  /** Absent where its author has been told enough. */
  readonly panel: Panel | undefined;

  constructor(panel: Panel | undefined) {
    super('Not allowed');
    this.panel = panel;
  }
}

/** Keeps what people who are not allowed can make the bot say or store within bounds. */
export class Strangers {
  readonly #services: Services;
  readonly #told = new Tally(WINDOW_MS);

  constructor(services: Services) {
    this.#services = services;
  }

  /** One record for each person takes the place of one for each message. */
  async message(message: Message, denial: Panel): Promise<TurnedAway> {
    const { place, author, at, mentionsBot, direct } = message;
    if (await this.wasTurnedAway(message)) return new TurnedAway(undefined);
    await this.#services.store.setTurnedAway(place, author.id, at);
    const tell = (mentionsBot || direct) && this.#within(`message/${author.id}`, 1) && this.#within('', NOTICES_IN_ALL);
    return new TurnedAway(tell ? denial : undefined);
  }

  /** A command or a click, which the platform may deliver twice. */
  request({ id }: Person, cause: string, denial: Panel): TurnedAway {
    return new TurnedAway(this.#within(cause, 1) && this.#within(id, ANSWERS_EACH) ? denial : undefined);
  }

  /** So that what someone wrote before they were allowed is not run when it is fetched again. */
  async wasTurnedAway({ place, author, at }: Message): Promise<boolean> {
    return at <= (await this.#services.store.turnedAway(place, author.id));
  }

  #within(key: string, most: number): boolean {
    return this.#told.add(key, this.#services.clock.monotonic()).count <= most;
  }
}
