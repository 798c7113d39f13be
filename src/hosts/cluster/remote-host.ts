import { z } from 'zod';
import type { AgentEvent } from '../../agents/agent.ts';
import { within } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { AgentProfile, Usage } from '../../router/model/agent.ts';
import type { QuestionAnswer } from '../../router/model/inquiry.ts';
import type { WorkspaceProfile } from '../../router/model/workspace.ts';
import { type Fleet, WorkerAway, waitForWorker } from '../fleet.ts';
import type { Host, HostFiles, SeatRequest, TurnRequest } from '../host.ts';
import type { WorkspaceOps } from '../workspace-ops.ts';
import {
  eventSchema,
  KEYS,
  parseJson,
  type RpcArgs,
  type RpcMethod,
  type RpcResult,
  type WorkerMessage,
} from './protocol.ts';
import { remoteFiles, remoteWorkspace } from './remote-workspace.ts';
import { RpcClient, type RpcDeps } from './rpc-client.ts';

interface FollowedTurn {
  /** Aborts when the bot has no more use for the turn. */
  done: AbortController;
  listener?: (event: AgentEvent) => void;
  /** The number of the next event. */
  next: number;
}

/** A little longer than a worker waits for a stopped CLI's last usage. */
const CANCEL_MS = 4000;

type FleetView = Pick<Fleet, 'watch' | 'isAway'> & { merge(profile: AgentProfile): AgentProfile };

/** A `Host` that forwards to one worker. It holds no lasting state: after a restart, rooms follow their turns again. */
export class RemoteHost implements Host {
  readonly files: HostFiles;
  readonly work: WorkspaceOps;
  readonly rpc: RpcClient;
  readonly #deps: RpcDeps;
  readonly #fleet: FleetView;
  readonly #turns = new Map<string, FollowedTurn>();
  readonly #cancelling = new Set<Promise<unknown>>();

  constructor(worker: string, deps: RpcDeps, fleet: FleetView) {
    this.rpc = new RpcClient(worker, deps);
    this.#deps = deps;
    this.#fleet = fleet;
    this.files = remoteFiles(this.rpc, deps.redis);
    this.work = remoteWorkspace(this.rpc);
  }

  /** How many turns this bot has on the worker, running or waiting. */
  get load(): number {
    return this.#turns.size;
  }

  agents(): AgentProfile[] {
    const { agents = [] } = this.#deps.heartbeats.get(this.rpc.worker)?.capabilities ?? {};
    return agents.map((profile) => this.#fleet.merge(profile));
  }

  workspaces(): WorkspaceProfile[] {
    return this.#deps.heartbeats.get(this.rpc.worker)?.capabilities?.workspaces ?? [];
  }

  async reserve(turn: string): Promise<void> {
    const { signal } = this.#followed(turn).done;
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
    const followed = this.#followed(turn.id);
    if (followed.listener) return;
    followed.listener = listener;
    this.#follow(turn, followed).catch((error: unknown) =>
      this.#emit(followed, { type: 'failed', failure: { kind: 'crashed', message: messageOf(error) } }),
    );
  }

  /** Always true, since asking would block the room while Redis is down. A missing turn reports `lost` later. */
  async has(): Promise<boolean> {
    return true;
  }

  answer(turn: string, request: string, allow: boolean, reason?: string, answers?: QuestionAnswer[]): void {
    void this.#call('answer', { turn, request, allow, reason, answers });
  }

  steer(turn: string, id: string, text: string): void {
    void this.#call('steer', { turn, id, text });
  }

  async cancel(turn: string): Promise<Usage | undefined> {
    const { heartbeats, clock } = this.#deps;
    this.detach(turn);
    const answered = this.#call('cancel', { turn }, true);
    if (heartbeats.isAway(this.rpc.worker) || !this.#deps.isListening()) return undefined;
    const usage = within(clock, CANCEL_MS, answered);
    this.#cancelling.add(usage);
    return usage.finally(() => this.#cancelling.delete(usage));
  }

  detach(turn: string): void {
    this.#turns.get(turn)?.done.abort();
    this.#turns.delete(turn);
  }

  warm(seat: SeatRequest): void {
    void this.#call('warm', { seat });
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

  async close(): Promise<void> {
    for (const turn of this.#turns.keys()) this.detach(turn);
    await Promise.all(this.#cancelling);
    await this.rpc.close();
  }

  receive(message: WorkerMessage): void {
    if ('call' in message) return this.rpc.settle(message.call, message.result, message.error);
    const followed = this.#turns.get(message.turn);
    // Events after a gap come again, in order, when the turn's job is sent again.
    if (!followed || message.from > followed.next) return;
    for (const event of message.events.slice(followed.next - message.from)) {
      followed.next++;
      if (event) this.#emit(followed, event);
    }
  }

  async #follow(turn: TurnRequest, followed: FollowedTurn): Promise<void> {
    const { signal } = followed.done;
    await this.rpc
      .call('start', () => ({ turn, from: followed.next }), { signal })
      .catch((error: unknown) => {
        if (!(error instanceof WorkerAway)) throw error;
      });
    if (signal.aborted) return;
    // The turn may have ended just before its worker did.
    const ending = parseJson(z.array(eventSchema), await this.#deps.redis.get(KEYS.ending(turn.id)));
    for (const event of ending ?? [{ type: 'lost' }]) this.#emit(followed, event);
  }

  #emit({ done, listener }: FollowedTurn, event: AgentEvent): void {
    if (done.signal.aborted) return;
    if (event.type === 'finished' || event.type === 'failed' || event.type === 'lost') done.abort();
    listener?.(event);
  }

  #followed(turn: string): FollowedTurn {
    const followed = this.#turns.get(turn) ?? { done: new AbortController(), next: 0 };
    this.#turns.set(turn, followed);
    return followed;
  }

  /** A call whose failure is only logged. */
  async #call<Name extends RpcMethod>(
    method: Name,
    args: RpcArgs<Name>,
    lasting = false,
  ): Promise<RpcResult<Name> | undefined> {
    try {
      return await this.rpc.call(method, () => args, { lasting });
    } catch (err) {
      this.#deps.log.debug({ err, worker: this.rpc.worker }, `A worker was not told to ${method}`);
      return undefined;
    }
  }
}
