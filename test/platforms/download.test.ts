import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect } from 'vitest';
import { until } from '../support/wait.ts';
import { connected } from './discord/harness.ts';
import { test } from './slack/harness.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

/** Reads a file that has waited through a garbage collection, as it may while a room's folder is made. */
async function readLate(chat, { platform, got, dana, main }, signal: AbortSignal): Promise<string> {
  chat.say(dana, main, '', { files: [{ name: 'a.txt', content: 'whole' }] });
  const { attachments } = await until(() => got.messages[0]);
  const body = await platform.download(attachments[0], signal);
  for (let round = 0; round < 2; round++) {
    await setImmediate();
    collectGarbage();
  }
  await setImmediate();
  return text(body);
}

test('a file from Slack is whole if it is read late', async ({ live, signal }) => {
  expect(await readLate(live.slack, live, signal)).toBe('whole');
});

test('a file from Discord is whole if it is read late', async ({ expect, onTestFinished, signal }) => {
  const rig = await connected({ expect, onTestFinished });
  expect(await readLate(rig.discord, rig, signal)).toBe('whole');
});
