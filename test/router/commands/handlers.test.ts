import { describe, expect, test } from 'vitest';
import { nextWake } from '../../../src/router/lifecycle.ts';
import { lee, MINUTE, seat, TestRoom } from '../test-room.ts';

describe('commands', () => {
  test('stop cancels the turn, clears the queue, and tells the agents not to act on pending messages', () => {
    const table = new TestRoom({ topic: 'go' }).say('codex delete it all').command('stop');
    expect([table.speaking, table.queue]).toEqual([[], []]);
    expect(table.say('codex hello').prompt).toMatch(/delete it all[^]*Dana stopped claude.*only background/);
  });

  test('pause lets the turn finish and queues messages until resume', () => {
    const table = new TestRoom({ topic: 'go' }).command('pause').reply('ok').say('gemini first');
    expect([table.speaking, table.queue]).toEqual([[], ['gemini', 'codex']]);
    expect(table.card).toContain('Paused: messages queue up');
    expect(table.command('resume').playOut()).toEqual(['gemini', 'codex']);
  });

  test('skip drops the wait for a person', () => {
    expect(new TestRoom({ topic: 'go' }).reply('[NEXT: Dana]').command('skip').speaking).toEqual(['codex']);
  });

  test.each(['stop', 'resume', 'retry', 'skip'])(
    '%s with nothing to act on says so privately and stores nothing',
    (name) => {
      const table = new TestRoom();
      const before = table.batches.length;
      expect(table.command(name).answer.kind).toBe('notice');
      expect(table.batches).toHaveLength(before);
    },
  );

  test('add seats an agent, which reads the transcript, and the others hear of the new roster', () => {
    const table = new TestRoom({ topic: 'the topic', seats: ['claude'] })
      .reply('first answer')
      .command('add', { seat: seat('codex') });
    expect(table.say('codex, claude: go').prompt).toMatch(/the topic[^]*first answer/);
    expect(table.reply('ok').prompt).toContain('Other agents here: codex');
    expect(table.command('add', { seat: seat('codex') }).answer.text).toContain('codex:critic');
  });

  test('remove cancels that agent and lets the others go on, but never takes the last seat', () => {
    const table = new TestRoom({ topic: 'go', seats: ['a', 'b'], rounds: 2 }).command('remove', { seat: 'A' });
    expect(table.playOut()).toEqual(['b', 'b']);
    expect(table.command('remove', { seat: 'b' }).answer.text).toContain('only agent');
  });

  test('resume reopens an ended room with its sessions', () => {
    const table = new TestRoom({ topic: 'claude the topic' }).reply('ok').command('end').click('Resume').say('more');
    expect(table.speaking).toEqual(['claude']);
    expect(table.prompt).not.toContain('the topic');
  });
});

describe('a failed turn', () => {
  const failed = () =>
    new TestRoom({ topic: 'go' }).fail('logged-out', { fix: 'Run `claude auth login` on the host.' });

  test('holds the queue, and shows the reason and the fix with one ping', () => {
    const table = failed();
    expect(table.posts.at(-1)).toMatchObject({
      text: 'claude is not logged in. Run `claude auth login` on the host.',
      code: 'it broke',
    });
    expect([table.speaking, table.pings]).toEqual([[], ['Dana']]);
  });

  test('is run again by Retry, dropped by Skip, and replaced by a new direction', () => {
    expect(failed().click('Retry').playOut()).toEqual(['claude', 'codex', 'gemini']);
    expect(failed().click('Skip', undefined, lee).playOut()).toEqual(['codex', 'gemini']);
    const redirected = failed().say('gemini you then');
    expect(redirected.playOut()).toEqual(['gemini']);
    expect(redirected.settled).toEqual(['claude did not finish · Dana gave a new direction']);
  });

  test('shows when a quota resets', () => {
    const table = new TestRoom({ topic: 'go' }).fail('out-of-quota', { resetsAt: Date.UTC(2027, 0, 15, 12, 30) });
    expect(table.posts.at(-1).text).toContain('2027-01-15 12:30 UTC');
  });

  test.each(['session-lost', 'context-full'])('with %s gets one fresh session, with a notice', (kind) => {
    const table = new TestRoom({ topic: 'claude the topic', window: 2 })
      .reply('one')
      .say('two')
      .reply('three')
      .say('four')
      .fail(kind);
    expect(table.prompt).toMatch(/^This is Roomful[^]*the topic[^]*three[^]*four/);
    expect(table.prompt.includes('\ntwo\n')).toBe(kind === 'session-lost');
    expect(table.posts.at(-1).text).toContain('starts a new');
    expect(table.fail(kind).speaking).toEqual([]);
    expect(table.posts.at(-1).buttons).toHaveLength(2);
  });

  test('that was throttled backs off, without doubling what the session kept, and gives up in the end', () => {
    const table = new TestRoom({ topic: 'claude the topic' });
    const waits = [];
    for (table.fail('throttled', { promptKept: true }); table.speaking.length > 0; table.fail('throttled')) {
      waits.push(table.state.turns[0].notBefore - table.now);
      expect(table.prompt).not.toContain('the topic');
    }
    expect(waits).toEqual([5000, 15_000, 45_000, 120_000]);
    expect(table.pings).toEqual(['Dana']);
  });

  test('lost in a restart runs again by itself only if it was read-only, and only once', () => {
    const lose = (table) => table.input({ type: 'lost', turns: table.state.turns.map(({ n }) => n) });
    expect(lose(new TestRoom({ topic: 'go' })).speaking).toEqual([]);
    const reader = new TestRoom({ topic: 'go', seats: [seat('a', { access: 'read-only' })] });
    expect(lose(reader).speaking).toEqual(['a']);
    expect(lose(reader).speaking).toEqual([]);
  });
});

