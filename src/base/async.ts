/** Work that nobody awaits where it starts, and that a shutdown can wait for. */
export class BackgroundWork {
  readonly #running = new Set<Promise<unknown>>();
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  add(work: Promise<unknown>): void {
    const tracked = work.catch(this.#onError).finally(() => this.#running.delete(tracked));
    this.#running.add(tracked);
  }

  /** Resolves when all work has ended, also work that was added meanwhile. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}

/** The wait before a retry, which starts at `firstMs` and doubles with each earlier retry. */
export function backoff(retries: number, firstMs: number, maxMs = Infinity): number {
  return Math.min(firstMs * 2 ** retries, maxMs);
}
