import { describe, expect, test } from 'vitest';
import { decide } from '../../../src/router/decide.ts';
import { nextWake } from '../../../src/router/lifecycle.ts';
import { Redaction } from '../../../src/router/messages/redaction.ts';
import { dana, MINUTE, seat, TestRoom } from '../test-room.ts';
import { BUILD, step, TestWorkspaceRoom } from '../test-workspace-room.ts';

const HOUR = 60 * MINUTE;
const alone = (options = {}) => new TestRoom({ seats: ['claude'], topic: 'tidy up', ...options });
const command = (detail: string) => ({ kind: 'command', action: 'run a command', detail });
const labels = (panel) => panel.buttons.map(({ label }) => label);
const replies = (table) => table.posts.filter(({ kind }) => kind === 'reply');
const lastPost = (table) => table.outboxItems.findLast(({ op }) => op === 'post');

describe('/room status', () => {
  test('shows a request and a gate with buttons that work, and pings nobody', () => {
    const table = alone().request(command('make')).command('status');
    const [request] = table.answer.questions;
    expect(request).toMatchObject({ code: 'make' });
    expect(request.ping).toBeUndefined();
    expect(table.click('Approve', request).state.requests).toEqual([]);
    expect(table.command('status').answer.questions).toBeUndefined();

    const flow = new TestWorkspaceRoom({ topic: 'x', choices: { flow: BUILD } }).answerWith('Plan.');
    const [gate] = flow.answerWith('VERDICT: APPROVED').command('status').answer.questions;
    expect(flow.press('Approve', gate).speaking).toEqual(['claude']);
  });

  test('has only the opening of a long topic', () => {
    expect(alone({ topic: 'word '.repeat(9000) }).command('status').answer.title).toBe(`${'word '.repeat(39)}…`);
  });

  test('is not pointed to for a deleted question that it would not show', () => {
    const table = alone().reply('ok [DONE]');
    table.input({ type: 'delivered', item: table.state.floor.question, message: 'm' });
    expect(table.input({ type: 'post-deleted', message: 'm' }).posts.at(-1).text).toContain('Finished');
  });

  test('posts a long request whole when asked', () => {
    const table = alone().request(command('x '.repeat(5000).trim()));
    const [request] = table.command('status').answer.questions;
    expect(labels(request)).toContain('Deny');
    expect(table.click('Post it whole', request).posts.at(-1).code).toBe('x '.repeat(5000).trim());
  });
});

test('a deletion that arrives twice is said once, and so is the outcome of its question', () => {
  const table = alone().request(command('make'));
  table.input({ type: 'delivered', item: lastPost(table).id, message: 'm' });
  const notice = lastPost(table.input({ type: 'post-deleted', message: 'm' }));
  expect(notice.view.text).toContain('A question was deleted');
  table.input({ type: 'delivered', item: notice.id, message: 'n' });
  table.input({ type: 'post-deleted', message: 'm' });

  table.click('Approve', table.command('status').answer.questions[0]);
  table.input({
    type: 'delivered',
    item: table.state.outbox.findLast(({ op }) => op === 'settle').id,
    refusal: 'gone',
  });
  const count = (words: string) => table.posts.filter(({ text }) => text?.includes(words)).length;
  expect([count('A question was deleted'), count('Approved by Dana')]).toEqual([1, 1]);
});

describe('a post that the platform refuses', () => {
  test('is said to be lost once, and the outcome of such a question is still told', () => {
    const table = alone().request(command('make'));
    const question = lastPost(table);
    table.input({ type: 'delivered', item: question.id, refusal: 'blocked' });
    const loss = lastPost(table);
    expect(loss.view).toMatchObject({ text: expect.stringContaining('A question could not be posted'), ping: [dana] });
    expect(lastPost(table.input({ type: 'delivered', item: loss.id, refusal: 'blocked' }))).toEqual(loss);
    const [shown] = table.click('Show the question').answer.questions;
    expect(table.click('Approve', shown).posts.at(-1).text).toContain('Approved by Dana');
  });
});

