import { type Api, BAD_REQUESTS, QUOTA_RESETS_AT, type Step } from './api.ts';

/** OpenAI's Responses API. */
export const responses: Api = {
  path: /^\/v1\/responses$/,
  // Newer models get their tools as an item of the input.
  isTurn: (body) => body.tools?.length > 0 || body.input.some(({ tools }) => tools?.length > 0),
  conversation: (body) => body.input,

  async stream(step, { send, pieces, id, usage }) {
    const emit = (type: string, rest: object) => send({ type, ...rest }, type);
    emit('response.created', { response: { id: `resp_${id}` } });
    if (step.text) {
      const item = { type: 'message', id: `msg_${id}`, role: 'assistant', content: [], phase: step.phase };
      emit('response.output_item.added', { item });
      for await (const delta of pieces) emit('response.output_text.delta', { item_id: item.id, delta });
      emit('response.output_item.done', { item: { ...item, content: [{ type: 'output_text', text: step.text }] } });
    }
    const call = toolCall(step);
    if (call) {
      const item = {
        type: 'function_call',
        id: `fc_${id}`,
        call_id: `call_${id}`,
        name: call.name,
        namespace: step.tool?.namespace,
      };
      const { input } = call;
      const rest =
        typeof input === 'string' ? { type: 'custom_tool_call', input } : { arguments: JSON.stringify(input) };
      emit('response.output_item.done', { item: { ...item, ...rest } });
    }
    const counts = {
      input_tokens: usage.input + usage.cached,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.input + usage.cached + usage.output,
    };
    const reason = ENDINGS[step.ending];
    const response = { id: `resp_${id}`, usage: counts };
    if (reason) emit('response.incomplete', { response: { ...response, incomplete_details: { reason } } });
    else emit('response.completed', { response });
  },

  refuse(fault) {
    switch (fault) {
      case 'unauthorized':
        return { status: 401, body: { error: { code: 'invalid_api_key', message: 'Incorrect API key provided.' } } };
      case 'throttled':
        return { status: 429, body: { error: { code: 'rate_limit_exceeded', message: 'Rate limit reached.' } } };
      case 'out-of-quota':
        return {
          status: 429,
          headers: {
            'x-codex-primary-used-percent': '100',
            'x-codex-primary-window-minutes': '300',
            'x-codex-primary-reset-at': String(QUOTA_RESETS_AT),
          },
          body: { error: { type: 'usage_limit_reached', message: 'Usage limit reached.', resets_at: QUOTA_RESETS_AT } },
        };
      case 'overflow': {
        const error = { code: 'context_length_exceeded', message: 'Your input exceeds the context window.' };
        const event = { type: 'response.failed', response: { id: 'resp_failed', status: 'failed', error } };
        return { status: 200, body: `event: response.failed\ndata: ${JSON.stringify(event)}\n\n` };
      }
      default: {
        const { status, message } = BAD_REQUESTS[fault];
        return { status, body: { error: { type: 'invalid_request_error', message } } };
      }
    }
  },
};

const ENDINGS = { length: 'max_output_tokens', filter: 'content_filter' };

function toolCall({ shell, escalate, write, read, tool }: Step) {
  const run = (cmd: string, rest = {}) => ({ name: 'exec_command', input: { cmd, login: false, ...rest } });
  if (shell) return run(shell, escalate ? { sandbox_permissions: 'require_escalated', justification: 'Needed' } : {});
  if (read) return run(`cat '${read}'`);
  if (!write) return tool;
  // Codex takes this command for a patch, and applies it itself.
  const lines = write.content.replace(/\n$/, '').replace(/^/gm, '+');
  return run(`apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${write.path}\n${lines}\n*** End Patch\nEOF`);
}
