import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseFolderId } from '../router/race/folders.ts';

/** Attachments and posted copies belong to the conversation, so all of a room's folders share them. */
const SHARED_PARTS = ['files', 'sent'];

/** The path of one part of a room's data under the home, such as `files`, `work` or `git`. */
export function roomPath(home: string, room: string, part: string): string {
  if (!/^[\w-]+$/.test(room)) throw new Error(`"${room}" is not a room id.`);
  return join(home, 'rooms', SHARED_PARTS.includes(part) ? parseFolderId(room).room : room, part);
}

/** The ids of a room's first folder and of its attempts on this host, given any of them. */
export function foldersOf(home: string, id: string): string[] {
  const { room } = parseFolderId(id);
  const names = existsSync(join(home, 'rooms')) ? readdirSync(join(home, 'rooms')) : [];
  return [room, ...names.filter((name) => name.startsWith(`${room}--`) && parseFolderId(name).room === room)];
}
