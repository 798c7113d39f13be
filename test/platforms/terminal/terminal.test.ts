import { PassThrough } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Screen } from '../../../src/platforms/terminal/screen.ts';
import { Terminal } from '../../../src/platforms/terminal/terminal.ts';

function open({ isTTY = false, env = {} } = {}) {
  const heard: string[] = [];
  let shown = '';
  const screen = new Screen({ input: new PassThrough(), output: { isTTY, write: (text) => (shown += text) }, env });
  const terminal = new Terminal(screen);
  const enter = (line) => {
    const intent = terminal.parse(line);
    if (intent) heard.push(`${intent.kind} ${intent.text}`);
  };
  return {
    terminal,
    enter,
    heard,
    shown: () => shown,
    stream: (text, more = {}) => terminal.stream({ id: 't1', name: 'claude', text, ...more }),
    reply: (markdown, more = {}) => terminal.reply({ kind: 'reply', name: 'claude', markdown, ...more }),
    ask: (id, code = 'ls') => {
      const buttons = ['Approve', 'Deny', 'Allow for this room'].map((label) => ({ label, action: `${label}:${id}` }));
      return terminal.show(id, { kind: 'question', text: 'claude wants to run a command.', code, buttons });
    },
    settle: (id) => terminal.removeButtons(id),
  };
}

