import { BackgroundWork } from '../../base/async.ts';
import { sleep } from '../../base/clock.ts';
import { Lanes } from '../../base/lanes.ts';
import type { RoomState } from '../../router/state.ts';
import { DAMAGED } from '../../store/records.ts';
import { hasNothingPending } from '../outbox/outbox.ts';
import { Refusal } from '../refusal.ts';
import type { Services } from '../services.ts';
import { type Match, RoomSearch, type Search } from './room-search.ts';

/** Start-up and catching up go first. */
const INDEX_OLD_ROOMS_AFTER_MS = 30_000;
/** People may go on chatting in an idle room, and its whole log is read each time. */
const INDEX_IDLE_ROOMS_AFTER_MS = 5 * 60_000;

type SearcherDeps = Pick<Services, 'store' | 'mask' | 'clock' | 'log'>;

/** A running bot's search. It keeps the index up to date while no agent waits for that, and holds none of it in memory. */
export class Searcher {
  readonly #deps: SearcherDeps;
  readonly #lanes = new Lanes();
  readonly #background: BackgroundWork;
  /** The rooms whose entry is yet to be made. */
  readonly #due = new Set<string>();
  readonly #idleRooms = new Set<string>();
  readonly #stopping = new AbortController();

  constructor(deps: SearcherDeps, feed: Services['feed']) {
    this.#deps = deps;
    this.#background = new BackgroundWork((err) => {
      if (!this.#stopping.signal.aborted) deps.log.warn({ err }, 'Rooms were not indexed. The next search does that.');
    });
    feed.listen((event) => {
      if (event.type !== 'batch' || !isAtRest(event.state)) return;
      if (event.state.open) this.#indexLater(event.state.id);
      else this.#index(event.state.id);
    });
  }

  start(): void {
    this.#after(INDEX_OLD_ROOMS_AFTER_MS, () => this.#indexOldRooms());
  }

  /** Ends the searches under way. */
  stop(): void {
    this.#stopping.abort(new Refusal('Roomful is shutting down. Search again when it is back.'));
  }

  /** After `stop`, resolves once the rooms that have ended are in the index. */
  idle(): Promise<void> {
    return this.#background.idle();
  }

  /** One search runs at a time, so that many hold up other rooms no longer than one does. */
  matches(search: Search): Promise<Match[]> {
    const signal = search.signal ? AbortSignal.any([search.signal, this.#stopping.signal]) : this.#stopping.signal;
    return this.#lanes.run('search', () => this.#search().matches({ ...search, signal }));
  }

  read(...given: Parameters<RoomSearch['read']>): ReturnType<RoomSearch['read']> {
    return this.#search().read(...given);
  }

  #index(id: string): void {
    if (this.#due.has(id)) return;
    this.#due.add(id);
    const index = async (): Promise<void> => {
      this.#due.delete(id);
      await this.#search().makeEntry(id);
    };
    this.#background.add(this.#lanes.run('index', index));
  }

  #indexLater(id: string): void {
    if (this.#idleRooms.size === 0)
      this.#after(INDEX_IDLE_ROOMS_AFTER_MS, async () => {
        const rooms = [...this.#idleRooms];
        this.#idleRooms.clear();
        for (const room of rooms) if (!this.#stopping.signal.aborted) await this.#search().makeEntry(room);
      });
    this.#idleRooms.add(id);
  }

  #after(ms: number, work: () => Promise<void>): void {
    const { signal } = this.#stopping;
    this.#background.add(sleep(this.#deps.clock, ms, signal).then(() => (signal.aborted ? undefined : work())));
  }

  /** A search comes to the oldest room last. So if that has an entry, an earlier release has left no room without one. */
  async #indexOldRooms(): Promise<void> {
    const { store } = this.#deps;
    for await (const { id } of store.list.oldestFirst()) {
      if (id === DAMAGED) continue;
      if (!(await store.searchIndex.has(id))) await this.matches({ words: [], where: () => false });
      return;
    }
  }

  /** Made for each use, since a reload changes the mask. */
  #search(): RoomSearch {
    const { store, mask, log } = this.#deps;
    return new RoomSearch({
      store,
      mask,
      // On a full disk, a search still answers.
      save: (room, entry) =>
        store.searchIndex.save(room, entry).catch((err: unknown) => log.debug({ room, err }, 'A room was not indexed')),
      onDamage: (room, err) => log.warn({ room, err }, 'A room that cannot be read is left out of searches'),
    });
  }
}

/** A room that is at work would soon outdate its entry, so a search reads its log. */
function isAtRest(state: RoomState): boolean {
  return (!state.open || state.floor.idle) && state.turns.length === 0 && hasNothingPending(state);
}