describe('a turn that does not finish', () => {
  const writing = (text = 'The cause is in `add`. [NEXT: codex] I will [DO') => {
    const table = new TestRoom({ topic: 'claude: look' });
    table.streamed.set(1, text);
    return table;
  };

  test.each([
    ['Stop', (table) => table.command('stop')],
    ['End', (table) => table.command('end')],
    ['a crash', (table) => table.fail('crashed')],
    ['a token limit', (table) => table.fail('cut-off')],
    ['a shutdown', (table) => table.input({ type: 'lost', turns: [1] })],
    ['its removal', (table) => table.command('remove', { seat: 'claude' })],
  ])('keeps what it had written at %s, and its markers do nothing', (_, end) => {
    const table = end(writing());
    expect(replies(table)).toMatchObject([
      { markdown: 'The cause is in `add`. I will', footer: 'cut off before it had finished' },
    ]);
    expect(table.entries.find(({ from }) => from === 'agent')).toMatchObject({ cutOff: true, turn: 1 });
    expect([...table.speaking, ...table.queue]).toEqual([]);
  });

  test('on a panel is held back until the others have answered', () => {
    const table = new TestRoom({ topic: 'look', mode: 'panel', seats: ['claude', 'codex'] });
    table.streamed.set(1, 'It is the parser.');
    expect(table.fail('crashed').fail('session-lost').prompt).not.toContain('parser');
    expect(replies(table.reply('Mine.')).map(({ markdown }) => markdown)).toEqual(['It is the parser.', 'Mine.']);
    expect(table.entries.filter(({ cutOff }) => cutOff)).toHaveLength(1);
  });

  test('is marked as cut off for the other agents', () => {
    expect(writing().command('stop').say('codex: go on').prompt).toContain('agent="claude" cut-off>\nThe cause');
  });

  test.each([
    ['The key is sk-ant-api03-ab', 'The key is'],
    ['The key is sk-ant-api03-ab\n', 'The key is sk-ant-api03-ab'],
    ['问题出在解析器里，我先修改正则表达式，然后补充', '问题出在解析器里，我先修改正则表达式，然后补充'],
    ['密钥是sk-ant-api03-ab', '密钥是'],
    ['It is the parser.', 'It is the parser.'],
  ])('keeps of %j no last word that may be half a secret', (written, kept) => {
    expect(replies(writing(written).command('stop'))[0].markdown).toBe(kept);
  });

  test('loses half a quote of a message that is deleted later', () => {
    const table = alone({ topic: 'the password is hunter2 and the host is db' });
    table.streamed.set(1, 'About the password: you wrote that the password is hunter2 and the ho');
    const redaction = new Redaction(1);
    const log = JSON.stringify(table.command('stop').batches.map((batch) => redaction.of(batch) ?? batch));
    expect(log).toContain('you wrote that [deleted]');
    expect(log).not.toContain('hunter2');
  });

  test('on a panel, lets out no held answer that quotes the deleted message', () => {
    const table = new TestRoom({ mode: 'panel', topic: 'the password is hunter2' }).reply(
      'So the password is hunter2.',
    );
    expect(replies(table.input({ type: 'deleted', entry: table.entries[0] }))[0].markdown).toBe('So [deleted].');
  });

  test('keeps nothing if it was stopped because a message was deleted', () => {
    const table = writing();
    expect(replies(table.input({ type: 'deleted', entry: table.entries[0] }))).toEqual([]);
  });
});