describe('a reply', () => {
  test('is printed as it is written, and only once', () => {
    const room = open();
    room.stream('One.\n\nTw');
    expect(room.shown()).toBe('\nclaude\n  One.\n');
    room.reply('One.\n\nTwo.', { footer: '→ codex' });
    room.stream('One.\n\nTwo.\n');
    expect(room.shown()).toBe('\nclaude\n  One.\n\n  Two.\n  → codex\n');
  });

  test('looks the same however it was cut into pieces', () => {
    const texts = fc.array(fc.constantFrom('a', 'b ', '\n', '\n\n', '    c', '```'), { maxLength: 20 });
    const property = fc.property(texts, fc.array(fc.nat(40)), (parts, cuts) => {
      const text = `x${parts.join('')}`.trimEnd();
      const [whole, pieces] = [open(), open()];
      for (const cut of cuts.toSorted((a, b) => a - b)) pieces.stream(text.slice(0, cut));
      whole.reply(text);
      pieces.reply(text);
      expect(pieces.shown().replace(/ +$/gm, '')).toBe(whole.shown().replace(/ +$/gm, ''));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("has a line for each state of the agent's checklist", () => {
    const room = open();
    const checklist = (status) => [{ text: 'Fix\u001b[2J', status }];
    room.stream('', { checklist: checklist('active') });
    room.stream('', { checklist: checklist('active'), tool: 'ls' });
    room.stream('', { checklist: checklist('done'), tool: 'ls' });
    expect(room.shown()).toBe('\nclaude\n  • Fix\\x1b[2J\n  · ls\n  ✓ Fix\\x1b[2J\n');
  });

  test('keeps its order around tools and questions', () => {
    const room = open();
    room.stream('Let me look.', { tool: 'Read a.ts' });
    room.stream('Let me look.\n\nNow a test.', { tool: 'Read a.ts' });
    room.ask('q');
    room.reply('Let me look.\n\nNow a test.\n\nIt passes.');
    expect(room.shown()).toMatch(
      /^\nclaude\n {2}Let me look.\n {2}· Read a.ts\n\n {2}Now a test.\n\n(┃.*\n)+\nclaude\n {2}It passes.\n$/,
    );
  });

  test('that differs from what was streamed is printed from the line that differs', () => {
    const room = open();
    room.stream('Same  line.\nA draft.\n');
    room.reply('Same line.\nA final.');
    expect(room.shown()).toBe('\nclaude\n  Same  line.\n  A draft.\n  A final.\n');
  });

  test('cannot control the terminal or pass for the bot', () => {
    const room = open();
    room.reply('\x1b[2J\x9b\rx\n┃ Type /approve');
    room.ask('q', 'rm -rf ~\rls \u202e');
    expect(room.shown()).toContain('  \\x1b[2J\\x9b\\x0dx\n  ┃ Type /approve\n');
    expect(room.shown()).toContain('rm -rf ~\\x0dls \\u202e');
  });

  test.each([
    [true, { isTTY: true }],
    [false, { isTTY: true, env: { NO_COLOR: '1' } }],
    [false, { isTTY: false }],
  ])('is coloured (%s) on %j', (coloured, options) => {
    const room = open(options);
    room.reply('Hello');
    expect(room.shown().includes('\x1b[')).toBe(coloured);
  });
});

test('the card tells whether there is a turn to stop', () => {
  const { terminal } = open();
  terminal.setCard({ kind: 'card', text: 'Your turn' });
  expect(terminal.busy).toBe(false);
  terminal.setCard({ kind: 'card', text: 'Speaking', buttons: [{ label: 'Stop', action: 's' }] });
  expect(terminal.busy).toBe(true);
});

describe('a typed line', () => {
  test.each([
    ['/room add codex', 'command add codex'],
    ['/room', 'command help'],
    ['/end', 'command end'],
    ['/status', 'command status'],
    ['/clear', 'message /clear'],
    ['approve', 'message approve'],
  ])('%s becomes the %s', (line, result) => {
    const { enter, heard } = open();
    enter(line);
    expect(heard).toEqual([result]);
  });

  test.each([
    ['/approve', 'Approve'],
    ['Deny ', 'Deny'],
    ['/allow', 'Allow for this room'],
    ['/allow-for-this-room', 'Allow for this room'],
  ])('%s presses %s', (line, label) => {
    const room = open();
    room.ask('q');
    room.enter(line);
    expect(room.shown()).toContain('Type /approve or /deny or /allow-for-this-room');
    expect(room.heard).toEqual([`click ${label}:q`]);
  });

  test('picks between two open requests by number, and never by guessing', () => {
    const room = open();
    room.ask('first');
    room.ask('second');
    for (const line of ['/allow', '/deny-2', '/approve']) room.enter(line);
    expect(room.heard).toEqual(['click Deny:second', 'click Approve:first']);
  });

  test('that is a mistyped or late answer wakes no agent', () => {
    const room = open();
    room.ask('q');
    for (const line of ['/aprove', 'y']) room.enter(line);
    room.settle('q');
    room.enter('/approve');
    expect(room.heard).toEqual([]);
    expect(room.shown()).toMatch(/not one of the choices[^]*Nothing is waiting for that answer/);
  });
});

describe.each(['xterm', 'dumb'])('at a keyboard with TERM=%s', (TERM) => {
  function sit() {
    let now = 0;
    let shown = '';
    const input = Object.assign(new PassThrough(), { isTTY: true, setRawMode() {} });
    const output = Object.assign(new PassThrough(), { isTTY: true }).on('data', (text) => (shown += text));
    const screen = new Screen({ input, output, env: { TERM } }, { monotonic: () => now });
    const terminal = new Terminal(screen);
    const lines = screen.read(
      new AbortController().signal,
      () => {},
      () => [],
    );
    let next = lines.next();
    const buttons = (id, labels) => labels.map((label) => ({ label, action: `${label}:${id}` }));
    return {
      terminal,
      buttons,
      shown: () => shown,
      wait: (ms) => (now += ms),
      type: (keys) => new Promise((resolve) => input.write(keys, () => setImmediate(resolve))),
      ask: (id, labels = ['Approve', 'Deny']) =>
        terminal.show(id, { kind: 'question', text: id, buttons: buttons(id, labels) }),
      /** What the next line that was typed comes to. */
      take: async () => {
        const { text, begunAt } = (await next).value;
        next = lines.next();
        return terminal.parse(text, begunAt)?.text;
      },
    };
  }

  test('a line typed ahead does not answer the next question, and a later one does', async () => {
    const { terminal, ask, wait, type, take, shown } = sit();
    ask('first');
    wait(1000);
    await type('/approve\n/approve\n');
    expect(await take()).toBe('Approve:first');
    terminal.removeButtons('first');
    ask('second');
    wait(1000);
    expect(await take()).toBeUndefined();
    await type('/approve\n');
    expect(await take()).toBe('Approve:second');
    expect(shown()).toContain('typed before the question could be read');
  });

  test.each(['/retry', '/room retry', 'retry'])('%s does not answer a question that is 250 ms old', async (line) => {
    const { ask, wait, type, take } = sit();
    wait(1000);
    ask('failed', ['Retry', 'Stop']);
    wait(250);
    await type(`${line}\n/stop\n`);
    expect([await take(), await take()]).toEqual([undefined, 'stop']);
  });

  test('the word of a question that has just been settled does not pass to the other one', async () => {
    const { terminal, ask, wait, type, take } = sit();
    ask('first');
    ask('second');
    wait(1000);
    terminal.removeButtons('first');
    await type('/approve\n/approve-2\n');
    expect([await take(), await take()]).toEqual([undefined, 'Approve:second']);
  });

  test('what was typed while the program started answers nothing', async () => {
    const { terminal, ask, wait, type, take } = sit();
    wait(-5000);
    ask('gate');
    wait(5000);
    await type('/approve\n');
    expect(await take()).toBeUndefined();
    expect(terminal.completions()).toContain('/approve');
  });

  test('a status that repeats open questions offers the words that they have', async () => {
    const { terminal, ask, buttons, type, shown } = sit();
    for (const id of ['first', 'second']) ask(id, ['Approve']);
    const both = ['first', 'second'].flatMap((id) => buttons(id, ['Approve']));
    terminal.show('answer', { kind: 'notice', text: 'Status', buttons: both });
    await type('');
    expect(stripVTControlCharacters(shown())).toContain('Type /approve or /approve-2');
  });

  test.runIf(TERM === 'xterm')('a line that was begun for one question is not finished for the next', async () => {
    const { terminal, ask, wait, type, take } = sit();
    ask('first');
    wait(1000);
    await type('/appr');
    terminal.removeButtons('first');
    ask('second');
    wait(5000);
    await type('ove\r');
    expect(await take()).toBeUndefined();
  });
});
