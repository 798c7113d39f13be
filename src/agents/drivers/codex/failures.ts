import type { Failure } from '../../../router/model/agent.ts';
import { FIX_MODEL } from '../../advice.ts';
import { classifyError, isWrongSetup, refusedIfSilent } from '../../failures.ts';
import type { CodexError } from './messages.ts';

interface FailureSigns {
  promptKept: boolean;
  resetsAt?: number;
}

const FAILURE_KINDS: Record<string, Failure['kind']> = {
  contextWindowExceeded: 'context-full',
  usageLimitExceeded: 'out-of-quota',
  apiKeySpendLimitExceeded: 'out-of-quota',
  projectSpendLimitExceeded: 'out-of-quota',
  organizationSpendLimitExceeded: 'out-of-quota',
  rateLimitExceeded: 'throttled',
  serverOverloaded: 'throttled',
  flexUnavailable: 'throttled',
  policyCapacityUnavailable: 'throttled',
  modelNotFound: 'crashed',
  unauthorized: 'logged-out',
  inferenceHookDenied: 'invalid-request',
  cyberPolicy: 'invalid-request',
  bioPolicy: 'invalid-request',
  misalignmentPolicyViolation: 'invalid-request',
  sessionBudgetExceeded: 'cut-off',
  tooManyDenials: 'cut-off',
};

/** The errors of a call to the model. Each has the HTTP status, if an answer came at all. */
const CONNECTION_ERRORS = [
  'httpConnectionFailed',
  'responseStreamConnectionFailed',
  'responseStreamDisconnected',
  'responseTooManyFailedAttempts',
];

export function toFailure(error: CodexError, { promptKept, resetsAt }: FailureSigns, spoke: boolean): Failure {
  const kind = kindOf(error);
  const failure = {
    kind,
    message: error.message,
    promptKept,
    ...(kind === 'out-of-quota' && resetsAt && { resetsAt }),
  };
  return error.codexErrorInfo === 'modelNotFound' ? { ...failure, fix: FIX_MODEL } : refusedIfSilent(failure, spoke);
}

function kindOf({ message, codexErrorInfo: info }: CodexError): Failure['kind'] {
  if (info === 'badRequest') return classifyError(message, 400);
  // Codex also gives this name to one request that is too large ever to pass.
  if (info === 'rateLimitExceeded' && classifyError(message) === 'context-full') return 'context-full';
  // Codex gives its own crash the same name as the provider's 500.
  if (info === 'internalServerError') return /agent loop died/.test(message) ? 'crashed' : 'unavailable';
  if (typeof info === 'string') return FAILURE_KINDS[info] ?? classifyError(message);
  const [name = '', details] = Object.entries(info ?? {})[0] ?? [];
  const kind = classifyError(message, details?.httpStatusCode);
  const gotNoAnswer = CONNECTION_ERRORS.includes(name) && !details?.httpStatusCode && !isWrongSetup(message);
  return kind === 'crashed' && gotNoAnswer ? 'unavailable' : kind;
}
