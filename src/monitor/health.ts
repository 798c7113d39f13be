import type { RoomManager } from '../rooms/room-manager.ts';

/** The answer to `/health`. Anyone who can reach the port may ask, so it holds no name, path or error text. */
export interface HealthReport {
  ok: boolean;
  /** `store`, and each chat platform. */
  checks: Record<string, boolean>;
}

/** How long the result of a test write is reused, so that frequent requests cause no more writes. */
const CACHE_MS = 1000;

export class Health {
  readonly #roomManager: RoomManager;
  #lastWrite: { at: number; worked: Promise<boolean> } | undefined;
  #failing = false;

  constructor(roomManager: RoomManager) {
    this.#roomManager = roomManager;
  }

  async report(): Promise<HealthReport> {
    const { clock } = this.#roomManager.services;
    const at = clock.monotonic();
    if (!this.#lastWrite || at - this.#lastWrite.at >= CACHE_MS)
      this.#lastWrite = { at, worked: this.#tryStore(clock.now()) };
    const checks: HealthReport['checks'] = { store: await this.#lastWrite.worked };
    for (const { platform, connected } of this.#roomManager.platformStatuses())
      if (connected !== undefined) checks[platform] = connected;
    return { ok: Object.values(checks).every(Boolean), checks };
  }

  async #tryStore(now: number): Promise<boolean> {
    const { store, log } = this.#roomManager.services;
    try {
      await store.testWrite(now);
      this.#failing = false;
    } catch (err) {
      if (!this.#failing) log.error({ err }, 'The store cannot be written. Check the disk.');
      this.#failing = true;
    }
    return !this.#failing;
  }
}
