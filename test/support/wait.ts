import { vi } from 'vitest';

/** Polls until `look` returns something truthy without throwing, and returns that. */
export function until<T>(look: () => T | Promise<T>, timeout = 30_000): Promise<NonNullable<T>> {
  return vi.waitFor(
    async () => {
      const found = await look();
      if (!found) throw new Error(`Still waiting for ${look.toString()}`);
      return found;
    },
    { timeout, interval: 15 },
  );
}

/** As `until`, with the bot's clock running fast, so that pacing and retries take no time. */
export function fastForwardUntil<T>({ clock }, look: () => T | Promise<T>, stepMs = 200) {
  return until(async () => (await look()) || void clock.advance(stepMs), 100_000).catch(() => {
    throw new Error(`Still waiting for ${look.toString()}`);
  });
}
