import type { Logger } from 'pino';
import type { DeliveryError, LiveTurn } from '../platforms/platform.ts';
import type { Batch } from '../router/events.ts';
import type { RoomState } from '../router/state.ts';

export type FeedEvent =
  /** A decision has been stored as the room's `n`th batch, and `state` is what it led to. */
  | { type: 'batch'; n: number; batch: Batch; state: RoomState; before?: RoomState }
  /** A running turn has new output. `draw` masks and cuts it, which costs time, so call it only to show it. */
  | { type: 'live'; room: string; turn: number; tool: boolean; draw(): LiveTurn }
  /** A turn had to wait for its agent's `rate_limit`. */
  | { type: 'paced'; agent: string; ms: number }
  /** The bot has begun to drain. */
  | { type: 'draining' }
  /** One attempt to send to a platform failed. */
  | { type: 'unsent'; platform: string; kind: DeliveryError['kind'] };

/** Tells observers, such as metrics and the live page, what happens in all rooms. */
export class Feed {
  readonly #listeners = new Set<(event: FeedEvent) => void>();
  readonly #log: Logger;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Returns the function that stops listening. */
  listen(listener: (event: FeedEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  emit(event: FeedEvent): void {
    for (const listener of this.#listeners) {
      try {
        listener(event);
      } catch (error) {
        this.#log.error({ err: error }, 'A watcher failed');
      }
    }
  }
}
