import { sleep } from '../base/clock.ts';
import type { News } from '../rooms/feed.ts';
import type { Hub } from '../rooms/hub.ts';
import type { Sight } from '../rooms/lookout.ts';
import { changesIn, summarize } from './describe.ts';
import { type Live, LiveText } from './live-text.ts';
import { Position, SLACK_MS } from './position.ts';
import type { StreamEvent } from './shapes.ts';

/** Keeps a proxy from closing a quiet stream. */
const BEAT_MS = 20_000;
const LIVE_MS = 40;
/** Streamed text is sent whole each time, so a long one is sent less often. */
const LIVE_CHARACTERS_PER_MS = 500;

/** Without an event, it is only a sign of life. */
export type Frame = { id?: string } & (StreamEvent | { event?: undefined });

export interface Wish {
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
export class Streams {
  readonly #hub: Hub;
  readonly #live = new LiveText();
  readonly #readers = new Set<(news?: News) => void>();
  /** The first and the last time that has been stamped since the start, or since the clock last stepped back. */
  #stamped: { from: number; to: number };
  #closing = false;

  constructor(hub: Hub) {
    this.#hub = hub;
    const now = hub.current.clock.now();
    this.#stamped = { from: now, to: now };
    hub.feed.listen((news) => {
      if (news.type === 'batch') {
        const { at } = news.batch;
        this.#stamped = { from: at < this.#stamped.to - SLACK_MS ? at : this.#stamped.from, to: at };
      }
      this.#live.note(news, this.readers > 0);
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

  async *follow(wish: Wish, signal: AbortSignal): AsyncGenerator<Frame> {
    const { clock } = this.#hub.current;
    const changed = new Set<string>();
    const drawn = new WeakSet<Live>();
    // The turns that the reader has been told of.
    const speaking = new Map<string, number[]>();
    let wake = (): void => {};
    let followed: Position | undefined;
    const reader = (news?: News): void => {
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
      const fresh = (): Live[] =>
        [...speaking].flatMap(([room, turns]) => this.#live.of(room, turns)).filter((live) => !drawn.has(live));
      for (let ready = false; !signal.aborted; ready = true) {
        // What a turn wrote comes before the request that it then made.
        let characters = yield* draw(fresh(), drawn);
        for (const room of changed) {
          changed.delete(room);
          const sight = await this.#hub.lookout.see(room);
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

  async #begin({ room, after, history }: Wish, changed: Set<string>): Promise<Position> {
    const { lookout, current } = this.#hub;
    const now = current.clock.now();
    if (room !== undefined) {
      changed.add(room);
      return new Position(`0.${room}-${after ?? 0}`, now);
    }
    const position = new Position(after ?? String(now), now);
    if (after === undefined) {
      for await (const { state } of lookout.open()) {
        changed.add(state.id);
        if (history) position.set(state.id, 0, now);
      }
      return position;
    }
    // The clock has stepped back since the id was given, so what came after it is stamped earlier.
    if (position.since > now) position.since = Math.min(this.#stamped.from, now) - SLACK_MS;
    for await (const sight of lookout.all()) {
      if (sight.state.open || (await this.#sent(sight, position)) < sight.n) changed.add(sight.state.id);
    }
    return position;
  }

  async *#catchUp(sight: Sight, position: Position, id: () => string): AsyncGenerator<Frame> {
    const { lookout, current } = this.#hub;
    const room = sight.state.id;
    let n = await this.#sent(sight, position);
    if (n < sight.n) {
      for await (const batch of lookout.log(room).batches(n + 1)) {
        position.set(room, ++n, current.clock.now());
        const changes = changesIn(batch);
        if (changes.length > 0) yield { id: id(), event: 'changes', data: { room, n, changes } };
        if (n === sight.n) break;
      }
    }
    yield { event: 'room', data: summarize(sight) };
  }

  /** The last of the room's batches that the reader has. */
  async #sent({ n, state }: Sight, position: Position): Promise<number> {
    const known = position.get(state.id);
    if (known !== undefined) return known;
    const log = this.#hub.lookout.log(state.id);
    let last = n;
    while (last > 0 && ((await log.batch(last))?.at ?? 0) >= position.since) last--;
    return last;
  }
}

/** Returns how much was sent, which is above zero if anything was. */
function* draw(lives: Live[], drawn: WeakSet<Live>): Generator<Frame, number> {
  let characters = 0;
  for (const live of lives) {
    drawn.add(live);
    const { name, text, tool } = live.draw();
    characters += text.length + 1;
    yield { event: 'live', data: { room: live.room, turn: live.turn, name, text, tool } };
  }
  return characters;
}
