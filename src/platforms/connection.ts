import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { type Clock, sleep } from '../base/clock.ts';
import { messageOf, SetupError } from '../base/errors.ts';
import { DeliveryError, type Inbox } from './platform.ts';

/** How often the first connection is tried before start-up fails. Once one has worked, there is no limit. */
const FIRST_CONNECT_ATTEMPTS = 3;
/** A connection that lasted this long was sound, so the count of failures starts again when it is lost. */
const STABLE_CONNECTION_MS = 10_000;
const MAX_DELAY_MS = 30_000;

interface ConnectionOptions {
  label: string;
  apiUrl: string;
  clock: Clock;
  log: Logger;
  /** The shortest wait after the given number of failed attempts. */
  minRetryMs(failures: number): number;
}

/** Keeps exactly one connection to a chat service, and reconnects until it is closed or meets a `SetupError`. */
export class Connection {
  /** The last sign of life, by the platform's time. */
  aliveAt = 0;
  everConnected = false;
  readonly #options: ConnectionOptions;
  readonly #closing = new AbortController();
  /** Aborts when the connection is closed for good. */
  readonly signal = this.#closing.signal;
  /** When the current socket came up, by the monotonic clock. */
  #upSince: number | undefined;
  #running: Promise<void> | undefined;
  #onFailure: ((error: Error) => void) | undefined;

  constructor(options: ConnectionOptions) {
    this.#options = options;
    // Every request under way listens to this signal.
    setMaxListeners(0, this.signal);
  }

  get up(): boolean {
    return this.#upSince !== undefined && !this.signal.aborted;
  }

  /**
   * Resolves at the first connection; a failure after that goes to the inbox. `connectOnce` opens a socket, calls
   * `onConnect` before its first event, and resolves when it has closed.
   */
  open(inbox: Inbox, connectOnce: (onConnect: () => void) => Promise<void>): Promise<void> {
    const { label, apiUrl, clock, log } = this.#options;
    return new Promise((resolve, reject) => {
      this.#onFailure = reject;
      const onConnect = (): void => {
        log.info(`Connected to ${label}`);
        this.#upSince = clock.monotonic();
        this.everConnected = true;
        this.#onFailure = (error) => inbox.failed(error);
        inbox.connected();
        resolve();
      };
      this.#running = this.#reconnectLoop(() => connectOnce(onConnect)).then(
        () => reject(new Error(`Roomful stopped before it had connected to ${label}`)),
        (error: unknown) => {
          const message = `Could not connect to ${apiUrl}: ${messageOf(error)}. Check the network, then start again.`;
          this.fail(error instanceof SetupError ? error : new DeliveryError('unclear', message));
        },
      );
    });
  }

  fail(error: Error): void {
    if (!this.#onFailure || this.signal.aborted) return;
    this.#closing.abort();
    this.#onFailure(error);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#running;
  }

  async #reconnectLoop(connectOnce: () => Promise<void>): Promise<void> {
    const { label, clock, log } = this.#options;
    for (let failures = 0; !this.signal.aborted; failures++) {
      let minDelayMs = 0;
      try {
        await connectOnce();
        if (clock.monotonic() - (this.#upSince ?? Infinity) >= STABLE_CONNECTION_MS) failures = 0;
      } catch (error) {
        if (this.signal.aborted) return;
        if (error instanceof SetupError || (!this.everConnected && failures + 1 >= FIRST_CONNECT_ATTEMPTS)) throw error;
        log.warn(`Could not connect to ${label}, and will try again: ${messageOf(error)}`);
        const askedMs = error instanceof DeliveryError ? error.retryAfterMs : 0;
        minDelayMs = Math.max(askedMs, this.#options.minRetryMs(failures + 1));
      }
      this.#upSince = undefined;
      const delayMs = Math.min(250 * (2 ** failures - 1), MAX_DELAY_MS);
      await sleep(clock, Math.max(minDelayMs, delayMs), this.signal);
    }
  }
}
