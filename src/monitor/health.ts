import type { RoomManager } from '../rooms/room-manager.ts';

/** The answer to `/health`. Anyone who can reach the port may ask, so it holds no name, path or error text. */
export interface HealthReport {
  ok: boolean;
  /** `store` and each chat platform, and `config` while it fails. */
  checks: Record<string, boolean>;
  /** No failure, since a supervisor would then end the turns that the drain waits for. */
  draining?: true;
}

/** How long the result of a test write is reused, so that frequent requests cause no more writes. */
const CACHE_MS = 1000;

/** Returns the function that answers `/health` for this bot. */
export function createHealthCheck(
  roomManager: RoomManager,
  configRejected: () => boolean,
): () => Promise<HealthReport> {
  let lastWrite: { at: number; worked: Promise<boolean> } | undefined;
  let failing = false;

  const tryStore = async (): Promise<boolean> => {
    const { store, clock, log } = roomManager.services;
    try {
      await store.testWrite(clock.now());
      failing = false;
    } catch (err) {
      if (!failing) log.error({ err }, 'The store cannot be written. Check the disk.');
      failing = true;
    }
    return !failing;
  };

  return async () => {
    const at = roomManager.services.clock.monotonic();
    if (!lastWrite || at - lastWrite.at >= CACHE_MS) lastWrite = { at, worked: tryStore() };
    const checks: HealthReport['checks'] = { store: await lastWrite.worked };
    for (const { platform, connected } of roomManager.platformStatuses())
      if (connected !== undefined) checks[platform] = connected;
    if (configRejected()) checks.config = false;
    return {
      ok: Object.values(checks).every(Boolean),
      checks,
      ...(roomManager.services.drain.active && { draining: true }),
    };
  };
}
