import type { Monitor } from '../monitor/monitor.ts';
import type { RoomManager } from '../rooms/room-manager.ts';
import type { BotStatus } from './api-types.ts';
import type { EventStreams } from './event-streams.ts';

export interface ApiDeps {
  roomManager: RoomManager;
  streams: EventStreams;
  monitor: Monitor;
  kind: BotStatus['kind'];
  /** The name of a caller that gives none. */
  user: string;
  /** The live page's address with the token in it, once the port is listening. */
  link?: string;
  /** Asks the program to stop. */
  shutdown(): void;
}
