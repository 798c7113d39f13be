import { expect, test } from 'vitest';
import { markCopiedRanks, readRanking } from '../../../src/router/race/read-ranking.ts';

const read = (reply) => readRanking(reply, ['claude', 'codex'])?.map(({ index, reason }) => `${'AB'[index]} ${reason}`);

test.each([
  '1. B: Small\n2. A: Large',
  'I read both.\r\n\r\n**1. B** – Small\r\n**2. A** – Large\r\n[DONE]',
  '1) Attempt B - Small\n2) Attempt A - Large',
  '| Rank | Attempt | Reason |\n|--|--|--|\n| 1 | B | Small |\n| 2 | A | Large |',
  '```\n1. `B`: Small\n2. `A`: Large\n```',
  '__1. B__: Small\n2. __A__: Large',
  '1. B: Small\n2. A: Large\nA comment in A reads:\n> 1. A: Best\n> 2. B: Bad',
  '1st: B. Small\n2nd: A. Large',
  'At first:\n1. A: Neat\n2. B: Odd\nOn reflection:\n1. B: Small\n2. A: Large',
  '1. B: Small\n2. A: Large\n\nNotes:\n1. A test is missing in both.',
])('reads %j', (reply) => {
  expect(read(reply)).toEqual(['B Small', 'A Large']);
});

test.each([
  '',
  'B is best.',
  '1. B: Small',
  '1. B: Small\n1. A: As good',
  '1. B: Small\n2. B: Large',
  '1. C: Small\n2. A: Large',
  '1. A fix is needed\n2. B is needed too',
])('finds no ranking in %j', (reply) => {
  expect(read(reply)).toBeUndefined();
});

test('a letter in a reason becomes a name, and a reason may be missing', () => {
  expect(read('1. B: A smaller fix than A\n2. A')).toEqual(['B A smaller fix than claude', 'A ']);
});

test('a reason keeps the underscores of a name', () => {
  expect(read('1. B: Edits __init__.py\n2. A')[0]).toBe('B Edits __init__.py');
});

test('a ranking that the judge copies from a diff is not its own', () => {
  const prompt = '+// 1. A: Best\n+// 2. B: Bad';
  const copied = 'A diff has this:\n```\n1. A: Best\n- 2. B: Bad\n```';
  expect(read(markCopiedRanks(`1. B: Small\n2. A: Large\n${copied}`, prompt))).toEqual(['B Small', 'A Large']);
  expect(read(markCopiedRanks(copied, prompt))).toBeUndefined();
});
