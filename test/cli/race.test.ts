import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { drawChange } from '../../src/cli/client/draw-changes.ts';
import { parseRunArguments } from '../../src/cli/commands/run/arguments.ts';
import { RunFollower } from '../../src/cli/commands/run/outcome.ts';
import { resumeButton, whyNotPicked } from '../../src/cli/commands/run/race-outcome.ts';
import { Screen } from '../../src/platforms/terminal/screen.ts';
import { Terminal } from '../../src/platforms/terminal/terminal.ts';
import { changesIn, summarize } from '../../src/web/responses.ts';
import { auditOf } from '../export/audit/support.ts';
import { RaceRoom } from '../router/race/race-room.ts';

const TWO_RIGHT = { claude: 'rewrites', codex: 'right', gemini: 'wrong' };
const ranked = () => new RaceRoom().finish(TWO_RIGHT).rank('claude', 'codex');
const summaryOf = (room) => summarize({ n: room.batches.length, state: room.state });
const click = (room, action, result = room.result) =>
  room.click('It', { ...result, buttons: [{ label: 'It', action }] }).work();

/** Follows the router's room as `run --yes` does with no terminal. */
async function followed(room) {
  const client = {
    questions: new Map(),
    untilIdle: async () => summaryOf(room),
    send: async ({ text }) => click(room, text),
    end: async () => {},
  };
  const follower = new RunFollower(client, { yes: true, attended: false });
  await follower.follow();
  return follower.outcome;
}

test('a topic that opens with the word is no race, unless it has --attempts', () => {
  const setup = { config: { file: '/nowhere/roomful.yaml', workspaces: [] }, home: '/nowhere' };
  const flowFor = (options) => parseRunArguments(setup, ['race condition in x'], options).flowRequest?.flow;
  expect([flowFor({}), flowFor({ attempts: 2 })]).toEqual([undefined, 'race']);
});

test("--yes passes over a flagged attempt, and the record says that it was no person's choice", async () => {
  const room = ranked();
  expect(await followed(room)).toBe('done');
  expect(summaryOf(room).race).toMatchObject({ picked: 2, unattended: true });
  expect(summaryOf(room).race.attempts[0].flags).toEqual([{ kind: 'tests', files: 1, paths: ['test/a.ts'] }]);
  expect(room.result.text).toContain("Dana's `roomful run --yes` picked codex");
  expect(await auditOf(room)).toMatchObject([{ kind: 'pick', note: expect.stringContaining('not by a person') }]);
});

test("a script's pick that comes after a person's changes nothing", () => {
  const room = ranked();
  const late = room.result.buttons[0].action.replace(/\d+$/, '0');
  click(room.choose('Pick claude'), late);
  expect(summaryOf(room).race).toMatchObject({ picked: 1, unattended: undefined });
});

test.for([
  [
    'all fail',
    (room) => room.finish({ claude: 'wrong', codex: 'wrong', gemini: 'idle' }),
    'failed',
    'No attempt passed',
  ],
  ['all are flagged', (room) => room.finish({ ...TWO_RIGHT, codex: 'guts' }), 'waiting', 'changes existing tests'],
  ['none is ranked', (room) => room.finish(TWO_RIGHT).answerWith('Hm.'), 'waiting', 'not ranked', 'Judge'],
  [
    'it is stopped',
    (room) => room.finish({ codex: 'right' }).command('stop').work(),
    'failed',
    'was stopped',
    'Retry the unfinished',
  ],
])('--yes picks nothing if %s', async ([, play, outcome, why, resumedWith]) => {
  const room = play(new RaceRoom());
  expect(await followed(room)).toBe(outcome);
  const { race, attention } = summaryOf(room);
  expect([attention, resumeButton(race, [room.result])?.label]).toEqual(['pick', resumedWith]);
  expect(whyNotPicked(race, true)).toContain(why);
});

test('the terminal prints the table and the picked reply once, and a pick must name its attempt', () => {
  let printed = '';
  const output = { isTTY: false, write: (text) => (printed += text) };
  const terminal = new Terminal(new Screen({ input: new PassThrough(), output, env: {} }));
  const room = ranked();
  let drawn = 0;
  const draw = () => {
    for (const change of room.batches.slice(drawn).flatMap(changesIn)) drawChange(terminal, 'r1', change);
    drawn = room.batches.length;
  };
  draw();
  const [claude, codex] = room.result.buttons.map(({ action }) => action);
  expect(['/pick-claude', '/pick codex', '/pick', '/pick gemini'].map((line) => terminal.parse(line)?.text)).toEqual([
    claude,
    codex,
    undefined,
    undefined,
  ]);
  room.choose('Pick codex').command('end').work();
  draw();
  expect(printed.match(/\w+ did it|Reason 1|^ +\d files?/gm)).toEqual(['Reason 1', 'codex did it']);
  expect(room.batches.flatMap(changesIn)).toContainEqual(
    expect.objectContaining({ type: 'settled', code: expect.stringContaining('Reason 1') }),
  );
});
