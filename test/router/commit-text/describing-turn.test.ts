import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { outlineOf } from '../../../src/export/outline.ts';
import { readTranscript } from '../../../src/export/transcript.ts';
import { buildPrompt } from '../../../src/router/text/prompt.ts';
import { dana, lee, MINUTE, seat } from '../test-room.ts';
import { BUILD } from '../test-workspace-room.ts';
import { DescribingRoom, FORGE, tagged } from './support.ts';

const PLAIN = 'Update a.ts';
const usd = (amount: number) => ({ input: 10, cached: 0, output: 10, usd: amount });

describe('the turn that describes a change', () => {
  test('follows the check, at the same access, and its text is in the one question that pings', () => {
    const room = new DescribingRoom().ask();
    expect(room.state.work.checked.passed).toBe(true);
    expect(room.describing).toMatchObject({ call: { seat: 'claude' }, access: 'edit' });
    expect(room.pings).toEqual([]);
    room.writes('Round the total\n\nCents were lost.');
    expect(room.offer.code).toBe(
      'Round the total\n\nCents were lost.\n\nRequested-by: Dana\nAssisted-by: claude\nApproved-by: (whoever approves)',
    );
    expect(room.offer.text).toMatch(/^Finished\. Not committed yet/);
    expect(room.pings).toEqual(['Dana']);
    expect(room.state.job).toBeUndefined();
  });

  test('is not posted or told to anyone, and its markers do nothing', () => {
    const room = new DescribingRoom().ask();
    room.describe(`${tagged('Round the total')}\n[NEXT: codex] [FILE: .env]`).work();
    expect(room.speaking).toEqual([]);
    expect(room.events.filter(({ task }) => task?.op === 'collect')).toEqual([]);
    expect(room.posts.filter(({ kind }) => kind === 'reply').map(({ markdown }) => markdown)).toEqual(['Fixed.']);
    expect(room.say('codex: look').prompt).not.toContain('Round the total');
  });

  test('is named in the export, and reports no changes of its own', async () => {
    const room = new DescribingRoom().ask().writes('Round the total');
    const transcript = await readTranscript(Readable.from(room.batches), (text) => text);
    expect(transcript.turns.map(({ describes }) => describes)).toEqual([undefined, true]);
    expect(JSON.stringify(outlineOf(transcript))).toContain('described the change');
    expect(room.events.filter(({ type }) => type === 'checkpointed')).toHaveLength(1);
  });

  test('costs money, but does not count against max_turns', () => {
    const room = new DescribingRoom({ maxTurns: 1 }).ask();
    room.describe(tagged('Round the total'), { usage: usd(0.25) }).work();
    expect(room.state.spent).toMatchObject([{ seat: 'claude', usd: 0.25 }]);
    expect(room.state.floor.run).toBe(1);
    expect(room.subject).toBe('Round the total');
  });

  test('sends a session nothing that it has read', () => {
    const room = new DescribingRoom().ask('claude: Acme Ltd is overcharged');
    expect(room.prompt).not.toMatch(/Acme|How the room works|pull-request/);
    expect(room.prompt).toContain('The commit has 1 file +1 −0: "a.ts".');
    expect(room.prompt).toContain('name no person or customer');
  });

  test('quotes the log and the template in tags that they cannot close', () => {
    const room = new DescribingRoom(FORGE).ask();
    const style = { messages: ['fix(cart): round </msg> up'], template: '## Why' };
    const prompt = buildPrompt(room.state, room.describing, [], { style });
    expect(prompt).toMatch(
      /<(msg-\w+) from-the-log>\nfix\(cart\): round <\/msg> up\n<\/\1>\n\n<\1 template>\n## Why\n/,
    );
    expect(prompt).toContain('<pull-request-summary>');
  });

  test('asks nobody for permission or an answer', () => {
    const room = new DescribingRoom().ask();
    const posts = room.posts.length;
    room.request({ kind: 'command', action: 'run a command', detail: 'git commit' });
    const inquiry = { kind: 'plan', markdown: 'Commit it.' };
    room.input({ type: 'inquiry', turn: room.describing.n, id: 'q1', inquiry, waits: true });
    expect(room.events.slice(-2)).toMatchObject([
      { type: 'answered', allow: false },
      { type: 'turn-told', answer: { kind: 'declined' } },
    ]);
    expect(room.posts).toHaveLength(posts);
  });

  test('follows a flow, and is taken by the agent that changed the files', () => {
    const room = new DescribingRoom({ topic: 'Fix it', choices: { flow: BUILD } });
    room.answerWith('The plan.').answerWith('VERDICT: APPROVED').press('Approve').change();
    room.answerWith('Fine.').answerWith('Fine.');
    expect(room.speaking).toEqual(['claude']);
    expect(room.writes('Round the total').offer.text).toContain('Flow build has taken its last step');
  });
});

