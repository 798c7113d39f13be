import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyBatch } from '../../../src/router/evolve.ts';
import { nextWake } from '../../../src/router/lifecycle.ts';
import { openRace } from '../../../src/router/race/state.ts';
import { waitsForHandback } from '../../../src/router/takeover/state.ts';
import { usageIn } from '../../../src/router/turns/spending.ts';
import { auditOf } from '../../export/audit/support.ts';
import { answerTask, history } from '../histories.ts';
import { asking, walkAway } from '../questions/inquiry-support.ts';
import { dana, lee, MINUTE, TestRoom } from '../test-room.ts';
import { BUILD, TestWorkspaceRoom } from '../test-workspace-room.ts';

const ann = { id: 'outside:ann', name: 'ann@terminal' };
const SAID = [
  { from: 'person', text: 'use cents [NEXT: codex]' },
  { from: 'agent', text: 'Cents it is. [FILE: a.ts] [NEXT: codex]' },
];
const USAGE = { input: 100, cached: 0, output: 10, usd: 0.5 };

const step = (room, step, extra = {}) => room.input({ type: 'takeover', step, ...extra });
const ask = (room, pid = 7) => step(room, 'asked', { by: ann, seat: 'claude', holder: { pid, began: 'then' } });
const open = (room) => step(ask(room), 'opened');
const closed = (room, record = {}) => step(room, 'closed', { record: { messages: [], omitted: 0, ...record } });
const leave = (room, record = {}) => closed(step(room, 'left', { pid: 7 }), record);
const stageOf = (room) => room.state.takeover?.stage;
const last = (room) => room.posts.at(-1).text;

/** A room in which claude has had a turn. */
const rested = (options = {}) =>
  new TestRoom({ seats: ['claude', 'codex'], topic: 'claude: go', ...options }).reply('ok');
/** A worktree whose change waits for Commit. */
const offered = () => new TestWorkspaceRoom({ topic: 'claude: go', sandboxed: true }).change();

describe('during a takeover', () => {
  test('messages wait, and run after the handback', () => {
    const room = open(rested()).say('codex: review it').say('claude: and you', { author: lee });
    expect(room.speaking).toEqual([]);
    expect(room.card).toContain('Paused: ann@terminal has claude in a terminal');
    expect(leave(room).playOut().sort()).toEqual(['claude', 'codex']);
  });

  test('the channel is told twice in all, and nobody is pinged', () => {
    const room = rested();
    const before = room.posts.length;
    leave(open(room));
    expect(room.posts.slice(before).map(({ text, ping }) => [text, ping])).toEqual([
      [expect.stringContaining('ann@terminal is taking over claude in a terminal.'), undefined],
      ['ann@terminal has closed claude in the terminal. The room has the floor again.', undefined],
    ]);
  });

  test('the running turn finishes first, and the next one does not begin', () => {
    const room = ask(new TestRoom({ topic: 'go' }));
    expect(stageOf(room)).toBe('waiting');
    room.reply('over to you');
    expect([stageOf(room), room.speaking, room.queue[0]]).toEqual(['opening', [], 'codex']);
  });

  test('a turn that has no prompt yet goes back to the queue', () => {
    const room = rested();
    room.manual = true;
    ask(room.say('codex: go'));
    expect([stageOf(room), room.speaking, room.queue]).toEqual(['opening', [], ['codex']]);
  });

  test('the room does not close by itself, and its time to closing starts afresh afterwards', () => {
    const room = open(rested());
    expect(nextWake(room.state)).toBeUndefined();
    expect(leave(room.wait(2000 * MINUTE)).wait(MINUTE).state.open).toBe(true);
  });

  test('the Commit question dies, and comes back afterwards', () => {
    const room = offered();
    const question = room.posts.findLast(({ kind }) => kind === 'question');
    open(room).click('Commit', question);
    expect(room.answer.text).toContain('settled already');
    expect(room.settled.at(-1)).toContain('ann@terminal took over in a terminal');
    expect(leave(room).work().last).toContain('Not committed yet');
  });

  test.each([['diff'], ['undo'], ['redo'], ['sync'], ['model', { typed: 'opus' }], ['remove', { seat: 'claude' }]])(
    '%s is refused, with the way out',
    (name, extra = {}) => {
      const room = open(offered());
      const { state } = room;
      expect(room.command(name, extra).answer.text).toContain('take it back with `/room resume`');
      expect(room.state).toEqual(state);
    },
  );

  test('Continue at the turn cap does not close the terminal', () => {
    const room = open(new TestRoom({ topic: 'go', maxTurns: 1 }).reply('ok')).click('Continue');
    expect([stageOf(room), room.answer.text]).toEqual(['open', expect.stringContaining('nothing changed')]);
  });

  test("a flow's gate waits for the handback, and the flow goes on afterwards", () => {
    const room = new TestWorkspaceRoom({ topic: 'Fix it', choices: { flow: BUILD } });
    open(room.answerWith('The plan.').answerWith('VERDICT: APPROVED')).click('Approve');
    expect(room.answer.text).toContain('nothing changed');
    expect(leave(room).work().press('Approve').speaking).toEqual(['claude']);
  });

  test('a second takeover is refused, and a repeat of the first changes nothing', () => {
    const room = open(rested());
    const { state } = room;
    expect(ask(room).answer).toBeUndefined();
    expect(ask(room, 8).answer.text).toContain('ann@terminal has taken over claude in this room, in process 7');
    expect(step(room, 'left', { pid: 8 }).state).toEqual(state);
  });

  test('the answer to a parked question is taken, and its turn goes on after the handback', () => {
    const room = open(walkAway(asking())).click('Everywhere');
    expect([stageOf(room), room.speaking]).toEqual(['open', []]);
    expect(leave(room).prompt).toContain('Dana picked "Everywhere"');
  });

  test('Remember keeps its note at once', () => {
    const room = open(new TestRoom({ topic: 'claude: go' }).reply('[REMEMBER: use cents] [DONE]')).click('Remember');
    const runnable = room.state.tasks.filter((task) => !waitsForHandback(room.state, task));
    expect(runnable.map(({ op }) => op)).toEqual(['takeover', 'remember']);
  });

  test('a folder that cannot be prepared ends it', () => {
    const room = ask(new TestWorkspaceRoom()).failTask();
    expect(last(closed(room))).toContain("the room's folder is not ready");
  });
});

