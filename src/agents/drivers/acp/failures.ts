import { RequestError } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Failure } from '../../../router/model/agent.ts';
import { FIX_ACCESS } from '../../advice.ts';
import { OUTAGE } from '../../error-words.ts';
import { AgentError, type CutOffReason, classifyError, cutOff, refusedIfSilent } from '../../failures.ts';
import type { AcpReply } from './reply.ts';
import type { AcpUsage } from './usage.ts';

const AUTH_REQUIRED = -32000;

const CUT_OFF_REASONS: Record<string, CutOffReason> = {
  max_tokens: 'length',
  max_turn_requests: 'steps',
  refusal: 'filter',
};

export function failureOfReply(reply: AcpReply, stopReason: string, usage?: AcpUsage | null): Failure | undefined {
  const error = reply.takeError(false);
  const spoke = reply.turn.text !== '';
  if (error) return refusedIfSilent({ kind: classifyError(error), message: error }, spoke);
  if (stopReason === 'end_turn') {
    if (!reply.gaveUp(usage)) return undefined;
    const message = 'The model gave no usable answer, also when it was asked again. A content filter can cause that.';
    return { kind: spoke || reply.calls.size > 0 ? 'cut-off' : 'invalid-request', message, promptKept: false };
  }
  const silent = `The agent stopped without a reply (${stopReason}).`;
  // Gemini ends a turn this way when the prompt would not fit.
  if (!spoke && stopReason === 'max_tokens') return { kind: 'context-full', message: silent };
  if (!spoke && !Object.hasOwn(CUT_OFF_REASONS, stopReason)) return { kind: 'crashed', message: silent };
  // The protocol has a refused prompt dropped from the session, and Gemini drops a cancelled one.
  const promptKept = stopReason === 'max_tokens' || stopReason === 'max_turn_requests';
  return refusedIfSilent({ ...cutOff(CUT_OFF_REASONS[stopReason] ?? 'other', stopReason), promptKept }, spoke);
}

const errorData = z.object({ details: z.string() });

export function toFailure(error: unknown): Failure {
  if (error instanceof AgentError) return error.failure;
  if (!(error instanceof RequestError)) throw error;
  const details = errorData.safeParse(error.data).data?.details ?? (error.data ? JSON.stringify(error.data) : '');
  const message = details ? `${error.message}: ${details}` : error.message;
  const kind = kindOf(error.code, message);
  return { kind, message, ...(kind === 'crashed' && error.code === 403 && { fix: FIX_ACCESS }) };
}

/** The failure of a session that could not be loaded. Each agent has its own code for an unknown session. */
export function loadFailure(error: unknown): Failure {
  const failure = toFailure(error);
  // A session is not given up over what a new one would meet too.
  const isProviders = ['logged-out', 'throttled', 'out-of-quota'].includes(failure.kind);
  return isProviders || OUTAGE.test(failure.message) ? failure : { ...failure, kind: 'session-lost' };
}

/** Gemini uses the HTTP status as the code, and 500 for any error that has none. */
function kindOf(code: number, message: string): Failure['kind'] {
  // Gemini also asks for a login when it could not reach the server that checks one.
  if (code === AUTH_REQUIRED) return OUTAGE.test(message) ? 'unavailable' : 'logged-out';
  return classifyError(message, code === 500 && OWN_FAULT.test(message) ? undefined : code);
}

const OWN_FAULT = /cannot read propert|is not (?:a function|defined|iterable)|\bE(?:NOENT|ACCES|NOSPC|ROFS|PERM)\b/i;
