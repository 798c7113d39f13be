import pDefer from 'p-defer';
import type { Config } from '../config/config.ts';
import { localPlatform } from '../platforms/local/platform.ts';
import type { Platform } from '../platforms/platform.ts';
import { Drain } from './draining/drain.ts';
import type { Wait } from './draining/waits.ts';
import { Feed } from './feed.ts';
import { GlobalLimits } from './global-limits.ts';
import { ApiHandler } from './inbound/api-handler.ts';
import type { Room } from './loop/room.ts';
import { PlatformRooms, type PlatformStatus } from './platform-rooms.ts';
import { Poller } from './pull-requests/poller.ts';
import { Retention } from './retention.ts';
import { RoomReader } from './room-reader.ts';
import { Searcher } from './search/searcher.ts';
import type { Services } from './services.ts';
import { SharedFolders } from './shared-folders.ts';

type RoomManagerOptions = Omit<
  Services,
  'globalLimits' | 'feed' | 'sharedFolders' | 'poller' | 'drain' | 'searcher'
> & {
  platforms: Platform[];
};

/** All rooms on all platforms, local rooms included. */
export class RoomManager {
  readonly #failure = pDefer<Error>();
  /** Resolves when a platform or the store has failed for good. */
  readonly failure = this.#failure.promise;
  readonly fail: (error: Error) => void = this.#failure.resolve;
  readonly feed: Feed;
  readonly roomReader: RoomReader;
  readonly apiHandler: ApiHandler;
  closing = false;
  /** A reload changes `config` and `mask` in place, so read them when they are needed. */
  readonly services: Services;
  readonly #retention: Retention;
  readonly #platformRooms: Map<string, PlatformRooms>;
  #drained: Promise<undefined> | undefined;

  constructor({ platforms, ...parts }: RoomManagerOptions) {
    this.feed = new Feed(parts.log);
    const services = Object.assign(parts, {
      globalLimits: new GlobalLimits(parts),
      feed: this.feed,
      sharedFolders: new SharedFolders(),
      poller: new Poller(parts),
      drain: new Drain(parts.clock, this.feed),
      searcher: new Searcher(parts, this.feed),
    });
    this.services = services;
    this.#platformRooms = new Map(
      [...platforms, localPlatform].map((platform) => [platform.name, new PlatformRooms(platform, services)]),
    );
    services.fleet?.watch(() => this.reconfigure(services));
    this.roomReader = new RoomReader(services, [...this.#platformRooms.keys()]);
    this.#retention = new Retention(services, platforms);
    this.apiHandler = new ApiHandler(this.#platformRooms, this.roomReader, services);
  }

  platformStatuses(): PlatformStatus[] {
    return [...this.#platformRooms.values()].map((rooms) => rooms.status());
  }

  /** Recovers the rooms and connects the platforms. */
  async start(): Promise<void> {
    const { store, log } = this.services;
    store.onDamage((key) => log.error({ key }, `The stored record ${key} is damaged. It is kept, and not used.`));
    this.#retention.start();
    this.services.searcher.start();
    await Promise.all([...this.#platformRooms.values()].map((rooms) => rooms.start(this.fail)));
  }

  /** Applies a new config: to access at once, and to rooms from their next turn. Give it to the host first. */
  reconfigure(next: Pick<Services, 'config' | 'mask'>): void {
    const isNew = next.config !== this.services.config;
    Object.assign(this.services, { config: next.config, mask: next.mask });
    if (isNew) this.services.poller.pollSoon();
    for (const rooms of this.#platformRooms.values()) {
      rooms.reconfigure();
      if (isNew) rooms.applyAccess();
    }
  }

  /**
   * Sends plain text, masked, by direct message to these people, user groups and roles, on every chat platform. Resolves
   * to how many people got it, and never rejects. It is in no log, so a restart does not send it again. Anyone who is not
   * on `allow` is left out.
   */
  async tellApprovers(ids: string[], text: string, allow: Config['allow'] = 'everyone'): Promise<number> {
    const reached = await Promise.all(
      [...this.#platformRooms.values()].map((rooms) => rooms.tellApprovers(ids, text, allow)),
    );
    return reached.reduce((sum, each) => sum + each, 0);
  }

  /** Starts no more turns, and resolves once `close` would cut nothing off. Safe to call twice. */
  drain(): Promise<undefined> {
    return (this.#drained ??= this.#drain());
  }

  /** What a drain is waiting for. */
  waits(): Wait[] {
    const { drain } = this.services;
    return drain.active && !this.closing ? drain.holding(this.#rooms().flatMap((room) => room.waits())) : [];
  }

  /** Cancels turns, gives posts a few seconds to go out, and disconnects. Unsent posts go out at the next start. */
  async close(): Promise<void> {
    this.closing = true;
    this.services.poller.stop();
    this.services.searcher.stop();
    await this.#retention.stop();
    await Promise.all([...this.#platformRooms.values()].map((rooms) => rooms.close()));
    await this.services.searcher.idle();
  }

  async #drain(): Promise<undefined> {
    const { drain, log } = this.services;
    drain.begin();
    log.info('Draining: no new turn starts, and Roomful stops once its running work has finished.');
    await Promise.all(this.#rooms().map((room) => room.holdTurns()));
    await drain.untilDone(() => this.waits());
    return undefined;
  }

  #rooms(): Room[] {
    return [...this.#platformRooms.values()].flatMap((rooms) => rooms.all());
  }
}
