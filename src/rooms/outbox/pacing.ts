import { type Clock, sleep } from '../../base/clock.ts';
import type { Rate } from '../../platforms/platform.ts';

/** A token bucket that serves callers in order. With no rate, only `pause` holds anyone back. */
export class Pacer {
  readonly #clock: Clock;
  readonly #rate: Rate;
  /** When the bucket will be full again. */
  #fullAt = -Infinity;
  #pausedUntil = 0;

  constructor(clock: Clock, rate: Rate = { everyMs: 0, burst: 1 }) {
    this.#clock = clock;
    this.#rate = rate;
  }

  get idle(): boolean {
    return Math.max(this.#fullAt, this.#pausedUntil) <= this.#clock.monotonic();
  }

  /** Whether a caller would have to wait now. */
  get behind(): boolean {
    return this.#waitFor(1) > 0;
  }

  /** Resolves to how long the rate held the caller back. */
  async take(signal: AbortSignal): Promise<number> {
    const wait = this.#waitFor(1);
    this.#spend();
    if (wait > 0) await sleep(this.#clock, wait, signal);
    const paused = this.#pausedUntil - this.#clock.monotonic();
    if (paused > 0) await sleep(this.#clock, paused, signal);
    return Math.max(0, wait);
  }

  /** For what can be dropped: takes a token only if that leaves half the burst for what cannot. */
  takeSpare(): boolean {
    if (this.#waitFor(1 + Math.floor(this.#rate.burst / 2)) > 0 || this.#pausedUntil > this.#clock.monotonic())
      return false;
    this.#spend();
    return true;
  }

  /** Counts the bucket as having been empty at that monotonic time. */
  emptyAt(time: number): void {
    this.#fullAt = Math.max(this.#fullAt, time + this.#rate.burst * this.#rate.everyMs);
  }

  /** The platform has said how long to wait. */
  pause(ms: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, this.#clock.monotonic() + ms);
  }

  #waitFor(tokens: number): number {
    return this.#fullAt - (this.#rate.burst - tokens) * this.#rate.everyMs - this.#clock.monotonic();
  }

  #spend(): void {
    this.#fullAt = Math.max(this.#fullAt, this.#clock.monotonic()) + this.#rate.everyMs;
  }
}
