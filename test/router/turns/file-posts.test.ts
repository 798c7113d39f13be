import { expect, test } from 'vitest';
import { TestRoom } from '../test-room.ts';

const finish = (table: TestRoom, files) => table.input({ type: 'task-done', task: table.state.tasks[0].id, files });

test('no turn gets its prompt before the attachments are in, and their sender is told of a failure', () => {
  const table = new TestRoom().say('look', { attachments: [{ name: 'a.log', bytes: 1, url: '' }] });
  expect(table.prompts).toEqual([]);
  finish(table, [{ name: 'a.log', problem: 'is empty.' }]);
  expect(table.prompt).toContain('you do not have: "a.log" is empty.');
  expect(table.pings).toEqual(['Dana']);
});

test("an agent's files are copied before the next agent can change them, and posted after its reply", () => {
  const table = new TestRoom({ topic: 'go' }).reply('Here. [FILE: a.txt] [FILE: a.txt] [NEXT: codex]');
  expect([table.state.tasks[0].paths, table.prompts.length]).toEqual([['a.txt'], 1]);
  finish(table, [{ file: { name: 'a.txt', path: 'a-2.txt' } }]);
  expect(table.posts.slice(-2)).toMatchObject([
    { markdown: 'Here.' },
    { fileName: 'a.txt', source: { copy: 'a-2.txt' } },
  ]);
  expect(table.prompt).toContain('claude gave people these files: a.txt');
});

test("a panel's files are copied once all have answered", () => {
  const table = new TestRoom({ mode: 'panel', topic: 'go' }).reply('Mine. [FILE: a.csv]').reply('None.');
  expect(table.state.tasks).toEqual([]);
  table.reply('Also mine. [FILE: b.csv]');
  expect(table.state.tasks).toMatchObject([
    { seat: 'claude', paths: ['a.csv'] },
    { seat: 'gemini', paths: ['b.csv'] },
  ]);
});

test('a reply attaches at most ten files, and the room is told', () => {
  const table = new TestRoom({ topic: 'go' }).reply(Array.from({ length: 11 }, (_, n) => `[FILE: ${n}]`).join(' '));
  expect(table.state.tasks[0].paths).toHaveLength(10);
  expect(table.posts.at(-1).text).toContain('Only the first 10');
});

test.each([
  [undefined, /^claude cannot see images/],
  [0, /^claude was shown no image: a turn takes up to 10, with 15 MB in all/],
  [10, /^claude was shown only 10 of the images/],
])('the room learns why an image went unseen when %s fit', (fit, words) => {
  const table = new TestRoom({ topic: 'go' });
  expect(table.input({ type: 'blind', turn: table.state.turns[0].n, fit }).posts.at(-1).text).toMatch(words);
});

const held = (source: string, path = '_env') => ({
  file: { name: '_env', path, held: { doubt: 'secret', source, bytes: 1200 } },
});
const asked = () => finish(new TestRoom({ topic: 'claude: go' }).reply('[FILE: .env]'), [held('.env')]);
const uploads = (table: TestRoom) => table.posts.filter(({ kind }) => kind === 'file').map(({ source }) => source.copy);

test('a file that the host doubts is posted only once it is approved, and only once', () => {
  const table = asked();
  expect(table.posts.at(-1).text).toContain('claude wants to post ".env" (1,200 bytes)');
  expect([uploads(table), table.pings]).toEqual([[], ['Dana']]);
  table.click('Approve').click('Approve');
  expect(uploads(table)).toEqual(['_env']);
  expect(table.say('claude: next').prompt).toContain('Dana approved ".env"');
});

test.each([
  ['Dana denied it', (table: TestRoom) => table.click('Deny')],
  ['the room ended', (table: TestRoom) => table.command('end').command('resume')],
])('when %s, the copy is discarded, its button is dead and the agents are told', (reason, act) => {
  const table = act(asked());
  expect(table.settled).toContain(`claude asked to post ".env" · Not posted, as ${reason}`);
  expect(table.state.tasks).toMatchObject([{ op: 'discard', copy: '_env' }]);
  expect(uploads(finish(table, []).click('Approve'))).toEqual([]);
  expect(table.say('claude: next').prompt).toContain(`".env" was not posted, as ${reason}`);
});

test('a newer copy of a file takes the place of the one that waits', () => {
  const table = finish(asked().say('claude: again').reply('[FILE: .env]'), [held('.env', '_env-2')]);
  expect(table.state.heldFiles.map(({ copy }) => copy.path)).toEqual(['_env-2']);
});

test('nobody is asked about a file that was copied after the room ended', () => {
  const table = finish(new TestRoom({ topic: 'claude: go' }).reply('[FILE: .env]').command('end'), [held('.env')]);
  expect([table.state.heldFiles, uploads(table)]).toEqual([[], []]);
});
