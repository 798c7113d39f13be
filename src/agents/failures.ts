import { messageOf } from '../base/errors.ts';
import type { Failure } from '../router/model/agent.ts';
import type { AgentConfig } from './agent.ts';
import { type CatalogRow, catalogRow } from './catalog/catalog.ts';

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

/** Classifies an error that a CLI reported. Replies are never passed here, so talk about limits triggers nothing. */
export function classifyError(message: string, status?: number | null): Failure['kind'] {
  if (CONTEXT_FULL.test(message)) return 'context-full';
  if (OUT_OF_QUOTA.test(message) || status === 402) return 'out-of-quota';
  if (status === 401) return 'logged-out';
  if (status === 429 || status === 503 || status === 529) return 'throttled';
  if (LOGGED_OUT.test(message)) return 'logged-out';
  if (THROTTLED.test(message)) return 'throttled';
  if (CUT_OFF.test(message)) return 'cut-off';
  return isRefusedRequest(message, status) ? 'invalid-request' : 'crashed';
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
  const refused = !spoke && failure.kind === 'cut-off' && FILTERED.test(failure.message);
  return refused ? { ...failure, kind: 'invalid-request' } : failure;
}

/** Leaves out a wrong model or address, which gets the same status codes but is not fixed by a new session. */
function isRefusedRequest(message: string, status?: number | null): boolean {
  const statuses = [status, Number(STATUS.exec(message)?.[1])];
  if (NO_SUCH_MODEL.test(message) || statuses.some((each) => each === 403 || each === 404)) return false;
  return statuses.some((each) => each === 400 || each === 413 || each === 422) || REFUSED.test(message);
}

/** Reads a reset time from words such as "will reset after 2h5m10s". A long throttle counts as a spent quota. */
export function withResetTime(failure: Failure, now: number): Failure {
  if (failure.resetsAt) return failure;
  const [, hours = 0, minutes = 0, seconds = 0] = RESETS_AFTER.exec(failure.message) ?? [];
  const ms = Math.round((Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000);
  const spent = failure.kind === 'throttled' ? ms > MAX_THROTTLE_MS : failure.kind === 'out-of-quota' && ms > 0;
  return spent ? { ...failure, kind: 'out-of-quota', resetsAt: now + ms } : failure;
}

/** Turns anything thrown into a failure that says what to do. */
export function failureOf(error: unknown, agent: AgentConfig, sandboxed = false): Failure {
  const failure: Failure = error instanceof AgentError ? error.failure : { kind: 'crashed', message: messageOf(error) };
  const fix = failure.fix ?? fixFor(failure, agent, sandboxed);
  return { ...failure, message: truncateAtLine(failure.message), ...(fix && { fix }) };
}

const CONTEXT_FULL =
  /prompt is too long|context[_ ](?:window|length|limit).{0,40}exceed|exceed.{0,40}context[_ ](?:window|length|limit)|maximum context length|input token count.{0,40}exceeds/i;
const OUT_OF_QUOTA =
  /usage limit|daily quota|insufficient_quota|credit balance|out of credits|spend limit|hit your .{0,30}limit|quota will reset/i;
const RESETS_AFTER =
  /(?:will reset after|retry after|try again in) (?:(\d+)h)?(?:(\d+)m(?!s))?(?:(\d+(?:\.\d+)?) ?s)?/i;
const MAX_THROTTLE_MS = 5 * 60_000;
const LOGGED_OUT =
  /\b401\b|unauthenticated|not logged in|authentication (?:required|failed)|api key (?:is )?(?:not valid|missing|expired)|(?:invalid|incorrect) api key/i;
const THROTTLED = /\b429\b|rate.?limit|too many requests|overloaded/i;
const CUT_OFF =
  /incomplete response returned|finish_reason: (?:content_filter|length)|output token maximum|max(?:imum)?[_ ](?:number of |model )?(?:turns|steps)\b/i;
const FILTERED = /content[_ ]filter/;
/** Matches only a number that is given as a status, since a stack trace is full of such numbers. */
const STATUS = /(?:^|error: "?|status:? |code"?: ?|HTTP )([45]\d\d)\b/i;
const REFUSED =
  /invalid_request_error|INVALID_ARGUMENT|invalid[_ ]prompt|bad ?request|(?:request|payload|entity)[_ ]too[_ ]large|unprocessable ?entity|content[_ ]?(?:management )?policy|usage policy|PROHIBITED_CONTENT/i;
const NO_SUCH_MODEL =
  /model_not_found|(?:invalid|unknown|no such) model|\bmodel\b(?: \S+)? (?:does not exist|(?:is |was )?not (?:found|supported))/i;
const MAX_MESSAGE_LENGTH = 4000;

const CUT_OFF_MESSAGES = {
  length: 'The model reached its limit on tokens',
  steps: 'The CLI reached its limit on steps in one turn, or saw the model repeat itself',
  filter: "The provider's content filter stopped the reply",
  other: 'The reply stopped before its end',
};

function fixFor({ kind, message }: Failure, agent: AgentConfig, sandboxed: boolean): string | undefined {
  const row = catalogRow(agent.type);
  if (kind === 'cut-off')
    return FILTERED.test(message) ? 'Ask in other words, or ask another agent.' : 'Retry, or ask for less in one turn.';
  if (row.driver === 'api' && kind === 'crashed')
    return `If it happens again, check \`base_url\` and \`model\` under \`agents.${agent.name}\`.`;
  if (row.driver === 'plugin' && kind === 'crashed')
    return `If it happens again, check the plugin that adds \`${agent.type}\`.`;
  const command = agent.command?.[0] ?? row.command;
  if (agent.step) return `Check that \`${command}\` works on the host, and the step's \`command\`.`;
  switch (kind) {
    case 'not-installed':
      return row.install && !agent.command
        ? `On the host, run \`${row.install}\`, or give its path as \`agents.${agent.name}.command\`.`
        : `Install it on the host, or correct \`agents.${agent.name}.command\`.`;
    case 'logged-out':
      if (sandboxed && (row.loginArgs || !row.login))
        return `The sandbox does not use your own login. On the host, run \`roomful login ${agent.name}\`, or put a key in the .env.`;
      return `On the host, ${row.login ?? `log in to \`${command}\``}, as the account that runs Roomful.`;
    case 'out-of-quota':
      return 'Wait for the quota to return, or raise it with the vendor.';
    case 'timed-out':
      return `If it needs longer, raise \`agents.${agent.name}.timeout\`.`;
    case 'crashed':
      return `If it happens again, check that \`${command}\` works on the host.`;
    default:
      return undefined;
  }
}

function truncateAtLine(message: string): string {
  if (message.length <= MAX_MESSAGE_LENGTH) return message;
  const end = message.lastIndexOf('\n', MAX_MESSAGE_LENGTH);
  return end > 0 ? `${message.slice(0, end)}\n…` : 'The error is one line, too long to show.';
}
