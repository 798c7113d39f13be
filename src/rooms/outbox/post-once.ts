import { maskBytes } from '../../base/secrets/mask-bytes.ts';
import { DeliveryError } from '../../platforms/platform.ts';
import { MAX_FILE_BYTES, type Place } from '../../router/model/chat.ts';
import type { BotMessage, Reply, Upload, View } from '../../router/model/views.ts';
import { joinWithDots, sizeWords, TOO_LARGE } from '../../router/text/format.ts';
import { maskView } from './mask-view.ts';
import { Pacer } from './pacing.ts';
import { type SendDeps, type SendRefusal, sendWithRetry } from './retry.ts';

const MAX_PARTS = 3;
/** A connection too slow for a file would otherwise hold up every later post for ever. */
const MAX_UPLOAD_FAILURES = 4;

export interface PostOptions {
  place: Place;
  id: string;
  /** No attempt was made before this time. */
  since: number;
  /** An earlier run of the bot may have posted it already. */
  maybePosted?: boolean;
  /** Once this is false, no further part is sent. */
  isWanted?: () => boolean;
  /** Called with each part's message once it is posted. */
  onPosted?: (message: string) => Promise<void>;
}

export interface SendResult extends SendRefusal {
  /** The last part's message, which is the one with the buttons. */
  message?: string;
}

/** Posts each message and file exactly once, with secrets masked, at each channel's rate. */
export class Poster {
  readonly #deps: SendDeps;
  readonly #pacers = new Map<string, Pacer>();
  #emptyAt = Number.NEGATIVE_INFINITY;

  constructor(deps: SendDeps) {
    this.#deps = deps;
  }

  /** Counts every channel's burst as having been spent at that time. */
  emptyAt(time: number): void {
    this.#emptyAt = time;
  }

  /** Posts a view. What would take more than a few messages goes out as one, with the whole text as a file. */
  async post(options: PostOptions, view: View): Promise<SendResult> {
    const masked = maskView(view, this.#deps.services.mask);
    const { result: parts, refusal } = await this.#split(masked);
    if (!parts) return { refusal };
    if (parts.length <= MAX_PARTS) return this.#postParts(options, parts);
    return masked.kind === 'reply'
      ? this.#postLongReply(options, masked, parts)
      : this.#postLongBotMessage(options, masked, parts);
  }

  async upload({ place, id, since, maybePosted, isWanted, onPosted }: PostOptions, file: Upload): Promise<SendResult> {
    const { platform, services } = this.#deps;
    if (file.content.length > MAX_FILE_BYTES) return { refusal: `it ${TOO_LARGE}` };
    const content = maskBytes(file.content, services.mask);
    const masked = { ...file, content, fileName: services.mask(file.fileName) };
    const fileId = `${id}-file`;
    let failures = 0;
    const { result: message, ...refused } = await sendWithRetry(this.#deps, this.#pacerOf(place), async (unclear) => {
      if (!platform.upload) throw new DeliveryError('refused', `${platform.name} takes no files`);
      const found =
        maybePosted || unclear ? await ignoreRefusal(platform.find(place, masked, fileId, since)) : undefined;
      if (found !== undefined || isWanted?.() === false) return found;
      // In an outage the look-up above fails first, so only faults of the upload itself are counted.
      if (failures >= MAX_UPLOAD_FAILURES) throw new DeliveryError('refused', `the upload failed ${failures} times`);
      return platform.upload(place, masked, fileId).catch((error: unknown) => {
        if (error instanceof DeliveryError && error.kind === 'unclear') failures++;
        throw error;
      });
    });
    if (message !== undefined) await onPosted?.(message);
    return { message, ...refused };
  }

  #split(view: View): Promise<{ result?: View[] } & SendRefusal> {
    return sendWithRetry(this.#deps, new Pacer(this.#deps.services.clock), async () => this.#deps.platform.split(view));
  }

  async #postLongReply(options: PostOptions, reply: Reply, parts: View[]): Promise<SendResult> {
    const { markdown, footer, ping, kind: _, ...from } = reply;
    const first = { ...reply, ...parts[0], footer: joinWithDots('continued in the file', footer), ping };
    const head = await this.#postParts(options, [first]);
    if (head.placeClosed) return head;
    const caption = `${from.name}'s whole reply`;
    const file = { fileName: `reply-${options.id}.md`, content: Buffer.from(markdown), caption, from };
    if ((await this.upload(options, file)).refusal === undefined) return head;
    // The ping has gone out with the first part.
    const quiet = parts.map((part) => ({ ...part, ping: undefined }));
    return this.#postParts(options, quiet, 1);
  }

  /** Posts the code as a file first, so that no button appears before all that it is about. */
  async #postLongBotMessage(options: PostOptions, { code, ...view }: BotMessage, parts: View[]): Promise<SendResult> {
    if (code === undefined) return this.#postParts(options, parts);
    const fileName = `${view.kind === 'question' ? 'request' : 'text'}-${options.id}.txt`;
    const file = { fileName, content: Buffer.from(code), caption: 'The full text of the next message' };
    if ((await this.upload(options, file)).refusal !== undefined) return this.#postParts(options, parts);
    const text = `${view.text}\nIt has ${sizeWords(code)}, and is whole in the file above, \`${fileName}\`.`;
    const { result: summary = parts } = await this.#split({ ...view, text });
    return this.#postParts({ ...options, id: `${options.id}-summary` }, summary);
  }

  async #postParts(options: PostOptions, parts: View[], from = 0): Promise<SendResult> {
    const { place, id, since, maybePosted = false, isWanted, onPosted } = options;
    const { platform } = this.#deps;
    const sent: SendResult = {};
    let mustLookUp = maybePosted;
    for (const [index, part] of [...parts.entries()].slice(from)) {
      if (!mustLookUp && isWanted?.() === false) break;
      const partId = `${id}-${index}`;
      const attempt = async (unclear: boolean): Promise<string | undefined> => {
        const found =
          mustLookUp || unclear ? await ignoreRefusal(platform.find(place, part, partId, since)) : undefined;
        // Parts go out in order, so after the first one that is missing the rest are missing too.
        mustLookUp &&= found !== undefined;
        return found ?? (isWanted?.() === false ? undefined : platform.post(place, part, partId));
      };
      const { result, refusal, placeClosed } = await sendWithRetry(this.#deps, this.#pacerOf(place), attempt);
      // A question's buttons must not follow a gap.
      if (placeClosed || (refusal !== undefined && part.kind === 'question')) return { ...sent, refusal, placeClosed };
      sent.refusal ??= refusal;
      if (result === undefined) continue;
      sent.message = result;
      await onPosted?.(result);
    }
    return sent;
  }

  #pacerOf({ channel }: Place): Pacer {
    const known = this.#pacers.get(channel);
    if (known) return known;
    for (const [key, pacer] of this.#pacers) if (pacer.idle) this.#pacers.delete(key);
    const pacer = new Pacer(this.#deps.services.clock, this.#deps.platform.pace?.post);
    pacer.emptyAt(this.#emptyAt);
    this.#pacers.set(channel, pacer);
    return pacer;
  }
}

/** Takes a refused look-up for "not found". Where history cannot be read at all, a rare second copy is better than none. */
async function ignoreRefusal(lookUp: Promise<string | undefined> | undefined): Promise<string | undefined> {
  try {
    return await lookUp;
  } catch (error) {
    if (error instanceof DeliveryError && error.kind === 'refused') return undefined;
    throw error;
  }
}
