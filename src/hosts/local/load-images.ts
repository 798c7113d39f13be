import { readFile, stat } from 'node:fs/promises';
import type { PromptImage } from '../../agents/drivers/driver.ts';
import { areAttachments } from '../../agents/permissions/ordinary-files.ts';
import { IMAGES_PER_TURN } from '../../router/turns/file-posts.ts';

/** Reads as many of the newest images as fit one prompt. Any that is gone, or is not the room's, is left out. */
export async function loadImages(folder: string, wanted: Omit<PromptImage, 'data'>[]): Promise<PromptImage[]> {
  const images: PromptImage[] = [];
  let bytesLeft = IMAGES_PER_TURN.bytes;
  for (const { path, mediaType } of [...wanted].reverse()) {
    if (images.length === IMAGES_PER_TURN.most) break;
    const stats = areAttachments(folder, [path]) ? await stat(path).catch(() => undefined) : undefined;
    if (!stats?.isFile() || stats.size > bytesLeft) continue;
    bytesLeft -= stats.size;
    images.unshift({ path, mediaType, data: await readFile(path, 'base64') });
  }
  return images;
}
