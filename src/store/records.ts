import { hash } from 'node:crypto';
import { Keyv, type KeyvStoreAdapter } from 'keyv';
import type { z } from 'zod';

/** Stands for a record that is there and makes no sense. A store that cannot be reached throws instead. */
export const DAMAGED = Symbol('damaged');

type ReadResult<Value> = Value | undefined | typeof DAMAGED;

/** Reads and writes validated values. A damaged value is reported once, and copied aside before it is replaced. */
export class Records {
  onDamage: (key: string) => void = () => {};
  readonly #keyv: Keyv;
  readonly #damaged = new Map<string, string>();

  constructor(adapter: KeyvStoreAdapter) {
    this.#keyv = new Keyv({
      store: adapter,
      namespace: 'roomful',
      throwOnErrors: true,
      serialize: JSON.stringify,
      // The text is parsed below, where its key is known.
      deserialize: <Value>(text: string) => ({ value: text as Value }),
    });
  }

  /** Reads a value. `schema` only checks: the value comes back as it was stored. */
  async get<Value>(key: string, schema: z.ZodType<Value>): Promise<ReadResult<Value>> {
    return this.#check(key, await this.#keyv.get<string>(key), schema);
  }

  async getMany<Value>(keys: string[], schema: z.ZodType<Value>): Promise<ReadResult<Value>[]> {
    const texts = await this.#keyv.getMany<string>(keys);
    return keys.map((key, index) => this.#check(key, texts[index], schema));
  }

  /** Reads a value that the caller can do without, treating a damaged one as missing. */
  async getUndamaged<Value>(key: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
    const value = await this.get(key, schema);
    return value === DAMAGED ? undefined : value;
  }

  async set(key: string, value: unknown): Promise<void> {
    await this.#saveDamagedCopy(key);
    await this.#keyv.set(key, value);
  }

  async delete(key: string): Promise<void> {
    await this.#saveDamagedCopy(key);
    await this.#keyv.delete(key);
  }

  close(): Promise<void> {
    return this.#keyv.disconnect();
  }

  #check<Value>(key: string, text: string | undefined, schema: z.ZodType<Value>): ReadResult<Value> {
    if (text === undefined) return undefined;
    const value = parseValue(text);
    if (schema.safeParse(value).success) return value as Value;
    if (!this.#damaged.has(key)) this.onDamage(key);
    this.#damaged.set(key, text);
    return DAMAGED;
  }

  async #saveDamagedCopy(key: string): Promise<void> {
    const text = this.#damaged.get(key);
    if (text === undefined) return;
    await this.#keyv.set(`damaged/${key}/${hash('sha256', text).slice(0, 8)}`, text);
    this.#damaged.delete(key);
  }
}

function parseValue(text: string): unknown {
  try {
    return (JSON.parse(text) as { value: unknown }).value;
  } catch {
    return undefined;
  }
}
