import type { Outbox } from '../outbox/outbox.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import type { DecisionLoop } from './decision-loop.ts';

/** What a room's turns and tasks work with. */
export interface RoomDeps extends PlatformDeps {
  loop: DecisionLoop;
  outbox: Outbox;
}
