import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { seat } from './support/seat.ts';

const STEPS = ['Prüfe die Größe', 'Fix it'];
const listed = (statuses: string[], step: (text: string) => object) =>
  STEPS.map((text, n) => ({ ...step(text), status: statuses[n] }));
const TOOLS = {
  claude: (statuses) => ({
    name: 'TodoWrite',
    input: { todos: listed(statuses, (content) => ({ content, activeForm: content })) },
  }),
  codex: (statuses) => ({ name: 'update_plan', input: { plan: listed(statuses, (step) => ({ step })) } }),
  gemini: (statuses) => ({
    name: 'write_todos',
    input: { todos: listed(statuses, (description) => ({ description })) },
  }),
};
const BEGUN = ['in_progress', 'pending'];
const HALF_DONE = ['completed', 'in_progress'];
const shown = (...statuses: string[]) => ({ type: 'checklist', items: listed(statuses, (text) => ({ text })) });

test.for(['claude', 'codex', 'gemini'] as const)(
  '%s shows its checklist as it works, even if read-only',
  async (cli) => {
    const { start } = await seat(cli, 'read-only');
    const steps = [
      { tool: TOOLS[cli](BEGUN) },
      { tool: TOOLS[cli](HALF_DONE) },
      { text: 'Still going', endless: true },
    ];
    const turn = await start('Dana: go', steps);
    await until(() => turn.all('checklist').length > 1 || turn.end(), 90_000);
    expect(turn.all('checklist')).toEqual([shown('active', 'pending'), shown('done', 'active')]);
    expect(turn.end()).toBeUndefined();
    expect(turn.all('permission')).toEqual([]);
  },
);

test("a subagent's list does not replace claude's", async () => {
  const { start, model } = await seat('claude', 'full');
  const subagent = { description: 'Look', prompt: 'Look around.', subagent_type: 'general-purpose' };
  const turn = await start('Dana: go', [
    { tool: TOOLS.claude(BEGUN) },
    { tool: { name: 'Agent', input: subagent } },
    { tool: TOOLS.claude(HALF_DONE) },
    { text: 'Looked.' },
    { text: 'Done.' },
  ]);
  expect(await until(turn.end, 90_000)).toMatchObject({ text: 'Done.' });
  const ofSubagent = model.turns('claude').findLast(({ conversation }) => !conversation.includes('Dana: go'));
  expect(ofSubagent.conversation).toContain('Todos have been modified');
  expect(turn.all('checklist')).toEqual([shown('active', 'pending')]);
});
