import type { RoomEvent } from '../../router/events.ts';
import { type Seat, seatOf, turnOf } from '../../router/state.ts';
import { hostOf } from '../host-lookup.ts';
import { ActiveTurn, turnId } from './active-turn.ts';
import type { RoomDeps } from './turn-progress.ts';

/** Makes the host run exactly the turns that the room's state says are running. */
export class TurnRunner {
  readonly #stage: RoomDeps;
  readonly #runs = new Map<number, ActiveTurn>();
  #seats: Seat[];
  #idle: boolean;
  #halted = false;

  constructor(stage: RoomDeps) {
    this.#stage = stage;
    this.#seats = stage.journal.state.seats;
    this.#idle = stage.journal.state.floor.idle;
  }

  /** The dispatched turns that the host no longer has. */
  async lostTurns(): Promise<number[]> {
    const { journal, services } = this.#stage;
    const dispatched = this.#dispatched();
    const there = await Promise.all(
      dispatched.map((n) => hostOf(services, journal.state).has(turnId(journal.state, n))),
    );
    return dispatched.filter((_, index) => !there[index]);
  }

  sync(events: RoomEvent[]): void {
    const { journal, outlet, services } = this.#stage;
    const { state } = journal;
    const deletion = events.some((event) => event.type === 'amended' && event.change === 'deleted');
    // What a stopped turn had written may repeat the message, and would be stored after the erasing.
    if (deletion) journal.pendingWrites.clear();
    for (const n of this.#runs.keys()) if (!turnOf(state, n)) this.#drop(n, deletion);
    for (const event of events) this.#carryOut(event);
    for (const { name, agent } of this.#seats) {
      if (seatOf(state, name)?.agent !== agent) outlet.later(hostOf(services, state).release(state.id, name));
    }
    this.#seats = state.seats;
    if (state.floor.idle && !this.#idle) outlet.later(hostOf(services, state).release(state.id));
    this.#idle = state.floor.idle;
    if (this.#halted) return;
    for (const turn of state.turns) {
      const run = this.#runs.get(turn.n);
      if (run) run.steer();
      else this.#runs.set(turn.n, new ActiveTurn(this.#stage, turn));
    }
  }

  /** Starts no more turns, and cancels the running ones unless they are on a worker. Returns those that are lost by it. */
  halt(): number[] {
    const { journal, services } = this.#stage;
    const lasting = hostOf(services, journal.state).detach !== undefined;
    this.#halted = true;
    for (const [n, run] of this.#runs) {
      if (lasting && turnOf(journal.state, n)?.dispatched) run.detach();
      else this.#drop(n);
    }
    return lasting ? [] : this.#dispatched();
  }

  #carryOut(event: RoomEvent): void {
    const { journal, outlet, services } = this.#stage;
    const { state } = journal;
    if (event.type === 'answered' && turnOf(state, event.turn)) {
      hostOf(services, state).answer(turnId(state, event.turn), event.id, event.allow, event.reason);
    } else if (event.type === 'ended') outlet.later(hostOf(services, state).release(state.id));
    else if (event.type === 'turn-ended') outlet.later(services.globalLimits.addUsage(event.usage, event.ms));
    else if (event.type === 'used') outlet.later(services.globalLimits.addUsage(event.usage, 0));
    else if (event.type === 'daily-granted') outlet.later(services.globalLimits.extendDailyBudget());
  }

  #dispatched(): number[] {
    return this.#stage.journal.state.turns.filter((turn) => turn.dispatched).map(({ n }) => n);
  }

  #drop(n: number, discard = false): void {
    this.#runs.get(n)?.cancel(discard);
    this.#runs.delete(n);
  }
}
