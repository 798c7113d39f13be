import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { Screen } from '../../../src/platforms/terminal/screen.ts';
import { Terminal } from '../../../src/platforms/terminal/terminal.ts';
import { TestRoom } from '../../router/test-room.ts';

test('each proposed note has a word of its own', () => {
  const output = { isTTY: false, write() {} };
  const terminal = new Terminal(new Screen({ input: new PassThrough(), output, env: {} }));
  const proposals = new TestRoom({ topic: 'go' }).reply('[REMEMBER: a] [REMEMBER: b]').posts.filter(({ code }) => code);
  for (const view of proposals) terminal.show(view.code, view);
  expect(['/remember', '/remember-2'].map((word) => terminal.parse(word).text)).toEqual(
    proposals.map(({ buttons }) => buttons[0].action),
  );
  terminal.removeButtons('a');
  terminal.removeButtons('b');
  expect(terminal.parse('/remember')).toBeUndefined();
});
