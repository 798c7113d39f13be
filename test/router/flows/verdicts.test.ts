import { describe, expect, test } from 'vitest';
import { applyBatch } from '../../../src/router/evolve.ts';
import { isUnclearVerdict } from '../../../src/router/flows/verdict-line.ts';
import { seat } from '../test-room.ts';
import { BUILD, TestWorkspaceRoom } from '../test-workspace-room.ts';

const APPROVED = 'VERDICT: APPROVED';
const REVIEW = `The tests are thin.\n${APPROVED} — ready to build`;
const QUESTION = 'Reply with one line';
const AT_GATE = 'needs an approval after review';

function atReview(seats = ['codex'], options = {}) {
  const steps = BUILD.steps.with(1, { ...BUILD.steps[1], seats, output: 'REVIEW.md' });
  const choices = { flow: { ...BUILD, steps } };
  const room = new TestWorkspaceRoom({
    topic: 'add a flag',
    choices,
    seats: ['claude', 'codex', 'gemini'],
    ...options,
  });
  return room.answerWith('The plan.');
}

const asked = (options = {}) => atReview(['codex'], options).answerWith(REVIEW);
const replies = (room) => room.posts.filter(({ kind }) => kind === 'reply').map(({ markdown }) => markdown);

test.each([
  [REVIEW, APPROVED, true],
  ['VERDICT: APPROVED, but fix the lock first\r\n', APPROVED, true],
  ['**Verdict: approved** (with nits)', APPROVED, true],
  ['## **VERDICT:** _APPROVED_. Ship it!', APPROVED, true],
  ['`VERDICT: APPROVED` once it has tests', APPROVED, true],
  ['- VERDICT: APPROVED', APPROVED, true],
  ['3. ✅ VERDICT: APPROVED ✅', APPROVED, true],
  ['VERDICT：APPROVED，可以开始', APPROVED, true],
  ['VERDICT: APPROVED?', APPROVED, true],
  ['VERDICT: APPROVED_WITH_CHANGES', APPROVED, true],
  [`VERDICT: APPROVED ${'and so on '.repeat(20)}`, APPROVED, true],
  ['lgtm, thanks', 'LGTM!', true],
  ['[ok (1+1)] go', '[OK (1+1)]', true],
  ['通过但要补测试', '通过', true],
  ['👍 nice', '👍', true],
  ['**VERDICT: APPROVED**', APPROVED, false],
  ['Okay, this fails', 'OK', false],
  ['NOT APPROVED, sorry', 'APPROVED', false],
  ['VERDICT: NOT APPROVED — see above', APPROVED, false],
  ['I cannot say VERDICT: APPROVED yet', APPROVED, false],
  [`${REVIEW}\nOn second thought, no.`, APPROVED, false],
  ['> VERDICT: APPROVED — it said', APPROVED, false],
  ['```\nVERDICT: APPROVED — ready', APPROVED, false],
  ['', APPROVED, false],
])('%j is an unclear %j: %s', (reply, marker, unclear) => {
  expect(isUnclearVerdict(reply, marker)).toBe(unclear);
});

