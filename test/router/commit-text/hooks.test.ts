import { describe, expect, test } from 'vitest';
import { step } from '../test-workspace-room.ts';
import { DescribingRoom, FORGE } from './support.ts';

const FIXED = { files: 1, added: 1, removed: 1, paths: ['a.ts'] };

/** A room whose `commit-msg` hook wants a type, and adds a trailer. */
class HookedRoom extends DescribingRoom {
  read = [];
  /** What the check's task returns, beside the usual. */
  checked = {};

  override finishTask(unusual = {}) {
    const [{ op, message }] = this.state.tasks;
    const checkout = { folder: '/shop', git: true, branch: 'roomful/r1', hooks: ['pre-commit', 'commit-msg'] };
    if (op === 'prepare') return super.finishTask({ checkout });
    if (op !== 'check') return super.finishTask(unusual);
    if (!message) {
      this.version = this.checked.version ?? this.version;
      return super.finishTask(this.checked);
    }
    this.read.push(message.text.split('\n')[0]);
    const hooked = message.text.startsWith('fix: ')
      ? { outcome: 'accepted', message: `${message.text}\nChange-Id: I1` }
      : { outcome: 'refused', hook: 'commit-msg', how: 'exited with code 1', output: 'type may not be empty' };
    return super.finishTask({ hooked, result: undefined });
  }
}

describe('the pre-commit hook', () => {
  test('leaves the version that is checked, described and offered', () => {
    const room = new HookedRoom();
    room.checked = { version: 'f00', fixed: FIXED };
    room.ask().writes('fix: round');
    expect(room.offer.text).toContain('version f00 · check passed on version f00.');
    expect([room.describingTurns, room.pings]).toEqual([1, ['Dana']]);
  });

  test('is not called the check in a workspace that has none', () => {
    const room = new HookedRoom({ check: undefined }).ask().writes('fix: round');
    expect(room.offer.text).toContain('pre-commit hook passed on');
    expect(room.offer.text).not.toMatch(/check passed/);
  });

  test('needs an approval where there is no sandbox, and without one no hook runs', () => {
    const room = new HookedRoom({ sandboxed: undefined }).ask();
    expect(room.posts.at(-1).code).toBe('git hook run pre-commit && npm test');
    room.press('Deny').writes('Round');
    expect(room.events.filter(({ task }) => task?.op === 'check')).toEqual([]);
    expect(room.offer.text).toContain('hooks have not read the message');
    expect(new HookedRoom({ sandboxed: undefined }).ask().press('Approve').writes('fix: it').read).toEqual(['fix: it']);
  });
});

describe('files that no check has seen', () => {
  /** Two turns have changed files, and the second is undone. */
  function undone(checked = {}, options = {}) {
    const room = new HookedRoom(options).say('claude: fix it').change('[NEXT: codex]').change().writes('fix: both');
    Object.assign(room, { version: 'a01', checked });
    return room.command('undo');
  }
  const hookRuns = (room) => room.events.filter(({ task }) => task?.hookOnly).length;

  test('pass the pre-commit hook before they are offered, which is not the check', () => {
    const room = undone({ version: 'f00', fixed: FIXED }, FORGE).work().writes('fix: one');
    expect(room.offer.text).toContain('The check was NOT run on these files.');
    expect([room.state.work.delivery.offer.version, hookRuns(room), room.pings]).toEqual(['f00', 1, ['Dana']]);
    expect(undone({}, { check: undefined }).work().writes('fix: one').offer.text).toContain(
      'hook passed on version a01',
    );
  });

  test('are offered as failed if it fails, and no agent is sent back to them', () => {
    const room = undone({ result: { passed: false, how: 'exited with code 1', output: 'a.ts:1 no-var' } });
    expect(room.work().writes('fix: one').offer.text).toContain('check FAILED on version a01');
    expect(room.posts.map(({ code }) => code)).toContain('a.ts:1 no-var');
    expect([room.state.turns, room.state.job]).toEqual([[], undefined]);
  });

  test('are still offered after the hook was stopped', () => {
    const room = undone();
    while (!room.state.tasks[0].hookOnly) room.finishTask();
    expect(room.command('stop').command('diff').work().offer.text).toContain('files changed since');
    expect(hookRuns(room)).toBe(1);
  });

  test('get no hook that would need an approval', () => {
    const room = new HookedRoom({ sandboxed: undefined }).ask().press('Approve').writes('fix: it');
    room.version = 'b00';
    expect(room.command('diff').work().offer.text).toContain('files changed since');
    expect(hookRuns(room)).toBe(0);
  });
});

test("a flow's check step runs the hook in a workspace with no check", () => {
  const flow = { name: 'lint', notes: [], loops: [], steps: [step('fix', ['claude']), step('check', [])] };
  const room = new HookedRoom({ check: undefined, topic: 'Fix it', choices: { flow } }).change().writes('fix: it');
  expect(JSON.stringify(room.events)).not.toContain('checks nothing');
  expect(room.offer.text).toContain('pre-commit hook passed');
});

describe('the commit-msg hook', () => {
  test('sends a message back once, and what it adds is shown and committed', () => {
    const room = new HookedRoom().ask().writes('Round');
    expect(room.prompt).toMatch(/refused-message>\nRound\n[^]*hook-output>\ntype may not be empty\n/);
    room.writes('fix: round');
    const message = 'fix: round\n\nChange-Id: I1\nRequested-by: Dana\nAssisted-by: claude\nApproved-by:';
    expect(room.offer.code).toBe(`${message} (whoever approves)`);
    expect([room.pings, room.state.job]).toEqual([['Dana'], undefined]);
    expect(room.press('Commit').committedMessage).toBe(`${message} Dana`);
  });

  test("says so in the offer if it refuses again, and reads a person's edit with no turn and no ping", () => {
    const room = new HookedRoom(FORGE).ask().writes('Round').writes('Round it');
    expect(room.offer.text).toContain('commit-msg hook REFUSED the message');
    expect(room.offer.code).toContain('── Hook ──\ntype may not be empty');
    expect(room.edit('Edit message', 'Mine').offer.text).toContain('REFUSED');
    expect(room.edit('Edit message', 'fix: mine').offer.text).not.toContain('REFUSED');
    expect(room.read).toEqual(['Round', 'Round it', 'Mine', 'fix: mine']);
    expect([room.describingTurns, room.pings, room.state.job]).toEqual([2, ['Dana'], undefined]);
  });

  test('can be stopped, and one that cannot be run is never taken to have passed', () => {
    const waiting = () => {
      const room = new HookedRoom().ask().describe('<commit-message>fix: it</commit-message>');
      while (!room.state.tasks[0].message) room.finishTask();
      return room;
    };
    expect(waiting().failTask().work().offer.text).toContain('hooks could not read the message. The disk is full.');
    const stopped = waiting().command('stop');
    expect(stopped.state.tasks).toEqual([]);
    expect(stopped.command('diff').work().offer.code).toContain('Change-Id: I1');
  });
});
