import { sleep } from '../base/clock.ts';
import type { FeedEvent } from '../rooms/feed.ts';
import type { RoomManager } from '../rooms/room-manager.ts';
import type { RoomAtBatch } from '../rooms/room-reader.ts';
import type { StreamEvent } from './api-types.ts';
import { LiveText, type LiveUpdate } from './live-text.ts';
import { changesIn, summarize } from './responses.ts';
import { CLOCK_MARGIN_MS, StreamPosition } from './stream-position.ts';

/** Keeps a proxy from closing a quiet stream. */
const HEARTBEAT_MS = 20_000;
const LIVE_MS = 40;
/** Streamed text is sent whole each time, so a long one is sent less often. */
const LIVE_CHARACTERS_PER_MS = 500;

/** A frame without an event is a heartbeat. */
type StreamFrame = { id?: string } & (StreamEvent | { event?: undefined });

export interface StreamQuery {
  /** Absent for all rooms. */
  room?: string;
  /** The id of the last event that the reader has. */
  after?: string;
  /** For all rooms: begin with the history of those that are open. */
  history?: boolean;
}

/**
 * Serves event streams. Nothing is queued for a reader: the feed only marks a room as changed, and the next event is
 * read from the log once the reader has taken the last.
 */
export class EventStreams {
  readonly #roomManager: RoomManager;
  readonly #live = new LiveText();
  readonly #readers = new Set<(event?: FeedEvent) => void>();
  /** The first and the last time that has been stamped since the start, or since the clock last stepped back. */
  #timeRange: { from: number; to: number };
  #closing = false;

  constructor(roomManager: RoomManager) {
    this.#roomManager = roomManager;
    const now = roomManager.services.clock.now();
    this.#timeRange = { from: now, to: now };
    roomManager.feed.listen((event) => {
      if (event.type === 'batch') {
        const { at } = event.batch;
        this.#timeRange = { from: at < this.#timeRange.to - CLOCK_MARGIN_MS ? at : this.#timeRange.from, to: at };
      }
      this.#live.record(event, this.readers > 0);
      for (const reader of this.#readers) reader(event);
    });
  }

  get readers(): number {
    return this.#readers.size;
  }

  /** Ends each stream once it has sent what is stored. */
  close(): void {
    this.#closing = true;
    for (const reader of this.#readers) reader();
  }

  async *follow(query: StreamQuery, signal: AbortSignal): AsyncGenerator<StreamFrame> {
    const { clock, drain } = this.#roomManager.services;
    const changed = new Set<string>();
    const sent = new WeakSet<LiveUpdate>();
    // The turns that the reader has been told of.
    const speaking = new Map<string, number[]>();
    let wake = (): void => {};
    let knowsOfDrain = false;
    let followed: StreamPosition | undefined;
    const reader = (event?: FeedEvent): void => {
      if (event?.type === 'batch' || event?.type === 'live') {
        const room = event.type === 'batch' ? event.state.id : event.room;
        if (query.room !== undefined && room !== query.room) return;
        if (event.type === 'batch') changed.add(room);
        // Once the reader has caught up, it lacks only new batches, whatever time that is stamped with.
        if (event.type === 'batch' && followed && followed.get(room) === undefined)
          followed.set(room, event.n - 1, clock.now());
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
      const position = await this.#startPosition(query, changed);
      const id = (): string => String(query.room === undefined ? position : position.get(query.room));
      const unsent = (): LiveUpdate[] =>
        [...speaking].flatMap(([room, turns]) => this.#live.updatesOf(room, turns)).filter((live) => !sent.has(live));
      for (let ready = false; !signal.aborted; ready = true) {
        // What a turn wrote comes before the request that it then made.
        let characters = yield* liveFrames(unsent(), sent);
        for (const room of changed) {
          changed.delete(room);
          const latest = await this.#roomManager.roomReader.read(room);
          if (!latest) continue;
          yield* this.#catchUp(latest, position, id);
          const turns = latest.state.turns.map(({ n }) => n);
          if (turns.length > 0) speaking.set(room, turns);
          else speaking.delete(room);
        }
        position.caughtUp(query.room === undefined ? clock.now() : 0);
        followed = position;
        if (!ready) yield { id: id(), event: 'ready', data: {} };
        if (drain.active && !knowsOfDrain) {
          knowsOfDrain = true;
          yield { event: 'draining', data: {} };
        }
        characters += yield* liveFrames(unsent(), sent);
        if (changed.size > 0) continue;
        if (this.#closing) return;
        const woken = new AbortController();
        const streaming = characters > 0;
        wake = () => (!streaming || changed.size > 0 || signal.aborted ? woken.abort() : undefined);
        if (!signal.aborted)
          await sleep(clock, streaming ? LIVE_MS + characters / LIVE_CHARACTERS_PER_MS : HEARTBEAT_MS, woken.signal);
        if (!streaming && !woken.signal.aborted) yield {};
      }
    } finally {
      leave();
    }
  }

  async #startPosition({ room, after, history }: StreamQuery, changed: Set<string>): Promise<StreamPosition> {
    const { roomReader, services } = this.#roomManager;
    const now = services.clock.now();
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
    if (position.since > now) position.since = Math.min(this.#timeRange.from, now) - CLOCK_MARGIN_MS;
    for await (const latest of roomReader.allRooms()) {
      if (latest.state.open || (await this.#lastSent(latest, position)) < latest.n) changed.add(latest.state.id);
    }
    return position;
  }

  async *#catchUp(latest: RoomAtBatch, position: StreamPosition, id: () => string): AsyncGenerator<StreamFrame> {
    const { roomReader, services } = this.#roomManager;
    const room = latest.state.id;
    let n = await this.#lastSent(latest, position);
    if (n < latest.n) {
      for await (const batch of roomReader.log(room).batches(n + 1)) {
        position.set(room, ++n, services.clock.now());
        const changes = changesIn(batch);
        if (changes.length > 0) yield { id: id(), event: 'changes', data: { room, n, changes } };
        if (n === latest.n) break;
      }
    }
    yield { event: 'room', data: summarize(latest) };
  }

  /** The last of the room's batches that the reader has. */
  async #lastSent({ n, state }: RoomAtBatch, position: StreamPosition): Promise<number> {
    const known = position.get(state.id);
    if (known !== undefined) return known;
    const log = this.#roomManager.roomReader.log(state.id);
    let last = n;
    while (last > 0 && ((await log.batch(last))?.at ?? 0) >= position.since) last--;
    return last;
  }
}

/** Yields live updates and marks them as sent. Returns how many characters that took, above zero if there were any. */
function* liveFrames(updates: LiveUpdate[], sent: WeakSet<LiveUpdate>): Generator<StreamFrame, number> {
  let characters = 0;
  for (const live of updates) {
    sent.add(live);
    const { name, text, tool, checklist } = live.draw();
    characters += text.length + 1;
    yield { event: 'live', data: { room: live.room, turn: live.turn, name, text, tool, checklist } };
  }
  return characters;
}