describe('a reviewer whose last line goes on after the verdict', () => {
  test('is asked for the bare verdict, which adds no post and leaves the review as the output', () => {
    const room = asked();
    expect(room.speaking).toEqual(['codex']);
    expect(room.prompt).toContain(QUESTION);
    expect(room.prompt).not.toContain('Do review');
    const before = room.posts.length;
    expect(room.answerWith(`**${APPROVED}**`).last).toContain(AT_GATE);
    expect(room.posts).toHaveLength(before + 1);
    expect(room.last).not.toContain('cap');
    expect(room.written['REVIEW.md']).toBe(`${REVIEW}\n`);
    expect(room.press('Approve').prompt).toMatch(
      /tests are thin[^]*codex was asked for the bare verdict, and approved/,
    );
  });

  test.each([
    ['NOT APPROVED', []],
    ['', []],
    [`${APPROVED}, as I said`, [`${APPROVED}, as I said`]],
    ['No: add the tests first.', ['No: add the tests first.']],
  ])('and who answers %j has not approved, and is not asked twice', (answer, posted) => {
    const room = asked().answerWith(answer);
    expect(room.card).toContain('plan, round 2');
    expect(replies(room)).toEqual(['The plan.', REVIEW, ...posted]);
    for (const words of ['tests are thin', ...posted]) expect(room.prompt).toContain(words);
    expect(room.notes).toEqual(['codex was asked for the bare verdict, and did not approve.']);
    expect(room.written['REVIEW.md']).toBe(`${REVIEW}\n`);
    expect(room.pings).toEqual([]);
  });

  test('is asked again for its next review, in the last round too', () => {
    const room = asked();
    for (const plan of ['Two.', 'Three.']) room.answerWith('NOT APPROVED').answerWith(plan).answerWith(REVIEW);
    expect(room.answerWith(APPROVED).last).toContain(AT_GATE);
    expect(room.last).not.toContain('cap');
  });

  test('is not asked in a step that gives no verdict', () => {
    const room = new TestWorkspaceRoom({ topic: 'go', choices: { flow: BUILD } }).answerWith(REVIEW);
    expect(room.prompt).toContain('Do review');
  });

  test('is sent its review again if it has no session', () => {
    const room = asked({ seats: ['claude', seat('codex', { sessions: false })] });
    expect(room.prompt).toMatch(/tests are thin[^]*Reply with one line/);
  });

  test("is asked alone among a panel, and sees its own review but no other's", () => {
    const seats = ['claude', seat('codex', { sessions: false }), 'gemini'];
    const room = atReview(['codex', 'gemini'], { seats }).answerWith(REVIEW).answerWith(`Neat.\n${APPROVED}`);
    expect(room.speaking).toEqual(['codex']);
    expect(room.prompt).toContain('tests are thin');
    expect(room.prompt).not.toContain('Neat.');
    expect(room.answerWith(APPROVED).last).toContain(AT_GATE);
    expect(room.written['REVIEW.md']).toBe(`# codex\n\n${REVIEW}\n\n# gemini\n\nNeat.\n${APPROVED}\n\n`);
    expect(replies(room)).toHaveLength(3);
  });

  test('is asked beside another such reviewer, and both must approve', () => {
    const room = atReview(['codex', 'gemini']).answerWith(REVIEW).answerWith(REVIEW);
    expect(room.speaking).toEqual(['codex', 'gemini']);
    expect(room.answerWith(APPROVED).answerWith('NOT APPROVED').card).toContain('plan, round 2');
  });

  test('is not asked again after a stop if it had answered', () => {
    const room = atReview(['codex', 'gemini']).answerWith(REVIEW).answerWith(REVIEW).answerWith(APPROVED);
    expect(room.command('stop').work().press('Retry').speaking).toEqual(['gemini']);
    expect(room.answerWith(APPROVED).last).toContain(AT_GATE);
  });

  test('is asked only within the budget', () => {
    const room = atReview(['codex'], { budget: { usd: 1 } });
    const usage = { input: 1, cached: 0, output: 1, usd: 2 };
    expect(room.answerWith(REVIEW, { usage }).speaking).toEqual([]);
    expect(room.press('Continue').prompt).toContain(QUESTION);
    room.answerWith(APPROVED, { usage });
    expect(room.state.spent.find((each) => each.seat === 'codex')).toMatchObject({ turns: 2, usd: 4 });
  });

  const interruptions = [
    ['a stop', (room) => room.command('stop').work()],
    ['a failure', (room) => room.fail('crashed').work()],
    ['an end and a resume', (room) => room.command('end').work().command('resume').work()],
  ];

  test.each(interruptions)('is asked only for the verdict on Retry after %s', (_, interrupt) => {
    const room = interrupt(asked()).press('Retry');
    expect(room.prompt).toContain(QUESTION);
    expect(room.answerWith(APPROVED).last).toContain(AT_GATE);
    expect(room.written['REVIEW.md']).toBe(`${REVIEW}\n`);
  });

  test.each(interruptions)('has not approved on Skip after %s', (_, interrupt) => {
    expect(interrupt(asked()).press('Skip').card).toContain('plan, round 2');
  });

  test('is not asked once its stopped panel has been skipped', () => {
    const room = atReview(['codex', 'gemini']).answerWith(REVIEW).command('stop').work();
    expect(room.press('Skip').speaking).toEqual(['claude']);
  });

  test('is asked again after a restart', () => {
    const room = asked();
    room.state = room.batches.reduce(applyBatch, undefined);
    room.input({ type: 'lost', turns: [room.state.turns[0].n] }).work();
    expect(room.prompt).toContain(QUESTION);
    expect(room.answerWith(APPROVED).last).toContain(AT_GATE);
  });
});

describe('a stored flow in which the planner also reviews', () => {
  test('reviews in a second seat in every round, and the planner keeps its session', () => {
    const room = atReview(['claude']);
    expect(room.speaking).toEqual(['claude-reviewer']);
    expect(room.prompt).toMatch(/^This is Roomful[^]*You are claude-reviewer[^]*The plan\./);
    expect(room.answerWith('No.').prompt).toMatch(/^Roomful: it is your turn, claude\./);
    expect(room.answerWith('Two.').prompt).toMatch(/^Roomful: it is your turn, claude-reviewer\./);
    expect(room.answerWith(APPROVED).last).toContain(AT_GATE);
    expect(room.batches.reduce(applyBatch, undefined)).toEqual(room.state);
  });

  test("moves a review that was cut off in the planner's session", () => {
    const steps = BUILD.steps.with(1, { ...BUILD.steps[1], seats: ['claude'] });
    const room = new TestWorkspaceRoom({ topic: 'go', choices: { flow: { ...BUILD, steps } } });
    room.manual = true;
    const [{ n }] = room.answerWith('The plan.').state.turns;
    const events = [{ type: 'turn-dispatched', turn: n, upTo: room.state.entries, briefed: [] }];
    room.state = applyBatch(room.state, { at: room.now, events });
    room.manual = false;
    expect(room.input({ type: 'lost', turns: [n] }).work().speaking).toEqual(['claude-reviewer']);
  });

  test('keeps a panel together and unseen by each other', () => {
    const room = atReview(['claude', 'codex']);
    expect(room.speaking.toSorted()).toEqual(['claude-reviewer', 'codex']);
    expect(room.answerWith(APPROVED).answerWith(APPROVED).last).toContain(AT_GATE);
  });

  test("gives the reviewer's seat to a fallback with a new session, and leaves the planner's alone", () => {
    const room = atReview(['claude'], { seats: [seat('claude', { fallback: 'codex' }), 'codex'] });
    const failure = { kind: 'out-of-quota', message: 'spent' };
    room.input({ type: 'failed', turn: room.state.turns[0].n, failure, spares: [seat('codex')] }).work();
    expect(room.prompt).toMatch(/^This is Roomful[^]*You are claude-reviewer/);
    expect(room.state.seats.map(({ agent }) => agent)).toEqual(['claude', 'codex', 'codex']);
    expect(room.answerWith('No.').prompt).toMatch(/^Roomful: it is your turn, claude\./);
  });
});
