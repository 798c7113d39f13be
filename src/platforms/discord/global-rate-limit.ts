import { type Clock, sleep } from '../../base/clock.ts';
import { Lanes } from '../../base/lanes.ts';
import { LIMITS } from './limits.ts';

const SECOND = 1000;
const POLL_MS = 20;

/**
 * Enforces Discord's global rate limit. The SDK counts in fixed seconds, and lets twice as many through where two meet.
 * Here a request counts until a second after its response, because there is no telling when it arrived.
 */
export class GlobalRateLimit {
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #queue = new Lanes();
  #inFlight = 0;
  #finishedAt: number[] = [];

  constructor(clock: Clock, signal: AbortSignal) {
    this.#clock = clock;
    this.#signal = signal;
  }

  async run<Result>(send: () => Promise<Result>): Promise<Result> {
    await this.#queue.run('all', async () => {
      while (this.#used() >= LIMITS.requestsPerSecond) {
        await sleep(this.#clock, POLL_MS);
        this.#signal.throwIfAborted();
      }
      this.#inFlight++;
    });
    try {
      return await send();
    } finally {
      this.#inFlight--;
      this.#finishedAt.push(this.#clock.monotonic());
    }
  }

  #used(): number {
    this.#finishedAt = this.#finishedAt.filter((at) => at >= this.#clock.monotonic() - SECOND);
    return this.#inFlight + this.#finishedAt.length;
  }
}
