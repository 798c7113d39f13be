import { describe, expect, test } from 'vitest';
import { lee } from '../test-room.ts';
import { FollowedRoom, failed } from './followed-room.ts';

const changeByLee = (room) => room.say('codex try it', { author: lee }).change();
const move = (room) => room.input({ type: 'away', away: true }).say('claude hello').press('Move').answerWith('Hi.');
const shown = (room) => room.state.questions.at(-1).view.code;

function stopChangeByLee(room) {
  room.say('codex try it', { author: lee }).version = 'b01';
  return room.command('stop').work();
}

function goBack(room, direction, version) {
  room.version = version;
  return room.command(direction).work();
}

function nextFix(room) {
  const [{ call }] = room.poll({ runs: [failed('run-2')] }).state.turns;
  return `${call.seat} for ${call.asker.name}`;
}

describe('a fix is charged and credited to whoever asked for the last change that stands', () => {
  const changed = () => changeByLee(new FollowedRoom());
  const undone = () => goBack(changed(), 'undo', 'a01');
  function openedAfterQuestion() {
    const room = new FollowedRoom({ opens: false }).say('codex why?', { author: lee }).answerWith('So.');
    return room.press('Open pull request');
  }

  test.each([
    ["a second person's change", () => changed().press('Push'), 'codex', 'Lee Park'],
    ['a change that was undone', undone, 'claude', 'Dana'],
    ['a change that was redone', () => goBack(undone(), 'redo', 'a02').press('Push'), 'codex', 'Lee Park'],
    ['a question before the pull request', openedAfterQuestion, 'claude', 'Dana'],
  ])('after %s', (_, setUp, agent, name) => {
    const room = setUp().poll({ runs: [failed()] });
    expect(room.state.turns).toMatchObject([{ call: { seat: agent, asker: { name } } }]);
    expect(room.change().pings.at(-1)).toBe(name);
    expect(shown(room).match(/Requested-by: .*/g)).toEqual([`Requested-by: ${name}`]);
  });
});

describe('after an undo', () => {
  const undone = () => goBack(stopChangeByLee(new FollowedRoom({ opens: false })), 'undo', 'a01');

  test('the next offer does not ping whoever asked for that turn', () => {
    expect(undone().say('claude more').change().posts.at(-1).ping).toMatchObject([{ name: 'Dana' }]);
  });

  test('a redo brings the ping back', () => {
    const room = goBack(undone(), 'redo', 'b01').say('claude more').change();
    expect(room.posts.at(-1).ping).toMatchObject([{ name: 'Lee Park' }, { name: 'Dana' }]);
  });

  test.each([
    ['claude', undone],
    ['codex', () => goBack(undone(), 'redo', 'b01')],
  ])('conflicts go to %s, whose change is the last that stands', (agent, setUp) => {
    const room = setUp().command('sync').finishTask();
    const came = [{ of: 'base', name: 'main', commit: 'ba5e', commits: 1, subjects: [] }];
    const [conflicts, unmarked] = [['a.ts'], []].map((paths) => ({ files: paths.length, paths }));
    room.finishTask({ synced: { version: 'b02', came, merging: true, conflicts, unmarked } });
    expect(room.speaking).toEqual([agent]);
  });
});

describe('a change that is asked for while a fix waits for Push', () => {
  const mixed = () => changeByLee(new FollowedRoom().poll({ runs: [failed()] }).change());

  test('decides who has the next fix', () => {
    expect(nextFix(mixed().press('Push'))).toBe('codex for Lee Park');
  });

  test('does not once it is undone', () => {
    expect(nextFix(goBack(mixed(), 'undo', 'a02').press('Push'))).toBe('claude for Dana');
  });
});

describe('a room that is resumed after a merge', () => {
  const resume = (room) => room.poll({ state: 'merged' }).command('resume').work();

  test("does not name the merged work's people and agents in its next pull request", () => {
    const room = changeByLee(resume(new FollowedRoom()));
    expect(shown(room)).toContain('Asked for by Lee Park. Written by codex in Roomful.');
  });

  test('does not credit a turn that was undone before the merge', () => {
    const room = goBack(changeByLee(new FollowedRoom()), 'undo', 'a01').wait(3_600_000);
    expect(shown(resume(room).say('claude more').change())).not.toMatch(/Lee Park|codex/);
  });
});

test("a room that stays open through a merge does not name the merged work's people in its next pull request", () => {
  const room = changeByLee(new FollowedRoom()).poll({ state: 'merged' });
  expect(shown(room)).toContain('Asked for by Lee Park. Written by codex in Roomful.');
});

describe('after a move', () => {
  test('a change that stayed on the old worker does not decide who has the next fix', () => {
    const room = move(changeByLee(new FollowedRoom({ clustered: true })));
    expect(nextFix(room)).toBe('claude for Dana');
  });

  test('an undo gives the next fix back to whoever asked for what was pushed', () => {
    const room = move(changeByLee(new FollowedRoom({ clustered: true })).press('Push'));
    goBack(room.say('claude more').change(), 'undo', 'a02');
    expect(nextFix(room)).toBe('codex for Lee Park');
  });

  test('the description names those whose work was pushed', () => {
    const room = new FollowedRoom({ clustered: true, opens: false });
    room.click('Open pull request').finishTask().finishTask().failTask().work();
    expect(shown(changeByLee(move(room)))).toContain('Asked for by Dana, Lee Park. Written by claude, codex');
  });
});

test('an undo does not give the next fix back to someone who may no longer use the room', () => {
  const room = changeByLee(new FollowedRoom().comment('Add a test.').poll({ barred: true }));
  expect(goBack(room, 'undo', 'a01').state.turns).toMatchObject([{ call: { seat: 'claude', asker: lee } }]);
});
