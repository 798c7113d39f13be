import { describe, expect, test } from 'vitest';
import { dana, lee } from '../test-room.ts';
import { PULL, PullRequestRoom } from './pull-request-room.ts';

const OPEN = 'Open pull request';
const offered = (options?) => new PullRequestRoom(options).job();
const opened = () => offered().press(OPEN);

describe('the question', () => {
  test('is the closing post, and names the check, the branch and the base', () => {
    const room = offered();
    expect(room.state.questions).toHaveLength(1);
    expect(room.labels).toEqual([OPEN, 'Commit only', 'End']);
    expect(room.question.text).toMatch(/^Finished\. The check passed\. “.+” · 1 file \+1 −0\n/);
    expect(room.question.text).toContain('commits it and pushes it to roomful/r1 on origin, to be merged into main');
    expect(room.pings).toEqual(['Dana']);
    expect(room.card).toContain('Waiting for Open pull request');
  });

  test('and the description say that the check failed', () => {
    const room = new PullRequestRoom();
    room.passes = false;
    room.job().answerWith('I cannot. [DONE]').press('Skip');
    expect(room.question.text).toContain('The check FAILED.');
    expect(room.click(OPEN).until('open').state.tasks[0].proposal.facts).toContain('The check FAILED.');
  });

  test('says that a check was refused', () => {
    const room = offered({ sandboxed: false }).press('Deny');
    expect(room.question.text).toContain('The check was NOT run on these files.');
  });

  test('names what else the push would send', () => {
    const room = offered().command('diff');
    const changes = { files: 1, added: 1, removed: 0, paths: ['a.ts'] };
    const sends = { commits: 2, earlier: 3, takenBack: { files: 1, paths: ['key.pem'] } };
    room.finishTask({ branch: { stage: 'changed', draft: 'd2', changes, merges: [], replaces: 0, commits: 0, sends } });
    expect(room.work().question.text).toMatch(/1 commit that this room made before[^]*"key.pem"[^]*3 earlier commits/);
  });

  test.each([
    ['there is no forge', { forge: undefined }],
    ['the room works on the base itself', { base: 'roomful/r1' }],
  ])('is Commit where %s', (_, options) => {
    expect(offered(options).labels).toEqual(['Commit', 'End']);
  });

  test.each([
    [{ base: 'next' }, 'to be merged into next'],
    [{ forge: undefined }, 'Not committed yet'],
  ])('is replaced when the config changes to %j', (change, words) => {
    const room = offered();
    const old = room.question;
    room.configure(change).work().click(OPEN, old);
    expect(room.answer.text).toContain('settled already');
    expect(room.question.text).toContain(words);
  });

  test('dies when the files change', () => {
    const room = offered();
    const old = room.question;
    expect(room.job().click(OPEN, old).steps).toEqual([]);
    expect(room.settled).toContain('Offered to open a pull request for version a01 · the files have changed since');
  });
});

describe('a click', () => {
  test('commits, pushes and opens, and says so without a ping', () => {
    const room = opened();
    expect(room.steps).toEqual(['commit', 'push', 'open']);
    expect(room.posts.at(-1)).toEqual({ kind: 'notice', text: `#42 is open: ${PULL.url}` });
    expect(room.settled.at(-1)).toBe(
      'Dana committed and pushed c0ffee to roomful/r1 on origin, and opened #42 into main.',
    );
    expect(room.state.work.pull).toMatchObject({ ...PULL, role: 'author' });
    expect(room.state.questions).toEqual([]);
    expect(room.card).toContain(`#42 is open: ${PULL.url}`);
    expect(room.say('claude: and now?').prompt).toContain('pull request #42');
  });

  test('by a second person at any step changes nothing', () => {
    const room = offered();
    const { question } = room;
    for (room.click(OPEN); room.state.tasks.length > 0; room.finishTask())
      room.click(OPEN, question, lee).click('Commit only', question, dana);
    expect(room.click(OPEN, question).steps).toEqual(['commit', 'push', 'open']);
  });

  test('on Commit only is followed by the same button', () => {
    const room = offered().press('Commit only');
    expect(room.steps).toEqual(['commit']);
    expect(room.labels).toEqual([OPEN, 'End']);
    expect(room.press(OPEN).steps).toEqual(['commit', 'push', 'open']);
  });
});

