import { describe, expect, test } from 'vitest';
import { isBranchName, isRemoteRef, startPointOf } from '../../../src/router/branches/start-point.ts';
import { TestWorkspaceRoom } from '../test-workspace-room.ts';

const pull = {
  number: 7,
  url: 'https://forge.test/7',
  state: 'open',
  base: 'main',
  branch: 'topic',
  fork: false,
  role: 'author',
};
const onPull = { pull, start: { kind: 'branch', branch: 'topic', base: 'main' } };
const newRoom = (options = {}) =>
  new TestWorkspaceRoom({ remote: 'origin', check: undefined, mode: 'directed', ...options });
const move = (room) =>
  room
    .input({ type: 'away', away: true })
    .input({ type: 'message', message: room.message('more') })
    .click('Move');

test('a name that git could read as an option, a refspec or a revision is no branch', () => {
  const bad = [
    '-x',
    '+a',
    'a:b',
    'a*',
    'a b',
    'a..b',
    'a@{1}',
    'a^',
    'a~1',
    'HEAD',
    'a/',
    '.a',
    'a.lock',
    'a\nb',
    'a\u202e',
    '',
  ];
  expect(bad.filter(isBranchName)).toEqual([]);
  expect(['fix/a-b_1.2', 'größe', 'a#1'].filter((name) => !isBranchName(name))).toEqual([]);
  expect(['refs/pull/7/head', 'refs/pull/7/merge', 'refs/heads/-x', 'main'].filter(isRemoteRef)).toEqual([
    'refs/pull/7/head',
  ]);
});

test.each([
  [{ base: 'main' }, 'workspace shop, from main'],
  [{ forge: true }, 'workspace shop, from the default branch'],
  [{ choices: onPull }, 'workspace shop, on topic'],
])('the card says where a room with %j starts', (options, words) => {
  expect(newRoom(options).card).toContain(words);
});

describe('a move to another worker', () => {
  test('keeps the pull request, starts from its branch, and says that nothing is left behind', () => {
    const room = move(newRoom({ clustered: true, choices: onPull }).say('go').answerWith('[DONE]'));
    expect(room.state.work.pull).toMatchObject(pull);
    expect(startPointOf(room.state)).toEqual({ ...onPull.start, round: 2 });
    expect(room.last).toContain('goes on from what was pushed to topic. No change is left behind.');
  });

  test('says where the changes that were not pushed stay', () => {
    const room = move(newRoom({ clustered: true, choices: onPull }).say('go').change('[DONE]'));
    expect(room.last).toContain('The changes since then stay on w1, in `/shop`.');
  });

  test("keeps a fork's code untrusted", () => {
    const start = { kind: 'commit', commit: 'c0ffee', fork: true, untrusted: true };
    const room = move(
      newRoom({ clustered: true, choices: { pull: { ...pull, fork: true }, start } })
        .say('go')
        .answerWith('[DONE]'),
    );
    expect(startPointOf(room.state)).toMatchObject(start);
  });
});

test.each([
  ['merged', { kind: 'base', base: 'main', branch: 'roomful/r1-2', round: 2 }],
  ['closed', onPull.start],
])('a room that is resumed after its pull request was %s starts from %j', (state, start) => {
  const room = newRoom({ choices: { ...onPull, pull: { ...pull, state } } })
    .command('end')
    .work()
    .command('resume');
  expect(startPointOf(room.state)).toEqual(start);
  expect(room.state.work.pull?.state).toBe(state === 'merged' ? undefined : state);
});
