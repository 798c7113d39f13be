import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { removeFolder } from '../git/file-system.ts';
import { roomPath } from '../room-path.ts';
import { seatFolder } from './resolve-seat.ts';

/** Removes a room's attachments except `keep`, and the saved sessions of `seats`, whose processes must have ended. */
export async function eraseMessageFiles(home: string, room: string, keep: string[], seats: string[]): Promise<void> {
  const files = roomPath(home, room, 'files');
  for (const name of existsSync(files) ? await readdir(files) : [])
    if (!keep.includes(name)) await rm(join(files, name), { recursive: true, force: true });
  for (const seat of seats) await removeFolder(seatFolder(home, room, seat));
  const [shared, stamp] = [roomPath(home, room, 'home'), roomPath(home, room, 'setup-ended')];
  if (seats.length === 0 || !existsSync(shared)) return;
  // Keeps what `setup` fetched. Unlike `fs.rm`, `find` cannot be led outside by a link that appears meanwhile.
  const since = existsSync(stamp) ? ['-newer', stamp] : [];
  await execa('find', [shared, '-type', 'f', ...since, '-delete'], { env: { PATH: '/usr/bin:/bin' }, reject: false });
}
