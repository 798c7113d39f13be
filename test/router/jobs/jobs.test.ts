import { describe, expect, test } from 'vitest';
import { renderTranscript } from '../../../src/export/render.ts';
import { readTranscript } from '../../../src/export/transcript.ts';
import { applyBatch } from '../../../src/router/evolve.ts';
import { Redaction } from '../../../src/router/messages/redaction.ts';
import { changesIn } from '../../../src/web/responses.ts';
import { dana, lee, MINUTE, place, TestRoom } from '../test-room.ts';
import { BUILD, step, TestWorkspaceRoom } from '../test-workspace-room.ts';

const slow = (room) => room.input({ type: 'slow', activity: { text: 'claude is working' } });
const kinds = (room) => room.posts.map(({ kind }) => kind);
const progress = (room) => room.posts.findLast(({ kind }) => kind === 'progress');
const updates = (room) => room.outboxItems.filter(({ op }) => op === 'edit' || op === 'remove');
/** Whom each waiting post pings, as it would be sent. */
const pings = (room) =>
  room.state.outbox.flatMap(({ view }) => view?.ping?.map(({ name }) => `${view.kind}: ${name}`) ?? []);
const blocked = (room, reason: string) =>
  room.input({ type: 'blocked', turn: room.state.turns[0].n, reasons: [reason] });
const solo = () => new TestRoom({ topic: 'go', seats: ['claude'] });
const inWorktree = (extra = {}) => new TestWorkspaceRoom({ topic: 'claude: go', sandboxed: true, ...extra });

function deliver(room) {
  for (const { id } of room.state.outbox) room.input({ type: 'delivered', item: id, message: `m${id}` });
  return room;
}

describe("a job's end", () => {
  test('adds no post and no ping to a quick answer', () => {
    const room = solo().wait(29_000).reply('Yes.');
    expect(kinds(room)).toEqual(['card', 'reply']);
    expect(pings(room)).toEqual([]);
  });

  test('pings on the last reply of a long job, and the next quick answer pings nobody', () => {
    const room = new TestRoom({ topic: 'claude: go' }).wait(20_000).reply('[NEXT: codex]').wait(20_000).reply('Fine.');
    room.say('sure?').reply('Yes.');
    expect(room.state.outbox.map(({ view }) => view.ping)).toEqual([undefined, undefined, [dana], undefined]);
  });

  test('pings on a reply that was held for its checkpoint', () => {
    const room = inWorktree().wait(MINUTE).answerWith('Nothing to change.');
    expect(pings(room)).toEqual(['reply: Dana']);
  });

  test('pings in a post of its own if the last reply may be out already', () => {
    const room = solo().wait(MINUTE).reply('See. [FILE: a.txt]');
    room.input({ type: 'task-done', task: 1, files: [] });
    expect(pings(room)).toEqual(['notice: Dana']);
  });

  test('pings each person who asked for one of its turns, once', () => {
    const room = new TestRoom({ topic: 'claude: go' }).say('codex: and this', { author: lee });
    room.wait(MINUTE).reply('One.').reply('Two. [DONE]');
    expect(pings(room)).toEqual(['question: Dana', 'question: Lee Park']);
  });

  test('pings nobody whose turn was stopped, and everyone else', () => {
    const twoAsked = () => new TestRoom({ topic: 'claude: go' }).say('codex: and this', { author: lee }).wait(MINUTE);
    expect(pings(twoAsked().reply('One.').command('remove', { seat: 'codex' }))).toEqual(['notice: Dana']);
    expect(pings(twoAsked().command('remove', { seat: 'claude' }).reply('Two.'))).toEqual(['reply: Lee Park']);
  });

  test("short of its closing post keeps the flow's warnings as a note", () => {
    const steps = [step('implement', ['claude'], { role: 'implement' })];
    const room = inWorktree({ topic: 'Fix it', choices: { flow: { name: 'mine', notes: [], loops: [], steps } } });
    room.version = 'a01';
    // While git is asked what there is to commit.
    room.reply('Changed.').finishTask().finishTask().say('claude: and more').fail('crashed').work();
    expect(room.posts.map(({ text }) => text).join()).toContain('Flow mine has taken its last step');
  });

  test('pings once after a panel', () => {
    const room = new TestRoom({ topic: 'all: go', mode: 'panel' }).wait(MINUTE);
    expect(room.playOut()).toHaveLength(3);
    expect(pings(room)).toEqual(['reply: Dana']);
  });

  test.each([
    ['a stop', (room) => room.command('stop'), []],
    ["the room's end", (room) => room.command('end'), []],
    ['the deletion of its message', (room) => room.input({ type: 'deleted', entry: room.entries[0] }), []],
    ['a question of the agent', (room) => room.reply('Which? [NEXT: Dana]'), ['reply: Dana']],
    ['a failure', (room) => room.fail('crashed').click('Skip'), ['question: Dana']],
  ])('by %s adds no ping, and takes the progress message away', (_, end, pinged) => {
    const room = end(slow(solo().wait(MINUTE)));
    for (const { id: task } of room.state.tasks) room.input({ type: 'task-done', task, files: [] });
    expect(pings(room)).toEqual(pinged);
    expect(updates(room)).toMatchObject([{ op: 'remove', post: 2 }]);
  });

  test('is the Commit question, with no notice of a check that passed', () => {
    const room = slow(inWorktree().wait(MINUTE)).change();
    expect(kinds(room)).toEqual(['card', 'progress', 'reply', 'question']);
    expect(room.last).toContain('check passed on version a01');
    expect(pings(room)).toEqual(['question: Dana']);
    expect(updates(room)).toMatchObject([{ op: 'remove' }]);
  });

  test.each([
    ['with nothing to commit', (room) => room.finishTask({ branch: { stage: 'clean' } }), /^The check passed on/],
    ['if git cannot be read', (room) => room.failTask(), /could not be read[^]*check passed on/],
  ])('%s is one post that has the result of the check', (_, answer, words) => {
    const room = inWorktree();
    room.version = 'a01';
    answer(room.reply('Changed.').finishTask().finishTask());
    expect(room.posts.slice(2)).toMatchObject([{ text: expect.stringMatching(words), ping: [dana] }]);
  });
});

