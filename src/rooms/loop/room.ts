import { failedHold, resetAt } from '../../router/activity.ts';
import type { RoomEvent } from '../../router/events.ts';
import type { Input } from '../../router/inputs.ts';
import { nextWake } from '../../router/lifecycle.ts';
import { placeKey } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import type { Entry, RoomState } from '../../router/state.ts';
import type { RoomLog } from '../../store/room-log.ts';
import { type Wait, waitsOf } from '../draining/waits.ts';
import { isWorkerAway } from '../host-lookup.ts';
import { mayUse } from '../inbound/access.ts';
import { refreshSetup } from '../opening/room-setup.ts';
import { Outbox } from '../outbox/outbox.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import type { FollowedRoom } from '../pull-requests/poll.ts';
import { DecisionLoop } from './decision-loop.ts';
import { JobProgress } from './job-progress.ts';
import { TaskRunner } from './task-runner.ts';
import { TurnRunner } from './turn-runner.ts';

interface RoomInit extends PlatformDeps {
  state: RoomState;
  log: RoomLog;
  /** The room was read from the store, so a post may have been on its way. */
  recovered: boolean;
  changed(): void;
}

/** A room in memory. After every stored decision, and after a restart alike, it makes the world match its state. */
export class Room {
  readonly #init: RoomInit;
  readonly #loop: DecisionLoop;
  readonly #outbox: Outbox;
  readonly #turns: TurnRunner;
  readonly #tasks: TaskRunner;
  readonly #progress: JobProgress;
  readonly #followed: FollowedRoom;
  #started = false;
  #timersOn = false;
  #timersPaused = false;
  #timer: { at: number; cancel(): void } | undefined;

  constructor(init: RoomInit) {
    const { state, log, recovered, sender, background, services } = init;
    this.#init = init;
    this.#loop = new DecisionLoop(state, log, init, (events) => this.#sync(events));
    this.#outbox = new Outbox(this.#loop, init, recovered);
    const deps = { sender, background, services, loop: this.#loop, outbox: this.#outbox };
    this.#turns = new TurnRunner(deps);
    this.#tasks = new TaskRunner(deps);
    this.#progress = new JobProgress(deps, () => this.#turns.progress);
    this.#followed = asFollowed(this.#loop, init);
    services.sharedFolders.restoreClaims(state);
  }

  get state(): RoomState {
    return this.#loop.state;
  }

  /** Work that will write to the room's log, even if the room has ended and its outbox is empty. */
  get pendingWrites(): Promise<void>[] {
    return [...this.#loop.pendingWrites.values(), ...this.#loop.pendingUsage];
  }

  entry(n: number): Promise<Entry | undefined> {
    return this.#loop.entry(n);
  }

  /** Reads the latest entries that have not been deleted, oldest first. */
  entries(count: number): Promise<Entry[]> {
    return this.#loop.entries(this.state.entries, { after: 0, entries: count, characters: Infinity });
  }

  submit(input: Input, cause?: string): Promise<BotMessage | undefined> {
    if (this.#started) this.#outbox.retryClosed();
    return this.#loop.submit(input, cause);
  }

  /** Reports a deleted post, behind the posts being sent: it may be deleted before the room has stored that it is out. */
  postDeleted(message: string): void {
    const { sender, background } = this.#init;
    const submit = (): Promise<void> => this.#loop.submitUntilStored({ type: 'post-deleted', message });
    if (this.#started && (this.state.questions.length > 0 || this.state.job))
      background.add(sender.placeLanes.run(placeKey(this.state.place), submit));
  }

  /** Brings the room in line with the current config and with the turns that the host still has, then starts its work. */
  async start(): Promise<void> {
    if (this.#init.recovered) {
      await this.reconfigure();
      await this.#loop.submitUntilStored({ type: 'lost', turns: await this.#turns.lostTurns() });
    }
    this.#started = true;
    this.#sync([]);
  }

  reconfigure(): Promise<void> {
    const { services } = this.#init;
    return this.#loop.retryUntilStored(async () => {
      if (this.state.work.worker !== undefined)
        await this.#loop.submit((state) => ({ type: 'away', away: isWorkerAway(services, state) }));
      await this.#loop.submit((state) => ({ type: 'configure', ...refreshSetup(services, state) }));
    });
  }

  /** Starts the timers. This is not part of `start`, so that a room does not close as idle before missed messages are fetched. */
  startTimers(): void {
    this.#timersOn = true;
    this.#timersPaused = false;
    this.#setTimer();
    // Timers may stand still in a sleep, and a quota or a daily budget resets all the same.
    const retryAt = failedHold(this.state)?.retryAt ?? resetAt(this.state);
    if (retryAt <= this.#init.services.clock.now()) this.#loop.submitInBackground({ type: 'tick' });
  }

  /** Pauses the timers until `startTimers`, unless a turn runs: people may have written what has not arrived. */
  pauseTimers(): void {
    this.#timersPaused = true;
    this.#setTimer();
  }

  /** For a drain: resolves once no further turn can get its prompt. */
  async holdTurns(): Promise<void> {
    await this.#loop.settled();
    this.#turns.hold();
  }

  waits(): Wait[] {
    return this.#started ? waitsOf(this.#init.services, this.state, this.#tasks.running) : [];
  }

  /** Ends the room's turns and timers as the bot shuts down. Posts go on until the sender closes. */
  async halt(): Promise<void> {
    this.#timersOn = false;
    this.#setTimer();
    this.#tasks.halt();
    this.#progress.halt();
    this.#outbox.halt();
    await this.#loop.submitUntilStored({ type: 'lost', turns: this.#turns.halt() });
  }

  #sync(events: RoomEvent[]): void {
    if (!this.#started) return;
    this.#turns.sync(events);
    this.#tasks.sync();
    this.#progress.sync();
    this.#init.services.sharedFolders.update(this.state, () => this.#loop.submitInBackground({ type: 'shared' }));
    this.#outbox.sync();
    this.#init.services.poller.update(this.#followed);
    this.#watchBudgets();
    this.#setTimer();
    this.#init.changed();
  }

  /** A daily budget can be granted in another room. */
  #watchBudgets(): void {
    const { paused } = this.#init.services.globalLimits.budgets;
    if (resetAt(this.state) === Infinity) paused.delete(this.state.id);
    else paused.set(this.state.id, () => this.#loop.submitInBackground({ type: 'tick' }));
  }

  #setTimer(): void {
    const { background, services } = this.#init;
    const waits = this.#timersPaused && this.state.turns.length === 0;
    const at = this.#timersOn && !waits ? nextWake(this.state) : undefined;
    if (at === this.#timer?.at) return;
    this.#timer?.cancel();
    this.#timer = undefined;
    if (at === undefined) return;
    const cancel = services.clock.after(at - this.#loop.now(), () => {
      this.#timer = undefined;
      // A timer can fire a moment early, and the tick then changes nothing.
      background.add(this.#loop.submitUntilStored({ type: 'tick' }).then(() => this.#setTimer()));
    });
    this.#timer = { at, cancel };
  }
}

function asFollowed(loop: DecisionLoop, deps: PlatformDeps): FollowedRoom {
  return {
    get state(): RoomState {
      return loop.state;
    },
    submit: (result) => loop.submit({ type: 'polled', result }),
    mayUse: (author) => mayUse(deps, { author, place: loop.state.place }, loop.state.settings),
  };
}
