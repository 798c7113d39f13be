import type { Failure } from '../../../router/model/agent.ts';
import { classifyError, refusedIfSilent } from '../../failures.ts';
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
  unauthorized: 'logged-out',
  cyberPolicy: 'invalid-request',
  bioPolicy: 'invalid-request',
  misalignmentPolicyViolation: 'invalid-request',
  sessionBudgetExceeded: 'cut-off',
  tooManyDenials: 'cut-off',
};

export function toFailure(
  { message, codexErrorInfo: info }: CodexError,
  { promptKept, resetsAt }: FailureSigns,
  spoke: boolean,
): Failure {
  const kind =
    typeof info === 'string'
      ? (FAILURE_KINDS[info] ?? classifyError(message, info === 'badRequest' ? 400 : undefined))
      : classifyError(message, Object.values(info ?? {})[0]?.httpStatusCode);
  const failure = { kind, message, promptKept, ...(kind === 'out-of-quota' && resetsAt && { resetsAt }) };
  return refusedIfSilent(failure, spoke);
}
