import { z } from 'zod';
import type { Attachment } from '../../../../router/model/chat.ts';
import { isOnFileHost } from '../file-hosts.ts';

export const Text = z.string().nullish();
export const Emoji = z.object({ id: Text, name: Text }).nullish();

interface Media {
  url?: string | null;
  content_type?: string | null;
  description?: string | null;
  name?: string | null;
  size?: number | null;
}

/** The keys under which Discord keeps what it shows as text. */
const TEXT_KEY = /^(?:content|text|title|description|label|name|filename|value|url)$|_name$/;
const UPLOAD_PATH = /^\/(?:ephemeral-)?attachments\//;

/** Collects what the parts of a message show. */
export class Reading {
  readonly lines: string[] = [];
  readonly attachments: Attachment[] = [];
  readonly leftOut: string[] = [];
  readonly #apiUrl: string;

  constructor(apiUrl: string) {
    this.#apiUrl = apiUrl;
  }

  /** Adds a line of those words that are there. */
  line(...words: (string | false | null | undefined)[]): void {
    const line = words.filter(Boolean).join(' ');
    if (line.trim() !== '') this.lines.push(line);
  }

  /** Reads each part that fits the schema. Any other is named, and its text is kept. */
  each<Parsed>(parts: unknown[], schema: z.ZodType<Parsed>, what: string, read: (part: Parsed) => void): void {
    for (const part of parts) {
      if (part === undefined || part === null) continue;
      const parsed = schema.safeParse(part);
      if (parsed.success) read(parsed.data);
      else this.unknown(part, `${what} that could not be read in full`);
    }
  }

  /** Names a part that there is no reader for, and keeps its text. */
  unknown(part: unknown, name: string): void {
    this.textOf(part);
    this.leftOut.push(name);
  }

  textOf(part: unknown): void {
    if (typeof part === 'string') this.line(part);
    if (typeof part !== 'object' || part === null) return;
    for (const [key, value] of Object.entries(part)) {
      if (typeof value !== 'string' || TEXT_KEY.test(key) || Array.isArray(part)) this.textOf(value);
    }
  }

  /** Media that was uploaded to Discord becomes an attachment. Media on any other host is only named. */
  media(what: string, { url, content_type: mediaType, description, name, size }: Media): void {
    const path = url && isOnFileHost(url, this.#apiUrl) ? new URL(url).pathname : '';
    if (!url || !UPLOAD_PATH.test(path)) {
      this.line(description && `Description of ${what}: ${description}`);
      this.leftOut.push(url ? `${what} (${url})` : what);
      return;
    }
    if (this.attachments.some((file) => file.url.split('?')[0]?.endsWith(path))) return;
    this.attachments.push({
      name: name ?? path.slice(path.lastIndexOf('/') + 1),
      // Discord does not tell the size of an image in an embed.
      bytes: size ?? 0,
      url,
      ...(mediaType && { mediaType: withoutParameters(mediaType) }),
      ...(description && { description }),
    });
  }
}

export function withoutParameters(mediaType: string): string {
  return mediaType.replace(/;.*/, '');
}

/** A server's own emoji has an id, and its name is a word. */
export function emojiText(emoji: z.infer<typeof Emoji>): string | undefined {
  return emoji?.name ? (emoji.id ? `:${emoji.name}:` : emoji.name) : undefined;
}

export function inBrackets(text: string | null | undefined | false): string | undefined {
  return text ? `(${text})` : undefined;
}
