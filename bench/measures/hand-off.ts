import { setTimeout as delay } from 'node:timers/promises';
import { test } from 'vitest';
import { makeRepository } from '../../test/support/repository.ts';
import { gapsOf, startAgents } from '../support/agents.ts';
import { startBot } from '../support/bot.ts';
import { figure, median, percentile } from '../support/figures.ts';
import { QUESTION } from '../support/rooms.ts';

/** Slow enough for Slack's pace, so that each reply is being posted while the hand-off happens. */
const TURN_MS = 1200;

test('hand-off in a plain folder', async (t) => {
  const gaps = await handOffs(t, { rooms: 16, rounds: 9 });
  figure(t, `Median of ${gaps.length}`, median(gaps), 'ms', { atMost: 10 });
  figure(t, '99th percentile', percentile(gaps, 99), 'ms', { atMost: 50 });
});

test('hand-off in a git worktree, with checkpoints', async (t) => {
  const gaps = await handOffs(t, {
    rooms: 4,
    rounds: 6,
    workspaces: { shop: { path: makeRepository().path, worktree: true } },
  });
  figure(t, `Median of ${gaps.length}`, median(gaps), 'ms');
  figure(t, 'Slowest', Math.max(...gaps), 'ms');
});

/** The times from one agent's last byte to the other's prompt, in Slack rooms that run side by side. */
async function handOffs(t, { rooms, rounds, ...config }: { rooms: number; rounds: number; workspaces?: object }) {
  const agents = await startAgents(t, {
    ada: { next: 'bob', ms: TURN_MS, pieces: 10 },
    bob: { next: 'ada', ms: TURN_MS, pieces: 10, turns: rounds - 1 },
  });
  const limits = { turns: rooms, processes: 2 * rooms };
  const bot = await startBot(t, { config: { agents: agents.config, room: { max_turns: 100 }, limits, ...config } });
  for (let room = 0; room < rooms; room++) {
    bot.say(bot.chat.addChannel(), `${bot.chat.mention()} ${QUESTION}`);
    await delay(TURN_MS / rooms);
  }
  await agents.finished(rooms * rounds * 2);
  return gapsOf(agents.turns);
}
