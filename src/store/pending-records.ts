import { z } from 'zod';
import { Lanes } from '../base/lanes.ts';
import type { Place } from '../router/model/chat.ts';
import type { Records } from './records.ts';

const indexSchema = z.array(z.object({ ref: z.number(), channel: z.string() }));
type Index = z.infer<typeof indexSchema>;

/** Requests that wait for a click before any room has them, by platform and number. */
export class PendingRecords {
  readonly #records: Records;
  readonly #expireOneDay: (key: string) => Promise<void>;
  readonly #updates = new Lanes();

  /** `expireOneDay` hands a key to retention. */
  constructor(records: Records, expireOneDay: (key: string) => Promise<void>) {
    this.#records = records;
    this.#expireOneDay = expireOneDay;
  }

  async channels(platform: string): Promise<string[]> {
    return [...new Set((await this.#index(platform)).map(({ channel }) => channel))];
  }

  /** The channel's records, oldest first. One that has expired or is damaged is forgotten. */
  async in<Value>(place: Place, schema: z.ZodType<Value>): Promise<Value[]> {
    const found: Value[] = [];
    for (const { ref, channel } of await this.#index(place.platform)) {
      if (channel !== place.channel) continue;
      const value = await this.#records.getUndamaged(keyOf(place, ref), schema);
      if (value) found.push(value);
      else await this.delete(place, ref);
    }
    return found;
  }

  /** Stores a new record. Its number is `now` or more, so that an old button cannot lead to a later request. */
  add<Value>(place: Place, now: number, make: (ref: number) => Value): Promise<Value> {
    const { platform, channel } = place;
    return this.#updates.run(platform, async () => {
      const index = await this.#index(platform);
      const ref = Math.max(Math.floor(now), (index.at(-1)?.ref ?? 0) + 1);
      const value = make(ref);
      await this.#expireOneDay(keyOf(place, ref));
      await this.#records.set(`pending/${platform}`, [...index, { ref, channel }]);
      await this.set(place, ref, value);
      return value;
    });
  }

  set(place: Place, ref: number, value: unknown): Promise<void> {
    return this.#records.set(keyOf(place, ref), value);
  }

  delete(place: Place, ref: number): Promise<void> {
    return this.#updates.run(place.platform, async () => {
      await this.#records.delete(keyOf(place, ref));
      const others = (await this.#index(place.platform)).filter((each) => each.ref !== ref);
      const key = `pending/${place.platform}`;
      await (others.length > 0 ? this.#records.set(key, others) : this.#records.delete(key));
    });
  }

  async #index(platform: string): Promise<Index> {
    return (await this.#records.getUndamaged(`pending/${platform}`, indexSchema)) ?? [];
  }
}

function keyOf({ platform }: Place, ref: number): string {
  return `pending/${platform}/${ref}`;
}
