import { describe, expect, test } from 'vitest';
import { nextWake } from '../../../src/router/lifecycle.ts';
import { summarize } from '../../../src/web/responses.ts';
import { dana, lee, MINUTE, seat } from '../test-room.ts';
import { BUILD, step, TestWorkspaceRoom } from '../test-workspace-room.ts';

const room = (options = {}) =>
  new TestWorkspaceRoom({
    topic: 'claude: go',
    remote: 'origin',
    seats: [seat('claude', { access: 'full' })],
    ...options,
  });
const labels = (table) => table.posts.at(-1).buttons?.map(({ label }) => label);
const footer = (table) => table.state.outbox.findLast(({ view }) => view?.kind === 'reply').view.footer;

/** Ends the only task with this result in place of the usual one. */
function finishWith(table, result) {
  const [{ id, ...chore }] = table.state.tasks;
  return table.input({ type: 'task-succeeded', task: id, result: { ...chore, ...result } }).work();
}

function undoTo(table, version) {
  table.command('undo').version = version;
  return table.work();
}

describe('delivery', () => {
  test('goes from changed through committed to pushed, and the card follows', () => {
    const table = room().change().press('Commit');
    expect(table.last).toContain('Push c0ffee to roomful/r1 on origin? 1 commit · 1 file +1 −0 · check passed');
    expect(table.card).toContain('committed c0ffee');
    expect(table.press('Push').card).toContain('pushed c0ffee');
  });

  test('an undo after a commit kills Push, and offers to commit the reversal', () => {
    const table = room().change().press('Commit');
    const push = table.posts.at(-1);
    expect(labels(undoTo(table, 'a00'))).toEqual(['Commit', 'Edit message', 'End']);
    expect(table.card).not.toContain('committed');
    expect(table.click('Push', push).answer.text).toContain('settled already');
  });

  test('a turn that changes nothing leaves the offer standing', () => {
    const table = room().change();
    const offer = table.posts.at(-1);
    table.say('why?').answerWith('Because.');
    expect(footer(table)).toContain('no file changed');
    expect(table.click('Commit', offer).state.tasks).toMatchObject([{ op: 'commit', draft: 'da01' }]);
  });

  test("a failure is told in the host's words alone, and git is asked again", () => {
    const table = room().change().click('Commit').failTask();
    expect(table.last.trim()).toBe('The disk is full.');
    expect(table.state.tasks).toMatchObject([{ op: 'offer' }]);
  });

  test('a missing worktree is made again once, and the task then runs', () => {
    const table = room().change().command('diff');
    const missing = () =>
      table.input({ type: 'task-failed', task: table.state.tasks[0].id, problem: 'Gone.', missing: true });
    expect(missing().state.tasks.map(({ op }) => op)).toEqual(['prepare', 'diff']);
    table.failTask();
    expect(missing().state.tasks).toEqual([]);
  });
});

