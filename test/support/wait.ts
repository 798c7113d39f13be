import { setTimeout as delay } from 'node:timers/promises';

/** Polls until `look` returns something truthy without throwing, and returns that. */
export function until<T>(look: () => T | Promise<T>, timeout = 30_000): Promise<NonNullable<T>> {
  // `vi.waitFor` needs an error from every miss, and tens of thousands of those cost seconds.
  return new Promise((resolve, reject) => {
    let waiting = true;
    let lastError;
    // A timer of its own, so that a look which never returns fails in time too.
    const timer = setTimeout(() => {
      waiting = false;
      reject(lastError ?? new Error(`Still waiting for ${look.toString()}`));
    }, timeout);
    void (async () => {
      for (; waiting; await delay(15)) {
        try {
          const found = await look();
          lastError = undefined;
          if (!found) continue;
          clearTimeout(timer);
          return resolve(found);
        } catch (error) {
          lastError = error;
        }
      }
    })();
  });
}

/** As `until`, with the bot's clock running fast, so that pacing and retries take no time. */
export function fastForwardUntil<T>({ clock }, look: () => T | Promise<T>, stepMs = 200) {
  return until(async () => (await look()) || void clock.advance(stepMs), 100_000).catch(() => {
    throw new Error(`Still waiting for ${look.toString()}`);
  });
}
