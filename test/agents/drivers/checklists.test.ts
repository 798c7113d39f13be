import { test } from 'vitest';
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
