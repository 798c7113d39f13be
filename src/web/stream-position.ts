/** A record may be stored this long after it was stamped, or the clock be set back by this much. */
export const CLOCK_MARGIN_MS = 60_000;

export const ALL_ROOMS_ID = /^\d{1,15}(?:\.[\da-f]{10}-\d{1,9})*$/;

/**
 * How far a reader has got in all rooms. Logs are numbered for each room, so this holds a number for each room that was
 * active lately, and for the rest a time: everything stored before that time has been sent.
 */
export class StreamPosition {
  since: number;
  readonly #rooms = new Map<string, { n: number; at: number }>();

  constructor(id: string, now: number) {
    const [since, ...rooms] = id.split('.');
    this.since = Number(since);
    for (const [room = '', n] of rooms.map((each) => each.split('-'))) this.set(room, Number(n), now);
  }

  get(room: string): number | undefined {
    return this.#rooms.get(room)?.n;
  }

  set(room: string, n: number, now: number): void {
    this.#rooms.set(room, { n, at: now });
  }

  /** Call only when the reader has all there is. */
  caughtUp(now: number): void {
    // After the clock has stepped back, only the numbers tell what has been sent.
    if (now - CLOCK_MARGIN_MS < this.since) return;
    this.since = now - CLOCK_MARGIN_MS;
    for (const [room, { at }] of this.#rooms) if (at < this.since) this.#rooms.delete(room);
  }

  toString(): string {
    return [this.since, ...[...this.#rooms].map(([room, { n }]) => `${room}-${n}`)].join('.');
  }
}