describe('the progress message', () => {
  const atGate = () =>
    slow(inWorktree({ topic: 'Fix it', choices: { flow: BUILD } }))
      .answerWith('The plan.')
      .answerWith('VERDICT: APPROVED');

  test('loses its Stop at a gate, and gets it back afterwards', () => {
    const room = slow(atGate().press('Approve'));
    expect(kinds(room).filter((kind) => kind === 'progress')).toHaveLength(1);
    expect(updates(room).map(({ panel }) => [panel.text, panel.buttons?.length])).toEqual([
      ['Waiting for an approver', undefined],
      ['claude is working', 1],
    ]);
  });

  test('waits through a pause, after which the job ends with its ping', () => {
    const room = slow(solo().wait(MINUTE)).command('pause', {}, lee).reply('Done.');
    expect(updates(room).map(({ panel }) => panel)).toEqual([{ kind: 'progress', text: 'Paused' }]);
    expect(pings(room.command('resume', {}, lee))).toEqual(['notice: Dana']);
    expect(updates(room).at(-1).op).toBe('remove');
  });

  test('goes when the flow is rejected', () => {
    const room = atGate().press('Reject');
    expect(updates(room).at(-1).op).toBe('remove');
    expect(room.pings).toEqual(['Dana']);
  });

  test.each([
    ['a later turn', (room) => room.change('[NEXT: codex]'), 'Dana stopped codex.'],
    ['the check', (room) => room.reply('Changed.').finishTask(), 'Dana stopped the check.'],
    ['the check that is about to start', (room) => room.reply('Changed.'), 'Dana stopped the work.'],
  ])('has a Stop that stops %s', (_, goOn, words) => {
    const room = slow(inWorktree());
    room.version = 'a01';
    goOn(room).press('Stop', progress(room));
    expect(room.posts.map(({ text }) => text).join()).toContain(words);
    expect(room.speaking).toEqual([]);
    expect(room.state.work.checked).toBeUndefined();
  });

  test.each([
    ['stops a later job while its message is still in the channel', (room) => room, []],
    ['does nothing to a later job once its message is gone', deliver, ['claude']],
  ])('has a Stop that %s', (_, goOn, speaking) => {
    const room = deliver(slow(solo()));
    const stale = progress(room);
    slow(goOn(room.reply('Yes.')).say('more')).click('Stop', stale);
    expect(room.speaking).toEqual(speaking);
  });

  test('has a Stop that says nothing in the room when no job has followed', () => {
    const room = deliver(slow(solo()));
    room.reply('Yes.').click('Stop', progress(room));
    expect(kinds(room)).toEqual(['card', 'progress', 'reply']);
  });

  test.each([
    ['removed is edited', (room) => room, { op: 'settle', panel: { text: 'This is over.' } }],
    ['edited is removed', (room) => blocked(room, 'Port 80 is closed.'), { op: 'remove' }],
  ])('that cannot be %s, and then given up', (_, goOn, instead) => {
    const room = goOn(deliver(slow(solo()))).reply('Done.');
    const refuseUpdate = () => {
      const { id } = room.state.outbox.find(({ post }) => post === 2);
      room.input({ type: 'delivered', item: id, refusal: 'no' });
    };
    const isShown = () => room.state.shown.some(({ post }) => post === 2);
    refuseUpdate();
    expect(room.state.outbox.find(({ post }) => post === 2)).toMatchObject(instead);
    expect(isShown()).toBe(true);
    while (room.state.outbox.some(({ post }) => post === 2) && room.state.errands < 20) refuseUpdate();
    expect(isShown()).toBe(false);
  });

  test('that was deleted is not edited or posted again, and a later note gets a post', () => {
    const room = deliver(slow(solo())).input({ type: 'post-deleted', message: 'm2' });
    expect(room.state.shown.map(({ post }) => post)).toEqual([1]);
    blocked(slow(room), 'Port 80 is closed.');
    expect(kinds(room)).toEqual(['card', 'progress', 'notice']);
  });

  test('keeps no part of a deleted message in the log', () => {
    const room = new TestRoom({ seats: ['claude'] }).say('rotate the fish key, and tell nobody', {
      leftOut: ['the file "fish.txt"'],
    });
    room.reply('Done.').say('more');
    room.input({ type: 'slow', activity: { text: '• rotate the fish k…', code: '…ish key, and tell nobody' } });
    const redaction = new Redaction(1);
    expect(JSON.stringify(room.batches.map((batch) => redaction.of(batch) ?? batch))).not.toMatch(/fish|tell nobody/);
  });

  test('that an earlier release posted for one turn still stops it, and is removed', () => {
    const room = solo();
    const view = { kind: 'progress', text: 'claude is working', buttons: [{ label: 'Stop', action: 'cancel:r1:1' }] };
    const old = [
      { type: 'owed', errand: { id: 2, op: 'post', place, view, at: room.now, keep: true } },
      { type: 'turn-shown', turn: 1, post: 2 },
    ];
    const events = [...room.events.filter(({ type }) => !type.startsWith('job')), ...old];
    room.state = applyBatch(undefined, { at: room.now, events });
    deliver(room).click('Stop', view);
    expect(room.speaking).toEqual([]);
    expect(updates(room)).toMatchObject([{ op: 'remove', post: 2 }]);
  });
});

