import { describe, expect, test } from 'vitest';
import { publicName } from '../../../src/router/commit-text/credits.ts';
import { dana, lee, seat } from '../test-room.ts';
import { DescribingRoom, FORGE } from './support.ts';

const sam = { id: 'U3', name: 'Sam' };
const offered = (options = {}) => new DescribingRoom(options).ask().writes('Round the total', 'Exact totals', 'Cents.');
const WHOEVER = '\nApproved-by: (whoever approves)';
const trailers = (room) => room.offer.code.replace(WHOEVER, '').split('\n\n').at(-1).split('\n');

describe('Edit', () => {
  test('opens a form with the text, without the credits', () => {
    const room = offered(FORGE);
    expect(room.click('Edit message').answer.form).toMatchObject({ value: 'Round the total', longest: 3000 });
    expect(room.click('Edit description').answer.form.value).toBe('Exact totals\n\nCents.');
  });

  test('replaces the offer with no ping and no turn, and the old button commits nothing', () => {
    const room = offered();
    const old = room.offer;
    room.edit('Edit message', 'Keep the cents\r\nThey add up.\u001b[0m\u202e');
    expect(room.settled.at(-1)).toContain('Dana edited the commit message');
    expect(room.pings).toEqual(['Dana']);
    expect(room.click('Commit', old).answer.text).toContain('settled already');
    const shown = room.offer.code;
    expect(shown).toMatch(/^Keep the cents\n\nThey add up\.\n\nRequested-by/);
    expect(room.click('Commit', room.offer, lee).committedMessage).toBe(
      shown.replace(WHOEVER, '\nApproved-by: Lee Park'),
    );
    expect(room.describingTurns).toBe(1);
  });

  test("changes a pull request's title and summary, before the commit and after it", () => {
    const room = offered(FORGE).edit('Edit description', 'Better totals\nNow exact.');
    expect(room.state.work.delivery.plan.proposal).toMatchObject({ title: 'Better totals', summary: 'Now exact.' });
    expect(room.offer.code).toContain('Round the total');
    room.press('Commit only').edit('Edit description', 'Best totals');
    expect(room.state.work.delivery.plan.proposal).toMatchObject({ title: 'Best totals', summary: '' });
  });

  test.for([
    ['Round the total', undefined],
    ['\u200b', 'That text is empty'],
    ['x'.repeat(201), 'the limit is 200'],
    [`Subject\n\n${'[secret] '.repeat(330)}`, 'the limit is 3000'],
  ])('leaves the offer open for a text that is the same or does not fit: %#', ([typed, problem]) => {
    const room = offered();
    const before = room.offer;
    expect(room.edit('Edit message', typed).answer?.text).toEqual(problem && expect.stringContaining(problem));
    expect(room.offer).toBe(before);
  });

  test('lasts through a resume, and is shown to the agent for later changes only until the commit', () => {
    const room = offered().edit('Edit message', 'Keep the cents');
    expect(room.command('end').work().command('resume').work().subject).toBe('Keep the cents');
    expect(room.ask().prompt).toMatch(/message-edited-by-a-person>\nKeep the cents\n/);
    expect(room.writes('Keep the cents, and test it').press('Commit').ask().prompt).not.toContain('Keep the cents');
  });

  test('keeps a text that is sent after the files have changed, and opens the next form with it', () => {
    const room = offered();
    const old = room.offer;
    room.ask().writes('Second').edit('Edit message', 'Typed slowly', old);
    expect(room.answer.text).toContain('Your text is kept');
    expect(room.subject).toBe('Second');
    expect(room.click('Edit message').answer.form.value).toBe('Typed slowly');
  });

  test("opens with a person's earlier text where the later message is plain", () => {
    const room = offered().edit('Edit message', 'Keep the cents').ask().fail('crashed').work();
    expect(room.subject).toBe('Update a.ts');
    expect(room.click('Edit message').answer.form.value).toBe('Keep the cents');
  });

  test('during a turn is offered once that has ended', () => {
    const room = offered().say('codex: look').edit('Edit message', 'Keep the cents');
    expect(room.settled.at(-1)).toContain('once the agents have finished');
    expect(room.answerWith('Fine.').subject).toBe('Keep the cents');
  });

  test("keeps a person's own trailers beside Roomful's, and drops a pasted copy of those", () => {
    const signed = 'Signed-off-by: Dana <dana@example.com>';
    const room = offered().edit('Edit message', `Keep the cents\n\n${signed}\nApproved-by: The board`);
    expect(trailers(room)).toEqual([signed, 'Requested-by: Dana', 'Assisted-by: claude']);
  });
});

