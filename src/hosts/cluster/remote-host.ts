import { z } from 'zod';
import type { AgentEvent } from '../../agents/agent.ts';
import { messageOf } from '../../base/errors.ts';
import type { AgentProfile } from '../../router/model/agent.ts';
import type { WorkspaceProfile } from '../../router/model/workspace.ts';
import { type Fleet, WorkerAway, waitForWorker } from '../fleet.ts';
import type { Host, HostFiles, SeatRequest, TurnRequest } from '../host.ts';
import type { WorkspaceOps } from '../workspace-ops.ts';
import { eventSchema, KEYS, parseJson, type RpcArgs, type RpcMethod, type WorkerMessage } from './protocol.ts';
import { remoteFiles, remoteWorkspace } from './remote-workspace.ts';
import { RpcClient, type RpcDeps } from './rpc-client.ts';

interface Following {
  /** Aborts when the bot has no more use for the turn. */
  over: AbortController;
  listener?: (event: AgentEvent) => void;
  /** The number of the next event. */
  next: number;
}

type Owner = Pick<Fleet, 'watch' | 'isAway'> & { merge(profile: AgentProfile): AgentProfile };

/** One worker, as a host. It keeps nothing that matters: after a restart, the rooms ask for their turns again. */
export class RemoteHost implements Host {
  readonly files: HostFiles;
  readonly work: WorkspaceOps;
  readonly rpc: RpcClient;
  readonly #exchange: RpcDeps;
  readonly #fleet: Owner;
  readonly #turns = new Map<string, Following>();

  constructor(worker: string, exchange: RpcDeps, fleet: Owner) {
    this.rpc = new RpcClient(worker, exchange);
    this.#exchange = exchange;
    this.#fleet = fleet;
    this.files = remoteFiles(this.rpc, exchange.redis);
    this.work = remoteWorkspace(this.rpc);
  }

  /** The turns that this bot has there, running or waiting. */
  get load(): number {
    return this.#turns.size;
  }

  agents(): AgentProfile[] {
    const { agents = [] } = this.#exchange.heartbeats.get(this.rpc.worker)?.capabilities ?? {};
    return agents.map((profile) => this.#fleet.merge(profile));
  }

  workspaces(): WorkspaceProfile[] {
    return this.#exchange.heartbeats.get(this.rpc.worker)?.capabilities?.workspaces ?? [];
  }

  async reserve(turn: string): Promise<void> {
    const { signal } = this.#following(turn).over;
    const cancelled = new Promise((resolve) => signal.addEventListener('abort', resolve));
    while (!signal.aborted) {
      try {
        await Promise.race([this.rpc.call('reserve', () => ({ turn }), { signal }), cancelled]);
        return;
      } catch (error) {
        if (!(error instanceof WorkerAway)) throw error;
        await waitForWorker(this.#fleet, this.rpc.worker, signal);
      }
    }
  }

  start(turn: TurnRequest, listener: (event: AgentEvent) => void): void {
    const following = this.#following(turn.id);
    if (following.listener) return;
    following.listener = listener;
    this.#follow(turn, following).catch((error: unknown) =>
      this.#tell(following, { type: 'failed', failure: { kind: 'crashed', message: messageOf(error) } }),
    );
  }

  /** Asking would hold up the room while Redis is down. A turn that is gone reports `lost` when it is followed. */
  async has(): Promise<boolean> {
    return true;
  }

  answer(turn: string, request: string, allow: boolean, reason?: string): void {
    this.#send('answer', { turn, request, allow, reason });
  }

  steer(turn: string, id: string, text: string): void {
    this.#send('steer', { turn, id, text });
  }

  cancel(turn: string): void {
    this.detach(turn);
    this.#send('cancel', { turn }, true);
  }

  detach(turn: string): void {
    this.#turns.get(turn)?.over.abort();
    this.#turns.delete(turn);
  }

  warm(seat: SeatRequest): void {
    this.#send('warm', { seat });
  }

  async release(room: string, seat?: string): Promise<void> {
    try {
      await this.rpc.call('release', () => ({ room, seat }));
    } catch (error) {
      // A worker that has restarted has no processes left, and one that was cut off ends idle ones by itself.
      if (!(error instanceof WorkerAway)) throw error;
    }
  }

  erase(room: string, what: { keep: string[]; seats: string[] }): Promise<void> {
    return this.rpc.call('erase', () => ({ room, ...what }));
  }

  close(): Promise<void> {
    for (const turn of this.#turns.keys()) this.detach(turn);
    return this.rpc.close();
  }

  receive(letter: WorkerMessage): void {
    if ('call' in letter) return this.rpc.settle(letter.call, letter.result, letter.error);
    const following = this.#turns.get(letter.turn);
    // Events after a gap come again, in order, when the turn's job is sent again.
    if (!following || letter.from > following.next) return;
    for (const event of letter.events.slice(following.next - letter.from)) {
      following.next++;
      if (event) this.#tell(following, event);
    }
  }

  async #follow(turn: TurnRequest, following: Following): Promise<void> {
    const { signal } = following.over;
    await this.rpc
      .call('start', () => ({ turn, from: following.next }), { signal })
      .catch((error: unknown) => {
        if (!(error instanceof WorkerAway)) throw error;
      });
    if (signal.aborted) return;
    // It may have ended just before its worker did.
    const ending = parseJson(z.array(eventSchema), await this.#exchange.redis.get(KEYS.ending(turn.id)));
    for (const event of ending ?? [{ type: 'lost' }]) this.#tell(following, event);
  }

  #tell({ over, listener }: Following, event: AgentEvent): void {
    if (over.signal.aborted) return;
    if (event.type === 'finished' || event.type === 'failed' || event.type === 'lost') over.abort();
    listener?.(event);
  }

  #following(turn: string): Following {
    const following = this.#turns.get(turn) ?? { over: new AbortController(), next: 0 };
    this.#turns.set(turn, following);
    return following;
  }

  #send<Name extends RpcMethod>(method: Name, args: RpcArgs<Name>, lasting = false): void {
    this.rpc
      .call(method, () => args, { lasting })
      .catch((err: unknown) =>
        this.#exchange.log.debug({ err, worker: this.rpc.worker }, `A worker was not told to ${method}`),
      );
  }
}
