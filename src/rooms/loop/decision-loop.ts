import { sleep } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { Lanes } from '../../base/lanes.ts';
import { decide } from '../../router/decide.ts';
import type { Batch, RoomEvent } from '../../router/events.ts';
import type { Input } from '../../router/inputs.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import { type Entry, type RoomState, turnOf } from '../../router/state.ts';
import type { PromptRange } from '../../router/text/prompt.ts';
import { LogDamaged, type RoomLog } from '../../store/room-log.ts';
import type { Sender } from '../outbox/sender.ts';
import type { Services } from '../services.ts';

const RETRY_MS = 2000;

/** A room's serial loop: decide, store, and only then tell the listener, which acts. */
export class DecisionLoop {
  /** What running turns have written so far, to be kept if they do not finish. */
  readonly partialReplies = new Map<number, string>();
  /** For each unfinished turn whose text is still with the middleware, the work that will store it. */
  readonly pendingWrites = new Map<number, Promise<void>>();
  #state: RoomState;
  readonly #log: RoomLog;
  readonly #outlet: Sender;
  readonly #services: Services;
  readonly #listener: (events: RoomEvent[]) => void;
  readonly #lanes = new Lanes();
  readonly #waiting = new Set<() => void>();
  #stuck = false;
  /** The wall clock less the monotonic one, as the state's times have it. */
  #offset: number;

  constructor(
    state: RoomState,
    log: RoomLog,
    outlet: Sender,
    services: Services,
    listener: (events: RoomEvent[]) => void,
  ) {
    this.#state = state;
    this.#log = log;
    this.#outlet = outlet;
    this.#services = services;
    this.#listener = listener;
    this.#offset = services.clock.now() - services.clock.monotonic();
  }

  get state(): RoomState {
    return this.#state;
  }

  /** The time to compare the state's times with, even if the wall clock has stepped since the last decision. */
  now(): number {
    return this.#services.clock.monotonic() + this.#offset;
  }

  /** Rejects, with nothing changed, if the decision could not be stored. Resolves to the private answer, if any. */
  submit(input: Input | ((state: RoomState) => Input), cause?: string): Promise<BotMessage | undefined> {
    return this.#lanes.run('decide', async () => {
      const { clock, log } = this.#services;
      const at = clock.now();
      const steppedMs = Math.round(at - this.now());
      const {
        events,
        state,
        privateReply: answer,
      } = decide(this.#state, typeof input === 'function' ? input(this.#state) : input, at, {
        steppedMs,
        partialReplies: this.partialReplies,
      });
      if (events.length > 0)
        await storeBatch(this.#services, this.#log, state, { at, events, ...(cause !== undefined && { cause }) });
      this.#offset += steppedMs;
      if (events.length === 0) return answer;
      this.#state = state;
      for (const n of this.partialReplies.keys()) if (!turnOf(state, n)) this.partialReplies.delete(n);
      this.#listener(events);
      for (const check of this.#waiting) check();
      await this.#log
        .snapshot(state)
        .catch((error: unknown) => log.warn({ room: state.id, err: error }, 'No snapshot was saved'));
      return answer;
    });
  }

  /** For inputs that nobody will send again, such as an agent's reply: keeps them, in order, until they are stored. */
  submitUntilStored(input: Input): Promise<void> {
    return this.#lanes.run('insist', () => this.retryUntilStored(() => this.submit(input)));
  }

  /** Takes a deleted entry out of the store, and out of the state in memory. Rejects if the log is damaged. */
  async redact(entry: number): Promise<void> {
    let damage: Error | undefined;
    const rewrite = async (): Promise<void> => {
      try {
        this.#state = (await this.#log.redact(entry)) ?? this.#state;
        this.#services.store.purge();
      } catch (error) {
        if (!(error instanceof LogDamaged)) throw error;
        damage = error;
      }
    };
    await this.retryUntilStored(() => this.#lanes.run('decide', rewrite));
    if (damage) throw damage;
  }

  /** Repeats a write until it works, and tells the room once meanwhile. */
  async retryUntilStored(write: () => Promise<unknown>): Promise<void> {
    const { clock, log } = this.#services;
    for (;;) {
      this.#outlet.closing.throwIfAborted();
      try {
        await write();
        this.#stuck = false;
        return;
      } catch (error) {
        if (!this.#stuck) {
          log.error({ room: this.#state.id, err: error }, 'The room cannot be stored, and waits until it can');
          const panel = storeFailureNotice(
            this.#services,
            error,
            'This room waits, and goes on by itself once it can.',
          );
          this.#outlet.later(this.#outlet.announce(this.#state.place, panel));
        }
        this.#stuck = true;
        await sleep(clock, RETRY_MS, this.#outlet.closing);
      }
    }
  }

  /** Resolves once the state meets the condition, or `signal` aborts. */
  waitUntil(condition: (state: RoomState) => boolean, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!signal.aborted && !condition(this.#state)) return;
        this.#waiting.delete(check);
        signal.removeEventListener('abort', check);
        resolve();
      };
      this.#waiting.add(check);
      signal.addEventListener('abort', check);
      check();
    });
  }

  entries(upTo: number, reach: PromptRange): Promise<Entry[]> {
    return this.#log.entries(upTo, reach);
  }
}

/** Stores a batch, behind the trace by which a repeat of its cause is recognised. */
export async function storeBatch(
  { store, feed }: Services,
  log: RoomLog,
  state: RoomState,
  batch: Batch,
): Promise<void> {
  const n = log.next;
  if (batch.cause !== undefined) await store.setTrace(batch.cause, { room: state.id, batch: n });
  await log.append(batch);
  feed.emit({ type: 'batch', n, batch, state });
}

export function storeFailureNotice({ config }: Services, error: unknown, consequence: string): BotMessage {
  const suspect = config.store === undefined ? 'the disk on its host' : 'its Redis';
  return notice(`Roomful cannot use its store (${messageOf(error)}). Check ${suspect}. ${consequence}`);
}