describe('a request that the provider refuses each time', () => {
  /** Fails every prompt that `refuses` holds for, and answers any other. */
  function play(table, refuses: (prompt: string) => boolean) {
    while (table.state.turns.length > 0)
      if (refuses(table.prompt)) table.fail('invalid-request', { promptKept: true });
      else table.reply('ok');
    return table;
  }

  test('gets a new session from the transcript', () => {
    const table = play(alone().reply('First.').say('go on'), (prompt) => !prompt.startsWith('This is Roomful'));
    expect(table.prompt).toMatch(/tidy up[^]*First\.[^]*go on/);
    expect(table.posts.at(-1).text).toContain('started a new session');
    expect(table.pings).toEqual([]);
  });

  test.each([true, false])('is left out from the next message on, with sessions: %s', (sessions) => {
    const poisoned = (prompt) => prompt.includes('POISON');
    const table = play(
      alone({ seats: [seat('claude', { sessions })] })
        .reply('First.')
        .say('POISON'),
      poisoned,
    );
    expect(table.posts.at(-1).text).toContain('write it another way');
    play(table.say('never mind'), poisoned);
    expect(table.prompt).toMatch(/1 message left out|messages left out/);
    expect(table.prompt).toContain('tidy up');
    expect(table.posts.at(-1).text).toContain('no longer sent the messages between its last turn and the latest one');
    const sent = table.prompts.length;
    expect(play(table.say('one more'), poisoned).prompts).toHaveLength(sent + 1);
  });

  test('is left out as the topic too', () => {
    const poisoned = (prompt) => prompt.includes('POISON');
    const table = play(play(alone({ topic: 'POISON' }), poisoned).say('never mind'), poisoned);
    expect(replies(table)).toHaveLength(1);
  });

  test('goes without its images first', () => {
    const table = alone()
      .reply('First.')
      .say('see this', { attachments: [{ name: 'a.png', bytes: 1, url: 'u' }] });
    const files = [{ file: { name: 'a.png', path: '/files/a.png', image: 'image/png' } }];
    play(table.input({ type: 'task-done', task: 1, files }), (prompt) => prompt.includes('a.png'));
    expect(table.prompt).toMatch(/First\.[^]*see this\n\(Its images are left out/);
  });

  test('loses no history if nothing that is left out helps', () => {
    const table = play(alone().reply('First.').say('go on'), () => true);
    expect(table.click('Retry').prompt).toMatch(/tidy up[^]*First\./);
  });

  test('is not tried again unasked once the model has answered in a new session', () => {
    const table = alone();
    table.streamed.set(1, '\n');
    expect(table.fail('invalid-request').speaking).toEqual([]);
  });

  test('is not tried again unasked after a turn that may have changed something', () => {
    const asked = alone().reply('First.').say('deploy').request(command('./deploy')).click('Allow for this room');
    const unasked = alone({ seats: [seat('claude', { access: 'auto' })] })
      .reply('First.')
      .say('deploy');
    unasked.streamed.set(2, '\n');
    for (const table of [asked, unasked]) {
      expect(table.fail('invalid-request').speaking).toEqual([]);
      expect(table.posts.at(-1).text).toContain('It may have changed things already');
      expect(table.click('Retry').prompt).toMatch(/^This is Roomful/);
    }
  });

  test('with an error that names no cause, gets a new session at the second failure, and a way out at the third', () => {
    const table = alone().reply('First.').say('go on').fail('crashed').click('Retry');
    expect(table.prompt).not.toContain('First.');
    expect(table.fail('crashed').click('Retry').prompt).toContain('First.');
    expect(table.fail('crashed').click('Retry without earlier messages').prompt).not.toMatch(/First\.|tidy up/);
    expect(table.prompt).toContain('go on');
  });
});

describe('a flow whose reviewer never approves', () => {
  const flow = { ...BUILD, steps: [BUILD.steps[0], { ...BUILD.steps[1], gate: false }, step('do', ['claude'])] };

  test('does not end as done, and Commit and Push say so', () => {
    const table = new TestWorkspaceRoom({ topic: 'x', choices: { flow }, remote: 'origin' });
    for (let round = 0; round < 3; round++) table.answerWith('A plan.').answerWith('No.');
    table.change().press('Approve');
    expect(table.state.flow.outcome).toBe('unapproved');
    expect(table.card).toContain("ended without its reviewer's approval");
    expect(table.last).toContain("the flow's reviewer did not approve");
    expect(table.last).not.toContain('Finished');
    expect(table.press('Commit').last).toMatch(/Push .* did not approve/);
  });

  test('is not approved by a verdict that its reviewer has taken back', () => {
    const steps = [step('do', ['claude']), step('review', ['claude', 'codex'], { access: 'read-only' })];
    const loops = [{ ...BUILD.loops[0], rounds: 1 }];
    const table = new TestWorkspaceRoom({
      topic: 'x',
      choices: { flow: { ...BUILD, steps, loops } },
      check: undefined,
    });
    table.change().answerWith('VERDICT: APPROVED').command('stop').press('Retry');
    expect(table.answerWith('No.').answerWith('VERDICT: APPROVED').state.flow.outcome).toBe('unapproved');
  });
});

describe('a step of the wall clock', () => {
  const stepped = (table, ms: number) => {
    table.now += ms;
    table.state = decide(table.state, { type: 'tick' }, table.now, { steppedMs: ms }).state;
    return table;
  };

  test.each([HOUR, -HOUR])('of %d ms changes no deadline and no duration', (ms) => {
    const table = stepped(alone().request(command('make')).wait(MINUTE), ms);
    expect(nextWake(table.state) - table.now).toBe(14 * MINUTE);
    expect(table.click('Approve').reply('ok').state.spent[0].ms).toBe(MINUTE);
    expect(table.command('end').state.earlierMs).toBe(MINUTE);
  });

  test('forward, as after a sleep, makes a room idle and does not close it', () => {
    const table = stepped(alone().reply('ok'), 100 * HOUR);
    expect(table.state).toMatchObject({ open: true, floor: { idle: true } });
    expect(table.wait(8 * HOUR).state.open).toBe(false);
  });

  test('back, while the bot was down, holds up no throttled turn', () => {
    const table = alone();
    table.manual = true;
    table.fail('throttled').wait(-HOUR);
    expect(table.state.turns[0].notBefore - table.now).toBe(5000);
  });
});

describe('a prompt', () => {
  test('has only the opening of a long topic, and stays within its limit', () => {
    const table = alone({ topic: 'a '.repeat(450_000), seats: [seat('claude', { sessions: false })] });
    expect(table.prompt.length).toBeLessThan(910_000);
    for (const letter of 'bcd') table.reply('ok').say(`${letter} `.repeat(60_000));
    expect(table.prompt.length).toBeLessThanOrEqual(300_000);
    expect(table.prompt.slice(0, 5000)).toMatch(
      /topic>\na a [^]*the rest is left out[^]*\(3 earlier messages left out/,
    );
  });

  test("has a flow's long target once", () => {
    const flow = { name: 'f', notes: [], loops: [], steps: [step('a', ['claude'], { prompt: '{target} {target}' })] };
    const { prompt } = new TestWorkspaceRoom({ topic: 'a '.repeat(100_000), choices: { flow } });
    expect(prompt.length).toBeGreaterThan(200_000);
    expect(prompt.length).toBeLessThan(210_000);
  });

  test('has no half of a character, which a provider would refuse', () => {
    expect(alone({ topic: 'cut \ud83d' }).prompt.isWellFormed()).toBe(true);
  });
});
