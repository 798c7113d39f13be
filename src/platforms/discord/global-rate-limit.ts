import { type Clock, sleep } from '../../base/clock.ts';
import { Lanes } from '../../base/lanes.ts';
import { LIMITS } from './limits.ts';

const SECOND = 1000;
const POLL_MS = 20;

/**
 * Keeps to Discord's overall limit. The SDK counts in fixed seconds, and lets twice as many through where two meet.
 * Here a request counts until a second after its answer, because there is no telling when it arrived.
 */
export class GlobalRateLimit {
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #queue = new Lanes();
  #unanswered = 0;
  #answeredAt: number[] = [];

  constructor(clock: Clock, signal: AbortSignal) {
    this.#clock = clock;
    this.#signal = signal;
  }

  async run<Answer>(send: () => Promise<Answer>): Promise<Answer> {
    await this.#queue.run('all', async () => {
      while (this.#spent() >= LIMITS.requestsPerSecond) {
        await sleep(this.#clock, POLL_MS);
        this.#signal.throwIfAborted();
      }
      this.#unanswered++;
    });
    try {
      return await send();
    } finally {
      this.#unanswered--;
      this.#answeredAt.push(this.#clock.monotonic());
    }
  }

  #spent(): number {
    this.#answeredAt = this.#answeredAt.filter((at) => at >= this.#clock.monotonic() - SECOND);
    return this.#unanswered + this.#answeredAt.length;
  }
}
