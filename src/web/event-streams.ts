import { sleep } from '../base/clock.ts';
import type { FeedEvent } from '../rooms/feed.ts';
import type { RoomManager } from '../rooms/room-manager.ts';
import type { RoomAtBatch } from '../rooms/room-reader.ts';
import type { StreamEvent } from './api-types.ts';
import { LiveText, type LiveUpdate } from './live-text.ts';
import { changesIn, summarize } from './responses.ts';
import { CLOCK_MARGIN_MS, StreamPosition } from './stream-position.ts';

/** Keeps a proxy from closing a quiet stream. */
const BEAT_MS = 20_000;
const LIVE_MS = 40;
/** Streamed text is sent whole each time, so a long one is sent less often. */
const LIVE_CHARACTERS_PER_MS = 500;

/** Without an event, it is only a sign of life. */
export type StreamFrame = { id?: string } & (StreamEvent | { event?: undefined });

export interface StreamQuery {
  /** Without one, all rooms. */
  room?: string;
  /** The id of the last event that the reader has. */
  after?: string;
  /** For all rooms: begin with the history of those that are open. */
  history?: boolean;
}

/**
 * Event streams. Nothing is queued for a reader: news only marks a room as changed, and the next event is read from
 * the log once the reader has taken the last.
 */
export class EventStreams {
  readonly #roomManager: RoomManager;
  readonly #live = new LiveText();
  readonly #readers = new Set<(news?: FeedEvent) => void>();
  /** The first and the last time that has been stamped since the start, or since the clock last stepped back. */
  #stamped: { from: number; to: number };
  #closing = false;

  constructor(roomManager: RoomManager) {
    this.#roomManager = roomManager;
    const now = roomManager.services.clock.now();
    this.#stamped = { from: now, to: now };
    roomManager.feed.listen((news) => {
      if (news.type === 'batch') {
        const { at } = news.batch;
        this.#stamped = { from: at < this.#stamped.to - CLOCK_MARGIN_MS ? at : this.#stamped.from, to: at };
      }
      this.#live.record(news, this.readers > 0);
      for (const reader of this.#readers) reader(news);
    });
  }

  get readers(): number {
    return this.#readers.size;
  }

  /** Each stream ends once it has sent what is stored. */
  close(): void {
    this.#closing = true;
    for (const reader of this.#readers) reader();
  }

  async *follow(wish: StreamQuery, signal: AbortSignal): AsyncGenerator<StreamFrame> {
    const { clock } = this.#roomManager.services;
    const changed = new Set<string>();
    const drawn = new WeakSet<LiveUpdate>();
    // The turns that the reader has been told of.
    const speaking = new Map<string, number[]>();
    let wake = (): void => {};
    let followed: StreamPosition | undefined;
    const reader = (news?: FeedEvent): void => {
      if (news?.type === 'batch' || news?.type === 'live') {
        const room = news.type === 'batch' ? news.state.id : news.room;
        if (wish.room !== undefined && room !== wish.room) return;
        if (news.type === 'batch') changed.add(room);
        // Once the reader has caught up, it lacks only what is news, whatever time that is stamped with.
        if (news.type === 'batch' && followed && followed.get(room) === undefined)
          followed.set(room, news.n - 1, clock.now());
      }
      wake();
    };
    const leave = (): void => {
      this.#readers.delete(reader);
      wake();
    };
    this.#readers.add(reader);
    signal.addEventListener('abort', leave);
    try {
      const position = await this.#begin(wish, changed);
      const id = (): string => String(wish.room === undefined ? position : position.get(wish.room));
      const fresh = (): LiveUpdate[] =>
        [...speaking].flatMap(([room, turns]) => this.#live.updatesOf(room, turns)).filter((live) => !drawn.has(live));
      for (let ready = false; !signal.aborted; ready = true) {
        // What a turn wrote comes before the request that it then made.
        let characters = yield* draw(fresh(), drawn);
        for (const room of changed) {
          changed.delete(room);
          const sight = await this.#roomManager.roomReader.read(room);
          if (!sight) continue;
          yield* this.#catchUp(sight, position, id);
          const turns = sight.state.turns.map(({ n }) => n);
          if (turns.length > 0) speaking.set(room, turns);
          else speaking.delete(room);
        }
        position.caughtUp(wish.room === undefined ? clock.now() : 0);
        followed = position;
        if (!ready) yield { id: id(), event: 'ready', data: {} };
        characters += yield* draw(fresh(), drawn);
        if (changed.size > 0) continue;
        if (this.#closing) return;
        const woken = new AbortController();
        const streaming = characters > 0;
        wake = () => (!streaming || changed.size > 0 || signal.aborted ? woken.abort() : undefined);
        if (!signal.aborted)
          await sleep(clock, streaming ? LIVE_MS + characters / LIVE_CHARACTERS_PER_MS : BEAT_MS, woken.signal);
        if (!streaming && !woken.signal.aborted) yield {};
      }
    } finally {
      leave();
    }
  }

  async #begin({ room, after, history }: StreamQuery, changed: Set<string>): Promise<StreamPosition> {
    const { roomReader, services: current } = this.#roomManager;
    const now = current.clock.now();
    if (room !== undefined) {
      changed.add(room);
      return new StreamPosition(`0.${room}-${after ?? 0}`, now);
    }
    const position = new StreamPosition(after ?? String(now), now);
    if (after === undefined) {
      for await (const { state } of roomReader.openRooms()) {
        changed.add(state.id);
        if (history) position.set(state.id, 0, now);
      }
      return position;
    }
    // The clock has stepped back since the id was given, so what came after it is stamped earlier.
    if (position.since > now) position.since = Math.min(this.#stamped.from, now) - CLOCK_MARGIN_MS;
    for await (const sight of roomReader.allRooms()) {
      if (sight.state.open || (await this.#sent(sight, position)) < sight.n) changed.add(sight.state.id);
    }
    return position;
  }

  async *#catchUp(sight: RoomAtBatch, position: StreamPosition, id: () => string): AsyncGenerator<StreamFrame> {
    const { roomReader, services: current } = this.#roomManager;
    const room = sight.state.id;
    let n = await this.#sent(sight, position);
    if (n < sight.n) {
      for await (const batch of roomReader.log(room).batches(n + 1)) {
        position.set(room, ++n, current.clock.now());
        const changes = changesIn(batch);
        if (changes.length > 0) yield { id: id(), event: 'changes', data: { room, n, changes } };
        if (n === sight.n) break;
      }
    }
    yield { event: 'room', data: summarize(sight) };
  }

  /** The last of the room's batches that the reader has. */
  async #sent({ n, state }: RoomAtBatch, position: StreamPosition): Promise<number> {
    const known = position.get(state.id);
    if (known !== undefined) return known;
    const log = this.#roomManager.roomReader.log(state.id);
    let last = n;
    while (last > 0 && ((await log.batch(last))?.at ?? 0) >= position.since) last--;
    return last;
  }
}

/** Returns how much was sent, which is above zero if anything was. */
function* draw(lives: LiveUpdate[], drawn: WeakSet<LiveUpdate>): Generator<StreamFrame, number> {
  let characters = 0;
  for (const live of lives) {
    drawn.add(live);
    const { name, text, tool } = live.draw();
    characters += text.length + 1;
    yield { event: 'live', data: { room: live.room, turn: live.turn, name, text, tool } };
  }
  return characters;
}
