import type { RoomEvent } from '../../router/events.ts';
import type { QuestionAnswer } from '../../router/model/inquiry.ts';
import { type Seat, seatOf, turnOf } from '../../router/state.ts';
import { hostOf, releaseAll, turnId } from '../host-lookup.ts';
import { ActiveTurn } from './active-turn.ts';
import type { RoomDeps } from './room-deps.ts';
import type { TurnProgress } from './turn-progress.ts';

/** Makes the host run exactly the turns that the room's state says are running. */
export class TurnRunner {
  readonly #deps: RoomDeps;
  readonly #active = new Map<number, ActiveTurn>();
  /** What was being asked when the room was loaded, each with a function that sends its answer again, once it has one. */
  readonly #askedBefore = new Map<string, (() => void) | undefined>();
  #seats: Seat[];
  #idle: boolean;
  #halted = false;

  constructor(deps: RoomDeps) {
    this.#deps = deps;
    this.#seats = deps.loop.state.seats;
    this.#idle = deps.loop.state.floor.idle;
    const { requests, inquiries = [] } = deps.loop.state;
    for (const { turn, id } of [...requests, ...inquiries]) this.#askedBefore.set(`${turn} ${id}`, undefined);
  }

  get progress(): TurnProgress[] {
    return [...this.#active.values()].map(({ progress }) => progress);
  }

  /** The dispatched turns that the host no longer has. */
  async lostTurns(): Promise<number[]> {
    const { loop, services } = this.#deps;
    const dispatched = this.#dispatched();
    const onHost = await Promise.all(dispatched.map((n) => hostOf(services, loop.state).has(turnId(loop.state, n))));
    return dispatched.filter((_, index) => !onHost[index]);
  }

  sync(events: RoomEvent[]): void {
    const { loop, background, services } = this.#deps;
    const { state } = loop;
    const deletion = events.some((event) => event.type === 'amended' && event.change === 'deleted');
    // What a stopped turn had written may repeat the deleted message, and would be stored after that was erased.
    if (deletion) loop.pendingWrites.clear();
    for (const n of this.#active.keys()) if (!turnOf(state, n)) this.#cancel(n, deletion);
    for (const event of events) this.#onEvent(event);
    for (const { name, agent } of this.#seats) {
      if (seatOf(state, name)?.agent !== agent) background.add(releaseAll(hostOf(services, state), state, name));
    }
    this.#seats = state.seats;
    if (state.floor.idle && !this.#idle) background.add(releaseAll(hostOf(services, state), state));
    this.#idle = state.floor.idle;
    if (this.#halted) return;
    for (const turn of state.turns) {
      const active = this.#active.get(turn.n);
      if (active) void active.steer();
      else this.#active.set(turn.n, new ActiveTurn(this.#deps, turn, (id) => this.#takeRepeat(`${turn.n} ${id}`)));
    }
  }

  /** Has the turns with no prompt yet give up their slot and their folder, which running work may need. */
  hold(): void {
    const { loop, services } = this.#deps;
    const wasActive = this.#active.size > 0;
    for (const { n, dispatched } of loop.state.turns) {
      if (dispatched) continue;
      this.#cancel(n);
      services.sharedFolders.release(loop.state.id, n);
    }
    if (wasActive) this.sync([]);
  }

  /** Starts no more turns, and cancels the running ones unless they are on a worker. Returns the turns that are lost. */
  halt(): number[] {
    const { loop, services } = this.#deps;
    const survivesRestart = hostOf(services, loop.state).detach !== undefined;
    this.#halted = true;
    for (const [n, active] of this.#active) {
      if (survivesRestart && turnOf(loop.state, n)?.dispatched) active.detach();
      else this.#cancel(n);
    }
    return survivesRestart ? [] : this.#dispatched();
  }

  #onEvent(event: RoomEvent): void {
    const { loop, background, services } = this.#deps;
    const { state } = loop;
    if (event.type === 'answered' && turnOf(state, event.turn)) {
      const answer = (): void => this.#answer(event.turn, event.id, event.allow, event.reason);
      // A denial's reason goes first, so that the model's next call already has it.
      const steering = event.allow ? undefined : this.#active.get(event.turn)?.steer(true);
      if (steering) background.add(steering.then(answer));
      else answer();
    } else if (event.type === 'turn-told' && turnOf(state, event.turn)) {
      const { turn, id, answer } = event;
      const reason = answer.kind === 'declined' ? answer.reason : undefined;
      const answers =
        answer.kind === 'answered' ? answer.answers.map(({ picked, text }) => ({ picked, text })) : undefined;
      this.#answer(turn, id, reason === undefined, reason, answers);
    } else if (event.type === 'ended') background.add(releaseAll(hostOf(services, state), state));
  }

  #answer(turn: number, id: string, allow: boolean, reason?: string, answers?: QuestionAnswer[]): void {
    const { loop, services } = this.#deps;
    const send = (): void => hostOf(services, loop.state).answer(turnId(loop.state, turn), id, allow, reason, answers);
    if (this.#askedBefore.has(`${turn} ${id}`)) this.#askedBefore.set(`${turn} ${id}`, send);
    send();
  }

  /**
   * A worker repeats its open requests and inquiries to a bot that has restarted, where a person may have answered
   * already. Returns whether this is such a repeat, and sends any answer again, as it may not have arrived.
   */
  #takeRepeat(key: string): boolean {
    this.#askedBefore.get(key)?.();
    return this.#askedBefore.has(key);
  }

  #dispatched(): number[] {
    return this.#deps.loop.state.turns.filter((turn) => turn.dispatched).map(({ n }) => n);
  }

  #cancel(n: number, discard = false): void {
    this.#active.get(n)?.cancel(discard);
    this.#active.delete(n);
  }
}
