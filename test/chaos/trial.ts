import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { transcripts } from '../store/database.ts';
import { until } from '../support/wait.ts';
import { killRepeatedly, PATIENCE_MS } from './kills.ts';
import * as promises from './promises.ts';
import { activeRooms, answerAll, openQuestion, raiseQuestions } from './questions.ts';
import { SABOTAGE } from './sabotage.js';
import { Script } from './script.ts';
import { AGENTS, type Stage, setStage } from './stage.ts';

const { seed, kills, break: guard } = JSON.parse(process.env.CHAOS);

test(`${kills} kills with seed ${seed}${guard ? `, without the guard "${guard}"` : ''}`, async (t) => {
  console.log(`Seed ${seed}`);
  const stage = await setStage(guard);
  const script = new Script(stage, seed);
  const { home } = stage.machine;
  for (const chat of stage.chats) t.onTestFinished(() => chat.close());
  t.onTestFailed(() => keepEvidence(stage, script));

  // The bot catches up only in channels where it has been used, so each gets its first message in peace.
  const began = Date.now();
  const first = stage.start();
  t.onTestFinished(() => void first.child.kill('SIGKILL'));
  await until(first.ready, PATIENCE_MS);
  const startMs = Date.now() - began;
  script.feedAgents();
  for (const venue of script.venues) script.speak(venue);
  await until(async () => (await transcripts(home)).length >= script.venues.length);
  first.child.kill('SIGTERM');
  await first.exited;

  const bot = await killRepeatedly(stage, script, seed, kills, startMs);

  script.inviteBack();
  const last = stage.start();
  t.onTestFinished(() => void last.child.kill('SIGKILL'));
  await until(last.ready, PATIENCE_MS);
  const questions: string[] = [];
  let atRest = await comesToRest(stage, script, questions);
  // Without another guard, a message that is delivered twice would take the place of the question that it raised.
  if (atRest && (!guard || SABOTAGE[guard].breaks === 'questions')) {
    await raiseQuestions(stage, script);
    atRest = await comesToRest(stage, script, questions);
  }
  if (!atRest) bot.push('The rooms did not come to rest');
  const rooms = (await transcripts(home)).reverse();
  const findings = {
    messages: promises.messages(script, rooms),
    replies: promises.replies(script, rooms),
    reruns: promises.reruns(stage, script, rooms),
    processes: [],
    questions,
    bot,
  };
  last.child.kill('SIGTERM');
  if ((await last.exited) !== 0) bot.push(`The last start exited with ${last.end}`);
  await until(() => promises.leftovers(stage).length === 0, 5000).catch(() => {});
  findings.processes = promises.leftovers(stage).map((pid) => `Process ${pid} was left behind`);
  const errors = stage.log().match(/^.*"level":(?:50|60).*$/gm) ?? [];
  bot.push(...new Set(errors.map((line) => line.replace(/"time":\d+,/, ''))));
  // Every start reads history, and starts come faster here than Slack allows for that.
  const broken = stage.chats.flatMap(({ violations }) => violations);
  bot.push(...broken.filter((text) => !/^conversations\.(?:history|replies) went over its rate limit/.test(text)));

  const turns = rooms.flatMap((room) => room.turns);
  for (const { outcome, error } of turns) script.count(`turns ${error?.kind ?? outcome}`);
  // A planned fault may wait for a call that never comes, so these are the ones that the bot met.
  for (const [, outcome] of stage.log().matchAll(/"outcome":"(\w+)","msg":"Sending failed/g))
    script.count(`failed sends ${outcome}`);
  const tally = Object.entries({ ...script.tally, rooms: rooms.length }).sort(([a], [b]) => a.localeCompare(b));
  console.log(tally.map(([what, count]) => `${String(count).padStart(6)} ${what}`).join('\n'));

  expect(script.tally['turns finished']).toBeGreaterThan(0);
  if (!guard)
    return expect(findings).toEqual({ messages: [], replies: [], reruns: [], processes: [], questions: [], bot: [] });
  const noticed = findings[SABOTAGE[guard].breaks];
  expect(noticed, 'The harness did not notice the missing guard').not.toEqual([]);
  console.log(`Noticed, as it should be, in ${noticed.length} findings such as: ${noticed[0]}`);
});

/** Waits until every message is in and no room runs, owes or asks anything. A question that cannot be answered ends the wait. */
async function comesToRest(stage: Stage, script: Script, unanswered: string[]) {
  const { home } = stage.machine;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(500)) {
    script.feedAgents();
    const missing = promises.messages(script, await transcripts(home)).some((text) => text.includes(' 0 times'));
    const rooms = await activeRooms(stage);
    const busy = rooms.some(
      (room) => room.turns.length + room.outbox.length + room.tasks.length > 0 || openQuestion(room),
    );
    if (!missing && !busy) return true;
    unanswered.push(...(await answerAll(stage, script)));
    if (unanswered.length > 0) return false;
  }
  return false;
}

/** Timing differs from run to run, so the seed alone may not bring a failure back. */
function keepEvidence({ machine, clis, log }: Stage, { venues }: Script) {
  const folder = mkdtempSync(join(tmpdir(), 'roomful-chaos-'));
  const save = (name: string, value: unknown) => writeFileSync(join(folder, name), JSON.stringify(value, null, 1));
  cpSync(machine.home, join(folder, 'home'), { recursive: true, filter: (path) => !path.endsWith('.sock') });
  writeFileSync(join(folder, 'bot.log'), log());
  for (const { chat, channel } of venues) save(`${channel}.json`, chat.messages(channel));
  for (const name of Object.keys(AGENTS)) save(`${name}.json`, clis.prompts(name));
  console.log(`The home folder, the log, the channels and the prompts are kept in ${folder}`);
}
