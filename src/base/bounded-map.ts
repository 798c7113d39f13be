/** A map of limited size, which drops the entry that was set longest ago. */
export class BoundedMap<Value> extends Map<string, Value> {
  readonly #maxSize: number;

  constructor(maxSize: number) {
    super();
    this.#maxSize = maxSize;
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    const [oldest] = this.keys();
    if (this.size >= this.#maxSize && oldest !== undefined) this.delete(oldest);
    return super.set(key, value);
  }
}
