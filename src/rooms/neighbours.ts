import type { RoomState } from '../router/state.ts';

/** The open rooms, of all platforms, that work in a folder in place. */
export class Neighbours {
  readonly #folders = new Map<string, Map<string, () => void>>();
  readonly #places = new Map<string, string>();

  /** Call it whenever a room has changed. `tell` is called when the room has company, once for each time it is alone. */
  note({ id, open, work: { checkout, worker } }: RoomState, tell: () => void): void {
    const folder =
      open && checkout && checkout.branch === undefined ? JSON.stringify([worker, checkout.folder]) : undefined;
    const before = this.#places.get(id);
    if (folder === before) return;
    if (before !== undefined) {
      this.#places.delete(id);
      this.#folders.get(before)?.delete(id);
      if (this.#folders.get(before)?.size === 0) this.#folders.delete(before);
    }
    if (folder === undefined) return;
    const rooms = (this.#folders.get(folder) ?? new Map<string, () => void>()).set(id, tell);
    this.#folders.set(folder, rooms);
    this.#places.set(id, folder);
    if (rooms.size > 1) for (const each of rooms.size === 2 ? rooms.values() : [tell]) each();
  }
}
