import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { roomFolder } from './files.ts';
import { removeFolder } from './git/disk.ts';

/** Removes a room's attachments but for those in `keep`, and the private homes of `seats`, whose processes have ended. */
export async function eraseFiles(home: string, room: string, keep: string[], seats: string[]): Promise<void> {
  const files = roomFolder(home, room, 'files');
  for (const name of existsSync(files) ? await readdir(files) : [])
    if (!keep.includes(name)) await rm(join(files, name), { recursive: true, force: true });
  for (const seat of seats) {
    if (basename(seat) !== seat || /^\.{0,2}$/.test(seat)) throw new Error(`"${seat}" is not the name of a seat.`);
    await removeFolder(join(roomFolder(home, room, 'homes'), seat));
  }
}
