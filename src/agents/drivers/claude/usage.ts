import type { Usage } from '../../../router/model/agent.ts';
import { tokensIn } from '../../../router/text/format.ts';
import type { ModelCall, ModelSource } from '../../usage/prices.ts';
import { addUsage, NO_USAGE, usageOf } from '../../usage/totals.ts';
import type { ClaudeResult, ClaudeTokens, ModelTotals } from './messages.ts';

/** The calls that Claude has made since its last result. */
interface Round {
  /** Those whose cost is not in `usd` yet, by the id of their message. */
  unbilled: Map<string, ModelCall>;
  billed: Map<string, ModelCall>;
  /** The least that the round has cost, by Claude's rounded figure. */
  usd?: number;
  /** The message that is being streamed. */
  open?: string;
}

/**
 * Counts what one Claude Code process uses. Its stream has tokens but no dollars, and leaves out compaction and what
 * subagents write. So during a turn the dollars are those of its `/cost` summary, and each result makes all exact.
 */
export class ClaudeUsage {
  readonly #source: ModelSource;
  /** The session's totals when the round began. A resumed session starts above zero, by a rounded figure. */
  #before: { usd: number; rounding: number; models?: ModelTotals } | undefined;
  /** The turn's earlier rounds. */
  #settled = NO_USAGE;
  #round = newRound();

  constructor(source: ModelSource) {
    this.#source = source;
  }

  beginTurn(): void {
    this.#settled = NO_USAGE;
    this.#round = newRound();
  }

  /** The turn's total. The call that is being streamed has no price yet, and is left out unless `cutOff`. */
  total(cutOff = false): Usage {
    return addUsage(this.#settled, this.#roundSoFar(cutOff));
  }

  openCall(id: string | undefined): void {
    this.#round.open = id;
  }

  /** Notes a message's tokens. They come several times, and the first report may be the only one with the input. */
  addTokens(tokens: ClaudeTokens, id = this.#round.open, model?: string): void {
    if (id === undefined) return;
    const calls = this.#round.billed.has(id) ? this.#round.billed : this.#round.unbilled;
    const known = calls.get(id);
    const most = (key: keyof ClaudeTokens): number => Math.max(tokens[key], known?.[key] ?? 0);
    calls.set(id, {
      model: known?.model ?? model,
      input: most('input'),
      cached: most('cached'),
      output: most('output'),
      cacheWrites: most('cacheWrites'),
      hourCacheWrites: most('hourCacheWrites'),
    });
  }

  /** Takes the summary from before the first prompt. */
  setStartingCost(summary: string): void {
    const cost = costIn(summary);
    this.#before ??= cost && (cost.usd === 0 ? { usd: 0, rounding: 0, models: {} } : cost);
  }

  setCost(summary: string): void {
    const cost = costIn(summary);
    // Claude prices a model that it does not know as if it were its default one.
    if (!cost || !this.#before || summary.includes('unknown models')) return;
    const round = this.#round;
    const usd = cost.usd - cost.rounding - this.#before.usd - this.#before.rounding;
    for (const [id, call] of round.unbilled) {
      if (id === round.open) continue;
      round.billed.set(id, call);
      round.unbilled.delete(id);
    }
    if (usd > 0 || round.billed.size > 0) round.usd = Math.max(usd, round.usd ?? 0);
  }

  /** Ends a round. A result can be empty after a crash, or lack a call that was cut off, and must lose nothing. */
  settle(result: ClaudeResult): void {
    const calls = [...this.#round.billed.values(), ...this.#round.unbilled.values()];
    const seen = calls.map(tokensOf).reduce(addUsage, NO_USAGE);
    const reported = this.#usageOfResult(result, seen);
    const lacks = (key: 'input' | 'cached' | 'output'): number => Math.max(0, seen[key] - reported[key]);
    const missing = { input: lacks('input'), cached: lacks('cached'), output: lacks('output') };
    const round =
      tokensIn(reported) === 0 || (reported.usd ?? 0) < (this.#round.usd ?? 0)
        ? this.#roundSoFar(true)
        : addUsage(reported, usageOf({ ...calls.at(-1), ...missing, summed: true }, this.#source));
    this.#settled = addUsage(this.#settled, round);
    this.#round = newRound();
    if (result.total_cost_usd) this.#before = { usd: result.total_cost_usd, rounding: 0, models: result.modelUsage };
  }

  #roundSoFar(cutOff: boolean): Usage {
    const { billed, unbilled, usd, open } = this.#round;
    const known = [...billed.values()].map(tokensOf).reduce(addUsage, NO_USAGE);
    const rest = [...unbilled].flatMap(([id, call]) => (cutOff || id !== open ? usageOf(call, this.#source) : []));
    return rest.reduce(addUsage, usd === undefined ? known : { ...known, usd });
  }

  /** Older versions give only the session's running totals. */
  #usageOfResult(result: ClaudeResult, seen: Usage): Usage {
    const { model_usage_since_last_result: since, modelUsage: totals, total_cost_usd: cost, usage } = result;
    const before = this.#before;
    const byModel = since ?? (totals && before?.models && subtract(totals, before.models));
    if (byModel) {
      const sums = Object.entries(byModel).map(([model, own]) =>
        usageOf({ ...own, model, summed: true }, this.#source),
      );
      return sums.reduce(addUsage, NO_USAGE);
    }
    const tokens = usage && tokensIn(usage) > tokensIn(seen) ? tokensOf(usage) : seen;
    const isGuessed = Object.values(totals ?? {}).some(({ usd }) => usd === undefined);
    return cost && before && cost > before.usd && !isGuessed ? { ...tokens, usd: cost - before.usd } : NO_USAGE;
  }
}

function newRound(): Round {
  return { unbilled: new Map(), billed: new Map() };
}

function tokensOf({ input, cached, output }: ModelCall): Usage {
  return { input, cached, output };
}

/** The session's cost in the summary, and by how much its rounding can be off. */
function costIn(summary: string): { usd: number; rounding: number } | undefined {
  const [, amount, decimals] = /^\w+ cost: +\$(\d+\.(\d+))/m.exec(summary) ?? [];
  return decimals === undefined ? undefined : { usd: Number(amount), rounding: 0.5 / 10 ** decimals.length };
}

export function subtract(totals: ModelTotals, before: ModelTotals): ModelTotals {
  const gains = Object.entries(totals).map(([model, now]) => {
    const gain = (key: keyof typeof now): number => Math.max(0, (now[key] ?? 0) - (before[model]?.[key] ?? 0));
    const tokens = { input: gain('input'), cached: gain('cached'), output: gain('output') };
    return [model, { ...tokens, cacheWrites: gain('cacheWrites'), usd: gain('usd') }] as const;
  });
  return Object.fromEntries(gains);
}
