import { expect, test } from 'vitest';
import { Table } from './table.ts';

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
