import { expect, test } from 'vitest';
import { targetWords } from '../../../src/router/targets/target-words.ts';
import { step, TestWorkspaceRoom } from '../test-workspace-room.ts';

const review = {
  name: 'topic',
  to: 'e4f5a6b'.padEnd(40, '0'),
  range: { from: 'a1b2c3d'.padEnd(40, '0'), base: 'main', commits: 3 },
  changes: { files: 4, added: 20, removed: 3 },
  notes: [],
};
const WORDS = 'Reviewing topic: 3 commits since it left main (a1b2c3d..e4f5a6b) · 4 files +20 −3';

test('people and the agents of every step are told what is reviewed', () => {
  const steps = [step('review', ['claude'], { inputs: ['@commit'] }), step('fix', ['codex'])];
  const flow = { name: 'review', notes: [], loops: [], steps };
  const room = new TestWorkspaceRoom({ topic: 'topic', choices: { flow, review } });
  expect(room.state.job.notes).toEqual([{ text: WORDS }]);
  room.answerWith('One fault.');
  expect(room.prompts.map(({ seat, text }) => [seat, text.includes(WORDS)])).toEqual([
    ['claude', true],
    ['codex', true],
  ]);
});

test('a name that a chat would take for markup is written as code', () => {
  expect(targetWords({ ...review, name: '@here/`x`', range: undefined })).toBe(
    'Reviewing `@here/⟨backtick⟩x⟨backtick⟩`: commit e4f5a6b · 4 files +20 −3',
  );
});
