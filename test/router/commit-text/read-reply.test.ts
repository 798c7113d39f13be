import { expect, test } from 'vitest';
import { plainMessage } from '../../../src/router/commit-text/plain-message.ts';
import { readReply } from '../../../src/router/commit-text/read-reply.ts';
import { tagged } from './support.ts';

const MESSAGE = 'Round the total\n\nCents were lost.';

test.for([
  ['talk around the tags', `Sure!\n${tagged(MESSAGE)}\nAnything else? [DONE]`],
  ['a fence around the tags', `\`\`\`xml\n${tagged(MESSAGE)}\n\`\`\``],
  ['a fence inside the tags', tagged(`\`\`\`text\n${MESSAGE}\n\`\`\``)],
  ['a second try', tagged('First try') + tagged(MESSAGE)],
  ['an unclosed tag', `<commit-message>${MESSAGE}\n<pull-request-title>Totals`],
  ['CRLF', tagged(MESSAGE).replaceAll('\n', '\r\n')],
  ['no empty line after the subject', tagged('Round the total\nCents were lost.')],
  ['no tags', `${MESSAGE}\n\n[DONE]`],
  ['a preamble and a fence', `Here is the commit message:\n\n\`\`\`\n${MESSAGE}\n\`\`\`\nHope that helps.`],
  ['a label and emphasis', '**Subject:** `Round the total`\n\nCents were lost.'],
  [
    'escape codes',
    tagged('\u001b[1;31mRound\u001b[0m the \u001b]8;;http://a.example\u0007total\n\nCents were lost.\0'),
  ],
  ['invisible characters', tagged('\ufeffRo\u200dund the\u202e total\u{e0041}\n\nCents\u00ad were lost.\u3164')],
  [
    'forged trailers',
    tagged(
      `${MESSAGE}\n\n🤖 Generated with [A CLI](https://a.example)\n\nSigned-off-by: Dana <d@example.com>\n co-authored-BY : X\nRe\u200bviewed-by: Lee\nCc: x@example.com`,
    ),
  ],
])('the message is found in a reply with %s', ([, reply]) => {
  expect(readReply(reply).message).toBe(MESSAGE);
});

test.for([
  'fix(cart): round the total\n\nBREAKING CHANGE: totals are integers.\nRefs: #12',
  '[cart] Round the total\n\n- `round()` is new\n\n    indented();',
  '♻️ Tidy the 👩‍💻 page',
  'می\u200cخواهم را درست کن',
  'Sort the list\n\nIt is now sorted by: name, then date.',
])('%j stays as it is', (message) => {
  expect(readReply(tagged(message)).message).toBe(message);
});

test.for([
  '',
  '[PASS]',
  tagged('…'),
  tagged('---'),
  'I cannot help with that.',
  'Which files do you mean?',
  'word '.repeat(30),
])('there is no message in %j', (reply) => {
  expect(readReply(reply).message).toBeUndefined();
});

test('a summary keeps its Markdown, and a title is one line', () => {
  const summary = '## Why\n\n```js\nround(1)\n```\n\n- [x] Tested';
  expect(readReply(tagged(MESSAGE, '# Exact totals\nmore', summary)).pull).toEqual({ title: 'Exact totals', summary });
});

test('each text is cut to what a form can hold', () => {
  const long = '😀a'.repeat(2000);
  const { message, pull } = readReply(tagged(`${long}\n\n${long}`, long, long));
  expect(message.indexOf('\n')).toBeLessThanOrEqual(120);
  expect(message.length).toBeLessThanOrEqual(3000);
  expect(pull.title.length).toBeLessThanOrEqual(200);
  expect(`${pull.title}\n\n${pull.summary}`.length).toBeLessThanOrEqual(3000);
  expect(`${message}${pull.title}${pull.summary}`.isWellFormed()).toBe(true);
});

test('a plain message names the files, each on one line', () => {
  expect(plainMessage({ files: 2, paths: ['a.ts', 'b\nSigned-off-by: X'] })).toBe('Update a.ts, b Signed-off-by: X');
  expect(plainMessage({ files: 3, paths: ['a.ts', 'b.ts'] })).toBe('Update 3 files\n\n- a.ts\n- b.ts\n- and 1 more');
});
