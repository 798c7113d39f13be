import { type SessionInfo, WebSocketShardEvents, WebSocketShardStatus } from '@discordjs/ws';
import { GatewayCloseCodes, GatewayIntentBits, Routes } from 'discord.js';
import type { Logger } from 'pino';
import { z } from 'zod';
import { type Clock, sleep } from '../../../base/clock.ts';
import { messageOf, SetupError } from '../../../base/errors.ts';
import { DeliveryError } from '../../platform.ts';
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
  /** Comes before a connection's first event. */
  onConnect(): void;
  onEvent(type: string, data: unknown): void;
}

const { Guilds, GuildExpressions, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
const INTENTS = Guilds | GuildExpressions | GuildMessages | DirectMessages | MessageContent;

const FIRST_ATTEMPTS = 3;
const LONGEST_WAIT_MS = 30_000;
/** A connection that lasted this long was sound, so its loss starts the waits afresh. */
const STEADY_MS = 10_000;
/** Discord takes one new session in five seconds. */
const BETWEEN_SESSIONS_MS = 5000;

const Address = z.object({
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
  #link: Shard | undefined;
  #session: SessionInfo | undefined;
  #address: ShardOptions['gatewayInformation'] | undefined;
  #nextSessionAt = 0;
  #everUp = false;

  constructor(options: GatewayOptions) {
    this.#options = options;
    options.signal.addEventListener('abort', () => void this.#link?.destroy());
  }

  get connected(): boolean {
    return this.#link?.status === WebSocketShardStatus.Ready && !this.#link.closing;
  }

  probe(): void {
    if (this.connected) this.#link?.probe();
  }

  /** Runs until the signal. Throws a `SetupError`, or any error if there never was a connection. */
  async run(): Promise<void> {
    const { clock, log, signal } = this.#options;
    for (let setbacks = 0; !signal.aborted; ) {
      let asked = 0;
      try {
        const lasted = await this.#connect();
        if (signal.aborted) return;
        if (lasted >= STEADY_MS) setbacks = 0;
        log.info('The connection to Discord closed or stopped answering its heartbeat; reconnecting');
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof SetupError || (!this.#everUp && setbacks + 1 >= FIRST_ATTEMPTS)) throw error;
        log.warn(`Could not connect to Discord, and will try again: ${messageOf(error)}`);
        asked = Math.max(error instanceof DeliveryError ? error.retryAfterMs : 0, 1000);
      }
      await sleep(clock, Math.max(asked, Math.min(250 * (2 ** setbacks++ - 1), LONGEST_WAIT_MS)), signal);
    }
  }

  /** Resolves, when the connection has ended, to how long it was up. Throws if it never came up. */
  async #connect(): Promise<number> {
    const { token, api, clock, log, signal } = this.#options;
    if (!this.#session || !this.#address) this.#address = await this.#admission();
    signal.throwIfAborted();
    const link = new Shard({ token, intents: INTENTS, gatewayInformation: this.#address, session: this.#session });
    this.#link = link;
    let upAt: number | undefined;
    let trouble = 'it closed the connection or could not be reached';
    link.on(WebSocketShardEvents.Error, ({ error }) => {
      trouble = error.message;
    });
    link.on(WebSocketShardEvents.HeartbeatComplete, () => {
      if (upAt !== undefined) this.aliveAt = api.time.now();
    });
    link.on(WebSocketShardEvents.Dispatch, ({ data: { t: type, d: data } }) => {
      if (signal.aborted) return;
      this.aliveAt = api.time.now();
      const first = upAt === undefined;
      upAt ??= clock.monotonic();
      // A new session says who the bot is, which catching up needs.
      const greeting = String(type) === 'READY';
      if (greeting) this.#options.onEvent(type, data);
      if (first) {
        this.#everUp = true;
        log.info('Connected to Discord');
        this.#options.onConnect();
      }
      if (!greeting) this.#options.onEvent(type, data);
    });
    // Every failure also ends the link.
    link.connect().catch(() => {});

    const { code, resumable } = await link.closed;
    this.#session = resumable ? link.session : undefined;
    const fatal = fatalError(code);
    if (fatal) throw fatal;
    if (upAt === undefined) throw new Error(`Discord's gateway did not answer (${trouble})`);
    return clock.monotonic() - upAt;
  }

  /** Waits until a new session may start. Discord resets the token of a bot that starts too many in a day. */
  async #admission(): Promise<ShardOptions['gatewayInformation']> {
    const { api, clock, log, signal } = this.#options;
    const address = await api.sendAndParse(Address, 'get', Routes.gatewayBot());
    const { remaining, reset_after: resetMs } = address.session_start_limit;
    if (remaining < 1) {
      log.warn(`Discord allows this bot no more connections today. Waiting ${Math.ceil(resetMs / 60_000)} min.`);
    }
    const wait = Math.max(remaining < 1 ? resetMs : 0, this.#nextSessionAt - clock.monotonic());
    if (wait > 0) await sleep(clock, wait, signal);
    this.#nextSessionAt = clock.monotonic() + BETWEEN_SESSIONS_MS;
    return address;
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
