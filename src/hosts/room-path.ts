import { join } from 'node:path';

/** The path of one part of a room's data under the home, such as `files`, `work` or `git`. */
export function roomPath(home: string, room: string, part: string): string {
  if (!/^[\w-]+$/.test(room)) throw new Error(`"${room}" is not a room id.`);
  return join(home, 'rooms', room, part);
}
