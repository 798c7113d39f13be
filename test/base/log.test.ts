import { expect, test } from 'vitest';
import { createLog } from '../../src/base/log.ts';
import { createMask } from '../../src/base/secrets/mask.ts';

function capture(isTTY, env = {}) {
  const lines: string[] = [];
  const log = createLog(
    { isTTY, write: (line) => lines.push(line) },
    createMask([{ MY_TOKEN: 'a "quoted" secret' }]),
    env,
  );
  return { log, lines };
}

test('a piped log is JSON, with secrets masked wherever they are', () => {
  const { log, lines } = capture(false);
  log.child({ room: 'r1' }).warn({ err: new Error('line\nxoxb-1234567890-abc') }, 'saw a "quoted" secret');
  expect(JSON.parse(lines[0])).toMatchObject({
    level: 40,
    room: 'r1',
    msg: 'saw [secret]',
    err: { message: 'line\n[secret]' },
  });
  expect(lines[0]).not.toContain('xoxb');
});

test('a log in a terminal is readable and cannot move the cursor', () => {
  const { log, lines } = capture(true, { NO_COLOR: '1' });
  log.warn({ agent: 'a "quoted" secret' }, 'odd \x1b[2J');
  expect(lines[0]).toMatch(/^\d\d:\d\d:\d\d warning odd \\x1b\[2J agent="\[secret\]"\n$/);
});

test('a piped log holds no control code, as it may end up in a terminal', () => {
  const { log, lines } = capture(false);
  log.warn('odd \x9b2J\u202e');
  expect(lines[0]).toContain('"msg":"odd \\u009b2J\\u202e"');
});

test('debug lines appear only when asked for', () => {
  const [quiet, loud] = [capture(false), capture(false, { ROOMFUL_LOG_LEVEL: 'debug' })];
  for (const { log } of [quiet, loud]) log.debug('detail');
  expect([quiet.lines.length, loud.lines.length]).toEqual([0, 1]);
  expect(() => capture(false, { ROOMFUL_LOG_LEVEL: 'loud' })).toThrow('ROOMFUL_LOG_LEVEL must be one of');
});

test('an error is logged without what a library has hung on it', () => {
  const { log, lines } = capture(false);
  const cause = new Error('timed out');
  log.warn({ err: Object.assign(new Error('failed', { cause }), { code: 7, requestBody: 'zebra' }) }, 'no luck');
  expect(JSON.parse(lines[0]).err).toEqual({
    type: 'Error',
    message: 'failed: timed out',
    code: 7,
    stack: expect.stringContaining('log.test.ts'),
  });
});

test('in a terminal, a warning gives its cause and an error its stack as well', () => {
  const { log, lines } = capture(true, { NO_COLOR: '1' });
  for (const level of ['warn', 'error']) log[level]({ room: 'r1', err: new Error('no disk') }, 'Not saved');
  expect(lines[0]).toMatch(/ warning Not saved \(no disk\) room="r1"\n$/);
  expect(lines[1]).toMatch(/ error Not saved \(no disk\) room="r1"\n +at .*log.test.ts/);
});
