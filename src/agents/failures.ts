import { messageOf } from '../base/errors.ts';
import type { Failure } from '../router/model/agent.ts';
import { adviceFor, SETTINGS_FIXES } from './advice.ts';
import type { AgentConfig } from './agent.ts';
import type { CatalogRow } from './catalog/catalog.ts';
import * as words from './error-words.ts';
import { timeIn, waitIn } from './reset-time.ts';

export class AgentError extends Error {
  override name = 'AgentError';
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.message);
    this.failure = failure;
  }
}

/** An error for a turn that Roomful itself will not run or finish, with what to do about it. */
export function refusal(message: string, fix: string): AgentError {
  return new AgentError({ kind: 'crashed', message, fix });
}

/** A CLI has gone on working while it had no turn. */
export class OutOfTurnError extends Error {
  override name = 'OutOfTurn';

  constructor() {
    super('The agent went on working after its turn, so it was stopped.');
  }
}

/** Deferred, so that a reply which came in the same piece of output is reported first. */
export function failOutOfTurn(child: { fail(error: unknown): void }): void {
  setImmediate(() => child.fail(new OutOfTurnError()));
}

/** Classifies an error that a CLI reported. Replies are never passed here, so talk about limits triggers nothing. */
export function classifyError(message: string, status?: number | null): Failure['kind'] {
  if (words.CONTEXT_FULL.test(message)) return 'context-full';
  if (words.NOT_A_QUOTA.test(message) || resetsInAMoment(message)) return 'throttled';
  if (words.OUT_OF_QUOTA.test(message) || status === 402) return 'out-of-quota';
  if (status === 401) return 'logged-out';
  if (status === 429 || status === 503 || status === 529) return 'throttled';
  if (words.LOGGED_OUT.test(message)) return 'logged-out';
  if (words.THROTTLED.test(message)) return 'throttled';
  if (words.CUT_OFF.test(message)) return 'cut-off';
  // A protocol's own code, such as -32603, is no status.
  const code = words.statusIn(message) ?? (status && status >= 400 && status < 600 ? status : undefined);
  if (code === 402) return 'out-of-quota';
  if (code === 503 || code === 529) return 'throttled';
  if (code === 403 || code === 404 || status === 403 || status === 404 || isWrongSetup(message)) return 'crashed';
  if (code === 400 || code === 413 || code === 422) return 'invalid-request';
  if (code === 408 || code === 499 || (code && code >= 500)) return 'unavailable';
  if (words.REFUSED.test(message)) return 'invalid-request';
  return words.OUTAGE.test(message) ? 'unavailable' : 'crashed';
}

/** Google words a throttle of a few seconds as it does a spent quota. */
function resetsInAMoment(message: string): boolean {
  const ms = /quota will reset/i.test(message) ? waitIn(message) : undefined;
  return ms !== undefined && ms <= BRIEF_RESET_MS && !words.LASTING_QUOTA.test(message);
}

/** Whether the error is one that neither a new session nor another try would fix, whatever its status. */
export function isWrongSetup(message: string): boolean {
  return [words.NO_SUCH_MODEL, words.BAD_CERTIFICATE, words.WRONG_REGION].some((pattern) => pattern.test(message));
}

/** Classifies a failure further with a CLI's catalog row. `inSession` means that the room will resume this session. */
export function cliError(row: CatalogRow, failure: Failure, inSession: boolean): AgentError {
  const { message, kind } = failure;
  if (inSession && row.sessionLost?.test(message)) return new AgentError({ kind: 'session-lost', message });
  if (row.loggedOut?.test(message)) return new AgentError({ kind: 'logged-out', message });
  if (kind === 'crashed' && row.refusedRequest?.test(message))
    return new AgentError({ kind: 'invalid-request', message });
  // Only these kinds of failure prove that the prompt got as far as the provider. Sending it twice is better than
  // losing it.
  const promptKept = row.keepsFailedPrompt && inSession && ['throttled', 'out-of-quota', 'cut-off'].includes(kind);
  return new AgentError({ ...(promptKept && { promptKept }), ...failure });
}

/** Why a reply stopped before its natural end. */
export type CutOffReason = keyof typeof CUT_OFF_MESSAGES;

/** The failure for a reply that stopped early. `rawReason` is the CLI's or the provider's own word for it. */
export function cutOff(reason: CutOffReason, rawReason: string): Failure {
  return { kind: 'cut-off', message: `${CUT_OFF_MESSAGES[reason]} (${rawReason}).` };
}

/** Treats a filter that stopped a reply before any text as a refusal of the prompt, which a retry would repeat. */
export function refusedIfSilent(failure: Failure, spoke: boolean): Failure {
  const refused = !spoke && failure.kind === 'cut-off' && words.FILTERED.test(failure.message);
  return refused ? { ...failure, kind: 'invalid-request' } : failure;
}

/** Reads when a quota returns from the error's words. A long throttle counts as a spent quota. */
export function withResetTime(failure: Failure, now: number): Failure {
  const { kind, message, resetsAt } = failure;
  if (resetsAt || (kind !== 'throttled' && kind !== 'out-of-quota')) return failure;
  const ms = waitIn(message) ?? (timeIn(message, now) ?? now) - now;
  const shortest = kind === 'throttled' || words.LASTING_QUOTA.test(message) ? MAX_THROTTLE_MS : 0;
  return ms > shortest ? { ...failure, kind: 'out-of-quota', resetsAt: now + ms } : failure;
}

/** Turns anything thrown into a failure that says what to do. */
export function failureOf(error: unknown, agent: AgentConfig, sandboxed = false): Failure {
  const failure: Failure = error instanceof AgentError ? error.failure : { kind: 'crashed', message: messageOf(error) };
  const fix = failure.fix ?? adviceFor(failure, agent, sandboxed);
  // As a crash, it would cost the seat its session the second time.
  const kind = failure.kind === 'crashed' && SETTINGS_FIXES.includes(fix ?? '') ? 'misconfigured' : failure.kind;
  return { ...failure, kind, message: truncateAtLine(failure.message), ...(fix && { fix }) };
}

const MAX_THROTTLE_MS = 5 * 60_000;
/** Within what the room's retries of a throttled turn wait in all. */
const BRIEF_RESET_MS = 2 * 60_000;
const MAX_MESSAGE_LENGTH = 4000;

const CUT_OFF_MESSAGES = {
  length: 'The model reached its limit on tokens',
  steps: 'The CLI reached its limit on steps in one turn, or saw the model repeat itself',
  filter: "The provider's content filter stopped the reply",
  other: 'The reply stopped before its end',
};

function truncateAtLine(message: string): string {
  if (message.length <= MAX_MESSAGE_LENGTH) return message;
  const end = message.lastIndexOf('\n', MAX_MESSAGE_LENGTH);
  return end > 0 ? `${message.slice(0, end)}\n…` : 'The error is one line, too long to show.';
}
