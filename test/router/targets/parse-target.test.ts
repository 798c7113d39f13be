import { expect, test } from 'vitest';
import { parseTarget, splitRange } from '../../../src/router/targets/parse-target.ts';

const URL = 'https://git.example.com/acme/shop/pull/42';

test.each([
  ['', 'HEAD'],
  ['topic', 'topic'],
  ['topic.', 'topic'],
  ['`topic` look at the locking', 'topic'],
  ['"topic", and the locking', 'topic'],
  ['“topic”: locking', 'topic'],
  ['*origin/topic* please', 'origin/topic'],
  ['_topic_', 'topic'],
  ['feature/lgoin look at locking', 'feature/lgoin'],
  ['fix-login, the locking', 'fix-login'],
  ['main..topic: locking', 'main..topic'],
  ['main…topic', 'main...topic'],
  ['main.. locking', 'main..'],
  ['HEAD~2, please', 'HEAD~2'],
  ['v1.2 locking', 'v1.2'],
  ['--output=x now', '--output=x'],
  ['branch topic', 'topic'],
  ['commit abc1234 and its tests', 'abc1234'],
  ['src/lock.ts:12 looks wrong', 'src/lock.ts:12'],
  ['#42abc', '#42abc'],
])('%j opens with the name %j', (target, name) => {
  expect(parseTarget(target)).toEqual({ kind: 'name', name, mayBeProse: false });
});

test.each([
  ['look at the locking', 'look'],
  ['Locking, above all', 'Locking'],
  ['"look at the locking"', 'look'],
  ["what's wrong here?", "what's"],
  ['prüfe die Sperre', 'prüfe'],
  ['# The brief\nLocking.', '#'],
  ['branch coverage is low', 'branch'],
  ['look at the fix for #42', 'look'],
])('%j may be prose', (target, name) => {
  expect(parseTarget(target)).toEqual({ kind: 'name', name, mayBeProse: true });
});

test.each(['#42', '#42: locking', '`#42`.', 'PR 42', 'pr #42 locking', 'pull request #42'])(
  '%j is a pull request',
  (target) => {
    expect(parseTarget(target)).toEqual({ kind: 'pull', number: 42 });
  },
);

test.each([URL, `${URL}/files#diff-1 locking`, `<${URL}>`, `<${URL}|#42>`, `#42 (${URL})`, `[Fix it](${URL}), please`])(
  "%j is a pull request's address",
  (target) => {
    expect(parseTarget(target)).toEqual({ kind: 'pull', number: 42, url: URL });
  },
);

test.each([
  ['a..b', { from: 'a', to: 'b' }],
  ['v1.0...v1.1', { from: 'v1.0', to: 'v1.1' }],
  ['a..', { from: 'a', to: 'HEAD' }],
  ['..b', { from: 'HEAD', to: 'b' }],
  ['v1.0', { to: 'v1.0' }],
])('%j has the ends %j', (name, ends) => {
  expect(splitRange(name)).toEqual(ends);
});
