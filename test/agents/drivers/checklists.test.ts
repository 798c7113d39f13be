import { test } from 'vitest';
import { CursorChecklist } from '../../../src/agents/drivers/acp/todo-lists.ts';
import { bench } from '../../hosts/test-host.ts';
import type { Step } from '../../support/fake-clis.ts';

test.concurrent.for(['claude', 'codex', 'acp'])('%s reports each new checklist whole, in lines', async (type, t) => {
  const { start } = await bench(t, type);
  const first: Step = {
    checklist: [
      { text: 'Find\n the fault', status: 'active' },
      { text: ' ', status: 'pending' },
      { text: 'Fix it', status: 'pending' },
    ],
  };
  const turn = start([first, first, { checklist: [{ text: 'Fix it', status: 'done' }] }, { checklist: [] }, 'Done.']);
  t.expect(await turn.result()).toMatchObject({ text: 'Done.', requests: [] });
  t.expect(turn.all('checklist').map(({ items }) => items)).toEqual([
    [
      { text: 'Find the fault', status: 'active' },
      { text: 'Fix it', status: 'pending' },
    ],
    [{ text: 'Fix it', status: 'done' }],
    [],
  ]);
  t.expect(turn.all('tool')).toEqual([]);
});

test("Cursor's updates are merged by id, and a cancelled step is left out", (t) => {
  const list = new CursorChecklist();
  const update = (merge: boolean, ...todos: string[][]) =>
    list.update({ params: { merge, todos: todos.map(([id, status]) => ({ id, content: `Step ${id}`, status })) } });
  update(false, ['a', 'in_progress'], ['b', 'pending'], ['c', 'pending']);
  t.expect(update(true, ['a', 'completed'], ['b', 'cancelled'])).toEqual([
    { text: 'Step a', status: 'done' },
    { text: 'Step c', status: 'pending' },
  ]);
  t.expect(update(false, ['d', 'in_progress'])).toEqual([{ text: 'Step d', status: 'active' }]);
  t.expect(list.update({ params: { todos: 'none' } })).toBeUndefined();
});
