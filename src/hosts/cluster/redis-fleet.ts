import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { Clock } from '../../base/clock.ts';
import { type AgentProfile, stricter } from '../../router/model/agent.ts';
import type { WorkspaceProfile } from '../../router/model/workspace.ts';
import type { Fleet, WorkerNeeds } from '../fleet.ts';
import type { Host } from '../host.ts';
import { Heartbeats, type WorkerStatus } from './heartbeats.ts';
import { explainNoWorker, missingCapabilities } from './missing-capabilities.ts';
import { KEYS, parseJson, type WorkerCapabilities, workerMessageSchema } from './protocol.ts';
import { connectRedis, watchRedis } from './redis-connection.ts';
import { RemoteHost } from './remote-host.ts';
import type { RpcDeps } from './rpc-client.ts';

/** A room that has just been placed counts as a turn for this long, so that a burst of them is spread. */
const FRESH_MS = 2000;
const PING_MS = 10_000;

export interface FleetOptions {
  url: string;
  /** The bot's own config, which can narrow and dress a worker's agent. */
  own: Pick<Host, 'agents' | 'workspaces'>;
  /** What the config's room settings name. A room can wait for these before any worker has them. */
  named(): WorkerNeeds[];
  isOver(turn: string): Promise<boolean>;
  clock: Clock;
  log: Logger;
}

/** Connects to the workers. It does not wait for a Redis that is down: chat must be heard meanwhile. */
export async function openFleet(options: FleetOptions): Promise<Fleet> {
  const redis = connectRedis(options.url);
  await watchRedis(redis, options.url, options.log);
  const fleet = new RedisFleet(redis, options);
  await fleet.start();
  return fleet;
}

class RedisFleet implements Fleet {
  readonly #options: FleetOptions;
  readonly #exchange: RpcDeps;
  readonly #inbox: Redis;
  readonly #hosts = new Map<string, RemoteHost>();
  readonly #listeners = new Set<() => void>();
  #placed: { worker: string; at: number }[] = [];
  /** How many rooms each has been given. It settles a tie. */
  readonly #given = new Map<string, number>();
  readonly #swept = new Set<string>();
  #subscribed = false;
  #stopPinging: (() => void) | undefined;

