import { RequestError } from '@agentclientprotocol/sdk';
import { describe, expect, test } from 'vitest';
import { toFailure as acpFailure, loadFailure } from '../../src/agents/drivers/acp/failures.ts';
import { type FailureSigns, failureOfResult, noteSigns } from '../../src/agents/drivers/claude/failures.ts';
import { claudeMessage } from '../../src/agents/drivers/claude/messages.ts';
import { toFailure as codexFailure } from '../../src/agents/drivers/codex/failures.ts';
import { AgentError, failureOf, withResetTime } from '../../src/agents/failures.ts';
import type { Failure } from '../../src/router/model/agent.ts';

// Each row has the fields that the CLI sends, and a few of its words.

const NOW = new Date(2027, 0, 2, 12).getTime();
const HOUR = 3_600_000;

/** The failure as the room gets it. */
function reported(type: string, failure: Failure): Failure {
  const agent = { name: 'ada', type, access: 'ask' as const, args: [], env: {}, timeoutMs: 1 };
  return withResetTime(failureOf(new AgentError(failure), agent), NOW);
}

function claude(error: string, status: number | null, result: string, fields = {}, limit?: object): Failure {
  const signs: FailureSigns = {};
  const lines = [
    ...(limit ? [{ type: 'rate_limit_event', rate_limit_info: limit }] : []),
    { type: 'assistant', error, message: { content: [] } },
    { type: 'result', subtype: 'success', is_error: true, api_error_status: status, result, ...fields },
  ].map((line) => claudeMessage.parse(line));
  for (const line of lines) noteSigns(line, signs);
  const last = lines.at(-1);
  return reported('claude', last.type === 'result' && failureOfResult(last, signs, false));
}

const codex = (codexErrorInfo, message: string): Failure =>
  reported('codex', codexFailure({ message, codexErrorInfo }, { promptKept: true }, false));
const http = (httpStatusCode: number | null) => ({ httpConnectionFailed: { httpStatusCode } });
const gemini = (code: number, message: string): Failure =>
  reported('gemini', acpFailure(new RequestError(code, message)));

describe('Claude Code', () => {
  const THROTTLE = 'API Error: Server is temporarily limiting requests (not your usage limit)';
  const rejected = { status: 'rejected', resetsAt: (NOW + HOUR) / 1000 };

  test.for([
    ['rate_limit', 429, THROTTLE, 'throttled'],
    ['rate_limit', 429, 'API Error: Request rejected (429) · would exceed the rate limit', 'throttled'],
    ['rate_limit', null, 'Opus is experiencing high load', 'throttled'],
    ['server_error', 529, 'API Error: Repeated 529 Overloaded errors', 'throttled'],
    ['overloaded', null, 'Busy.', 'throttled'],
    ['rate_limit', 429, "You're out of usage credits", 'out-of-quota'],
    ['rate_limit', 429, "You're out of extra usage", 'out-of-quota'],
    ['unknown', 400, "API Error: 400 You're out of extra usage.", 'out-of-quota'],
    ['rate_limit', 429, "You've hit your weekly limit", 'out-of-quota'],
    ['rate_limit', 429, "Your seat type doesn't include usage credits", 'out-of-quota'],
    ['rate_limit', 429, 'Your usage allocation has been disabled by your admin', 'out-of-quota'],
    ['rate_limit', 429, 'API Error: Usage credits required for 1M context', 'out-of-quota'],
    ['billing_error', 400, 'Credit balance is too low', 'out-of-quota'],
    ['rate_limit', 429, 'This service is disabled for your org', 'logged-out'],
    ['invalid_request', 400, 'This organization has been disabled.', 'logged-out'],
    ['authentication_failed', 403, 'OAuth token revoked', 'logged-out'],
    ['oauth_org_not_allowed', 403, 'No.', 'logged-out'],
    ['account_on_hold', 403, 'No.', 'logged-out'],
    ['verification_required', 403, 'No.', 'logged-out'],
    ['cloud_credential_error', null, 'No.', 'logged-out'],
    ['max_output_tokens', null, 'API Error: The model has reached its context window limit.', 'context-full'],
    ['invalid_request', 400, 'Prompt is too long', 'context-full'],
    ['unknown', 400, 'Input is too long.', 'context-full'],
    ['max_output_tokens', null, 'exceeded the 32000 output token maximum', 'cut-off'],
    ['unknown', 400, 'API Error: 400 Output blocked by content filtering policy', 'invalid-request'],
    ['invalid_request', null, 'The PDF is damaged.', 'invalid-request'],
    ['server_error', 500, 'API Error: 500 Internal server error.', 'unavailable'],
    ['server_error', 502, 'API Error: 502 Bad Gateway.', 'unavailable'],
    ['unknown', 408, 'API Error: 408 slow', 'unavailable'],
    ['server_error', null, 'Something broke.', 'unavailable'],
    ['unknown', null, 'Request timed out', 'unavailable'],
    ['unknown', null, 'API Error: Connection lost mid-response.', 'unavailable'],
    ['server_error', null, 'Unable to connect to API: SSL certificate has expired', 'misconfigured'],
    ['model_not_found', 404, "There's an issue with the selected model", 'misconfigured'],
  ] as const)('%s with status %s and %j is %s', ([error, status, words, kind]) => {
    expect(claude(error, status, words).kind).toBe(kind);
  });

  test.for([
    [{ api_error: 'usage_limit_reached' }, 'out-of-quota'],
    [{ api_error: 'model_requires_usage_credits' }, 'out-of-quota'],
    [{ api_error: 'autocompact_thrashing' }, 'context-full'],
    [{ api_error: 'connection_failed' }, 'unavailable'],
    [{ api_error: 'stream_idle_timeout' }, 'unavailable'],
    [{ api_error: 'org_disabled_credential' }, 'logged-out'],
    [{ api_error: 'tool_history_mismatch' }, 'invalid-request'],
    [{ api_error: 'empty_completion' }, 'cut-off'],
    [{ api_error: 'claude_code_version_too_old' }, 'outdated'],
    [{ api_error: 'from_a_later_release' }, 'crashed'],
    [{ terminal_reason: 'blocking_limit' }, 'context-full'],
    [{ terminal_reason: 'image_error' }, 'invalid-request'],
  ] as const)('%j is %s, whatever its words', ([fields, kind]) => {
    expect(claude('unknown', null, 'No.', fields).kind).toBe(kind);
  });

  test('a rejected limit gives its time to a spent quota, and to no other error', () => {
    expect(claude('rate_limit', 429, 'No.', {}, rejected)).toMatchObject({
      kind: 'out-of-quota',
      resetsAt: NOW + HOUR,
    });
    expect(claude('rate_limit', 429, THROTTLE, {}, rejected)).toEqual({
      kind: 'throttled',
      message: THROTTLE,
      promptKept: false,
    });
    expect(claude('server_error', 500, 'No.', {}, rejected).kind).toBe('unavailable');
  });
});

