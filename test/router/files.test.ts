import { expect, test } from 'vitest';
import { Table } from './table.ts';

const finish = (table: Table, files) => table.input({ type: 'task-done', task: table.state.tasks[0].id, files });

test('no turn gets its prompt before the attachments are in, and their sender is told of a failure', () => {
  const table = new Table().say('look', { attachments: [{ name: 'a.log', bytes: 1, url: '' }] });
  expect(table.prompts).toEqual([]);
  finish(table, [{ name: 'a.log', problem: 'is empty.' }]);
  expect(table.prompt).toContain('you do not have: "a.log" is empty.');
  expect(table.pings).toEqual(['Dana']);
});

test("an agent's files are copied before the next agent can change them, and posted after its reply", () => {
  const table = new Table({ topic: 'go' }).reply('Here. [FILE: a.txt] [FILE: a.txt] [NEXT: codex]');
  expect([table.state.tasks[0].paths, table.prompts.length]).toEqual([['a.txt'], 1]);
  finish(table, [{ file: { name: 'a.txt', path: 'a-2.txt' } }]);
  expect(table.posts.slice(-2)).toMatchObject([
    { markdown: 'Here.' },
    { fileName: 'a.txt', source: { copy: 'a-2.txt' } },
  ]);
  expect(table.prompt).toContain('claude gave people these files: a.txt');
});

test('a reply attaches at most ten files, and the room is told', () => {
  const table = new Table({ topic: 'go' }).reply(Array.from({ length: 11 }, (_, n) => `[FILE: ${n}]`).join(' '));
  expect(table.state.tasks[0].paths).toHaveLength(10);
  expect(table.posts.at(-1).text).toContain('Only the first 10');
});

test.each([
  [undefined, /^claude cannot see images/],
  [0, /^claude was shown no image: a turn takes up to 10, with 15 MB in all/],
  [10, /^claude was shown only 10 of the images/],
])('the room learns why an image went unseen when %s fit', (fit, words) => {
  const table = new Table({ topic: 'go' });
  expect(table.input({ type: 'blind', turn: table.state.turns[0].n, fit }).posts.at(-1).text).toMatch(words);
});
