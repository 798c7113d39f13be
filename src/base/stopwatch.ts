import type { Clock } from './clock.ts';

/**
 * Returns a function that gives the most time that can have passed since this call. It is for what must expire across a
 * sleep, which on Linux only the wall clock counts, and despite a step back, which only the monotonic clock ignores.
 */
export function stopwatch(clock: Clock): () => number {
  const [wall, monotonic] = [clock.now(), clock.monotonic()];
  return () => Math.max(clock.now() - wall, clock.monotonic() - monotonic);
}
