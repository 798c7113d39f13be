import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { terminalCli } from '../../../src/agents/terminal/claude.ts';
import { LONGEST_MESSAGE, MOST_MESSAGES, readSessions } from '../../../src/agents/terminal/read-sessions.ts';
import { tempFolder } from '../../support/folders.ts';

const ID = '0d08450b-a87b-4675-a778-e20f089d045f';
const since = Date.parse('2020-01-02');
const timestamp = '2020-01-03T00:00:00.000Z';
const model = 'claude-sonnet-4-5';
let calls = 0;

const typed = (content, extra = {}) => ({
  type: 'user',
  timestamp,
  origin: { kind: 'human' },
  message: { content },
  ...extra,
});
const reply = (text) => ({
  type: 'assistant',
  timestamp,
  message: {
    id: `m${calls++}`,
    model,
    content: [{ type: 'text', text }],
    usage: { input_tokens: 100, output_tokens: 10 },
  },
});
const totals = (n) => ({
  type: 'cost-state',
  modelUsage: { [model]: { inputTokens: 100 * n, outputTokens: 10 * n, costUSD: n } },
});

function seat() {
  const home = realpathSync(tempFolder());
  const folder = join(home, '.claude/projects/shop');
  mkdirSync(folder, { recursive: true });
  const lines = (records) => records.map((each) => `${JSON.stringify(each)}\n`).join('');
  const mask = (text) => text.replaceAll('hunter2', '[masked]');
  const read = (records = [], name = ID) => {
    writeFileSync(join(folder, `${name}.jsonl`), lines(records));
    return readSessions(terminalCli, { home, since, source: { endpoints: [], vendor: 'anthropic' }, mask });
  };
  return { folder, lines, read };
}

test('gives each new prompt and its final reply, masked, and what the totals have gained', async () => {
  const earlier = typed('from the room', { timestamp: '2020-01-01T00:00:00.000Z' });
  const command = typed('<command-name>/model</command-name>', { origin: undefined });
  const records = [earlier, totals(1), command, typed('use hunter2'), reply('Looking.'), reply('Done.'), totals(4)];
  expect(await seat().read(records)).toEqual({
    messages: [
      { from: 'person', text: 'use [masked]' },
      { from: 'agent', text: 'Done.' },
    ],
    omitted: 0,
    session: ID,
    usage: { input: 300, cached: 0, output: 30, usd: 3 },
  });
});

test('the cost of a CLI that was killed before it wrote its totals is a lower bound', async () => {
  const { usage } = await seat().read([totals(1), typed('go'), reply('Done.')]);
  expect(usage).toMatchObject({ input: 100, output: 10, incomplete: true });
});

test('keeps the latest messages within the limits, and counts the rest', async () => {
  const many = Array.from({ length: MOST_MESSAGES + 20 }, (_, n) => typed(`message ${n}`));
  const { messages, omitted } = await seat().read([...many, reply('word '.repeat(LONGEST_MESSAGE))]);
  expect([messages.length, omitted, messages[0].text]).toEqual([MOST_MESSAGES, 21, 'message 21']);
  expect(messages.at(-1).text.length).toBeLessThan(LONGEST_MESSAGE + 100);
});

test('follows no link, and says so', async () => {
  const { folder, lines, read } = seat();
  const outside = join(tempFolder(), 'other.jsonl');
  writeFileSync(outside, lines([typed("another room's words")]));
  symlinkSync(outside, join(folder, `${ID.replace('0', '1')}.jsonl`));
  expect(await read()).toMatchObject({ messages: [], problem: 'a link has been put among its sessions.' });
});

test('takes no name for a session that is not an id', async () => {
  expect((await seat().read([typed('go')], '--dangerously-skip-permissions')).session).toBeUndefined();
});
