import pDefer from 'p-defer';
import { Lanes } from '../base/lanes.ts';

interface WaitingJob {
  mayPass: () => boolean;
  /** Does nothing the second time, and never rejects: the result goes to whoever asked for the job. */
  run: () => Promise<void>;
}

/** Runs one job at a time for each channel, in order. Only while a job waits on a remote can later ones pass it. */
export class ChannelLanes {
  readonly #lanes = new Lanes();
  readonly #waiting = new Map<string, Set<WaitingJob>>();
  readonly #onArrival = new Map<string, () => void>();

  run<Result>(channel: string, job: () => Promise<Result>, mayPass = (): boolean => false): Promise<Result> {
    const result = pDefer<Result>();
    const waiting = this.#waiting.get(channel) ?? new Set();
    const run = async (): Promise<void> => {
      if (!waiting.delete(entry)) return;
      if (waiting.size === 0) this.#waiting.delete(channel);
      try {
        result.resolve(await job());
      } catch (error) {
        result.reject(error);
      }
    };
    const entry = { mayPass, run };
    this.#waiting.set(channel, waiting.add(entry));
    void this.#lanes.run(channel, run);
    this.#onArrival.get(channel)?.();
    return result.promise;
  }

  /** For the channel's running job: waits for `slow`, and meanwhile runs the jobs that may pass, one at a time. */
  async letPass<Result>(channel: string, slow: Promise<Result>): Promise<Result> {
    const done = Promise.allSettled([slow]).then(() => 'done' as const);
    for (;;) {
      const arrival = pDefer<void>();
      const next = [...(this.#waiting.get(channel) ?? [])].find(({ mayPass }) => mayPass());
      this.#onArrival.set(channel, arrival.resolve);
      if ((await Promise.race([done, next ? undefined : arrival.promise])) === 'done') break;
      await next?.run();
    }
    this.#onArrival.delete(channel);
    return slow;
  }

  idle(): Promise<void> {
    return this.#lanes.idle();
  }
}
