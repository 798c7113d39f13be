import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Lanes } from '../../base/lanes.ts';
import { DeliveryError, type Platform } from '../../platforms/platform.ts';
import type { Attachment, Person, Place } from '../../router/model/chat.ts';
import { type BotMessage, LONGEST_PRIVATE_CODE, type Upload, type View } from '../../router/model/views.ts';
import { sizeWords } from '../../router/text/format.ts';
import { type BodyConsumer, download } from '../inbound/download.ts';
import type { Services } from '../services.ts';
import { maskView } from './mask-view.ts';
import { Pacer } from './pacing.ts';
import { Poster, type PostOptions, type SendResult } from './post-once.ts';
import { type SendDeps, sendWithRetry } from './retry.ts';

/** The one way out to a platform: masks secrets, splits, keeps to its pace, and tries until it is done or refused. */
export class Sender {
  readonly platform: Platform;
  /** Keeps posts in order for each place, also when one room follows another. */
  readonly placeLanes = new Lanes();
  readonly #services: Services;
  readonly #closing = new AbortController();
  readonly #line: SendDeps;
  readonly #poster: Poster;
  readonly #touches: Record<'edit' | 'remove' | 'react', Pacer>;
  readonly #chores = new Set<Promise<unknown>>();

  constructor(platform: Platform, services: Services) {
    this.platform = platform;
    this.#services = services;
    this.#line = { platform, services, closing: this.closing };
    this.#poster = new Poster(this.#line);
    const pacer = (): Pacer => new Pacer(services.clock, platform.pace?.edit);
    this.#touches = { edit: pacer(), remove: pacer(), react: pacer() };
    setMaxListeners(0, this.#closing.signal);
  }

  /** Aborts when the bot shuts down; whatever is still being tried then throws. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** Whether messages are waiting to be removed. */
  get removalsAreBehind(): boolean {
    return this.#touches.remove.behind;
  }

  /** The platform still counts what an earlier run sent, and that may have been every burst. */
  assumeBurstsSpent(): void {
    const now = this.#services.clock.monotonic();
    for (const paced of [this.#poster, ...Object.values(this.#touches)]) paced.emptyAt(now);
  }

  post({ view, ...posting }: PostOptions & { view: View }): Promise<SendResult> {
    return this.#poster.post(posting, view);
  }

  upload(posting: PostOptions, file: Upload): Promise<SendResult> {
    return this.#poster.upload(posting, file);
  }

  download<Result>(attachment: Attachment, consume: BodyConsumer<Result>): Promise<Result> {
    return download(this.#line, attachment, consume);
  }

  /** For words that belong to no room's log. */
  announce(place: Place, panel: BotMessage): Promise<SendResult> {
    return this.post({ place, view: panel, id: randomUUID(), since: this.#services.clock.now() });
  }

  /** `draw` is called at the last moment, so that a long wait does not send a stale panel. */
  edit(place: Place, message: string, draw: () => BotMessage): Promise<SendResult> {
    return sendWithRetry(this.#line, this.#touches.edit, () =>
      this.platform.edit(place, message, this.#masked(draw())),
    );
  }

  /** One try, and only with budget to spare: the next progress edit will say more anyway. */
  async editIfSpare(place: Place, message: string, panel: BotMessage): Promise<boolean> {
    if (!this.#touches.edit.takeSpare()) return false;
    try {
      await this.platform.edit(place, message, this.#masked(panel));
      return true;
    } catch (error) {
      if (error instanceof DeliveryError) this.#touches.edit.pause(error.retryAfterMs);
      return false;
    }
  }

  remove(place: Place, message: string): Promise<SendResult> {
    return sendWithRetry(this.#line, this.#touches.remove, () => this.platform.remove(place, message));
  }

  react(place: Place, message: string): Promise<SendResult> {
    return sendWithRetry(this.#line, this.#touches.react, () => this.platform.react(place, message));
  }

  postPrivately(place: Place, person: Person, panel: BotMessage): void {
    this.respondPrivately((masked) => this.platform.postPrivately(place, person, masked), panel);
  }

  /** A private answer cannot be looked up, so it is tried again only when it clearly did not land. */
  respondPrivately(send: (panel: BotMessage) => Promise<void>, { questions = [], ...first }: BotMessage): void {
    const pacer = new Pacer(this.#services.clock);
    const sendAll = async (): Promise<void> => {
      for (const panel of [this.#masked(first), ...questions.map((question) => this.#summedUp(question))])
        await sendWithRetry(this.#line, pacer, async (unclear) => (unclear ? undefined : send(panel)));
    };
    this.later(sendAll());
  }

  /** Lets work go on in the background, where `idle` can wait for it. */
  later(work: Promise<unknown>): void {
    const chore = work
      .catch((error: unknown) => {
        if (!this.closing.aborted) this.#services.log.error({ err: error }, 'Background work failed');
      })
      .finally(() => this.#chores.delete(chore));
    this.#chores.add(chore);
  }

  async idle(): Promise<void> {
    while (this.#chores.size > 0) await Promise.all(this.#chores);
  }

  close(): void {
    this.#closing.abort();
  }

  /** Masked whole first, so that it says so if a part of the code is. */
  #summedUp(question: BotMessage): BotMessage {
    const { code = '', ...masked } = this.#masked(question);
    if ((question.code?.length ?? 0) <= LONGEST_PRIVATE_CODE) return { ...masked, code };
    return {
      ...masked,
      text: `${masked.text}\nIt has ${sizeWords(code)}, too much to show here. Post it whole puts it in the channel.`,
    };
  }

  #masked(panel: BotMessage): BotMessage {
    return maskView(panel, this.#services.mask);
  }
}
