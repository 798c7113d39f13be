import {
  CloseCodes,
  DefaultWebSocketManagerOptions,
  type FetchingStrategyOptions,
  type SessionInfo,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery,
  WebSocketShardEvents,
} from '@discordjs/ws';
import { GatewayOpcodes } from 'discord.js';
import pDefer from 'p-defer';

interface ShardClose {
  code?: number;
  /** The session can go on over a new connection. */
  resumable: boolean;
}

export interface ShardOptions extends Pick<FetchingStrategyOptions, 'token' | 'intents' | 'gatewayInformation'> {
  session: SessionInfo | undefined;
  /** The address to connect to, in place of the gateway's and the session's own. */
  via?: string;
}

interface Socket {
  on(event: 'error', listener: () => void): void;
  terminate(): void;
}

const CLOSE_TIMEOUT_MS = 1000;
const PROBE_TIMEOUT_MS = 5000;

/**
 * One connection to the gateway, with the SDK's handshake and heartbeat but not its reconnecting. That retries twice a
 * second for ever, cannot be stopped between two tries, and waits half a minute for a dead socket to close.
 */
export class Shard extends WebSocketShard {
  readonly #state: { session: SessionInfo | undefined };
  readonly #closed = pDefer<ShardClose>();
  /** Resolves once the socket is gone. */
  readonly closed = this.#closed.promise;
  closing = false;
  #probeTimer: ReturnType<typeof setTimeout> | undefined;

  constructor({ session, via, ...options }: ShardOptions) {
    const state = { session };
    const gatewayInformation = { ...options.gatewayInformation, ...(via && { url: via }) };
    super(
      {
        options: { ...DefaultWebSocketManagerOptions, ...options, gatewayInformation, shardCount: 1 },
        retrieveSessionInfo: () => (state.session ? { ...state.session, ...(via && { resumeURL: via }) } : null),
        updateSessionInfo(_shard, next) {
          if (!next) return;
          // With each event, the SDK hands back the address that it was given above.
          const resumeURL = next.resumeURL === via ? state.session?.resumeURL : undefined;
          state.session = { ...next, ...(resumeURL && { resumeURL }) };
        },
        waitForIdentify: async () => {},
      },
      0,
    );
    this.#state = state;
    this.on(WebSocketShardEvents.HeartbeatComplete, () => {
      clearTimeout(this.#probeTimer);
      this.#probeTimer = undefined;
    });
  }

  get session(): SessionInfo | undefined {
    return this.#state.session;
  }

  /** Sends an extra heartbeat, and closes unless it is answered soon. The SDK's own can take 80 seconds to tell. */
  probe(): void {
    if (this.#probeTimer) return;
    this.#probeTimer = setTimeout(
      () => void this.destroy({ recover: WebSocketShardDestroyRecovery.Resume }),
      PROBE_TIMEOUT_MS,
    );
    this.send({ op: GatewayOpcodes.Heartbeat, d: this.session?.sequence ?? null }).catch(() => {});
  }

  /** The SDK calls this whenever the connection has failed. */
  override async destroy({ code, recover }: WebSocketShardDestroyOptions = {}): Promise<void> {
    if (this.closing) return;
    this.closing = true;
    clearTimeout(this.#probeTimer);
    const resumable = recover === WebSocketShardDestroyRecovery.Resume;
    // The SDK abandons a socket that is still opening, whose later error would end the process.
    const socket = Reflect.get(this, 'connection') as Socket | null;
    socket?.on('error', () => {});
    const timer = setTimeout(() => socket?.terminate(), CLOSE_TIMEOUT_MS);
    await super.destroy({ code: resumable ? CloseCodes.Resuming : CloseCodes.Normal });
    clearTimeout(timer);
    socket?.terminate();
    this.#closed.resolve({ code, resumable });
  }
}
