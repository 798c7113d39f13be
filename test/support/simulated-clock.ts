const SHORT_MS = 1000;

/** A clock that stands still while work is under way, and then jumps to its next timer. */
export class SimulatedClock {
  readonly #start = Date.now();
  readonly #timers = new Set<{ due: number; ms: number; run: () => void }>();
  #passed = 0;
  #onShortTimer = () => {};

  now = () => this.#start + this.#passed;
  monotonic = () => this.#passed;

  after = (ms: number, run: () => void) => {
    const timer = { due: this.#passed + Math.max(0, ms), ms, run };
    this.#timers.add(timer);
    if (ms <= SHORT_MS) this.#onShortTimer();
    return () => void this.#timers.delete(timer);
  };

  /** Lets `ms` pass. `idle` resolves when no work is under way. Work may itself wait for up to a second. */
  async pass(ms: number, idle: () => Promise<void>) {
    const end = this.#passed + ms;
    const hasShortTimer = () => [...this.#timers].some((timer) => timer.ms <= SHORT_MS);
    for (;;) {
      if (!hasShortTimer())
        await Promise.race([idle(), new Promise<void>((resolve) => (this.#onShortTimer = resolve))]);
      const [next] = [...this.#timers].sort((a, b) => a.due - b.due);
      if (!next || next.due > end) break;
      this.#timers.delete(next);
      this.#passed = next.due;
      next.run();
    }
    this.#passed = end;
  }
}
