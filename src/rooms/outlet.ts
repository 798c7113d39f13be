import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { sleep } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import { Lanes } from '../base/lanes.ts';
import { DeliveryError, type Platform } from '../platforms/platform.ts';
import type { Person, Place } from '../router/chat.ts';
import type { Panel, View } from '../router/views.ts';
import { Pacer } from './pacing.ts';
import type { Services } from './services.ts';

export interface Posting {
  place: Place;
  view: View;
  id: string;
  /** No attempt was made before this time. */
  since: number;
  /** An earlier run of the bot may have posted it already. */
  unsure?: boolean;
  /** Called with each part's message as it lands. */
  landed?: (message: string) => Promise<void>;
}

export interface Delivery {
  /** The last part's message, which is the one with the buttons. */
  message?: string;
  refusal?: string;
}

/** The one way out to a platform: masks secrets, splits, keeps to its pace, and tries until it is done or refused. */
export class Outlet {
  readonly platform: Platform;
  /** Keeps posts in order for each place, also when one room follows another. */
  readonly places = new Lanes();
  readonly #services: Services;
  readonly #closing = new AbortController();
  readonly #channels = new Map<string, Pacer>();
  readonly #touches: Record<'edit' | 'remove' | 'react', Pacer>;
  readonly #chores = new Set<Promise<unknown>>();

  constructor(platform: Platform, services: Services) {
    this.platform = platform;
    this.#services = services;
    const pacer = (): Pacer => new Pacer(services.clock, platform.pace?.edit);
    this.#touches = { edit: pacer(), remove: pacer(), react: pacer() };
    setMaxListeners(0, this.#closing.signal);
  }

  /** Aborts when the bot shuts down; whatever is still being tried then throws. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  async post({ place, view, id, since, unsure = false, landed }: Posting): Promise<Delivery> {
    const split = await this.#insist(new Pacer(this.#services.clock), async () =>
      this.platform.split(this.#masked(view)),
    );
    const delivery: Delivery = { refusal: split.refusal };
    let look = unsure;
    for (const [index, part] of (split.result ?? []).entries()) {
      const partId = `${id}-${index}`;
      const { result, refusal } = await this.#insist(this.#channel(place), async (unclear) => {
        const found = look || unclear ? await this.#find(place, part, partId, since) : undefined;
        // Parts go out in order, so after the first one that is missing the rest are missing too.
        look &&= found !== undefined;
        return found ?? this.platform.post(place, part, partId);
      });
      delivery.refusal ??= refusal;
      if (result === undefined) continue;
      delivery.message = result;
      await landed?.(result);
    }
    return delivery;
  }

  /** For words that belong to no room's log. */
  announce(place: Place, panel: Panel): Promise<Delivery> {
    return this.post({ place, view: panel, id: randomUUID(), since: this.#services.clock.now() });
  }

  /** `draw` is called at the last moment, so that a long wait does not send a stale panel. */
  edit(place: Place, message: string, draw: () => Panel): Promise<Delivery> {
    return this.#insist(this.#touches.edit, () => this.platform.edit(place, message, this.#masked(draw())));
  }

  /** One try, and only with budget to spare: the next progress edit will say more anyway. */
  async editIfSpare(place: Place, message: string, panel: Panel): Promise<boolean> {
    if (!this.#touches.edit.takeSpare()) return false;
    try {
      await this.platform.edit(place, message, this.#masked(panel));
      return true;
    } catch (error) {
      if (error instanceof DeliveryError) this.#touches.edit.pause(error.retryAfterMs);
      return false;
    }
  }

  remove(place: Place, message: string): Promise<Delivery> {
    return this.#insist(this.#touches.remove, () => this.platform.remove(place, message));
  }

  react(place: Place, message: string): Promise<Delivery> {
    return this.#insist(this.#touches.react, () => this.platform.react(place, message));
  }

  whisper(place: Place, person: Person, panel: Panel): void {
    this.privately((masked) => this.platform.whisper(place, person, masked), panel);
  }

  /** A private answer cannot be looked up, so it is tried again only when it clearly did not land. */
  privately(send: (panel: Panel) => Promise<void>, panel: Panel): void {
    const attempt = async (unclear: boolean): Promise<void> => (unclear ? undefined : send(this.#masked(panel)));
    this.later(this.#insist(new Pacer(this.#services.clock), attempt));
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

  async #insist<Result>(
    pacer: Pacer,
    attempt: (unclear: boolean) => Promise<Result>,
  ): Promise<{ result?: Result; refusal?: string }> {
    const { clock, log } = this.#services;
    let failures = 0;
    for (;;) {
      await pacer.take(this.closing);
      this.closing.throwIfAborted();
      try {
        return { result: await attempt(failures > 0) };
      } catch (error) {
        // Anything but a DeliveryError is a fault in drawing the view, which would only happen again.
        const { kind, retryAfterMs } =
          error instanceof DeliveryError ? error : ({ kind: 'refused', retryAfterMs: 0 } as const);
        log.warn({ platform: this.platform.name, outcome: kind }, `Sending failed: ${messageOf(error)}`);
        if (kind === 'refused') return { refusal: messageOf(error) };
        if (kind === 'throttled') pacer.pause(Math.max(retryAfterMs, 250));
        else await sleep(clock, Math.min(1000 * 2 ** failures++, 60_000), this.closing);
      }
    }
  }

  async #find(place: Place, part: View, id: string, since: number): Promise<string | undefined> {
    try {
      return await this.platform.find(place, part, id, since);
    } catch (error) {
      // Where history cannot be read at all, a rare second copy is better than none.
      if (error instanceof DeliveryError && error.kind === 'refused') return undefined;
      throw error;
    }
  }

  #channel({ channel }: Place): Pacer {
    const known = this.#channels.get(channel);
    if (known) return known;
    for (const [key, pacer] of this.#channels) if (pacer.idle) this.#channels.delete(key);
    const pacer = new Pacer(this.#services.clock, this.platform.pace?.post);
    this.#channels.set(channel, pacer);
    return pacer;
  }

  #masked<Shape extends View>(view: Shape): Shape {
    const { mask } = this.#services;
    if (view.kind === 'reply') return { ...view, markdown: mask(view.markdown) };
    const { title, text, code } = view;
    return { ...view, text: mask(text), ...(title && { title: mask(title) }), ...(code && { code: mask(code) }) };
  }
}
