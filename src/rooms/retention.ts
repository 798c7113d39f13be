import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { sleep } from '../base/clock.ts';
import { WorkerAway } from '../hosts/fleet.ts';
import { DAMAGED } from '../store/records.ts';
import type { RoomRemoval } from '../store/room-log.ts';
import { ClockJumps } from './clock-jumps.ts';
import { hostOf, isWorkerAway } from './host-lookup.ts';
import { OVERLAP_MS } from './inbound/missed-messages.ts';
import { roomFolderOf } from './opening/room-setup.ts';
import type { Services } from './services.ts';

/** Start-up and catching up go first. */
const FIRST_MS = 60_000;
const EVERY_MS = 60 * 60_000;

/** Removes the rooms that have been over for longer than `retention`, and whatever else would pile up. */
export class Retention {
  readonly #services: Services;
  readonly #platforms: string[];
  readonly #jumps: ClockJumps;
  readonly #stopping = new AbortController();
  readonly #stopped = once(this.#stopping.signal, 'abort').then(() => undefined);
  #running: Promise<void> | undefined;
  /** A room up to this number that has no log never will. A later one may be opening right now. */
  #settled = 0;

  constructor(services: Services, platforms: string[]) {
    this.#services = services;
    this.#platforms = platforms;
    this.#jumps = new ClockJumps(services);
  }

  start(): void {
    this.#running = this.#run();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { clock, config, log } = this.#services;
    const { signal } = this.#stopping;
    const first = sleep(clock, FIRST_MS, signal);
    // If the store cannot be written, the sweep says so.
    if (config.retentionMs !== undefined) await this.#jumps.begin().catch(() => {});
    for (await first; !signal.aborted; ) {
      const next = sleep(clock, EVERY_MS, signal);
      await this.#sweep().catch((err: unknown) => {
        if (!signal.aborted) log.warn({ err }, 'Old rooms could not be removed. The next try is in an hour.');
      });
      await next;
    }
  }

  async #sweep(): Promise<void> {
    const { store, clock, config, log } = this.#services;
    const { signal } = this.#stopping;
    if (config.retentionMs === undefined) return;
    const now = clock.now();
    const cutoff = await this.#cutoff(now, config.retentionMs);
    const count = await store.list.count();
    let removed = 0;
    for await (const { n, id } of store.list.oldestFirst()) {
      await breathe(undefined, { signal });
      if (id === DAMAGED) continue;
      try {
        // Rooms are listed in the order they opened. A date in the future is from a clock that was wrong.
        const openedAt = (await store.log(id).batch(1))?.at ?? 0;
        if (openedAt >= cutoff && openedAt <= now && !(await store.log(id).removal())) break;
        const removal = await store.roomLocks.run(id, () => this.#condemn(n, id, cutoff));
        if (!removal) continue;
        await this.#forgetFiles(removal, cutoff - config.retentionMs);
        await this.#forgetDownloads(id);
        await store.erase(n, id, signal);
        removed++;
      } catch (err) {
        signal.throwIfAborted();
        log.warn({ room: id, err }, `Room ${id} could not be removed. The next try is in an hour.`);
      }
    }
    this.#settled = count;
    if (removed > 0) store.purge();
    await store.list.trim();
    await store.expire(cutoff, now, signal);
    log[removed > 0 ? 'info' : 'debug']({ removed }, 'Old rooms have been removed');
  }

  async #cutoff(now: number, retentionMs: number): Promise<number> {
    const { store, log } = this.#services;
    const presences = await Promise.all(this.#platforms.map((platform) => store.catchUpState(platform)));
    const heard = presences.flatMap((presence) => presence?.at ?? []);
    const doubtedMs = await this.#jumps.doubtedMs(retentionMs, heard.length > 0 ? Math.max(...heard) : undefined);
    if (doubtedMs > 0) log.debug({ doubtedMs }, 'The clock has jumped ahead, which does not count towards retention');
    // Catching up reads messages from before the last sign of life again, and knows them only by their traces.
    return Math.min(now - doubtedMs - retentionMs, ...heard.map((at) => at - OVERLAP_MS));
  }

  /** Nothing for a room that stays. */
  async #condemn(n: number, id: string, cutoff: number): Promise<RoomRemoval | undefined> {
    const { store } = this.#services;
    const log = store.log(id);
    const begun = await log.removal();
    if (begun) return begun;
    const state = await log.load();
    if (!state) return n <= this.#settled ? log.markRemoved(undefined) : undefined;
    if (state.open || (await store.active(state.place.platform)).includes(id)) return undefined;
    const last = await log.batch(log.next - 1);
    return last && last.at < cutoff ? log.markRemoved(state) : undefined;
  }

  /** What `chat` and `run` saved of the room's posted files. */
  async #forgetDownloads(id: string): Promise<void> {
    const { home } = this.#services;
    const folder = home && join(home, 'downloads');
    if (!folder || !existsSync(folder)) return;
    for (const name of await readdir(folder))
      if (name.startsWith(`${id}-`)) await rm(join(folder, name), { recursive: true, force: true });
  }

  async #forgetFiles({ state }: RoomRemoval, giveUpBefore: number): Promise<void> {
    if (!state) return;
    const { log } = this.#services;
    const { id, work } = state;
    if (isWorkerAway(this.#services, state)) {
      if (state.activeAt >= giveUpBefore) throw new WorkerAway(work.worker ?? '');
      return log.warn(
        { room: id },
        `Room ${id} is removed, but for its files on worker ${work.worker}, which is gone.`,
      );
    }
    const forgetting = hostOf(this.#services, state).work?.forget(roomFolderOf(state));
    // A call to a worker waits while Redis is down, which must not hold up a shutdown.
    const forgotten = await (work.worker === undefined ? forgetting : Promise.race([forgetting, this.#stopped]));
    this.#stopping.signal.throwIfAborted();
    if (forgotten?.kept)
      log.warn({ room: id }, `Room ${id} is removed, but for work that is not committed, in ${work.checkout?.folder}.`);
  }
}
