import { sleep } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { Lanes } from '../../base/lanes.ts';
import { decide } from '../../router/decide.ts';
import type { Batch, RoomEvent } from '../../router/events.ts';
import type { DecisionContext, Input } from '../../router/inputs.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import { type Entry, type RoomState, turnOf } from '../../router/state.ts';
import type { PromptRange } from '../../router/text/prompt.ts';
import { usageIn } from '../../router/turns/spending.ts';
import { LogDamaged, type RoomLog } from '../../store/room-log.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import { ScoreKeeper } from '../scoreboard/score-keeper.ts';
import type { Services } from '../services.ts';

const RETRY_MS = 2000;

/** A room's serial loop: decide, store, and only then tell the listener, which acts. */
export class DecisionLoop {
  /** What running turns have written so far, to be kept if they do not finish. */
  readonly partialReplies = new Map<number, string>();
  /** For each unfinished turn whose text is still with the middleware, the work that will store that text. */
  readonly pendingWrites = new Map<number, Promise<void>>();
  /** For each cancelled turn whose CLI may yet report its last call, the work that will store that. */
  readonly pendingUsage = new Set<Promise<void>>();
  #state: RoomState;
  readonly #log: RoomLog;
  readonly #deps: PlatformDeps;
  readonly #listener: (events: RoomEvent[]) => void;
  readonly #scores: ScoreKeeper;
  readonly #lanes = new Lanes();
  readonly #waiters = new Set<() => void>();
  #storeIsFailing = false;
  /** The wall clock less the monotonic one, as the state's times have it. */
  #clockOffset: number;

  constructor(state: RoomState, log: RoomLog, deps: PlatformDeps, listener: (events: RoomEvent[]) => void) {
    this.#state = state;
    this.#log = log;
    this.#deps = deps;
    this.#listener = listener;
    this.#scores = new ScoreKeeper(deps.services.store.scoreboard);
    this.#clockOffset = deps.services.clock.now() - deps.services.clock.monotonic();
  }

  get state(): RoomState {
    return this.#state;
  }

  /** The time to compare the state's times with, even if the wall clock has stepped since the last decision. */
  now(): number {
    return this.#deps.services.clock.monotonic() + this.#clockOffset;
  }

  /** Decides on an input, and resolves to the private reply, if any. Rejects, with nothing changed, if storing fails. */
  submit(input: Input | ((state: RoomState) => Input), cause?: string): Promise<BotMessage | undefined> {
    return this.#lanes.run('decide', async () => {
      const { clock, log, globalLimits } = this.#deps.services;
      const { budgets } = globalLimits;
      await budgets.load();
      const at = clock.now();
      const steppedMs = Math.round(at - this.now());
      const next = typeof input === 'function' ? input(this.#state) : input;
      const context = {
        steppedMs,
        partialReplies: this.partialReplies,
        sharedBudgets: budgets,
      } satisfies DecisionContext;
      const { events, state, privateReply } = decide(this.#state, next, at, context);
      const batch = { at, events, ...(cause !== undefined && { cause }) };
      const usage = usageIn(this.#state, batch);
      await budgets.record(usage);
      await this.#scores.record(this.#state, batch, state, usage);
      if (events.length > 0) await storeBatch(this.#deps.services, this.#log, state, batch, this.#state);
      for (const event of events) if (event.type === 'budget-granted') await budgets.grant(event);
      this.#clockOffset += steppedMs;
      if (events.length === 0) return privateReply;
      this.#state = state;
      for (const n of this.partialReplies.keys()) if (!turnOf(state, n)) this.partialReplies.delete(n);
      this.#listener(events);
      for (const check of this.#waiters) check();
      await this.#log
        .snapshot(state)
        .catch((error: unknown) => log.warn({ room: state.id, err: error }, 'No snapshot was saved'));
      return privateReply;
    });
  }

  /** Submits an input that nobody will send again, such as an agent's reply. Such inputs are kept in order until stored. */
  async submitUntilStored(input: Input | (() => Input)): Promise<void> {
    await this.#lanes.run('retry', () => this.retryUntilStored(() => this.submit(input)));
  }

  /** Resolves once the decisions that are under way are in the state. */
  settled(): Promise<void> {
    return this.#lanes.run('decide', async () => {});
  }

  submitInBackground(input: Input): void {
    this.#deps.background.add(this.submitUntilStored(input));
  }

  /** Takes a deleted entry out of the store, and out of the state in memory. Rejects if the log is damaged. */
  async redact(entry: number): Promise<void> {
    let damage: Error | undefined;
    const rewrite = async (): Promise<void> => {
      try {
        this.#state = (await this.#log.redact(entry)) ?? this.#state;
        this.#deps.services.store.purge();
      } catch (error) {
        if (!(error instanceof LogDamaged)) throw error;
        damage = error;
      }
    };
    await this.retryUntilStored(() => this.#lanes.run('decide', rewrite));
    if (damage) throw damage;
  }

  /** Repeats a write until it works, and tells the room once meanwhile. */
  async retryUntilStored<Result>(write: () => Promise<Result>): Promise<Result> {
    const { sender, background, services } = this.#deps;
    for (;;) {
      sender.closing.throwIfAborted();
      try {
        const result = await write();
        this.#storeIsFailing = false;
        return result;
      } catch (error) {
        if (!this.#storeIsFailing) {
          services.log.error({ room: this.#state.id, err: error }, 'The room cannot be stored, and waits until it can');
          const view = storeFailureNotice(services, error, 'This room waits, and goes on by itself once it can.');
          background.add(sender.announce(this.#state.place, view));
        }
        this.#storeIsFailing = true;
        await sleep(services.clock, RETRY_MS, sender.closing);
      }
    }
  }

  /** Resolves once the state meets the condition, or `signal` aborts. */
  waitUntil(condition: (state: RoomState) => boolean, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!signal.aborted && !condition(this.#state)) return;
        this.#waiters.delete(check);
        signal.removeEventListener('abort', check);
        resolve();
      };
      this.#waiters.add(check);
      signal.addEventListener('abort', check);
      check();
    });
  }

  /** Reads entry `n` with its latest edit. Resolves to nothing if it was deleted. */
  async entry(n: number): Promise<Entry | undefined> {
    return (await this.entries(n, { after: n - 1, entries: 1, characters: 0 }))[0];
  }

  entries(upTo: number, range: PromptRange): Promise<Entry[]> {
    return this.#log.entries(upTo, range);
  }
}

/** Stores a batch. The trace, by which a repeat of its cause is recognised, is written first. */
export async function storeBatch(
  services: Services,
  log: RoomLog,
  state: RoomState,
  batch: Batch,
  before?: RoomState,
): Promise<void> {
  const { store, feed } = services;
  const n = log.next;
  if (batch.cause !== undefined) await store.setTrace(batch.cause, { room: state.id, batch: n });
  await log.append(batch);
  feed.emit({ type: 'batch', n, batch, state, before });
}

export function storeFailureNotice({ config }: Services, error: unknown, consequence: string): BotMessage {
  const suspect = config.store === undefined ? 'the disk on its host' : 'its Redis';
  return notice(`Roomful cannot use its store (${messageOf(error)}). Check ${suspect}. ${consequence}`);
}
