import { expect, test } from 'vitest';
import { MINUTE, TestRoom } from '../test-room.ts';

const amend = (table: TestRoom, n: number, typed?: string) =>
  table.input({ type: typed === undefined ? 'deleted' : 'edited', entry: table.entries[n - 1], typed });

test('deleting a message that arrived mid-turn drops its turn, unless another message wants it too', () => {
  const table = new TestRoom({ topic: 'claude: go' }).say('codex: one').say('codex: two');
  expect(amend(table, 2).queue).toEqual(['codex']);
  expect(amend(table, 3).queue).toEqual([]);
});

test('a turn that has no prompt yet goes with its message, and the card says so', () => {
  const table = new TestRoom();
  table.manual = true;
  amend(table.say('never mind'), 1);
  expect([table.speaking, table.queue, table.state.topic]).toEqual([[], [], '']);
  expect(table.card).toContain('Your turn: the message was deleted');
});

test('an edit that changes nothing is left alone', () => {
  const table = new TestRoom({ topic: 'go' }).say('// unread');
  const { length } = table.batches;
  amend(amend(table, 1, 'go'), 2, '// unread');
  expect(table.batches).toHaveLength(length);
});

test('an edit of a message that a running turn has read is stored beside the text that was read', () => {
  const table = new TestRoom({ topic: 'go' });
  const { length } = table.batches;
  const added = amend(table, 1, 'other').batches.slice(length);
  expect(added.flatMap(({ events }) => events)).toEqual([{ type: 'amended', entry: 1, change: { editedTo: 'other' } }]);
});

test('a deleted message can no longer be sent to the agents', () => {
  const table = new TestRoom();
  amend(table.say('deploy', { at: table.now - 120 * MINUTE }), 1);
  expect(table.settled).toEqual(['That message was deleted.']);
  expect(table.click('Send to agents').speaking).toEqual([]);
});