test.for([
  ['contextWindowExceeded', 'No.', 'context-full'],
  ['usageLimitExceeded', 'No.', 'out-of-quota'],
  ['projectSpendLimitExceeded', 'No.', 'out-of-quota'],
  [http(402), 'unexpected status 402 Payment Required', 'out-of-quota'],
  ['rateLimitExceeded', 'No.', 'throttled'],
  ['serverOverloaded', 'No.', 'throttled'],
  ['flexUnavailable', 'No.', 'throttled'],
  ['policyCapacityUnavailable', 'No.', 'throttled'],
  [{ responseTooManyFailedAttempts: { httpStatusCode: 429 } }, 'exceeded retry limit', 'throttled'],
  ['unauthorized', 'No.', 'logged-out'],
  [http(401), 'No.', 'logged-out'],
  ['other', 'Missing environment variable: `MY_KEY`.', 'logged-out'],
  ['other', 'Your access token could not be refreshed', 'logged-out'],
  [
    'rateLimitExceeded',
    'Request too large for gpt-5 in organization x on tokens per min (TPM): Limit 30000',
    'context-full',
  ],
  [http(429), 'You exceeded your current quota. Read the docs: https://platform.openai.com/docs', 'out-of-quota'],
  ['badRequest', 'No.', 'invalid-request'],
  ['inferenceHookDenied', 'No.', 'invalid-request'],
  ['cyberPolicy', 'No.', 'invalid-request'],
  ['sessionBudgetExceeded', 'No.', 'cut-off'],
  ['other', 'Incomplete response returned, reason: max_output_tokens', 'cut-off'],
  ['internalServerError', 'currently experiencing high demand', 'unavailable'],
  [http(502), 'unexpected status 502 Bad Gateway', 'unavailable'],
  [http(null), 'No.', 'unavailable'],
  [{ responseStreamDisconnected: { httpStatusCode: null } }, 'No.', 'unavailable'],
  ['other', 'stream disconnected before completion: stream closed', 'unavailable'],
  ['other', 'request timed out', 'unavailable'],
  ['internalServerError', 'internal error; agent loop died unexpectedly', 'crashed'],
  ['modelNotFound', 'No.', 'misconfigured'],
  ['sandboxError', 'No.', 'crashed'],
] as const)("Codex's %j with %j is %s", ([info, words, kind]) => {
  expect(codex(info, words).kind).toBe(kind);
});

const QUOTA = 'You exceeded your current quota, please check your plan and billing details.\n';
const CAPACITY = 'You have exhausted your capacity on this model.';

