import type { Clock } from '../base/clock.ts';
import { Lanes } from '../base/lanes.ts';
import type { Config } from '../config/config.ts';
import type { AgentProfile, Usage } from '../router/model/agent.ts';
import { tokensIn } from '../router/text/format.ts';
import { NOTHING_USED, overBudget } from '../router/turns/budget.ts';
import type { DailyUsage, Store } from '../store/store.ts';
import { Pacer } from './outbox/pacing.ts';

const DAY_MS = 24 * 60 * 60_000;

interface LimitDeps {
  config: Config;
  store: Store;
  clock: Clock;
}

/** The limits that span rooms: each agent's `rate_limit`, and the daily budget. A day is a UTC day. */
export class GlobalLimits {
  readonly #services: LimitDeps;
  readonly #pacers = new Map<string, Pacer>();
  readonly #lanes = new Lanes();

  constructor(services: LimitDeps) {
    this.#services = services;
  }

  /** Waits until the agent's rate limit lets it take a turn, and resolves to how long that took. */
  async waitForRateLimit({ agent, rateLimit }: AgentProfile, signal: AbortSignal): Promise<number> {
    if (!rateLimit) return 0;
    const key = JSON.stringify([agent, rateLimit]);
    const pacer = this.#pacers.get(key) ?? new Pacer(this.#services.clock, rateLimit);
    this.#pacers.set(key, pacer);
    return pacer.take(signal);
  }

  /** Describes today's usage if the daily budget is spent. */
  async overDailyBudget(): Promise<string | undefined> {
    const { dailyBudget } = this.#services.config;
    if (!dailyBudget) return undefined;
    await this.#lanes.idle();
    const { used, from } = (await this.#today()).day;
    return overBudget(dailyBudget, used, from);
  }

  addUsage(usage: Usage | undefined, ms: number): Promise<void> {
    return this.#change(({ used: { usd, tokens, minutes }, from }) => ({
      from,
      used: {
        usd: usd + (usage?.usd ?? 0),
        tokens: tokens + (usage ? tokensIn(usage) : 0),
        minutes: minutes + ms / 60_000,
      },
    }));
  }

  /** Grants the budget once more. Continue in a second paused room, or on the next day, finds some left and adds none. */
  extendDailyBudget(): Promise<void> {
    const { dailyBudget } = this.#services.config;
    return this.#change(({ used, from }) => ({ used, from: overBudget(dailyBudget, used, from) ? used : from }));
  }

  #change(change: (day: DailyUsage) => DailyUsage): Promise<void> {
    return this.#lanes.run('day', async () => {
      const { date, day } = await this.#today();
      await this.#services.store.setDailyUsage(date, change(day));
    });
  }

  /** Today's usage. A day that has begun stays the current one when the clock steps back over midnight. */
  async #today(): Promise<{ date: string; day: DailyUsage }> {
    const { store, clock } = this.#services;
    const now = clock.now();
    for (const date of [dateOf(now + DAY_MS), dateOf(now)]) {
      const day = await store.dailyUsage(date);
      if (day) return { date, day };
    }
    return { date: dateOf(now), day: { used: NOTHING_USED, from: NOTHING_USED } };
  }
}

function dateOf(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}
