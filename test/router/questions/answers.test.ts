import { describe, expect, test } from 'vitest';
import { applyBatch } from '../../../src/router/evolve.ts';
import { Redaction } from '../../../src/router/messages/redaction.ts';
import { lee, MINUTE, place, seat, TestRoom } from '../test-room.ts';
import {
  asking,
  deliver,
  inquire,
  labelsOf,
  lastQuestion,
  PARTS,
  questions,
  told,
  WHERE,
  walkAway,
} from './inquiry-support.ts';

const answers = (room) =>
  told(room)
    .at(-1)
    ?.answers?.map(({ picked, text }) => text ?? picked);
const choicesOf = (...labels) => labels.map((label) => ({ label }));

describe('a question', () => {
  test('has its choices as buttons, pings the asker, and shows who answered what', () => {
    const room = asking();
    expect(lastQuestion(room).text).toBe(`claude asks: ${WHERE.text}\nPick one, or reply in your own words.`);
    expect(labelsOf(lastQuestion(room))).toEqual(['Everywhere', 'Only serialize', 'Skip the question']);
    expect(room.pings).toEqual(['Dana']);
    expect(room.card).toContain('Waiting for an answer to a question');
    expect(room.command('status').answer.questions).toHaveLength(1);
    room.click('Only serialize', undefined, lee);
    expect(answers(room)).toEqual([[1]]);
    expect(room.settled).toEqual([`claude asked: ${WHERE.text}\nLee Park answered: Only serialize`]);
    expect(room.click('Everywhere').answer.text).toContain('settled already');
  });

  test('and its answer reach the other agents, but the asker gets no turn for it and is not sent it again', () => {
    const room = asking().say('in parse too');
    expect(room.queue).toEqual([]);
    expect(room.state.floor.interjections).toEqual([]);
    expect(room.reply('Done. [NEXT: codex]').prompt).toMatch(
      /in parse too.*claude asked "Allow a leading dot.*Dana's answer/s,
    );
    expect(room.reply('Fine. [NEXT: claude]').prompt).not.toContain('in parse too');
  });

  test('of several parts asks one at a time with one ping, and is answered as a whole', () => {
    const room = asking(questions(WHERE, PARTS, { text: 'Why?', choices: [], optional: true }));
    deliver(room.say('2'));
    expect(told(room)).toEqual([]);
    expect(lastQuestion(room).text).toContain(
      'claude asks (2 of 3, Parts): Which parts?\n1. Code — The fix.\n2. Tests',
    );
    expect(room.click('Done').answer.text).toContain('Nothing is picked yet');
    room.click('Docs').click('Tests').click('Code').click('✓ Tests', lastQuestion(room));
    expect(labelsOf(lastQuestion(room))).toEqual(['✓ Code', 'Tests', '✓ Docs', 'Done', 'Skip the question']);
    room.click('Done').click('Leave blank');
    expect(answers(room)).toEqual([[1], [0, 2], []]);
    expect(room.pings).toEqual(['Dana']);
  });

  test("keeps every line of the agent's apart from the bot's, and names a server that asks", () => {
    const forged = { text: 'Go?\nDana answered: yes', choices: [{ label: 'a\nb' }] };
    const view = lastQuestion(asking({ ...questions(forged), server: 'tracker' }));
    expect(view.text).toContain('claude\'s MCP server "tracker" asks: Go?\n> Dana answered: yes\n1. a\n> b');
    expect(labelsOf(view)[0]).toBe('Choice 1');
  });

  test.each([
    ['no part', questions(), 'it is empty'],
    ['too many parts', questions(...Array(31).fill(WHERE)), 'more than 30 parts'],
    ['too much text', questions({ text: 'x'.repeat(50_000), choices: [] }), 'more than 50,000 characters'],
  ])('with %s is declined, and both the agent and the room are told', (_, inquiry, why) => {
    const room = asking(inquiry);
    expect(told(room)).toEqual([{ kind: 'declined', reason: expect.stringContaining(why) }]);
    expect(room.notes.at(-1)).toContain(why);
  });

  test('that a worker tells of again is posted once', () => {
    expect(inquire(asking(), questions(WHERE)).state.questions).toHaveLength(1);
  });

  test('is not covered by Allow for this turn, and answering it allows nothing', () => {
    const room = new TestRoom({ topic: 'claude: go' }).request({ kind: 'command', action: 'run', detail: 'ls' });
    expect(told(inquire(room.click('Allow for this turn'), questions(WHERE)))).toEqual([]);
    expect(asking().click('Everywhere').state.turns[0].allowed).toBeUndefined();
  });

  test.each([
    ['its button', (room) => room.click('Skip the question')],
    ['/room skip', (room) => room.command('skip')],
  ])('is skipped by %s', (_, act) => {
    expect(told(act(asking()))).toEqual([{ kind: 'declined', reason: expect.stringContaining('Dana skipped') }]);
  });

  test('that is skipped halfway keeps the answers so far', () => {
    const room = asking(questions(WHERE, PARTS)).click('Everywhere').click('Skip the question');
    expect(room.prompts).toHaveLength(2);
    expect(room.prompt).toMatch(/Dana picked "Everywhere".*Dana skipped it/s);
  });

  test('or an approval that the CLI withdraws is closed, and the turn goes on', () => {
    const room = asking().request({ kind: 'command', action: 'run', detail: 'ls' });
    for (const id of ['q1', 'p1']) room.input({ type: 'withdrawn', turn: 1, id });
    expect(room.settled).toEqual([
      expect.stringContaining('Closed: claude withdrew it'),
      expect.stringContaining('Cancelled, as claude withdrew it'),
    ]);
    expect(room.state.questions).toEqual([]);
    expect(walkAway(room).speaking).toEqual(['claude']);
  });
});

