import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { download } from '../../../src/rooms/inbound/download.ts';
import { TestClock } from '../../support/clock.ts';

const MEGABYTE = Buffer.alloc(1024 * 1024);

/** Fetches a file that is said to have `bytes`, from a platform that sends `megabytes`. */
async function fetchFile(bytes: number, megabytes: number) {
  let sent = 0;
  async function* body() {
    while (sent++ < megabytes) yield MEGABYTE;
  }
  const clock = new TestClock();
  const line = {
    platform: { download: async () => body() },
    services: { clock },
    closing: new AbortController().signal,
  };
  const outcome = await download(line, { name: 'a', url: '', bytes }, buffer).then(
    ({ length }) => length,
    ({ message }) => message,
  );
  return { outcome, sent, timers: clock.pending };
}

test('a file of exactly the limit is fetched', async () => {
  expect(await fetchFile(25 * MEGABYTE.length, 25)).toMatchObject({ outcome: 25 * MEGABYTE.length, timers: 0 });
});

test('a larger one is not asked for, and one that was said to be small is cut off at the limit', async () => {
  const outcome = 'is larger than the limit of 25 MB.';
  expect(await fetchFile(25 * MEGABYTE.length + 1, 26)).toEqual({ outcome, sent: 0, timers: 0 });
  expect(await fetchFile(10, Infinity)).toEqual({ outcome, sent: 26, timers: 0 });
});
