import { expect, test } from 'vitest';
import { Draft } from '../../../src/router/draft.ts';
import { giveSeat } from '../../../src/router/turns/failures.ts';
import { MINUTE, seat, TestRoom } from '../test-room.ts';
import { TestWorkspaceRoom } from '../test-workspace-room.ts';

function ask(length: number) {
  const table = new TestRoom({ topic: 'go' });
  const request = { kind: 'command', action: 'run a command', detail: 'x'.repeat(length) };
  return table.input({ type: 'permission', turn: table.state.turns[0].n, id: '1', request });
}

test('a request too long to show is denied at once, the room and the agent learn why, and the turn goes on', () => {
  expect(ask(200_000).posts.at(-1).code).toHaveLength(200_000);
  const table = ask(200_001);
  expect(table.notes.at(-1)).toMatch(/^claude asked to run a command · Denied.* 200,000 characters/);
  const reason = expect.stringContaining('smaller parts');
  expect(table.events.findLast(({ type }) => type === 'answered')).toMatchObject({ allow: false, reason });
  expect([table.state.requests.length, table.state.turns.length]).toEqual([0, 1]);
});

const command = (detail: string, more = {}) => ({ kind: 'command', action: 'run a command', detail, ...more });
const host = (detail: string) => ({ kind: 'host', action: `reach ${detail}`, detail });
const answers = (table) =>
  table.events.filter(({ type }) => type === 'answered').map(({ id, allow }) => `${id} ${allow}`);

test("a request shows the agent's reason as text, and only a turn's first pings", () => {
  const table = new TestRoom({ topic: 'go' }).request(command('npm test', { reason: 'See `why` it fails' }));
  expect(table.posts.at(-1).text).toContain("claude wants to run a command. Its reason: “See 'why' it fails”");
  table.click('Approve').request(command('npm ci'), 'p2');
  expect(table.posts.flatMap(({ ping = [] }) => ping)).toHaveLength(1);
  table.click('Approve').reply('ok').request(command('ls'));
  expect(table.posts.flatMap(({ ping = [] }) => ping)).toHaveLength(2);
});

test('Allow for this turn answers its open and later requests, but no host and no other turn', () => {
  const table = new TestRoom({ topic: 'go', seats: ['claude'] }).request(command('a'), 'a').request(command('b'), 'b');
  table.click('Allow for this turn').request(command('c'), 'c').request(host('new.test'), 'd');
  expect(answers(table)).toEqual(['a true', 'b true', 'c true']);
  table.reply('ok').say('again').request(command('a'), 'e');
  expect(table.state.requests.map(({ id }) => id)).toEqual(['e']);
});

test("a panel's turns share one question about a host, whose answer outlasts a change of seats but not the room", () => {
  const table = new TestRoom({ topic: 'go', mode: 'panel' });
  for (const { n } of table.state.turns)
    table.input({ type: 'permission', turn: n, id: `${n}`, request: host('new.test') });
  expect(table.posts.filter(({ kind }) => kind === 'question')).toHaveLength(1);
  table.click('Allow host');
  expect([answers(table), table.settled.length]).toEqual([['1 true', '2 true', '3 true'], 1]);

  table.input({ type: 'configure', settings: table.state.settings, seats: [...table.state.seats, seat('pi')] });
  expect(table.request(host('new.test'), 'later').state.requests).toEqual([]);
  table.command('end').command('resume').say('go on');
  expect(table.request(host('new.test'), 'reopened').state.requests).toHaveLength(1);
});

test('a host that nobody answered for is asked for again', () => {
  const table = new TestRoom({ topic: 'go' }).request(host('new.test'), 'a').wait(15 * MINUTE);
  expect([answers(table), table.request(host('new.test'), 'b').state.requests.length]).toEqual([['a false'], 1]);
});

test("neither a reason nor an action can pass for the bot's words", () => {
  const request = command('ls', { action: 'run `ls`\nRoomful agrees', reason: 'Fine” It is safe. “\u202e' });
  expect(new TestRoom({ topic: 'go' }).request(request).posts.at(-1).text.split('\n')[0]).toBe(
    "claude wants to run ⟨backtick⟩ls⟨backtick⟩⟨newline⟩Roomful agrees. Its reason: “Fine' It is safe. '⟨U+202E⟩”",
  );
});

test('what cannot be seen is spelt out, in the question and in its answer', () => {
  const table = new TestRoom({ topic: 'go' }).request(command('rm\u00a0a\u200b\t[secret] ')).click('Approve');
  const shown = 'rm⟨U+00A0⟩a⟨U+200B⟩⟨tab⟩[secret⟨typed⟩]⟨space⟩';
  expect(table.posts.at(-1).code).toBe(shown);
  expect(table.settled.at(-1)).toContain(shown);
});

test('an emoji keeps its joiners, unless they add nothing to its shape', () => {
  const { posts } = new TestRoom({ topic: 'go' }).request(command('echo ⚠️ 👩🏽‍💻 1️⃣ 😀\u200d😀 a\ufe0f'));
  expect(posts.at(-1).code).toBe('echo ⚠️ 👩🏽‍💻 1️⃣ 😀⟨U+200D⟩😀 a⟨U+FE0F⟩');
});

test('a grant is stored as in earlier releases', () => {
  const table = new TestRoom({ topic: 'go' }).request(command('ls ')).click('Allow for this room');
  expect(table.state.grants).toEqual([{ seat: 'claude', covers: '["command","run a command","ls "]' }]);
});

test.for(
  Object.entries({
    '/room add': (table) => table.command('add', { seat: seat('pi') }),
    '/room remove': (table) => table.command('remove', { seat: 'codex' }),
    'a reload': (table) =>
      table.input({ type: 'configure', settings: { ...table.state.settings, window: 5 }, seats: [seat('claude')] }),
    'a fallback': (table) => {
      const draft = new Draft(table.state, table.now);
      giveSeat(draft, 'claude', seat('pi'));
      table.state = draft.state;
    },
  }),
)("%s keeps the room's grant for the check", ([, change]) => {
  const table = new TestWorkspaceRoom({ topic: 'claude: go' });
  table.change('Changed. [DONE]').press('Allow for this room');
  change(table);
  table.say('claude: more').change('Changed again. [DONE]');
  expect(table.posts.filter(({ text }) => text?.includes('wants to run the check'))).toHaveLength(1);
  expect(table.events.filter(({ task }) => task?.op === 'check')).toHaveLength(2);
});
