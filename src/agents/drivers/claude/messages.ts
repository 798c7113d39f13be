import { z } from 'zod';

const count = z.number().catch(0);
const input = z.record(z.string(), z.unknown());

const block = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), name: z.string(), input }),
  z.object({}).transform(() => ({ type: 'other' as const })),
]);

const toolOutputs = z
  .object({ content: z.array(z.object({ content: z.string().catch('') })) })
  .transform(({ content }) => content.map((part) => part.content))
  .catch([]);

const tokens = z.object({
  input_tokens: count,
  cache_creation_input_tokens: count,
  cache_read_input_tokens: count,
  output_tokens: count,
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
  usage: tokens.nullish(),
  model_usage_since_last_result: z
    .record(
      z.string(),
      z.object({
        inputTokens: count,
        cacheCreationInputTokens: count,
        cacheReadInputTokens: count,
        outputTokens: count,
        costUSD: z.number().optional(),
      }),
    )
    .nullish(),
});

/** The lines of Claude Code's stream-json that matter here. A subagent's lines have a `parent_tool_use_id`. */
export const claudeMessage = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('system'),
    subtype: z.string(),
    session_id: z.string().optional(),
    status: z.unknown().optional(),
  }),
  z.object({ type: z.literal('user'), message: toolOutputs.optional() }),
  z.object({ type: z.literal('command_lifecycle'), command_uuid: z.string(), state: z.string() }),
  z.object({
    type: z.literal('stream_event'),
    parent_tool_use_id: z.string().nullish(),
    event: z.object({
      type: z.string(),
      delta: z.object({ text: z.string().optional() }).optional(),
      usage: tokens.nullish(),
    }),
  }),
  z.object({
    type: z.literal('assistant'),
    parent_tool_use_id: z.string().nullish(),
    error: z.string().nullish(),
    message: z.object({ content: z.array(block) }),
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
    request: z.object({ subtype: z.string(), tool_name: z.string().catch(''), input: input.catch({}) }),
  }),
  result,
]);

export type ClaudeMessage = z.infer<typeof claudeMessage>;
export type ControlRequest = Extract<ClaudeMessage, { type: 'control_request' }>;
export type ClaudeTokens = z.infer<typeof tokens>;
export type ClaudeResult = z.infer<typeof result>;
