import type { APIAttachment } from 'discord.js';
import { z } from 'zod';
import { type EveryField, notRead } from '../../schemas.ts';
import { type Reading, withoutParameters } from './reading.ts';

// A file is worth having without any of its details.
const detail = z.string().optional().catch(undefined);

export const DiscordFile = z.object({
  filename: z.string(),
  size: z.number().catch(0),
  url: z.string(),
  content_type: detail,
  /** The name as its sender gave it, where Discord has taken characters out of `filename`. A clip's title. */
  title: detail,
  description: detail,
  duration_secs: z.number().optional().catch(undefined),
  /** Only a voice message has one. */
  waveform: detail,
  ...notRead('id', 'proxy_url', 'width', 'height', 'placeholder', 'placeholder_version', 'ephemeral', 'flags'),
  ...notRead('clip_participants', 'clip_created_at', 'application'),
} satisfies EveryField<APIAttachment>);

export function readFiles(reading: Reading, parts: unknown[]): void {
  reading.each(parts, DiscordFile, 'a file', (file) => {
    const { filename: name, size: bytes, url, content_type: mediaType, duration_secs: seconds = 0 } = file;
    const description = [file.title, file.description].filter(Boolean).join(': ');
    reading.attachments.push({
      name,
      bytes,
      url,
      ...(mediaType && { mediaType: withoutParameters(mediaType) }),
      ...(description && { description }),
      ...(name === 'message.txt' && { paste: true }),
    });
    if (file.waveform !== undefined) reading.leftOut.push(`the words of a voice message (${Math.ceil(seconds)} s)`);
  });
}
