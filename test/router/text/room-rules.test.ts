import { expect, test } from 'vitest';
import { rulesOf } from '../../../src/router/text/prompt.ts';
import { seat, TestRoom } from '../test-room.ts';
import { BUILD, TestWorkspaceRoom } from '../test-workspace-room.ts';

const rulesIn = ({ state }, inputs?) => rulesOf(state, state.turns[0], { inputs });

test('the rules are whole in every turn, and say which parts the prompt leaves out', () => {
  const room = new TestRoom({ topic: 'hello', prompt: 'Ship small.', seats: [seat('a', { role: 'You review.' })] });
  const first = rulesIn(room);
  expect(first.briefing.join()).toMatch(/You review\.[^]*Ship small\.[^]*\[NEXT: name\]/);
  expect(first.known).toEqual([]);

  room.reply('ok').say('more');
  expect(rulesIn(room)).toEqual({ briefing: first.briefing, known: [...first.briefing.keys()] });
});

test("a step's task keeps its verdict line, and names its long material without repeating it", () => {
  const flow = { ...BUILD, steps: BUILD.steps.with(1, { ...BUILD.steps[1], prompt: 'Weigh {target}' }) };
  const room = new TestWorkspaceRoom({ topic: `add a flag ${'x'.repeat(100_000)}`, choices: { flow } });
  const { task } = rulesIn(room.answerWith('The plan.'), [{ name: 'PLAN.md', text: 'y'.repeat(100_000) }]);
  expect(task).toMatch(/Weigh[^]*add a flag[^]*the rest is left out[^]*"PLAN\.md"[^]*this: VERDICT: APPROVED/);
  expect(task.length).toBeLessThan(10_000);
});