describe('a note', () => {
  const WORDS = "In claude's turn: The sandbox hides a.csv.";
  const noted = () => blocked(solo(), 'The sandbox hides a.csv.');
  const shownByApi = (room) =>
    room.batches.flatMap(changesIn).flatMap(({ type, text }) => (type === 'notice' || type === 'settled' ? text : []));

  test('is in the progress message, which then stays as plain history', () => {
    const room = blocked(noted(), 'The sandbox hides a.csv.');
    blocked(room, 'Port 80 is closed.').reply('Done.');
    expect(kinds(room)).toEqual(['card', 'progress', 'reply']);
    expect(progress(room).text).toContain(WORDS);
    expect(room.outboxItems.at(-1).panel).toEqual({
      kind: 'notice',
      text: `${WORDS}\nIn claude's turn: Port 80 is closed.`,
    });
  });

  test('names what was not passed on, unless the progress message is further up', () => {
    const room = new TestRoom({ seats: ['claude'] }).say('look', { leftOut: ['a poll'] });
    room
      .reply('See. [FILE: a.txt]')
      .input({ type: 'task-done', task: 1, files: [{ name: 'a.txt', problem: 'is empty.' }] });
    expect(kinds(room)).toEqual(['card', 'progress', 'reply']);
    expect(room.settled).toEqual([expect.stringMatching(/^Not passed to the agents: a poll.\n.*"a.txt" is empty.$/)]);
    slow(room.say('more')).say('and this', { leftOut: ['a canvas'] });
    expect(room.posts.at(-1)).toEqual({ kind: 'notice', text: 'Not passed to the agents: a canvas.' });
  });

  test('reaches the API once, and every export', async () => {
    const room = solo().input({ type: 'blind', turn: 1 }).reply('Done.');
    expect(shownByApi(room)).toEqual([expect.stringContaining('claude cannot see images')]);
    const transcript = await readTranscript(room.batches, (text) => text.replace('images', '[secret]'));
    for (const format of ['md', 'html', 'json'] as const)
      expect(await renderTranscript(transcript, format), format).toMatch(/claude cannot see \\?\[secret/);
  });

  test('gets a post of its own if the progress message is full', () => {
    const room = blocked(noted(), 'Long. '.repeat(200));
    expect(room.posts.at(-1)).toMatchObject({ kind: 'notice', text: expect.stringContaining('Long. '.repeat(200)) });
    expect(shownByApi(room)).toHaveLength(2);
  });

  test('is posted at the end if the progress message was refused', () => {
    const room = noted().input({ type: 'delivered', item: 3, refusal: 'no' }).reply('Done.');
    expect(room.posts.at(-1)).toEqual({ kind: 'notice', text: WORDS });
  });

  test('is posted at the end if the progress message cannot be edited', () => {
    const room = deliver(noted()).reply('Done.');
    room.input({ type: 'delivered', item: room.state.errands, refusal: 'it was deleted' });
    expect(room.posts.at(-1)).toEqual({ kind: 'notice', text: WORDS });
  });

  test('of a failed check has its output in the question, if the agent changes nothing', () => {
    const room = inWorktree();
    room.passes = false;
    room.change().answerWith('It is fine.');
    expect(room.posts.at(-1)).toMatchObject({ kind: 'question', code: '1 failed' });
  });
});
