/** Limits how many turns run at once. Slots are given out in order of asking. */
export class TurnSlots {
  #limit: number;
  readonly #held = new Set<string>();
  readonly #waiting = new Map<string, { first: boolean; wakes: (() => void)[] }>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  holds(id: string): boolean {
    return this.#held.has(id);
  }

  /** Resolves when `id` has a slot, or has been freed. With `first`, it goes before all who did not ask for that. */
  take(id: string, first = false): Promise<void> {
    if (this.#held.has(id)) return Promise.resolve();
    return new Promise((resolve) => {
      this.#waiting.set(id, { first, wakes: [...(this.#waiting.get(id)?.wakes ?? []), resolve] });
      this.#admit();
    });
  }

  /** Changes the limit. No turn loses a slot that it holds. */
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
    for (const [id] of [...this.#waiting].sort(([, a], [, b]) => Number(b.first) - Number(a.first))) {
      if (this.#held.size >= this.#limit) return;
      this.#held.add(id);
      this.#wake(id);
    }
  }

  #wake(id: string): void {
    for (const resolve of this.#waiting.get(id)?.wakes ?? []) resolve();
    this.#waiting.delete(id);
  }
}
