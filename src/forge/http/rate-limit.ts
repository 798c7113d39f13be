import { backoff } from '../../base/async.ts';
import type { Clock } from '../../base/clock.ts';

const MINUTE_MS = 60_000;
/** GitHub's window is an hour, so a longer wait comes from a wrong clock. */
const LONGEST_MS = 61 * MINUTE_MS;

/** How long a site wants no requests. GitHub may ban a client that goes on. */
export class RateLimit {
  readonly #clock: Clock;
  #until = 0;
  #refusals = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get waitMs(): number {
    return Math.max(0, Math.ceil(this.#until - this.#clock.monotonic()));
  }

  /** Takes note of an answer, and says whether it is a refusal for a rate limit. */
  note({ status, headers }: Response, reason: string): boolean {
    const asked = this.#retryAfter(headers) ?? this.#untilReset(headers);
    const refused = status === 429 || (status === 403 && (asked !== undefined || /rate limit|abuse/i.test(reason)));
    const ms = asked ?? (refused ? backoff(this.#refusals, MINUTE_MS, 16 * MINUTE_MS) : undefined);
    if (ms !== undefined) this.#until = this.#clock.monotonic() + Math.min(Math.max(ms, 1000), LONGEST_MS);
    // Reads go on passing while writes are limited, so only a quiet hour ends the backing off.
    if (refused) this.#refusals++;
    else if (this.#clock.monotonic() > this.#until + LONGEST_MS) this.#refusals = 0;
    return refused;
  }

  #retryAfter(headers: Headers): number | undefined {
    const value = headers.get('retry-after') ?? '';
    const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - this.#siteTime(headers);
    return Number.isNaN(ms) ? undefined : ms;
  }

  #untilReset(headers: Headers): number | undefined {
    const reset = Number(headers.get('x-ratelimit-reset'));
    return headers.get('x-ratelimit-remaining') === '0' && reset ? reset * 1000 - this.#siteTime(headers) : undefined;
  }

  /** The times in an answer are by the site's clock, which may differ from this host's. */
  #siteTime(headers: Headers): number {
    return Date.parse(headers.get('date') ?? '') || this.#clock.now();
  }
}