describe('a permission request', () => {
  const command = (detail) => ({ kind: 'command', action: 'run a command', detail });
  const edit = (detail, inside) => ({ kind: 'edit', action: 'edit a file', detail, inside });
  const answers = (table) => table.events.filter(({ type }) => type === 'answered').map(({ allow }) => allow);

  test('shows the whole command, and collapses to one line once it is answered', () => {
    const table = new TestRoom({ topic: 'go' }).request(command('npm test'));
    expect(table.posts.at(-1)).toMatchObject({ code: 'npm test', ping: [{ name: 'Dana' }] });
    expect(table.click('Approve').click('Deny').settled).toEqual(['claude asked to run `npm test` · Approved by Dana']);
    expect(answers(table)).toEqual([true]);
  });

  test('allowed for the room covers that agent and that exact command, until the room ends', () => {
    const table = new TestRoom({ topic: 'go' }).request(command('npm test')).click('Allow for this room');
    expect(answers(table.request(command('npm test'), 'p2'))).toEqual([true, true]);
    expect(table.request(command('npm test; rm x'), 'p3').state.requests).toHaveLength(1);
    expect(table.reply('ok').request(command('npm test')).state.requests).toHaveLength(1);
    expect(
      table.command('end').command('resume').say('claude go').request(command('npm test')).state.requests,
    ).toHaveLength(1);
  });

  test('for an edit, allowed for the room, covers edits inside the workspace only', () => {
    const table = new TestRoom({ topic: 'go' }).request(edit('a', true)).click('Allow for this room');
    expect(table.request(edit('b', true), 'p2').state.requests).toEqual([]);
    expect(table.request(edit('c', false), 'p3').state.requests).toHaveLength(1);
  });

  test('is denied after 15 minutes', () => {
    const table = new TestRoom({ topic: 'go' }).request(command('ls'));
    expect(answers(table.wait(15 * MINUTE - 1))).toEqual([]);
    expect(answers(table.wait(1))).toEqual([false]);
  });

  test.each(['stop', 'end'])('is cancelled by %s', (name) => {
    const table = new TestRoom({ topic: 'go' }).request(command('ls')).command(name).click('Approve');
    expect([answers(table), table.settled]).toEqual([
      [false],
      ['claude asked to run `ls` · Cancelled, as the turn ended'],
    ]);
  });
});

test('a room goes idle, then closes with no post, and can be resumed', () => {
  const table = new TestRoom({ topic: 'claude go' }).reply('ok');
  const posts = table.posts.length;
  expect(table.wait(nextWake(table.state) - table.now).card).toContain('Idle');
  expect(table.wait(nextWake(table.state) - table.now).card).toContain('Closed after 8 h without a turn');
  expect([table.posts.length, nextWake(table.state)]).toEqual([posts, undefined]);
  expect(table.command('resume').state.open).toBe(true);
});
