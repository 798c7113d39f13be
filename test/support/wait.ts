import { setTimeout as delay } from 'node:timers/promises';

/** Polls until `look` returns something truthy without throwing, and returns that. */
export async function until<T>(look: () => T | Promise<T>, timeout = 30_000): Promise<NonNullable<T>> {
  // `vi.waitFor` needs an error from every miss, and tens of thousands of those cost seconds.
  for (const deadline = performance.now() + timeout; ; await delay(15)) {
    const isLast = performance.now() >= deadline;
    try {
      const found = await look();
      if (found) return found;
    } catch (error) {
      if (isLast) throw error;
    }
    if (isLast) throw new Error(`Still waiting for ${look.toString()}`);
  }
}

/** As `until`, with the bot's clock running fast, so that pacing and retries take no time. */
export function fastForwardUntil<T>({ clock }, look: () => T | Promise<T>, stepMs = 200) {
  return until(async () => (await look()) || void clock.advance(stepMs), 100_000).catch(() => {
    throw new Error(`Still waiting for ${look.toString()}`);
  });
}
