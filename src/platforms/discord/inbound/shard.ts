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

export interface ShardClose {
  code?: number;
  /** The session can go on over a new connection. */
  resumable: boolean;
}

export interface ShardOptions extends Pick<FetchingStrategyOptions, 'token' | 'intents' | 'gatewayInformation'> {
  session: SessionInfo | undefined;
}

interface Socket {
  on(event: 'error', listener: () => void): void;
  terminate(): void;
}

const GOODBYE_MS = 1000;
const PROBE_MS = 5000;

/**
 * One connection to the gateway, with the SDK's handshake and heartbeat but not its reconnecting. That retries twice a
 * second for ever, cannot be stopped between two tries, and waits half a minute for a dead socket to say goodbye.
 */
export class Shard extends WebSocketShard {
  /** Resolves once the socket is gone. */
  readonly closed: Promise<ShardClose>;
  readonly #state: { session: SessionInfo | undefined };
  #end: (ending: ShardClose) => void = () => {};
  #ending = false;
  #probe: ReturnType<typeof setTimeout> | undefined;

  constructor({ session, ...options }: ShardOptions) {
    const state = { session };
    super(
      {
        options: { ...DefaultWebSocketManagerOptions, ...options, shardCount: 1 },
        retrieveSessionInfo: () => state.session ?? null,
        updateSessionInfo(_shard, next) {
          if (next) state.session = next;
        },
        waitForIdentify: async () => {},
      },
      0,
    );
    this.#state = state;
    this.on(WebSocketShardEvents.HeartbeatComplete, () => {
      clearTimeout(this.#probe);
      this.#probe = undefined;
    });
    this.closed = new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  get session(): SessionInfo | undefined {
    return this.#state.session;
  }

  get closing(): boolean {
    return this.#ending;
  }

  /** Sends a heartbeat out of turn, and ends unless it is answered soon. The SDK's own can take 80 seconds to tell. */
  probe(): void {
    if (this.#probe) return;
    this.#probe = setTimeout(() => void this.destroy({ recover: WebSocketShardDestroyRecovery.Resume }), PROBE_MS);
    this.send({ op: GatewayOpcodes.Heartbeat, d: this.session?.sequence ?? null }).catch(() => {});
  }

  /** The SDK calls this whenever the connection has failed. */
  override async destroy({ code, recover }: WebSocketShardDestroyOptions = {}): Promise<void> {
    if (this.#ending) return;
    this.#ending = true;
    clearTimeout(this.#probe);
    const resumable = recover === WebSocketShardDestroyRecovery.Resume;
    // The SDK abandons a socket that is still opening, whose later error would end the process.
    const socket = Reflect.get(this, 'connection') as Socket | null;
    socket?.on('error', () => {});
    const timer = setTimeout(() => socket?.terminate(), GOODBYE_MS);
    await super.destroy({ code: resumable ? CloseCodes.Resuming : CloseCodes.Normal });
    clearTimeout(timer);
    socket?.terminate();
    this.#end({ code, resumable });
  }
}
