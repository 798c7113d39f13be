import { describe, expect, test } from 'vitest';
import { clickText } from '../../../src/router/model/buttons.ts';
import { parseAction } from '../../../src/router/questions/button-handlers.ts';
import { auditOf, command, host } from '../../export/audit/support.ts';
import { lee, seat, TestRoom } from '../test-room.ts';
import { BUILD, TestWorkspaceRoom } from '../test-workspace-room.ts';

const DENY = 'Deny with a reason';

/** Lee sends the form of the latest button with this label. */
function send(room, label: string, reason: string) {
  const { action } = room.posts.flatMap(({ buttons = [] }) => buttons).findLast((each) => each.label === label);
  return room.input({ type: 'click', action: parseAction(clickText(action, reason)), by: lee });
}
const asking = (request: object = command('npm i')) => new TestRoom({ topic: 'claude: go' }).request(request);
const answers = (room) => room.events.filter(({ type }) => type === 'answered');
const inFlow = () => new TestWorkspaceRoom({ topic: 'Fix it', choices: { flow: BUILD }, sandboxed: true });
const atGate = () => inFlow().answerWith('The plan.').answerWith('VERDICT: APPROVED');

describe('a request', () => {
  test('stays open while its form is shown, and plain Deny has none', () => {
    const room = asking();
    const stored = room.batches.length;
    expect(room.click(DENY).answer.form).toMatchObject({ title: DENY, action: expect.stringMatching(/^explain:/) });
    expect(send(room, DENY, ' \n').answer.form).toBeDefined();
    expect(room.batches).toHaveLength(stored);
    expect(room.click('Deny').answer).toBeUndefined();
    expect(answers(room)).toMatchObject([{ allow: false, reason: 'Denied by Dana' }]);
    expect(room.queue).toEqual([]);
    expect(room.click(DENY).answer).toEqual({ kind: 'notice', text: expect.stringContaining('settled already') });
  });

  test('that is denied with a reason has it in the answer, the closed question, the transcript and the audit', async () => {
    const reason = 'Use `pnpm`.\n"Always"';
    const room = send(asking(command('npm i', { reason: 'To install' })), DENY, reason);
    expect(answers(room)).toMatchObject([{ allow: false, reason: `Denied by Lee Park, who wrote: ${reason}` }]);
    expect(room.settled).toEqual(["claude asked to run `npm i` · Denied by Lee Park: “Use 'pnpm'. 'Always'”"]);
    expect(room.entries.at(-1)).toMatchObject({ from: 'person', name: 'Lee Park', text: reason });
    const note = `Its reason: “To install”\nDenied with the reason: ${reason}`;
    expect(await auditOf(room)).toMatchObject([{ outcome: 'denied', by: lee, note }]);
  });

  test.each([command('npm i'), host('example.com')])(
    'of kind $kind gives its agent a turn to act on the reason',
    (request) => {
      const room = send(asking(request), DENY, 'Use the mirror.').reply('I was denied. Why? [NEXT: human]');
      expect(room.speaking).toEqual(['claude']);
      expect(room.prompt).toMatch(/Lee Park denied the request of claude to .*person="Lee Park">\nUse the mirror\./s);
      expect(room.state.turns[0].call.asker.name).toBe('Dana');
    },
  );

  test('needs no further turn once the running one has taken the reason in, or was stopped', () => {
    const steered = send(asking(), DENY, 'Use pnpm.');
    steered.input({ type: 'steered', turn: 1, upTo: steered.state.entries }).reply('Used pnpm. [DONE]');
    expect(steered.speaking).toEqual([]);
    const stopped = send(asking(), DENY, 'Use pnpm.').command('stop');
    expect(stopped.speaking).toEqual([]);
    expect(stopped.say('claude: go on').prompt).toContain('Use pnpm.');
  });

  test.each(['stop', '[DONE]', 'codex: take over [NEXT: gemini]', '/room end', '// hm'])(
    'takes "%s" as mere text',
    (text) => {
      const room = send(asking(), DENY, text);
      expect({ open: room.state.open, speaking: room.speaking, queue: room.queue }).toEqual({
        open: true,
        speaking: ['claude'],
        queue: ['claude'],
      });
      expect(room.pings).toEqual(['Dana']);
    },
  );

  test('in a flow has its step taken again, before the flow goes on', () => {
    const room = atGate().press('Approve').request(command('npm i'));
    send(room, DENY, 'Use pnpm.').change('I was denied.');
    expect(room.speaking).toEqual(['claude']);
    expect(room.prompt).toMatch(/Use pnpm\..*Do implement/s);
    expect(room.change('Used pnpm.').speaking).toEqual(['codex', 'claude-reviewer']);
  });

  test('in a read-only step gets a further turn that is read-only too', () => {
    const room = send(inFlow().request(host('example.com')), DENY, 'Plan without it.').answerWith('Half a plan.');
    expect(room.state.turns).toMatchObject([{ access: 'read-only', call: { seat: 'claude', step: true } }]);
    expect(room.answerWith('The plan.').written).toEqual({ 'PLAN.md': 'The plan.\n' });
  });
});

