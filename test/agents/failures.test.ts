import { expect, test } from 'vitest';
import { kindOf, withResetTime } from '../../src/agents/failures.ts';

test.for([
  ['Your quota will reset after 2h5m10s.', 'out-of-quota', 7_510_000],
  ['You exceeded your current quota.\nSuggested retry after 7200s.', 'out-of-quota', 7_200_000],
  ['Please try again in 7m12.5s.', 'out-of-quota', 432_500],
  ['Please retry after 86400 seconds.', 'out-of-quota', 86_400_000],
  ['Please try again in 20s.', 'throttled', undefined],
  ['Please try again in 600ms.', 'throttled', undefined],
  ['You have exhausted your daily quota on this model.', 'out-of-quota', undefined],
] as const)('a 429 that says %j is %s', ([message, kind, resetsAt]) => {
  expect(withResetTime({ kind: kindOf(message, 429), message }, 0)).toEqual({ kind, message, resetsAt });
});
