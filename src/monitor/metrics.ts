import type { FeedEvent } from '../rooms/feed.ts';
import type { RoomManager } from '../rooms/room-manager.ts';
import type { RoomEvent } from '../router/events.ts';
import { FAILURE_KINDS } from '../router/model/agent.ts';
import { NOTHING_SPENT, type Spent } from '../router/model/usage.ts';
import { type RoomState, turnOf } from '../router/state.ts';
import { total } from '../router/text/format.ts';
import { spentOf, usageIn } from '../router/turns/spending.ts';
import { MetricDefinitions } from './metric-definitions.ts';

/** Stands for any agent that is not in the config, such as a flow step's own command. No agent can have this name. */
const OTHER = '(other)';
const OUTCOMES = ['finished', 'failed', 'stopped', 'lost', 'put-off'] as const;
const TOKENS = ['input', 'cached', 'output'] as const;

/** Counts the feed's events since the bot started. */
export class Metrics {
  readonly #roomManager: RoomManager;
  readonly #metrics = new MetricDefinitions();

  constructor(roomManager: RoomManager) {
    this.#roomManager = roomManager;
    this.#metrics.started.set(Math.round(performance.timeOrigin / 1000));
  }

  count(update: FeedEvent): void {
    if (update.type === 'paced') this.#countWait(this.#label(update.agent), 'config', update.ms);
    else if (update.type === 'unsent') this.#metrics.sendErrors.inc({ platform: update.platform, kind: update.kind });
    else if (update.type === 'batch') {
      const { state, batch, before = state } = update;
      // A batch can end a turn and reseat at once.
      const agentsOf = (...states: RoomState[]): Map<string, string> =>
        new Map(states.flatMap(({ seats }) => seats.map(({ name, agent }) => [name, agent])));
      const [agentsBefore, agentsAfter] = [agentsOf(state, before), agentsOf(before, state)];
      for (const event of batch.events)
        this.#countEvent(event, batch.at, event.type === 'turn-began' ? agentsAfter : agentsBefore);
      for (const { used } of usageIn(before, batch)) {
        const running = spentOf(turnOf(before, used.turn)?.usage);
        const counted = before.stopped.find((each) => each.used.turn === used.turn)?.used ?? running;
        this.#countUsage(this.#label(used.agent), total([used, counted], [1, -1]));
      }
    }
  }

  async render(): Promise<{ text: string; contentType: string }> {
    const metrics = this.#metrics;
    // Prometheus sees no increase in a series that first appears at 1.
    for (const { name: agent } of this.#roomManager.services.config.agents) {
      for (const outcome of OUTCOMES) metrics.turns.inc({ agent, outcome }, 0);
      for (const kind of FAILURE_KINDS) metrics.errors.inc({ agent, kind }, 0);
      this.#countUsage(agent, NOTHING_SPENT);
    }
    for (const { platform, connected, rooms } of this.#roomManager.platformStatuses()) {
      if (connected !== undefined) metrics.connected.set({ platform }, Number(connected));
      metrics.rooms.set({ platform }, rooms.filter(({ open }) => open).length);
      const turns = rooms.flatMap((room) => room.turns);
      metrics.running.set({ platform }, turns.filter(({ dispatched }) => dispatched).length);
      metrics.outbox.set({ platform }, rooms.flatMap(({ outbox }) => outbox).length);
    }
    metrics.memory.set(process.memoryUsage.rss());
    return { text: await metrics.registry.metrics(), contentType: metrics.registry.contentType };
  }

  #countEvent(event: RoomEvent, at: number, agents: Map<string, string>): void {
    const metrics = this.#metrics;
    if (event.type === 'said') {
      const { from, text } = event.entry;
      if (from === 'person' || from === 'agent') metrics.sizes.observe({ from }, Buffer.byteLength(text));
    } else if (event.type === 'turn-began') {
      const { call, notBefore = at } = event.turn;
      const reason = call.again?.at(-1);
      const agent = this.#label(agents.get(call.seat));
      if (reason) metrics.retries.inc({ agent, reason });
      if (reason === 'throttled' || reason === 'unavailable') this.#countWait(agent, 'provider', notBefore - at);
    } else if (event.type === 'turn-ended') {
      const { outcome, ms, failure } = event;
      const agent = this.#label(agents.get(event.seat));
      metrics.turns.inc({ agent, outcome });
      if (outcome === 'finished' || outcome === 'failed') metrics.durations.observe({ agent }, ms / 1000);
      if (failure) metrics.errors.inc({ agent, kind: failure.kind });
    }
  }

  #countUsage(agent: string, usage: Spent): void {
    for (const kind of TOKENS) this.#metrics.tokens.inc({ agent, kind }, Math.max(0, usage[kind]));
    this.#metrics.cost.inc({ agent }, Math.max(0, usage.usd));
    this.#metrics.unpriced.inc({ agent }, Math.max(0, usage.unpricedTokens));
    this.#metrics.incomplete.inc({ agent }, Math.max(0, usage.unreported + usage.cutOff));
  }

  #countWait(agent: string, limit: 'config' | 'provider', ms: number): void {
    this.#metrics.waits.inc({ agent, limit });
    this.#metrics.waitSeconds.inc({ agent, limit }, Math.max(0, ms) / 1000);
  }

  #label(agent: string | undefined): string {
    return this.#roomManager.services.config.agents.find(({ name }) => name === agent)?.name ?? OTHER;
  }
}
