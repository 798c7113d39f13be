import { randomUUID } from 'node:crypto';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { WorkerAway } from '../fleet.ts';
import type { Heartbeats } from './heartbeats.ts';
import { CALLS, type JobData, KEYS, type RpcArgs, type RpcMethod, type RpcResult } from './protocol.ts';

export interface RpcDeps {
  redis: Redis;
  /** Names this run of the bot, and so the channel that answers come on. */
  bot: string;
  heartbeats: Heartbeats;
  /** Whether an answer would be heard. */
  isListening(): boolean;
  log: Logger;
}

interface Pending {
  method: RpcMethod;
  args: () => unknown;
  /** The run of the worker that it was sent to. */
  epoch?: string;
  /** It stands while the worker is away, as a worker that was only cut off must still hear it. */
  lasting: boolean;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/**
 * Calls to one worker, as jobs on its queue. Redis may lose a job or an answer, so whatever is unanswered is sent again
 * after each reconnect, and the worker recognises a repeat.
 */
export class RpcClient {
  readonly worker: string;
  readonly #exchange: RpcDeps;
  readonly #queue: Queue<JobData>;
  readonly #pending = new Map<string, Pending>();

  constructor(worker: string, exchange: RpcDeps) {
    this.worker = worker;
    this.#exchange = exchange;
    const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
    this.#queue = new Queue<JobData>(KEYS.queue(worker), {
      connection: exchange.redis,
      prefix: KEYS.prefix,
      defaultJobOptions,
    });
    // The connection reports its own outages.
    this.#queue.on('error', () => {});
  }

  /** `args` is asked at each sending. Once `signal` aborts, the call is not sent again and never settles. */
  async call<Name extends RpcMethod>(
    method: Name,
    args: () => RpcArgs<Name>,
    { lasting = false, signal }: { lasting?: boolean; signal?: AbortSignal } = {},
  ): Promise<RpcResult<Name>> {
    const id = randomUUID();
    const drop = (): void => void this.#pending.delete(id);
    signal?.addEventListener('abort', drop);
    try {
      const result = await new Promise((resolve, reject) => {
        const pending = { method, args, lasting, resolve, reject };
        this.#pending.set(id, pending);
        this.#review(id, pending);
      });
      return CALLS[method].result.parse(result) as RpcResult<Name>;
    } finally {
      drop();
      signal?.removeEventListener('abort', drop);
    }
  }

  settle(call: string, result: unknown, error: string | undefined): void {
    const pending = this.#pending.get(call);
    if (error === undefined) pending?.resolve(result);
    else pending?.reject(new Error(error));
  }

  /** Call it when a worker has come or gone, and with `again` when Redis has come back. */
  sendPending(again = false): void {
    for (const [id, pending] of this.#pending) this.#review(id, pending, again);
  }

  async close(): Promise<void> {
    for (const pending of this.#pending.values()) pending.reject(new WorkerAway(this.worker));
    if (this.#exchange.redis.status === 'ready') await this.#queue.close();
  }

  #review(id: string, pending: Pending, again = false): void {
    const { heartbeats, bot, log } = this.#exchange;
    const epoch = heartbeats.get(this.worker)?.heartbeat?.epoch;
    const restarted = epoch !== undefined && pending.epoch !== undefined && pending.epoch !== epoch;
    if (restarted || (heartbeats.isAway(this.worker) && !pending.lasting))
      return pending.reject(new WorkerAway(this.worker));
    if (epoch === undefined || !this.#exchange.isListening() || (pending.epoch !== undefined && !again)) return;
    pending.epoch = epoch;
    this.#queue.add(pending.method, { call: id, bot, epoch, args: pending.args() }).catch((error: Error) => {
      log.warn({ worker: this.worker }, `Redis did not take a job: ${error.message}`);
      // It is full, say. A lost link is different: the job is sent again when that is back.
      if (error.name === 'ReplyError') pending.reject(new Error(`Redis did not take the job: ${error.message}`));
    });
  }
}
