import { describe, expect, test } from 'vitest';
import { toMarkdown } from '../../../src/export/markdown.ts';
import { outlineOf } from '../../../src/export/outline.ts';
import { readTranscript } from '../../../src/export/transcript.ts';
import { applyBatch } from '../../../src/router/evolve.ts';
import { findingsOf } from '../../../src/router/findings/view.ts';
import { Redaction } from '../../../src/router/messages/redaction.ts';
import { summarize } from '../../../src/web/responses.ts';
import { lee } from '../test-room.ts';
import { step } from '../test-workspace-room.ts';
import { atReviewGate, CLAUDE, CODEX, COMMIT, REVIEW, REVIEW_URL, ReviewRoom } from './review-room.ts';

const items = (room) => findingsOf(room.state).items;
const statuses = (room) => items(room).map(({ status }) => status);
const atVerify = (fixerSays = 'Done.') => atReviewGate().press('Approve').change(fixerSays);
const withReason = (room, reason) => {
  const action = { verb: 'revise', room: 'r1', ref: room.state.flow.gate.post, reason };
  return room.input({ type: 'click', action, by: lee }).work();
};
const transcriptOf = (room, mask = (text) => text) => readTranscript(ReadableStream.from(room.batches), mask);

describe('the list', () => {
  test("joins a fault that two found, keeps two on one line apart, and shows each reviewer's words at the gate", () => {
    const room = atReviewGate();
    expect(room.prompts.map(({ text }) => text.includes('NO FINDINGS'))).toEqual([true, true]);
    expect(room.question('Approve').text).toContain('3 findings: 3 open.');
    expect(room.question('Approve').code).toBe(
      [
        '1. high · a.ts:10 · open',
        '   codex: On an error the lock is never released.',
        '   claude: The lock is never released.',
        '2. low · a.ts:10 · open',
        '   claude: A typo: recieve.',
        '3. medium · open',
        '   codex: No tests.',
      ].join('\n'),
    );
  });

  test('tells no findings from a review that cannot be read', () => {
    const clean = new ReviewRoom().answerWith('NO FINDINGS').answerWith('No findings.');
    expect(clean.question('Approve').text).toContain('No findings.');
    const { text } = new ReviewRoom().answerWith('NO FINDINGS').answerWith('The lock worries me.').question('Approve');
    expect(text).toContain(
      "No finding could be read.\nNot on the list: codex's reply in step review is not in the form",
    );
  });

  test('keeps the most serious at its limit, and counts the rest', () => {
    const many = Array.from({ length: 120 }, (_, n) => `- FINDING: ${n === 119 ? 'high' : 'low'} f${n}.ts:1 Bad.`);
    const room = new ReviewRoom().answerWith(many.join('\n')).answerWith('NO FINDINGS');
    expect([items(room).length, items(room)[0].file]).toEqual([50, 'f119.ts']);
    expect(room.question('Approve').text).toContain('has 70 findings beyond the limit of 50');
  });

  test('is not doubled by a step that is stopped and retried, which stays blind', () => {
    const room = new ReviewRoom().answerWith(CLAUDE).command('stop').work().press('Retry');
    const [own, other] = room.prompts.slice(-2).map(({ text }) => text);
    expect(own).toContain('2. low · a.ts:10 · open');
    expect(other).not.toContain('recieve');
    expect(items(room.answerWith(CLAUDE).answerWith(CODEX))).toEqual(items(atReviewGate()));
  });

  test('keeps its numbers through the rounds of a loop, and opens a finding that comes back', () => {
    const until = { step: 1, marker: 'VERDICT: APPROVED' };
    const steps = [step('build', ['claude']), REVIEW.steps[2]];
    const room = new ReviewRoom({
      flow: { ...REVIEW, steps, loops: [{ name: 'l', first: 0, last: 1, rounds: 4, until }] },
    });
    room.change().answerWith(CLAUDE).change().answerWith('FINDING 1: fixed.\nFINDING: low a.ts:30 A typo: recieve.');
    expect(statuses(room)).toEqual(['fixed', 'open']);
    room.change().answerWith('FINDING 2: fixed.\nFINDING: low a.ts:10 The lock is never released.');
    expect(statuses(room)).toEqual(['open', 'fixed']);
  });

  test('loses the quote of a deleted message, and no finding', () => {
    const room = new ReviewRoom()
      .answerWith('FINDING: low a.ts:1 I did look at the locking.')
      .answerWith('NO FINDINGS');
    room.click('Post review');
    const redaction = new Redaction(1);
    const batches = room.batches.map((batch) => redaction.of(batch) ?? batch);
    expect(JSON.stringify(batches)).not.toContain('look at the locking');
    expect(items({ state: batches.reduce(applyBatch, undefined) })).toMatchObject([{ claim: 'I did [deleted].' }]);
  });

  test("loses a deleted edit's words, and keeps its decision", () => {
    const room = atReviewGate().say('drop 1: the password is hunter2');
    const redaction = new Redaction(room.entries.findLast(({ from }) => from === 'person').n);
    const batches = room.batches.map((batch) => redaction.of(batch) ?? batch);
    expect(JSON.stringify(batches)).not.toContain('hunter2');
    expect(statuses({ state: batches.reduce(applyBatch, undefined) })).toEqual(['dropped', 'open', 'open']);
  });

  test('is the same in the status, the API and the exports', async () => {
    const room = atReviewGate().say('drop 3');
    const { text, code } = room.command('status').answer;
    expect(text).toContain('3 findings: 2 open, 1 dropped.');
    expect(code.split('\n')).toEqual([
      '1. high · a.ts:10 · claude, codex · On an error the lock is never released.',
      '2. low · a.ts:10 · claude · A typo: recieve.',
    ]);
    expect((await transcriptOf(room)).findings).toEqual(summarize({ n: 1, state: room.state }).findings);
    const masked = await transcriptOf(room, (words) => words.replaceAll('recieve', '[secret]'));
    expect(JSON.stringify(masked.findings)).not.toContain('recieve');
    expect(toMarkdown(outlineOf(masked))).toMatch(/Finding 3: medium[^]*codex: No tests\.[^]*dropped \(Dana\)/);
  });
});

