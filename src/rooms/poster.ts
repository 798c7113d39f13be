import { maskBytes } from '../base/mask-bytes.ts';
import { DeliveryError } from '../platforms/platform.ts';
import { MAX_FILE_BYTES, type Place } from '../router/chat.ts';
import type { Upload, View } from '../router/views.ts';
import { dotted, TOO_LARGE } from '../router/words.ts';
import { insist, type Line } from './attempts.ts';
import { maskView } from './mask-view.ts';
import { Pacer } from './pacing.ts';

const LONGEST_REPLY = 3;
/** A link too slow for a file would otherwise hold up every later post for ever. */
const MOST_UPLOADS = 4;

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

/** Makes new messages and files appear once each, with secrets masked, at each channel's pace. */
export class Poster {
  readonly #line: Line;
  readonly #channels = new Map<string, Pacer>();
  #emptyAt = Number.NEGATIVE_INFINITY;

  constructor(line: Line) {
    this.#line = line;
  }

  /** Counts every channel's burst as having been spent at that time. */
  emptyAt(time: number): void {
    this.#emptyAt = time;
  }

  /** A reply of more than a few messages goes out as its opening, with the whole as a file. */
  async post(posting: Posting, view: View): Promise<Delivery> {
    const { platform, services } = this.#line;
    const masked = maskView(view, services.mask);
    const split = async (): Promise<View[]> => platform.split(masked);
    const { result: parts, refusal } = await insist(this.#line, new Pacer(services.clock), split);
    if (!parts) return { refusal };
    const [opening] = parts;
    if (masked.kind !== 'reply' || opening?.kind !== 'reply' || parts.length <= LONGEST_REPLY)
      return this.#postParts(posting, parts, 0);

    const { markdown, footer, ping, kind: _, ...from } = masked;
    const first = { ...opening, footer: dotted('continued in the file', footer), ping };
    const head = await this.#postParts(posting, [first], 0);
    const caption = `${from.name}'s whole reply`;
    const file = { fileName: `reply-${posting.id}.md`, content: Buffer.from(markdown), caption, from };
    if ((await this.upload(posting, file)).refusal === undefined) return head;
    // The ping has gone out with the opening.
    const quiet = parts.map((part) => ({ ...part, ping: undefined }));
    return this.#postParts(posting, quiet, 1);
  }

  async upload({ place, id, since, unsure, landed }: Posting, file: Upload): Promise<Delivery> {
    const { platform, services } = this.#line;
    if (file.content.length > MAX_FILE_BYTES) return { refusal: `it ${TOO_LARGE}` };
    const content = maskBytes(file.content, services.mask);
    const masked = { ...file, content, fileName: services.mask(file.fileName) };
    const fileId = `${id}-file`;
    let failures = 0;
    const { result: message, refusal } = await insist(this.#line, this.#channel(place), async (unclear) => {
      if (!platform.upload) throw new DeliveryError('refused', `${platform.name} takes no files`);
      const found =
        unsure || unclear ? await unlessRefused(platform.findUpload?.(place, masked, fileId, since)) : undefined;
      if (found !== undefined) return found;
      // In an outage the look-up above fails first, so only faults of the upload itself are counted.
      if (failures >= MOST_UPLOADS) throw new DeliveryError('refused', `the upload failed ${failures} times`);
      return platform.upload(place, masked, fileId).catch((error: unknown) => {
        if (error instanceof DeliveryError && error.kind === 'unclear') failures++;
        throw error;
      });
    });
    if (message !== undefined) await landed?.(message);
    return { message, refusal };
  }

  async #postParts(
    { place, id, since, unsure = false, landed }: Posting,
    parts: View[],
    from: number,
  ): Promise<Delivery> {
    const { platform } = this.#line;
    const delivery: Delivery = {};
    let look = unsure;
    for (const [index, part] of [...parts.entries()].slice(from)) {
      const partId = `${id}-${index}`;
      const { result, refusal } = await insist(this.#line, this.#channel(place), async (unclear) => {
        const found = look || unclear ? await unlessRefused(platform.find(place, part, partId, since)) : undefined;
        // Parts go out in order, so after the first one that is missing the rest are missing too.
        look &&= found !== undefined;
        return found ?? platform.post(place, part, partId);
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
