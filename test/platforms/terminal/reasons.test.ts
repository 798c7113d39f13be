import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { Screen } from '../../../src/platforms/terminal/screen.ts';
import { Terminal } from '../../../src/platforms/terminal/terminal.ts';
import { command } from '../../export/audit/support.ts';
import { TestRoom } from '../../router/test-room.ts';
import { BUILD, TestWorkspaceRoom } from '../../router/test-workspace-room.ts';

/** A terminal that shows the room's open questions. */
function show(room) {
  let shown = '';
  const output = { isTTY: false, write: (text) => (shown += text) };
  const terminal = new Terminal(new Screen({ input: new PassThrough(), output, env: {} }));
  for (const { post, view } of room.state.questions) terminal.show(String(post), view);
  return { terminal, shown: () => shown, posts: room.state.questions.map(({ post }) => post) };
}
const twoRequests = () => new TestRoom({ topic: 'go' }).request(command('ls'), 'a').request(command('rm'), 'b');

test.each([
  ['/deny', 'deny', 0, undefined],
  ['/deny Use  PNPM', 'explain', 0, 'Use  PNPM'],
  ['/deny-2 /end', 'explain', 1, '/end'],
  ['/deny-with-a-reason-2 no', 'explain', 1, 'no'],
])('%s presses %s', (line, verb, question, reason) => {
  const { terminal, posts } = show(twoRequests());
  expect(terminal.parse(line)).toEqual({ kind: 'click', text: `${verb}:r1:${posts[question]}`, reason });
});

test('/deny stays the plain Deny once only a second request is open, and prose stays a message', () => {
  const { terminal, posts } = show(twoRequests());
  terminal.removeButtons(String(posts[0]));
  expect(terminal.parse('/deny').text).toBe(`deny:r1:${posts[1]}`);
  expect(terminal.parse('deny all guests').kind).toBe('message');
});

test('a reason is not sent if it was begun before its question, or nothing waits for it', () => {
  const { terminal, shown, posts } = show(twoRequests());
  expect(terminal.parse('/deny no', 0)).toBeUndefined();
  for (const post of posts) terminal.removeButtons(String(post));
  expect(terminal.parse('/deny no')).toBeUndefined();
  expect(shown()).toMatch(/before the question could be read.*Nothing is waiting/s);
});

test('Request changes takes its text on the same line, and says so if it has none', () => {
  const room = new TestWorkspaceRoom({ topic: 'Fix it', choices: { flow: BUILD } });
  const { terminal, shown, posts } = show(room.answerWith('The plan.').answerWith('VERDICT: APPROVED'));
  terminal.show('answer', room.click('Request changes').answer);
  expect(shown()).toContain('Type /request-changes TEXT');
  expect(terminal.parse('/request-changes shorter')).toEqual({
    kind: 'click',
    text: `revise:r1:${posts[0]}`,
    reason: 'shorter',
  });
});
