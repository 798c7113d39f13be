import type { Redis } from 'ioredis';
import type { Clock } from '../../base/clock.ts';
import {
  ALIVE_MS,
  capabilitiesSchema,
  type Heartbeat,
  heartbeatSchema,
  KEYS,
  parseJson,
  type WorkerCapabilities,
} from './protocol.ts';

const POLL_MS = 1000;

export interface WorkerStatus {
  name: string;
  /** Absent for a worker of another version. */
  capabilities?: WorkerCapabilities;
  heartbeat?: Heartbeat;
}

/** Reads every worker that has ever registered, with its heartbeat if it is running. */
export async function readWorkers(redis: Redis): Promise<WorkerStatus[]> {
  const advertised = Object.entries(await redis.hgetall(KEYS.capabilities)).sort(([a], [b]) => a.localeCompare(b));
  const heartbeats = advertised.length === 0 ? [] : await redis.mget(advertised.map(([name]) => KEYS.alive(name)));
  return advertised.map(([name, capabilities], index) => ({
    name,
    capabilities: parseJson(capabilitiesSchema, capabilities),
    heartbeat: parseJson(heartbeatSchema, heartbeats[index]),
  }));
}

/** Polls Redis for which workers are alive. BullMQ notices a dead worker only through another on the same queue. */
export class Heartbeats {
  readonly #redis: Redis;
  readonly #clock: Clock;
  readonly #onChange: () => void;
  /** Each worker as last seen. Its heartbeat is kept until it counts as dead. */
  readonly #workers = new Map<string, WorkerStatus & { misses: number }>();
  /** No heartbeat arrives while Redis is down, so no worker counts as dead until this time after a reconnect. */
  #graceEnds = Infinity;
  #pastGrace = false;
  #lastSummary = '';
  #cancelPoll: (() => void) | undefined;
  #stopped = false;

  constructor(redis: Redis, clock: Clock, onChange: () => void) {
    this.#redis = redis;
    this.#clock = clock;
    this.#onChange = onChange;
    const connected = (): void => {
      this.#graceEnds = clock.monotonic() + ALIVE_MS;
    };
    if (redis.status === 'ready') connected();
    redis.on('ready', connected);
  }

  get workers(): WorkerStatus[] {
    return [...this.#workers.values()];
  }

  get(name: string): WorkerStatus | undefined {
    return this.#workers.get(name);
  }

  isAway(name: string): boolean {
    return this.#pastGrace && !this.get(name)?.heartbeat;
  }

  /** Polls now, and then until `stop`. */
  async start(): Promise<void> {
    if (this.#redis.status === 'ready') await this.#poll().catch(() => {});
    if (!this.#stopped) this.#cancelPoll = this.#clock.after(POLL_MS, () => void this.start());
  }

  stop(): void {
    this.#stopped = true;
    this.#cancelPoll?.();
  }

  async #poll(): Promise<void> {
    const found = await readWorkers(this.#redis);
    const pastGrace = this.#clock.monotonic() >= this.#graceEnds;
    this.#pastGrace ||= pastGrace;
    for (const name of new Set([...found.map((each) => each.name), ...this.#workers.keys()])) {
      const [now, before] = [found.find((each) => each.name === name), this.#workers.get(name)];
      const misses = now?.heartbeat || !pastGrace ? 0 : (before?.misses ?? 0) + 1;
      // After Redis has stalled, this poll may come just before the worker's next heartbeat.
      const heartbeat = now?.heartbeat ?? (misses < 2 ? before?.heartbeat : undefined);
      const { capabilities } = now ?? before ?? {};
      this.#workers.set(name, { name, capabilities, heartbeat, misses });
    }
    const summary = JSON.stringify([
      this.#pastGrace,
      this.workers.map(({ name, capabilities, heartbeat }) => [
        name,
        capabilities,
        heartbeat?.epoch,
        heartbeat?.draining,
      ]),
    ]);
    if (summary === this.#lastSummary) return;
    this.#lastSummary = summary;
    this.#onChange();
  }
}
