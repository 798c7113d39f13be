import { expect, test } from 'vitest';
import { stopwatch } from '../../src/base/stopwatch.ts';
import { TestClock } from '../support/clock.ts';

test('counts a sleep that timers miss, and is not turned back by a step', () => {
  const clock = new TestClock();
  const elapsed = stopwatch(clock);
  clock.sleep(60_000);
  expect(elapsed()).toBeGreaterThanOrEqual(60_000);
  clock.step(-3_600_000);
  clock.advance(5000);
  expect(elapsed()).toBeGreaterThanOrEqual(5000);
});
