import type { FeedEvent } from '../rooms/feed.ts';
import type { RoomManager } from '../rooms/room-manager.ts';
import type { RoomEvent } from '../router/events.ts';
import { FAILURE_KINDS, type Usage } from '../router/model/agent.ts';
import { MetricDefinitions } from './metric-definitions.ts';

/** Stands for any agent that is not in the config, such as a flow step's own command. No agent can have this name. */
const OTHER = '(other)';
const OUTCOMES = ['finished', 'failed', 'stopped', 'lost', 'put-off'] as const;
const TOKENS = ['input', 'cached', 'output'] as const;

/** Counts what the feed tells, since the bot started. */
export class Metrics {
  readonly #roomManager: RoomManager;
  readonly #to = new MetricDefinitions();
  /** The agent in each seat of each open room, before its latest batch: a batch can end a turn and reseat at once. */
  readonly #seated = new Map<string, Map<string, string>>();

  constructor(roomManager: RoomManager) {
    this.#roomManager = roomManager;
    this.#to.started.set(Math.round(performance.timeOrigin / 1000));
  }

  count(news: FeedEvent): void {
    if (news.type === 'paced') this.#wait(this.#label(news.agent), 'config', news.ms);
    else if (news.type === 'unsent') this.#to.sendErrors.inc({ platform: news.platform, kind: news.kind });
    else if (news.type === 'batch') {
      const { state, batch } = news;
      const before = this.#seated.get(state.id) ?? [];
      const now = state.seats.map(({ name, agent }) => [name, agent] as const);
      const [had, has] = [new Map([...now, ...before]), new Map([...before, ...now])];
      for (const event of batch.events) this.#note(event, batch.at, event.type === 'turn-began' ? has : had);
      if (state.open) this.#seated.set(state.id, has);
      else this.#seated.delete(state.id);
    }
  }

  async render(): Promise<{ text: string; contentType: string }> {
    const to = this.#to;
    // Prometheus sees no increase in a series that first appears at 1.
    for (const { name: agent } of this.#roomManager.services.config.agents) {
      for (const outcome of OUTCOMES) to.turns.inc({ agent, outcome }, 0);
      for (const kind of FAILURE_KINDS) to.errors.inc({ agent, kind }, 0);
      this.#use(agent, { input: 0, cached: 0, output: 0, usd: 0 });
    }
    for (const { platform, connected, rooms } of this.#roomManager.platformStatuses()) {
      if (connected !== undefined) to.connected.set({ platform }, Number(connected));
      to.rooms.set({ platform }, rooms.filter(({ open }) => open).length);
      to.running.set({ platform }, rooms.flatMap(({ turns }) => turns.filter(({ dispatched }) => dispatched)).length);
      to.outbox.set({ platform }, rooms.flatMap(({ outbox }) => outbox).length);
    }
    to.memory.set(process.memoryUsage.rss());
    return { text: await to.registry.metrics(), contentType: to.registry.contentType };
  }

  #note(event: RoomEvent, at: number, agents: Map<string, string>): void {
    const to = this.#to;
    if (event.type === 'said') {
      const { from, text } = event.entry;
      if (from === 'person' || from === 'agent') to.sizes.observe({ from }, Buffer.byteLength(text));
    } else if (event.type === 'turn-began') {
      const { call, notBefore = at } = event.turn;
      const reason = call.again?.at(-1);
      const agent = this.#label(agents.get(call.seat));
      if (reason) to.retries.inc({ agent, reason });
      if (reason === 'throttled') this.#wait(agent, 'provider', notBefore - at);
    } else if (event.type === 'used') this.#use(this.#label(agents.get(event.seat)), event.usage);
    else if (event.type === 'turn-ended') {
      const { outcome, ms, usage, failure } = event;
      const agent = this.#label(agents.get(event.seat));
      to.turns.inc({ agent, outcome });
      if (outcome === 'finished' || outcome === 'failed') to.durations.observe({ agent }, ms / 1000);
      if (failure) to.errors.inc({ agent, kind: failure.kind });
      if (usage) this.#use(agent, usage);
    }
  }

  #use(agent: string, usage: Usage): void {
    for (const kind of TOKENS) this.#to.tokens.inc({ agent, kind }, Math.max(0, usage[kind]));
    if (usage.usd !== undefined) this.#to.cost.inc({ agent }, Math.max(0, usage.usd));
  }

  #wait(agent: string, limit: 'config' | 'provider', ms: number): void {
    this.#to.waits.inc({ agent, limit });
    this.#to.waitSeconds.inc({ agent, limit }, Math.max(0, ms) / 1000);
  }

  #label(agent: string | undefined): string {
    return this.#roomManager.services.config.agents.find(({ name }) => name === agent)?.name ?? OTHER;
  }
}
