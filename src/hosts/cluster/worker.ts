import { randomUUID } from 'node:crypto';
import { type Job, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import pDefer from 'p-defer';
import type { Logger } from 'pino';
import { z } from 'zod';
import { sleep, within } from '../../base/clock.ts';
import { CommandError, messageOf, SetupError } from '../../base/errors.ts';
import { maskedJson } from '../../base/secrets/mask.ts';
import {
  ALIVE_MS,
  CALLS,
  HEARTBEAT_MS,
  type Heartbeat,
  jobSchema,
  KEYS,
  PROTOCOL,
  type RpcMethod,
  type WorkerCapabilities,
} from './protocol.ts';
import { connectRedis, watchRedis } from './redis-connection.ts';
import { NoAnswer, RpcServer, type RpcServerDeps } from './rpc-server.ts';

/** High, since the host limits the turns, and an answer or a cancel must get past any number of waiting ones. */
const CONCURRENCY = 10_000;
/** How long an answer is kept for a job that is sent again. */
const ANSWER_KEPT_MS = 10 * 60_000;
/** A draining worker stays this long after its last job, as a checkpoint follows a turn. */
const SETTLE_MS = 1000;
/** The longest drain. With the bot gone, a permission request would wait for ever. */
const DRAIN_MS = 3600_000;

/** Checks and takes the name in one step, or two workers that start together would both get it. */
const CLAIM = `
  local held = redis.call('get', KEYS[1])
  if held and not string.find(held, ARGV[1], 1, true) then return 0 end
  redis.call('set', KEYS[1], ARGV[2], 'PX', ARGV[3])
  redis.call('hset', KEYS[2], ARGV[4], ARGV[5])
  return 1`;

interface WorkerOptions extends Pick<RpcServerDeps, 'host' | 'clock' | 'mask'> {
  name: string;
  url: string;
  /** An id that is the same for every run on one home folder. */
  machine: string;
  /** How many turns the worker runs at once. */
  limit(): number;
  log: Logger;
}

/** Serves a local host to bots, through its own queue. */
export class WorkerNode {
  readonly #nameTaken = pDefer<SetupError>();
  /** Resolves when another worker has this name, which it may have taken while this worker was disconnected. */
  readonly nameTaken = this.#nameTaken.promise;
  #hasName = false;
  readonly #options: WorkerOptions;
  readonly #redis: Redis;
  readonly #epoch = randomUUID();
  readonly #server: RpcServer;
  readonly #answers = new Map<string, { message: Promise<object | undefined>; at?: number }>();
  #queue: { worker: Worker; connection: Redis } | undefined;
  #cancelHeartbeat: (() => void) | undefined;
  #jobs = { busy: 0, at: 0 };
  #closed = false;

  constructor(options: WorkerOptions) {
    this.#options = options;
    this.#redis = connectRedis(options.url);
    this.#server = new RpcServer({
      ...options,
      redis: this.#redis,
      publish: (bot, message) => this.#publish(bot, message),
      reaches: (bot, message) => this.#reaches(bot, message),
    });
  }

  get runningTurns(): number {
    return this.#server.running;
  }

  /** Registers the worker and takes jobs. Resolves once bots can find it, however long Redis takes to come up. */
  async start(): Promise<void> {
    const { name, url, log } = this.#options;
    await watchRedis(this.#redis, url, log);
    const claimed = await this.#claimName().catch((error: unknown) => {
      throw new CommandError(
        `Redis did not let ${name} join: ${messageOf(error)}. Check that it is not full, and that its user may write this worker's keys.`,
      );
    });
    if (!claimed) throw await this.nameTaken;
    const connection = connectRedis(url, { blocking: true });
    // By default BullMQ runs a dead worker's job again, and a turn may have changed files.
    const worker = new Worker(KEYS.queue(name), (job) => this.#onJob(job), {
      connection,
      prefix: KEYS.prefix,
      concurrency: CONCURRENCY,
      maxStalledCount: 0,
    });
    worker.on('error', (err) => log.debug({ err }, 'The queue reported a fault'));
    this.#queue = { worker, connection };
    this.#redis.on('ready', () => void this.sendHeartbeat());
    await this.sendHeartbeat();
  }

  /** Publishes the heartbeat and the capabilities, and schedules the next heartbeat. */
  async sendHeartbeat(): Promise<void> {
    const { clock, log } = this.#options;
    this.#cancelHeartbeat?.();
    if (this.#closed || !this.#queue) return;
    this.#cancelHeartbeat = clock.after(HEARTBEAT_MS, () => void this.sendHeartbeat());
    if (this.#redis.status !== 'ready') return;
    for (const [call, { at }] of this.#answers)
      if (at !== undefined && clock.monotonic() - at > ANSWER_KEPT_MS) this.#answers.delete(call);
    await this.#claimName().catch((error: unknown) =>
      log.warn(`Redis did not take the heartbeat: ${messageOf(error)}`),
    );
  }

  /** Stops taking turns, and resolves when the running ones and their follow-up jobs are done and reported. */
  async drain(stop: AbortSignal): Promise<void> {
    const { clock } = this.#options;
    this.#server.draining = true;
    void this.sendHeartbeat();
    const isBusy = (): boolean => this.#jobs.busy > 0 || clock.monotonic() - this.#jobs.at < SETTLE_MS;
    // With Redis down, only this process knows how a turn ended.
    const hasUnsentEndings = (): boolean => this.#redis.status !== 'ready' && this.#server.unconfirmed > 0;
    const deadline = clock.monotonic() + DRAIN_MS;
    while ((isBusy() || hasUnsentEndings()) && clock.monotonic() < deadline && !stop.aborted)
      await sleep(clock, 100, stop);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#cancelHeartbeat?.();
    if (this.#redis.status === 'ready' && this.#queue) {
      await this.#queue.worker.close(true);
      if (this.#hasName) await this.#redis.del(KEYS.alive(this.#options.name));
    } else void this.#queue?.worker.close(true).catch(() => {});
    this.#server.close();
    this.#queue?.connection.disconnect();
    this.#redis.disconnect();
  }

  async #claimName(): Promise<boolean> {
    const { name, host, machine, mask } = this.#options;
    const capabilities: WorkerCapabilities = {
      protocol: PROTOCOL,
      limit: this.#options.limit(),
      agents: host.agents(),
      workspaces: host.workspaces(),
    };
    const { running: turns, draining } = this.#server;
    const heartbeat: Heartbeat = { epoch: this.#epoch, machine, turns, draining };
    const scriptArgs = [machine, JSON.stringify(heartbeat), ALIVE_MS, name, maskedJson(capabilities, mask)];
    this.#hasName = (await this.#redis.eval(CLAIM, 2, KEYS.alive(name), KEYS.capabilities, ...scriptArgs)) === 1;
    if (!this.#hasName)
      this.#nameTaken.resolve(
        new SetupError(
          `Another worker is called ${name}. Give this one its own --name, or stop the other and wait ${ALIVE_MS / 1000} seconds.`,
        ),
      );
    return this.#hasName;
  }

  async #onJob({ name, data }: Job): Promise<void> {
    const { clock } = this.#options;
    const { call, bot, epoch, args } = jobSchema.parse(data);
    if (epoch !== this.#epoch) return;
    // A `start` job is never answered from the cache, as a repeat asks for the events that were missed.
    const answer = (name === 'start' ? undefined : this.#answers.get(call)) ?? {
      message: this.#answer(name, args, bot),
    };
    this.#answers.set(call, answer);
    const message = await answer.message;
    if (message) this.#publish(bot, { call, ...message });
    Object.assign(answer, { at: clock.monotonic() });
  }

  async #answer(name: string, args: unknown, bot: string): Promise<object | undefined> {
    const { clock, log } = this.#options;
    if (!Object.hasOwn(CALLS, name))
      return { error: `This worker has no job called ${name}. Run the same version of Roomful on both.` };
    const checked = CALLS[name as RpcMethod].args.safeParse(args);
    if (!checked.success) {
      log.warn({ job: name }, 'A job was refused');
      return {
        error: `The worker refused the job, which may only name its agents and workspaces: ${z.prettifyError(checked.error)}`,
      };
    }
    const handle = this.#server.handlers[name as RpcMethod] as (args: unknown, bot: string) => unknown;
    this.#jobs.busy++;
    try {
      return { result: await handle(checked.data, bot) };
    } catch (error) {
      return error instanceof NoAnswer ? undefined : { error: messageOf(error) };
    } finally {
      this.#jobs = { busy: this.#jobs.busy - 1, at: clock.monotonic() };
    }
  }

  /** Publishes without retrying, since the bot asks again for whatever is lost. */
  #publish(bot: string, message: object): void {
    if (!this.#closed) this.#send(bot, message).catch(() => {});
  }

  /** Publishes, and resolves to whether the bot was listening. */
  async #reaches(bot: string, message: object): Promise<boolean> {
    // While Redis is down, the command would wait for it.
    if (this.#closed || this.#redis.status !== 'ready') return false;
    const listeners = this.#send(bot, message).catch(() => 0);
    return Boolean(await within(this.#options.clock, HEARTBEAT_MS, listeners));
  }

  #send(bot: string, message: object): Promise<number> {
    return this.#redis.publish(KEYS.inbox(bot), maskedJson(message, this.#options.mask));
  }
}
