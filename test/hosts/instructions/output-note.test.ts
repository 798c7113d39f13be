import { expect, test } from 'vitest';
import { outputNote } from '../../../src/hosts/instructions/output-note.ts';

const path = '/home/rooms/r1/output';
const note = (type: string, access: string, { protection = 'sandbox', locked = [], step = false } = {}) =>
  outputNote({ agent: { type, step }, access, protection, outputFolder: { path, locked } });

test('an agent is told only of the ways in which it can write', () => {
  expect(note('claude', 'read-only')).toMatch(/\/r1\/output.*\$ROOMFUL_OUTPUT.*\[FILE.*git log.*is refused/);
  expect(note('gemini', 'ask', { protection: 'none' })).toMatch(/file tools.*redirecting echo or cat/);
  expect(note('opencode', 'ask')).toMatch(/with your file tools and a full path\.$/);
  expect(note('qwen', 'read-only')).toContain('You cannot write there');
  expect(note('claude', 'ask', { locked: [path] })).toContain('It cannot be written');
});

test("an agent with no tools, and a step's own command, are told nothing", () => {
  for (const type of ['api', 'ollama', 'aider']) expect(note(type, 'read-only'), type).toBeUndefined();
  expect(note('exec', 'auto', { step: true })).toBeUndefined();
});
