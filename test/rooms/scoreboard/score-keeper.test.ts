import { expect, test, vi } from 'vitest';
import { ScoreKeeper } from '../../../src/rooms/scoreboard/score-keeper.ts';
import { applyBatch } from '../../../src/router/evolve.ts';
import { NOTHING_SPENT } from '../../../src/router/model/usage.ts';
import { usageIn } from '../../../src/router/turns/spending.ts';
import { SqliteStore } from '../../../src/store/sqlite.ts';
import { Store } from '../../../src/store/store.ts';
import { dana, place, seat, TestRoom } from '../../router/test-room.ts';
import { pickedAttempt } from '../../support/scores.ts';

const SEATS = [seat('claude'), seat('codex'), seat('second', { agent: 'codex' })];
const usage = (usd) => ({ input: 10, cached: 0, output: 5, usd });
const race = (first, seats = SEATS) => ({
  type: 'race',
  race: {
    step: 0,
    stage: { kind: 'running' },
    spentBefore: NOTHING_SPENT,
    attempts: seats.map(({ name, agent }, n) => ({ n: first + n, seat: name, agent, stage: { kind: 'preparing' } })),
  },
});
const begin = (n, seat, attempt) => [
  { type: 'turn-began', turn: { n, call: { seat, asker: dana, place, attempt }, access: 'auto', startedAt: 0 } },
  { type: 'turn-dispatched', turn: n, upTo: 0, briefed: [] },
];
const end = (turn, seat, usage, outcome = 'finished') => ({ type: 'turn-ended', turn, seat, outcome, ms: 1, usage });
const finish = (n, result) => ({ type: 'attempt', n, change: { stage: { kind: 'finished', result } } });
const stage = (stage) => ({ type: 'race-changed', change: { stage } });
const pick = (attempt) => stage({ kind: 'picked', attempt, by: dana });

/** A room whose batches are scored as the decision loop does it. */
function scoredRoom() {
  const sqlite = new SqliteStore(':memory:');
  let { state } = new TestRoom({ seats: SEATS, workspace: 'shop' });
  let keeper;
  const room = {
    sqlite,
    restart: () => void (keeper = new ScoreKeeper(new Store(sqlite).scoreboard)),
    /** Scores a batch that the room then fails to store. */
    async lose(events) {
      const batch = { at: 1, events };
      const after = applyBatch(state, batch);
      await keeper.record(state, batch, after, usageIn(state, batch));
      return after;
    },
    async play(...batches) {
      for (const events of batches) state = await room.lose(events);
    },
    swap: (name, agent) => ({
      type: 'configured',
      settings: state.settings,
      seats: state.seats.map((each) => (each.name === name ? { ...each, agent } : each)),
    }),
    lines: () => linesOf(sqlite),
  };
  room.restart();
  return room;
}

/** Each agent's figures, without those that are zero. */
async function linesOf(sqlite) {
  const { agents } = await new Store(sqlite).scoreboard.read('shop');
  const figures = (line) => Object.fromEntries(Object.entries(line).filter(([, value]) => value !== 0));
  return Object.fromEntries(agents.map(({ agent, ...line }) => [agent, figures(line)]));
}

const WHOLE_RACE = [
  [race(1)],
  [...begin(1, 'claude', 1), ...begin(2, 'codex', 2), ...begin(3, 'second', 3)],
  [{ type: 'used', turn: 1, seat: 'claude', usage: usage(0.5) }],
  [end(1, 'claude', usage(1)), end(2, 'codex', usage(2)), end(3, 'second', usage(4))],
  [finish(1, 'passed'), finish(2, 'passed'), ...begin(4, 'second', 3)],
  [end(4, 'second', usage(8)), finish(3, 'own-tests'), ...begin(5, 'claude')],
  [end(5, 'claude', usage(100)), pick(1)],
  [pick(2), ...begin(6, 'codex')],
  [end(6, 'codex', usage(100))],
];
const AFTER_RACE = {
  claude: { attempts: 1, passed: 1, usd: 1 },
  codex: { attempts: 2, passed: 1, failed: 1, picked: 1, usd: 14 },
};

test('seats add up, only the latest pick counts, and neither the judge nor later turns cost anything', async () => {
  const room = scoredRoom();
  await room.play(...WHOLE_RACE);
  expect(await room.lines()).toEqual(AFTER_RACE);
});

test('a kill between the two writes of any batch changes no figure', async () => {
  const room = scoredRoom();
  for (const events of WHOLE_RACE) {
    await room.lose(events);
    room.restart();
    await room.play([], events);
    room.restart();
  }
  expect(await room.lines()).toEqual(AFTER_RACE);
});

