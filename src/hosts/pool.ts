import { type Seat, SeatProcess, type Surroundings } from './seat-process.ts';

/** The host's processes: at most one for each seat, and at most `limit` in all, unless turns that wait for a person hold more. */
export class Pool {
  #limit: number;
  #around: Surroundings;
  readonly #live = new Set<SeatProcess>();
  /** Longest idle first, each with the function that cancels its reaping. */
  readonly #idle = new Map<SeatProcess, () => void>();
  readonly #ending = new Set<SeatProcess>();

  constructor(limit: number, around: Surroundings) {
    this.#limit = limit;
    this.#around = around;
  }

  /** The seat's warm process if it suits, else a new one. Give it back with `rest` or `retire`. */
  take(seat: Seat): SeatProcess {
    const current = this.#find(seat);
    if (current && this.#idle.has(current) && current.suits(seat, this.#around.env)) {
      this.#wake(current);
      return current;
    }
    if (current) this.retire(current);
    this.#shrinkTo(this.#limit - 1);

    const full = this.#live.size + this.#ending.size >= this.#limit;
    const inTheWay = [...this.#ending].filter((other) => full || serves(other, seat.room, seat.seat));
    const made = new SeatProcess(seat, this.#around, Promise.all(inTheWay.map((other) => other.end())));
    this.#live.add(made);
    made.broken.catch(() => this.retire(made));
    return made;
  }

  /** A process that was started under other settings is replaced when its seat next needs it. */
  reconfigure(limit: number, env: NodeJS.ProcessEnv): void {
    this.#limit = limit;
    this.#around = { ...this.#around, env };
    this.#shrinkTo(limit);
  }

  warm(seat: Seat): void {
    const current = this.#find(seat);
    if (current ? this.#idle.has(current) : this.#live.size < this.#limit) this.rest(this.take(seat));
  }

  rest(process: SeatProcess): void {
    if (!this.#live.has(process)) return;
    const stopReaping = this.#around.clock.after(IDLE_MS, () => this.retire(process));
    this.#idle.set(process, stopReaping);
    this.#shrinkTo(this.#limit);
  }

  retire(process: SeatProcess): void {
    if (!this.#live.delete(process)) return;
    this.#wake(process);
    this.#ending.add(process);
    void process.end().then(() => this.#ending.delete(process));
  }

  /** Ends the processes of a seat, of a room, or all of them. */
  async release(room?: string, seat?: string): Promise<void> {
    const chosen = [...this.#live, ...this.#ending].filter((process) => serves(process, room, seat));
    for (const process of chosen) this.retire(process);
    await Promise.all(chosen.map((process) => process.end()));
  }

  #shrinkTo(size: number): void {
    for (const idle of this.#idle.keys()) if (this.#live.size > size) this.retire(idle);
  }

  #find({ room, seat }: Seat): SeatProcess | undefined {
    return [...this.#live].find((process) => serves(process, room, seat));
  }

  #wake(process: SeatProcess): void {
    this.#idle.get(process)?.();
    this.#idle.delete(process);
  }
}

const IDLE_MS = 10 * 60_000;

function serves({ seat: own }: SeatProcess, room = own.room, seat = own.seat): boolean {
  return own.room === room && own.seat === seat;
}
