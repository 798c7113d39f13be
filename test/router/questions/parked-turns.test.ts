import { describe, expect, test } from 'vitest';
import { nextWake } from '../../../src/router/lifecycle.ts';
import { hasUnapprovedPlan } from '../../../src/router/questions/inquiries.ts';
import { lee, MINUTE, seat, TestRoom } from '../test-room.ts';
import { BUILD, step, TestWorkspaceRoom } from '../test-workspace-room.ts';
import { asking, inquire, lastQuestion, PLAN, questions, restart, told, WHERE, walkAway } from './inquiry-support.ts';

const DAY = 24 * 60 * MINUTE;
const inFlow = (flow = BUILD) => new TestWorkspaceRoom({ topic: 'add a flag', choices: { flow } });

describe.each([
  ['a restart', restart],
  ['15 minutes', walkAway],
])('after %s', (_, park) => {
  test('the turn has ended, even if it only read, and the question keeps the room open and the queue still', () => {
    const room = park(asking(undefined, { topic: 'go', seats: [seat('claude', { access: 'read-only' }), 'codex'] }));
    room.wait(DAY).wait(30 * DAY);
    expect({ speaking: room.speaking, open: room.state.open }).toEqual({ speaking: [], open: true });
    expect(room.card).toContain('Waiting for an answer to a question');
    expect(room.pings).toEqual(['Dana']);
    expect(nextWake(room.state)).toBeUndefined();
    room.say('only in parse');
    expect(room.prompt).toMatch(/only in parse.*claude asked "Allow a leading dot.*Carry on/s);
    expect(room.playOut()).toEqual(['claude', 'codex']);
    expect(room.state.inquiries).toEqual([]);
  });

  test('a late answer takes the same step of a flow', () => {
    const room = park(inquire(inFlow(), questions(WHERE))).work();
    expect(room.state.flow).toMatchObject({ step: 0, phase: 'work' });
    room.press('Everywhere');
    expect(room.state.turns).toMatchObject([{ access: 'read-only', call: { seat: 'claude', step: true } }]);
    expect(room.prompt).toMatch(/Dana picked "Everywhere".*Do plan/s);
    expect(room.answerWith('The plan.').written).toEqual({ 'PLAN.md': 'The plan.\n' });
  });

  test.each([
    [
      'answer',
      { ...questions(WHERE), server: 'tracker' },
      'Everywhere',
      { kind: 'answered', answers: [{ picked: [0] }] },
    ],
    ['approval', PLAN, 'Approve', { kind: 'approved' }],
  ])('a CLI that asks the very same again gets the late %s once, unasked', (__, inquiry, label, answer) => {
    const room = inquire(park(asking(inquiry)).click(label), inquiry);
    expect(told(room)).toEqual([answer]);
    expect(inquire(room, inquiry, { id: 'q2' }).state.questions).toHaveLength(1);
  });
});

describe('a parked turn', () => {
  const parked = (options?) => walkAway(asking(undefined, options));

  test('lets what people ask of others go ahead, and then holds the room again', () => {
    const room = parked().say('codex: what do you think?').reply('The first. [NEXT: gemini]');
    expect(room.speaking).toEqual([]);
    expect(room.say('claude: 1').playOut()).toEqual(['claude', 'gemini']);
  });

  test('does not run for a message that is no answer, and reads it with the answer', () => {
    const room = parked().say('also the docs', { at: 1_800_000_000_000 - 1 });
    expect(room.speaking).toEqual([]);
    expect(room.click('Everywhere').prompt).toContain('also the docs');
    expect(room.playOut()).toEqual(['claude']);
  });

  test('takes an answer that was written while the bot was down, but no chatter of an idle room', () => {
    const room = parked().wait(DAY).say('lunch?', { author: lee });
    expect(room.speaking).toEqual([]);
    expect(room.say('2', { author: lee, at: room.now - 120 * MINUTE }).speaking).toEqual(['claude']);
  });

  test('takes the own words of someone who has had a part in the room, a day later', () => {
    const room = parked().say('// back tomorrow', { author: lee, mentionsBot: true }).wait(DAY);
    expect(room.say('neither, use the cache', { author: lee }).speaking).toEqual(['claude']);
  });

  test('keeps the check and Commit waiting, and outlasts an undo', () => {
    const room = inquire(new TestWorkspaceRoom({ topic: 'claude: go', sandboxed: true }), questions(WHERE));
    room.version = 'a01';
    walkAway(room).work();
    expect(room.state.questions).toHaveLength(1);
    expect(room.state.work.checked).toBeUndefined();
    room.version = 'a00';
    expect(room.command('undo').work().press('Everywhere').prompt).toMatch(/Dana undid.*Dana picked/s);
  });

  test.each([
    ['stop', (room) => room.say('stop'), 'stopped by Dana'],
    ['end', (room) => room.command('end').command('resume'), 'the room ended'],
    ['removing its seat', (room) => room.command('remove', { seat: 'claude' }), 'its agent was removed'],
    [
      'deleting what asked for it',
      (room) => room.input({ type: 'deleted', entry: room.entries[0] }),
      'a message was deleted',
    ],
  ])('is closed by %s', (_, act, why) => {
    const room = act(parked());
    expect(room.settled).toContain(`claude asked: ${WHERE.text}\nClosed: ${why}`);
    expect({ hold: room.state.floor.hold, speaking: room.speaking }).toEqual({ hold: undefined, speaking: [] });
  });

  test('goes on without an answer when it is skipped', () => {
    expect(parked().command('skip').prompt).toContain('Dana skipped it. Go on without an answer');
  });

  test('waits for a pause to end, and for a budget', () => {
    const room = parked().command('pause').click('Everywhere');
    expect(room.speaking).toEqual([]);
    expect(room.command('resume').speaking).toEqual(['claude']);
    const spent = asking(undefined, { budget: { usd: 1 } });
    spent.input({ type: 'used', by: 1, usage: { input: 1, cached: 0, output: 1, usd: 2 } });
    expect(walkAway(spent).click('Everywhere').speaking).toEqual([]);
    expect(spent.click('Continue').prompt).toContain('Dana picked "Everywhere"');
  });

  test('gives its answer to a new session, and to a fallback', () => {
    const room = parked({ seats: [seat('claude', { fallback: 'spare' })] }).click('Everywhere');
    expect(room.fail('session-lost').prompt).toMatch(/This is Roomful.*Allow a leading dot.*Dana picked/s);
    const failure = { kind: 'out-of-quota', message: 'Spent.' };
    room.input({ type: 'failed', turn: room.state.turns[0].n, failure, spares: [seat('spare')] });
    expect(room.state.seats[0].agent).toBe('spare');
    expect(room.prompt).toMatch(/Allow a leading dot.*Dana picked/s);
  });

  test('runs once, when all that it asked is answered', () => {
    const room = restart(inquire(asking(), PLAN, { id: 'q2' })).click('Everywhere');
    expect(room.speaking).toEqual([]);
    expect(room.click('Approve').playOut()).toEqual(['claude']);
  });

  test.each([
    ['stopped', (room) => room.command('stop')],
    ['ended and resumed', (room) => room.command('end').work().command('resume')],
  ])('of a flow that is %s leaves its step to be taken again', (_, act) => {
    const room = act(walkAway(inquire(inFlow(), questions(WHERE)))).work();
    expect(room.press('Retry').state.turns).toMatchObject([{ call: { seat: 'claude', step: true } }]);
  });

  test('of a step for several seats does not read their replies', () => {
    const flow = { ...BUILD, loops: [], steps: [step('compare', ['claude', 'codex'], { access: 'read-only' })] };
    const room = walkAway(inquire(inFlow(flow), questions(WHERE)).answerWith('My view.', { seat: 'codex' }));
    expect(room.press('Everywhere').prompt).toContain('Dana picked');
    expect(room.prompt).not.toContain('My view.');
    room.answerWith('Mine.');
    expect(room.entries.filter(({ from }) => from === 'agent').map(({ text }) => text)).toEqual(['Mine.', 'My view.']);
    expect(room.state.flow.outcome).toBe('done');
  });
});

test('a step that ends with its question open has no result yet', () => {
  const room = inquire(inFlow(), questions(WHERE), { waits: false }).answerWith('I have asked.');
  expect({ written: room.written, speaking: room.speaking }).toEqual({ written: {}, speaking: [] });
  expect(room.say('1').answerWith('The plan.').written).toEqual({ 'PLAN.md': 'The plan.\n' });
});

test('the wait is counted from the last answer, and against no limit of the turn', () => {
  const room = asking(questions(WHERE, WHERE), { budget: { usd: 0.1 } });
  room.state.turns[0].limit = { ms: 5 * MINUTE };
  room
    .wait(14 * MINUTE)
    .click('Everywhere')
    .wait(14 * MINUTE)
    .click('Everywhere')
    .wait(4 * MINUTE);
  expect(room.state.turns).toMatchObject([{ n: 1 }]);
  expect(room.wait(MINUTE).state.floor.hold.kind).toBe('budget');
});

test('a turn that fails while it waits takes its question with it', () => {
  expect(lastQuestion(asking().fail('crashed')).text).toContain('claude failed');
  expect(asking().fail('crashed').state.inquiries).toEqual([]);
});

describe('a plan', () => {
  const crash = (room: TestRoom) =>
    room.input({ type: 'failed', turn: room.state.turns[0].n, failure: { kind: 'crashed', message: 'Gone.' } });

  test('is shown whole, or as a file, and approving it changes no access', () => {
    const room = asking(PLAN);
    expect(lastQuestion(room)).toMatchObject({ title: 'claude wants its plan approved', code: PLAN.markdown });
    expect(told(room.click('Approve'))).toEqual([{ kind: 'approved' }]);
    expect(room.outboxItems.findLast(({ op }) => op === 'settle').panel).toMatchObject({
      text: "claude's plan · Approved by Dana",
      code: PLAN.markdown,
    });
    expect(room.state).toMatchObject({ grants: [], turns: [{ access: 'ask' }] });
    const markdown = 'A step.\n'.repeat(400);
    expect(asking({ kind: 'plan', markdown }).posts.at(-2)).toMatchObject({
      fileName: 'plan.md',
      source: { text: markdown },
    });
  });

  test('goes back with the reason of a request for changes, in the same turn or the next', () => {
    const revise = (room) => {
      const { action } = room.click('Request changes').answer.form;
      const [verb, id, ref] = action.split(':');
      return room.input({ type: 'click', action: { verb, room: id, ref: Number(ref), reason: 'No test.' }, by: lee });
    };
    const room = revise(asking(PLAN));
    expect(told(room)).toEqual([{ kind: 'declined', reason: expect.stringContaining('They wrote: No test.') }]);
    expect(room.queue).toEqual([]);
    expect(hasUnapprovedPlan(restart(room).click('Retry').state, 'claude')).toBe(true);
    expect(hasUnapprovedPlan(room.reply('What now?').state, 'claude')).toBe(false);
    const late = revise(restart(asking(PLAN)));
    expect(hasUnapprovedPlan(late.state, 'claude')).toBe(true);
    expect(late.prompt).toMatch(/> 1\. Fix the pattern.*Lee Park did not approve.*No test\./s);
    expect(inquire(late, PLAN).state.questions).toHaveLength(1);
    expect(hasUnapprovedPlan(restart(late).click('Approve').state, 'claude')).toBe(false);
  });

  test('whose turn fails is still not approved when the turn is retried, unless the work is stopped', () => {
    const room = crash(asking(PLAN)).click('Retry');
    expect(room.state.questions).toEqual([]);
    expect(hasUnapprovedPlan(room.state, 'claude')).toBe(true);
    expect(hasUnapprovedPlan(room.command('stop').state, 'claude')).toBe(false);
  });

  test('that was approved late is asked about again once its turn has failed and a person has moved on', () => {
    const room = crash(restart(asking(PLAN)).click('Approve')).say('claude: wait, think again');
    expect(told(inquire(room, PLAN))).toEqual([]);
    expect(lastQuestion(room)).toMatchObject({ code: PLAN.markdown });
  });

  test('that differs from the one approved late is asked about', () => {
    const room = inquire(restart(asking(PLAN)).click('Approve'), { ...PLAN, markdown: `${PLAN.markdown} ` });
    expect(told(room)).toEqual([]);
  });

  test('that is rejected stops the work, or ends its flow', () => {
    const room = inquire(new TestRoom({ topic: 'go' }), PLAN).click('Reject');
    expect({ speaking: room.speaking, queue: room.queue }).toEqual({ speaking: [], queue: [] });
    expect(room.say('codex: and now?').prompt).toContain("Dana rejected claude's plan. Do not carry it out");
    expect(inquire(inFlow(), PLAN).press('Reject').state.flow.outcome).toBe('rejected');
  });

  test('is answered by no message, and cannot be skipped', () => {
    const room = asking(PLAN);
    expect(room.say('yes').answer.text).toContain('once an approver has answered its plan');
    expect(room.command('skip').answer.text).toContain('A plan cannot be skipped');
    const { post: ref } = room.state.inquiries[0];
    for (const verb of ['choose', 'submit', 'decline'])
      room.input({ type: 'click', action: { verb, room: 'r1', ref, choice: 0 }, by: lee });
    expect(told(room)).toEqual([]);
  });
});