describe('a waiting Commit', () => {
  const DAYS = 3 * 24 * 60 * MINUTE;
  const summary = ({ state }) => summarize({ n: 0, state });

  test('pings whoever asked for the work, once', () => {
    const table = room().say('and this', { author: lee }).answerWith('Seen.').change('[DONE]');
    table.command('diff').work().say('why?').answerWith('Because.').wait(DAYS);
    expect(table.posts.filter(({ ping }) => ping)).toMatchObject([
      { ping: [lee], buttons: [{ label: 'Commit' }, {}, {}] },
    ]);
  });

  test('pings those whose turns changed files, and not someone who only asked a question', () => {
    const kim = { id: 'U3', name: 'Kim' };
    const table = room({ seats: ['claude', 'codex', 'gemini'].map((name) => seat(name, { access: 'full' })) });
    table.say('codex: add a test', { author: kim }).say('gemini: what time is it?', { author: lee });
    table.change().change().answerWith('Noon.');
    expect(table.pings).toEqual(['Dana', 'Kim']);
    expect(table.say('codex: more', { author: kim }).change().pings).toEqual(['Dana', 'Kim', 'Kim']);
  });

  test.each([
    [true, 'check passed', (table) => table],
    [false, 'check FAILED', (table) => table.answerWith('I cannot.').press('Skip')],
  ])('is asked again, with a ping, if the check runs after it (passing: %s)', (passes, words, finish) => {
    const table = room().command('pause').change().command('diff').work();
    expect(table.last).toContain('not checked');
    table.passes = passes;
    finish(table.command('resume').work());
    expect(table.state.questions).toMatchObject([{ view: { text: expect.stringContaining(words), ping: [dana] } }]);
  });

  test('gives way to a notice, which pings too, if git cannot commit the work', () => {
    const table = room({ check: undefined });
    table.version = 'a01';
    finishWith(table.reply('Done.').finishTask(), {
      version: 'a01',
      leftOut: [],
      branch: { stage: 'blocked', reason: 'A rebase is unfinished.' },
    });
    expect(table.posts.at(-1)).toMatchObject({
      text: 'The work cannot be committed. A rebase is unfinished.',
      ping: [dana],
    });
  });

  test.each([
    ['Commit', (table) => table.press('Commit')],
    ['an undo', (table) => undoTo(table.press('Commit'), 'a00')],
    ['a resume', (table) => table.command('end').work().command('resume').work()],
  ])('pings nobody for the question that follows %s, since that person is there', (_, act) => {
    const table = act(room().change());
    expect(summary(table).status).toBe('attention');
    expect(table.pings).toEqual(['Dana']);
  });

  test('is a Push, which pings, if the agent has committed by itself', () => {
    const table = room();
    table.committed = 'a01';
    expect(table.change().posts.at(-1)).toMatchObject({ ping: [dana], buttons: [{ label: 'Push' }, {}] });
  });

  test('shows on the card, in /room status and in the API', () => {
    const table = room().change('[DONE]');
    const [{ post: notice }] = table.state.questions;
    expect(table.card).toContain('Finished · Waiting for Commit');
    expect(table.command('status').answer.questions).toMatchObject([{ buttons: [{ label: 'Commit' }, {}, {}] }]);
    expect(summary(table)).toMatchObject({
      status: 'attention',
      attention: 'commit',
      openQuestions: [{ kind: 'commit', label: 'Waiting for Commit', notice }],
    });
    expect(summary(table.press('Commit'))).toMatchObject({ attention: 'push' });
    expect(summary(table.press('Push'))).toMatchObject({ status: 'resting', openQuestions: [] });
  });

  test('hides neither a running turn nor a pause', () => {
    const table = room().change().say('why?');
    expect(summary(table).status).toBe('working');
    expect(table.card).not.toContain('Waiting for Commit');
    expect(summary(table.answerWith('Because.').command('pause')).status).toBe('paused');
  });

  test('keeps its room open, though idle, and so does the Push after it', () => {
    const table = room().change().wait(DAYS);
    expect(table.card).toContain('Waiting for Commit · Idle');
    expect(nextWake(table.state)).toBeUndefined();
    expect(table.press('Commit').wait(DAYS).press('Push').card).toContain('pushed c0ffee');
  });

  test.each([
    ['Commit', (table) => table.press('Commit')],
    ['an undo', (table) => undoTo(table, 'a00')],
  ])('leaves the whole of close_after once %s has settled it', (_, answer) => {
    const table = answer(room({ remote: undefined }).change().wait(DAYS));
    expect(table.wait(479 * MINUTE).state.open).toBe(true);
    expect(table.wait(MINUTE).state.open).toBe(false);
  });
});

