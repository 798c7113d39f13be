import { z } from 'zod';
import type { Records } from './records.ts';

const PAGE = 32;

const keysSchema = z.array(z.string());
const headSchema = z.object({
  /** The full pages that are left: `from` and up, below `to`. */
  from: z.int(),
  to: z.int(),
  keys: keysSchema,
  /** The pages below `to` were there at this time. */
  mark: z.object({ at: z.number(), to: z.int() }).optional(),
});
type Head = z.infer<typeof headSchema>;

type Drop = (key: string) => Promise<void>;

/** A stored list of keys to delete one day, since Keyv cannot list keys. Calls must not overlap. */
export class KeyList {
  readonly #records: Records;
  readonly #name: string;

  constructor(records: Records, name: string) {
    this.#records = records;
    this.#name = name;
  }

  async add(key: string): Promise<void> {
    let head = await this.#head();
    if (head.keys.includes(key)) return;
    if (head.keys.length >= PAGE) head = await this.#startNewPage(head);
    await this.#records.set(this.#name, { ...head, keys: [...head.keys, key] });
  }

  /** Drops every key, and then the list itself. */
  async clear(drop: Drop): Promise<void> {
    const { from, to, keys } = await this.#head();
    for (let page = from; page < to; page++) await this.#dropPage(page, drop);
    for (const key of keys) await drop(key);
    await this.#records.delete(this.#name);
  }

  /** Drops one page of keys that were marked before `cutoff`, and returns true. Once none is left, marks the rest. */
  async expire(cutoff: number, now: number, drop: Drop): Promise<boolean> {
    const head = await this.#head();
    const { from, mark } = head;
    // A mark from a clock that has since been set back is made again.
    if (mark && from < mark.to && mark.at <= now) {
      if (mark.at >= cutoff) return false;
      await this.#dropPage(from, drop);
      await this.#records.set(this.#name, { ...head, from: from + 1 });
      return true;
    }
    const next = head.keys.length > 0 ? await this.#startNewPage(head) : head;
    if (from < next.to) await this.#records.set(this.#name, { ...next, mark: { at: now, to: next.to } });
    return false;
  }

  async #head(): Promise<Head> {
    return (await this.#records.getUndamaged(this.#name, headSchema)) ?? { from: 0, to: 0, keys: [] };
  }

  async #startNewPage(head: Head): Promise<Head> {
    await this.#records.set(`${this.#name}/${head.to}`, head.keys);
    return { ...head, to: head.to + 1, keys: [] };
  }

  async #dropPage(page: number, drop: Drop): Promise<void> {
    const name = `${this.#name}/${page}`;
    for (const key of (await this.#records.getUndamaged(name, keysSchema)) ?? []) await drop(key);
    await this.#records.delete(name);
  }
}
