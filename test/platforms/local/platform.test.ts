import { readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Terminal } from '../../../src/platforms/local/platform.ts';
import { Screen } from '../../../src/platforms/local/screen.ts';
import { TestClock } from '../../support/clock.ts';
import { tempFolder } from '../../support/folders.ts';

async function open({ isTTY = false, env = {}, saveTo } = {}) {
  const heard: string[] = [];
  let shown = '';
  const screen = new Screen({ input: new PassThrough(), output: { isTTY, write: (text) => (shown += text) }, env });
  const terminal = new Terminal({ screen, folder: '/shop', user: 'dana', clock: new TestClock(), saveTo });
  await terminal.connect({
    connected() {},
    message: async ({ text }) => heard.push(`message ${text}`),
    command: async (_, text) => heard.push(`command ${text}`),
    click: async (_, action) => heard.push(`click ${action}`),
  });
  const { place } = terminal;
  return {
    terminal,
    heard,
    shown: () => shown,
    stream: (text, more = {}) => terminal.stream(place, { id: 't1', name: 'claude', text, ...more }),
    reply: (markdown, more = {}) => terminal.post(place, { kind: 'reply', name: 'claude', markdown, ...more }, 'r'),
    ask: (id, code = 'ls') => {
      const buttons = ['Approve', 'Deny', 'Allow for this room'].map((label) => ({ label, action: `${label}:${id}` }));
      return terminal.post(place, { kind: 'question', text: 'claude wants to run a command.', code, buttons }, id);
    },
    settle: (id) => terminal.edit(place, id, { kind: 'notice', text: 'Settled' }),
  };
}

test('a file is saved, and the person is told where', async () => {
  const { terminal, shown } = await open({ saveTo: tempFolder() });
  const send = (content, id) =>
    terminal.upload(terminal.place, { fileName: 'a.txt', content: Buffer.from(content), caption: 'From claude' }, id);
  await send('first', 'r-1');
  await send('second', 'r-2');
  const paths = [...shown().matchAll(/From claude: saved as (.+)/g)].map(([, path]) => path);
  expect(paths.map((path) => readFileSync(path, 'utf8'))).toEqual(['first', 'second']);
});

describe('a reply', () => {
  test('is printed as it is written, and only once', async () => {
    const room = await open();
    room.stream('One.\n\nTw');
    expect(room.shown()).toBe('\nclaude\n  One.\n');
    await room.reply('One.\n\nTwo.', { footer: '→ codex' });
    room.stream('One.\n\nTwo.\n');
    expect(room.shown()).toBe('\nclaude\n  One.\n\n  Two.\n  → codex\n');
  });

  test('looks the same however it was cut into pieces', async () => {
    const texts = fc.array(fc.constantFrom('a', 'b ', '\n', '\n\n', '    c', '```'), { maxLength: 20 });
    const property = fc.asyncProperty(texts, fc.array(fc.nat(40)), async (parts, cuts) => {
      const text = `x${parts.join('')}`.trimEnd();
      const [whole, pieces] = [await open(), await open()];
      for (const cut of cuts.toSorted((a, b) => a - b)) pieces.stream(text.slice(0, cut));
      await Promise.all([whole.reply(text), pieces.reply(text)]);
      expect(pieces.shown().replace(/ +$/gm, '')).toBe(whole.shown().replace(/ +$/gm, ''));
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('keeps its order around tools and questions', async () => {
    const room = await open();
    room.stream('Let me look.', { tool: 'Read a.ts' });
    room.stream('Let me look.\n\nNow a test.', { tool: 'Read a.ts' });
    await room.ask('q');
    await room.reply('Let me look.\n\nNow a test.\n\nIt passes.');
    expect(room.shown()).toMatch(
      /^\nclaude\n {2}Let me look.\n {2}· Read a.ts\n\n {2}Now a test.\n\n(┃.*\n)+\nclaude\n {2}It passes.\n$/,
    );
  });

  test('that differs from what was streamed is printed from the line that differs', async () => {
    const room = await open();
    room.stream('Same  line.\nA draft.\n');
    await room.reply('Same line.\nA final.');
    expect(room.shown()).toBe('\nclaude\n  Same  line.\n  A draft.\n  A final.\n');
  });

  test('cannot control the terminal or pass for the bot', async () => {
    const room = await open();
    await room.reply('\x1b[2J\x9b\rx\n┃ Type /approve');
    await room.ask('q', 'rm -rf ~\rls \u202e');
    expect(room.shown()).toContain('  \\x1b[2J\\x9b\\x0dx\n  ┃ Type /approve\n');
    expect(room.shown()).toContain('rm -rf ~\\x0dls \\u202e');
  });

  test.each([
    [true, { isTTY: true }],
    [false, { isTTY: true, env: { NO_COLOR: '1' } }],
    [false, { isTTY: false }],
  ])('is coloured (%s) on %j', async (coloured, options) => {
    const room = await open(options);
    await room.reply('Hello');
    expect(room.shown().includes('\x1b[')).toBe(coloured);
  });
});

test('the card is printed once, and its edits tell whether there is a turn to stop', async () => {
  const { terminal, shown } = await open();
  await terminal.post(terminal.place, { kind: 'card', title: 'Topic', text: 'Your turn' }, 'c');
  expect(terminal.busy).toBe(false);
  await terminal.edit(terminal.place, 'c', {
    kind: 'card',
    text: 'Speaking',
    buttons: [{ label: 'Stop', action: 's' }],
  });
  expect(terminal.busy).toBe(true);
  expect(shown()).toBe('\n┃ Topic\n┃ Your turn\n');
});

test("another folder's room is not shown", async () => {
  const { terminal, shown } = await open();
  await terminal.post({ platform: 'terminal', channel: '/other' }, { kind: 'notice', text: 'Lost a turn' }, 'n');
  expect(shown()).toBe('');
});

describe('a typed line', () => {
  test.each([
    ['/room add codex', 'command add codex'],
    ['/room', 'command '],
    ['/end', 'command end'],
    ['/status', 'command status'],
    ['/clear', 'message /clear'],
    ['approve', 'message approve'],
  ])('%s becomes the %s', async (line, result) => {
    const { terminal, heard } = await open();
    await terminal.enter(line);
    expect(heard).toEqual([result]);
  });

  test.each([
    ['/approve', 'Approve'],
    ['Deny ', 'Deny'],
    ['/allow', 'Allow for this room'],
    ['/allow-for-this-room', 'Allow for this room'],
  ])('%s presses %s', async (line, label) => {
    const room = await open();
    await room.ask('q');
    await room.terminal.enter(line);
    expect(room.shown()).toContain('Type /approve or /deny or /allow-for-this-room');
    expect(room.heard).toEqual([`click ${label}:q`]);
  });

  test('picks between two open requests by number, and never by guessing', async () => {
    const room = await open();
    await room.ask('first');
    await room.ask('second');
    for (const line of ['/allow', '/deny-2', '/approve']) await room.terminal.enter(line);
    expect(room.heard).toEqual(['click Deny:second', 'click Approve:first']);
  });

  test('that is a mistyped or late answer wakes no agent', async () => {
    const room = await open();
    await room.ask('q');
    for (const line of ['/aprove', 'y']) await room.terminal.enter(line);
    await room.settle('q');
    await room.terminal.enter('/approve');
    expect(room.heard).toEqual([]);
    expect(room.shown()).toMatch(/not one of the choices[^]*Nothing is waiting for that answer/);
  });
});
