/** Real time that a test can also push forward, so child processes and sockets keep working beside it. */
export class TestClock {
  #offset = 0;
  #stepped = 0;
  #slept = 0;
  #timers = new Set<{ due: number; run: () => void; handle?: NodeJS.Timeout }>();

  now = () => Date.now() + this.#offset + this.#slept + this.#stepped;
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

  /** The clock of the rest of the world, for the fake platforms. It takes no step, and goes on during a sleep. */
  readonly outside = { now: () => this.now() - this.#stepped, monotonic: this.monotonic, after: this.after };

  advance(ms: number) {
    this.#offset += ms;
    for (const timer of [...this.#timers].sort((a, b) => a.due - b.due)) this.#arm(timer);
  }

  /** Moves the wall clock alone, as when it is set. */
  step(ms: number) {
    this.#stepped += ms;
  }

  /** A sleep on Linux, where timers stand still. One that they count, as on macOS, is `advance`. */
  sleep(ms: number) {
    this.#slept += ms;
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
