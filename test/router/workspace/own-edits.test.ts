import { describe, expect, test } from 'vitest';
import { waitOf } from '../../../src/router/turns/waiting.ts';
import { ownEditsRequest } from '../../../src/router/workspace/own-edits.ts';
import { TestWorkspaceRoom } from '../test-workspace-room.ts';
import { PullRequestRoom } from './pull-request-room.ts';

const NOTES = { files: 1, paths: ['notes.md'] };
const TOLD = 'Changed outside any turn';

/** Gives a room a host that reports edits, with every result for which the room asks. */
function withEdits(room) {
  const found = [];
  const { input, dispatch } = room;
  const edits = (op?) =>
    ownEditsRequest(room.state, { scanned: true, forCheck: op === 'check' }) && {
      version: room.version,
      found: [...found],
      uncommitted: room.uncommitted ?? NOTES,
      all: NOTES,
      reverted: [],
    };
  room.edit = () => {
    room.version = `e${found.length}`;
    found.push({ id: room.version, changes: { ...NOTES, added: 2, removed: 0 }, commits: 0, committedTurns: [] });
    return room;
  };
  room.input = (given) => {
    const op = given.result?.op;
    if (room.keepsChanging && op === 'offer') room.edit();
    const looks = ['diff', 'offer', 'check', 'undo', 'finish'].includes(op) && found.length > 0;
    return input.call(
      room,
      looks ? { ...given, result: { ...given.result, version: room.version, edits: edits(op) } } : given,
    );
  };
  room.dispatch = () => {
    const turn = room.state.turns.find(({ dispatched }) => !dispatched);
    if (turn && found.length > 0 && room.state.tasks.length === 0) {
      room.dispatch = () => {};
      room.input({ type: 'ready', turn: turn.n, version: room.version, edits: edits() });
      room.dispatch = wrapped;
    }
    return dispatch.call(room);
  };
  const wrapped = room.dispatch;
  return room;
}

const offered = (options = {}) =>
  withEdits(new TestWorkspaceRoom({ seats: ['claude'], sandboxed: true, ...options }))
    .say('claude: mend it')
    .change('Done.');
const handedOver = (options = {}) =>
  withEdits(new TestWorkspaceRoom({ seats: ['codex', 'claude'], sandboxed: true, ...options }))
    .say('claude: mend it')
    .change('Half done. Which operator?\n[NEXT: human]');
const told = (room) => room.events.filter(({ note }) => note?.text.startsWith(TOLD));
const checks = (room) => room.events.filter(({ task }) => task?.op === 'check').length;
const question = (room) => room.state.questions.at(-1)?.view;

