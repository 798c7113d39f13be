import { expect, test } from 'vitest';
import { applyBatch } from '../../../src/router/evolve.ts';
import { Redaction } from '../../../src/router/messages/redaction.ts';
import { seat, TestRoom } from '../test-room.ts';

const remove = (table: TestRoom, n: number, now = {}) =>
  table.input({ type: 'deleted', entry: { ...table.entries[n - 1], ...now } });
const erased = (table: TestRoom) => table.state.tasks.find(({ op }) => op === 'erase')?.seats;

function redacted(batches, entry: number) {
  const redaction = new Redaction(entry);
  return batches.map((batch) => redaction.of(batch) ?? batch);
}

test('only the seats that were sent a deleted message lose their sessions', () => {
  const table = new TestRoom({ topic: 'codex: hello' }).reply('ok').say('claude: secret').reply('ok');
  expect(erased(remove(table, 3))).toEqual(['claude']);
  expect(table.state.memories.filter(({ session }) => session).map(({ seat }) => seat)).toEqual(['codex']);
});

test.each([
  ['was stopped', (table: TestRoom) => table.command('stop')],
  ['has left the room', (table: TestRoom) => table.reply('ok').command('remove', { seat: 'claude' })],
])('the session of a seat that %s is erased too', (_, act) => {
  expect(erased(remove(act(new TestRoom({ topic: 'claude: secret' })), 1))).toEqual(['claude']);
});

test('a turn that has read the message is stopped, and runs again only if something else asked for it', () => {
  expect(remove(new TestRoom({ topic: 'claude: secret' }), 1).speaking).toEqual([]);
  const table = remove(new TestRoom().say('// secret').say('claude: go'), 1);
  expect(table.state.turns).toMatchObject([{ n: 2, call: { seat: 'claude' } }]);
  expect(table.prompts).toHaveLength(1);
});

test('a message that was offered to a running turn counts as read before the CLI confirms it', () => {
  const table = new TestRoom({ seats: [seat('claude', { steerable: true })], topic: 'go' }).say('secret');
  expect(erased(remove(table, 2))).toEqual(['claude']);
});

test('a message that nobody has read costs no session, and its download is dropped', () => {
  const table = new TestRoom().say('secret', { attachments: [{ name: 'a', bytes: 1, url: '' }] });
  expect(remove(table, 1).state.tasks).toMatchObject([{ op: 'redact' }, { op: 'erase', seats: [] }]);
});

test('a room that has ended says what stays on a worker that is away, and still redacts its log', () => {
  const table = new TestRoom({ topic: 'claude: secret' }).reply('ok').command('end');
  table.state = { ...table.state, work: { worker: 'one', away: true } };
  expect(remove(table, 1).state.tasks).toMatchObject([{ op: 'redact' }]);
  expect(table.posts.at(-1).text).toContain('could not be erased. Worker one is not answering');
});

test('a flow whose target is deleted waits, and takes its step again with the next message', () => {
  const step = { name: 'plan', role: 'plan', seats: ['claude'], prompt: '{target}', inputs: [], gate: false };
  const flow = { name: 'one', steps: [step], loops: [], notes: [] };
  const table = remove(new TestRoom({ topic: 'secret', choices: { flow } }), 1);
  expect([table.speaking, table.state.floor.hold?.kind]).toEqual([[], 'flow']);
  for (const { id } of table.state.tasks) table.input({ type: 'task-done', task: id, files: [] });
  expect([table.say('this instead').speaking, table.state.topic]).toEqual([['claude'], 'this instead']);
});

test('a failed turn that only a deleted message asked for cannot be retried', () => {
  expect(remove(new TestRoom({ topic: 'claude: secret' }).fail('crashed'), 1).state.floor.hold).toBeUndefined();
});

test.each([
  ['continue', 'if (!row) continue;', 'if (!row) continue;'],
  ['swordfish', 'swordfishing for swordfish', 'swordfishing for [deleted]'],
])('deleting "%s" takes it out of replies and reasons only where it is a quote', (message, said, left) => {
  const table = new TestRoom({ topic: 'go' }).say(message);
  table.request({ kind: 'command', action: 'run a command', detail: 'ls', reason: said }).reply(said);
  const events = redacted(table.batches, 2).flatMap((batch) => batch.events);
  expect(events.find(({ type }) => type === 'requested').request.request.reason).toBe(left);
  expect(events.findLast(({ entry }) => entry?.from === 'agent').entry.text).toBe(left);
});

function withEveryCopy() {
  const table = new TestRoom();
  table.manual = true;
  const attachments = ['a', 'b'].map((name) => ({ name: `fish-${name}`, bytes: 1, url: `https://files/fish-${name}` }));
  table.say('first fish [NEXT: fishy] [NEXT: claude]\n\npasted fish', { attachments, pasted: 11 });
  const files = [{ file: { name: 'fish-a', path: '/files/fish-a' } }, { name: 'fish-b', problem: 'is empty.' }];
  table.input({ type: 'task-done', task: 1, files });
  table.input({ type: 'edited', entry: table.entries[0], typed: 'second fish' });
  table.command('end').command('resume');
  table.manual = false;
  table.say('claude: go').request({ kind: 'command', action: 'run a command', detail: 'echo pasted fish' });
  table
    .reply('You wrote "second fish\n\npasted fish".')
    .say('claude: again')
    .fail('crashed', { message: 'pasted fish' });
  return remove(table, 1, { text: 'second fish\n\npasted fish' });
}

test('a redacted log holds no version, file name or quote of the message, and still replays', () => {
  const { batches, state } = withEveryCopy();
  const after = redacted(batches, 1);
  expect(JSON.stringify(after).match(/.{40}fish/g)).toBeNull();
  expect(after.reduce(applyBatch, undefined)).toMatchObject({ entries: state.entries, tasks: state.tasks, topic: '' });
});

test('a redaction that was cut off after any write comes to the same log', () => {
  const { batches } = withEveryCopy();
  const whole = redacted(batches, 1);
  for (let written = 0; written <= batches.length; written++)
    expect(redacted([...batches.slice(0, written), ...whole.slice(written)], 1)).toEqual(whole);
});

test("another person's message, and a short text that occurs by chance, are left alone", () => {
  const { batches } = new TestRoom()
    .say('// the same words')
    .say('// the same words')
    .say('claude')
    .reply('I am claude');
  expect(JSON.stringify(redacted(batches, 1)).match(/the same words/g)).toHaveLength(1);
  expect(JSON.stringify(redacted(batches, 3))).toContain('I am claude');
});
