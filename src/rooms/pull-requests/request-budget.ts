import type { Clock } from '../../base/clock.ts';
import type { RequestCounts } from '../../forge/forge.ts';

const HOUR = 3_600_000;
/** What a poll usually takes. */
const POLL_REQUESTS = 6;

const LIMITS: Record<keyof RequestCounts, { perHour: number; burst: number }> = {
  // With what one poll can overdraw, this stays under 1,000 in any hour, which is a fifth of GitHub's limit.
  charged: { perHour: 650, burst: 300 },
  // Two a second spares a small Gitea. GitHub allows 900 reads in a minute, and this makes at most 420.
  all: { perHour: 7200, burst: 300 },
};
const KINDS = ['charged', 'all'] as const;

/** Says when a site can be polled again. It reads the site's own counts, so requests that are no polls spend it too. */
export class RequestBudget {
  readonly #counts: Readonly<RequestCounts>;
  readonly #clock: Clock;
  readonly #left: RequestCounts = { charged: LIMITS.charged.burst, all: LIMITS.all.burst };
  #last: RequestCounts & { at: number };

  constructor(counts: Readonly<RequestCounts>, clock: Clock) {
    this.#counts = counts;
    this.#clock = clock;
    this.#last = { ...counts, at: clock.monotonic() };
  }

  /** The monotonic time from which there is enough for one poll. */
  paidAt(): number {
    const at = this.#clock.monotonic();
    const waits = KINDS.map((kind) => {
      const { perHour, burst } = LIMITS[kind];
      const earned = ((at - this.#last.at) * perHour) / HOUR;
      this.#left[kind] = Math.min(burst, this.#left[kind] + earned) - (this.#counts[kind] - this.#last[kind]);
      return ((POLL_REQUESTS - this.#left[kind]) * HOUR) / perHour;
    });
    this.#last = { ...this.#counts, at };
    const wait = Math.max(...waits);
    return wait > 0 ? at + wait : -Infinity;
  }
}
