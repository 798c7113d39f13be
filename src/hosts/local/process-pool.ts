import { staysAlive } from '../../agents/catalog/catalog.ts';
import { OutOfTurnError } from '../../agents/failures.ts';
import { type ProcessDeps, type ResolvedSeat, SeatProcess } from './seat-process.ts';

/** The host's processes: at most one for each seat, and at most `limit` in all, unless turns that wait for a person hold more. */
export class ProcessPool {
  #limit: number;
  #around: ProcessDeps;
  readonly #live = new Set<SeatProcess>();
  /** Longest idle first, each with the function that cancels its reaping. */
  readonly #idle = new Map<SeatProcess, () => void>();
  readonly #ending = new Set<SeatProcess>();
  /** The seats whose process was ended for working between turns, until their room has been told. */
  readonly #stopped = new Set<string>();

  constructor(limit: number, around: ProcessDeps) {
    this.#limit = limit;
    this.#around = around;
  }

  /** The seat's warm process if it suits, else a new one. Give it back with `rest` or `retire`. */
  take(seat: ResolvedSeat): SeatProcess {
    const current = this.#find(seat);
    if (current && this.#idle.has(current) && current.canServe(seat, this.#around.env)) {
      this.#wake(current);
      return current;
    }
    if (current) this.retire(current);
    this.#shrinkTo(this.#limit - 1);

    const full = this.#live.size + this.#ending.size >= this.#limit;
    const inTheWay = [...this.#ending].filter((other) => full || serves(other, seat.room, seat.seat));
    const made = new SeatProcess(seat, this.#around, Promise.all(inTheWay.map((other) => other.end())));
    this.#live.add(made);
    made.broken.catch((error) => {
      if (error instanceof OutOfTurnError && this.#live.has(made)) {
        this.#around.log.warn({ room: seat.room, seat: seat.seat }, error.message);
        this.#stopped.add(keyOf(seat));
      }
      // One that serves one turn is given back when that is over.
      if (staysAlive(seat.agent.type)) this.retire(made);
    });
    return made;
  }

  /** What the seat's room has yet to be told. */
  takeNotices(seat: ResolvedSeat): string[] {
    return this.#stopped.delete(keyOf(seat)) ? [WENT_ON] : [];
  }

  /** Resolves when the room's processes that are being ended can change no more files. */
  async ended(room: string): Promise<void> {
    await Promise.all([...this.#ending].flatMap((process) => (serves(process, room) ? [process.end()] : [])));
  }

  /** A process that was started under other settings is replaced when its seat next needs it. */
  reconfigure(limit: number, env: NodeJS.ProcessEnv): void {
    this.#limit = limit;
    this.#around = { ...this.#around, env };
    this.#shrinkTo(limit);
  }

  warm(seat: ResolvedSeat): void {
    const current = this.#find(seat);
    if (current ? this.#idle.has(current) : this.#live.size < this.#limit) this.keepIdle(this.take(seat));
  }

  keepIdle(process: SeatProcess): void {
    if (!this.#live.has(process)) return;
    if (process.isEnding) return this.retire(process);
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

  #find({ room, seat }: ResolvedSeat): SeatProcess | undefined {
    return [...this.#live].find((process) => serves(process, room, seat));
  }

  #wake(process: SeatProcess): void {
    this.#idle.get(process)?.();
    this.#idle.delete(process);
  }
}

const IDLE_MS = 10 * 60_000;
const WENT_ON =
  'Its CLI went on working after a reply, so Roomful stopped that work. Nothing runs between turns, so finish any subagent or background task before replying.';

function keyOf({ room, seat }: ResolvedSeat): string {
  return JSON.stringify([room, seat]);
}

function serves({ seat: own }: SeatProcess, room = own.room, seat = own.seat): boolean {
  return own.room === room && own.seat === seat;
}
