import { messageOf } from '../base/errors.ts';
import type { Failure } from '../router/model/agent.ts';
import type { AgentConfig } from './agent.ts';
import { catalogRow } from './catalog/catalog.ts';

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

/** Sorts an error that a CLI reported. It is never given a reply, so talk about limits triggers nothing. */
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

/** Why a reply stopped before its natural end. */
export type CutOffReason = keyof typeof ENDINGS;

/** `said` is the CLI's or the provider's own word for it. */
export function cutOff(ending: CutOffReason, said: string): Failure {
  return { kind: 'cut-off', message: `${ENDINGS[ending]} (${said}).` };
}

/** A filter that let no word through has refused the prompt, and would do so again. */
export function refusedIfSilent(failure: Failure, spoke: boolean): Failure {
  const refused = !spoke && failure.kind === 'cut-off' && FILTERED.test(failure.message);
  return refused ? { ...failure, kind: 'invalid-request' } : failure;
}

/** A wrong model or address gets the same codes, and a new session would not mend it. */
function isRefusedRequest(message: string, status?: number | null): boolean {
  const statuses = [status, Number(STATUS.exec(message)?.[1])];
  if (NO_SUCH_MODEL.test(message) || statuses.some((each) => each === 403 || each === 404)) return false;
  return statuses.some((each) => each === 400 || each === 413 || each === 422) || REFUSED.test(message);
}

/** Some say only in words when a limit ends, as in "will reset after 2h5m10s". A long throttle is a spent quota. */
export function withResetTime(failure: Failure, now: number): Failure {
  if (failure.resetsAt) return failure;
  const [, hours = 0, minutes = 0, seconds = 0] = RESETS_AFTER.exec(failure.message) ?? [];
  const ms = Math.round((Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000);
  const spent = failure.kind === 'throttled' ? ms > LONGEST_THROTTLE_MS : failure.kind === 'out-of-quota' && ms > 0;
  return spent ? { ...failure, kind: 'out-of-quota', resetsAt: now + ms } : failure;
}

/** Turns anything thrown into a failure that says what to do. */
export function failureOf(error: unknown, agent: AgentConfig, sandboxed = false): Failure {
  const failure: Failure = error instanceof AgentError ? error.failure : { kind: 'crashed', message: messageOf(error) };
  const fix = failure.fix ?? fixFor(failure, agent, sandboxed);
  return { ...failure, message: wholeLines(failure.message), ...(fix && { fix }) };
}

const CONTEXT_FULL =
  /prompt is too long|context[_ ](?:window|length|limit).{0,40}exceed|exceed.{0,40}context[_ ](?:window|length|limit)|maximum context length|input token count.{0,40}exceeds/i;
const OUT_OF_QUOTA =
  /usage limit|daily quota|insufficient_quota|credit balance|out of credits|spend limit|hit your .{0,30}limit|quota will reset/i;
const RESETS_AFTER =
  /(?:will reset after|retry after|try again in) (?:(\d+)h)?(?:(\d+)m(?!s))?(?:(\d+(?:\.\d+)?) ?s)?/i;
const LONGEST_THROTTLE_MS = 5 * 60_000;
const LOGGED_OUT =
  /\b401\b|unauthenticated|not logged in|authentication (?:required|failed)|api key (?:is )?(?:not valid|missing|expired)|(?:invalid|incorrect) api key/i;
const THROTTLED = /\b429\b|rate.?limit|too many requests|overloaded/i;
const CUT_OFF =
  /incomplete response returned|finish_reason: (?:content_filter|length)|output token maximum|max(?:imum)?[_ ](?:number of |model )?(?:turns|steps)\b/i;
const FILTERED = /content[_ ]filter/;
/** Only where an error gives its status, since a stack trace is full of such numbers. */
const STATUS = /(?:^|error: "?|status:? |code"?: ?|HTTP )([45]\d\d)\b/i;
const REFUSED =
  /invalid_request_error|INVALID_ARGUMENT|invalid[_ ]prompt|bad ?request|(?:request|payload|entity)[_ ]too[_ ]large|unprocessable ?entity|content[_ ]?(?:management )?policy|usage policy|PROHIBITED_CONTENT/i;
const NO_SUCH_MODEL =
  /model_not_found|(?:invalid|unknown|no such) model|\bmodel\b(?: \S+)? (?:does not exist|(?:is |was )?not (?:found|supported))/i;
const LONGEST_MESSAGE = 4000;

const ENDINGS = {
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

function wholeLines(message: string): string {
  if (message.length <= LONGEST_MESSAGE) return message;
  const end = message.lastIndexOf('\n', LONGEST_MESSAGE);
  return end > 0 ? `${message.slice(0, end)}\n…` : 'The error is one line, too long to show.';
}
