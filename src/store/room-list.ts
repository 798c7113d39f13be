import { z } from 'zod';
import { Lanes } from '../base/lanes.ts';
import { DAMAGED, type Records } from './records.ts';

const PAGE = 64;

/** Removed rooms leave gaps. All numbers below `first` are gaps, and none above `last` is. */
const gapsSchema = z.object({ first: z.int(), last: z.int() });

interface RoomListEntry {
  n: number;
  id: string | typeof DAMAGED;
}

/** The numbered list of all rooms, since Keyv cannot list keys. */
export class RoomList {
  readonly #records: Records;
  readonly #updates = new Lanes();

  constructor(records: Records) {
    this.#records = records;
  }

  add(room: string): Promise<void> {
    return this.#updates.run('rooms', async () => {
      const count = (await this.count()) + 1;
      await this.#records.set(`rooms/${count}`, room);
      await this.#records.set('rooms', count);
    });
  }

  /** How many rooms there have ever been. */
  async count(): Promise<number> {
    const count = await this.#records.get('rooms', z.int().min(0));
    if (count !== DAMAGED) return count ?? 0;
    let { last } = await this.#gaps();
    while ((await this.#records.get(`rooms/${last + 1}`, z.string())) !== undefined) last++;
    return last;
  }

  async *newestFirst(before = Infinity): AsyncGenerator<RoomListEntry> {
    const { first } = await this.#gaps();
    for (let end = Math.min(await this.count(), before - 1); end >= first; end -= PAGE)
      yield* (await this.#page(Math.max(first, end - PAGE + 1), end)).reverse();
  }

  async *oldestFirst(): AsyncGenerator<RoomListEntry> {
    const count = await this.count();
    for (let start = (await this.#gaps()).first; start <= count; start += PAGE)
      yield* await this.#page(start, Math.min(count, start + PAGE - 1));
  }

  /** Removes the `n`th room. Calls must not overlap. */
  async remove(n: number): Promise<void> {
    const gaps = await this.#gaps();
    if (n > gaps.last) await this.#records.set('gaps', { ...gaps, last: n });
    await this.#records.delete(`rooms/${n}`);
  }

  /** Lets readers skip the gaps at the start. */
  async trim(): Promise<void> {
    const gaps = await this.#gaps();
    const oldest = await this.oldestFirst().next();
    const first = oldest.done ? gaps.last + 1 : oldest.value.n;
    if (first !== gaps.first) await this.#records.set('gaps', { ...gaps, first });
  }

  async #gaps(): Promise<z.infer<typeof gapsSchema>> {
    return (await this.#records.getUndamaged('gaps', gapsSchema)) ?? { first: 1, last: 0 };
  }

  async #page(start: number, end: number): Promise<RoomListEntry[]> {
    const keys = Array.from({ length: end - start + 1 }, (_, index) => `rooms/${start + index}`);
    const ids = await this.#records.getMany(keys, z.string());
    return ids.flatMap((id, index) => (id === undefined ? [] : [{ n: start + index, id }]));
  }
}
