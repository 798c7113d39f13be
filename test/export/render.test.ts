import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { createMask } from '../../src/base/secrets/mask.ts';
import { renderTranscript } from '../../src/export/render.ts';
import { readTranscript } from '../../src/export/transcript.ts';
import { place, TestRoom } from '../router/test-room.ts';

const usage = { input: 2100, cached: 9800, output: 420, usd: 0.14 };

async function render(table: TestRoom, format) {
  return renderTranscript(await readTranscript(table.batches, createMask([{ API_KEY: 'hunter2-secret' }])), format);
}

function job() {
  const table = new TestRoom({ seats: ['claude', 'codex'], topic: 'why hunter2-secret?' });
  return table.wait(41_000).reply('Because. [NEXT: codex]', { usage }).wait(9000).fail('logged-out');
}

test('the JSON export has exactly the documented fields', async () => {
  const none = { unpriced: 0, unpricedTokens: 0, unreported: 0, cutOff: 0 };
  expect(JSON.parse(await render(job(), 'json'))).toEqual({
    version: 1,
    id: 'r1',
    topic: 'why [secret]?',
    place,
    open: true,
    openedAt: '2027-01-15T08:00:00.000Z',
    mode: 'round-robin',
    agents: ['claude', 'codex'].map((name) => ({ name, agent: name, type: name, access: 'ask' })),
    messages: [
      { n: 1, at: '2027-01-15T08:00:00.000Z', from: 'person', name: 'Dana', text: 'why [secret]?' },
      {
        n: 2,
        at: '2027-01-15T08:00:41.000Z',
        from: 'agent',
        name: 'claude',
        text: 'Because.',
        next: ['codex'],
        turn: 1,
      },
    ],
    notes: [],
    turns: [
      { n: 1, agent: 'claude', outcome: 'finished', startedAt: '2027-01-15T08:00:00.000Z', ms: 41_000, usage },
      {
        n: 2,
        agent: 'codex',
        outcome: 'failed',
        startedAt: '2027-01-15T08:00:41.000Z',
        ms: 9000,
        error: { kind: 'logged-out', message: 'it broke' },
      },
    ],
    audit: [],
    endings: [],
    totals: {
      turns: 1,
      ms: 50_000,
      ...usage,
      ...none,
      agents: [
        { name: 'claude', turns: 1, ms: 41_000, ...usage, ...none },
        { name: 'codex', turns: 0, ms: 9000, input: 0, cached: 0, output: 0, ...none },
      ],
    },
  });
});

test.for(['md', 'html'])("%s shows each turn's time, tokens and cost, and failures", async (format) => {
  const text = await render(job(), format);
  expect(text).toContain('→ codex · 41 s · 12.3k tokens (2.1k in, 9.8k cached, 420 out) · $0.14');
  expect(text).toMatch(/it broke[^]*failed \(logged-out\) · 9 s · usage not reported/);
  expect(text).not.toContain('hunter2');
});

const PIECES = [
  '<script>',
  '</title>',
  '<img src=x onerror=1>',
  '<!--',
  '![a](https://x.test/a)',
  '![a][r]',
  '[r]: https://x.test',
  '[a](javascript:1)',
  '[a](https://x.test "a")',
  '## Dana',
  '```',
  '~~~',
  '`',
  '\\',
  '"',
  '> ',
  '- ',
  '|',
  '\t',
  '\n',
  '\n\n',
  '\r',
  'a',
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 10 }).map((pieces) => `x\n${pieces.join('')}`);
const roomOf = (text: string) => {
  const table = new TestRoom({ seats: ['a'] });
  return table.say(text, { author: { id: 'U9', name: text } }).reply(text);
};

test('no text becomes anything that runs or loads in the HTML', async () => {
  const allowed =
    /^<(?:\/?(?:p|br|hr|h\d|ul|ol|li|pre|code|em|strong|s|blockquote|table|thead|tbody|tr|th|td|a|header|main|article|div|span|time|footer|html)|(?:article|div|code) class="[^"]*"|span aria-hidden="true"|a href="https:[^"]*"(?: title="[^"]*")?)>$/;
  const check = async (text: string) => {
    const [head, body] = (await render(roomOf(text), 'html')).split('</style>');
    expect(head).toMatch(/default-src 'none'[^]*<title>[^<]*<\/title>\n<style>/);
    expect(body.match(/<[^>]*>/g).filter((tag) => !allowed.test(tag))).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(hostile, check), { seed: 1, numRuns: 200 });
});

test('no text becomes HTML, an image or another message in the Markdown', async () => {
  const types = (node) => [node.type, ...(node.children ?? []).flatMap(types)];
  const check = async (text: string) => {
    const tree = fromMarkdown(await render(roomOf(text), 'md'));
    expect(types(tree).filter((type) => /html|image|definition/.test(type))).toEqual([]);
    expect(tree.children.filter(({ type }) => type === 'heading')).toHaveLength(3);
  };
  await fc.assert(fc.asyncProperty(hostile, check), { seed: 1, numRuns: 200 });
});

test('ordinary Markdown is kept as written, and drawn in the HTML', async () => {
  const table = new TestRoom({ topic: '*as typed*' }).reply('**Use** `Vec<String>`\n\n```\n<b>\n```');
  expect(await render(table, 'md')).toContain('\n\n> **Use** `Vec<String>`\n>\n> ```\n> <b>\n> ```\n');
  expect(await render(table, 'html')).toMatch(/>\*as typed\*<\/div>[^]*<strong>Use<\/strong> <code>Vec&lt;String&gt;/);
});

test.for(['> ', '_a*'])('a reply of %j over and over is still exported', async (unit) => {
  const table = new TestRoom({ topic: 'go' }).reply(`start ${unit.repeat(10_000)}\n${unit.repeat(10_000)}`);
  for (const format of ['md', 'html']) expect(await render(table, format)).toContain('start');
});
