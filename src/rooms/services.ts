import type { Logger } from 'pino';
import type { Clock } from '../base/clock.ts';
import type { Mask } from '../base/secrets/mask.ts';
import type { Config } from '../config/config.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Host } from '../hosts/host.ts';
import type { Plugins } from '../plugins/plugins.ts';
import type { Store } from '../store/store.ts';
import type { Drain } from './draining/drain.ts';
import type { Feed } from './feed.ts';
import type { GlobalLimits } from './global-limits.ts';
import type { Forges } from './pull-requests/forges.ts';
import type { Poller } from './pull-requests/poller.ts';
import type { Searcher } from './search/searcher.ts';
import type { SharedFolders } from './shared-folders.ts';

/** What rooms need from the rest of the program. All share one object, whose `config` and `mask` a reload changes. */
export interface Services {
  config: Config;
  store: Store;
  /** Absent for a bot that stores nothing. */
  home?: string;
  /** This machine's host. A room finds its own with `hostOf`. */
  host: Host;
  fleet?: Fleet;
  forges: Forges;
  clock: Clock;
  log: Logger;
  mask: Mask;
  globalLimits: GlobalLimits;
  feed: Feed;
  plugins?: Plugins;
  sharedFolders: SharedFolders;
  poller: Poller;
  drain: Drain;
  searcher: Searcher;
}