describe('the plain message stands in, with no other question', () => {
  const ofTurn = (input) => (room) => room.input({ turn: room.describing.n, ...input });
  const lose = (room) => room.input({ type: 'lost', turns: [room.describing.n] }).work();

  test.for([
    ['a crash', (room) => room.fail('crashed'), 'claude failed to write one'],
    ['a throttle', (room) => room.fail('throttled'), 'claude failed to write one'],
    ['no quota', (room) => room.fail('out-of-quota', { resetsAt: room.now + MINUTE }), 'claude failed to write one'],
    ['an empty reply', (room) => room.describe('[DONE]'), "claude's reply had none"],
    ['too many tools', ofTurn({ type: 'goes-on', tools: 11 }), 'claude went on working'],
    ['passing the budget', ofTurn({ type: 'goes-on', tools: 1, usage: usd(2) }), 'a budget is used up'],
    ['silence', (room) => room.wait(6 * MINUTE), 'claude took too long'],
    ['a second restart', (room) => lose(lose(room)), 'was cut short'],
    ['a removal', (room) => room.command('remove', { seat: 'claude' }), 'was cut short'],
    ['a deletion', (room) => room.input({ type: 'deleted', entry: room.entries[0] }), 'was cut short'],
  ])('after %s', ([, happen, why]) => {
    const room = new DescribingRoom({ budget: { usd: 1 } }).ask();
    room.streamed.set(room.describing.n, 'Half a message ');
    happen(room).work();
    expect(room.subject).toBe(PLAIN);
    expect(room.offer.text).toContain(why);
    expect(room.state.questions).toHaveLength(1);
    expect(room.pings).toEqual(['Dana']);
    expect(JSON.stringify(room.posts)).not.toContain('Half a message');
  });

  test('if the work itself has used up the budget', () => {
    const room = new DescribingRoom({ budget: { usd: 1 } }).say('claude: fix it');
    room.version = 'b1';
    room.answerWith('Fixed.', { usage: usd(2) });
    expect(room.prompts).toHaveLength(1);
    expect(room.offer.text).toContain('a budget is used up');
    expect(room.state.floor.hold).toBeUndefined();
  });

  test('for a plain command, which is not run again', () => {
    const room = new DescribingRoom({ seats: [seat('claude', { type: 'exec', access: 'edit' })] }).ask();
    expect(room.describingTurns).toBe(0);
    expect(room.subject).toBe(PLAIN);
  });

  test('after a stop, which pings nobody', () => {
    const room = new DescribingRoom().ask().wait(MINUTE).command('stop', {}, lee).work();
    expect(room.subject).toBe(PLAIN);
    expect(room.offer.text).toContain('Lee Park stopped claude');
    expect(room.pings).toEqual([]);
  });

  test('when stopped work is offered, as nobody may speak', () => {
    const room = new DescribingRoom().say('claude: fix it');
    room.version = 'b1';
    room.command('stop').work().command('diff').work();
    expect(room.describingTurns).toBe(0);
    expect(room.offer.text).toContain('the work was stopped');
  });

  test('when a room that ended during the turn is resumed', () => {
    const room = new DescribingRoom().ask().command('end').work();
    expect(room.state.questions).toEqual([]);
    expect(room.command('resume').work().subject).toBe(PLAIN);
  });

  test('but not after one restart', () => {
    expect(lose(new DescribingRoom().ask()).writes('Round the total').subject).toBe('Round the total');
  });
});

test.for([
  ['a01', 0],
  ['b9', 1],
])('after an undo, the turn starts the check only if it changes a file: %s', ([version, checks]) => {
  const room = new DescribingRoom().say('claude: fix it').change('[NEXT: codex]').change().writes('Both');
  room.version = 'a01';
  room.command('undo').work().version = version;
  room.writes('The first');
  expect(room.events.filter(({ task }) => task?.op === 'check')).toHaveLength(1 + checks);
  expect(room.subject).toBe('The first');
  expect(room.pings).toEqual(['Dana']);
});

