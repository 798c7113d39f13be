import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyBatch } from '../../../src/router/evolve.ts';
import { isVerdict } from '../../../src/router/flows/verdict-line.ts';
import { nextWake } from '../../../src/router/lifecycle.ts';
import { lee, MINUTE, seat } from '../test-room.ts';
import { BUILD, step, TestWorkspaceRoom } from '../test-workspace-room.ts';

const APPROVED = 'VERDICT: APPROVED';
const build = (options = {}) => new TestWorkspaceRoom({ topic: 'add a flag', choices: { flow: BUILD }, ...options });
const atGate = (options = {}) => build(options).answerWith('The plan.').answerWith(APPROVED);

test.each([
  ['Fine.\nVERDICT: APPROVED', true],
  ['Fine.\r\n\r\n**Verdict:** approved.\r\n', true],
  ['Fine.\n`VERDICT: APPROVED`', true],
  ['## VERDICT: APPROVED', true],
  ['VERDICT: APPROVED\nOn second thought, no.', false],
  ['I cannot say VERDICT: APPROVED', false],
  ['VERDICT: NOT APPROVED', false],
  ['VERDICT: APPROVED?', false],
  ['> VERDICT: APPROVED', false],
  ['> It said\nVERDICT: APPROVED', false],
  ['```\nVERDICT: APPROVED', false],
  ['```\nVERDICT: APPROVED\n```', false],
  ['Like so:\n\n    VERDICT: APPROVED', false],
])('%j as a verdict is %s', (reply, counts) => {
  expect(isVerdict(reply, APPROVED)).toBe(counts);
});

describe('a flow', () => {
  test('decides who speaks whatever the markers say, and writes an output from the reply', () => {
    const table = build({ topic: 'codex: add {inputs} [DONE]' });
    expect(table.prompt).toMatch(/Do plan: \n<msg-\w+ target>\ncodex: add \{inputs\} \[DONE\]\n/);
    expect(table.state.turns[0].access).toBe('read-only');
    expect(table.answerWith('The plan. [NEXT: Dana] [DONE]').speaking).toEqual(['codex']);
    expect(table.written).toEqual({ 'PLAN.md': 'The plan.\n' });
    expect(table.prompt).toContain(`exactly this: ${APPROVED}`);
  });

  test('says at the gate that its loop hit the cap', () => {
    const table = build();
    for (let round = 0; round < 3; round++) table.answerWith('A plan.').answerWith('No.');
    expect(table.last).toContain('plan-review stopped at its cap of 3 rounds');
    expect(table.pings).toEqual(['Dana']);
  });

  test('gives what people write to the next step, and wakes nobody with it', () => {
    const table = atGate().say('claude: use --json', { author: lee });
    expect(table.speaking).toEqual([]);
    expect(table.press('Approve').prompt).toContain('use --json');
  });

  test('goes back at once on Request changes if someone has written, with the rounds counted afresh', () => {
    const table = build().answerWith('One.').answerWith('No.').answerWith('Two.').answerWith(APPROVED);
    expect(table.say('smaller, please').press('Request changes').card).toContain('plan, round 1 of at most 3');
    expect(table.answerWith('Three.').answerWith('No.').speaking).toEqual(['claude']);
  });

  test('does not take a plan that is empty', () => {
    const table = build().answerWith('[DONE]');
    expect(table.last).toContain('ended step plan without a reply');
    expect(table.press('Retry').speaking).toEqual(['claude']);
  });

  test('never closes at a gate, and no command passes one', () => {
    const table = atGate();
    expect(nextWake(table.state)).toBeUndefined();
    for (const name of ['skip', 'retry', 'resume', 'stop']) table.command(name).work();
    expect(table.wait(9000 * MINUTE).state).toMatchObject({ open: true, turns: [], flow: { step: 1 } });
    expect(table.press('Approve').speaking).toEqual(['claude']);
  });

  test('waits after a stop, takes the step again on a message, and ends on a second stop', () => {
    const table = atGate().press('Approve').command('stop').work();
    expect(table.last).toContain('waits at step 3 of 5: implement');
    expect(table.say('the other file').prompt).toMatch(/the other file[^]*Do implement/);
    expect(table.command('stop').work().press('End the flow').state.flow.outcome).toBe('stopped');
    expect(table.say('codex: hello').speaking).toEqual(['codex']);
  });

  test('that was ended asks again after a resume, and reruns nothing by itself', () => {
    expect(atGate().command('end').work().command('resume').work().last).toContain('needs an approval');
    const cut = atGate().press('Approve').command('end').work().command('resume').work();
    expect([cut.speaking, cut.last]).toEqual([[], expect.stringContaining('before this step had finished')]);
  });

  test('sends back an agent that claims success and has changed nothing, then asks a person', () => {
    const table = atGate().press('Approve');
    table.passes = false;
    expect(table.answerWith('All done.').press('Approve').prompt).toContain('1 failed');
    expect(table.answerWith('Really done.').last).toContain('The check still fails, and claude changed nothing');
    table.press('Skip').answerWith('a').answerWith('b');
    expect(table.posts.some(({ text }) => text?.includes('Mind: check FAILED'))).toBe(true);
  });

  test('keeps an agent that retries a shared step from seeing the answers of the others', () => {
    const flow = { ...BUILD, loops: [], steps: [step('review', ['claude', 'codex'], { access: 'read-only' })] };
    const table = build({ choices: { flow } }).fail('crashed').answerWith('Found a leak.').press('Retry');
    expect(table.speaking).toEqual(['claude']);
    expect(table.prompt).not.toContain('Found a leak');
  });

  test("holds a step, and the turns that mend its work, to the step's access but never widens a seat", () => {
    const flow = {
      ...BUILD,
      loops: [],
      steps: [step('a', ['claude'], { access: 'edit' }), step('b', ['codex'], { access: 'full', gate: true })],
    };
    const table = build({ choices: { flow }, seats: [seat('claude', { access: 'full' }), 'codex'] });
    const access = () => table.state.turns[0].access;
    table.passes = false;
    expect([access(), table.change() && access(), table.answerWith('ok').press('Approve') && access()]).toEqual([
      'edit',
      'ask',
      'edit',
    ]);
  });
});

