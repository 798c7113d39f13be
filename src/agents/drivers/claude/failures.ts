import type { Failure } from '../../../router/model/agent.ts';
import { FIX_ACCESS, FIX_ACCOUNT, FIX_CERTIFICATE, FIX_CLOUD_LOGIN, FIX_MODEL } from '../../advice.ts';
import { NOT_A_QUOTA } from '../../error-words.ts';
import { classifyError, cutOff, isWrongSetup, refusedIfSilent } from '../../failures.ts';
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

export function toFailure(result: ClaudeResult, signs: FailureSigns = {}, spoke = false): Failure {
  const { begun, error, resetsAt } = signs;
  const message = result.result || result.errors.join('\n') || `Claude Code stopped with ${result.subtype}.`;
  if (message.startsWith('No conversation found')) return { kind: 'session-lost', message };
  // Claude Code removes a refused prompt from the session.
  if (result.stop_reason === 'refusal')
    return refusedIfSilent({ ...cutOff('filter', 'refusal'), promptKept: false }, spoke);
  const promptKept = begun === true;
  const stopped = error ? undefined : cutOffOf(result);
  if (stopped) return { ...stopped, promptKept };
  const cause = CAUSES.get(result.api_error ?? '') ?? CAUSES.get(result.terminal_reason ?? '');
  const { kind, fix } = cause ?? causeOf(message, result.api_error_status, signs);
  return { kind, message, promptKept, ...(fix && { fix }), ...(kind === 'out-of-quota' && resetsAt && { resetsAt }) };
}

type Cause = Pick<Failure, 'kind' | 'fix'>;

/** By the result's `api_error`, which only some errors have, or its `terminal_reason`. */
const CAUSES = byName([
  [{ kind: 'out-of-quota' }, 'usage_limit_reached model_requires_usage_credits long_context_credits_required'],
  [{ kind: 'out-of-quota' }, 'consent_unanswered'],
  [{ kind: 'context-full' }, 'prompt_too_long blocking_limit message_over_context_limit'],
  [{ kind: 'context-full' }, 'autocompact_thrashing rapid_refill_breaker'],
  [{ kind: 'unavailable' }, 'connection_failed request_timeout stream_idle_timeout no_response computer_slept'],
  [{ kind: 'unavailable' }, 'unexpected_response'],
  [{ kind: 'logged-out' }, 'no_credential token_revoked invalid_credential_header named_profile_unusable'],
  [{ kind: 'logged-out' }, 'gateway_signin_required gateway_session_expired stored_login_refused'],
  [{ kind: 'logged-out', fix: FIX_CLOUD_LOGIN }, 'provider_credentials'],
  [{ kind: 'logged-out', fix: FIX_ACCOUNT }, 'api_key_auth_disabled org_disabled_credential'],
  [{ kind: 'invalid-request' }, 'request_too_large tool_history_mismatch dlp_request_denied safety_monitor_blocked'],
  [{ kind: 'invalid-request' }, 'image_error image_too_large many_image_dimension_limit media_removed'],
  [{ kind: 'invalid-request' }, 'pdf_too_large pdf_password_protected pdf_invalid conversation_ended'],
  [{ kind: 'cut-off' }, 'empty_completion malformed_tool_use_exhausted'],
  [{ kind: 'outdated' }, 'claude_code_version_too_old'],
  [{ kind: 'crashed', fix: FIX_ACCESS }, 'request_forbidden network_edge_blocked field_not_granted model_not_allowed'],
  [{ kind: 'crashed', fix: FIX_CERTIFICATE }, 'tls_untrusted_ca tls_cert_invalid tls_cert_signature_failure'],
  [
    { kind: 'crashed', fix: "Check the file in `CLAUDE_CODE_CLIENT_CERT`, which the endpoint's server refused." },
    'client_certificate',
  ],
  [
    { kind: 'crashed', fix: "Change the agent's model or Claude Code's settings, as the error says." },
    'effort_requires_thinking advisor_incompatible no_allowed_fallback model_substitution_disabled',
  ],
]);

/** By the `error` of the assistant's message, where that leaves no doubt. */
const ERRORS = byName([
  [{ kind: 'logged-out' }, 'authentication_failed'],
  [{ kind: 'logged-out', fix: FIX_CLOUD_LOGIN }, 'cloud_credential_error'],
  [{ kind: 'logged-out', fix: FIX_ACCOUNT }, 'oauth_org_not_allowed account_on_hold verification_required'],
  [{ kind: 'out-of-quota' }, 'billing_error'],
  [{ kind: 'throttled' }, 'overloaded'],
  [{ kind: 'crashed', fix: FIX_MODEL }, 'model_not_found'],
]);

function byName(groups: [Cause, names: string][]): Map<string, Cause> {
  return new Map(groups.flatMap(([cause, names]) => names.split(' ').map((name) => [name, cause] as const)));
}

function causeOf(message: string, status: number | null | undefined, { error, resetsAt }: FailureSigns): Cause {
  const named = ERRORS.get(error ?? '');
  if (named) return named;
  // This one also stands for a context window that filled up in the middle of a reply.
  if (error === 'max_output_tokens')
    return { kind: classifyError(message) === 'context-full' ? 'context-full' : 'cut-off' };
  // A service that an organization has turned off answers 429 too.
  const kind = classifyError(message, error === 'rate_limit' ? undefined : status);
  if (error === 'rate_limit' && kind !== 'logged-out' && kind !== 'out-of-quota')
    // A brief throttle can come with a `rejected` event and its time as well.
    return { kind: resetsAt && !NOT_A_QUOTA.test(message) ? 'out-of-quota' : 'throttled' };
  if (kind !== 'crashed' || isWrongSetup(message) || status) return { kind };
  if (error === 'server_error') return { kind: 'unavailable' };
  return { kind: error === 'invalid_request' ? 'invalid-request' : kind };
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
