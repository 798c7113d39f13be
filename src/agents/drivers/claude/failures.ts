import type { Failure } from '../../../router/model/agent.ts';
import { classifyError, cutOff, refusedIfSilent } from '../../failures.ts';
import type { ClaudeMessage, ClaudeResult } from './messages.ts';

/** What a turn's messages have said that explains a failure. */
export interface FailureSigns {
  begun?: boolean;
  error?: string;
  resetsAt?: number;
}

export function noteSigns(message: ClaudeMessage, signs: FailureSigns): void {
  if (message.type === 'system' && message.subtype === 'init' && message.session_id) signs.begun = true;
  if (message.type === 'assistant' && !message.parent_tool_use_id) signs.error = message.error ?? undefined;
  if (message.type !== 'rate_limit_event') return;
  const { status, resetsAt, isUsingOverage } = message.rate_limit_info;
  signs.resetsAt = status === 'rejected' && !isUsingOverage && resetsAt ? resetsAt * 1000 : undefined;
}

export function failureOfResult(result: ClaudeResult, signs: FailureSigns, spoke: boolean): Failure | undefined {
  return result.is_error || signs.error || cutOffOf(result) ? toFailure(result, signs, spoke) : undefined;
}

export function toFailure(result: ClaudeResult, { begun, error, resetsAt }: FailureSigns = {}, spoke = false): Failure {
  const message = result.result || result.errors.join('\n') || `Claude Code stopped with ${result.subtype}.`;
  if (message.startsWith('No conversation found')) return { kind: 'session-lost', message };
  const promptKept = begun === true;
  if (error === 'authentication_failed') return { kind: 'logged-out', message, promptKept };
  if (error === 'billing_error') return { kind: 'out-of-quota', message, promptKept };
  if (resetsAt) return { kind: 'out-of-quota', message, resetsAt, promptKept };
  if (error === 'max_output_tokens') return { kind: 'cut-off', message, promptKept };
  // Claude Code removes a refused prompt from the session.
  if (result.stop_reason === 'refusal')
    return refusedIfSilent({ ...cutOff('filter', 'refusal'), promptKept: false }, spoke);
  const kind = classifyError(message, result.api_error_status);
  if (kind === 'crashed' && error === 'invalid_request' && !result.api_error_status)
    return { kind: 'invalid-request', message, promptKept };
  return { ...((!error && cutOffOf(result)) || { kind, message }), promptKept };
}

/** Why a turn with no API error still stopped early. */
function cutOffOf(result: ClaudeResult): Failure | undefined {
  const { is_error, subtype, stop_reason: stop, terminal_reason: terminal } = result;
  if (subtype.startsWith('error_max_')) return cutOff(subtype === 'error_max_turns' ? 'steps' : 'other', subtype);
  if (is_error) return undefined;
  if (stop === 'refusal') return cutOff('filter', stop);
  if (stop === 'max_tokens' || stop === 'model_context_window_exceeded') return cutOff('length', stop);
  return terminal && terminal !== 'completed' ? cutOff('other', terminal) : undefined;
}
