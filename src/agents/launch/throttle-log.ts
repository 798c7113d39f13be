import { closeSync, fstatSync, ftruncateSync, openSync, readSync, watch } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { type Clock, sleep } from '../../base/clock.ts';
import type { Child } from '../../process/child.ts';
import type { Failure } from '../../router/model/agent.ts';
import { LOG_DELAY_MS } from '../drivers/driver.ts';
import { AgentError, classifyError } from '../failures.ts';

/** Gemini waits out a throttle or an outage for minutes, and says so only in its debug log. */
export interface ThrottleLog {
  /** The variable that names the log's file. */
  variable: string;
}

/**
 * Fails the child's turn when the log shows repeated retries, so that the room can show that it is waiting. Returns a
 * function that corrects a turn's error with the reason that only the log gives.
 */
export function watchForThrottle(file: string, child: Child, clock: Clock): (error: unknown) => Promise<unknown> {
  // Opened once, as the agent could put a link to another file in its place.
  let log: number | undefined = openSync(file, 'r+');
  const decoder = new StringDecoder();
  let position = 0;
  /** The last entry, of which more may come. */
  let unfinished = '';
  let finalError = '';

  function readEntries(): string[] {
    if (log === undefined) return [];
    const { size } = fstatSync(log);
    const start = Math.max(position > size ? 0 : position, size - 2 * MAX_LOG_BYTES);
    const added = Buffer.alloc(size - start);
    const entries = (unfinished + decoder.write(added.subarray(0, readSync(log, added, 0, added.length, start)))).split(
      ENTRY_START,
    );
    unfinished = entries.at(-1)?.slice(-MAX_LOG_BYTES) ?? '';
    position = size > MAX_LOG_BYTES ? 0 : size;
    if (position < size) ftruncateSync(log);
    finalError = entries.findLast((entry) => FINAL_ERROR.test(entry)) ?? finalError;
    return entries;
  }

  const watcher = watch(file, () => {
    const failure = readEntries().map(retriedFailure).find(Boolean);
    if (failure) child.fail(new AgentError(failure));
  });
  watcher.on('error', () => watcher.close());
  void child.exited.then(() => {
    watcher.close();
    if (log !== undefined) closeSync(log);
    log = undefined;
  });
  return async (error) => {
    if (!(error instanceof AgentError) || error.failure.kind !== 'throttled') return error;
    await sleep(clock, LOG_DELAY_MS);
    readEntries();
    return finalError.includes(error.message) ? new AgentError(withReason(error.failure, finalError)) : error;
  };
}

/** The failure in a whole entry about a retry, once Gemini has had its own tries. */
function retriedFailure(entry: string): Failure | undefined {
  const { attempt, words, status, error } = (NAMED_WAIT.exec(entry) ?? BACKOFF.exec(entry))?.groups ?? {};
  if (attempt === undefined) return undefined;
  const message = words ?? (error?.trim() || `The provider answered ${status ?? 'nothing'}.`);
  // Gemini names a wait only for a quota error, and retries nothing that has no status but a broken connection.
  const found = classifyError(message, words === undefined ? Number(status) : 429);
  const kind = found === 'crashed' ? 'unavailable' : found;
  return Number(attempt) > (kind === 'unavailable' ? OWN_RETRIES.outage : OWN_RETRIES.quota)
    ? { kind, message }
    : undefined;
}

/** Google's words for a spent quota can be those of a throttle. Its `reason` and delay tell them apart. */
function withReason(failure: Failure, entry: string): Failure {
  const reason = /^ {2}reason: '(\w+)'/m.exec(entry)?.[1];
  const seconds = Math.ceil(Number(/^ {2}retryDelayMs: ([\d.]+)/m.exec(entry)?.[1]) / 1000);
  if (!reason) return failure;
  const message = `${failure.message}\n${reason}${seconds ? `: the quota will reset after ${seconds}s.` : ''}`;
  return { ...failure, kind: classifyError(message, 429), message };
}

/** Left to Gemini, because ending a long turn halfway costs more than a few seconds. */
const OWN_RETRIES = { quota: 1, outage: 2 };
const MAX_LOG_BYTES = 200_000;

const ENTRY_START = /^(?=(?:\[[\dT:.-]+Z\] )?\[(?:LOG|WARN|ERROR|DEBUG)\] )/m;
const ATTEMPT = /^(?:\[\S+\] )?\[WARN\] Attempt (?<attempt>\d+) failed/.source;
const NAMED_WAIT = new RegExp(`${ATTEMPT}: (?<words>.*?)\\. Retrying after \\d+ms\\.\\.\\.\\n`, 's');
/** The error follows, and ends with its line. If that line opens a JSON body, it ends where its stack begins. */
const BACKOFF = new RegExp(
  `${ATTEMPT}(?: with (?:status )?(?<status>\\d{3})?[^.\\n]*)?\\. Retrying with backoff\\.\\.\\.(?<error>[^\\n]*(?<![{[])(?=\\n)|.*?(?=\\n +at ))`,
  's',
);
const FINAL_ERROR = /^(?:\[\S+\] )?\[ERROR\] .*TerminalQuotaError: /;
