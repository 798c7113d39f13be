import type { BackgroundWork } from '../base/async.ts';
import type { Sender } from './outbox/sender.ts';
import type { Services } from './services.ts';

/** What all the rooms of one platform share. */
export interface PlatformDeps {
  sender: Sender;
  background: BackgroundWork;
  services: Services;
}
