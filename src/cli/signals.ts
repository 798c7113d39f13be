import { constants } from 'node:os';

export const INTERRUPTED = 128 + constants.signals.SIGINT;

/**
 * Aborts when the program is told to stop, so that agents, which run in process groups of their own, are ended too.
 * `interrupt` takes SIGINT if it returns true.
 */
export function watchSignals(interrupt: () => boolean = () => false): AbortController {
  const leaving = new AbortController();
  let askedAt: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      if (name === 'SIGINT' && !leaving.signal.aborted && interrupt()) return;
      askedAt ??= performance.now();
      // Under npm one Ctrl-C arrives twice, so only a later signal means "do not wait".
      if (performance.now() - askedAt > 1000) process.exit(128 + constants.signals[name]);
      leaving.abort();
    });
  }
  return leaving;
}

/** Aborts when the program is told to finish its running turns and then stop. Node keeps SIGUSR1 for its debugger. */
export function watchDrainSignal(): AbortSignal {
  const draining = new AbortController();
  process.on('SIGUSR2', () => draining.abort());
  return draining.signal;
}

export function aborted(signal: AbortSignal): Promise<undefined> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve(undefined);
    signal.addEventListener('abort', () => resolve(undefined));
  });
}
