import type { Clock } from '../../../../base/clock.ts';
import { messageOf } from '../../../../base/errors.ts';
import { type Finding, failed, passed, unchecked } from '../../../../platforms/doctor-findings.ts';
import { type LiveChannel, type LiveCheck, NotChecked } from '../../../../platforms/live-probe.ts';
import { DeliveryError } from '../../../../platforms/platform.ts';

/** With the wait for the check in hand and the clean-up, a run stays under a minute, but for the wait for a click. */
export const CHECKS_MS = 38_000;

const CLOSED_FIX = "Have an admin allow this for the bot in the channel's settings, or give another channel.";

/** Runs checks one by one until they are stopped, and turns whatever happens into findings. */
export class CheckRunner {
  readonly findings: Finding[] = [];
  readonly #stopping = new AbortController();
  readonly stop = this.#stopping.signal;
  /** The last piece of work, which goes on after a stop and may still post. It never rejects. */
  inHand: Promise<unknown> = Promise.resolve();
  readonly #interrupt: AbortSignal;
  readonly #clock: Clock;
  readonly #limitMs: number;
  #cancelDeadline: (() => void) | undefined;
  /** What the bot's code logged during the check in hand. It hides some faults from its callers, and logs the fix. */
  #notes: string[] = [];

  constructor(clock: Clock, signal: AbortSignal, limitMs: number) {
    this.#clock = clock;
    this.#limitMs = limitMs;
    this.#interrupt = signal;
    if (signal.aborted) this.#stopping.abort();
    signal.addEventListener('abort', () => this.#stopping.abort(), { signal: this.stop });
  }

  note(text: string): void {
    this.#notes.push(text);
  }

  end(): void {
    this.#cancelDeadline?.();
    this.#stopping.abort();
  }

  /** Runs something that all later checks need. */
  async prepare<Result>(name: string, work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await this.#untilStopped(work);
    } catch (error) {
      // With nothing checked, even a throttle must not end in success.
      this.findings.push(failed(name, messageOf(error)), unchecked('the rest', `It needs the ${name}.`));
      return undefined;
    }
  }

  async check({ name, needs, isVital = false, run }: LiveCheck, channel: LiveChannel): Promise<void> {
    this.#notes = [];
    const outcome = await this.#untilStopped(run).catch((error: unknown) => {
      if (error instanceof DeliveryError && error.placeClosed && !error.message.includes('. ')) this.note(CLOSED_FIX);
      return outcomeOf(error, isVital);
    });
    const finding = typeof outcome === 'string' ? passed(name, outcome) : { name, ...outcome };
    if (finding.status === 'failed') finding.fix ??= (needs && channel.fixFor(needs)) ?? this.#notes[0];
    this.findings.push(finding);
  }

  async #untilStopped<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#cancelDeadline ??= this.#clock.after(this.#limitMs, () => this.#stopping.abort());
    const interrupted = new NotChecked('The run was interrupted.');
    if (this.stop.aborted) throw this.#interrupt.aborted ? interrupted : new NotChecked('The time was up.');
    const running = work();
    this.inHand = running.catch(() => {});
    await new Promise<void>((resolve) => {
      const done = (): void => {
        this.stop.removeEventListener('abort', done);
        resolve();
      };
      this.stop.addEventListener('abort', done);
      void this.inHand.then(done);
    });
    if (!this.stop.aborted) return running;
    throw this.#interrupt.aborted
      ? interrupted
      : new Error(`The ${this.#limitMs / 1000} s for all checks ran out here. Check the network, then run this again.`);
  }
}

function outcomeOf(error: unknown, isVital: boolean): Omit<Finding, 'name'> {
  if (error instanceof NotChecked) return { status: 'unchecked', detail: error.message, fix: error.fix };
  const detail = messageOf(error).replace(/\.?$/, '.');
  // A rejected token, a plan's limit and the like are reported as throttling too, so that the bot keeps its posts.
  if (error instanceof DeliveryError && error.kind === 'throttled' && error.message.includes('slow down'))
    return { status: isVital ? 'failed' : 'unchecked', detail, fix: 'Run this again in a minute.' };
  return { status: 'failed', detail };
}
