import { expect, test } from 'vitest';
import { MINUTE, seat, Table } from './table.ts';

function ask(length: number) {
  const table = new Table({ topic: 'go' });
  const request = { kind: 'command', action: 'run a command', detail: 'x'.repeat(length) };
  return table.input({ type: 'permission', turn: table.state.turns[0].n, id: '1', request });
}

test('a request too long to show is denied at once, the room and the agent learn why, and the turn goes on', () => {
  expect(ask(200_000).posts.at(-1).code).toHaveLength(200_000);
  const table = ask(200_001);
  expect(table.posts.at(-1).text).toMatch(/^claude asked to run a command · Denied.* 200,000 characters/);
  const reason = expect.stringContaining('smaller parts');
  expect(table.batches.at(-1).events.at(-1)).toMatchObject({ type: 'answered', allow: false, reason });
  expect([table.state.requests.length, table.state.turns.length]).toEqual([0, 1]);
});

const command = (detail: string, more = {}) => ({ kind: 'command', action: 'run a command', detail, ...more });
const host = (detail: string) => ({ kind: 'host', action: `reach ${detail}`, detail });
const answers = (table) =>
  table.events.filter(({ type }) => type === 'answered').map(({ id, allow }) => `${id} ${allow}`);

test("a request shows the agent's reason as text, and only a turn's first pings", () => {
  const table = new Table({ topic: 'go' }).request(command('npm test', { reason: 'See `why` it fails' }));
  expect(table.posts.at(-1).text).toContain("claude wants to run a command. Its reason: “See 'why' it fails”");
  table.click('Approve').request(command('npm ci'), 'p2');
  expect(table.posts.flatMap(({ ping = [] }) => ping)).toHaveLength(1);
  table.click('Approve').reply('ok').request(command('ls'));
  expect(table.posts.flatMap(({ ping = [] }) => ping)).toHaveLength(2);
});

test('Allow for this turn answers its open and later requests, but no host and no other turn', () => {
  const table = new Table({ topic: 'go', seats: ['claude'] }).request(command('a'), 'a').request(command('b'), 'b');
  table.click('Allow for this turn').request(command('c'), 'c').request(host('new.test'), 'd');
  expect(answers(table)).toEqual(['a true', 'b true', 'c true']);
  table.reply('ok').say('again').request(command('a'), 'e');
  expect(table.state.requests.map(({ id }) => id)).toEqual(['e']);
});

test("a panel's turns share one question about a host, whose answer outlasts a change of seats but not the room", () => {
  const table = new Table({ topic: 'go', mode: 'panel' });
  for (const { n } of table.state.turns)
    table.input({ type: 'permission', turn: n, id: `${n}`, request: host('new.test') });
  expect(table.posts.filter(({ kind }) => kind === 'question')).toHaveLength(1);
  table.click('Allow host');
  expect([answers(table), table.settled.length]).toEqual([['1 true', '2 true', '3 true'], 1]);

  table.input({ type: 'configure', settings: table.state.settings, seats: [...table.state.seats, seat('pi')] });
  expect(table.request(host('new.test'), 'later').state.requests).toEqual([]);
  table.command('end').command('resume').say('go on');
  expect(table.request(host('new.test'), 'reopened').state.requests).toHaveLength(1);
});

test('a host that nobody answered for is asked for again', () => {
  const table = new Table({ topic: 'go' }).request(host('new.test'), 'a').wait(15 * MINUTE);
  expect([answers(table), table.request(host('new.test'), 'b').state.requests.length]).toEqual([['a false'], 1]);
});
