import { CommandError } from '../../base/errors.ts';
import { commandHint, type Invocation } from '../../base/invocation.ts';
import type { RoomSummary } from '../../web/api-types.ts';
import type { ApiClient } from '../../web/client.ts';

/** The key under which the current folder's lasting room is stored. */
export function folderKey(): string {
  return `ask:${process.cwd()}`;
}

/** Finds a room by its id, the start of its id, the id of its channel while it is open, or `.` for the folder's room. */
export async function findRoom(invocation: Invocation, client: ApiClient, name: string): Promise<RoomSummary> {
  if (name === '.') {
    const [room] = await client.rooms({ key: folderKey(), limit: '1' });
    if (room) return room;
    throw new CommandError(`This folder has no room yet. ${commandHint(invocation, 'ask')} opens one.`);
  }
  const wanted = name.trim().toLowerCase();
  if (/^[\da-f]{10}$/.test(wanted)) return (await client.room(wanted)).room;
  const rooms = wanted === '' ? [] : await client.rooms();
  const [room, ...others] = rooms.filter(
    ({ id, open, place }) => id.startsWith(wanted) || (open && place.channel.toLowerCase() === wanted),
  );
  if (room && others.length === 0) return room;
  throw new CommandError(
    room
      ? `"${name}" fits several rooms: ${[room, ...others].map(({ id }) => id).join(', ')}. Give one of these.`
      : `There is no room "${name}". ${commandHint(invocation, 'rooms')} lists them.`,
  );
}