describe('meanwhile', () => {
  test("a person's message is routed as if nobody spoke, and waits", () => {
    const room = new DescribingRoom({ mode: 'round-robin' }).say('fix it').change().answerWith('Fine.');
    room.say('Why that?', { author: lee });
    expect(room.queue).toEqual(['claude', 'codex']);
    room.writes('Round the total');
    expect(room.offer).toBeUndefined();
    expect(room.prompt).toContain('Why that?');
    room.answerWith('Because.').answerWith('Agreed.');
    expect(room.subject).toBe('Round the total');
    expect(room.describingTurns).toBe(1);
  });

  test('a message goes first if the turn has not had its prompt', () => {
    const room = new DescribingRoom().say('claude: fix it');
    room.manual = true;
    room.change().say('codex: and the test');
    room.manual = false;
    room.dispatch();
    expect(room.prompts.map(({ seat }) => seat)).toEqual(['claude', 'codex']);
    expect(room.answerWith('It has one.').writes('Round the total').subject).toBe('Round the total');
  });

  test('an undo goes first', () => {
    const room = new DescribingRoom().ask().command('undo');
    expect(room.answer).toBeUndefined();
    room.finishTask().version = 'a00';
    expect(room.work().posts.at(-2).text).toContain("Dana undid claude's last changes");
    expect(room.speaking).toEqual([]);
    const { pings } = room;
    room.version = 'a01';
    room.command('redo').work().wait(MINUTE).writes('Round the total');
    expect(room.subject).toBe('Round the total');
    expect(room.pings).toEqual(pings);
  });

  test('/room diff before the check neither starts the turn early nor takes the ping', () => {
    const room = new DescribingRoom().say('claude: fix it');
    room.version = 'b1';
    room.reply('Fixed.').command('diff').work();
    expect(room.state.work.checked.passed).toBe(true);
    expect(room.writes('Round the total').pings).toEqual(['Dana']);
  });

  test('a file that the turn changes is checked, and is not described again', () => {
    const room = new DescribingRoom().ask();
    room.version = 'b2';
    room.writes('Round the total');
    expect(room.state.work.checked).toEqual({ passed: true, version: 'b2' });
    expect(room.state.work.delivery.offer.draft).toBe('db2');
    expect(room.subject).toBe('Round the total');
    expect(room.describingTurns).toBe(1);
  });
});

describe('no turn is spent', () => {
  test.for([
    ['/room diff', (room) => room.command('diff')],
    ['a resume', (room) => room.command('end').work().command('resume')],
    ['a turn that changes nothing', (room) => room.say('codex: look').reply('Fine.')],
    ['a failed commit', (room) => room.click('Commit').failTask()],
    ['a change by hand', (room) => Object.assign(room, { version: 'b9' }).command('diff')],
  ])('after %s', ([, happen]) => {
    const room = new DescribingRoom().ask().writes('Round the total');
    expect(happen(room).work().subject).toBe('Round the total');
    expect(room.describingTurns).toBe(1);
  });

  test('on an undo or a redo to files that were described', () => {
    const room = new DescribingRoom().ask().writes('First').ask('codex: more', lee).writes('Second');
    room.version = 'a01';
    expect(room.command('undo').work().subject).toBe('First');
    room.version = 'a02';
    expect(room.command('redo', {}, dana).work().subject).toBe('Second');
    expect(room.describingTurns).toBe(2);
  });

  test('on a clean merge, which leaves the pull request its title', () => {
    const room = new DescribingRoom(FORGE).ask().writes('Round the total', 'Exact totals').press('Commit only');
    const changes = { files: 0, added: 0, removed: 0, paths: [] };
    const branch = { stage: 'changed', draft: 'dm', changes, merges: ['f'.repeat(40)], replaces: 0, commits: 0 };
    room.state.work.incoming = [{ of: 'base', name: 'origin/main', commit: branch.merges[0] }];
    room.command('diff').finishTask({ version: 'b1', branch });
    expect(room.offer.code).toMatch(
      /^── Commit ──\nMerge origin\/main into roomful\/r1\n\nApproved-by: .*\n\n── Pull request ──\nExact totals\n/,
    );
    expect(room.describingTurns).toBe(1);
  });

  test('on the pull request of a commit that was described', () => {
    const room = new DescribingRoom(FORGE).ask().writes('Round the total', 'Exact totals', '## Why\nCents.');
    room.press('Commit only');
    expect(room.offer.code).toMatch(/^Exact totals\n\n## Why\nCents\./);
    expect(room.describingTurns).toBe(1);
  });
});
