import type { Keyv } from 'keyv';
import { z } from 'zod';
import type { Batch } from '../router/events.ts';
import { applyBatch } from '../router/evolve.ts';
import type { Reach } from '../router/prompt.ts';
import type { Entry, RoomState } from '../router/state.ts';

/** Raise this whenever `RoomState` changes shape: older snapshots are then ignored and rebuilt from the log. */
const SNAPSHOT_SHAPE = 2;
const SNAPSHOT_EVERY = 200;
const PAGE = 16;

const batchSchema = z.object({ at: z.number(), events: z.array(z.object({ type: z.string() })).min(1) });

interface Snapshot {
  shape: number;
  length: number;
  state: RoomState;
}

/** One room's numbered batches of events. They are the truth; a snapshot only saves time. */
export class RoomLog {
  readonly #keyv: Keyv;
  readonly #room: string;
  #length = 0;
  #snapshotAt = 0;

  constructor(keyv: Keyv, room: string) {
    this.#keyv = keyv;
    this.#room = room;
  }

  /** The number that the next batch will get. Valid after `load`. */
  get next(): number {
    return this.#length + 1;
  }

  /** Replays the log. Returns nothing for a room whose first batch was never written, and throws for a damaged one. */
  async load(): Promise<RoomState | undefined> {
    const snapshot = await this.#keyv.get<Snapshot>(`snapshot/${this.#room}`).catch(() => undefined);
    let state = snapshot?.shape === SNAPSHOT_SHAPE ? snapshot.state : undefined;
    this.#snapshotAt = this.#length = state && snapshot ? snapshot.length : 0;
    for await (const batch of this.batches(this.next)) {
      state = applyBatch(state, batch);
      this.#length++;
    }
    return state;
  }

  async append(batch: Batch): Promise<void> {
    try {
      await this.#keyv.set(this.#key(this.next), batch);
    } catch (error) {
      // The write may have landed although it was reported as failed.
      const stored = await this.batch(this.next).catch(() => undefined);
      if (JSON.stringify(stored) !== JSON.stringify(batch)) throw error;
    }
    this.#length++;
  }

  /** Saves `state`, which must be that of the last batch, if enough has happened or the room is over, and so is only listed. */
  async snapshot(state: RoomState): Promise<void> {
    const over = !state.open && state.outbox.length === 0;
    if (!over && this.#length - this.#snapshotAt < SNAPSHOT_EVERY) return;
    this.#snapshotAt = this.#length;
    await this.#keyv.set<Snapshot>(`snapshot/${this.#room}`, { shape: SNAPSHOT_SHAPE, length: this.#length, state });
  }

  async batch(n: number): Promise<Batch | undefined> {
    return (await this.#page(n, 1))[0];
  }

  async *batches(from = 1): AsyncGenerator<Batch> {
    for (let start = from; ; start += PAGE) {
      const page = await this.#page(start, PAGE);
      const end = page.indexOf(undefined);
      if (end >= 0 && page.slice(end).some(Boolean)) throw new Error(`record ${start + end} of its log is missing`);
      yield* page.filter((batch) => batch !== undefined);
      if (end >= 0) return;
    }
  }

  /** Reads backwards from the end, so the cost depends on what is wanted and not on the room's age. */
  async entries(upTo: number, reach: Reach): Promise<Entry[]> {
    const found: Entry[] = [];
    const changes = new Map<number, Partial<Entry> | 'deleted'>();
    let characters = 0;
    for (let end = this.#length; end > 0; end -= PAGE) {
      const page = await this.#page(Math.max(1, end - PAGE + 1), Math.min(end, PAGE));
      for (const event of page.flatMap((batch) => batch?.events ?? []).reverse()) {
        if (event.type === 'amended') {
          const later = changes.get(event.entry);
          changes.set(
            event.entry,
            later === 'deleted' || event.change === 'deleted' ? 'deleted' : { ...event.change, ...later },
          );
        }
        if (event.type !== 'said' || event.entry.n > upTo) continue;
        if (event.entry.n <= reach.after) return found.reverse();
        const change = changes.get(event.entry.n);
        if (change === 'deleted') continue;
        const entry = { ...event.entry, ...change };
        characters += entry.text.length;
        // The newest entry is always kept, however long.
        if (found.length >= reach.entries || (found.length > 0 && characters > reach.characters))
          return found.reverse();
        found.push(entry);
      }
    }
    return found.reverse();
  }

  async #page(start: number, size: number): Promise<(Batch | undefined)[]> {
    const page = await this.#keyv.getMany<Batch>(Array.from({ length: size }, (_, index) => this.#key(start + index)));
    const damaged = page.findIndex((batch) => batch !== undefined && !batchSchema.safeParse(batch).success);
    if (damaged >= 0) throw new Error(`record ${start + damaged} of its log is damaged`);
    return page;
  }

  #key(n: number): string {
    return `log/${this.#room}/${String(n).padStart(9, '0')}`;
  }
}