describe("a person's own edits", () => {
  test('are checked and offered after a turn that changes nothing, and told once', () => {
    const room = offered().edit().say('claude: what now?').answerWith('Nothing.');
    expect(question(room).text).toContain('version e0 · check passed on version e0');
    expect(question(room).code).toContain('Edited-outside-Roomful: notes.md');
    room.command('diff').work();
    expect([told(room).length, checks(room)]).toEqual([1, 2]);
  });

  test('that a stopped turn found are checked by /room diff, and offered unchecked if that is stopped too', () => {
    const room = offered().edit().say('claude: what now?').command('stop').work();
    expect([told(room).length, checks(room)]).toEqual([1, 1]);
    room.command('diff').finishTask().command('stop').command('diff').work();
    expect(checks(room)).toBe(2);
    expect(question(room).text).toContain('files changed since');
  });

  test('wake nobody when they fail, though an agent has had a turn since, and Skip offers them as failing', () => {
    const room = offered().edit();
    room.passes = false;
    room.say('claude: what now?').answerWith('Nothing.');
    expect(room.state.turns).toEqual([]);
    expect(question(room).text).toContain('no agent is asked to mend it');
    expect(room.entries.at(-1).text).not.toContain('claude');
    expect(question(room.press('Skip')).text).toContain('check FAILED on version e0');
  });

  test('replace the question about a failure when they change again', () => {
    const room = offered().edit();
    room.passes = false;
    room.command('diff').work();
    room.passes = true;
    room.edit().command('diff').work();
    expect(room.state.floor.hold).toBeUndefined();
    expect(question(room).text).toContain('check passed on version e1');
  });

  test("are named as a possible cause when an agent's later change fails", () => {
    const room = offered().edit();
    room.passes = false;
    room.say('claude: go on').change();
    expect(room.state.turns.map(({ call }) => call.seat)).toEqual(['claude']);
    expect(room.entries.at(-1).text).toContain('edits from outside any turn, which may be the cause');
  });

  test('need the approval that any check needs with no sandbox', () => {
    const room = offered({ sandboxed: false }).press('Approve').edit().command('diff').work();
    expect(question(room).text).toContain('wants to run the check');
    expect(checks(room)).toBe(1);
    expect(question(room.press('Approve')).text).toContain('check passed on version e0');
  });

  test('wait for a paused room to go on, and say so', () => {
    const room = offered().command('pause').edit().command('diff').work();
    expect([told(room)[0].note.text, checks(room)]).toEqual([expect.stringContaining('when the room goes on'), 1]);
    expect(question(room.command('resume').work()).text).toContain('check passed on version e0');
  });

  test.for(['npm test', undefined])('are offered while an agent waits for an answer, with the check %s', (check) => {
    const room = handedOver({ check }).edit().command('diff').work();
    expect(question(room).text).toContain(check ? 'check passed on version e0' : 'version e0');
    expect([waitOf(room.state).seat, room.state.turns]).toEqual(['claude', []]);
    expect(room.press('Commit').say('Use plus.').state.turns).toMatchObject([{ call: { seat: 'claude' } }]);
  });

  test('that only take back a file of a waiting agent are offered too', () => {
    const room = handedOver().edit();
    room.uncommitted = { files: 0, paths: [] };
    expect(question(room.command('diff').work()).text).toContain('check passed on version e0');
  });

  test('that fail while an agent waits are offered as failing, and the agent still waits', () => {
    const room = handedOver().edit();
    room.passes = false;
    room.command('diff').work();
    expect(room.events.flatMap(({ note }) => note ?? [])).toContainEqual({
      text: expect.stringContaining('no agent is asked to mend it'),
      code: '1 failed',
    });
    expect(question(room).text).toContain('check FAILED on version e0');
    expect([waitOf(room.state).seat, room.state.turns, checks(room)]).toEqual(['claude', [], 1]);
  });

  test.for([
    ['Approve', 'check passed on version e0'],
    ['Deny', 'not checked'],
  ])('keep an agent waiting through the question about their check, and %s', ([label, outcome]) => {
    const room = handedOver({ sandboxed: false }).edit().command('diff').work();
    expect(waitOf(room.state).seat).toBe('claude');
    expect(question(room.press(label)).text).toContain(outcome);
    expect([room.state.floor.hold.kind, room.state.floor.queue]).toEqual(['wait', []]);
  });

  test('are checked and offered while a failed turn waits for Retry, unless the check needs an approval', () => {
    const failed = (room) => room.say('claude: go on').fail('auth').work().edit().command('diff').work();
    const room = failed(offered());
    expect(question(room).text).toContain('check passed on version e0');
    expect(room.state.floor.hold.kind).toBe('failed');

    const unsandboxed = failed(offered({ sandboxed: false }).press('Approve'));
    expect(unsandboxed.events.findLast(({ note }) => note).note.text).toContain('when the room goes on');
    expect(question(unsandboxed.press('Skip')).text).toContain('wants to run the check');
  });

  test('that never stop are offered after one check', () => {
    const room = offered().edit();
    room.keepsChanging = true;
    room.command('diff').work();
    expect(checks(room)).toBe(2);
    expect(question(room).text).toContain('files changed since');
  });

  test("are named in the pull request, apart from the agent's credit", () => {
    const room = withEdits(new PullRequestRoom()).job().edit().command('diff').work();
    expect(room.question.text).toContain('The check passed.');
    expect(room.question.code).toContain('in Roomful. Edited outside Roomful: notes.md.');
  });

  test('are found by a resume that had nothing to offer when the room ended', () => {
    const room = withEdits(new TestWorkspaceRoom({ seats: ['claude'], sandboxed: true }));
    room.say('claude: look').answerWith('Fine.').command('end').work();
    room.edit().command('resume').work();
    expect(question(room).code).toBe('Update a.ts\n\nApproved-by: (whoever approves)');
  });

  test('are not looked for while a turn may write, nor in place, and a lost checkpoint is not taken for one', () => {
    const request = ({ state }) => ownEditsRequest(state, { scanned: true });
    const room = offered().say('claude: go on');
    expect(request(room)).toBeUndefined();
    expect(request(room.reply('Done.'))).toBeUndefined();
    expect(ownEditsRequest(room.failTask().state, { scanned: false, forCheck: true })).toEqual({
      scanned: false,
      adopt: true,
    });
    const { state } = offered();
    expect(request({ state })).toEqual({ scanned: true, adopt: false });
    expect(
      request({ state: { ...state, work: { ...state.work, checkout: { folder: '/shop', git: true } } } }),
    ).toBeUndefined();
  });
});