test.for([
  [429, 'Your project has exceeded its monthly spending cap.', 'out-of-quota'],
  [400, 'Your account has exceeded its spend cap.', 'out-of-quota'],
  [429, `${QUOTA}* Quota exceeded for metric: x, limit: 0, model: y`, 'out-of-quota'],
  [429, 'You have exhausted your daily quota on this model.', 'out-of-quota'],
  [429, "Quota exceeded for quota metric 'Requests' and limit 'Requests per day per user'", 'out-of-quota'],
  [429, "Quota exceeded for quota metric 'Requests' and limit 'Requests per minute per user'", 'throttled'],
  [429, 'Your prepayment credits are depleted.', 'out-of-quota'],
  [429, `${QUOTA}* Quota exceeded for metric: x, limit: 10\nSuggested retry after 59s.`, 'throttled'],
  [429, `${QUOTA}* Quota exceeded for metric: x, limit: 0.5`, 'throttled'],
  [429, `${CAPACITY} Your quota will reset after 2s.`, 'throttled'],
  [429, 'No capacity available for model x', 'throttled'],
  [503, 'The model is overloaded.', 'throttled'],
  [-32000, 'Gemini API key is missing or not configured.', 'logged-out'],
  [400, 'API key not valid.', 'logged-out'],
  [403, 'Your API key was reported as leaked.', 'logged-out'],
  [500, 'Verify your account to continue.', 'logged-out'],
  [500, 'Could not load the default credentials.', 'logged-out'],
  [400, 'The input token count (9) exceeds the maximum', 'context-full'],
  [400, 'Request contains an invalid argument.', 'invalid-request'],
  [500, '{"error":{"code":500,"status":"INTERNAL"}}', 'unavailable'],
  [504, 'Deadline expired.', 'unavailable'],
  [499, 'The operation was cancelled.', 'unavailable'],
  [500, 'exception TypeError: fetch failed sending request', 'unavailable'],
  [-32000, 'request failed, reason: getaddrinfo EAI_AGAIN', 'unavailable'],
  [500, 'models/x is not found for API version v1beta', 'misconfigured'],
  [400, 'User location is not supported for the API use.', 'misconfigured'],
  [500, "Cannot read properties of undefined (reading 'x')", 'crashed'],
] as const)("Gemini's code %s with %j is %s", ([code, words, kind]) => {
  expect(gemini(code, words).kind).toBe(kind);
});

test.for([
  ['Please retry in 7200.5s.', NOW + 7_200_500],
  [`${CAPACITY} Your quota will reset after 3m.`, NOW + 180_000],
  ['You hit your usage limit. Try again in 2 days 3 hours 5 minutes.', NOW + 51 * HOUR + 300_000],
  ['You hit your usage limit. Try again at 1:55 PM.', new Date(2027, 0, 2, 13, 56).getTime()],
  ['You hit your usage limit, or try again at Jan 4th, 2027 12:15 AM.', new Date(2027, 0, 4, 0, 16).getTime()],
  ['API usage limits. You will regain access on 2027-02-01 at 00:00 UTC.', Date.UTC(2027, 1, 1)],
  // The room would run the turn again every half minute, for ever.
  ['limit: 0, model: y\nPlease retry in 3.5s.', undefined],
] as const)('the quota of %j returns at %s', ([words, resetsAt]) => {
  const failure = gemini(429, words);
  expect([failure.kind, failure.resetsAt]).toEqual(['out-of-quota', resetsAt]);
});

test.for([
  ["Claude's 500", claude('server_error', 500, 'API Error: 500'), /status page/],
  ["Codex's dropped stream", codex('other', 'stream disconnected before completion'), /status page/],
  ["Gemini's 500", gemini(500, 'Oops'), /status page/],
  ["Claude's wrong model", claude('model_not_found', 404, 'No.'), /`model`/],
  ["Codex's wrong model", codex('modelNotFound', 'No.'), /`model`/],
  ["Gemini's wrong model", gemini(500, 'Requested entity was not found.'), /`model`/],
  ["Claude's 403", claude('authentication_failed', 403, 'No.', { api_error: 'request_forbidden' }), /does not allow/],
  ["Codex's 403", codex(http(403), 'unexpected status 403 Forbidden'), /does not allow/],
  ["Gemini's 403", gemini(403, 'No.'), /does not allow/],
  ['a certificate', gemini(500, 'self-signed certificate in certificate chain'), /NODE_EXTRA_CA_CERTS/],
  ["a cloud's login", claude('unknown', 403, 'No.', { api_error: 'provider_credentials' }), /cloud provider/],
  ['a blocked account', claude('account_on_hold', 403, 'No.'), /account's admin/],
  ["a provider's key", codex('other', 'Missing environment variable: `MY_KEY`.'), /`MY_KEY` in the .env/],
  ['an old Claude', claude('unknown', 400, 'No.', { api_error: 'claude_code_version_too_old' }), /npm install/],
  ["Codex's own crash", codex('internalServerError', 'agent loop died'), /`codex` works on the host/],
] as const)('the advice for %s fits it', ([, { fix }, advice]) => {
  expect(fix).toMatch(advice);
});

test('an ACP session that does not load is given up, unless the provider is the cause', () => {
  expect(loadFailure(new RequestError(-32603, 'Invalid session identifier')).kind).toBe('session-lost');
  expect(loadFailure(new RequestError(-32000, 'fetch failed')).kind).toBe('unavailable');
  expect(loadFailure(new RequestError(429, 'No.')).kind).toBe('throttled');
});
