import { maskBytes } from '../../base/secrets/mask-bytes.ts';
import { DeliveryError } from '../../platforms/platform.ts';
import { MAX_FILE_BYTES, type Place } from '../../router/model/chat.ts';
import type { BotMessage, Reply, Upload, View } from '../../router/model/views.ts';
import { joinWithDots, sizeWords, TOO_LARGE } from '../../router/text/format.ts';
import { maskView } from './mask-view.ts';
import { Pacer } from './pacing.ts';
import { type SendDeps, type SendRefusal, sendWithRetry } from './retry.ts';

const MOST_PARTS = 3;
/** A link too slow for a file would otherwise hold up every later post for ever. */
const MOST_UPLOADS = 4;

export interface PostOptions {
  place: Place;
  id: string;
  /** No attempt was made before this time. */
  since: number;
  /** An earlier run of the bot may have posted it already. */
  maybePosted?: boolean;
  /** Once this is false, no further part is sent. */
  isWanted?: () => boolean;
  /** Called with each part's message as it lands. */
  onPosted?: (message: string) => Promise<void>;
}

export interface SendResult extends SendRefusal {
  /** The last part's message, which is the one with the buttons. */
  message?: string;
}

/** Makes new messages and files appear once each, with secrets masked, at each channel's pace. */
export class Poster {
  readonly #line: SendDeps;
  readonly #channels = new Map<string, Pacer>();
  #emptyAt = Number.NEGATIVE_INFINITY;

  constructor(line: SendDeps) {
    this.#line = line;
  }

  /** Counts every channel's burst as having been spent at that time. */
  emptyAt(time: number): void {
    this.#emptyAt = time;
  }

  /** What would take more than a few messages goes out as one, with the whole as a file. */
  async post(posting: PostOptions, view: View): Promise<SendResult> {
    const masked = maskView(view, this.#line.services.mask);
    const { result: parts, refusal } = await this.#split(masked);
    if (!parts) return { refusal };
    if (parts.length <= MOST_PARTS) return this.#postParts(posting, parts, 0);
    return masked.kind === 'reply'
      ? this.#postLongReply(posting, masked, parts)
      : this.#postLongPanel(posting, masked, parts);
  }

  async upload(
    { place, id, since, maybePosted: unsure, isWanted: wanted, onPosted: landed }: PostOptions,
    file: Upload,
  ): Promise<SendResult> {
    const { platform, services } = this.#line;
    if (file.content.length > MAX_FILE_BYTES) return { refusal: `it ${TOO_LARGE}` };
    const content = maskBytes(file.content, services.mask);
    const masked = { ...file, content, fileName: services.mask(file.fileName) };
    const fileId = `${id}-file`;
    let failures = 0;
    const { result: message, ...refused } = await sendWithRetry(this.#line, this.#channel(place), async (unclear) => {
      if (!platform.upload) throw new DeliveryError('refused', `${platform.name} takes no files`);
      const found =
        unsure || unclear ? await unlessRefused(platform.findUpload?.(place, masked, fileId, since)) : undefined;
      if (found !== undefined || wanted?.() === false) return found;
      // In an outage the look-up above fails first, so only faults of the upload itself are counted.
      if (failures >= MOST_UPLOADS) throw new DeliveryError('refused', `the upload failed ${failures} times`);
      return platform.upload(place, masked, fileId).catch((error: unknown) => {
        if (error instanceof DeliveryError && error.kind === 'unclear') failures++;
        throw error;
      });
    });
    if (message !== undefined) await landed?.(message);
    return { message, ...refused };
  }

  #split(view: View): Promise<{ result?: View[] } & SendRefusal> {
    return sendWithRetry(this.#line, new Pacer(this.#line.services.clock), async () => this.#line.platform.split(view));
  }

  async #postLongReply(posting: PostOptions, reply: Reply, parts: View[]): Promise<SendResult> {
    const { markdown, footer, ping, kind: _, ...from } = reply;
    const first = { ...reply, ...parts[0], footer: joinWithDots('continued in the file', footer), ping };
    const head = await this.#postParts(posting, [first], 0);
    if (head.placeClosed) return head;
    const caption = `${from.name}'s whole reply`;
    const file = { fileName: `reply-${posting.id}.md`, content: Buffer.from(markdown), caption, from };
    if ((await this.upload(posting, file)).refusal === undefined) return head;
    // The ping has gone out with the opening.
    const quiet = parts.map((part) => ({ ...part, ping: undefined }));
    return this.#postParts(posting, quiet, 1);
  }

  /** The file goes first, so that no button is there before all that it is about. */
  async #postLongPanel(posting: PostOptions, { code, ...panel }: BotMessage, parts: View[]): Promise<SendResult> {
    if (code === undefined) return this.#postParts(posting, parts, 0);
    const fileName = `${panel.kind === 'question' ? 'request' : 'text'}-${posting.id}.txt`;
    const file = { fileName, content: Buffer.from(code), caption: 'The full text of the next message' };
    if ((await this.upload(posting, file)).refusal !== undefined) return this.#postParts(posting, parts, 0);
    const text = `${panel.text}\nIt has ${sizeWords(code)}, and is whole in the file above, \`${fileName}\`.`;
    const { result: summary = parts } = await this.#split({ ...panel, text });
    return this.#postParts({ ...posting, id: `${posting.id}-summary` }, summary, 0);
  }

  async #postParts(
    { place, id, since, maybePosted: unsure = false, isWanted: wanted, onPosted: landed }: PostOptions,
    parts: View[],
    from: number,
  ): Promise<SendResult> {
    const { platform } = this.#line;
    const delivery: SendResult = {};
    let look = unsure;
    for (const [index, part] of [...parts.entries()].slice(from)) {
      if (!look && wanted?.() === false) break;
      const partId = `${id}-${index}`;
      const { result, refusal, placeClosed } = await sendWithRetry(
        this.#line,
        this.#channel(place),
        async (unclear) => {
          const found = look || unclear ? await unlessRefused(platform.find(place, part, partId, since)) : undefined;
          // Parts go out in order, so after the first one that is missing the rest are missing too.
          look &&= found !== undefined;
          return found ?? (wanted?.() === false ? undefined : platform.post(place, part, partId));
        },
      );
      // A question's buttons must not follow a gap.
      if (placeClosed || (refusal !== undefined && part.kind === 'question'))
        return { ...delivery, refusal, placeClosed };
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
    const pacer = new Pacer(this.#line.services.clock, this.#line.platform.pace?.post);
    pacer.emptyAt(this.#emptyAt);
    this.#channels.set(channel, pacer);
    return pacer;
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
