import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { closeSync, fsyncSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { test } from 'vitest';
import { startFakeSlack } from '../../test/support/fake-slack/fake-slack.ts';
import { until } from '../../test/support/wait.ts';
import { startAgents } from '../support/agents.ts';
import { startBaseline, startBot } from '../support/bot.ts';
import { figure, median, now, times } from '../support/figures.ts';

const ROOMS = 12;
const ROUNDS = 13;
/** With this many rooms, each channel stays within Slack's one post a second. */
const GAP_MS = 50;

test('a Slack message to its prompt at a warm agent', async (t) => {
  const agents = await startAgents(t, { ada: { ms: 10 } });
  const bot = await startBot(t, { config: { agents: agents.config } });
  const slack = await startFakeSlack();
  t.onTestFinished(() => slack.close());
  await startBaseline(t, slack);
  const echoes: number[] = [];
  const note = ({ request }) =>
    request.url.endsWith('chat.postMessage') &&
    slack.env.SLACK_API_URL.includes(request.headers.host) &&
    echoes.push(now());
  subscribe('http.server.request.start', note);
  t.onTestFinished(() => void unsubscribe('http.server.request.start', note));

  const channels = times(ROOMS, () => [bot.chat.addChannel(), slack.addChannel()]);
  const [ours, baseline] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [room, plain] of channels) {
      const count = agents.turns.length + 1;
      let sent = now();
      bot.say(room, `${bot.chat.mention()} And what about case ${count}?`);
      ours.push((await agents.finished(count)).began - sent);
      await delay(GAP_MS);
      sent = now();
      slack.say(slack.people.dana, plain, `And what about case ${count}?`);
      await delay(GAP_MS);
      baseline.push((await until(() => echoes[count - 1])) - sent);
    }
  }
  // The first round opens the rooms and starts the agents.
  const [echo, prompt] = [baseline, ours].map((samples) => median(samples.slice(ROOMS)));
  figure(t, 'One synced write on this disk, median', syncTime(bot.machine.home), 'ms');
  figure(t, "The baseline's echo, median", echo, 'ms');
  figure(t, 'Message to prompt, median', prompt, 'ms', { atMost: echo + 10 });
});

function syncTime(folder: string) {
  const file = openSync(join(folder, 'synced'), 'w');
  const samples = times(100, () => {
    const began = now();
    writeSync(file, Buffer.alloc(4096));
    fsyncSync(file);
    return now() - began;
  });
  closeSync(file);
  return median(samples);
}
