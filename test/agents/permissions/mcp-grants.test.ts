import { expect, test } from 'vitest';
import { mcpRequest } from '../../../src/agents/permissions/requests.ts';
import { TestRoom } from '../../router/test-room.ts';

const create = (title: string) => mcpRequest('tickets', 'create', { title });

test('an MCP call that is allowed for the room is that call with that input, and for the turn any call', () => {
  const table = new TestRoom({ topic: 'go' }).request(create('A'));
  expect(table.posts.at(-1).text).toContain('claude wants to use create of the MCP server tickets.');
  table.click('Allow for this room');
  expect(table.request(create('A'), 'p2').state.requests).toEqual([]);
  expect(table.request(create('B'), 'p3').state.requests).toHaveLength(1);
  table.click('Allow for this turn');
  expect(table.request(create('C'), 'p4').state.requests).toEqual([]);
});