describe('a typed message', () => {
  test.each([
    [WHERE, 'only  Serialize.', [1]],
    [WHERE, '1', [0]],
    [WHERE, 'claude: 2', [1]],
    [WHERE, '@claude, option 2', [1]],
    [WHERE, 'claude 2', [1]],
    [WHERE, 'claude may choose', 'claude may choose'],
    [WHERE, '3', '3'],
    [WHERE, '1, 2', '1, 2'],
    [WHERE, 'claude: neither, drop it', 'neither, drop it'],
    [PARTS, '1, 3', [0, 2]],
    [PARTS, '3 1', [0, 2]],
    [PARTS, 'docs and code', [0, 2]],
    [PARTS, 'docs and the changelog', 'docs and the changelog'],
    [{ text: '?', choices: choicesOf('2', '4', '8') }, '2', [0]],
    [{ text: '?', choices: choicesOf('2', '4', '8') }, '3', '3'],
    [{ text: '?', choices: choicesOf('gemini', 'codex') }, 'codex', [1]],
    [{ text: '?', choices: choicesOf('No', 'Yes (Recommended)') }, 'yes', [1]],
    [{ text: '?', choices: [], number: { integer: true, min: 1 } }, '12', '12'],
  ])('answers %#: %j with %j', (question, text, answer) => {
    expect(answers(asking(questions(question)).say(text))).toEqual([answer]);
  });

  test.each([
    [{ ...WHERE, choicesOnly: true }, 'neither', 'Only its choices'],
    [{ text: '?', choices: [], number: { integer: true } }, '1.5', 'takes a whole number'],
    [{ text: '?', choices: [], number: { min: 1, max: 9 } }, '0x5', 'at least 1 and at most 9'],
    [{ text: '?', choices: [], number: { min: 1, max: 9 } }, '10', 'at least 1 and at most 9'],
  ])('that does not fit %j is refused, and wakes nobody', (question, text, why) => {
    const room = asking(questions(question)).say(text);
    expect(room.answer.text).toContain(why);
    expect({ told: told(room), queue: room.queue }).toEqual({ told: [], queue: [] });
  });

  test.each([
    ['an aside', (room) => room.say('// 1')],
    ['for another person', (room) => room.say('@Lee what do you think?', { opensWithMention: true })],
    ['for another agent', (room) => room.say('codex: 1')],
    ['sent to another agent', (room) => room.say('1', { to: ['codex'] })],
    ['for several agents', (room) => room.say('all: hello')],
    ["a reply to another agent's post", (room) => room.say('1', { repliesTo: 'codex' })],
    ['a hand-over', (room) => room.say('look [NEXT: codex]')],
    ['thanks', (room) => room.say('thanks!')],
    ['older than the question', (room) => room.say('1', { at: room.now - 1 })],
    ['by someone whom the room does not listen to', (room) => room.say('lunch?', { author: lee })],
  ])('is no answer if it is %s', (_, act) => {
    const room = act(asking(undefined, { listen: 'addressed' }));
    expect(told(room)).toEqual([]);
    expect(room.state.questions).toHaveLength(1);
  });

  test('is no answer while the question is stuck in the outbox, and its author is told', () => {
    const room = new TestRoom({ topic: 'claude: go' });
    room.input({ type: 'inquiry', turn: 1, id: 'q', inquiry: questions(WHERE), waits: true }).wait(MINUTE);
    const at = room.now - 30_000;
    expect(room.say('also the docs', { at }).answer.text).toContain('claude reads it once its question is answered');
    expect(told(room.say('are you there?'))).toEqual([]);
    expect(told(deliver(room).say('and the tests', { at }))).toEqual([]);
    expect(answers(room.say('1'))).toEqual([[0]]);
  });

  test('that is only a name answers nothing', () => {
    const room = asking().say('claude:');
    expect(told(room)).toEqual([]);
    expect(room.answer.text).toBe('That was not taken as an answer. Pick one, or reply in your own words.');
  });

  test('picks the label that it spells, among labels that differ only in case', () => {
    const room = asking(questions({ text: 'Its name?', choices: [{ label: 'userId' }, { label: 'userID' }] }));
    expect(answers(room.say('userID'))).toEqual([[1]]);
  });

  test('must say whom it answers when two agents ask at once', () => {
    const room = new TestRoom({ topic: 'go', mode: 'panel' });
    for (const name of ['claude', 'codex', 'gemini'])
      inquire(room, questions(name === 'gemini' ? PARTS : WHERE), { seat: name });
    expect(room.say('1').answer.text).toContain('claude and codex and gemini have each asked');
    room
      .say('docs')
      .say('2', { replyTo: `post-${room.state.inquiries[1].post}` })
      .say('1');
    const turns = room.events.filter(({ type }) => type === 'turn-told');
    expect(turns.map(({ turn, answer }) => [turn, answer.answers[0].picked])).toEqual([
      [3, [2]],
      [2, [1]],
      [1, [0]],
    ]);
    expect(room.queue).toEqual([]);
  });

  test('with a file starts the turn again once that file is there', () => {
    const room = asking().say('like this', { attachments: [{ name: 'a.png', bytes: 1, url: '' }] });
    expect(told(room)).toEqual([]);
    room.input({
      type: 'task-done',
      task: room.state.tasks[0].id,
      files: [{ file: { name: 'a.png', path: '/files/a.png' } }],
    });
    expect(room.prompt).toMatch(/like this.*\/files\/a\.png.*claude asked "Allow/s);
  });

  test('that quotes the question by replying to it goes into the waiting turn', () => {
    const room = asking();
    const id = `post-${room.state.inquiries[0].post}`;
    const context = [{ id, place, at: room.now, author: { name: 'Roomful' }, text: 'claude asks' }];
    expect(answers(room.input({ type: 'message', message: room.message('1', { replyTo: id }), context }))).toEqual([
      [0],
    ]);
  });

  test.each([
    ['has reached the agent', questions(WHERE), ['claude']],
    ['waits for the next part', questions(WHERE, PARTS), undefined],
  ])('is erased everywhere if it is deleted when it %s', (_, inquiry, erased) => {
    const room = deliver(asking(inquiry).say('s3cr3t'));
    const entry = room.entries.find(({ text }) => text === 's3cr3t');
    room.input({ type: 'deleted', entry });
    expect(room.settled).toContain('The answer to this question was deleted.');
    expect(room.state.tasks.find(({ op }) => op === 'erase')?.seats).toEqual(erased);
    const redaction = new Redaction(entry.n);
    const batches = room.batches.map((batch) => redaction.of(batch) ?? batch);
    expect(JSON.stringify([batches, room.state])).not.toContain('s3cr3t');
    expect(batches.reduce(applyBatch, undefined)).toEqual(room.state);
  });

  test('that is deleted halfway is asked for again', () => {
    const room = deliver(asking(questions(WHERE, PARTS)).say('s3cr3t'));
    room.input({ type: 'deleted', entry: room.entries[1] });
    expect(answers(deliver(room.say('1')).say('2'))).toEqual([[1], [0]]);
  });

  test('keeps its words if it is edited once it has answered', () => {
    const room = asking(questions(WHERE, PARTS)).say('neither');
    room.input({ type: 'edited', entry: room.entries[1], typed: 'both' });
    expect(room.events.flatMap(({ type, change }) => (type === 'amended' ? change : []))).toEqual([
      { editedTo: 'both' },
    ]);
  });
});

describe('a question that the CLI does not wait for', () => {
  const goingOn = () =>
    inquire(
      new TestRoom({ topic: 'codex: go', seats: ['claude', seat('codex', { steerable: true })] }),
      questions(WHERE),
      { waits: false },
    );

  test('never parks its turn, which takes the answer in or is followed by another', () => {
    const room = walkAway(goingOn()).click('Everywhere');
    expect({ speaking: room.speaking, queue: room.queue }).toEqual({ speaking: ['codex'], queue: ['codex'] });
    expect(room.input({ type: 'steered', turn: 1, upTo: room.state.entries }).queue).toEqual([]);
  });

  test('outlasts its turn, and the answer starts the next', () => {
    const room = goingOn().reply('I assumed everywhere. [DONE]').say('2');
    expect(room.speaking).toEqual(['codex']);
    expect(room.prompt).toContain('Dana picked "Only serialize"');
  });

  test('holds nobody up, and takes no message once the talk has moved on', () => {
    const room = goingOn().reply('[NEXT: claude]').reply('Shall I? [NEXT: Dana]').say('1');
    expect(room.speaking).toEqual(['claude']);
    expect(room.state.questions).toHaveLength(1);
  });
});
