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

/** A room that was just assigned counts as a turn for this long, so that a burst of rooms is spread over workers. */
const RECENT_MS = 2000;
const PING_MS = 10_000;

export interface FleetOptions {
  url: string;
  /** The bot's own config, which can lower the access of a worker's agent and change how it appears. */
  own: Pick<Host, 'agents' | 'workspaces'>;
  /** The agents and workspaces that the config's room settings name. A room can wait until a worker has them. */
  named(): WorkerNeeds[];
  isOver(turn: string): Promise<boolean>;
  clock: Clock;
  log: Logger;
}

/** Connects to the workers. It does not wait for a Redis that is down, as chat must be served meanwhile. */
export async function openFleet(options: FleetOptions): Promise<Fleet> {
  const redis = connectRedis(options.url);
  await watchRedis(redis, options.url, options.log);
  const fleet = new RedisFleet(redis, options);
  await fleet.start();
  return fleet;
}

class RedisFleet implements Fleet {
  readonly #options: FleetOptions;
  readonly #deps: RpcDeps;
  readonly #inbox: Redis;
  readonly #hosts = new Map<string, RemoteHost>();
  readonly #listeners = new Set<() => void>();
  #recentPicks: { worker: string; at: number }[] = [];
  /** How often each worker has been picked, to break ties. */
  readonly #pickCounts = new Map<string, number>();
  readonly #checkedForStaleTurns = new Set<string>();
  #subscribed = false;
  #stopPinging: (() => void) | undefined;

