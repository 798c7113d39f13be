import { SocketModeReceiver } from '@slack/bolt';
import type { Logger } from 'pino';
import { z } from 'zod';
import { type Clock, sleep } from '../../../base/clock.ts';
import { SetupError } from '../../../base/errors.ts';
import type { PlatformClock } from '../../platform-clock.ts';
import { reconnectDelay, STABLE_CONNECTION_MS } from '../../reconnect.ts';
import { BAD_TOKEN, clientOptions, SlackError, sdkLogger, TIMEOUT_MS, toSlackError } from '../api.ts';
import { appTokenRejected, socketModeOff } from '../setup/tokens.ts';
import { watchHeartbeat } from './heartbeat.ts';

export interface SlackEnvelope {
  type: string;
  body: unknown;
  ack(): Promise<void>;
}

export interface SocketOptions {
  appToken: string;
  apiUrl: string;
  clock: Clock;
  time: PlatformClock;
  log: Logger;
  /** Closes the socket for good. */
  signal: AbortSignal;
  onConnect(): void;
  onEnvelope(envelope: SlackEnvelope): void;
  onFailure(error: SetupError): void;
}

const ControlFrame = z.object({
  type: z.string(),
  reason: z.string().optional(),
  num_connections: z.number().optional(),
});

/**
 * Keeps exactly one Socket Mode connection. The SDK supplies the heartbeat, but its own reconnecting is off: that turns
 * a revoked token or a network error into an unhandled rejection.
 */
export class SlackSocket {
  /** The last sign of life, by Slack's time. */
  aliveAt = 0;
  readonly #options: SocketOptions;
  #connected = false;
  #everConnected = false;
  #running: Promise<void> | undefined;

  constructor(options: SocketOptions) {
    this.#options = options;
  }

  get connected(): boolean {
    return this.#connected && !this.#options.signal.aborted;
  }

  /** Makes one attempt. Once that has worked, the socket reconnects by itself. */
  async open(): Promise<void> {
    const first = this.#connect();
    this.#running = first.then(
      ({ lost }) => this.#reconnectLoop(lost),
      () => {},
    );
    await first;
  }

  /** Resolves when the socket has closed after the signal. */
  async closed(): Promise<void> {
    await this.#running;
  }

  async #reconnectLoop(first: Promise<string | undefined>): Promise<void> {
    const { clock, log, signal } = this.#options;
    let failures = 0;
    for (let lost = first; ; ) {
      const since = clock.monotonic();
      const reason = await lost;
      if (signal.aborted) return;
      if (reason === 'link_disabled') return this.#options.onFailure(socketModeOff());
      if (reason) log.info({ reason }, 'Slack asked for a new connection');
      else log.warn('The connection to Slack closed or stopped answering its heartbeat; reconnecting');
      if (clock.monotonic() - since >= STABLE_CONNECTION_MS) failures = 0;
      for (let minDelayMs = 0; ; ) {
        await sleep(clock, Math.max(minDelayMs, reconnectDelay(failures++)), signal);
        if (signal.aborted) return;
        try {
          ({ lost } = await this.#connect());
          break;
        } catch (error) {
          if (signal.aborted) return;
          if (error instanceof SetupError) return this.#options.onFailure(error);
          const { message, retryAfterMs } = toSlackError(error);
          log.warn(`Could not reconnect, and will keep trying: ${message}`);
          minDelayMs = retryAfterMs;
        }
      }
    }
  }

  /** `lost` resolves when the connection has closed, with Slack's reason if it gave one. */
  async #connect(): Promise<{ lost: Promise<string | undefined> }> {
    const { appToken, apiUrl, time, log, signal } = this.#options;
    const { client } = new SocketModeReceiver({
      appToken,
      logger: sdkLogger(log),
      autoReconnectEnabled: false,
      installerOptions: { clientOptions: clientOptions(apiUrl, signal, time) },
    });
    const disconnect = (): void => void client.disconnect();
    // The SDK would wait for Slack's greeting for ever. Like its heartbeat, this runs on real time.
    const deadline = setTimeout(disconnect, 2 * TIMEOUT_MS);
    let unwatch: (() => void) | undefined;
    const release = (): void => {
      clearTimeout(deadline);
      unwatch?.();
      signal.removeEventListener('abort', disconnect);
    };
    signal.addEventListener('abort', disconnect);

    let reason: string | undefined;
    client.on('ws_message', (data: unknown) => {
      const control = parseControlFrame(data);
      if (control?.type === 'disconnect') reason = control.reason;
      if (control?.type !== 'hello') return;
      unwatch ??= watchHeartbeat(client, () => (this.aliveAt = time.now()), disconnect);
      this.aliveAt = time.now();
      this.#onHello(control.num_connections ?? 1);
    });
    // Bolt's `App` acknowledges an event before any listener has stored it, so envelopes are taken from the receiver.
    client.on('slack_event', (envelope: SlackEnvelope) => this.#options.onEnvelope(envelope));
    const lost = new Promise<string | undefined>((resolve) => {
      client.once('disconnected', () => {
        this.#connected = false;
        release();
        resolve(reason);
      });
    });

    try {
      await client.start();
      clearTimeout(deadline);
      return { lost };
    } catch (cause) {
      release();
      if (reason === 'link_disabled') throw socketModeOff();
      if (cause === undefined) throw new SlackError('unclear', '', 'The socket closed before Slack had greeted it');
      const error = toSlackError(cause);
      throw BAD_TOKEN.test(error.code) || error.code === 'missing_scope' ? appTokenRejected(error.code) : error;
    }
  }

  #onHello(connections: number): void {
    const { log } = this.#options;
    if (connections > 1) {
      const stale = this.#everConnected ? ' One may be the connection that was just lost.' : '';
      log.warn(
        `This Slack app has ${connections} connections, and each message goes to only one of them. Stop any other program that uses this SLACK_APP_TOKEN.${stale}`,
      );
    }
    log.info('Connected to Slack');
    this.#connected = true;
    this.#everConnected = true;
    this.#options.onConnect();
  }
}

function parseControlFrame(data: unknown): z.infer<typeof ControlFrame> | undefined {
  try {
    return ControlFrame.parse(JSON.parse(String(data)));
  } catch {
    return undefined;
  }
}
