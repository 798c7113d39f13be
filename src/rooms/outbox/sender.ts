import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { BackgroundWork } from '../../base/async.ts';
import { BoundedMap } from '../../base/bounded-map.ts';
import { Lanes } from '../../base/lanes.ts';
import { DeliveryError, type Platform } from '../../platforms/platform.ts';
import { type Person, type Place, placeKey } from '../../router/model/chat.ts';
import { type BotMessage, LONGEST_PRIVATE_CODE } from '../../router/model/views.ts';
import { sizeWords } from '../../router/text/format.ts';
import type { Reply } from '../reply.ts';
import type { Services } from '../services.ts';
import { maskView } from './mask-view.ts';
import { Pacer } from './pacing.ts';
import { Poster, type SendResult } from './post-once.ts';
import { type SendDeps, sendWithRetry } from './retry.ts';

type Operation = 'edit' | 'remove' | 'react';

const MAX_PLACE_PACERS = 5000;

/** Sends everything that goes to a platform: masks secrets, splits, keeps to its rate, and retries until done or refused. */
export class Sender implements SendDeps {
  readonly platform: Platform;
  readonly services: Services;
  readonly poster = new Poster(this);
  /** Keeps posts in order for each place, also when one room follows another. */
  readonly placeLanes = new Lanes();
  readonly #closing = new AbortController();
  /** Aborts when the bot shuts down; whatever is still being tried then throws. */
  readonly closing = this.#closing.signal;
  readonly #pacers: Record<Operation, Pacer>;
  /** What holds back one kind of call in one place. These have no rate, and are only paused. */
  readonly #placePacers = new BoundedMap<Pacer>(MAX_PLACE_PACERS);
  readonly #background: BackgroundWork;

  constructor(platform: Platform, background: BackgroundWork, services: Services) {
    this.platform = platform;
    this.#background = background;
    this.services = services;
    const pacer = (): Pacer => new Pacer(services.clock, platform.pace?.edit);
    this.#pacers = { edit: pacer(), remove: pacer(), react: pacer() };
    setMaxListeners(0, this.closing);
  }

  /** Whether messages are waiting to be removed. */
  get removalsAreBehind(): boolean {
    return this.#pacers.remove.behind;
  }

  /** Starts with no burst left: the platform still counts what an earlier run sent, and that may have been every burst. */
  assumeBurstsSpent(): void {
    const now = this.services.clock.monotonic();
    for (const paced of [this.poster, ...Object.values(this.#pacers)]) paced.emptyAt(now);
  }

  /** Posts a message that belongs to no room's log. */
  announce(place: Place, view: BotMessage): Promise<SendResult> {
    return this.poster.post({ place, id: randomUUID(), since: this.services.clock.now() }, view);
  }

  /** Runs `send` with a person's direct conversation. One runs at a time, so that the parts of two never mix. */
  sendDirect(person: string, send: (place: Place) => Promise<SendResult>): Promise<SendResult & { place?: Place }> {
    return this.placeLanes.run(`direct/${person}`, async () => {
      const { people, name } = this.platform;
      if (!people) return { refusal: `${name} has no direct messages` };
      const open = (): Promise<Place> => people.openDirect(person);
      const { result: place, refusal } = await sendWithRetry(this, new Pacer(this.services.clock), open);
      return place ? { ...(await send(place)), place } : { refusal };
    });
  }

  /** Edits a message. `draw` is called at the last moment, so that a long wait does not send a stale view. */
  edit(place: Place, message: string, draw: () => BotMessage): Promise<SendResult> {
    return this.#send('edit', place, () => this.platform.edit(place, message, this.#masked(draw())));
  }

  /** Tries an edit once, and only if the rate has room to spare: the next progress edit will say more anyway. */
  async editIfSpare(place: Place, message: string, view: BotMessage): Promise<boolean> {
    const { pace, time = this.services.clock } = this.platform;
    const here = this.#pacerIn(place, 'edit');
    const progress = this.#pacerIn(place, 'progress');
    if (!here.idle || !progress.idle || !this.#pacers.edit.takeSpare()) return false;
    progress.pause(pace?.progressGapMs?.(message, time.now()) ?? 0);
    try {
      await this.platform.edit(place, message, this.#masked(view));
      return true;
    } catch (error) {
      if (error instanceof DeliveryError) (error.onlyHere ? here : this.#pacers.edit).pause(error.retryAfterMs);
      return false;
    }
  }

  remove(place: Place, message: string): Promise<SendResult> {
    return this.#send('remove', place, () => this.platform.remove(place, message));
  }

  react(place: Place, message: string): Promise<SendResult> {
    return this.#send('react', place, () => this.platform.react(place, message));
  }

  postPrivately(place: Place, person: Person, view: Reply): void {
    this.respondPrivately((masked) => this.platform.postPrivately(place, person, masked), view);
  }

  /** Sends a private reply. That cannot be looked up, so it is tried again only if it clearly did not arrive. */
  respondPrivately(send: (view: BotMessage) => Promise<void>, reply: Reply): void {
    const pacer = new Pacer(this.services.clock);
    const sendAll = async (): Promise<void> => {
      const { questions = [], ...first } = typeof reply === 'function' ? await reply() : reply;
      for (const view of [this.#masked(first), ...questions.map((question) => this.#maskAndShorten(question))])
        await sendWithRetry(this, pacer, async (unclear) => (unclear ? undefined : send(view)));
    };
    this.#background.add(sendAll());
  }

  close(): void {
    this.#closing.abort();
  }

  #send(operation: Operation, place: Place, attempt: () => Promise<void>): Promise<SendResult> {
    return sendWithRetry(this, this.#pacers[operation], attempt, this.#pacerIn(place, operation));
  }

  #pacerIn(place: Place, operation: Operation | 'progress'): Pacer {
    const key = `${operation} ${placeKey(place)}`;
    const pacer = this.#placePacers.get(key) ?? new Pacer(this.services.clock);
    this.#placePacers.set(key, pacer);
    return pacer;
  }

  /** Masks a question, and leaves out code that is too long. Masking comes first, so that it says if any of the code is secret. */
  #maskAndShorten(question: BotMessage): BotMessage {
    const { code = '', ...masked } = this.#masked(question);
    if ((question.code?.length ?? 0) <= LONGEST_PRIVATE_CODE) return { ...masked, code };
    return {
      ...masked,
      text: `${masked.text}\nIt has ${sizeWords(code)}, too much to show here. Post it whole puts it in the channel.`,
    };
  }

  #masked(view: BotMessage): BotMessage {
    return maskView(view, this.services.mask);
  }
}
