import { staysAlive } from '../../agents/catalog/catalog.ts';
import { OutOfTurnError } from '../../agents/failures.ts';
import { type ProcessDeps, type ResolvedSeat, SeatProcess } from './seat-process.ts';

/** The host's processes: at most one a seat, and `limit` in all, unless turns that wait for a person hold more. */
export class ProcessPool {
  #limit: number;
  #deps: ProcessDeps;
  readonly #live = new Set<SeatProcess>();
  /** The idle processes, longest idle first, each with the function that cancels its idle timeout. */
  readonly #idle = new Map<SeatProcess, () => void>();
  readonly #ending = new Set<SeatProcess>();
  /** The seats whose process was ended for working between turns, until their room has been told. */
  readonly #stopped = new Set<string>();

  constructor(limit: number, deps: ProcessDeps) {
    this.#limit = limit;
    this.#deps = deps;
  }

  /** Returns the seat's idle process if it can serve, else a new one. Give it back with `keepIdle` or `retire`. */
  take(seat: ResolvedSeat): SeatProcess {
    const current = this.#find(seat);
    if (current && this.#idle.has(current) && current.canServe(seat, this.#deps.env)) {
      this.#leaveIdle(current);
      return current;
    }
    if (current) this.retire(current);
    this.#shrinkTo(this.#limit - 1);

    const full = this.#live.size + this.#ending.size >= this.#limit;
    const mustEndFirst = [...this.#ending].filter((other) => full || serves(other, seat.room, seat.seat));
    const created = new SeatProcess(seat, this.#deps, Promise.all(mustEndFirst.map((other) => other.end())));
    this.#live.add(created);
    created.broken.catch((error) => {
      if (error instanceof OutOfTurnError && this.#live.has(created)) {
        this.#deps.log.warn({ room: seat.room, seat: seat.seat }, error.message);
        this.#stopped.add(keyOf(seat));
      }
      // A single-turn process is given back when its turn is over.
      if (staysAlive(seat.agent.type)) this.retire(created);
    });
    return created;
  }

  /** Returns, once, the notices that the seat's room has yet to get. */
  takeNotices(seat: ResolvedSeat): string[] {
    return this.#stopped.delete(keyOf(seat)) ? [WORKED_OUT_OF_TURN] : [];
  }

  /** Resolves when the room's processes that are being ended can change no more files. */
  async ended(room: string): Promise<void> {
    await Promise.all([...this.#ending].flatMap((process) => (serves(process, room) ? [process.end()] : [])));
  }

  /** Applies new settings. A process that was started under others is replaced when its seat next needs it. */
  reconfigure(limit: number, env: NodeJS.ProcessEnv): void {
    this.#limit = limit;
    this.#deps = { ...this.#deps, env };
    this.#shrinkTo(limit);
  }

  warm(seat: ResolvedSeat): void {
    const current = this.#find(seat);
    if (current ? this.#idle.has(current) : this.#live.size < this.#limit) this.keepIdle(this.take(seat));
  }

  keepIdle(process: SeatProcess): void {
    if (!this.#live.has(process)) return;
    if (process.isEnding) return this.retire(process);
    const stopReaping = this.#deps.clock.after(IDLE_MS, () => this.retire(process));
    this.#idle.set(process, stopReaping);
    this.#shrinkTo(this.#limit);
  }

  retire(process: SeatProcess): void {
    if (!this.#live.delete(process)) return;
    this.#leaveIdle(process);
    this.#ending.add(process);
    void process.end().then(() => this.#ending.delete(process));
  }

  /** Ends the processes of a seat, of a room, or all of them. */
  async release(room?: string, seat?: string): Promise<void> {
    const chosen = [...this.#live, ...this.#ending].filter((process) => serves(process, room, seat));
    for (const process of chosen) this.retire(process);
    await Promise.all(chosen.map((process) => process.end()));
  }

  /** Ends a room's idle processes that match, and waits for those that are ending already. */
  async releaseIdle(room: string, matches: (seat: ResolvedSeat) => boolean): Promise<void> {
    const chosen = [...this.#idle.keys(), ...this.#ending].filter((each) => serves(each, room) && matches(each.seat));
    for (const process of chosen) this.retire(process);
    await Promise.all(chosen.map((process) => process.end()));
  }

  #shrinkTo(size: number): void {
    for (const idle of this.#idle.keys()) if (this.#live.size > size) this.retire(idle);
  }

  #find({ room, seat }: ResolvedSeat): SeatProcess | undefined {
    return [...this.#live].find((process) => serves(process, room, seat));
  }

  #leaveIdle(process: SeatProcess): void {
    this.#idle.get(process)?.();
    this.#idle.delete(process);
  }
}

const IDLE_MS = 10 * 60_000;
const WORKED_OUT_OF_TURN =
  'Its CLI went on working after a reply, so Roomful stopped that work. Nothing runs between turns, so finish any subagent or background task before replying.';

function keyOf({ room, seat }: ResolvedSeat): string {
  return JSON.stringify([room, seat]);
}

function serves({ seat: own }: SeatProcess, room = own.room, seat = own.seat): boolean {
  return own.room === room && own.seat === seat;
}
