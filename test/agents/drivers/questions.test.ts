import { describe, type TestContext, test } from 'vitest';
import { bench } from '../../hosts/test-host.ts';
import type { Step } from '../../support/fake-clis.ts';
import { until } from '../../support/wait.ts';

const QUESTIONS: Step = { ask: [{ text: 'Where?', choices: ['Everywhere', 'In serialize'] }, { text: 'Its name?' }] };
const CALL = { server: 'tickets', tool: 'create', input: { title: 'Größe' } };

/** A bench whose turns can wait for their nth event of a type. */
async function asking(t: TestContext, type: string, options = {}) {
  const world = await bench(t, type, options);
  const start = (steps: Step[], overrides = {}) => {
    const turn = world.start(steps, overrides);
    const next = (kind: string, n = 0) => until(() => turn.all(kind)[n]);
    const answer = async (n: number, allow: boolean, reason?: string, answers?: object[]) =>
      world.host.answer(turn.id, (await next('inquiry', n)).id, allow, reason, answers as never);
    return { ...turn, next, answer };
  };
  return { ...world, start };
}

describe.concurrent('what a CLI asks', () => {
  test.for(['claude', 'codex', 'acp'])('%s gets its answers, and what it withdraws is closed', async (type, t) => {
    const { start, fakes } = await asking(t, type);
    const turn = start([
      QUESTIONS,
      { ...QUESTIONS, withdrawAt: 'question' },
      { command: 'rm a', withdrawAt: 'command' },
      'Done.',
    ]);

    t.expect((await turn.next('inquiry')).inquiry.questions).toMatchObject([
      { text: 'Where?', choices: [{ label: 'Everywhere' }, { label: 'In serialize' }] },
      { text: 'Its name?', choices: [] },
    ]);
    await turn.answer(0, true, undefined, [{ picked: [1] }, { picked: [], text: 'dot' }]);
    const question = await turn.next('inquiry', 1);
    fakes.release('question');
    const request = await turn.next('permission');
    fakes.release('command');

    t.expect((await turn.result()).text).toBe('Done.');
    t.expect(turn.all('withdrawn').map(({ id }) => id)).toEqual([question.id, request.id]);
    t.expect(fakes.answers('ada')).toEqual([['In serialize', 'dot'], null]);
  });

  test('claude edits nothing until its plan is approved, and plans no longer than its turn', async (t) => {
    const { start, fakes } = await asking(t, 'claude', { agent: { access: 'edit' } });
    const edit = (name: string) => ({ edit: name, content: '' });
    const first = start([{ plan: 'One' }, edit('a'), { plan: 'Two' }, edit('b'), { plan: 'Three' }]);
    await first.answer(0, false, 'Add a test.');
    await first.answer(1, true);
    await first.answer(2, false, 'No.');
    await start([edit('c')], { session: (await first.result()).session }).result();

    t.expect(fakes.launches('ada')).toHaveLength(1);
    t.expect(fakes.decisions('ada')).toEqual([
      { subject: 'One', allowed: false, reason: 'Add a test.' },
      { subject: 'a', allowed: false, reason: 'Only the plan file can be changed until a plan is approved.' },
      { subject: 'Two', allowed: true },
      { subject: 'b', allowed: true },
      { subject: 'Three', allowed: false, reason: 'No.' },
      { subject: 'c', allowed: true },
    ]);
  });

  test('an agent at auto only reads once its plan is declined, and asks in a later turn that still owes one', async (t) => {
    const { start, fakes, host } = await asking(t, 'acp', { agent: { access: 'auto' } });
    const turn = start([{ plan: 'One' }, { command: 'rm a' }, { edit: 'b', content: '' }, { command: 'ls' }]);
    fakes.script('ada', [{ plan: 'Two' }, { command: 'rm c' }]);
    await turn.answer(0, false, 'Add a test.');
    await turn.answer(1, true);
    const later = start([{ command: 'rm d' }], { session: (await turn.result()).session, owesPlan: true });
    const { id, request } = await later.next('permission');
    host.answer(later.id, id, true);
    await later.result();

    t.expect(request).toMatchObject({ action: 'run a command, before its plan is approved', detail: 'rm d' });
    const allowed = fakes.decisions('ada').filter((each) => each.allowed);
    t.expect(allowed.map(({ subject }) => subject)).toEqual(['ls', 'Two', 'rm c', 'rm d']);
  });

  test('an ACP agent hears why its plan was declined, and approval leaves it at its level', async (t) => {
    const { start, fakes, host } = await asking(t, 'acp');
    const turn = start([{ plan: 'One' }, { plan: 'One again' }, 'Waiting.']);
    fakes.script('ada', [{ plan: 'Two' }, { ask: [{ text: 'Ready?' }] }, { command: 'rm a' }, 'Done.']);
    await turn.answer(0, false, 'Add a test.');
    await turn.answer(1, true);
    await turn.answer(2, false, 'Skipped.');
    host.answer(turn.id, (await turn.next('permission')).id, false);

    t.expect(await turn.result()).toMatchObject({ text: 'Waiting.\n\nDone.', usage: { output: 20 } });
    t.expect(turn.all('inquiry').map(({ inquiry }) => inquiry.markdown)).toEqual(['One', 'Two', undefined]);
    t.expect(fakes.prompts('ada')[1].text).toBe('Your plan was not approved. Add a test.');
    t.expect(fakes.decisions('ada').map(({ allowed }) => allowed)).toEqual([false, false, true, false]);
  });

  test('a request of an ACP agent is closed when its call fails', async (t) => {
    const { start, fakes } = await asking(t, 'acp');
    const toolCall = { toolCallId: 'c', kind: 'execute', title: 'rm a' };
    const ask = { request: 'session/request_permission', params: { sessionId: 's', toolCall, options: [] } };
    const failed = { update: { sessionUpdate: 'tool_call_update', toolCallId: 'c', status: 'failed' } };
    const turn = start([{ ...ask, async: true }, { gate: 'asked' }, failed, { hang: true }]);
    const { id } = await turn.next('permission');
    fakes.release('asked');
    t.expect(await turn.next('withdrawn')).toEqual({ type: 'withdrawn', id });
  });

  test('the plan of a read-only ACP agent is its reply, and changes no mode', async (t) => {
    const { turn, fakes } = await bench(t, 'acp', { agent: { access: 'read-only' } });
    t.expect((await turn([{ plan: 'One' }])).text).toBe('One');
    t.expect(fakes.decisions('ada')).toEqual([{ subject: 'One', allowed: false }]);
  });

  test("Cursor's questions and plans are answered in its own shapes", async (t) => {
    const { start, fakes } = await asking(t, 'acp');
    const options = ['a', 'b'].map((id) => ({ id, label: id.toUpperCase() }));
    const questions = [{ id: 'q', prompt: 'Which?', options, allowMultiple: true }];
    const ask = { request: 'cursor/ask_question', params: { title: 'Scope', questions } };
    const plan = {
      request: 'cursor/create_plan',
      params: { name: 'Dots', plan: 'Fix.', todos: [{ content: 'Test' }] },
    };
    const turn = start([ask, ask, plan, plan]);
    await turn.answer(0, true, undefined, [{ picked: [0, 1] }]);
    await turn.answer(1, true, undefined, [{ picked: [], text: 'Neither' }]);
    await turn.answer(2, false, 'Smaller.');
    await turn.answer(3, true);
    await turn.result();

    t.expect(turn.all('inquiry')[0].inquiry).toMatchObject({ intro: 'Scope', questions: [{ multiple: true }] });
    t.expect(turn.all('inquiry')[2].inquiry.markdown).toBe('# Dots\n\nFix.\n\n- Test');
    t.expect(fakes.answers('ada')).toEqual([
      { outcome: { outcome: 'answered', answers: [{ questionId: 'q', selectedOptionIds: ['a', 'b'] }] } },
      { outcome: { outcome: 'skipped', reason: 'The user answered in their own words:\nWhich? Neither' } },
      { outcome: { outcome: 'rejected', reason: 'Smaller.' } },
      { outcome: { outcome: 'accepted' } },
    ]);
  });

  test('codex: permissions are a request, and the room is told of a secret and of an unknown request', async (t) => {
    const { start, fakes } = await asking(t, 'codex');
    const permissions = { network: { enabled: true }, fileSystem: null };
    const turn = start(
      [
        { request: 'item/permissions/requestApproval', params: { permissions, reason: 'To fetch' } },
        {
          request: 'item/tool/requestUserInput',
          params: { questions: [{ id: 'k', question: 'Key?', isSecret: true }] },
        },
        { request: 'item/tool/call' },
      ],
      { allow: true },
    );

    t.expect((await turn.result()).requests).toMatchObject([
      { detail: t.expect.stringContaining('"enabled": true'), reason: 'To fetch' },
    ]);
    t.expect(fakes.answers('ada')).toEqual([
      { permissions: { network: { enabled: true } }, scope: 'turn' },
      { answers: { k: { answers: ['Not asked, because chat is no place for a secret.'] } } },
      null,
    ]);
    t.expect(turn.all('inquiry')).toEqual([]);
    t.expect(turn.all('blocked').flatMap(({ reasons }) => reasons)).toEqual([
      t.expect.stringContaining('asked for a secret'),
      t.expect.stringContaining('`item/tool/call`'),
    ]);
  });

  test('an MCP call of gemini that is not in its files says that its input is not known', async (t) => {
    const { turn } = await bench(t, 'gemini');
    t.expect((await turn([{ mcp: CALL }], { allow: false })).requests).toMatchObject([
      { action: 'use create of the MCP server tickets', detail: t.expect.stringMatching(/^# The input is not known/) },
    ]);
  });
});

test("codex's commentary is shown as it works, and is its reply only if nothing else is", async (t) => {
  const { start, turn, fakes } = await asking(t, 'codex');
  const aside = (say: string): Step => ({ say, phase: 'commentary' });
  const answer: Step = { say: 'Fixed. [NEXT: bob]', phase: 'final_answer' };
  const working = start([aside('Looking. [NEXT: eve]'), { tool: 'ls' }, aside('Found it.'), { gate: 'go' }, answer]);
  await working.said('Looking. [NEXT: eve]\n\nFound it.');
  fakes.release('go');
  const { text, session } = await working.result();
  t.expect(text).toBe('Fixed. [NEXT: bob]');
  t.expect(working.streamed()).toBe(text);

  const replyTo = async (...steps: Step[]) => (await turn(steps, { session })).text;
  t.expect(await replyTo(aside('One. [DONE]'), { tool: 'ls' }, aside('Two. [NE[NEXT: a]XT: eve]'))).toMatch(
    /^One\.\n\nTwo\.\s*$/,
  );
  t.expect(await replyTo('No phase.', aside('Aside.'), 'More.', aside('Last.'))).toBe('No phase.\n\nMore.');
  t.expect(await replyTo(aside('Planning.'), { item: { type: 'plan', text: '# Plan' } })).toBe('# Plan');

  const unwaited = start([{ ask: [{ text: 'Which?', choices: ['A'] }], async: true }, 'I took A.'], { session });
  t.expect((await unwaited.result()).text).toBe('I took A.');
  t.expect(unwaited.all('inquiry')).toMatchObject([{ waits: false, inquiry: { questions: [{ text: 'Which?' }] } }]);
});