describe('in the middle', () => {
  test.each([
    ['commit', 'Roomful has no pull request for it yet.', ['commit', 'commit', 'push', 'open']],
    ['push', 'The work is committed as c0ffee.', ['commit', 'push', 'push', 'open']],
    ['open', 'The work is pushed to roomful/r1 on origin.', ['commit', 'push', 'open', 'open']],
  ])('a failed %s says how far it got, and the rest is offered with the same words', (op, words, steps) => {
    const room = offered();
    const { proposal } = room.state.work.delivery.plan;
    const turns = room.state.turnsBegun;
    room.click(OPEN).until(op).failTask();
    expect(room.posts.at(-1)).toMatchObject({ text: expect.stringContaining(words), ping: [dana] });
    expect(room.last).toContain('The disk is full.');
    expect(room.work().click(OPEN).until('open').state.tasks[0].proposal).toEqual(proposal);
    expect(room.work().steps).toEqual(steps);
    expect(room.state.turnsBegun).toBe(turns);
  });

  test.each([
    ['commit', ['commit']],
    ['push', ['commit', 'push']],
  ])('stop lets the %s finish, and begins nothing more', (op, steps) => {
    const room = offered().click(OPEN).until(op).command('stop', {}, lee).work();
    expect(room.steps).toEqual(steps);
    expect(room.settled.at(-1)).toBe('Dana asked to open a pull request · Lee Park stopped the rest');
    expect(room.labels).toEqual([OPEN, 'End']);
  });

  test('stop cannot take the last step back', () => {
    const room = offered().click(OPEN).until('open').command('stop');
    expect(room.answer.text).toContain('cannot be taken back');
    expect(room.work().state.work.pull.number).toBe(42);
  });

  test('a turn and an undo wait', () => {
    const room = offered().click(OPEN).command('undo');
    expect(room.answer.text).toContain('being worked on');
    const { length } = room.prompts;
    room.input({ type: 'message', message: room.message('claude: more') }).until('open');
    expect(room.prompts).toHaveLength(length);
    expect(room.work().prompt).toContain('#42');
  });

  test.each(['commit', 'push', 'open'])('an end during the %s removes the worktree last', (op) => {
    const room = offered().click(OPEN).until(op).command('end').until('finish');
    expect(room.steps).toEqual(['commit', 'push', 'open']);
    expect(room.work().last).toMatch(/Ended by Dana.*pull request #42: /);
  });

  test('a failure after the end is offered again on resume', () => {
    const room = offered().click(OPEN).command('end').until('open').failTask();
    expect(room.last).toContain('Resume the room');
    expect(room.work().command('resume').work().labels).toEqual([OPEN, 'End']);
  });

  test('an end and a resume leave the worktree, and ask nothing twice', () => {
    const room = offered().click(OPEN).command('end').command('resume').finishTask();
    expect(room.state.tasks.map(({ op }) => op)).not.toContain('finish');
    expect(room.work().steps).toEqual(['commit', 'push', 'open']);
    expect(room.state.questions).toEqual([]);
  });

  test('a forge that leaves the config stops it before the push', () => {
    const room = offered().click(OPEN).configure({ forge: undefined }).finishTask();
    expect(room.last).toMatch(/committed as c0ffee[^]*no longer has a `forge`/);
    expect(room.work().steps).toEqual(['commit']);
  });
});

describe('with an open pull request', () => {
  test('one Push commits and pushes', () => {
    const room = opened().job();
    expect(room.labels).toEqual(['Push', 'Commit only', 'End']);
    expect(room.question.text).toContain('pushes it to roomful/r1 on origin, which updates #42');
    expect(room.press('Push').steps.slice(3)).toEqual(['commit', 'push']);
    expect(room.settled.at(-1)).toBe('Dana committed and pushed c0ffee to roomful/r1 on origin, which updates #42.');
    expect(room.state.questions).toEqual([]);
  });

  test('a close that only the push finds leads to a new pull request', () => {
    const room = opened().job().click('Push').until('push');
    room.finishTask({ over: { ...PULL, state: 'closed' } }).work();
    expect(room.posts.map(({ text }) => text).join('\n')).toContain('#42 has been closed, so nothing was pushed.');
    expect(room.question.text).toContain('#42 was closed, so this is a new pull request.');
    expect(room.click(OPEN).until('open').failTask().work().labels).toEqual([OPEN, 'End']);
  });

  test('nothing is offered for work that it has', () => {
    expect(opened().command('diff').work().state.questions).toEqual([]);
  });
});
