import { appendFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pDefer from 'p-defer';
import { expect, onTestFinished, test } from 'vitest';
import { AgentError } from '../../src/agents/failures.ts';
import { watchForThrottle } from '../../src/agents/launch/throttle-log.ts';
import type { Child } from '../../src/process/child.ts';
import type { Failure } from '../../src/router/model/agent.ts';
import { TestClock } from '../support/clock.ts';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';

function watched() {
  const file = join(tempFolder(), 'cli.log');
  writeFileSync(file, '');
  const exited = pDefer();
  onTestFinished(() => exited.resolve());
  const failures: Failure[] = [];
  const child = { exited: exited.promise, fail: (error: AgentError) => failures.push(error.failure) };
  const explain = watchForThrottle(file, child as unknown as Child, new TestClock());
  /** Writes a few bytes at a time, and lets the watcher see each piece. */
  async function write(text: string, size = 9) {
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += size) {
      appendFileSync(file, bytes.subarray(at, at + size));
      await new Promise(setImmediate);
    }
  }
  return { file, write, explain, first: () => until(() => failures[0]) };
}

const entry = (text: string, level = 'WARN') => `[2027-01-02T12:00:00.000Z] [${level}] ${text}\n`;
const STACK = '\n    at call (file:///gemini.js:429:13)';
const LINES = 'You exceeded your current quota — slow down.\n* limit: 10, model: y\nSuggested retry after 1s.';
const BODY = '_GaxiosError: [{\n  "error": {\n    "message": "Your project has exceeded its spending cap."\n  }\n}]';
const backoff = (how: string, error: string) => `failed${how}. Retrying with backoff... ${error}${STACK}`;

test.for([
  [`2 failed: ${LINES}. Retrying after 1100ms...`, 'throttled', LINES],
  [
    '2 failed: Your quota will reset after 2s.. Retrying after 2396ms...',
    'throttled',
    'Your quota will reset after 2s.',
  ],
  [`2 ${backoff(' with status 429', 'Slow.')}`, 'throttled', 'Slow.'],
  [`2 ${backoff(' with 429 error (no Retry-After header)', 'Slow.')}`, 'throttled', 'Slow.'],
  [`2 ${backoff(' with status 503', 'Busy.')}`, 'throttled', 'Busy.'],
  [`2 ${backoff(' with status 429', 'Credits are depleted.')}`, 'out-of-quota', 'Credits are depleted.'],
  [`2 ${backoff(' with status 429', BODY)}`, 'out-of-quota', BODY],
  ['2 failed: Quota exceeded.\n* limit: 0. Retrying after 5ms...', 'out-of-quota', 'Quota exceeded.\n* limit: 0'],
  [`3 ${backoff(' with status 500', 'Oops.')}`, 'unavailable', 'Oops.'],
  [`3 ${backoff('', 'Error: fetch failed')}`, 'unavailable', 'Error: fetch failed'],
] as const)('attempt %j, written in pieces, is %s', async ([text, kind, message]) => {
  const { write, first } = watched();
  await write(entry(`Attempt ${text}`));
  expect(await first()).toEqual({ kind, message });
});

test("Gemini's first retries are left to it, and no notice is read across entries", async () => {
  const { write, first } = watched();
  await write(entry('Attempt 2 failed: Gave up. Max attempts reached'));
  await write(entry('Attempt 1 failed: Early. Retrying after 5ms...'));
  await write(entry(`Attempt 2 ${backoff(' with status 500', 'Early.')}`));
  await write(entry('A tool printed [WARN] Attempt 2 failed: Quoted. Retrying after 5ms...', 'DEBUG'));
  await write(entry('Attempt 2 failed: Late. Retrying after 5ms...'));
  expect(await first()).toEqual({ kind: 'throttled', message: 'Late' });
});

test('a notice is found though the log is emptied in the middle of it', async () => {
  const { file, write, first } = watched();
  const notice = entry(`Attempt 2 failed: ${LINES}. Retrying after 5ms...`);
  await write(entry('x'.repeat(250_000), 'DEBUG') + notice.slice(0, 70), Infinity);
  await until(() => statSync(file).size === 0);
  await write(notice.slice(70));
  expect(await first()).toEqual({ kind: 'throttled', message: LINES });
});

test.for([
  ['INSUFFICIENT_G1_CREDITS_BALANCE', 'undefined', 'out-of-quota', /BALANCE$/],
  ['QUOTA_EXHAUSTED', '7200000', 'out-of-quota', /reset after 7200s/],
  ['QUOTA_EXHAUSTED', '2000', 'throttled', /reset after 2s/],
  ['MODEL_CAPACITY_EXHAUSTED', 'undefined', 'throttled', /CAPACITY/],
] as const)('a 429 whose logged reason is %s, with a delay of %s, is %s', async ([reason, delay, kind, words]) => {
  const { file, explain } = watched();
  const error = `TerminalQuotaError: Exhausted.${STACK} {\n  retryDelayMs: ${delay},\n  reason: '${reason}',\n}`;
  // The entry is written after the answer has come.
  const explained = explain(new AgentError({ kind: 'throttled', message: 'Exhausted.' }));
  appendFileSync(file, entry(`Error when talking to Gemini API ${error}`, 'ERROR'));
  expect(await explained).toMatchObject({
    failure: { kind, message: expect.stringMatching(words) },
  });
  const other = new AgentError({ kind: 'throttled', message: 'Another error.' });
  expect(await explain(other)).toBe(other);
});
