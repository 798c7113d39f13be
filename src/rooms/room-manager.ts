import { LocalPlatform } from '../platforms/local/platform.ts';
import type { Platform } from '../platforms/platform.ts';
import { Feed } from './feed.ts';
import { GlobalLimits } from './global-limits.ts';
import { ApiHandler } from './inbound/api-handler.ts';
import { PlatformRooms, type PlatformStatus } from './platform-rooms.ts';
import { Retention } from './retention.ts';
import { RoomReader } from './room-reader.ts';
import type { Services } from './services.ts';
import { SharedFolders } from './shared-folders.ts';

/** All rooms on all platforms, local rooms included. */
export class RoomManager {
  /** Resolves when a platform or the store has failed for good. */
  readonly failure: Promise<Error>;
  readonly feed: Feed;
  readonly roomReader: RoomReader;
  readonly apiHandler: ApiHandler;
  closing = false;
  fail: (error: Error) => void = () => {};
  readonly #services: Services;
  readonly #retention: Retention;
  readonly #stations: Map<string, PlatformRooms>;

  constructor({
    platforms,
    ...parts
  }: Omit<Services, 'globalLimits' | 'feed' | 'sharedFolders'> & { platforms: Platform[] }) {
    this.feed = new Feed(parts.log);
    const services = Object.assign(parts, {
      globalLimits: new GlobalLimits(parts),
      feed: this.feed,
      sharedFolders: new SharedFolders(),
    });
    this.#services = services;
    this.#stations = new Map(
      [...platforms, new LocalPlatform()].map((platform) => [platform.name, new PlatformRooms(platform, services)]),
    );
    services.fleet?.watch(() => this.reconfigure(services));
    this.roomReader = new RoomReader(services, [...this.#stations.keys()]);
    this.#retention = new Retention(
      services,
      platforms.map(({ name }) => name),
    );
    this.apiHandler = new ApiHandler(this.#stations, this.roomReader, services);
    this.failure = new Promise((resolve) => {
      this.fail = resolve;
    });
  }

  /** What is in force now, since a reload changes it. */
  get services(): Pick<Services, 'config' | 'mask' | 'host' | 'fleet' | 'store' | 'clock' | 'log'> {
    return this.#services;
  }

  platformStatuses(): PlatformStatus[] {
    return [...this.#stations.values()].map((station) => station.status());
  }

  /** Recovers the rooms and connects the platforms. */
  async start(): Promise<void> {
    const { store, log } = this.#services;
    store.onDamage((key) => log.error({ key }, `The stored record ${key} is damaged. It is kept, and not used.`));
    this.#retention.start();
    await Promise.all([...this.#stations.values()].map((station) => station.start(this.fail)));
  }

  /** Access follows the new config at once, and rooms from their next turn. Give it to the host first. */
  reconfigure(next: Pick<Services, 'config' | 'mask'>): void {
    Object.assign(this.#services, { config: next.config, mask: next.mask });
    for (const station of this.#stations.values()) station.reconfigure();
  }

  /** Cancels turns, gives posts a few seconds to go out, and disconnects. What is still owed is posted at the next start. */
  async close(): Promise<void> {
    this.closing = true;
    await this.#retention.stop();
    await Promise.all([...this.#stations.values()].map((station) => station.close()));
  }
}
