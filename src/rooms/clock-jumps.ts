import type { RetentionSweep } from '../store/store.ts';
import type { Services } from './services.ts';

/** A jump of up to this, or up to the retention if that is shorter, is taken for a sleep or a stop. */
const MAX_PLAUSIBLE_MS = 7 * 24 * 60 * 60_000;

/**
 * Keeps a wrong clock from making rooms look old. A long jump ahead that neither the monotonic clock nor a platform's
 * confirms does not count towards a room's age. It is remembered for one retention, when every earlier room is old anyway.
 */
export class ClockJumps {
  readonly #services: Services;
  /** The monotonic time of the stored sweep, if that was in this run. */
  #sweptAt: number | undefined;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Stores the time, so that the first sweep has something to compare with. */
  async begin(): Promise<void> {
    const { store, clock } = this.#services;
    const at = clock.now();
    const monotonic = clock.monotonic();
    if (await store.lastSweep()) return;
    await store.setLastSweep({ at, jumps: [] });
    this.#sweptAt = monotonic;
  }

  /** The time that the wall clock has gained by jumps. `theirs` is the latest time that a platform has reported. */
  async doubtedMs(retentionMs: number, theirs: number | undefined): Promise<number> {
    const { store, clock } = this.#services;
    const [at, monotonic] = [clock.now(), clock.monotonic()];
    const last: RetentionSweep = (await store.lastSweep()) ?? { at, jumps: [] };
    const byMonotonic = monotonic - (this.#sweptAt ?? monotonic);
    const byPlatform = theirs === undefined ? 0 : theirs - (last.theirs ?? last.at);
    const ms = at - last.at - Math.max(byMonotonic, byPlatform);
    // A jump that now lies in the future has been corrected.
    const jumps = last.jumps.filter((jump) => jump.at > at - retentionMs && jump.at - jump.ms / 2 <= at);
    if (ms > Math.min(retentionMs, MAX_PLAUSIBLE_MS)) jumps.push({ at, ms });
    await store.setLastSweep({ at, theirs, jumps });
    this.#sweptAt = monotonic;
    return jumps.reduce((sum, jump) => sum + jump.ms, 0);
  }
}
