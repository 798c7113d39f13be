import type { Usage } from '../../../router/model/agent.ts';
import type { ClaudeResult, ClaudeTokens } from './messages.ts';

/** `total_cost_usd` is a running total that a crash resets, so it is never used. */
export function usageOfResult({ usage, model_usage_since_last_result: byModel }: ClaudeResult): Usage | undefined {
  const models = Object.values(byModel ?? {}).map(
    (model): Usage => ({
      input: model.inputTokens + model.cacheCreationInputTokens,
      cached: model.cacheReadInputTokens,
      output: model.outputTokens,
      ...(model.costUSD !== undefined && { usd: model.costUSD }),
    }),
  );
  if (models.length > 0) return models.reduce(addUsage);
  return usage?.output_tokens ? usageOfTokens(usage) : undefined;
}

export function usageOfTokens(tokens: ClaudeTokens): Usage {
  const input = tokens.input_tokens + tokens.cache_creation_input_tokens;
  return { input, cached: tokens.cache_read_input_tokens, output: tokens.output_tokens };
}

/** The sum has a price only if both parts have one. */
export function addUsage(a: Usage | undefined, b: Usage): Usage {
  if (!a) return b;
  const usd = a.usd !== undefined && b.usd !== undefined && { usd: a.usd + b.usd };
  return { input: a.input + b.input, cached: a.cached + b.cached, output: a.output + b.output, ...usd };
}
