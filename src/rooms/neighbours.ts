import type { RoomState } from '../router/state.ts';

/** The open rooms, of all platforms, that work in a folder in place. */
export class Neighbours {
  readonly #folders = new Map<string, Map<string, () => void>>();

  /** Call it whenever a room has changed. `tell` is called when the room has company, once for each time it is alone. */
  note({ id, open, work: { checkout } }: RoomState, tell: () => void): void {
    if (!checkout || checkout.branch !== undefined) return;
    const rooms = this.#folders.get(checkout.folder) ?? new Map<string, () => void>();
    if (open === rooms.has(id)) return;
    if (open) rooms.set(id, tell);
    else rooms.delete(id);
    if (rooms.size === 0) this.#folders.delete(checkout.folder);
    else this.#folders.set(checkout.folder, rooms);
    if (open && rooms.size > 1) for (const each of rooms.size === 2 ? rooms.values() : [tell]) each();
  }
}