describe('the check', () => {
  test('counts again when an undo returns to a version that passed', () => {
    const table = room().change().say('more').change();
    expect(undoTo(table, 'a01').card).toMatch(/check passed on version a01(?!, files changed)/);
    expect(table.last).toContain('check passed on version a01.');
  });

  test('shows a failure again when a redo returns to it, and asks nothing about files that are gone', () => {
    const table = room().change();
    table.passes = false;
    table.say('more').change().answerWith('I cannot.');
    expect(undoTo(table, 'a01').state.floor.hold).toBeUndefined();
    table.command('redo').version = 'a02';
    expect(table.work().last).toContain('check FAILED on version a02.');
  });

  test('that waits for an approval is dropped when all is undone', () => {
    const table = undoTo(room({ seats: ['claude'] }).change(), 'a00');
    expect(table.settled).toContain('Asked to run the check · the files have changed since');
    expect(table.say('why?').answerWith('Because.').state.floor.hold).toBeUndefined();
  });

  test('does not let a flow finish because its failing work was undone', () => {
    const table = room({ choices: { flow: { ...BUILD, loops: [], steps: [step('mend', ['claude'])] } } });
    table.passes = false;
    undoTo(table.change().answerWith('I cannot.'), 'a00');
    expect(table.last).toContain('Flow build waits at step 1');
  });

  test('is no success for a build that changed nothing', () => {
    const table = new TestWorkspaceRoom({ topic: 'add a flag', choices: { flow: BUILD } });
    table.answerWith('The plan.').answerWith('VERDICT: APPROVED').press('Approve').answerWith('Done.').press('Approve');
    table.answerWith('Fine.').answerWith('Fine.');
    expect(table.last).toContain('It changed no file but its own outputs.');
    expect(table.card).toContain('Finished · no file changed');
    expect(table.card).not.toContain('check passed');
  });
});

describe('what is not known', () => {
  test('a checkpoint that fails makes the check stale, and undo does not pass over its turn', () => {
    const table = room().change().say('more').reply('Done.').failTask();
    expect(footer(table)).toContain('its changes are not known');
    expect(table.state.work.version).not.toBe(table.state.work.checked.version);
    expect(table.work().command('undo').state.tasks).toMatchObject([{ op: 'undo', turn: 3, before: 'a01' }]);
  });

  test('undo stops at a change that it cannot put back, until someone says to go on', () => {
    const [none, lib] = [
      { files: 0, paths: [] },
      { files: 1, paths: ['lib/'] },
    ];
    const table = room().change().say('more').reply('Done.');
    table.version = 'b00';
    finishWith(table, { version: 'b00', changes: { ...none, added: 0, removed: 0, unheld: lib } });
    expect(footer(table)).toContain('changed "lib/", which undo cannot put back');
    finishWith(table.command('undo'), {
      result: { outcome: 'done', version: 'b00', restored: none, left: lib },
    });
    expect(table.command('undo').state.tasks).toEqual([]);
    expect(table.last).toMatch(/Nothing was undone.*"lib\/" cannot be put back/);
    expect(table.click('Undo the turn before').state.tasks).toMatchObject([{ op: 'undo', turn: 1 }]);
  });

  test.for([
    ['a new turn', (table) => table.say('more')],
    ['the end of the room', (table) => table.command('end').work().command('resume').work()],
    ['Cancel', (table) => table.click('Cancel')],
  ])("an undo's question dies with %s", ([, happen]) => {
    const files = { files: 1, paths: ['a.ts'] };
    const table = finishWith(room().change().command('undo'), {
      result: { outcome: 'ask', seal: 's', files, edited: files },
    });
    const question = table.posts.at(-1);
    happen(table);
    expect(table.click('Undo', question).answer.text).toContain('settled already');
  });
});

test.for([
  [false, []],
  [true, ['checkpoint']],
])('in place, a turn at ask has changes only if it was allowed something (%s)', ([allowed, tasks]) => {
  const table = new TestWorkspaceRoom({ worktree: false });
  table.input({ type: 'message', message: table.message('claude: go') });
  finishWith(table, { checkout: { folder: '/shop', git: true }, notes: [] });
  table.request({ kind: 'command', action: 'run a command', detail: 'make' }).click(allowed ? 'Approve' : 'Deny');
  expect(table.reply('Done. [NEXT: Dana]').state.tasks.map(({ op }) => op)).toEqual(tasks);
});
