import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { seat } from './support/seat.ts';

const DONE = { text: 'Done.' };
const PLAN = '# Plan\n\n1. Allow a leading dot.\n';
const call = (name: string, input: object = {}) => ({ tool: { name, input } });
const options = ['Parse', 'Serialize'].map((label) => ({ label, description: `In ${label}` }));
const QUESTIONS = [
  { question: 'Where?', header: 'Scope', options },
  { question: 'And the tests?', header: 'Tests', options },
];
const SHOWN = QUESTIONS.map(({ question, header }) => ({ text: question, header, choices: options }));

/** A seat whose turns can wait for their nth inquiry, and answer it. */
async function askingSeat(...given: Parameters<typeof seat>) {
  const world = await seat(...given);
  const start = async (...args: Parameters<typeof world.start>) => {
    const turn = await world.start(...args);
    const next = (n: number) => until(() => turn.all('inquiry')[n] ?? turn.end(), 90_000);
    const answer = async (
      n: number,
      allow: boolean,
      reason?: string,
      answers?: { picked: number[]; text?: string }[],
    ) => {
      const event = await next(n);
      expect(event).toMatchObject({ type: 'inquiry' });
      world.host.answer(turn.id, event.id, allow, reason, answers);
      return event.inquiry;
    };
    return { ...turn, next, answer, ended: () => until(turn.end, 90_000) };
  };
  return { ...world, start };
}

test('claude asks questions even if read-only, and cannot answer them itself', async () => {
  const { start, seen } = await askingSeat('claude', 'read-only');
  const questions = QUESTIONS.map((each, n) => ({ ...each, multiSelect: n === 0 }));
  const ask = call('AskUserQuestion', { questions, annotations: { 'Where?': { notes: 'Push it too.' } } });
  const turn = await start('Dana: go', [ask, ask, DONE]);

  const asked = await turn.answer(0, true, undefined, [{ picked: [0, 1] }, { picked: [], text: 'Later' }]);
  await turn.answer(1, false, 'Dana skipped this.');

  expect(await turn.ended()).toMatchObject(DONE);
  expect(asked.questions).toEqual([{ ...SHOWN[0], multiple: true }, SHOWN[1]]);
  expect(seen()).toContain(String.raw`\"Where?\"=\"Parse, Serialize\", \"And the tests?\"=\"Later\"`);
  expect(seen()).toContain('Dana skipped this.');
});