describe('a finding', () => {
  test('is fixed only once a reviewer has confirmed it', () => {
    const room = atVerify('FINDING 1: fixed.\nFINDING 2: dropped. It is a name.\nFINDING 3: fixed.');
    expect(statuses(room)).toEqual(['open', 'disputed', 'open']);
    room.answerWith('FINDING 1: fixed.\nFINDING 2: open. It is a typo.');
    expect(statuses(room)).toEqual(['fixed', 'disputed', 'open']);
    expect(room.posts.map(({ text }) => text).join('\n')).toContain('3 findings: 1 open, 1 disputed, 1 fixed.');
  });

  test('is not fixed while no file has changed', () => {
    const room = atReviewGate().press('Approve').answerWith('Done.').answerWith('FINDING 1: fixed.');
    expect(statuses(room)[0]).toBe('open');
  });

  test('opens when its fix is undone, and is fixed again by a redo', () => {
    const room = atVerify().answerWith('FINDING 1: fixed.');
    const fixed = room.version;
    expect(statuses(room.say('claude: more').change().say('claude: more').change())[0]).toBe('fixed');
    room.version = fixed;
    expect(statuses(room.command('undo').work().command('undo').work())[0]).toBe('fixed');
    room.version = 'a00';
    expect(statuses(room.command('undo').work())[0]).toBe('open');
    room.version = fixed;
    expect(statuses(room.command('redo').work())[0]).toBe('fixed');
  });

  test('is disputed if a panel is split on it', () => {
    const steps = REVIEW.steps.with(2, { ...REVIEW.steps[2], seats: ['claude', 'codex'] });
    const room = atReviewGate({ flow: { ...REVIEW, steps } })
      .press('Approve')
      .change();
    room.answerWith('1. open\n2. fixed').answerWith('1. fixed\n2. fixed');
    expect(statuses(room)).toEqual(['disputed', 'fixed', 'open']);
  });
});

describe('at the gate', () => {
  test.each([
    ['drop 2, 3', ['open high', 'dropped low', 'dropped medium']],
    ['Please drop finding #2 and 3: by design', ['open high', 'dropped low', 'dropped medium']],
    ['drop 1 2, keep 2 and dispute 3', ['dropped high', 'open low', 'disputed medium']],
    ['change 1 to minor\ndrop 3.', ['open low', 'open low', 'dropped medium']],
    ['drop 2 lines from the header', ['open high', 'open low', 'open medium']],
    ['drop 2, 9', ['open high', 'open low', 'open medium']],
  ])('%j leaves %j, with no turn', (message, list) => {
    const room = atReviewGate().say(message);
    expect(items(room).map(({ status, severity }) => `${status} ${severity}`)).toEqual(list);
    expect([room.state.turnsBegun, room.state.questions.length]).toEqual([2, 2]);
  });

  test('a change replaces the gate, and the next step reads it', () => {
    const room = atReviewGate();
    const old = room.question('Approve');
    withReason(room, 'change 2: Say receive.');
    expect(room.click('Approve', old).answer.text).toContain('settled already');
    expect(room.press('Approve').prompt).toContain('2. low · a.ts:10 · open\n   claude: Say receive.');
  });

  test('what a person dropped stays dropped', () => {
    const room = atReviewGate().say('drop 2').press('Approve').change('FINDING 2: disputed.');
    expect(items(room.answerWith(`FINDING 2: open.\n${CLAUDE}`))[1]).toMatchObject({
      status: 'dropped',
      statusBy: 'Dana',
    });
  });

  test('any other request goes back to the reviewers, with the list', () => {
    const room = withReason(atReviewGate(), 'Leave out the spelling.');
    expect(room.prompt).toMatch(/Leave out the spelling[^]*2\. low · a\.ts:10/);
    expect(statuses(room.answerWith('FINDING 2: dropped.').answerWith('NO FINDINGS'))).toEqual([
      'open',
      'dropped',
      'open',
    ]);
  });
});