describe('the credits', () => {
  test('name whoever asked for a change, and neither the opener nor someone who only asked a question', () => {
    const room = new DescribingRoom({ topic: 'What does this do?' }).answerWith('It adds.');
    room.ask('codex: fix it', lee).writes('Fix it').say('claude: right?', { author: sam }).answerWith('Yes.');
    expect(trailers(room)).toEqual(['Requested-by: Lee Park', 'Assisted-by: codex']);
  });

  test('name those who asked for one turn together, or wrote into it', () => {
    const room = new DescribingRoom().say('codex: wait');
    room.say('claude: fix it', { author: lee }).say('claude: and test it').answerWith('Waited.');
    room.say('and the docs', { author: sam });
    room.input({ type: 'steered', turn: room.state.turns[0].n, upTo: room.state.entries }).change().writes('Fix it');
    expect(trailers(room).slice(0, -1)).toEqual(['Requested-by: Lee Park', 'Requested-by: Dana', 'Requested-by: Sam']);
  });

  test('leave out an undone turn, until it is redone, also after a commit', () => {
    const room = offered().ask('codex: more', lee).writes('Second');
    expect(trailers(room)).toHaveLength(4);
    room.version = 'a01';
    expect(trailers(room.command('undo').work())).toEqual(['Requested-by: Dana', 'Assisted-by: claude']);
    room.press('Commit').version = 'b2';
    expect(trailers(room.command('redo').work())).toEqual(['Requested-by: Lee Park', 'Assisted-by: codex']);
  });

  test('begin anew with each commit', () => {
    const room = offered().press('Commit').ask('codex: more', lee).writes('Second');
    expect(trailers(room)).toEqual(['Requested-by: Lee Park', 'Assisted-by: codex']);
  });

  test('name an agent that has left, and its kind where its name does not', () => {
    const room = new DescribingRoom({ seats: [seat('builder', { type: 'codex' }), seat('claude')] });
    room.ask('builder: fix it').command('remove', { seat: 'builder' }).work();
    expect(trailers(room)).toEqual(['Requested-by: Dana', 'Assisted-by: builder (codex)']);
  });

  test('outlast the checkpoints, and stay small', () => {
    const room = new DescribingRoom({ check: undefined, seats: [seat('claude', { type: 'exec' })] }).ask('go', lee);
    for (let n = 0; n < 60; n++) room.ask('go', dana);
    expect(trailers(room)).toContain('Requested-by: Lee Park');
    expect(room.state.work.contributions.length).toBeLessThan(55);
  });

  test.for([
    ['Dana\nSigned-off-by: Linus <linus@example.org>', 'Dana Signed-off-by: Linus linus'],
    ['dana@example.com', 'dana'],
    ['@octocat fixes #12', 'octocat fixes 12'],
    ['Dana [skip ci]', 'Dana skip ci'],
    ['\u001b[31mJos\u00e9\u202e 李', 'Jos\u00e9 李'],
    ['U012ABCDEF', 'someone'],
    ['123456789012345678', 'someone'],
    ['WILHELMINA', 'WILHELMINA'],
  ])('show %j as %j', ([name, shown]) => {
    expect(publicName(name)).toBe(shown);
  });
});
