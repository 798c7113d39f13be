import { setImmediate as breathe } from 'node:timers/promises';
import { renderTranscript } from '../export/render.ts';
import { readTranscript } from '../export/transcript.ts';
import { LOCAL, type Place } from '../router/model/chat.ts';
import type { FileRef, RoomState } from '../router/state.ts';
import type { RoomLog } from '../store/room-log.ts';
import { hostOf } from './host-lookup.ts';
import type { Services } from './services.ts';

/** A room as it stood after its `n`th batch. */
export interface RoomAtBatch {
  n: number;
  state: RoomState;
}

/** Reads any room, open or ended, without waking it. */
export class RoomReader {
  /** Those that this bot runs. */
  readonly platforms: string[];
  readonly #services: Services;
  readonly #open = new Map<string, RoomAtBatch>();

  constructor(services: Services, platforms: string[]) {
    this.#services = services;
    this.platforms = platforms;
    services.feed.listen((news) => {
      if (news.type !== 'batch') return;
      const { n, state } = news;
      if (state.open) this.#open.set(state.id, { n, state });
      else this.#open.delete(state.id);
    });
  }

  /** Whether any turn, check or other task is under way. */
  get busy(): boolean {
    return [...this.#open.values()].some(({ state }) => state.turns.length + state.tasks.length > 0);
  }

  log(id: string): Pick<RoomLog, 'batch' | 'batches'> {
    return this.#services.store.log(id);
  }

  async read(id: string): Promise<RoomAtBatch | undefined> {
    const known = this.#open.get(id);
    if (known) return known;
    const log = this.#services.store.log(id);
    const state = await log.load();
    return state && { n: log.next - 1, state };
  }

  /** The open rooms of the platforms that this bot runs. */
  async *openRooms(): AsyncGenerator<RoomAtBatch> {
    for (const platform of this.platforms)
      for await (const sight of this.#each(await this.#services.store.active(platform)))
        if (sight.state.open) yield sight;
  }

  /** Every room, the last opened first. */
  allRooms(): AsyncGenerator<RoomAtBatch> {
    return this.#each(this.#services.store.roomIds());
  }

  /** The latest local rooms that were opened under `key`, newest first. */
  async *roomsWithKey(key: string): AsyncGenerator<RoomAtBatch> {
    yield* this.#each(await this.#services.store.roomsAt(keyPlace(key)));
  }

  /** The content of the file that was posted as errand `post`. */
  async postedFile(id: string, post: number): Promise<Uint8Array | undefined> {
    for await (const { events } of this.log(id).batches()) {
      for (const event of events) {
        if (event.type !== 'owed' || event.errand.id !== post) continue;
        const { errand } = event;
        return errand.op === 'post' && errand.view.kind === 'file' ? this.#content(id, errand.view.source) : undefined;
      }
    }
    return undefined;
  }

  async #content(id: string, source: FileRef['source']): Promise<Uint8Array | undefined> {
    const { store, mask } = this.#services;
    const state = (await this.read(id))?.state;
    if ('copy' in source) return state && hostOf(this.#services, state).files?.read(id, source.copy);
    const transcript = await readTranscript(store.log(id).batches(), mask);
    return transcript && Buffer.from(await renderTranscript(transcript, source.transcript));
  }

  async *#each(ids: Iterable<string> | AsyncIterable<string>): AsyncGenerator<RoomAtBatch> {
    for await (const id of ids) {
      // The embedded store never waits, so a long list would hold up every room.
      await breathe();
      const sight = await this.read(id).catch((err: unknown) =>
        this.#services.log.warn({ room: id, err }, 'A room that cannot be read is left out'),
      );
      if (sight) yield sight;
    }
  }
}

/** Each local room has a place of its own, so that several can be open under one key. This place only lists them. */
export function keyPlace(key: string): Place {
  return { platform: LOCAL, channel: `key/${key}` };
}
