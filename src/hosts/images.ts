import { readFile, stat } from 'node:fs/promises';
import type { Image } from '../agents/driver.ts';
import { areAttachments } from '../agents/permissions.ts';

/** In base64 this makes 20 MB, and a vendor refuses a request that is much larger. */
const BYTES_PER_TURN = 15_000_000;

/** Reads as many of the newest images as fit into one prompt. Any that is gone, or is not the room's, is left out. */
export async function loadImages(folder: string, wanted: Omit<Image, 'data'>[]): Promise<Image[]> {
  const images: Image[] = [];
  let room = BYTES_PER_TURN;
  for (const { path, mediaType } of [...wanted].reverse()) {
    const stats = areAttachments(folder, [path]) ? await stat(path).catch(() => undefined) : undefined;
    if (!stats?.isFile() || stats.size > room) continue;
    room -= stats.size;
    images.unshift({ path, mediaType, data: await readFile(path, 'base64') });
  }
  return images;
}
