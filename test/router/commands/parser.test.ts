import { expect, test } from 'vitest';
import { findCommand, helpMessage, parseCommand } from '../../../src/router/commands/parser.ts';
import { COMMANDS } from '../../../src/router/commands/table.ts';

test.each([
  ['start', 'start', {}, ''],
  [
    'Start agents=claude:architect,claude:critic Mode=DIRECTED Why is a=b?\nMore',
    'start',
    { agents: ['claude:architect', 'claude:critic'], mode: 'directed' },
    'Why is a=b?\nMore',
  ],
  ['start agents=claude, codex rounds=2 go', 'start', { agents: ['claude', 'codex'], rounds: 2 }, 'go'],
  ['start workspace=“shop” go', 'start', { workspace: 'shop' }, 'go'],
  ['start rounds=2 -- mode=loud fails', 'start', { rounds: 2 }, 'mode=loud fails'],
  [
    'run build thread=FALSE budget=5 plan=codex go',
    'run',
    { flow: 'build', thread: false, budget: { usd: 5 }, plan: 'codex' },
    'go',
  ],
  ['start --force fails', 'start', {}, '--force fails'],
  ['add codex:critic', 'add', {}, 'codex:critic'],
  ['why?', 'why', {}, ''],
  ['', 'help', {}, ''],
])('%j parses', (text, name, options, argument) => {
  expect(parseCommand(text)).toEqual({ command: { name, options, argument } });
});

test.each([
  ['begin', '"begin" is not a command'],
  ['start agent=claude', 'has no option "agent"'],
  ['start mode=loud', '`mode` must be one of round-robin, directed'],
  ['start rounds=0', 'a whole number from 1 to 100'],
  ['start thread=maybe', 'true or false'],
  ['start budget=lots', '`budget` must be dollars'],
  ['start agents=', '`agents` must be a name'],
  ['add', 'Type it as `/room add AGENT`'],
])('%j is refused with the fix', (text, error) => {
  expect(parseCommand(text).error).toContain(error);
});

test('a refusal does not repeat a huge word', () => {
  expect(parseCommand('x'.repeat(300_000)).error).toMatch(/^"…" \(300000 characters\) is not a command/);
});

test('a message is a command only when all of it parses as one', () => {
  expect(findCommand('stop', true).command.name).toBe('stop');
  expect(findCommand('/room status', false).command.name).toBe('status');
  expect(findCommand('/end', false).command.name).toBe('end');
  for (const text of [
    'stop the server from crashing',
    'why is it slow',
    'add two numbers',
    '/endpoint is down',
    '/rooms',
    '',
  ]) {
    expect(findCommand(text, true)).toBeUndefined();
  }
  expect(findCommand('status', false)).toBeUndefined();
});

test.each(COMMANDS)('$name also works as plain text', ({ name }) => {
  const text = [name, { add: 'codex', remove: 'codex', run: 'build' }[name] ?? ''].join(' ');
  expect(findCommand(text, true).command.name).toBe(name);
});

const helpOn = (platform) => helpMessage({ platform, channel: 'C1' }).text;

test('the help lists every command of the table', () => {
  for (const { summary } of COMMANDS) expect(helpOn('slack')).toContain(summary);
});

test('the help speaks of mentions only in chat, and of threads without commands only on Slack', () => {
  const says = (words) => ['slack', 'discord', 'local'].filter((platform) => helpOn(platform).includes(words));
  expect([says('@Roomful stop'), says('the only way')]).toEqual([['slack', 'discord'], ['slack']]);
});
