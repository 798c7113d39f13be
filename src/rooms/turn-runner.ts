import type { AgentEvent } from '../agents/agent.ts';
import { messageOf } from '../base/errors.ts';
import type { SeatRequest } from '../hosts/host.ts';
import type { Usage } from '../router/agent.ts';
import type { RoomEvent } from '../router/events.ts';
import type { Input } from '../router/inputs.ts';
import { buildPrompt } from '../router/prompt.ts';
import { memoryOf, type RoomState, type Seat, seatOf, type Turn, turnOf } from '../router/state.ts';
import { Progress, type Stage } from './progress.ts';

interface Running {
  progress: Progress;
  usage?: Usage;
}

/** Makes the host run exactly the turns that the room's state says are running. */
export class TurnRunner {
  readonly #stage: Stage;
  readonly #running = new Map<number, Running>();
  #seats: Seat[];
  #halted = false;

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#seats = stage.journal.state.seats;
  }

  /** The dispatched turns that the host no longer has. */
  async lost(): Promise<number[]> {
    const dispatched = this.#dispatched();
    const there = await Promise.all(dispatched.map((n) => this.#stage.services.host.has(this.#id(n))));
    return dispatched.filter((_, index) => !there[index]);
  }

  follow(events: RoomEvent[]): void {
    const { journal, outlet, services } = this.#stage;
    const { state } = journal;
    for (const n of this.#running.keys()) if (!turnOf(state, n)) this.#drop(n);
    for (const event of events) {
      if (event.type === 'answered' && turnOf(state, event.turn)) {
        services.host.answer(this.#id(event.turn), event.id, event.allow, event.reason);
      }
      if (event.type === 'ended') outlet.later(services.host.release(state.id));
    }
    for (const { name } of this.#seats) if (!seatOf(state, name)) outlet.later(services.host.release(state.id, name));
    this.#seats = state.seats;
    if (this.#halted) return;
    for (const turn of state.turns) if (!this.#running.has(turn.n)) outlet.later(this.#run(turn));
  }

  /** Cancels the running turns and starts no more. Returns those that had been dispatched. */
  halt(): number[] {
    this.#halted = true;
    for (const n of this.#running.keys()) this.#drop(n);
    return this.#dispatched();
  }

  #dispatched(): number[] {
    return this.#stage.journal.state.turns.filter((turn) => turn.dispatched).map(({ n }) => n);
  }

  #drop(n: number): void {
    this.#running.get(n)?.progress.stop();
    this.#running.delete(n);
    this.#stage.services.host.cancel(this.#id(n));
  }

  async #run(begun: Turn): Promise<void> {
    const { journal, services } = this.#stage;
    const { n } = begun;
    const id = this.#id(n);
    const running: Running = { progress: new Progress(this.#stage, id, begun) };
    this.#running.set(n, running);
    try {
      await services.host.reserve(id);
      if (!begun.dispatched && this.#running.has(n)) await journal.insist({ type: 'ready', turn: n });
      const { state } = journal;
      const turn = turnOf(state, n);
      const seat = turn && seatOf(state, turn.call.seat);
      if (!turn || !seat) return;
      const prompt = buildPrompt(state, turn, await journal.entriesFor(turn));
      if (!this.#running.has(n)) return;
      services.log.info({ room: state.id, turn: id, agent: seat.agent }, 'Turn started');
      services.host.start({ ...requestFor(state, seat), access: turn.access, id, prompt }, (event) =>
        this.#hear(n, running, event),
      );
      this.#warmNext(state, seat);
    } catch (error) {
      if (!this.#halted)
        this.#hear(n, running, { type: 'failed', failure: { kind: 'crashed', message: messageOf(error) } });
    }
  }

  #hear(turn: number, running: Running, event: AgentEvent): void {
    const { journal, outlet, services } = this.#stage;
    const pass = (input: Input): void => outlet.later(journal.insist(input));
    switch (event.type) {
      case 'text':
      case 'tool':
        return running.progress.note(event);
      case 'usage':
        running.usage = event.usage;
        return;
      case 'session':
      case 'permission':
        return pass({ ...event, turn });
      case 'finished':
      case 'failed': {
        running.progress.stop();
        const outcome = event.type === 'failed' ? event.failure.kind : event.type;
        services.log.info({ room: journal.state.id, turn: this.#id(turn), outcome }, 'Turn ended');
        return pass({ ...event, turn, usage: running.usage });
      }
    }
  }

  #warmNext(state: RoomState, speaker: Seat): void {
    const next = state.floor.queue.find((slot) => slot.kind === 'call' && slot.seat !== speaker.name);
    const seat = next && seatOf(state, next.seat);
    if (seat) this.#stage.services.host.warm(requestFor(state, seat));
  }

  #id(turn: number): string {
    return `${this.#stage.journal.state.id}-t${turn}`;
  }
}

function requestFor(state: RoomState, { name, agent, access }: Seat): SeatRequest {
  return {
    room: state.id,
    seat: name,
    agent,
    access,
    workspace: state.settings.workspace,
    session: memoryOf(state, name).session,
  };
}
