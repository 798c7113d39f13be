import type { Clock } from '../base/clock.ts';

/**
 * A chat service's own time, by which it stamps messages. It is read from the `Date` header of each answer and carried on
 * by the monotonic clock, so no step of this machine's clock moves it. It errs only towards the past: by up to a second,
 * and after a sleep by more, until the next answer.
 */
export class PlatformClock {
  /** The lowest `aheadMs` since the oldest post that may have to be looked for. The caller resets it. */
  leastAheadMs = Infinity;
  readonly #clock: Clock;
  /** The service's time when the monotonic clock read 0. */
  #origin: number | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** How far the service is ahead of this machine's wall clock. */
  get aheadMs(): number {
    return this.now() - this.#clock.now();
  }

  /** The service's time, or this machine's until the service has answered. */
  now(): number {
    return this.#origin === undefined ? this.#clock.now() : Math.floor(this.#origin + this.#clock.monotonic());
  }

  /** The earliest that the service's time can have been when this machine's clock read `at`. */
  earliest(at: number): number {
    return at + Math.min(this.leastAheadMs, this.aheadMs);
  }

  sync(dateHeader: string | null): void {
    const date = Date.parse(dateHeader ?? '');
    if (!date) return;
    this.#origin = date - this.#clock.monotonic();
    this.leastAheadMs = Math.min(this.leastAheadMs, this.aheadMs);
  }
}
