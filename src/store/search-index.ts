import { z } from 'zod';
import { Lanes } from '../base/lanes.ts';
import type { Records } from './records.ts';

/** Raise this whenever an entry's words are chosen or folded differently: older entries are then made again. */
const SHAPE = 1;

const entrySchema = z.object({
  /** How many batches of the log it was made from. */
  length: z.int(),
  place: z.object({ platform: z.string(), channel: z.string(), thread: z.string().optional() }),
  settings: z.object({ workspace: z.string().optional(), restricted: z.boolean().optional() }),
  activeAt: z.number(),
  /** `@ID` for each of its people, folded. Discord gives a mention as that where it gives no name. */
  mentions: z.array(z.string()),
  /** Tells which secrets `words` was masked with. */
  masked: z.string(),
  /** Each folded word of the room once, with spaces between them. */
  words: z.string(),
});
const storedSchema = z.union([
  entrySchema.extend({ shape: z.literal(SHAPE) }),
  z.object({ shape: z.int().refine((shape) => shape !== SHAPE) }),
]);
const anyRecord = z.object({});

/** All that a search needs of a room that it does not show. */
export type SearchEntry = z.infer<typeof entrySchema>;

/** One entry for each room, which only saves reading its log. An entry counts for as long as the log has not grown. */
export class SearchIndex {
  readonly #records: Records;
  readonly #batchKey: (room: string, n: number) => string;
  readonly #locks = new Lanes();

  constructor(records: Records, batchKey: (room: string, n: number) => string) {
    this.#records = records;
    this.#batchKey = batchKey;
  }

  /** Each room's entry, or `undefined` where that is missing, damaged or behind its log. */
  async current(rooms: string[]): Promise<(SearchEntry | undefined)[]> {
    const entries = (await this.#records.getMany(rooms.map(keyOf), storedSchema)).map(asEntry);
    const nextKeys = rooms.map((room, index) => this.#batchKey(room, (entries[index]?.length ?? 0) + 1));
    const next = await this.#records.getMany(nextKeys, anyRecord);
    return entries.map((entry, index) => (next[index] === undefined ? entry : undefined));
  }

  /** Whether the room has an entry, even one that is behind. */
  async has(room: string): Promise<boolean> {
    return asEntry(await this.#records.get(keyOf(room), storedSchema)) !== undefined;
  }

  /** Stores an entry, unless the log has grown or been removed since it was read: it might then hold deleted text. */
  save(room: string, entry: SearchEntry): Promise<void> {
    return this.#locks.run(room, async () => {
      const keys = [this.#batchKey(room, entry.length), this.#batchKey(room, entry.length + 1), `removed/${room}`];
      const [last, next, removal] = await this.#records.getMany(keys, anyRecord);
      if (last && !next && !removal) await this.#records.set(keyOf(room), { shape: SHAPE, ...entry });
    });
  }

  /** Deletes the room's entry, then runs a `write` that takes text out of the room. No entry is saved in between. */
  deleteBefore(room: string, write: () => Promise<void>): Promise<void> {
    return this.#locks.run(room, async () => {
      await this.#records.delete(keyOf(room));
      await write();
    });
  }
}

function keyOf(room: string): string {
  return `search/${room}`;
}

function asEntry(stored: z.infer<typeof storedSchema> | symbol | undefined): SearchEntry | undefined {
  return typeof stored === 'object' && stored.shape === SHAPE ? (stored as SearchEntry) : undefined;
}
