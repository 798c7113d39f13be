import { type SessionInfo, WebSocketShardEvents, WebSocketShardStatus } from '@discordjs/ws';
import { GatewayCloseCodes, GatewayIntentBits, Routes } from 'discord.js';
import { z } from 'zod';
import { sleep } from '../../../base/clock.ts';
import { SetupError } from '../../../base/errors.ts';
import type { Network } from '../../../base/network/network.ts';
import type { Connection } from '../../connection.ts';
import type { DiscordDeps } from '../deps.ts';
import { messageIntentOff, tokenRejected } from '../setup/token-and-permissions.ts';
import { type GatewayRelay, startRelay } from './gateway-relay.ts';
import { Shard, type ShardOptions } from './shard.ts';

const { Guilds, GuildExpressions, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
export const INTENTS = Guilds | GuildExpressions | GuildMessages | DirectMessages | MessageContent;

/** Discord takes one new session in five seconds. */
const BETWEEN_SESSIONS_MS = 5000;

export const GatewayInfo = z.object({
  url: z.url({ protocol: /^wss?$/ }),
  shards: z.number(),
  session_start_limit: z.object({
    total: z.number(),
    remaining: z.number(),
    reset_after: z.number(),
    max_concurrency: z.number(),
  }),
});

/** Connects to the gateway, and resumes the last session where it can. */
export class Gateway {
  readonly #deps: DiscordDeps & { token: string; connection: Connection; network: Network };
  #shard: Shard | undefined;
  #session: SessionInfo | undefined;
  #info: ShardOptions['gatewayInformation'] | undefined;
  #nextSessionAt = 0;

  constructor(deps: DiscordDeps, token: string, connection: Connection, network: Network) {
    this.#deps = { ...deps, token, connection, network };
    deps.signal.addEventListener('abort', () => void this.#shard?.destroy());
  }

  get connected(): boolean {
    return this.#shard?.status === WebSocketShardStatus.Ready && !this.#shard.closing;
  }

  probe(): void {
    if (this.connected) this.#shard?.probe();
  }

  /** Resolves once the connection has closed. Throws if it never came up. */
  async connect(onConnect: () => void, onEvent: (type: string, data: unknown) => void): Promise<void> {
    const { token, connection, api, log, signal } = this.#deps;
    if (!this.#session || !this.#info) this.#info = await this.#waitForSessionStart();
    const relay = await this.#relayTo(this.#session?.resumeURL ?? this.#info.url);
    if (signal.aborted) relay?.close();
    signal.throwIfAborted();
    const shard = new Shard({
      token,
      intents: INTENTS,
      gatewayInformation: this.#info,
      session: this.#session,
      via: relay?.url,
    });
    this.#shard = shard;
    let cameUp = false;
    let reason = 'it closed the connection or could not be reached';
    shard.on(WebSocketShardEvents.Error, ({ error }) => {
      reason = error.message;
    });
    shard.on(WebSocketShardEvents.HeartbeatComplete, () => {
      if (cameUp) connection.aliveAt = api.time.now();
    });
    shard.on(WebSocketShardEvents.Dispatch, ({ data: { t: type, d: data } }) => {
      if (signal.aborted) return;
      connection.aliveAt = api.time.now();
      // A new session says who the bot is, which catching up needs.
      const isReady = String(type) === 'READY';
      if (isReady) onEvent(type, data);
      if (!cameUp) onConnect();
      cameUp = true;
      if (!isReady) onEvent(type, data);
    });
    // Every failure also closes the shard.
    shard.connect().catch(() => {});

    const { code, resumable } = await shard.closed;
    relay?.close();
    this.#session = resumable ? shard.session : undefined;
    const fatal = fatalError(code);
    if (fatal) throw fatal;
    if (!cameUp) throw relay?.failure() ?? new Error(`Discord's gateway did not answer (${reason})`);
    if (!signal.aborted) log.info('The connection to Discord closed or stopped answering its heartbeat; reconnecting');
  }

  async #relayTo(url: string): Promise<GatewayRelay | undefined> {
    const { network } = this.#deps;
    const route = network.proxyFor(url) && (await network.socketRoute());
    return route && startRelay(url, route);
  }

  /** Waits until a new session may start. Discord resets the token of a bot that starts too many in a day. */
  async #waitForSessionStart(): Promise<ShardOptions['gatewayInformation']> {
    const { api, clock, log, signal } = this.#deps;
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
