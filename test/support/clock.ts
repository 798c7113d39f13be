/** Real time that a test can also push forward, so child processes and sockets keep working beside it. */
export class TestClock {
  #offset = 0;
  #stepped = 0;
  #timers = new Set<{ due: number; run: () => void; handle?: NodeJS.Timeout }>();

  now = () => Date.now() + this.#offset + this.#stepped;
  monotonic = () => performance.now() + this.#offset;

  after = (ms: number, run: () => void) => {
    const timer = { due: this.monotonic() + ms, run, handle: undefined };
    this.#timers.add(timer);
    this.#arm(timer);
    return () => {
      clearTimeout(timer.handle);
      this.#timers.delete(timer);
    };
  };

  advance(ms: number) {
    this.#offset += ms;
    for (const timer of [...this.#timers].sort((a, b) => a.due - b.due)) this.#arm(timer);
  }

  /** Moves the wall clock alone, as when it is set, or the machine wakes from sleep. */
  step(ms: number) {
    this.#stepped += ms;
  }

  get pending() {
    return this.#timers.size;
  }

  #arm(timer) {
    clearTimeout(timer.handle);
    timer.handle = setTimeout(
      () => {
        this.#timers.delete(timer);
        timer.run();
      },
      Math.min(Math.max(0, timer.due - this.monotonic()), 2 ** 31 - 1),
    );
  }
}
