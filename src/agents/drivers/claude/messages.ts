import { z } from 'zod';
import { tokenCount as count } from '../../usage/totals.ts';
import { checklistSchema } from '../checklist.ts';

const input = z.record(z.string(), z.unknown());

const text = z.string().optional().catch(undefined);

const block = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), name: z.string(), input }),
  z.object({}).transform(() => ({ type: 'other' as const })),
]);

const toolOutputs = z
  .object({ content: z.array(z.object({ content: z.string().catch('') })) })
  .transform(({ content }) => content.map((part) => part.content))
  .catch([]);

export const tokens = z
  .object({
    input_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    output_tokens: count,
    cache_creation: z.object({ ephemeral_1h_input_tokens: count }).nullish(),
  })
  .transform((usage) => ({
    input: usage.input_tokens + usage.cache_creation_input_tokens,
    cached: usage.cache_read_input_tokens,
    output: usage.output_tokens,
    cacheWrites: usage.cache_creation_input_tokens,
    hourCacheWrites: usage.cache_creation?.ephemeral_1h_input_tokens ?? 0,
  }));

export const modelTotals = z.record(
  z.string(),
  z
    .object({
      inputTokens: count,
      cacheCreationInputTokens: count,
      cacheReadInputTokens: count,
      outputTokens: count,
      costUSD: z.number().min(0).optional(),
      costBasis: z.string().nullish(),
    })
    .transform((model) => ({
      input: model.inputTokens + model.cacheCreationInputTokens,
      cached: model.cacheReadInputTokens,
      output: model.outputTokens,
      cacheWrites: model.cacheCreationInputTokens,
      // Claude prices a model that it does not know as if it were its default one.
      usd: model.costBasis === 'unknown' ? undefined : model.costUSD,
    })),
);

const modelMessage = z.object({
  id: z.string().optional().catch(undefined),
  model: z.string().optional().catch(undefined),
  usage: tokens.optional().catch(undefined),
});

const result = z.object({
  type: z.literal('result'),
  is_error: z.boolean().catch(false),
  subtype: z.string().catch(''),
  result: z.string().catch(''),
  errors: z.array(z.string()).catch([]),
  stop_reason: z.string().nullish().catch(undefined),
  terminal_reason: z.string().nullish().catch(undefined),
  api_error_status: z.number().nullish(),
  api_error: z.string().nullish().catch(undefined),
  usage: tokens.nullish(),
  total_cost_usd: z.number().optional().catch(undefined),
  modelUsage: modelTotals.optional().catch(undefined),
  model_usage_since_last_result: modelTotals.optional().catch(undefined),
});

/** The lines of Claude Code's stream-json that matter here. A subagent's lines have a `parent_tool_use_id`. */
export const claudeMessage = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('system'),
    subtype: z.string(),
    session_id: z.string().optional(),
    status: z.unknown().optional(),
    permissionMode: text,
  }),
  z.object({
    type: z.literal('user'),
    parent_tool_use_id: z.string().nullish(),
    message: toolOutputs.optional(),
    /** The list that TodoWrite has accepted. */
    tool_use_result: z
      .object({ newTodos: checklistSchema('content') })
      .optional()
      .catch(undefined),
  }),
  z.object({ type: z.literal('command_lifecycle'), command_uuid: z.string(), state: z.string() }),
  z.object({
    type: z.literal('stream_event'),
    parent_tool_use_id: z.string().nullish(),
    event: z.object({
      type: z.string(),
      delta: z.object({ text: z.string().optional() }).optional(),
      message: modelMessage.optional(),
      usage: tokens.nullish(),
    }),
  }),
  z.object({
    type: z.literal('assistant'),
    parent_tool_use_id: z.string().nullish(),
    error: z.string().nullish(),
    message: modelMessage.extend({ content: z.array(block) }),
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({
      status: z.string(),
      resetsAt: z.number().nullish(),
      isUsingOverage: z.boolean().nullish(),
    }),
  }),
  z.object({
    type: z.literal('control_request'),
    request_id: z.string(),
    request: z.object({
      subtype: z.string(),
      tool_name: z.string().catch(''),
      input: input.catch({}),
      mcp_server: z.object({ name: z.string() }).optional().catch(undefined),
      decision_reason: text,
      blocked_path: text,
      // The rest are those of an elicitation.
      mcp_server_name: text,
      mode: text,
      message: z.string().catch(''),
      requested_schema: z.unknown().optional(),
    }),
  }),
  z.object({ type: z.literal('control_cancel_request'), request_id: z.string() }),
  z.object({
    type: z.literal('control_response'),
    response: z.object({ request_id: z.string(), response: z.object({ text: z.string() }).catch({ text: '' }) }),
  }),
  result,
]);

export type ClaudeMessage = z.infer<typeof claudeMessage>;
export type ControlRequest = Extract<ClaudeMessage, { type: 'control_request' }>;
export type StreamEvent = Extract<ClaudeMessage, { type: 'stream_event' }>['event'];
export type ModelMessage = z.infer<typeof modelMessage>;
export type ClaudeTokens = z.infer<typeof tokens>;
export type ModelTotals = z.infer<typeof modelTotals>;
export type ClaudeResult = z.infer<typeof result>;
