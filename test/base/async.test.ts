import pDefer from 'p-defer';
import { expect, test } from 'vitest';
import { BackgroundWork, backoff } from '../../src/base/async.ts';

test('idle waits for work that other work has started, and a failure is reported instead of thrown', async () => {
  const errors = [];
  const background = new BackgroundWork((error) => errors.push(error));
  const first = pDefer();
  const failLater = () => new Promise((_, reject) => setTimeout(reject, 5, 'it broke'));
  background.add(first.promise.then(() => background.add(failLater())));
  const idle = background.idle();
  first.resolve();
  await idle;
  expect(errors).toEqual(['it broke']);
});

test('a backoff doubles up to its limit', () => {
  expect([0, 1, 2, 3, 2000].map((retries) => backoff(retries, 100, 500))).toEqual([100, 200, 400, 500, 500]);
});
