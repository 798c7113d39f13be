import { expect, test } from 'vitest';
import { classifyError, withResetTime } from '../../src/agents/failures.ts';

test.for([
  ['Your quota will reset after 2h5m10s.', 'out-of-quota', 7_510_000],
  ['You exceeded your current quota.\nSuggested retry after 7200s.', 'out-of-quota', 7_200_000],
  ['Please try again in 7m12.5s.', 'out-of-quota', 432_500],
  ['Please retry after 86400 seconds.', 'out-of-quota', 86_400_000],
  ['Please try again in 20s.', 'throttled', undefined],
  ['Please try again in 600ms.', 'throttled', undefined],
  ['You have exhausted your daily quota on this model.', 'out-of-quota', undefined],
] as const)('a 429 that says %j is %s', ([message, kind, resetsAt]) => {
  expect(withResetTime({ kind: classifyError(message, 429), message }, 0)).toEqual({ kind, message, resetsAt });
});

test.for([
  ['The third message has no partner.', 400, 'invalid-request'],
  ['That is more than we take.', 413, 'invalid-request'],
  ['Internal error: Agent error: "422 The picture is damaged."', -32603, 'invalid-request'],
  ['{"error":{"type":"invalid_request_error"}}', undefined, 'invalid-request'],
  ['litellm.BadRequestError: no', undefined, 'invalid-request'],
  ['Your prompt was flagged as violating our usage policy.', undefined, 'invalid-request'],
  ['prompt is too long: 9 tokens', 400, 'context-full'],
  ['Your credit balance is too low.', 400, 'out-of-quota'],
  ['API key expired. INVALID_ARGUMENT', 400, 'logged-out'],
  ['invalid_request_error: no such route', 404, 'crashed'],
  ["The 'x' model is not supported with this account.", 400, 'crashed'],
  ['TypeError: x is undefined\n    at main (cli.js:400:13)', undefined, 'crashed'],
] as const)('%j with status %s is %s', ([message, status, kind]) => {
  expect(classifyError(message, status)).toBe(kind);
});
