import { type Clock, sleep } from '../../base/clock.ts';
import type { Batch } from '../../router/events.ts';
import type { Person } from '../../router/model/chat.ts';
import { notice } from '../../router/model/views.ts';
import type { RoomState } from '../../router/state.ts';
import type { Feed } from '../feed.ts';
import { withWarning } from '../inbound/passed-context.ts';
import type { Reply } from '../reply.ts';
import type { Wait } from './waits.ts';

const POLL_MS = 100;
/** Each request or question has 15 minutes of its own, but an agent can ask again and again. */
const PEOPLE_MS = 60 * 60_000;
/** With no post going out for this long, the platform is down or the place is closed. Posts wait for the next start. */
const POSTS_MS = 60_000;

const HELD =
  'Roomful is finishing its running turns before it stops, and starts no new one. What you sent is kept, and runs when Roomful is back.';

/**
 * A stop that waits for running work. It stores nothing: a turn that has begun and has no prompt yet stays in its room's
 * log, and the next start runs it as it does after any stop.
 */
export class Drain {
  readonly #clock: Clock;
  readonly #feed: Feed;
  readonly #told = new Set<string>();
  #beganAt: number | undefined;

  constructor(clock: Clock, feed: Feed) {
    this.#clock = clock;
    this.#feed = feed;
  }

  get active(): boolean {
    return this.#beganAt !== undefined;
  }

  begin(): void {
    this.#beganAt = this.#clock.monotonic();
    this.#feed.emit({ type: 'draining' });
  }

  /** Those of `waits` that still hold the stop up. */
  holding(waits: Wait[]): Wait[] {
    const isPatient = this.#clock.monotonic() - (this.#beganAt ?? 0) < PEOPLE_MS;
    return waits.filter(({ on }) => on !== 'person' || isPatient);
  }

  /** Resolves when `read` gives nothing more to wait for. */
  async untilDone(read: () => Wait[]): Promise<void> {
    let movedAt = this.#clock.monotonic();
    const stopListening = this.#feed.listen((event) => {
      if (event.type === 'batch' && event.state.outbox.length < (event.before?.outbox.length ?? 0))
        movedAt = this.#clock.monotonic();
    });
    for (let waits = read(); waits.length > 0; waits = read()) {
      if (waits.some(({ on }) => on !== 'posts')) movedAt = this.#clock.monotonic();
      else if (this.#clock.monotonic() - movedAt >= POSTS_MS) break;
      await sleep(this.#clock, POLL_MS);
    }
    stopListening();
  }

  /** Runs an input. If that leaves a turn for the next start, the reply says so, once for each person and room. */
  async withNotice(cause: string, author: Person, work: () => Promise<Reply | undefined>): Promise<Reply | undefined> {
    let room: string | undefined;
    const stopListening = this.#feed.listen((event) => {
      if (this.active && event.type === 'batch' && event.batch.cause === cause && addsHeldWork(event))
        room = event.state.id;
    });
    const reply = await work().finally(stopListening);
    const key = `${room}/${author.id}`;
    if (room === undefined || typeof reply === 'function' || this.#told.has(key)) return reply;
    this.#told.add(key);
    return withWarning(reply, notice(HELD));
  }
}

function addsHeldWork({ batch, state, before }: { batch: Batch; state: RoomState; before?: RoomState }): boolean {
  const held = heldWork(state);
  const wrote = batch.events.some(
    (event) => event.type === 'said' && event.entry.from === 'person' && !event.entry.aside,
  );
  const answered = batch.events.some(({ type }) => type === 'turn-told' || type === 'answered');
  return held !== '' && !answered && (wrote || held !== (before && heldWork(before)));
}

function heldWork({ turns, floor }: RoomState): string {
  const calls = turns.flatMap(({ call, dispatched }) => (dispatched || call.describes ? [] : call));
  const held = [...calls, ...floor.queue.filter(({ kind }) => kind === 'call'), ...floor.interjections];
  return held.map((each) => JSON.stringify(each)).join();
}
