/** How often the first connection is tried before start-up fails. Once one has worked, there is no limit. */
export const FIRST_CONNECT_ATTEMPTS = 3;
/** A connection that lasted this long was sound, so the count of failures starts again when it is lost. */
export const STABLE_CONNECTION_MS = 10_000;
const MAX_DELAY_MS = 30_000;

export function reconnectDelay(failures: number): number {
  return Math.min(250 * (2 ** failures - 1), MAX_DELAY_MS);
}
