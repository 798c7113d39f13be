import { setImmediate } from 'node:timers/promises';
import { awaitsAnswer } from '../router/activity.ts';
import { LOCAL, type Place } from '../router/model/chat.ts';
import type { RoomState } from '../router/state.ts';
import type { RoomLog } from '../store/room-log.ts';
import { readFileContent } from './outbox/file-content.ts';
import type { Services } from './services.ts';

/** A room as it stood after its `n`th batch. */
export interface RoomAtBatch {
  n: number;
  state: RoomState;
}

/** Reads any room, open or ended, without starting it. */
export class RoomReader {
  /** The platforms that this bot runs. */
  readonly platforms: string[];
  readonly #services: Services;
  readonly #open = new Map<string, RoomAtBatch>();

  constructor(services: Services, platforms: string[]) {
    this.#services = services;
    this.platforms = platforms;
    services.feed.listen((event) => {
      if (event.type !== 'batch') return;
      const { n, state } = event;
      if (state.open) this.#open.set(state.id, { n, state });
      else this.#open.delete(state.id);
    });
  }

  /** Whether any turn, check or other task is under way. A turn that waits for an answer loses nothing by a stop. */
  get busy(): boolean {
    return [...this.#open.values()].some(
      ({ state }) =>
        state.tasks.some(({ op }) => op !== 'takeover') || state.turns.some(({ n }) => !awaitsAnswer(state, n)),
    );
  }

  log(id: string): Pick<RoomLog, 'batch' | 'batches'> {
    return this.#services.store.log(id);
  }

  async read(id: string): Promise<RoomAtBatch | undefined> {
    const cached = this.#open.get(id);
    if (cached) return cached;
    const log = this.#services.store.log(id);
    const state = await log.load();
    return state && { n: log.next - 1, state };
  }

  /** The open rooms of the platforms that this bot runs. */
  async *openRooms(): AsyncGenerator<RoomAtBatch> {
    for (const platform of this.platforms)
      for await (const room of this.#readEach(await this.#services.store.active(platform)))
        if (room.state.open) yield room;
  }

  /** Every room, the last opened first. */
  allRooms(): AsyncGenerator<RoomAtBatch> {
    return this.#readEach(this.#services.store.roomIds());
  }

  /** The latest local rooms that were opened under `key`, newest first. */
  async *roomsWithKey(key: string): AsyncGenerator<RoomAtBatch> {
    yield* this.#readEach(await this.#services.store.roomsAt(keyPlace(key)));
  }

  /** The content of the file that was posted as outbox item `post`. */
  async postedFile(id: string, post: number): Promise<Uint8Array | undefined> {
    for await (const { events } of this.log(id).batches()) {
      for (const event of events) {
        if (event.type !== 'owed' || event.errand.id !== post) continue;
        const item = event.errand;
        if (item.op !== 'post' || item.view.kind !== 'file') return undefined;
        const room = await this.read(id);
        return room && readFileContent(this.#services, room.state, item.view.source);
      }
    }
    return undefined;
  }

  async *#readEach(ids: Iterable<string> | AsyncIterable<string>): AsyncGenerator<RoomAtBatch> {
    for await (const id of ids) {
      // The embedded store never waits, so a long list would hold up every room.
      await setImmediate();
      const room = await this.read(id).catch((err: unknown) =>
        this.#services.log.warn({ room: id, err }, 'A room that cannot be read is left out'),
      );
      if (room) yield room;
    }
  }
}

/** The place that lists the local rooms opened under a key. Each has a place of its own, so that several can be open. */
export function keyPlace(key: string): Place {
  return { platform: LOCAL, channel: `key/${key}` };
}
