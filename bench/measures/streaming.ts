import { setTimeout as delay } from 'node:timers/promises';
import { test } from 'vitest';
import { startFakeDiscord } from '../../test/support/fake-discord/fake-discord.ts';
import { startFakeSlack } from '../../test/support/fake-slack/fake-slack.ts';
import { until } from '../../test/support/wait.ts';
import { startAgents } from '../support/agents.ts';
import { startBot } from '../support/bot.ts';
import { figure, now, times } from '../support/figures.ts';
import { QUESTION } from '../support/rooms.ts';

const ROOMS = 50;
const ROUNDS = 2;
const TALK = { ms: 5000, pieces: 50 };
const EXPECTED = times(ROUNDS, (round) => [`Reply ${round + 1} of ada`, `Reply ${round + 1} of bob`]).flat();
const FAKES = [
  ['Slack', startFakeSlack],
  ['Discord', () => startFakeDiscord({ rateLimits: true })],
] as const;

test.for(FAKES)('50 rooms streaming at once on %s', async ([, startFake], t) => {
  const agents = await startAgents(t, {
    ada: { ...TALK, next: 'bob' },
    bob: { ...TALK, next: 'ada', turns: ROUNDS - 1 },
  });
  const chat = await startFake();
  const channels = times(ROOMS, () => chat.addChannel());
  const limits = { turns: ROOMS, processes: 2 * ROOMS };
  const { say } = await startBot(t, { chat, config: { agents: agents.config, limits } });
  for (const [index, channel] of channels.entries()) say(channel, `${chat.mention()} ${QUESTION} (room ${index})`);

  const posts = (channel: string) => chat.messages(channel).filter(({ ours }) => ours);
  const replies = (channel: string) =>
    posts(channel).flatMap(({ name, text }) => (name === 'Roomful' ? [] : text.split('.', 1)));
  const isSettled = (channel: string) =>
    posts(channel).some(({ text }) => text.includes('Write to go on')) &&
    !posts(channel).some(({ buttons }) => buttons.includes('Stop'));
  const arrivals = channels.map(() => []);
  await until(async () => {
    for (const [index, channel] of channels.entries()) {
      for (const n of replies(channel).keys()) arrivals[index][n] ??= now();
    }
    await delay(100);
    return arrivals.every(({ length }) => length >= EXPECTED.length) && channels.every(isSettled);
  }, 10 * 60_000);
  const settled = now();

  const waits = arrivals.flatMap((arrived, index) => {
    const { cwd } = agents.turns.find(({ prompt }) => prompt.includes(`(room ${index})`));
    return agents.turns.filter((turn) => turn.cwd === cwd).map(({ ended }, n) => arrived[n] - ended);
  });
  const wrong = channels.filter((channel) => replies(channel).join() !== EXPECTED.join());
  const throttled = chat.violations.filter((violation) => violation.includes('rate limit'));
  figure(t, 'Requests', chat.requests.length, '');
  figure(t, 'Answered with 429', throttled.length, '', { atMost: 0 });
  figure(t, 'Rooms with a reply missing, repeated or out of order', wrong.length, '', { atMost: 0 });
  // A room counts as starved if a reply waits as long as a turn takes.
  figure(t, 'Longest wait of a finished reply', Math.max(...waits) / 1000, 's', { under: TALK.ms / 1000 });
  figure(
    t,
    'Last reply to all cards current and all progress gone',
    (settled - Math.max(...arrivals.flat())) / 1000,
    's',
  );
  t.expect(chat.violations).toEqual(throttled);
});
