import { hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { Batch } from '../router/events.ts';
import { applyBatch } from '../router/evolve.ts';
import { Redaction } from '../router/messages/redaction.ts';
import type { Entry, RoomState } from '../router/state.ts';
import type { PromptRange } from '../router/text/prompt.ts';
import { DAMAGED, type Records } from './records.ts';
import type { SearchIndex } from './search-index.ts';

/** Raise this whenever `RoomState` changes shape: older snapshots are then ignored and rebuilt from the log. */
const SNAPSHOT_SHAPE = 9;
const SNAPSHOT_EVERY = 200;
const PAGE = 16;

const batchSchema = z.object({
  at: z.number(),
  cause: z.string().optional(),
  events: z.array(z.object({ type: z.string() })).min(1),
}) as z.ZodType as z.ZodType<Batch>;

/** `sum` is a hash of the rest: nothing else would notice a snapshot that is wrong and well formed. */
const snapshotSchema = z
  .object({ shape: z.int(), length: z.int(), state: z.custom<RoomState>(), sum: z.string().optional() })
  .refine(({ shape, length, state, sum }) => shape !== SNAPSHOT_SHAPE || sum === checksumOf(length, state));

/** The record of a room that is being removed: how many batches it had, and its state, which locates its files. */
const removalSchema = z.object({
  length: z.int(),
  state: z.custom<RoomState>((state) => typeof state === 'object').optional(),
});
export type RoomRemoval = z.infer<typeof removalSchema>;

/** A room's log cannot be read. Unlike an unreachable store, this is permanent. */
export class LogDamaged extends Error {}

/** One room's numbered batches of events. They are the truth; a snapshot only saves time. */
export class RoomLog {
  readonly #records: Records;
  readonly #room: string;
  readonly #searchIndex: SearchIndex;
  #length = 0;
  #snapshotAt = 0;

  constructor(records: Records, room: string, searchIndex: SearchIndex) {
    this.#records = records;
    this.#room = room;
    this.#searchIndex = searchIndex;
  }

  /** The number that the next batch will get. Valid after `load`. */
  get next(): number {
    return this.#length + 1;
  }

  /** Replays the log. Returns undefined for a room that is unwritten or removed, and throws if it is damaged. */
  async load(): Promise<RoomState | undefined> {
    if (await this.removal()) return undefined;
    const snapshot = await this.#records.getUndamaged(`snapshot/${this.#room}`, snapshotSchema);
    let state = snapshot?.shape === SNAPSHOT_SHAPE ? snapshot.state : undefined;
    this.#snapshotAt = this.#length = state && snapshot ? snapshot.length : 0;
    for await (const batch of this.#from(this.next)) {
      state = applyBatch(state, batch);
      this.#length++;
    }
    return state;
  }

  async append(batch: Batch): Promise<void> {
    const write = (): Promise<void> => this.#records.set(this.#key(this.next), batch);
    try {
      await (takesTextOut(batch) ? this.#searchIndex.deleteBefore(this.#room, write) : write());
    } catch (error) {
      // The write may have landed although it was reported as failed.
      const stored = await this.batch(this.next).catch(() => undefined);
      if (JSON.stringify(stored) !== JSON.stringify(batch)) throw error;
    }
    this.#length++;
  }

  /** Saves the `state` after the last batch, if enough has happened, or if the room is over and so is only listed. */
  async snapshot(state: RoomState): Promise<void> {
    const over = !state.open && state.outbox.length === 0;
    if (!over && this.#length - this.#snapshotAt < SNAPSHOT_EVERY) return;
    const length = this.#length;
    this.#snapshotAt = length;
    const sum = checksumOf(length, state);
    await this.#records.set(`snapshot/${this.#room}`, { shape: SNAPSHOT_SHAPE, length, state, sum });
  }

  async batch(n: number): Promise<Batch | undefined> {
    return (await this.#page(n, 1))[0];
  }

  /** Whether batch `n` was written for this cause. A damaged one most likely was. */
  async hasCause(n: number, cause: string): Promise<boolean> {
    const batch = await this.#records.get(this.#key(n), batchSchema);
    return batch === DAMAGED || batch?.cause === cause;
  }

  async *batches(from = 1): AsyncGenerator<Batch> {
    if (!(await this.removal())) yield* this.#from(from);
  }

  /** Rewrites the log without a deleted entry, and returns the state that results. After a crash, call it again. */
  async redact(entry: number): Promise<RoomState | undefined> {
    const redaction = new Redaction(entry);
    const changed: [number, Batch][] = [];
    let n = 0;
    for await (const batch of this.#from(1)) {
      if (++n % PAGE === 0) await setImmediate();
      const redacted = redaction.of(batch);
      if (redacted) changed.push([n, redacted]);
    }
    for (const [at, batch] of changed.reverse()) await this.#records.set(this.#key(at), batch);
    await this.#records.delete(`snapshot/${this.#room}`);
    this.#snapshotAt = 0;
    // Loading this instance would show a shorter log to whoever is reading it.
    return new RoomLog(this.#records, this.#room, this.#searchIndex).load();
  }

  /** Marks the room as removed, however much of it is still stored. Call it after `load`. */
  async markRemoved(state: RoomState | undefined): Promise<RoomRemoval> {
    const removal = { length: this.#length, state };
    await this.#searchIndex.deleteBefore(this.#room, () => this.#records.set(`removed/${this.#room}`, removal));
    return removal;
  }

  /** Reads the removal record, which exists from `markRemoved` until the end of `erase`. */
  async removal(): Promise<RoomRemoval | undefined> {
    const removal = await this.#records.get(`removed/${this.#room}`, removalSchema);
    if (removal === DAMAGED) throw new Error('the record of its removal is damaged');
    return removal;
  }

  /** Deletes the log. `forget` is called with each batch's cause before the batch goes. */
  async erase(forget: (cause: string) => Promise<void>, signal: AbortSignal): Promise<void> {
    const length = (await this.removal())?.length ?? 0;
    for (let n = 1; n <= length; n++) {
      await setImmediate(undefined, { signal });
      const cause = (await this.#records.getUndamaged(this.#key(n), batchSchema))?.cause;
      if (cause !== undefined) await forget(cause);
      await this.#records.delete(this.#key(n));
    }
    await this.#records.delete(`snapshot/${this.#room}`);
    await this.#records.delete(`removed/${this.#room}`);
  }

  async *#from(from: number): AsyncGenerator<Batch> {
    for (let start = from; ; start += PAGE) {
      const page = await this.#page(start, PAGE);
      const end = page.indexOf(undefined);
      if (end >= 0 && page.slice(end).some(Boolean))
        throw new LogDamaged(`record ${start + end} of its log is missing`);
      yield* page.filter((batch) => batch !== undefined);
      if (end >= 0) return;
    }
  }

  /** Reads the entries in a range, backwards from the end, so that the cost does not grow with the room's age. */
  async entries(upTo: number, range: PromptRange): Promise<Entry[]> {
    const found: Entry[] = [];
    const changes = new Map<number, Partial<Entry> | 'deleted'>();
    let characters = 0;
    for (let end = this.#length; end > 0; end -= PAGE) {
      const page = await this.#page(Math.max(1, end - PAGE + 1), Math.min(end, PAGE));
      for (const event of page.flatMap((batch) => batch?.events ?? []).reverse()) {
        if (event.type === 'amended') {
          const later = changes.get(event.entry);
          if (event.change === 'deleted') changes.set(event.entry, 'deleted');
          else if (later !== 'deleted') changes.set(event.entry, { ...event.change, ...later });
        }
        if (event.type !== 'said' || event.entry.n > upTo) continue;
        if (event.entry.n <= range.after) return found.reverse();
        const change = changes.get(event.entry.n);
        if (change === 'deleted') continue;
        const entry = { ...event.entry, ...change };
        characters += entry.text.length;
        // The newest entry is always kept, however long.
        if (found.length >= range.entries || (found.length > 0 && characters > range.characters))
          return found.reverse();
        found.push(entry);
      }
    }
    return found.reverse();
  }

  async #page(start: number, size: number): Promise<(Batch | undefined)[]> {
    const keys = Array.from({ length: size }, (_, index) => this.#key(start + index));
    return (await this.#records.getMany(keys, batchSchema)).map((batch, index) => {
      if (batch === DAMAGED) throw new LogDamaged(`record ${start + index} of its log is damaged`);
      return batch;
    });
  }

  #key(n: number): string {
    return batchKey(this.#room, n);
  }
}

export function batchKey(room: string, n: number): string {
  return `log/${room}/${String(n).padStart(9, '0')}`;
}

function takesTextOut({ events }: Batch): boolean {
  return events.some((event) => event.type === 'amended' && (event.change === 'deleted' || !event.change.files));
}

function checksumOf(length: number, state: RoomState): string {
  return hash('sha256', JSON.stringify([length, state]), 'base64url').slice(0, 16);
}
