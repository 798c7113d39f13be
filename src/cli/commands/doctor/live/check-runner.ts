import type { Clock } from '../../../../base/clock.ts';
import { messageOf } from '../../../../base/errors.ts';
import { type Finding, failed, passed, unchecked } from '../../../../platforms/doctor-findings.ts';
import { type LiveChannel, type LiveCheck, NotChecked } from '../../../../platforms/live-probe.ts';
import { DeliveryError } from '../../../../platforms/platform.ts';

/** With the wait for the check in hand and the clean-up, a run stays under a minute. */
export const CHECKS_MS = 38_000;

/** Runs checks one by one until they are stopped, and turns whatever happens into findings. */
export class CheckRunner {
  readonly findings: Finding[] = [];
  readonly #stopping = new AbortController();
  readonly stop = this.#stopping.signal;
  /** The last piece of work, which goes on after a stop and may still post. It never rejects. */
  inHand: Promise<unknown> = Promise.resolve();
  readonly #interrupt: AbortSignal;
  readonly #clock: Clock;
  #cancelDeadline: (() => void) | undefined;
  /** What the bot's code logged during the check in hand. It hides some faults from its callers, and logs the fix. */
  #notes: string[] = [];

  constructor(clock: Clock, signal: AbortSignal) {
    this.#clock = clock;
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

  async check({ name, needs, run }: LiveCheck, channel: LiveChannel): Promise<void> {
    this.#notes = [];
    const outcome = await this.#untilStopped(run).catch(outcomeOf);
    const finding = typeof outcome === 'string' ? passed(name, outcome) : { name, ...outcome };
    if (finding.status === 'failed') finding.fix ??= (needs && channel.fixFor(needs)) ?? this.#notes[0];
    this.findings.push(finding);
  }

  async #untilStopped<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#cancelDeadline ??= this.#clock.after(CHECKS_MS, () => this.#stopping.abort());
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
      : new Error(`The ${CHECKS_MS / 1000} s for all checks ran out here. Check the network, then run this again.`);
  }
}

function outcomeOf(error: unknown): Omit<Finding, 'name'> {
  if (error instanceof NotChecked) return { status: 'unchecked', detail: error.message, fix: error.fix };
  // A rejected token is reported as throttling too.
  if (error instanceof DeliveryError && error.kind === 'throttled' && !/token/.test(error.message))
    return { status: 'unchecked', detail: `${error.message}.`, fix: 'Run this again in a minute.' };
  return { status: 'failed', detail: messageOf(error) };
}
