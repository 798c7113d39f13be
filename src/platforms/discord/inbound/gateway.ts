import { type SessionInfo, WebSocketShardEvents, WebSocketShardStatus } from '@discordjs/ws';
import { GatewayCloseCodes, GatewayIntentBits, Routes } from 'discord.js';
import type { Logger } from 'pino';
import { z } from 'zod';
import { type Clock, sleep } from '../../../base/clock.ts';
import { messageOf, SetupError } from '../../../base/errors.ts';
import { DeliveryError } from '../../platform.ts';
import { FIRST_CONNECT_ATTEMPTS, reconnectDelay, STABLE_CONNECTION_MS } from '../../reconnect.ts';
import type { DiscordApi } from '../api.ts';
import { messageIntentOff, tokenRejected } from '../setup/token-and-permissions.ts';
import { Shard, type ShardOptions } from './shard.ts';

export interface GatewayOptions {
  token: string;
  api: DiscordApi;
  clock: Clock;
  log: Logger;
  /** Closes the connection for good. */
  signal: AbortSignal;
  /** Called before a connection's first event. */
  onConnect(): void;
  onEvent(type: string, data: unknown): void;
}

const { Guilds, GuildExpressions, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
const INTENTS = Guilds | GuildExpressions | GuildMessages | DirectMessages | MessageContent;

/** Discord takes one new session in five seconds. */
const BETWEEN_SESSIONS_MS = 5000;

const GatewayInfo = z.object({
  url: z.url({ protocol: /^wss?$/ }),
  shards: z.number(),
  session_start_limit: z.object({
    total: z.number(),
    remaining: z.number(),
    reset_after: z.number(),
    max_concurrency: z.number(),
  }),
});

/** Keeps exactly one connection to the gateway, and resumes its session where it can. */
export class Gateway {
  /** The last sign of life, by Discord's time. */
  aliveAt = 0;
  readonly #options: GatewayOptions;
  #shard: Shard | undefined;
  #session: SessionInfo | undefined;
  #info: ShardOptions['gatewayInformation'] | undefined;
  #nextSessionAt = 0;
  #everConnected = false;

  constructor(options: GatewayOptions) {
    this.#options = options;
    options.signal.addEventListener('abort', () => void this.#shard?.destroy());
  }

  get connected(): boolean {
    return this.#shard?.status === WebSocketShardStatus.Ready && !this.#shard.closing;
  }

  probe(): void {
    if (this.connected) this.#shard?.probe();
  }

  /** Reconnects until the signal aborts. Throws a `SetupError`, or any error if there never was a connection. */
  async run(): Promise<void> {
    const { clock, log, signal } = this.#options;
    for (let failures = 0; !signal.aborted; ) {
      let minDelayMs = 0;
      try {
        const lasted = await this.#connect();
        if (signal.aborted) return;
        if (lasted >= STABLE_CONNECTION_MS) failures = 0;
        log.info('The connection to Discord closed or stopped answering its heartbeat; reconnecting');
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof SetupError || (!this.#everConnected && failures + 1 >= FIRST_CONNECT_ATTEMPTS))
          throw error;
        log.warn(`Could not connect to Discord, and will try again: ${messageOf(error)}`);
        minDelayMs = Math.max(error instanceof DeliveryError ? error.retryAfterMs : 0, 1000);
      }
      await sleep(clock, Math.max(minDelayMs, reconnectDelay(failures++)), signal);
    }
  }

  /** Connects, and resolves to how long the connection lasted once it has closed. Throws if it never came up. */
  async #connect(): Promise<number> {
    const { token, api, clock, log, signal } = this.#options;
    if (!this.#session || !this.#info) this.#info = await this.#waitForSessionStart();
    signal.throwIfAborted();
    const shard = new Shard({ token, intents: INTENTS, gatewayInformation: this.#info, session: this.#session });
    this.#shard = shard;
    let connectedAt: number | undefined;
    let reason = 'it closed the connection or could not be reached';
    shard.on(WebSocketShardEvents.Error, ({ error }) => {
      reason = error.message;
    });
    shard.on(WebSocketShardEvents.HeartbeatComplete, () => {
      if (connectedAt !== undefined) this.aliveAt = api.time.now();
    });
    shard.on(WebSocketShardEvents.Dispatch, ({ data: { t: type, d: data } }) => {
      if (signal.aborted) return;
      this.aliveAt = api.time.now();
      const first = connectedAt === undefined;
      connectedAt ??= clock.monotonic();
      // A new session says who the bot is, which catching up needs.
      const isReady = String(type) === 'READY';
      if (isReady) this.#options.onEvent(type, data);
      if (first) {
        this.#everConnected = true;
        log.info('Connected to Discord');
        this.#options.onConnect();
      }
      if (!isReady) this.#options.onEvent(type, data);
    });
    // Every failure also closes the shard.
    shard.connect().catch(() => {});

    const { code, resumable } = await shard.closed;
    this.#session = resumable ? shard.session : undefined;
    const fatal = fatalError(code);
    if (fatal) throw fatal;
    if (connectedAt === undefined) throw new Error(`Discord's gateway did not answer (${reason})`);
    return clock.monotonic() - connectedAt;
  }

  /** Waits until a new session may start. Discord resets the token of a bot that starts too many in a day. */
  async #waitForSessionStart(): Promise<ShardOptions['gatewayInformation']> {
    const { api, clock, log, signal } = this.#options;
    const info = await api.sendAndParse(GatewayInfo, 'get', Routes.gatewayBot());
    const { remaining, reset_after: resetMs } = info.session_start_limit;
    if (remaining < 1) {
      log.warn(`Discord allows this bot no more connections today. Waiting ${Math.ceil(resetMs / 60_000)} min.`);
    }
    const wait = Math.max(remaining < 1 ? resetMs : 0, this.#nextSessionAt - clock.monotonic());
    if (wait > 0) await sleep(clock, wait, signal);
    this.#nextSessionAt = clock.monotonic() + BETWEEN_SESSIONS_MS;
    return info;
  }
}

function fatalError(code: GatewayCloseCodes | undefined): SetupError | undefined {
  switch (code) {
    case GatewayCloseCodes.AuthenticationFailed:
      return tokenRejected();
    case GatewayCloseCodes.DisallowedIntents:
      return messageIntentOff();
    case GatewayCloseCodes.ShardingRequired:
      return new SetupError(
        'This Discord bot is in too many servers for one connection. Make a bot for Roomful alone.',
      );
    case GatewayCloseCodes.InvalidShard:
    case GatewayCloseCodes.InvalidAPIVersion:
    case GatewayCloseCodes.InvalidIntents:
      return new SetupError(`Discord no longer accepts how Roomful connects (close code ${code}). Update Roomful.`);
    default:
      return undefined;
  }
}