  constructor(redis: Redis, options: FleetOptions) {
    const { url, clock, log } = options;
    this.#options = options;
    this.#inbox = connectRedis(url);
    const heartbeats = new Heartbeats(redis, clock, () => this.#onChange());
    const isListening = (): boolean => this.#subscribed && redis.status === 'ready';
    this.#deps = { redis, bot: randomUUID(), heartbeats, isListening, log };
  }

  async start(): Promise<void> {
    const { redis, bot, heartbeats, log } = this.#deps;
    const sendAgain = (): void => {
      for (const host of this.#hosts.values()) host.rpc.sendPending(true);
      this.#onChange();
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
      const message = parseJson(workerMessageSchema, text);
      if (!message)
        log.warn('A worker sent something that is not understood. Run the same version of Roomful on both.');
      else for (const host of this.#hosts.values()) host.receive(message);
    });
    this.#ping();
    await heartbeats.start();
  }

  get disconnected(): boolean {
    return this.#deps.redis.status !== 'ready';
  }

  agents(): AgentProfile[] {
    const advertised = this.#capabilities().flatMap(({ agents }) => agents.map((profile) => this.merge(profile)));
    const own = this.#options.own.agents().map((mine) => advertised.find(({ agent }) => agent === mine.agent) ?? mine);
    const awaited = this.#options.named().flatMap(({ agents }) => agents);
    // Placeholders, which the worker's own profiles replace once the room is assigned.
    const unknown = awaited.map(
      (agent): AgentProfile => ({ agent, type: agent, access: 'ask', enforced: true, sessions: false }),
    );
    return distinct([...own, ...advertised, ...unknown], ({ agent }) => agent);
  }

  workspaces(): WorkspaceProfile[] {
    const awaited = this.#options
      .named()
      .flatMap(({ workspace }) => (workspace === undefined ? [] : [{ name: workspace }]));
    return distinct(
      [...this.#options.own.workspaces(), ...this.#capabilities().flatMap(({ workspaces }) => workspaces), ...awaited],
      ({ name }) => name,
    );
  }

  defaultAgents(workspace: string | undefined): string[] {
    const own = this.#options.own.agents();
    const capabilities = this.#capabilities().find(
      (each) => missingCapabilities({ capabilities: each }, { workspace, agents: [] }).length === 0,
    );
    return (own.length > 0 ? own : (capabilities?.agents ?? this.agents())).map(({ agent }) => agent);
  }

  /** Merges two profiles of an agent: the worker's says what it can do, and the bot's how it appears and is priced. */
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
    const { heartbeats } = this.#deps;
    if (this.disconnected) return { missing: 'Redis cannot be reached.' };
    const now = this.#options.clock.monotonic();
    this.#recentPicks = this.#recentPicks.filter(({ at }) => now - at < RECENT_MS);
    const load = ({ name, heartbeat, capabilities }: WorkerStatus): number => {
      const recent = this.#recentPicks.filter(({ worker }) => worker === name).length;
      return Math.max(heartbeat?.turns ?? 0, (this.#hosts.get(name)?.load ?? 0) + recent) / (capabilities?.limit ?? 1);
    };
    const pickCount = ({ name }: WorkerStatus): number => this.#pickCounts.get(name) ?? 0;
    const [best] = heartbeats.workers
      .filter(
        (worker) =>
          worker.heartbeat?.draining === false &&
          worker.capabilities &&
          missingCapabilities(worker, needs).length === 0,
      )
      .sort((a, b) => load(a) - load(b) || pickCount(a) - pickCount(b));
    if (!best) return { missing: explainNoWorker(heartbeats.workers, needs) };
    this.#recentPicks.push({ worker: best.name, at: now });
    this.#pickCounts.set(best.name, pickCount(best) + 1);
    return { worker: best.name };
  }

  hostWithWorkspace(workspace: string): Host | undefined {
    const found = this.#deps.heartbeats.workers.find(
      (worker) => worker.heartbeat && missingCapabilities(worker, { workspace, agents: [] }).length === 0,
    );
    return found && this.#deps.isListening() ? this.host(found.name) : undefined;
  }

  host(worker: string): RemoteHost {
    const host = this.#hosts.get(worker) ?? new RemoteHost(worker, this.#deps, this);
    this.#hosts.set(worker, host);
    return host;
  }

  isAway(worker: string): boolean {
    return this.#deps.heartbeats.isAway(worker);
  }

  isDraining(worker: string): boolean {
    return this.#deps.heartbeats.get(worker)?.heartbeat?.draining ?? false;
  }

  watch(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async close(): Promise<void> {
    const { redis, heartbeats } = this.#deps;
    heartbeats.stop();
    this.#stopPinging?.();
    await Promise.all([...this.#hosts.values()].map((host) => host.close()));
    this.#inbox.disconnect();
    redis.disconnect();
  }

  /** Lists the workers' capabilities, running workers first. */
  #capabilities(): WorkerCapabilities[] {
    const workers = this.#deps.heartbeats.workers.toSorted((a, b) => Number(!a.heartbeat) - Number(!b.heartbeat));
    return workers.flatMap(({ capabilities }) => capabilities ?? []);
  }

  #onChange(): void {
    for (const listener of this.#listeners) listener();
    for (const host of this.#hosts.values()) host.rpc.sendPending();
    for (const { name, heartbeat, capabilities } of this.#deps.heartbeats.workers)
      if (heartbeat && capabilities && !this.#checkedForStaleTurns.has(name)) void this.#cancelStaleTurns(name);
  }

  /** Cancels the turns that an earlier run of the bot stopped while the worker could not be reached. */
  async #cancelStaleTurns(worker: string): Promise<void> {
    this.#checkedForStaleTurns.add(worker);
    const host = this.host(worker);
    try {
      for (const turn of await host.rpc.call('held', () => ({}), { lasting: true }))
        if (await this.#options.isOver(turn)) host.cancel(turn);
    } catch (err) {
      this.#options.log.debug({ err, worker }, 'A worker did not list its turns');
    }
  }

  /** Pings the subscriber connection, which would otherwise never notice that it is dead. */
  #ping(): void {
    if (this.#subscribed) this.#inbox.ping().catch(() => {});
    this.#stopPinging = this.#options.clock.after(PING_MS, () => this.#ping());
  }
}

function distinct<Item>(items: Item[], key: (item: Item) => string): Item[] {
  return items.filter((item, index) => items.findIndex((other) => key(other) === key(item)) === index);
}