test('a held file that is denied with a reason wakes its agent, which was waiting for a person', async () => {
  const room = new TestRoom({ seats: [seat('claude')], topic: 'go' }).reply('[FILE: .env] Is it right? [NEXT: human]');
  const file = { name: '.env', path: 'copy', held: { doubt: 'secret', source: '.env', bytes: 9 } };
  room.input({ type: 'task-done', task: room.state.tasks[0].id, files: [{ file }] });
  send(room, DENY, 'Post only the names.');
  room.input({ type: 'task-done', task: room.state.tasks[0].id, files: [] });
  expect(room.settled.at(-1)).toContain('Not posted, as Lee Park denied it: “Post only the names.”');
  expect(room.prompt).toContain('Post only the names.');
  expect(await auditOf(room)).toMatchObject([{ kind: 'file', outcome: 'denied', note: 'Post only the names.' }]);
});

test('a check that is denied with a reason does not run, and the agent that made the change acts on the reason', async () => {
  const room = send(
    new TestWorkspaceRoom({ topic: 'claude: go' }).change('Changed. [DONE]'),
    DENY,
    'Put the script back.',
  );
  expect(room.work().settled).toContain('Asked to run the check · Denied by Lee Park: “Put the script back.”');
  expect(room.prompts.at(-1)).toMatchObject({ seat: 'claude', text: expect.stringContaining('Put the script back.') });
  expect(await auditOf(room)).toMatchObject([{ kind: 'check', outcome: 'denied', note: 'Put the script back.' }]);
  expect(room.change('Put back. [DONE]').last).toContain('wants to run the check');
});

describe('Request changes', () => {
  test('with a reason goes back at once, with no post or ping in between', async () => {
    const room = atGate();
    const posts = room.posts.length;
    expect(room.click('Request changes', undefined, lee).answer.form.label).toBe('What should change?');
    expect(room.posts).toHaveLength(posts);
    send(room, 'Request changes', 'Shorter. [DONE]').work();
    expect(room.settled).toContain('Gate after review · Lee Park requested changes: “Shorter. [DONE]”');
    expect(room.prompt).toMatch(/Shorter\. \[DONE\].*Do plan/s);
    expect(await auditOf(room)).toMatchObject([{ outcome: 'changes-requested', by: lee, note: 'Shorter. [DONE]' }]);
  });

  test('takes the next message of whoever closed the form, and nobody else’s', () => {
    const room = atGate().click('Request changes', undefined, lee);
    expect(room.say('looks fine to me').speaking).toEqual([]);
    expect(room.say('shorter', { author: lee }).prompt).toMatch(/shorter.*Do plan/s);
  });

  test('takes that message even if it was written during an outage', () => {
    const room = atGate()
      .click('Request changes', undefined, lee)
      .wait(24 * 3_600_000);
    expect(room.say('shorter', { author: lee, at: room.now - 12 * 3_600_000 }).prompt).toMatch(/shorter.*Do plan/s);
  });

  test('asks someone with a direct copy for a reason, although others have written', () => {
    const room = atGate().say('looks fine to me');
    const found = { present: [], absent: [lee], removed: [] };
    room.input({ type: 'approvers-found', post: room.state.flow.gate.post, found });
    expect(room.click('Request changes', undefined, lee).answer.form).toBeDefined();
    expect(room.speaking).toEqual([]);
  });
});