test.for([true, false])('a pick that the room never stored is taken back (restart: %s)', async (restarts) => {
  const room = scoredRoom();
  await room.play(...WHOLE_RACE);
  await room.lose([pick(1)]);
  expect((await room.lines()).claude.picked).toBe(1);
  if (restarts) room.restart();
  await room.play([]);
  expect(await room.lines()).toEqual(AFTER_RACE);
});

test('a later race adds to the earlier one, which counts as it last stood', async () => {
  const room = scoredRoom();
  await room.play(...WHOLE_RACE, [stage({ kind: 'rejected', by: dana }), race(4)]);
  await room.play([...begin(7, 'claude', 4), ...begin(8, 'codex', 5)], [end(7, 'claude'), end(8, 'codex', usage())]);
  await room.play([finish(4, 'unchecked'), finish(5, 'unchanged'), pick(4), { type: 'race' }]);
  expect(await room.lines()).toEqual({
    claude: { attempts: 2, passed: 1, unchecked: 1, picked: 1, usd: 1, unreported: 1 },
    codex: { attempts: 3, passed: 1, failed: 1, unchanged: 1, usd: 14, unpriced: 1 },
  });
});

test('a stopped attempt counts only if it had a turn, with its late usage, and Retry finishes the same one', async () => {
  const room = scoredRoom();
  const halt = (n, at) => ({ type: 'attempt', n, change: { stage: { kind: 'halted', at, why: 'stopped' } } });
  await room.play([race(1), ...begin(1, 'claude', 1)], [end(1, 'claude', usage(1), 'stopped'), halt(1, 'working')]);
  await room.play([halt(2, 'preparing')], [{ type: 'used', turn: 1, seat: 'claude', usage: usage(2) }]);
  expect(await room.lines()).toEqual({ claude: { attempts: 1, unfinished: 1, usd: 2, cutOff: 1 } });
  await room.play(begin(2, 'claude', 1), [end(2, 'claude', usage(4)), finish(1, 'passed')]);
  expect(await room.lines()).toEqual({ claude: { attempts: 1, passed: 1, usd: 6, cutOff: 1 } });
});

test('a fallback gets the result, and each agent its own cost', async () => {
  const room = scoredRoom();
  await room.play([race(1), ...begin(1, 'claude', 1)]);
  await room.play([end(1, 'claude', usage(1), 'failed'), room.swap('claude', 'gemini'), ...begin(2, 'claude', 1)]);
  await room.play([end(2, 'claude', usage(2))], [finish(1, 'passed'), pick(1)]);
  expect(await room.lines()).toEqual({
    claude: { attempts: 1, unfinished: 1, usd: 1 },
    gemini: { attempts: 1, passed: 1, picked: 1, usd: 2 },
  });
});

test('a decision that changes no race leaves the store alone', async () => {
  const room = scoredRoom();
  const calls = ['get', 'getMany', 'set'].map((method) => vi.spyOn(room.sqlite, method));
  const countCalls = () => calls.reduce((all, { mock }) => all + mock.calls.length, 0);
  await room.play(begin(90, 'claude'), [end(90, 'claude', usage(1))]);
  expect(countCalls()).toBe(0);
  await room.play(...WHOLE_RACE);
  const afterRace = countCalls();
  await room.play(begin(91, 'claude'), [end(91, 'claude', usage(1))]);
  expect(countCalls()).toBe(afterRace);
});

test('rooms fill pages, and a damaged page loses only its own rooms, says so, and stops no race', async () => {
  const sqlite = new SqliteStore(':memory:');
  const add = ({ scoreboard }, room) => scoreboard.update('shop', `r${room}`, () => [pickedAttempt('claude')]);
  const first = new Store(sqlite);
  const writes = vi.spyOn(sqlite, 'set');
  await Promise.all(Array.from({ length: 140 }, (_, room) => add(first, room)));
  const keys = [...new Set(writes.mock.calls.map(([key]) => key))];
  expect(keys).toHaveLength(18);
  await add(new Store(sqlite), 3);
  expect((await linesOf(sqlite)).claude.attempts).toBe(140);

  await sqlite.set(keys[0], '{');
  await sqlite.set(keys[17], '{"value":[{"room":"r139","attempts":[{"n":1}]}]}');
  await add(first, 3);
  await add(new Store(sqlite), 139);
  expect(await first.scoreboard.read('shop')).toMatchObject({ damaged: true, agents: [{ attempts: 130 }] });
  expect(await first.scoreboard.read('other')).toEqual({ damaged: false, agents: [] });
});
