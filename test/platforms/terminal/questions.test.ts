import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { Screen } from '../../../src/platforms/terminal/screen.ts';
import { Terminal } from '../../../src/platforms/terminal/terminal.ts';
import { asking, questions } from '../../router/questions/inquiry-support.ts';

function show(question) {
  let shown = '';
  const output = { isTTY: false, write: (text) => (shown += text) };
  const terminal = new Terminal(new Screen({ input: new PassThrough(), output, env: {} }));
  const [{ post, view }] = asking(questions(question)).state.questions;
  terminal.show(String(post), view);
  return { terminal, post, shown: () => shown };
}
const choices = [{ label: 'Approve' }, { label: 'Red\u001b[2J' }];

test("an agent's choices are typed as a message, and never become words of the bot's", () => {
  const { terminal, shown, post } = show({ text: 'Which?', choices, multiple: true, optional: true });
  expect(shown()).toMatch(/Type “Approve” or “Red.*” or \/leave-blank or \/skip-the-question/);
  expect(shown()).not.toContain('\u001b');
  for (const text of ['approve', '1, 2', 'yes', 'done'])
    expect(terminal.parse(text)).toEqual({ kind: 'message', text });
  expect(terminal.parse('/approve')).toBeUndefined();
  expect(terminal.parse('/leave-blank')).toEqual({ kind: 'click', text: `submit:r1:${post}:0` });
});

test('a line that was begun before the question is not sent as its answer, unless it stops the work', () => {
  const { terminal, shown } = show({ text: 'Which?', choices });
  expect(terminal.parse('and the docs', 0)).toBeUndefined();
  expect(shown()).toContain('before the question could be read');
  expect(terminal.parse('stop', 0)).toEqual({ kind: 'message', text: 'stop' });
});