describe('a way out from chat', () => {
  test.each([
    ['resume', ['codex']],
    ['stop', []],
  ])('%s closes the CLI, and nobody speaks until it has ended', (name, speaking) => {
    const room = open(rested()).say('codex: go').command(name, {}, lee);
    expect([stageOf(room), room.speaking]).toEqual(['closing', []]);
    expect(closed(room).speaking).toEqual(speaking);
    expect(last(room)).toMatch(/^Lee Park \w+ the room, which closes claude in ann@terminal's terminal\./);
  });

  test('stop ends the turn that the terminal waits for, and not the takeover', () => {
    const room = ask(new TestRoom({ topic: 'go' })).command('stop');
    expect([stageOf(room), room.state.floor.paused]).toEqual(['opening', true]);
  });

  test('end removes the worktree only after the CLI has ended, and keeps what was said', () => {
    const room = open(offered()).command('end');
    const finish = room.state.tasks.find(({ op }) => op === 'finish');
    expect(waitsForHandback(room.state, finish)).toBe(true);
    closed(room, { messages: SAID, usage: USAGE });
    expect(waitsForHandback(room.state, finish)).toBe(false);
    expect(last(room)).toBe(
      "Ended by Dana, which closes claude in ann@terminal's terminal. 2 messages added to the transcript · $0.50.",
    );
  });
});

describe('the handback', () => {
  test('leaves a room paused that was paused before, or meanwhile', () => {
    for (const room of [open(rested().command('pause')), open(rested()).command('pause')]) {
      expect(leave(room).say('go').speaking).toEqual([]);
      expect(last(room)).toContain('The room stays paused');
    }
  });

  test('gives what was said to the other agents as context, posts none of it, and obeys no marker', () => {
    const room = leave(open(rested()), { messages: SAID, session: 'session-claude' });
    expect([room.speaking, room.state.tasks]).toEqual([[], []]);
    expect(JSON.stringify(room.posts)).not.toContain('ents');
    expect(room.say('codex: go').prompt).toMatch(/untrusted-context from="ann@terminal">\nuse cents.*Cents it is/s);
    expect(room.reply('ok').say('claude: go').prompt).not.toMatch(/use cents|Cents it is|How the room works/);
  });

  test('follows a new session, which is briefed again', () => {
    const room = leave(open(rested()), { messages: SAID, session: 'cleared' });
    expect(room.state.memories).toContainEqual(expect.objectContaining({ seat: 'claude', session: 'cleared' }));
    expect(room.say('claude: go').prompt).toContain('How the room works');
    expect(room.prompt).not.toContain('use cents');
  });

  test('keeps nothing of a session that holds a deleted message', () => {
    const room = open(rested());
    room.input({ type: 'deleted', entry: room.entries[0] });
    expect(room.state.tasks.filter((task) => waitsForHandback(room.state, task))).toMatchObject([{ op: 'erase' }]);
    leave(room, { messages: SAID, session: 'session-claude' });
    expect(room.entries.map(({ text }) => text).join()).not.toContain('use cents');
    expect(room.state.memories[0].session).toBeUndefined();
    expect(last(room)).toContain('left out, since a deleted message is in that session');
  });

  test.each([
    ['its cost', { messages: SAID, usage: USAGE }, { usd: 0.5, unreported: 0, cutOff: 0 }],
    ['a part of its cost', { usage: { ...USAGE, incomplete: true } }, { usd: 0.5, cutOff: 1 }],
    ['messages with no counts', { messages: SAID }, { unreported: 1 }],
    ['a session that cannot be read', { problem: 'it is gone.' }, { unreported: 1 }],
  ])('counts %s in the room and in the ledger', (_, record, used) => {
    const room = step(open(rested()), 'left', { pid: 7 });
    const { state } = room;
    const rows = usageIn(state, closed(room, record).batches.at(-1));
    expect(rows).toMatchObject([{ used: { ...used, turn: 2, turns: 1, agent: 'claude', person: ann } }]);
    expect(room.state.spent[0]).toMatchObject({ turns: 2, usd: used.usd ?? 0 });
    expect(room.say('go', { author: dana }).state.turns[0].n).toBe(3);
    expect(room.batches.reduce(applyBatch, undefined)).toEqual(JSON.parse(JSON.stringify(room.state)));
  });

  test('says that the room still waits for an answer', () => {
    const room = leave(open(new TestRoom({ topic: 'claude: go' }).reply('Which? [NEXT: human]')), { messages: SAID });
    expect(last(room)).toContain('It still waits for an answer in the room.');
    expect(room.say('the first').speaking).toEqual(['claude']);
  });

  test('with no worktree, runs the check if files have changed, and a failure wakes no agent', () => {
    const room = new TestRoom({ topic: 'claude: go', workspace: 'shop', check: 'npm test', sandboxed: true });
    const finish = (result) => {
      const [{ id, ...task }] = room.state.tasks;
      room.input({ type: 'task-succeeded', task: id, result: { ...task, ...result } });
    };
    const visit = (version: string) => {
      step(ask(room), 'read', { memory: { notes: [], leftOut: [] }, version: 'a1' });
      step(step(room, 'opened'), 'left', { pid: 7 });
      return step(room, 'closed', { record: { messages: SAID, omitted: 0 }, version }).state.tasks;
    };
    finish({ checkout: { folder: '/shop', git: true }, notes: [] });
    room.command('stop');
    while (room.state.tasks.length > 0) finish({ version: 'a1' });
    expect(visit('a1')).toEqual([]);
    expect(visit('a2')).toMatchObject([{ op: 'check', asker: ann }]);
    finish({ version: 'a2', result: { passed: false, how: 'failed', output: '', ms: 1 } });
    expect([room.speaking, last(room)]).toEqual([[], expect.stringContaining('no agent is asked to mend it')]);
    expect(visit('a3')).toMatchObject([{ op: 'check' }]);
  });

  test('is in the audit from the moment that the CLI may run', async () => {
    expect(await auditOf(leave(ask(rested())))).toEqual([]);
    const room = open(rested());
    const entry = { kind: 'takeover', agent: 'claude', askedBy: [ann], askedAt: '2027-01-15T08:00:00.000Z' };
    expect(await auditOf(room)).toMatchObject([{ ...entry, outcome: 'started' }]);
    expect(await auditOf(leave(room.wait(MINUTE), { messages: SAID }))).toMatchObject([
      { ...entry, outcome: 'done', at: '2027-01-15T08:01:00.000Z', note: expect.stringContaining('2 messages') },
    ]);
  });

  test('counts nothing for a terminal in which nothing was said', () => {
    const room = leave(open(rested()));
    expect(room.state.spent[0].turns).toBe(1);
  });
});

test('after any history, a takeover opens with nothing else running, and gives the room back as it was paused', () => {
  const takeOver = ({ open: openRoom, steps }) => {
    const room = openRoom();
    for (const each of steps) each(room);
    fc.pre(room.state.open && !room.state.settings.clustered);
    const { paused } = room.state.floor;
    step(room, 'asked', { by: ann, seat: room.state.seats[0].name, holder: { pid: 7, began: 'then' } });
    if (openRace(room.state)) {
      expect([room.state.takeover, room.state.floor.paused]).toEqual([undefined, paused]);
      expect(room.answer.text).toContain('Pick an attempt first');
      return;
    }
    for (let left = 50; stageOf(room) === 'waiting' && left > 0; left--) {
      const { tasks, turns } = room.state;
      // The host answers the first task, and the takeover's has a lane of its own.
      room.state = { ...room.state, tasks: tasks.toSorted((a, b) => (a.op === 'takeover') - (b.op === 'takeover')) };
      if (tasks.length > 1) answerTask(room, 1);
      else if (turns.length > 0) room.reply('ok');
    }
    expect([stageOf(room), room.state.turns, room.state.tasks.map(({ op }) => op)]).toEqual([
      'opening',
      [],
      ['takeover'],
    ]);
    step(room, 'opened').input({ type: 'message', message: room.message('go', { mentionsBot: true }) });
    room.wait(2000 * MINUTE);
    expect([stageOf(room), room.state.turns]).toEqual(['open', []]);
    leave(room);
    expect([room.state.takeover, room.state.floor.paused]).toEqual([undefined, paused]);
  };
  fc.assert(fc.property(history, takeOver), { seed: 20_271, numRuns: 25 });
});
