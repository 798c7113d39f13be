import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAction } from '../../src/router/actions.ts';
import { decide } from '../../src/router/decide.ts';
import { applyBatch } from '../../src/router/evolve.ts';
import { MODES } from '../../src/router/settings.ts';
import { dana, lee, MINUTE, seat, Table } from './table.ts';

const text = fc.constantFrom(
  'go',
  'a: go',
  'all: go',
  '// hm',
  'thanks',
  'stop',
  '[NEXT: b, c]',
  '[NEXT: x]',
  '[DONE]',
);
const reply = fc.constantFrom(
  'ok',
  '',
  '[DONE]',
  '[NEXT: a]',
  '[NEXT: all]',
  '[NEXT: c, Dana]',
  '[NEXT: human]',
  '[NEXT: x]',
);
const ifSpeaking = (act) => (table) => table.speaking.length > 0 && act(table);
const step = fc.oneof(
  fc.tuple(text, fc.constantFrom(dana, lee), fc.boolean()).map(
    ([words, author, mentionsBot]) =>
      (table) =>
        table.say(words, { author, mentionsBot }),
  ),
  { weight: 3, arbitrary: reply.map((words) => ifSpeaking((table) => table.reply(words))) },
  fc
    .constantFrom('crashed', 'throttled', 'session-lost', 'context-full', 'out-of-quota', 'invalid-request', 'cut-off')
    .map((kind) => ifSpeaking((table) => table.fail(kind))),
  fc
    .constantFrom('stop', 'pause', 'resume', 'resume', 'retry', 'skip', 'end')
    .map((name) => (table) => table.command(name)),
  fc.constantFrom('a', 'b').map((name) => (table) => table.command('remove', { seat: name })),
  fc.constantFrom('a', 'b').map((name) => (table) => table.command('add', { seat: seat(name) })),
  fc.constantFrom(1, 40, 500).map((minutes) => (table) => table.wait(minutes * MINUTE)),
  fc.constant(
    ifSpeaking((table) => table.request({ kind: 'command', action: 'run', detail: 'ls' }, `p${table.batches.length}`)),
  ),
  fc.constant((table) => table.input({ type: 'lost', turns: table.state.turns.map(({ n }) => n) })),
  fc.nat().map((n) => (table) => {
    const choices = table.posts.flatMap((view) => (view.buttons ?? []).map(({ label }) => [label, view])).slice(-6);
    return table.click(...choices[n % choices.length]);
  }),
);
const room = fc.record({
  mode: fc.constantFrom(...MODES),
  rounds: fc.integer({ min: 1, max: 3 }),
  maxTurns: fc.integer({ min: 1, max: 6 }),
});

function forAnyHistory(check) {
  const property = fc.property(room, fc.array(step, { maxLength: 50, size: 'max' }), reply, (settings, steps, last) => {
    const table = new Table({ ...settings, seats: ['a', 'b', seat('c', { access: 'read-only' })] });
    check(table, steps, last);
  });
  fc.assert(property, { seed: 20_262, numRuns: 300 });
}

test('there are never two speakers outside a panel, and nobody speaks without a seat or in an ended room', () => {
  forAnyHistory((table, steps) => {
    for (const act of steps) {
      act(table);
      const { open, seats, settings, requests, turns } = table.state;
      if (settings.mode !== 'panel') expect(table.speaking.length).toBeLessThanOrEqual(1);
      expect(table.speaking.filter((name) => !open || !seats.some((each) => each.name === name))).toEqual([]);
      expect(requests.filter(({ turn }) => !turns.some(({ n }) => n === turn))).toEqual([]);
    }
  });
});

test('every run of turns ends within the cap, whatever the agents say', () => {
  forAnyHistory((table, steps, last) => {
    for (const act of steps) act(table);
    const { maxTurns, mode } = table.state.settings;
    let left = maxTurns + (mode === 'panel' ? table.state.seats.length - 1 : 0);
    while (table.speaking.length > 0 && left-- > 0) table.reply(last);
    expect(table.speaking).toEqual([]);
  });
});

test('replaying the stored log gives the same state', () => {
  forAnyHistory((table, steps) => {
    for (const act of steps) act(table);
    expect(table.batches.reduce(applyBatch, undefined)).toEqual(table.state);
  });
});

test('once a room has ended, every question it asked has been collapsed', () => {
  forAnyHistory((table, steps) => {
    for (const act of steps) act(table);
    const { errands } = table.command('end');
    const open = errands.filter(
      ({ id, view }) => view?.kind === 'question' && !errands.some(({ post }) => post === id),
    );
    expect(open).toEqual([]);
  });
});

test('whatever holds a room up is shown by /room status, with buttons that all work', () => {
  forAnyHistory((table, steps) => {
    for (const act of steps) act(table);
    const { open, floor, requests } = table.state;
    if (!open) return;
    const { questions = [] } = table.command('status').answer;
    expect(questions).toHaveLength(requests.length + Number(floor.hold !== undefined && floor.hold.kind !== 'wait'));
    for (const { action } of questions.flatMap(({ buttons }) => buttons)) {
      const { events } = decide(table.state, { type: 'click', action: parseAction(action), by: dana }, table.now);
      expect(events, action).not.toEqual([]);
    }
  });
});
