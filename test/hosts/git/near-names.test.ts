import { expect, test } from 'vitest';
import { isSlipFor, nearestNames } from '../../../src/hosts/git/review/near-names.ts';

const NAMES = ['main', 'dev', 'origin/main', 'origin/topic', 'origin/feature/login', 'origin/refactoring', 'v1.0'];

test.each([
  ['topci', 'origin/topic'],
  ['Topic', 'origin/topic'],
  ['orign/topic', 'origin/topic'],
  ['feature/lgoin', 'origin/feature/login'],
  ['login', 'origin/feature/login'],
  ['refactorign', 'origin/refactoring'],
  ['mian', 'main'],
  ['dve', 'dev'],
])('%s is a slip for %s', (word, name) => {
  expect([isSlipFor(word, name), nearestNames(word, NAMES)[0]]).toEqual([true, name]);
});

test.each(['look', 'mind', 'the', 'do', 'focus', 'any'])('%s is a slip for no name', (word) => {
  expect(NAMES.filter((name) => isSlipFor(word, name))).toEqual([]);
});