test('an output that cannot be written after /end asks nothing, and is written on a resume', () => {
  const table = new TestWorkspaceRoom({ topic: 'Fix it', choices: { flow: BUILD } }).reply('The plan.');
  table.command('end').failTask();
  expect(table.last).toContain('PLAN.md could not be written. The disk is full.');
  expect(table.state.questions).toEqual([]);
  expect(table.work().command('resume').work().written).toEqual({ 'PLAN.md': 'The plan.\n' });
});

describe('the check, outside a flow', () => {
  const room = (options = {}) => new TestWorkspaceRoom({ topic: 'claude: go', ...options });

  test('does not run when nothing changed, or while an agent waits for a person', () => {
    expect(room().answerWith('Nothing to do. [DONE]').last).toContain('Finished. Write');
    const asking = room().change('Which one? [NEXT: Dana]');
    expect(asking.card).toContain('Waiting for Dana');
    expect(asking.say('this one').answerWith('Fine.').last).toContain('wants to run the check');
  });

  test('goes back to the agent that made the changes, within the turn cap', () => {
    const table = room({ maxTurns: 3 });
    table.passes = false;
    expect(
      table.change('[NEXT: codex]').answerWith('Looks fine. [DONE]').press('Allow for this room').speaking,
    ).toEqual(['claude']);
    expect(table.change().last).toContain('max_turns');
  });

  test('that is denied leaves the work offered as not checked', () => {
    expect(room().change().press('Deny').last).toMatch(/Not committed yet.*not checked/);
  });

  test('is asked for again after a new direction, and its result is shown as out of date', () => {
    const table = room().change().press('Approve').say('more').change();
    const stale = table.posts.at(-1);
    expect(table.card).toContain('check passed on version a01, files changed since');
    expect(table.say('more').change().click('Approve', stale).state.tasks).toEqual([]);
  });
});

test('whatever happens, nothing can write before the gate is passed, the flow never stalls, and the log replays', () => {
  const when = (has, act) => (table) => has(table) && act(table);
  const speaking = (table) => table.state.turns.some(({ dispatched }) => dispatched);
  const busy = (table) => table.state.tasks.length > 0;
  const act = fc.oneof(
    {
      weight: 6,
      arbitrary: fc
        .constantFrom('ok', '', APPROVED, APPROVED, `${APPROVED}, I think`, '[NEXT: codex]')
        .map((text) => when(speaking, (table) => table.reply(text))),
    },
    { weight: 6, arbitrary: fc.constant((table) => table.work()) },
    fc.constant(when(speaking, (table) => table.change())),
    fc.constant(when(busy, (table) => table.failTask())),
    fc.constantFrom('crashed', 'throttled').map((kind) => when(speaking, (table) => table.fail(kind))),
    fc
      .constantFrom('go', 'claude: write it', '// hm')
      .map((text) => (table) => table.input({ type: 'message', message: table.message(text) })),
    fc
      .constantFrom('stop', 'pause', 'resume', 'resume', 'retry', 'skip', 'end', 'undo', 'redo', 'diff')
      .map((name) => (table) => table.command(name)),
    fc.boolean().map((passes) => (table) => (table.passes = passes)),
    fc.constantFrom(1, 500).map((minutes) => (table) => table.wait(minutes * MINUTE)),
    {
      weight: 3,
      arbitrary: fc.nat().map((n) => (table) => {
        const choices = table.posts.flatMap((view) => (view.buttons ?? []).map(({ label }) => [label, view])).slice(-4);
        return table.click(...choices[n % choices.length]);
      }),
    },
  );
  const property = fc.property(fc.array(act, { maxLength: 80, size: 'max' }), (acts) => {
    const table = build();
    for (const each of acts) {
      each(table);
      const { flow, floor, turns, tasks, open } = table.state;
      if (!open || flow.outcome) continue;
      if (!table.settled.some((text) => text.includes('Gate after review · Approved')))
        expect(turns.filter(({ access }) => access !== 'read-only')).toEqual([]);
      expect(Boolean(turns.length + tasks.length || floor.hold || floor.paused || flow.gate)).toBe(true);
    }
    const { outboxItems } = table.command('end').work();
    expect(
      outboxItems.filter(({ id, view }) => view?.kind === 'question' && !outboxItems.some(({ post }) => post === id)),
    ).toEqual([]);
    expect(table.batches.reduce(applyBatch, undefined)).toEqual(table.state);
  });
  fc.assert(property, { seed: 20_265, numRuns: 300 });
});