describe('Post review', () => {
  test('shows what it posts, posts it once, and leaves the gate', async () => {
    const room = atReviewGate().say('drop 2');
    const question = room.question('Post review');
    expect(question.text).toContain('review of abc1234 on https://forge.test/acme/shop/pull/42');
    expect(room.pings).toEqual(['Dana', 'Dana']);
    room.click('Post review', question, lee).click('Post review', question);
    const [{ review }, ...others] = room.state.tasks;
    expect(others).toEqual([]);
    expect(review).toMatchObject({ commit: COMMIT, findings: [1, 3], comments: [{ path: 'a.ts', line: 10 }] });
    expect(review.text).toMatch(/2 findings\.\n\n\*\*medium\*\* No tests\. \(codex\)$/);
    for (const { text } of [review, ...review.comments])
      expect(question.code.replaceAll('\n   ', '\n')).toContain(text);
    expect(room.work().settled.at(-1)).toBe(
      `Lee Park posted the review on #42: 1 line comment, and 1 finding in its body. ${REVIEW_URL}`,
    );
    expect(room.state.questions.map(({ view }) => view.buttons[0].label)).toEqual(['Approve']);
    expect((await transcriptOf(room)).audit).toContainEqual(
      expect.objectContaining({ kind: 'review', outcome: 'done', by: lee, commit: COMMIT, url: REVIEW_URL }),
    );
    expect(room.say('keep 2').click('Post review').state.tasks[0].review.findings).toEqual([2]);
  });

  test.for([
    ['drop 2, 3', '1 line comment'],
    ['drop 1, 2', '1 finding in its body'],
  ])('names only the places that have a finding, after %s', ([change, words]) => {
    const room = atReviewGate().say(change).click('Post review').work();
    expect(room.settled.at(-1)).toBe(`Dana posted the review on #42: ${words}. ${REVIEW_URL}`);
  });

  test('dies when the list changes', () => {
    const room = atReviewGate();
    const old = room.question('Post review');
    expect(room.say('drop 1').click('Post review', old).state.tasks).toEqual([]);
    expect(room.question('Post review').code).not.toContain('lock');
    expect(room.say('drop 2, 3').question('Post review')).toBeUndefined();
  });

  test('is offered again after a failure, with the same key', async () => {
    const room = atReviewGate().click('Post review');
    const [{ key }] = room.state.tasks;
    expect(room.failTask().posts.at(-2).text).toBe('Posting the review failed. The disk is full.');
    expect(room.click('Post review').state.tasks).toMatchObject([{ key }]);
    const reviews = (await transcriptOf(room)).audit.filter(({ kind }) => kind === 'review');
    expect(reviews.map(({ outcome }) => outcome)).toEqual(['failed', 'started']);
  });

  test('leaves out what is fixed, and gives no line that is not of the reviewed commit', () => {
    const room = atVerify().answerWith('FINDING 1: fixed.\nFINDING: low b.ts:7 The fix is slow.');
    const { review } = room.click('Post review').state.tasks[0];
    expect([review.findings, review.comments.map(({ path }) => path)]).toEqual([[2, 3, 4], ['a.ts']]);
    expect(review.text).toContain('**low** `b.ts` The fix is slow.');
  });

  test('offers what a forge would cut as a second review', () => {
    const long = (seat) =>
      Array.from({ length: 30 }, (_, n) => `FINDING: low f${n}.ts:1 ${seat} is one two ${'long '.repeat(150)}`);
    const room = new ReviewRoom().answerWith(long('This').join('\n')).answerWith(long('That').join('\n'));
    const posted = () => items(room.press('Post review')).filter((item) => item.posted).length;
    expect([posted(), posted()]).toEqual([28, 30]);
  });

  test('goes on through a move to another worker, which keeps the findings and leaves the fix behind', () => {
    const room = atReviewGate({ clustered: true }).press('Approve').change().answerWith('FINDING 1: fixed.');
    room.click('Post review').input({ type: 'away', away: true }).command('diff').click('Move').work();
    expect(items(room).map(({ status, posted }) => `${status} ${posted}`)).toEqual([
      'open false',
      'open true',
      'open true',
    ]);
  });

  test('outlasts Reject, and comes back when the room is resumed', () => {
    const room = atReviewGate().press('Reject').say('drop 3');
    expect([room.speaking, room.question('Post review').code]).toEqual([[], expect.stringContaining('2 findings')]);
    expect(room.command('end').work().settled).toContain('Offered to post a review on #42 · the room ended');
    expect(room.command('resume').work().click('Post review').state.tasks).toMatchObject([{ op: 'review' }]);
  });

  test('says no findings only if every reviewer did, and needs a pull request', () => {
    const after = (reply) => new ReviewRoom().answerWith('NO FINDINGS').answerWith(reply);
    expect(after('NO FINDINGS').question('Post review').code).toContain('no findings');
    expect(after('NO FINDINGS').press('Post review').question('Post review')).toBeUndefined();
    expect(after('Hm.').question('Post review')).toBeUndefined();
    expect(atReviewGate({ pull: null }).question('Post review')).toBeUndefined();
  });
});
