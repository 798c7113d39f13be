import { RequestError } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Failure } from '../../../router/model/agent.ts';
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
  // Gemini uses the HTTP status as the code.
  return { kind: error.code === AUTH_REQUIRED ? 'logged-out' : classifyError(message, error.code), message };
}
