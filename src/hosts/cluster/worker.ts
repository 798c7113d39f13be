import { randomUUID } from 'node:crypto';
import { type Job, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import pDefer from 'p-defer';
import type { Logger } from 'pino';
import { z } from 'zod';
import { sleep } from '../../base/clock.ts';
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
import { RpcServer, type RpcServerDeps, Unanswered } from './rpc-handlers.ts';

/** The host limits the turns. An answer or a cancel must get through however many of those wait. */
const JOBS_AT_ONCE = 10_000;
/** How long an answer is kept for a job that is sent again. */
const ANSWER_KEPT_MS = 10 * 60_000;
/** A draining worker stays this long after its last job, as a checkpoint follows a turn. */
const SETTLE_MS = 1000;
/** With the bot gone, a request would wait for ever. */
const DRAIN_MS = 3600_000;

/** Looking and writing are one step, or two workers that start together would both have the name. */
const CLAIM = `
  local held = redis.call('get', KEYS[1])
  if held and not string.find(held, ARGV[1], 1, true) then return 0 end
  redis.call('set', KEYS[1], ARGV[2], 'PX', ARGV[3])
  redis.call('hset', KEYS[2], ARGV[4], ARGV[5])
  return 1`;

export interface WorkerOptions extends Pick<RpcServerDeps, 'host' | 'clock' | 'mask'> {
  name: string;
  url: string;
  /** The same for every run on one home folder. */
  machine: string;
  /** How many turns it runs at once. */
  limit(): number;
  log: Logger;
}

/** Serves a local host to bots, through its own queue. */
export class WorkerNode {
  readonly #nameTaken = pDefer<SetupError>();
  /** Resolves when another worker has its name. That one may have taken it while this one was cut off. */
  readonly nameTaken = this.#nameTaken.promise;
  #named = false;
  readonly #options: WorkerOptions;
  readonly #redis: Redis;
  readonly #epoch = randomUUID();
  readonly #service: RpcServer;
  readonly #answers = new Map<string, { letter: Promise<object | undefined>; at?: number }>();
  #queue: { worker: Worker; connection: Redis } | undefined;
  #stopBeating: (() => void) | undefined;
  #jobs = { busy: 0, at: 0 };
  #closed = false;

  constructor(options: WorkerOptions) {
    this.#options = options;
    this.#redis = connectRedis(options.url);
    this.#service = new RpcServer({
      ...options,
      redis: this.#redis,
      publish: (bot, letter) => this.#publish(bot, letter),
    });
  }

  /** Resolves once bots can find it, however long Redis takes to come up. */
  async start(): Promise<void> {
    const { name, url, log } = this.#options;
    await watchRedis(this.#redis, url, log);
    const claimed = await this.#claim().catch((error: unknown) => {
      throw new CommandError(
        `Redis did not let ${name} join: ${messageOf(error)}. Check that it is not full, and that its user may write this worker's keys.`,
      );
    });
    if (!claimed) throw await this.nameTaken;
    const connection = connectRedis(url, { blocking: true });
    // By default BullMQ runs a dead worker's job again, and a turn may have changed files.
    const worker = new Worker(KEYS.queue(name), (job) => this.#take(job), {
      connection,
      prefix: KEYS.prefix,
      concurrency: JOBS_AT_ONCE,
      maxStalledCount: 0,
    });
    worker.on('error', (err) => log.debug({ err }, 'The queue reported a fault'));
    this.#queue = { worker, connection };
    this.#redis.on('ready', () => void this.sendHeartbeat());
    await this.sendHeartbeat();
  }

  /** Says that it lives, and what it offers. */
  async sendHeartbeat(): Promise<void> {
    const { clock, log } = this.#options;
    this.#stopBeating?.();
    if (this.#closed || !this.#queue) return;
    this.#stopBeating = clock.after(HEARTBEAT_MS, () => void this.sendHeartbeat());
    if (this.#redis.status !== 'ready') return;
    for (const [call, { at }] of this.#answers)
      if (at !== undefined && clock.monotonic() - at > ANSWER_KEPT_MS) this.#answers.delete(call);
    await this.#claim().catch((error: unknown) => log.warn(`Redis did not take the heartbeat: ${messageOf(error)}`));
  }

  /** Takes no more turns, and resolves when those that it has, and what follows them, are done and told. */
  async drain(): Promise<void> {
    const { clock } = this.#options;
    this.#service.draining = true;
    void this.sendHeartbeat();
    const isBusy = (): boolean => this.#jobs.busy > 0 || clock.monotonic() - this.#jobs.at < SETTLE_MS;
    // With Redis down, the end of a turn is still only here.
    const isUntold = (): boolean => this.#redis.status !== 'ready' && this.#service.unconfirmed > 0;
    const deadline = clock.monotonic() + DRAIN_MS;
    while ((isBusy() || isUntold()) && clock.monotonic() < deadline) await sleep(clock, 100);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#stopBeating?.();
    if (this.#redis.status === 'ready' && this.#queue) {
      await this.#queue.worker.close(true);
      if (this.#named) await this.#redis.del(KEYS.alive(this.#options.name));
    } else void this.#queue?.worker.close(true).catch(() => {});
    this.#service.close();
    this.#queue?.connection.disconnect();
    this.#redis.disconnect();
  }

  async #claim(): Promise<boolean> {
    const { name, host, machine, mask } = this.#options;
    const offer: WorkerCapabilities = {
      protocol: PROTOCOL,
      limit: this.#options.limit(),
      agents: host.agents(),
      workspaces: host.workspaces(),
    };
    const beat: Heartbeat = {
      epoch: this.#epoch,
      machine,
      turns: this.#service.running,
      draining: this.#service.draining,
    };
    const words = [machine, JSON.stringify(beat), ALIVE_MS, name, maskedJson(offer, mask)];
    this.#named = (await this.#redis.eval(CLAIM, 2, KEYS.alive(name), KEYS.capabilities, ...words)) === 1;
    if (!this.#named)
      this.#nameTaken.resolve(
        new SetupError(
          `Another worker is called ${name}. Give this one its own --name, or stop the other and wait ${ALIVE_MS / 1000} seconds.`,
        ),
      );
    return this.#named;
  }

  async #take({ name, data }: Job): Promise<void> {
    const { clock } = this.#options;
    const { call, bot, epoch, args } = jobSchema.parse(data);
    if (epoch !== this.#epoch) return;
    // A turn's job is carried out each time, as a repeat asks for the events that were missed.
    const answer = (name === 'start' ? undefined : this.#answers.get(call)) ?? {
      letter: this.#answer(name, args, bot),
    };
    this.#answers.set(call, answer);
    const letter = await answer.letter;
    if (letter) this.#publish(bot, { call, ...letter });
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
    const handle = this.#service.handlers[name as RpcMethod] as (args: unknown, bot: string) => unknown;
    this.#jobs.busy++;
    try {
      return { result: await handle(checked.data, bot) };
    } catch (error) {
      return error instanceof Unanswered ? undefined : { error: messageOf(error) };
    } finally {
      this.#jobs = { busy: this.#jobs.busy - 1, at: clock.monotonic() };
    }
  }

  /** What is lost on the way is asked for again. */
  #publish(bot: string, letter: object): void {
    if (!this.#closed) this.#redis.publish(KEYS.inbox(bot), maskedJson(letter, this.#options.mask)).catch(() => {});
  }
}