  constructor(redis: Redis, options: FleetOptions) {
    const { url, clock, log } = options;
    this.#options = options;
    this.#inbox = connectRedis(url);
    const heartbeats = new Heartbeats(redis, clock, () => this.#changed());
    const listening = (): boolean => this.#subscribed && redis.status === 'ready';
    this.#exchange = { redis, bot: randomUUID(), heartbeats, isListening: listening, log };
  }

  async start(): Promise<void> {
    const { redis, bot, heartbeats, log } = this.#exchange;
    const sendAgain = (): void => {
      for (const host of this.#hosts.values()) host.rpc.sendPending(true);
      this.#changed();
    };
    redis.on('ready', sendAgain);
    this.#inbox.on('close', () => {
      this.#subscribed = false;
    });
    this.#inbox.on('ready', () => {
      this.#inbox.subscribe(KEYS.inbox(bot)).then(
        () => {
          this.#subscribed = true;
          sendAgain();
        },
        (error: Error) => log.warn(`Workers cannot be heard: ${error.message}`),
      );
    });
    this.#inbox.on('message', (_: string, text: string) => {
      const letter = parseJson(workerMessageSchema, text);
      if (!letter) log.warn('A worker sent something that is not understood. Run the same version of Roomful on both.');
      else for (const host of this.#hosts.values()) host.receive(letter);
    });
    this.#ping();
    await heartbeats.start();
  }

  get disconnected(): boolean {
    return this.#exchange.redis.status !== 'ready';
  }

  agents(): AgentProfile[] {
    const offered = this.#offers().flatMap(({ agents }) => agents.map((profile) => this.merge(profile)));
    const own = this.#options.own.agents().map((mine) => offered.find(({ agent }) => agent === mine.agent) ?? mine);
    const awaited = this.#options.named().flatMap(({ agents }) => agents);
    // A stand-in until the room is placed, when the worker's own word replaces it.
    const unknown = awaited.map(
      (agent): AgentProfile => ({ agent, type: agent, access: 'ask', enforced: true, sessions: false }),
    );
    return distinct([...own, ...offered, ...unknown], ({ agent }) => agent);
  }

  workspaces(): WorkspaceProfile[] {
    const awaited = this.#options
      .named()
      .flatMap(({ workspace }) => (workspace === undefined ? [] : [{ name: workspace }]));
    return distinct(
      [...this.#options.own.workspaces(), ...this.#offers().flatMap(({ workspaces }) => workspaces), ...awaited],
      ({ name }) => name,
    );
  }

  defaultAgents(workspace: string | undefined): string[] {
    const own = this.#options.own.agents();
    const offer = this.#offers().find(
      (each) => missingCapabilities({ capabilities: each }, { workspace, agents: [] }).length === 0,
    );
    return (own.length > 0 ? own : (offer?.agents ?? this.agents())).map(({ agent }) => agent);
  }

  /** What it can do is the worker's to say; how it appears and what it may cost, the bot's. */
  merge(theirs: AgentProfile): AgentProfile {
    const mine = this.#options.own.agents().find(({ agent }) => agent === theirs.agent);
    if (!mine) return theirs;
    const { displayName = theirs.displayName, avatar = theirs.avatar, role = theirs.role, price = theirs.price } = mine;
    const { rateLimit = theirs.rateLimit, fallback = theirs.fallback, announcement = theirs.announcement } = mine;
    const priced = theirs.priced || (mine.price !== undefined && mine.priced);
    const access = stricter(theirs.access, mine.access);
    return { ...theirs, access, displayName, avatar, role, price, priced, rateLimit, fallback, announcement };
  }

  pick(needs: WorkerNeeds): { worker: string } | { missing: string } {
    const { heartbeats } = this.#exchange;
    if (this.disconnected) return { missing: 'Redis cannot be reached.' };
    const now = this.#options.clock.monotonic();
    this.#placed = this.#placed.filter(({ at }) => now - at < FRESH_MS);
    const load = ({ name, heartbeat: beat, capabilities: offer }: WorkerStatus): number => {
      const fresh = this.#placed.filter(({ worker }) => worker === name).length;
      return Math.max(beat?.turns ?? 0, (this.#hosts.get(name)?.load ?? 0) + fresh) / (offer?.limit ?? 1);
    };
    const given = ({ name }: WorkerStatus): number => this.#given.get(name) ?? 0;
    const [best] = heartbeats.workers
      .filter(
        (worker) =>
          worker.heartbeat?.draining === false &&
          worker.capabilities &&
          missingCapabilities(worker, needs).length === 0,
      )
      .sort((a, b) => load(a) - load(b) || given(a) - given(b));
    if (!best) return { missing: explainNoWorker(heartbeats.workers, needs) };
    this.#placed.push({ worker: best.name, at: now });
    this.#given.set(best.name, given(best) + 1);
    return { worker: best.name };
  }

  hostWithWorkspace(workspace: string): Host | undefined {
    const found = this.#exchange.heartbeats.workers.find(
      (worker) => worker.heartbeat && missingCapabilities(worker, { workspace, agents: [] }).length === 0,
    );
    return found && this.#exchange.isListening() ? this.host(found.name) : undefined;
  }

  host(worker: string): RemoteHost {
    const host = this.#hosts.get(worker) ?? new RemoteHost(worker, this.#exchange, this);
    this.#hosts.set(worker, host);
    return host;
  }

  isAway(worker: string): boolean {
    return this.#exchange.heartbeats.isAway(worker);
  }

  isDraining(worker: string): boolean {
    return this.#exchange.heartbeats.get(worker)?.heartbeat?.draining ?? false;
  }

  watch(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async close(): Promise<void> {
    const { redis, heartbeats } = this.#exchange;
    heartbeats.stop();
    this.#stopPinging?.();
    await Promise.all([...this.#hosts.values()].map((host) => host.close()));
    this.#inbox.disconnect();
    redis.disconnect();
  }

  /** Those of running workers come first. */
  #offers(): WorkerCapabilities[] {
    const workers = this.#exchange.heartbeats.workers.toSorted((a, b) => Number(!a.heartbeat) - Number(!b.heartbeat));
    return workers.flatMap(({ capabilities }) => capabilities ?? []);
  }

  #changed(): void {
    for (const listener of this.#listeners) listener();
    for (const host of this.#hosts.values()) host.rpc.sendPending();
    for (const { name, heartbeat: beat, capabilities: offer } of this.#exchange.heartbeats.workers)
      if (beat && offer && !this.#swept.has(name)) void this.#sweep(name);
  }

  /** An earlier run of the bot may have stopped a turn while the worker could not be told. */
  async #sweep(worker: string): Promise<void> {
    this.#swept.add(worker);
    const host = this.host(worker);
    try {
      for (const turn of await host.rpc.call('held', () => ({}), { lasting: true }))
        if (await this.#options.isOver(turn)) host.cancel(turn);
    } catch (err) {
      this.#options.log.debug({ err, worker }, 'A worker did not list its turns');
    }
  }

  /** A connection that only listens would never notice that it is dead. */
  #ping(): void {
    if (this.#subscribed) this.#inbox.ping().catch(() => {});
    this.#stopPinging = this.#options.clock.after(PING_MS, () => this.#ping());
  }
}

function distinct<Item>(items: Item[], key: (item: Item) => string): Item[] {
  return items.filter((item, index) => items.findIndex((other) => key(other) === key(item)) === index);
}
