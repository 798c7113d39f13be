import { describe, test } from 'vitest';
import { bench, KEPT_ALIVE } from '../../hosts/test-host.ts';

describe.concurrent.for(KEPT_ALIVE)('%s', (type) => {
  test('fails a reply that is cut off, keeps its text, and carries on in the same session', async (t) => {
    const { start, fakes } = await bench(t, type);
    const cut = start(['Looking.', { tool: 'ls' }, 'Half an ans', { cut: type === 'gemini' ? 'steps' : 'length' }]);
    const { failure, session } = await cut.result();
    t.expect(failure).toMatchObject({ kind: 'cut-off', promptKept: true, fix: t.expect.stringContaining('Retry') });
    t.expect(cut.streamed()).toBe('Looking.\n\nHalf an ans');

    const again = start(['First try of', { restart: true }, 'Second try.'], { session });
    t.expect((await again.result()).text).toBe('Second try.');
    t.expect(again.streamed()).toBe('Second try.');
    t.expect(fakes.prompts('ada')[1].history).toEqual(['Dana: hello']);
  });

  test('tells a refused request from a reply that a filter stopped', async (t) => {
    const { turn } = await bench(t, type);
    const kind = async (steps) => (await turn(steps)).failure.kind;
    t.expect(await kind({ fail: '400' })).toBe('invalid-request');
    t.expect(await kind({ cut: 'filter' })).toBe('invalid-request');
    t.expect(await kind(['Well', { cut: 'filter' }])).toBe('cut-off');
  });
});

test.concurrent('the text of a broken stream is kept when no other takes its place', async (t) => {
  const { start } = await bench(t, 'gemini');
  const turn = start(['First try of', { restart: true }]);
  t.expect((await turn.result()).failure.kind).toBe('cut-off');
  t.expect(turn.streamed()).toBe('First try of');
});
