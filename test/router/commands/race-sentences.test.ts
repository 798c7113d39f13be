import { expect, test } from 'vitest';
import { findCommand, parseCommand } from '../../../src/router/commands/parser.ts';
import { findStartKeys } from '../../../src/router/commands/start-keys.ts';

function outcomeOf(mention: string) {
  const parsed = findStartKeys(mention) ?? findCommand(mention, true);
  return parsed && 'error' in parsed ? 'refused' : (parsed?.command.name ?? 'sentence');
}

test.each([
  ['run race Invoice totals are off', 'run'],
  ['run race fix the rounding', 'run'],
  ['run race attempts=3 totals are off', 'run'],
  ['run race -- conditions in the cache', 'run'],
  ['/room run race conditions in the cache', 'run'],
  ['attempts=3 fix the rounding', 'start'],
  ['attempts=3 -- is the total right?', 'start'],
  ['run race conditions in the cache are flaky', 'sentence'],
  ['Run Race Detector on the cache', 'sentence'],
  ['race condition in the cache', 'sentence'],
  ['run race tests again', 'refused'],
  ['attempts=3 is ignored by the client', 'refused'],
  ['Attempts=3 throws a TypeError', 'refused'],
  ['attempts=3 wird ignoriert', 'refused'],
  ['attempts=3 が無視される', 'refused'],
  ['attempts=3 Überarbeite die Rundung', 'start'],
  ['attempts=3 workspace=shop totals are off', 'start'],
  ['run race 修复舍入', 'run'],
  ['run race *conditions*/deadlocks past me', 'sentence'],
  ['run race 3 times', 'refused'],
  ['run race build again', 'refused'],
  ['run race über Nacht', 'refused'],
])('the mention "%s": %s', (mention, expected) => {
  expect(outcomeOf(mention)).toBe(expected);
});

test.each(['0', '9', 'two', '2.5', ''])('attempts=%s is refused', (value) => {
  expect(parseCommand(`start attempts=${value} go`).error).toContain('a whole number from 1 to 8');
});
