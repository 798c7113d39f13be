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

const LOOK_MS = 1000;

export interface WorkerStatus {
  name: string;
  /** Absent for a worker of another version. */
  capabilities?: WorkerCapabilities;
  heartbeat?: Heartbeat;
}

/** Every worker that has ever offered itself, with its heartbeat if it has one. */
export async function readWorkers(redis: Redis): Promise<WorkerStatus[]> {
  const offers = Object.entries(await redis.hgetall(KEYS.capabilities)).sort(([a], [b]) => a.localeCompare(b));
  const beats = offers.length === 0 ? [] : await redis.mget(offers.map(([name]) => KEYS.alive(name)));
  return offers.map(
    ([name, offer], index): WorkerStatus => ({
      name,
      capabilities: parseJson(capabilitiesSchema, offer),
      heartbeat: parseJson(heartbeatSchema, beats[index]),
    }),
  );
}

/** The bot's own view of which workers live. BullMQ notices a dead worker only through another on the same queue. */
export class Heartbeats {
  readonly #redis: Redis;
  readonly #clock: Clock;
  readonly #changed: () => void;
  /** The last that was seen of each. A beat is kept until its worker is called dead. */
  readonly #workers = new Map<string, WorkerStatus & { misses: number }>();
  /** While Redis is down no worker can beat, so none is called dead until a while after it is back. */
  #judgeFrom = Infinity;
  #judging = false;
  #seen = '';
  #cancel: (() => void) | undefined;
  #stopped = false;

  constructor(redis: Redis, clock: Clock, changed: () => void) {
    this.#redis = redis;
    this.#clock = clock;
    this.#changed = changed;
    const connected = (): void => {
      this.#judgeFrom = clock.monotonic() + ALIVE_MS;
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
    return this.#judging && !this.get(name)?.heartbeat;
  }

  /** Looks now, and from then on. */
  async start(): Promise<void> {
    if (this.#redis.status === 'ready') await this.#look().catch(() => {});
    if (!this.#stopped) this.#cancel = this.#clock.after(LOOK_MS, () => void this.start());
  }

  stop(): void {
    this.#stopped = true;
    this.#cancel?.();
  }

  async #look(): Promise<void> {
    const found = await readWorkers(this.#redis);
    const judge = this.#clock.monotonic() >= this.#judgeFrom;
    this.#judging ||= judge;
    for (const name of new Set([...found.map((each) => each.name), ...this.#workers.keys()])) {
      const [now, before] = [found.find((each) => each.name === name), this.#workers.get(name)];
      const misses = now?.heartbeat || !judge ? 0 : (before?.misses ?? 0) + 1;
      // After Redis has stalled, this look may come just ahead of the worker's next beat.
      const beat = now?.heartbeat ?? (misses < 2 ? before?.heartbeat : undefined);
      this.#workers.set(name, {
        name,
        capabilities: now ? now.capabilities : before?.capabilities,
        heartbeat: beat,
        misses,
      });
    }
    const seen = JSON.stringify([
      this.#judging,
      this.workers.map(({ name, capabilities: offer, heartbeat: beat }) => [name, offer, beat?.epoch, beat?.draining]),
    ]);
    if (seen === this.#seen) return;
    this.#seen = seen;
    this.#changed();
  }
}
