/** A limited number of places, given out in order of asking. */
export class Slots {
  #limit: number;
  readonly #held = new Set<string>();
  readonly #waiting = new Map<string, (() => void)[]>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Resolves when `id` has a place, or has been freed. */
  take(id: string): Promise<void> {
    if (this.#held.has(id)) return Promise.resolve();
    return new Promise((resolve) => {
      this.#waiting.set(id, [...(this.#waiting.get(id) ?? []), resolve]);
      this.#admit();
    });
  }

  /** Nobody loses a place that is already held. */
  resize(limit: number): void {
    this.#limit = limit;
    this.#admit();
  }

  free(id: string): void {
    this.#held.delete(id);
    this.#wake(id);
    this.#admit();
  }

  freeAll(): void {
    for (const id of this.#waiting.keys()) this.#wake(id);
    this.#held.clear();
  }

  #admit(): void {
    for (const id of this.#waiting.keys()) {
      if (this.#held.size >= this.#limit) return;
      this.#held.add(id);
      this.#wake(id);
    }
  }

  #wake(id: string): void {
    for (const resolve of this.#waiting.get(id) ?? []) resolve();
    this.#waiting.delete(id);
  }
}
