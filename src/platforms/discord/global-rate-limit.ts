import { type Clock, sleep } from '../../base/clock.ts';
import { Lanes } from '../../base/lanes.ts';
import { LIMITS } from './limits.ts';

const SECOND = 1000;
const POLL_MS = 20;

/**
 * Makes a `fetch` that keeps to Discord's global rate limit. The SDK counts in fixed seconds, and lets twice as many
 * through where two meet. Here a request counts until a second after its response, as there is no telling when it arrived.
 */
export function rateLimitedFetch(send: typeof fetch, clock: Clock, signal: AbortSignal): typeof fetch {
  const queue = new Lanes();
  let inFlight = 0;
  let finishedAt: number[] = [];

  function used(): number {
    finishedAt = finishedAt.filter((at) => at >= clock.monotonic() - SECOND);
    return inFlight + finishedAt.length;
  }

  return async (url, request) => {
    await queue.run('all', async () => {
      while (used() >= LIMITS.requestsPerSecond) {
        await sleep(clock, POLL_MS);
        signal.throwIfAborted();
      }
      inFlight++;
    });
    return send(url, request).finally(() => {
      inFlight--;
      finishedAt.push(clock.monotonic());
    });
  };
}
