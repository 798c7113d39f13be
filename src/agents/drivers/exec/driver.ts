import { sleep } from '../../../base/clock.ts';
import { AgentError, classifyError, refusedIfSilent } from '../../failures.ts';
import { cliError } from '../../row-failure.ts';
import type { CliDriver, DriverContext, TurnReporter } from '../driver.ts';
import { aiderCutOff, aiderReply } from './aider-output.ts';
import { amp } from './amp-output.ts';
import { antigravity } from './antigravity-output.ts';
import { muse } from './muse-output.ts';
import type { ExecResult, OutputFormat } from './output-format.ts';
import { pi } from './pi-output.ts';

/** One process for each turn. The prompt goes to stdin, unless the command has a placeholder for it. */
export function createDriver(launch: DriverContext): CliDriver {
  const { row, child, template: filled } = launch;
  const format = row.format && row.format !== 'aider' ? FORMATS[row.format] : undefined;
  return {
    open: async () => {},
    run(prompt, turn) {
      const read = row.format === 'aider' ? readAider : readText;
      const reply = format ? readLines(launch, turn, format) : read(launch, turn);
      child.closeInput(filled?.hasPrompt ? '' : (format?.input?.(prompt) ?? prompt));
      return reply;
    },
  };
}

const FORMATS = { pi, amp, antigravity, muse };
/** How long a CLI that has printed its result may take to save its session and exit. */
const LINGER_MS = 3000;

async function readText(launch: DriverContext, turn: TurnReporter): Promise<void> {
  const { agent, child, template: filled } = launch;
  const marker = agent.endMarker;
  let held = '';
  let end = '';
  let ended = false;
  const marked = new Promise<0>((resolve) =>
    child.onText((text) => {
      if (ended) return;
      held += text;
      end = (end + text).slice(-16_000);
      if (marker && held.includes(marker)) {
        ended = true;
        return resolve(0);
      }
      const safe = held.length - (marker ? overlap(held, marker) : 0);
      turn.say(held.slice(0, safe));
      held = held.slice(safe);
    }),
  );
  const code = await Promise.race([marked, child.exited]);
  ended = true;
  turn.toolOutput(`${end}\n${child.stderrTail}`);
  if (code !== 0) return exitOf(launch);
  const beforeMarker = (text: string): string => (marker ? (text.split(marker)[0] ?? '') : text);
  turn.say(beforeMarker(held));
  const written = filled?.readOutput();
  if (written) turn.finishMessage(beforeMarker(written));
}

async function readLines(launch: DriverContext, turn: TurnReporter, format: OutputFormat): Promise<void> {
  const { child, clock } = launch;
  const read = format.reader(turn);
  const gone = new AbortController();
  let outcome: ExecResult | undefined;
  const lingered = new Promise<void>((resolve) =>
    child.onMessage((message) => {
      const last = read(message);
      if (!last || outcome) return;
      outcome = last;
      void sleep(clock, LINGER_MS, gone.signal).then(resolve);
    }),
  );
  await Promise.race([lingered, child.exited]);
  gone.abort();
  if (!outcome) return exitOf(launch);
  const { error, cutOff: cut } = outcome;
  const failure = cut ?? (error === undefined ? undefined : { kind: classifyError(error), message: error });
  if (!failure) return;
  const inSession = (launch.session ?? turn.sessionId) !== undefined;
  throw cliError(launch.row, refusedIfSilent(failure, turn.text !== ''), inSession);
}

async function readAider(launch: DriverContext, turn: TurnReporter): Promise<void> {
  const { child, template: filled } = launch;
  let printed = '';
  child.onText((text) => {
    printed = (printed + text).slice(-3000);
  });
  if ((await child.exited) !== 0) return exitOf(launch);
  const reply = aiderReply(filled?.readOutput() ?? '');
  turn.say(reply);
  const cut = aiderCutOff(printed);
  if (cut) throw new AgentError(reply ? cut : { ...cut, kind: 'context-full' });
  if (reply) return;
  // It exits with 0 after a provider's error. Its first line is a rule, or was cut.
  throw errorOf(launch, `Aider gave no reply.\n${printed.slice(printed.indexOf('\n') + 1).trim()}`);
}

/** A known CLI's last words are sorted. What a user's own command prints could mean anything. */
function exitOf(launch: DriverContext): Promise<never> {
  const error = errorOf(launch, launch.child.stderrTail);
  return launch.row.command && error.failure.kind !== 'crashed' ? Promise.reject(error) : launch.child.broken;
}

function errorOf({ row, session }: DriverContext, message: string): AgentError {
  return cliError(row, { kind: classifyError(message), message }, session !== undefined);
}

/** How much of the end of `text` could be the start of `marker`. */
function overlap(text: string, marker: string): number {
  let length = marker.length - 1;
  while (length > 0 && !text.endsWith(marker.slice(0, length))) length--;
  return length;
}
