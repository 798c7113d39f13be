import { expect, test } from 'vitest';
import { toMarkdown } from '../../src/export/markdown.ts';
import { outlineOf } from '../../src/export/outline.ts';
import { readTranscript } from '../../src/export/transcript.ts';
import { flowOf, RaceRoom, raceStep } from '../router/race/race-room.ts';
import { lee, seat } from '../router/test-room.ts';
import { step } from '../router/test-workspace-room.ts';
import { auditOf, mask } from './audit/support.ts';

const ranked = (options?) =>
  new RaceRoom(options).finish({ claude: 'rewrites', codex: 'right', gemini: 'wrong' }).rank('codex', 'claude');
const picksOf = async (room) => (await auditOf(room)).filter(({ kind }) => kind === 'pick');

test('a transcript says whose attempt each message is, and has the picked reply once', async () => {
  const transcript = await readTranscript(ranked().choose('Pick codex', lee).batches, mask);
  expect(transcript.races).toMatchObject([{ stage: 'picked', picked: 2, by: lee.name }]);
  expect(transcript.races[0].attempts).toMatchObject([
    { seat: 'codex', result: 'passed', rank: 1, reason: 'Reason 1', flags: [] },
    { seat: 'claude', rank: 2, flags: [{ kind: 'tests', paths: ['test/a.ts'] }] },
    { seat: 'gemini', result: 'failed' },
  ]);
  const markdown = toMarkdown(outlineOf(transcript));
  expect(markdown.match(/codex did it/g)).toHaveLength(1);
  for (const heading of ['codex, in attempt 2', 'Roomful, to attempt 3', 'judge, ranking the attempts'])
    expect(markdown).toContain(`## ${heading}`);
  expect(markdown).toContain('| 2 | codex | passed · 2 files +20 −1 | 1 | by Lee Park |');
});

test("a judge's reason is masked", async () => {
  const room = new RaceRoom().finish({ claude: 'right', codex: 'right', gemini: 'wrong' });
  room.answerWith('1. A: It hides hunter2-secret well\n2. B: No');
  const transcript = await readTranscript(room.batches, mask);
  expect(transcript.races[0].attempts[0].reason).toContain('It hides');
  expect(JSON.stringify(transcript)).not.toContain('hunter2-secret');
});

test('the audit has a result that waits, each pick, and a rejection', async () => {
  const room = ranked({ flow: flowOf(raceStep(), step('polish', ['claude'])) });
  expect(await picksOf(room)).toMatchObject([{ outcome: 'open', detail: expect.stringContaining('Reason 2') }]);
  room.choose('Pick codex').command('stop').work().choose('Pick claude', lee);
  expect(await picksOf(room)).toMatchObject([
    { outcome: 'approved', agent: 'codex', by: { name: 'Dana' } },
    {
      outcome: 'approved',
      agent: 'claude',
      by: { name: lee.name },
      what: expect.stringContaining("instead of codex's"),
    },
  ]);
  const { steps } = (await readTranscript(room.batches, mask)).flow;
  expect(steps.map(({ runs }) => runs.map(({ outcome }) => outcome))).toEqual([
    ['done', 'done'],
    ['retried', 'unfinished'],
  ]);
  expect(await picksOf(ranked().choose('Reject all', lee))).toMatchObject([{ outcome: 'rejected', by: lee }]);
});

test("the audit says whose attempt a grant's check ran on", async () => {
  const seats = ['claude', 'codex', 'gemini', 'judge'].map((name) => seat(name, { access: 'edit' }));
  const room = new RaceRoom({ seats, sandboxed: false, flow: flowOf(raceStep(['gemini']), raceStep()) });
  room.finish({ gemini: 'right' }).press('Allow for this room').choose('Pick gemini');
  room.finish({ claude: 'right', codex: 'right' });
  const entries = (await auditOf(room)).filter(({ kind }) => kind !== 'pick');
  expect(entries.map(({ kind, what, askedBy }) => `${kind} for ${askedBy[0].name}: ${what}`)).toEqual([
    'check for Dana: run the check on each attempt of the race',
    'grant for Dana: run the check',
    "use for Dana: run the check on claude's attempt",
    "use for Dana: run the check on codex's attempt",
  ]);
});
