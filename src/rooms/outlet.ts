import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { sleep } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import { Lanes } from '../base/lanes.ts';
import { DeliveryError, type Platform } from '../platforms/platform.ts';
import { type Attachment, MAX_FILE_BYTES, type Person, type Place } from '../router/chat.ts';
import type { Panel, Upload, View } from '../router/views.ts';
import { dotted, TOO_LARGE } from '../router/words.ts';
import { Pacer } from './pacing.ts';
import type { Services } from './services.ts';

const LONGEST_REPLY = 3;
const DOWNLOAD_MS = 120_000;

export interface Posting {
  place: Place;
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

  /** A reply of more than a few messages goes out as its opening, with the whole as a file. */
  async post({ view, ...posting }: Posting & { view: View }): Promise<Delivery> {
    const { platform } = this;
    const masked = this.#masked(view);
    const { result: parts, refusal } = await this.#insist(new Pacer(this.#services.clock), async () =>
      platform.split(masked),
    );
    if (!parts) return { refusal };
    const [opening] = parts;
    if (masked.kind !== 'reply' || opening?.kind !== 'reply' || parts.length <= LONGEST_REPLY)
      return this.#postParts(posting, parts, 0);

    const { markdown, footer, ping, kind: _, ...from } = masked;
    const head = await this.#postParts(
      posting,
      [{ ...opening, footer: dotted('continued in the file', footer), ping }],
      0,
    );
    const file = {
      fileName: `reply-${posting.id}.md`,
      content: Buffer.from(markdown),
      caption: `${from.name}'s whole reply`,
      from,
    };
    if ((await this.upload(posting, file)).refusal === undefined) return head;
    // The ping has gone out with the opening.
    return this.#postParts(
      posting,
      parts.map((part) => ({ ...part, ping: undefined })),
      1,
    );
  }

  async upload({ place, id, since, unsure, landed }: Posting, file: Upload): Promise<Delivery> {
    const { platform } = this;
    const { mask } = this.#services;
    if (file.content.length > MAX_FILE_BYTES) return { refusal: `it ${TOO_LARGE}` };
    // Latin-1 maps bytes to characters one to one, so a file with no secret in it is unchanged, whatever it is.
    const content = Buffer.from(mask(Buffer.from(file.content).toString('latin1')), 'latin1');
    const masked = { ...file, content, fileName: mask(file.fileName) };
    const { result: message, refusal } = await this.#insist(this.#channel(place), async (unclear) => {
      if (!platform.upload) throw new DeliveryError('refused', `${platform.name} takes no files`);
      const found =
        unsure || unclear ? await unlessRefused(platform.findUpload?.(place, masked, `${id}-file`, since)) : undefined;
      return found ?? platform.upload(place, masked, `${id}-file`);
    });
    if (message !== undefined) await landed?.(message);
    return { message, refusal };
  }

  /** Hands an attachment's bytes to `consume`, within a deadline. */
  async download<Result>(
    attachment: Attachment,
    consume: (body: AsyncIterable<Uint8Array>) => Promise<Result>,
  ): Promise<Result> {
    if (!this.platform.download) throw new Error(`${this.platform.name} has no files`);
    const deadline = new AbortController();
    const cancel = this.#services.clock.after(DOWNLOAD_MS, () =>
      deadline.abort(new Error('the download took too long.')),
    );
    const stop = (): void => deadline.abort();
    this.closing.addEventListener('abort', stop);
    try {
      return await consume(await this.platform.download(attachment, deadline.signal));
    } finally {
      cancel();
      stop();
      this.closing.removeEventListener('abort', stop);
    }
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

  async #postParts(
    { place, id, since, unsure = false, landed }: Posting,
    parts: View[],
    from: number,
  ): Promise<Delivery> {
    const delivery: Delivery = {};
    let look = unsure;
    for (const [index, part] of [...parts.entries()].slice(from)) {
      const partId = `${id}-${index}`;
      const { result, refusal } = await this.#insist(this.#channel(place), async (unclear) => {
        const found = look || unclear ? await unlessRefused(this.platform.find(place, part, partId, since)) : undefined;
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

/** Where history cannot be read at all, a rare second copy is better than none. */
async function unlessRefused(lookUp: Promise<string | undefined> | undefined): Promise<string | undefined> {
  try {
    return await lookUp;
  } catch (error) {
    if (error instanceof DeliveryError && error.kind === 'refused') return undefined;
    throw error;
  }
}
