import { z } from 'zod';
import type { CatalogRow } from '../../catalog/catalog.ts';
import type { ModelCall, ModelSource } from '../../usage/prices.ts';
import { addUsage, NO_USAGE, outputWithReasoning, tokenCount, usageOf } from '../../usage/totals.ts';
import type { TurnReporter } from '../driver.ts';

export const acpUsage = z.object({
  inputTokens: tokenCount,
  outputTokens: tokenCount,
  thoughtTokens: tokenCount,
  cachedReadTokens: tokenCount,
  cachedWriteTokens: tokenCount,
  totalTokens: tokenCount,
});
export type AcpUsage = z.infer<typeof acpUsage>;

/** `used` is how full the context is, and `cost` is the whole session's. */
export const usageUpdate = z.object({
  sessionUpdate: z.literal('usage_update'),
  used: tokenCount,
  cost: z
    .object({ amount: z.number().min(0), currency: z.literal('USD') })
    .optional()
    .catch(undefined),
});
export type UsageUpdate = z.infer<typeof usageUpdate>;

/** Works out what the turns of one ACP session use. */
export interface UsageMeter {
  begin(turn: TurnReporter): Promise<void>;
  /** Also given the updates that come outside a turn. */
  onUpdate(update: UsageUpdate): void;
  /** The agent has reported one call to its model. */
  onCall?(call: ModelCall): void;
  /** Reports what the CLI has written to its files since. Never rejects. */
  read?: () => Promise<void>;
  /** The input of a tool call, if the files that have been read hold it. */
  inputOf?(toolCallId: string): unknown;
  /** Takes the sum in the answer to the prompt, unless the calls have been reported one by one. */
  end(sum: ModelCall | undefined, incomplete?: boolean): Promise<void>;
}

/** Counts what an agent reports over the protocol. */
export function protocolMeter(source: ModelSource, isResumed: boolean): UsageMeter {
  let turn: TurnReporter | undefined;
  let total = NO_USAGE;
  /** The session's cost, now and before this turn. A resumed session's is not known until the agent gives it. */
  let cost = isResumed ? undefined : 0;
  let costBefore = cost;

  function report(call?: ModelCall, incomplete = false): void {
    if (call) total = addUsage(total, usageOf(call, source));
    const { input, cached, output } = total;
    const usd = cost === undefined || costBefore === undefined ? 0 : cost - costBefore;
    const mark = incomplete && { incomplete };
    if (usd > 0) turn?.usage({ input, cached, output, usd, ...mark });
    else if (input + cached + output > 0) turn?.usage({ ...total, ...mark });
  }

  return {
    async begin(next) {
      turn = next;
      total = NO_USAGE;
      costBefore = cost;
    },
    onUpdate(update) {
      if (!update.cost) return;
      cost = update.cost.amount;
      report();
    },
    onCall: report,
    async end(sum, incomplete) {
      report(sum, incomplete);
      turn = undefined;
    },
  };
}

/** The usage of two prompts of one turn. */
export function sumOfPrompts(row: CatalogRow, first?: AcpUsage | null, second?: AcpUsage | null): AcpUsage | undefined {
  if (!first || !second || row.usageIsCumulative) return second ?? first ?? undefined;
  return acpUsage.parse(Object.fromEntries(acpUsage.keyof().options.map((key) => [key, first[key] + second[key]])));
}

/** The tokens of a report, less those of an earlier running total. */
export function callOf(row: CatalogRow, usage: AcpUsage, before?: AcpUsage): ModelCall {
  const own = (key: keyof AcpUsage): number => Math.max(0, usage[key] - (before?.[key] ?? 0));
  const [cached, cacheWrites, reasoning] = [own('cachedReadTokens'), own('cachedWriteTokens'), own('thoughtTokens')];
  const input = Math.max(0, own('inputTokens') + cacheWrites - (row.inputIncludesCached ? cached : 0));
  const counts = { prompt: input + cached, output: own('outputTokens'), reasoning, total: own('totalTokens') };
  const output = row.outputExcludesThoughts ? counts.output + reasoning : outputWithReasoning(counts);
  return { input, cached, output, cacheWrites };
}
