import type { Monitor } from '../monitor/monitor.ts';
import type { Hub } from '../rooms/hub.ts';
import type { BotStatus } from './shapes.ts';
import type { Streams } from './streams.ts';

/** What the routes work on. */
export interface Control {
  hub: Hub;
  streams: Streams;
  monitor: Monitor;
  kind: BotStatus['kind'];
  /** The name of a caller that gives none. */
  user: string;
  /** The live page's address with the token in it, once the port is listening. */
  link?: string;
  /** Asks the program to stop. */
  shutdown(): void;
}
