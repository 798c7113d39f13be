import type { RoomEvent } from '../../router/events.ts';
import type { Input } from '../../router/inputs.ts';
import { nextWake } from '../../router/lifecycle.ts';
import { placeKey } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import type { Entry, RoomState } from '../../router/state.ts';
import type { RoomLog } from '../../store/room-log.ts';
import { isWorkerAway } from '../host-lookup.ts';
import { refreshSetup } from '../opening/room-setup.ts';
import { Outbox } from '../outbox/outbox.ts';
import type { Sender } from '../outbox/sender.ts';
import type { Services } from '../services.ts';
import { DecisionLoop } from './decision-loop.ts';
import { TaskRunner } from './task-runner.ts';
import { TurnRunner } from './turn-runner.ts';

export interface RoomInit {
  state: RoomState;
  log: RoomLog;
  outlet: Sender;
  services: Services;
  /** It was read from the store, so a post may have been on its way. */
  recovered: boolean;
  changed(): void;
}

/** A room in memory. After every stored decision, and after a restart alike, it makes the world match its state. */
export class Room {
  readonly #parts: RoomInit;
  readonly #journal: DecisionLoop;
  readonly #courier: Outbox;
  readonly #runner: TurnRunner;
  readonly #tasks: TaskRunner;
  #acting = false;
  #keepsTime = false;
  #awaitsMessages = false;
  #alarm: { at: number; cancel(): void } | undefined;

  constructor(parts: RoomInit) {
    const { state, log, outlet, services, recovered } = parts;
    this.#parts = parts;
    this.#journal = new DecisionLoop(state, log, outlet, services, (events) => this.#act(events));
    this.#courier = new Outbox(this.#journal, outlet, services, recovered);
    const stage = { journal: this.#journal, courier: this.#courier, outlet, services };
    this.#runner = new TurnRunner(stage);
    this.#tasks = new TaskRunner(stage);
    services.sharedFolders.restoreClaims(state);
  }

  get state(): RoomState {
    return this.#journal.state;
  }

  /** Work that will write to its log, even if it has ended and owes nothing. */
  get pendingWrites(): Promise<void>[] {
    return [...this.#journal.pendingWrites.values()];
  }

  /** One entry as it now stands. Nothing if it was deleted. */
  async entry(n: number): Promise<Entry | undefined> {
    return (await this.#journal.entries(n, { after: n - 1, entries: 1, characters: 0 }))[0];
  }

  submit(input: Input, cause?: string): Promise<BotMessage | undefined> {
    if (this.#acting) this.#courier.retryClosed();
    return this.#journal.submit(input, cause);
  }

  /** It waits behind the posts, since the message may have gone before the room has noted that it is out. */
  postDeleted(message: string): void {
    const { outlet } = this.#parts;
    const tell = (): Promise<void> => this.#journal.submitUntilStored({ type: 'post-deleted', message });
    if (this.#acting && this.state.questions.length > 0)
      outlet.later(outlet.placeLanes.run(placeKey(this.state.place), tell));
  }

  /** Brings the room in line with today's config and with what the host still has, then lets it act. */
  async start(): Promise<void> {
    if (this.#parts.recovered) {
      await this.reconfigure();
      await this.#journal.submitUntilStored({ type: 'lost', turns: await this.#runner.lostTurns() });
    }
    this.#acting = true;
    this.#act([]);
  }

  reconfigure(): Promise<void> {
    const { services } = this.#parts;
    return this.#journal.retryUntilStored(async () => {
      if (this.state.work.worker !== undefined)
        await this.#journal.submit((state) => ({ type: 'away', away: isWorkerAway(services, state) }));
      await this.#journal.submit((state) => ({ type: 'configure', ...refreshSetup(services, state) }));
    });
  }

  /** Kept apart from `start`, so that a room does not close for lack of messages that are yet to be fetched. */
  startTimers(): void {
    this.#keepsTime = true;
    this.#awaitsMessages = false;
    this.#setAlarm();
    // Timers may stand still in a sleep, and a quota resets all the same.
    const { outlet, services } = this.#parts;
    const { hold } = this.state.floor;
    if (hold?.kind === 'failed' && (hold.retryAt ?? Infinity) <= services.clock.now())
      outlet.later(this.#journal.submitUntilStored({ type: 'tick' }));
  }

  /** Until the next `keepTime`, a room in which no turn runs stays as it is: people may have written what has not arrived. */
  pauseTimers(): void {
    this.#awaitsMessages = true;
    this.#setAlarm();
  }

  /** Ends its turns and timers as the bot shuts down. Posts go on until the outlet closes. */
  async halt(): Promise<void> {
    this.#keepsTime = false;
    this.#setAlarm();
    this.#tasks.halt();
    this.#courier.halt();
    await this.#journal.submitUntilStored({ type: 'lost', turns: this.#runner.halt() });
  }

  #act(events: RoomEvent[]): void {
    if (!this.#acting) return;
    this.#runner.sync(events);
    this.#tasks.sync();
    const { outlet, services } = this.#parts;
    services.sharedFolders.update(this.state, () => outlet.later(this.#journal.submitUntilStored({ type: 'shared' })));
    this.#courier.sync();
    this.#setAlarm();
    this.#parts.changed();
  }

  #setAlarm(): void {
    const { outlet, services } = this.#parts;
    const waits = this.#awaitsMessages && this.state.turns.length === 0;
    const at = this.#keepsTime && !waits ? nextWake(this.state) : undefined;
    if (at === this.#alarm?.at) return;
    this.#alarm?.cancel();
    this.#alarm = undefined;
    if (at === undefined) return;
    const cancel = services.clock.after(at - this.#journal.now(), () => {
      this.#alarm = undefined;
      // A timer can fire a moment early, and the tick then changes nothing.
      outlet.later(this.#journal.submitUntilStored({ type: 'tick' }).then(() => this.#setAlarm()));
    });
    this.#alarm = { at, cancel };
  }
}