test('codex asks questions, with and without waiting, and its commentary is no part of its answer', async () => {
  const { start, seen } = await askingSeat('codex', 'read-only');
  const questions = QUESTIONS.map((each, n) => ({ ...each, id: `q${n}` }));
  const turn = await start('Dana: go', [
    { text: 'Looking. [NEXT: eve]', phase: 'commentary', ...call('request_user_input', { questions }) },
    { text: 'Done.', phase: 'final_answer' },
  ]);
  const asked = await turn.answer(0, true, undefined, [{ picked: [1] }, { picked: [], text: 'Later' }]);

  expect(await turn.ended()).toMatchObject(DONE);
  expect(turn.all('text')[0].text).toBe('Looki');
  expect(asked.questions).toEqual(SHOWN);
  expect(seen()).toMatch(/q0[\\":{]+answers[\\":[]+Serialize/);
  expect(seen()).toMatch(/q1[\\":{]+answers[\\":[]+Later/);
});

test("the question that codex's own model does not wait for is posted, and the answer is steered in", async () => {
  const { start, seen, host, home, model } = await askingSeat('codex');
  const config = join(home, '.codex/config.toml');
  writeFileSync(config, readFileSync(config, 'utf8').replace('model = "mock-model"\n', ''));
  const ask = call('request_user_input_async', { questions: [{ title: 'Where?', options: ['Parse'] }] });
  const turn = await start('Dana: go', [ask, { text: 'Meanwhile', phase: 'commentary', endless: true }, DONE]);

  expect(await turn.next(0)).toMatchObject({
    waits: false,
    inquiry: { questions: [{ text: 'Where?', choices: [{ label: 'Parse' }] }] },
  });
  await until(() => model.turns('codex').length > 1);
  host.steer(turn.id, '1', 'Dana answered: Parse');
  expect(await turn.ended()).toMatchObject(DONE);
  expect(seen()).toContain('Dana answered: Parse');
});

test.for(['ask', 'full'] as const)("claude's plan is a gate at %s, and leaves it at that level", async (access) => {
  const { start, turn, seen, host, model, workspace } = await askingSeat('claude', access);
  const write = (name: string) => ({ write: { path: join(workspace, name), content: 'x' } });
  const plans = await start(
    'Dana: plan',
    [call('EnterPlanMode'), { text: 'Planning', latencyMs: 200, shell: 'touch look' }],
    {
      allow: true,
    },
  );
  await until(() => model.turns('claude').length > 1, 90_000);
  const path = /\/[^ "\\]*\/plans\/[\w-]+\.md/.exec(seen())[0];
  const exit = call('ExitPlanMode');
  model.script(
    'claude',
    { write: { path, content: PLAN } },
    exit,
    write('early'),
    { shell: 'touch refused' },
    { shell: 'echo looked | tr a-z A-Z' },
    exit,
    write('late'),
    call('EnterPlanMode'),
    DONE,
  );
  expect(await plans.answer(0, false, 'Add a test.')).toEqual({ kind: 'plan', markdown: PLAN });
  await plans.answer(1, true);

  expect(await plans.ended()).toMatchObject({ type: 'finished' });
  expect(seen()).toContain('Add a test.');
  expect(readdirSync(workspace)).toEqual(['late', 'look']);
  const asked = plans.all('permission').map(({ request }) => request.action);
  expect(asked).toEqual(['run a command, before its plan is approved', ...(access === 'ask' ? ['edit late'] : [])]);
  expect(seen()).toMatch(/Nothing may be changed until a plan is approved.*LOOKED/);

  // The plan mode that the last turn left on is over, and so is one in which a turn was stopped.
  const stopped = await start('Dana: go', [write('next'), call('EnterPlanMode'), exit], { allow: true });
  expect(await stopped.next(0)).toMatchObject({ inquiry: { markdown: PLAN } });
  await host.cancel(stopped.id);
  const owing = await turn('Dana: change it', [write('owed'), { shell: 'touch owed' }, DONE], { owesPlan: true });
  expect(owing.requests.map(({ kind }) => kind)).toEqual(['edit', 'command']);
  expect(await turn('Dana: approved', [{ read: path }, write('resumed'), DONE], { allow: true })).toMatchObject({
    outcome: 'Done.',
  });
  expect(readdirSync(workspace)).toEqual(['late', 'look', 'next', 'resumed']);
  expect(existsSync(path)).toBe(true);
});

test("gemini's plan is a gate, the reason for a refusal reaches it, and approval leaves it asking", async () => {
  const { start, turn, seen, host, workspace } = await askingSeat('gemini');
  const [enter, exit] = [call('enter_plan_mode'), call('exit_plan_mode', { plan_filename: 'plan.md' })];
  const write = (name: string) => ({ write: { path: join(workspace, name), content: 'x' } });
  // Its plan mode tells it to use `ask_user`, which it lacks over ACP.
  const steps = [
    enter,
    call('ask_user', { questions: QUESTIONS }),
    { write: { path: 'plan.md', content: PLAN } },
    exit,
    write('early'),
    { text: 'Waiting.' },
  ];
  const plans = await start('Dana: plan', [...steps, exit, write('late'), enter, DONE], { allow: true });
  expect(await plans.answer(0, false, 'Add a test.')).toEqual({ kind: 'plan', markdown: PLAN });
  await plans.answer(1, true);

  expect(await plans.ended()).toMatchObject({ text: 'Waiting.\n\nDone.' });
  expect(seen()).toContain('Your plan was not approved. Add a test.');
  expect(plans.all('permission').map(({ request }) => request.action)).toEqual(['edit late']);
  expect(plans.all('usage').at(-1).usage.output).toBe(100);

  const stopped = await start('Dana: go', [write('next'), enter, exit], { allow: true });
  expect(await stopped.next(0)).toMatchObject({ inquiry: { markdown: PLAN } });
  await host.cancel(stopped.id);
  expect(await turn('Dana: approved', [write('resumed'), DONE], { allow: true })).toMatchObject({ outcome: 'Done.' });
  expect(readdirSync(workspace)).toEqual(['late', 'next', 'resumed']);
  expect(seen()).toContain('Allow a leading dot.');
});
