import { z } from 'zod';
import { tokenCount } from '../../usage/totals.ts';
import { checklistSchema } from '../checklist.ts';

const change = z.object({
  path: z.string(),
  diff: z.string(),
  kind: z.object({ type: z.string(), move_path: z.string().nullish() }),
});

const agentMessage = z.object({
  type: z.literal('agentMessage'),
  text: z.string(),
  phase: z.string().nullish().catch(undefined),
  /** Those of `request_user_input_async`, which the text repeats. */
  questions: z
    .array(z.object({ title: z.string(), options: z.array(z.string()).nullish() }))
    .nullish()
    .catch(undefined),
});

const item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('userMessage'), clientId: z.string().nullish() }),
  agentMessage,
  z.object({ type: z.literal('plan'), text: z.string() }),
  z.object({ type: z.literal('commandExecution'), command: z.string(), aggregatedOutput: z.string().nullish() }),
  z.object({ type: z.literal('fileChange'), id: z.string(), changes: z.array(change) }),
  z.object({ type: z.literal('mcpToolCall'), id: z.string(), server: z.string(), tool: z.string() }),
  z.object({ type: z.literal('webSearch'), query: z.string().catch('') }),
]);

const tokens = z.object({
  inputTokens: tokenCount,
  cachedInputTokens: tokenCount,
  cacheWriteInputTokens: tokenCount,
  outputTokens: tokenCount,
  reasoningOutputTokens: tokenCount,
  totalTokens: tokenCount,
});
const name = z.string().optional().catch(undefined);
const limit = z.object({ usedPercent: z.number(), resetsAt: z.number().nullish() }).nullish();

const turnError = z.object({
  message: z.string(),
  codexErrorInfo: z
    .union([z.string(), z.record(z.string(), z.object({ httpStatusCode: z.number().nullish() }))])
    .nullish()
    .catch(undefined),
});

/** The notifications of `codex app-server` that matter here. */
export const codexNotification = z.discriminatedUnion('method', [
  z.object({ method: z.literal('model/rerouted'), threadId: z.string(), toModel: z.string() }),
  z.object({ method: z.literal('turn/started'), threadId: z.string(), turn: z.object({ id: z.string() }) }),
  z.object({ method: z.literal(['item/started', 'item/completed']), threadId: z.string(), item }),
  z.object({ method: z.literal('turn/plan/updated'), threadId: z.string(), plan: checklistSchema('step') }),
  z.object({ method: z.literal('error'), threadId: z.string(), willRetry: z.literal(true) }),
  z.object({ method: z.literal('serverRequest/resolved'), threadId: z.string(), requestId: z.unknown() }),
  z.object({ method: z.literal('item/agentMessage/delta'), threadId: z.string(), delta: z.string() }),
  z.object({
    method: z.literal('thread/tokenUsage/updated'),
    threadId: z.string(),
    turnId: z.string(),
    tokenUsage: z.object({ total: tokens, last: tokens }),
  }),
  z.object({
    method: z.literal('account/rateLimits/updated'),
    rateLimits: z.object({ primary: limit, secondary: limit }),
  }),
  z.object({
    method: z.literal('turn/completed'),
    threadId: z.string(),
    turn: z.object({ status: z.string(), error: turnError.nullish() }),
  }),
]);

export const codexAccount = z.object({ account: z.unknown().optional(), requiresOpenaiAuth: z.boolean().catch(false) });
export const codexThread = z.object({
  thread: z.object({ id: z.string() }),
  model: name,
  modelProvider: name,
  serviceTier: name,
});
export const codexApproval = z.looseObject({
  itemId: z.string(),
  kind: z.string().nullish(),
  command: z.string().nullish(),
  cwd: z.string().nullish(),
  reason: z.string().nullish(),
  grantRoot: z.string().nullish(),
});
export const codexPermissions = z.object({
  permissions: z
    .record(z.string(), z.unknown())
    .transform((all) => Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null))),
  cwd: z.string().nullish(),
  reason: z.string().nullish(),
});
export const codexElicitation = z.object({
  serverName: z.string(),
  mode: z.string().nullish(),
  message: z.string().catch(''),
  requestedSchema: z.unknown().optional(),
});
/** An elicitation that is Codex's own request to make an MCP call. It has no field to fill in. */
export const codexMcpApproval = z.object({
  _meta: z.object({
    codex_approval_kind: z.literal('mcp_tool_call'),
    tool_name: name,
    tool_params: z.unknown().optional(),
  }),
  requestedSchema: z.object({ properties: z.strictObject({}) }),
});

const question = z.object({
  id: z.string(),
  header: name,
  question: z.string(),
  isOther: z.boolean().catch(true),
  isSecret: z.boolean().catch(false),
  options: z.array(z.object({ label: z.string(), description: name })).nullish(),
});
export const codexUserInput = z.object({ questions: z.array(question) });

export type CodexMessage = Omit<z.infer<typeof agentMessage>, 'type'>;
export type CodexPermissions = z.infer<typeof codexPermissions>;
export type CodexQuestion = z.infer<typeof question>;
export type CodexNotification = z.infer<typeof codexNotification>;
export type CodexThread = z.infer<typeof codexThread>;
export type CodexChange = z.infer<typeof change>;
export type CodexTokens = z.infer<typeof tokens>;
export type CodexError = z.infer<typeof turnError>;
