import { expect, test } from 'vitest';
import { parseRoomId } from '../../../src/rooms/resuming/resume.ts';
import { findCommand } from '../../../src/router/commands/parser.ts';

test.for([
  '3f9a1c07be',
  '`3f9a1c07be`',
  '3F9A1C07BE.',
  '“3f9a1c07be”',
  'roomful/3f9a1c07be',
  '`origin/roomful/3f9a1c07be-2`',
])('an id is read from %s', (typed) => expect(parseRoomId(typed)).toBe('3f9a1c07be'));

test.for(['the migration', '../3f9a1c07be', '``'])('%s is no id', (typed) =>
  expect(parseRoomId(typed)).toBeUndefined(),
);

test('in a mention, resume takes an id only with the slash', () => {
  expect(findCommand('resume the migration', true)).toBeUndefined();
  expect(findCommand('resume', true)).toMatchObject({ command: { name: 'resume', argument: '' } });
  expect(findCommand('/room resume 3f9a', true)).toMatchObject({ command: { name: 'resume', argument: '3f9a' } });
});
