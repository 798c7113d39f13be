import { describe, expect, test } from 'vitest';
import { progressOf } from '../../../src/router/jobs/progress.ts';
import { parseAction } from '../../../src/router/questions/button-handlers.ts';
import { safePick } from '../../../src/router/race/state.ts';
import { memoryOf } from '../../../src/router/state.ts';
import { dana, lee, MINUTE, seat } from '../test-room.ts';
import { step } from '../test-workspace-room.ts';
import { boxed, flowOf, RaceRoom, raceStep } from './race-room.ts';

const TWO_RIGHT = { claude: 'rewrites', codex: 'right', gemini: 'wrong' };
const ranked = (options?) => new RaceRoom(options).finish(TWO_RIGHT).rank('codex', 'claude');
const tasksOf = (room, op) => room.events.filter(({ task }) => task?.op === op);
const usage = (usd) => ({ usage: { input: 1, cached: 0, output: 1, usd } });

describe('the attempts', () => {
  test('run at once, and the channel gets one result with one ping', () => {
    const room = new RaceRoom();
    expect(room.speaking).toEqual(['claude', 'codex', 'gemini']);
    room.attempt('claude', 'rewrites', 'Done.', usage(0.5)).attempt('codex', 'right', 'Done.', usage(0.62));
    room.finish({ gemini: 'wrong' }).rank('codex', 'claude');
    expect(room.posts.map(({ kind }) => kind)).toEqual(['card', 'question']);
    expect(room.pings).toEqual(['Dana']);
    expect(room.result.text).toBe('3 attempts · 2 passed the check · $1.12 and 3 turns not reported');
    expect(room.result.code.split('\n')).toEqual([
      '1  codex   passed  2 files +20 −1  Reason 1',
      '2  claude  passed  1 file +10 −1   Reason 2 · changes an existing test',
      '–  gemini  failed  3 files +30 −1',
    ]);
    expect(room.result.labels).toEqual(['Pick codex', 'Pick claude', 'Diffs', 'Reject all']);
    expect(room.wait(5000 * MINUTE).state.open).toBe(true);
  });

  test('get a failure back once, while the others work, and read nothing of each other', () => {
    const room = new RaceRoom().attempt('claude', 'wrong', 'A secret plan.');
    expect(room.speaking).toEqual(['codex', 'gemini', 'claude']);
    expect(room.prompt).toContain('output of claude');
    room.attempt('claude', 'wrong').attempt('codex', 'wrong');
    expect(room.speaking).toEqual(['gemini', 'codex']);
    expect(room.prompt).not.toMatch(/secret plan|output of claude|left out/);
  });

  test('a request that is denied with a reason is told to its own author, and to no other and no judge', () => {
    const room = new RaceRoom().request({ kind: 'command', action: 'run a command', detail: 'npm i decimal.js' });
    const { action } = room.posts.at(-1).buttons.find(({ label }) => label === 'Deny with a reason');
    room.input({ type: 'click', action: { ...parseAction(action), reason: 'No decimal library' }, by: dana });
    expect(room.state.floor.interjections).toMatchObject([{ attempt: 1 }]);
    expect(room.attempt('claude', 'wrong').prompt).toMatch(/npm i decimal[^]*No decimal library/);
    expect(room.attempt('codex', 'wrong').prompt).not.toContain('decimal');
    room.finish({ claude: 'right', codex: 'right', gemini: 'right' });
    expect(room.judgePrompt(['+a', '+b', '+c'])).not.toContain('decimal');
  });

  test('the result names those that did not get the last message', () => {
    const room = new RaceRoom().finish({ claude: 'right' }).say('Use cents');
    room.input({ type: 'steered', turn: 2, upTo: room.state.entries });
    room.finish({ codex: 'right', gemini: 'idle' }).rank('codex', 'claude');
    expect(room.result.text).toContain('\nclaude, gemini did not get the last message.');
  });

  test('eight that all go back stay within max_turns', () => {
    const names = Array.from({ length: 8 }, (_, n) => `seat${n}`);
    const room = new RaceRoom({ seats: names.map((name) => boxed(name)), flow: flowOf(raceStep(names)), maxTurns: 2 });
    room.finish(Object.fromEntries(names.map((name) => [name, 'wrong'])));
    expect(room.result.text).toContain('8 attempts · none passed the check');
  });

  test('one that passes only with its own tests is not judged, but a person may pick it', () => {
    const room = new RaceRoom().attempt('gemini', 'guts');
    expect(room.prompt).toContain(
      'The check passes with your changes to "test/a.ts", but with the originals it exited',
    );
    room.attempt('gemini', 'guts').finish({ claude: 'right', codex: 'right' });
    expect(room.state.race.stage.order.toSorted()).toEqual([1, 2]);
    room.rank('claude', 'codex');
    expect(room.result.code).toContain('gemini  failed  3 files +30 −1  passes only with its own tests');
    room.choose('Pick gemini');
    expect(room.last).toContain(`Mind: gemini's attempt passes only with its own tests ("test/a.ts").`);
  });

  test('with no check, all are judged, and the result says so', () => {
    const room = new RaceRoom({ check: undefined });
    for (const name of ['claude', 'codex', 'gemini']) room.attempt(name, 'wrong');
    room.rank('gemini', 'claude', 'codex');
    expect(tasksOf(room, 'check-attempt')).toEqual([]);
    expect(room.result.text).toMatch(
      /^3 attempts · not checked.*\n.*no `check` in the config, so no attempt was tested/,
    );
    expect(safePick(room.state.race).seat).toBe('gemini');
  });

  test('if all fail, none is judged, those with changes are offered, and Commit says that the check failed', () => {
    const room = new RaceRoom().finish({ claude: 'wrong', codex: 'wrong', gemini: 'idle' });
    expect(room.result.text).toContain('No attempt passed. You can still pick one.');
    expect(room.result.labels).toEqual(['Pick claude', 'Pick codex', 'Diffs', 'Reject all']);
    expect(safePick(room.state.race)).toBeUndefined();
    expect(room.choose('Pick codex').last).toMatch(/Not committed yet: .*check FAILED on version c2/);
  });

  test('a question is declined and named, and a plan goes ahead', () => {
    const room = new RaceRoom();
    const ask = (id, inquiry) => room.input({ type: 'inquiry', turn: 1, id, inquiry, waits: true });
    ask('q', { kind: 'questions', questions: [{ text: 'Which?', choices: [] }] });
    ask('p', { kind: 'plan', markdown: 'Do it.' });
    const told = room.events.filter(({ type }) => type === 'turn-told');
    expect(told.map(({ answer }) => answer.kind)).toEqual(['declined', 'approved']);
    expect(room.notes).toEqual(["claude's question was not shown, as each agent in a race decides for itself."]);
    expect(room.pings).toEqual([]);
  });

  test.each([
    ['Approve', '3 passed the check', 3],
    ['Deny', 'The check was denied', 0],
  ])('with no sandbox, one %s covers the check of all', (label, words, checks) => {
    const seats = ['claude', 'codex', 'gemini', 'judge'].map((name) => seat(name, { access: 'edit' }));
    const room = new RaceRoom({ seats, sandboxed: false }).finish({ claude: 'right', codex: 'right' });
    expect(tasksOf(room, 'check-attempt')).toEqual([]);
    room.press(label).finish({ gemini: 'right' }).rank('claude', 'codex', 'gemini');
    expect(room.pings).toHaveLength(2);
    expect(tasksOf(room, 'check-attempt')).toHaveLength(checks);
    expect(room.result.text).toContain(words);
    expect(safePick(room.state.race)?.seat).toBe(checks ? 'claude' : undefined);
  });
});

describe('the judge', () => {
  test('is sent the task, what people wrote and the diffs, with no name and no reply', () => {
    const room = new RaceRoom().say('Codex, round half to even.').finish(TWO_RIGHT);
    expect(room.state.turns).toMatchObject([{ access: 'read-only', call: { seat: 'judge' } }]);
    const prompt = room.judgePrompt(['+// by Claude\n+claude_fix()', '+++ b/codex-notes.md\n+round()']);
    expect(prompt).toMatch(/Fix the rounding[^]*attempt A[^]*\+\/\/ by \[agent\][^]*attempt B[^]*\+round\(\)/);
    expect(prompt).toContain('round half to even');
    expect(prompt).not.toMatch(/claude|codex|gemini|did it|attempt C/i);
  });

  test("is not sent an author's post that a person replies to", () => {
    const room = new RaceRoom().wait(MINUTE);
    const quote = (text, at) => ({ ...room.message(text, { at }), quoted: { how: 'reply', by: 'Dana', in: 'm' } });
    const context = [quote('An old bug report', room.now - 2 * MINUTE), quote('Mine is the finest', room.now)];
    room.input({ type: 'message', message: room.message('See these'), context }).finish(TWO_RIGHT);
    expect(room.judgePrompt(['+a', '+b']).match(/old bug report|finest/g)).toEqual(['old bug report']);
  });

  test('keeps a name that is a word of the repository', () => {
    const room = new RaceRoom().finish(TWO_RIGHT);
    expect(room.judgePrompt([' import claude\n+claude.ask() // codex', '+b'])).toContain('+claude.ask() // [agent]');
  });

  test('gets the attempts in every order, about equally often', () => {
    const orders = Array.from({ length: 120 }, (_, n) => {
      const room = new RaceRoom();
      room.now += n;
      return room.finish({ claude: 'right', codex: 'right', gemini: 'right' }).state.race.stage.order.join();
    });
    const counts = [...new Set(orders)].map((order) => orders.filter((each) => each === order).length);
    expect(counts).toHaveLength(6);
    expect(Math.min(...counts)).toBeGreaterThan(9);
  });

  test.each([
    ['fails', (room) => room.failTurn('judge', 'crashed'), 'the judge failed'],
    ['is out of quota', (room) => room.failTurn('judge', 'out-of-quota'), 'the judge failed'],
    ['will not rank', (room) => room.answerWith('I cannot choose.'), 'the judge gave no ranking'],
  ])('that %s leaves the result unranked, and can be asked again in a new session', (_, act, why) => {
    const room = act(new RaceRoom().finish(TWO_RIGHT));
    expect(room.result.text).toContain(`Not ranked, as ${why}.`);
    expect(room.result.code).not.toMatch(/^\d/m);
    expect(safePick(room.state.race)).toBeUndefined();
    room.manual = true;
    room.choose('Judge');
    expect(memoryOf(room.state, 'judge').session).toBeUndefined();
    room.dispatch();
    expect(safePick(room.rank('claude', 'codex').state.race).seat).toBe('codex');
  });

  test('gives its seat to no fallback that could write', () => {
    const seats = [...['claude', 'codex', 'gemini'].map((name) => boxed(name)), boxed('judge', { fallback: 'sh' })];
    const room = new RaceRoom({ seats }).finish(TWO_RIGHT);
    const spares = [seat('sh', { access: 'full', enforced: false })];
    room.input({ type: 'failed', turn: room.state.turns[0].n, failure: { kind: 'out-of-quota' }, spares });
    expect(room.result.text).toContain('Not ranked, as the judge failed.');
  });

  test('is not paid for one candidate, and is another agent if its own has just failed', () => {
    const alone = new RaceRoom().finish({ claude: 'right', codex: 'wrong', gemini: 'idle' });
    expect(alone.promptsOf('judge')).toEqual([]);
    expect(safePick(alone.state.race).seat).toBe('claude');
    const room = new RaceRoom().failTurn('claude', 'out-of-quota').finish({ codex: 'right', gemini: 'right' });
    expect(room.state.seats.at(-1)).toMatchObject({ name: 'judge', agent: 'codex' });
  });
});

describe('an attempt that is slow or fails', () => {
  const whileSlow = () => {
    const room = new RaceRoom().finish({ claude: 'right', codex: 'right' });
    room.input({ type: 'slow', activity: { text: 'gemini is working' } });
    return room;
  };

  test('the progress message shows each, and offers those that have passed', () => {
    const room = whileSlow();
    const { text, buttons } = progressOf(room.state, room.state.job.progress);
    expect(text).toBe('claude: passed · 1 file +10 −1\ncodex: passed · 2 files +20 −1\ngemini is working');
    expect(buttons.map(({ label }) => label)).toEqual(['Pick claude', 'Pick codex', 'Judge now', 'Stop']);
    room.press('Pick codex');
    expect(room.result.code).toContain('gemini  stopped');
    expect(room.last).toContain('Not committed yet');
    expect(room.pings).toEqual(['Dana']);
  });

  test.each([(room) => room.press('Judge now'), (room) => room.command('skip').work()])(
    'is stopped for the judge',
    (act) => {
      const room = act(whileSlow());
      expect(room.speaking).toEqual(['judge']);
      room.rank('codex', 'claude').choose('Retry the unfinished');
      expect(room.speaking).toEqual(['gemini']);
      expect(room.prompt).not.toContain('Reason');
      room.finish({ gemini: 'right' }).rank('gemini', 'codex', 'claude');
      expect(room.result.labels[0]).toBe('Pick gemini');
    },
  );

  test('a failure asks nobody, and its cause stays readable', () => {
    const room = new RaceRoom().failTurn('gemini', 'out-of-quota').finish({ claude: 'right', codex: 'wrong' });
    expect(room.settled).toEqual(['gemini has run out of quota.']);
    expect(room.result.code).toContain('gemini  did not finish');
    expect(room.pings).toEqual(['Dana']);
  });

  test('the result names a fallback that has made an attempt', () => {
    const seats = [boxed('claude'), boxed('codex'), boxed('gemini', { fallback: 'spare' }), boxed('judge')];
    const room = new RaceRoom({ seats });
    room.input({ type: 'failed', turn: 3, failure: { kind: 'out-of-quota', message: '' }, spares: [boxed('spare')] });
    room.work().finish({ claude: 'idle', codex: 'idle', gemini: 'right' });
    expect(room.result.code).toMatch(/gemini +passed +3 files \+30 −1 +made by spare/);
  });

  test('Stop ends all, with no judge and no ping, and Retry checks a finished reply without another turn', () => {
    const room = new RaceRoom().finish({ claude: 'right' });
    room.reply('Done.', { seat: 'codex' }).finishTask().command('stop').work();
    expect(room.speaking).toEqual([]);
    expect(room.result.text).toContain('The race was cut short: stopped by Dana.');
    expect(room.pings).toEqual([]);
    expect(room.command('retry').work().speaking).toEqual(['gemini']);
    expect(room.state.race.attempts[1].stage).toEqual({ kind: 'finished', result: 'passed' });
  });

  test('one budget stops all, and Continue takes each up again', () => {
    const room = new RaceRoom({ budget: { usd: 1 } });
    for (const turn of [1, 2]) room.input({ type: 'goes-on', turn, tools: 1, ...usage(0.6) });
    expect(room.work().speaking).toEqual([]);
    expect(room.last).toContain('Paused: this room has used');
    expect(room.press('Continue').speaking).toEqual(['claude', 'codex', 'gemini']);
  });

  test('one that reports no usage is stopped alone at its limit, and what has passed can be picked meanwhile', () => {
    const room = new RaceRoom({ budget: { usd: 1 } }).input({ type: 'slow', activity: { text: 'Working' } });
    expect(room.input({ type: 'goes-on', turn: 3, tools: 1000 }).work().speaking).toEqual(['claude', 'codex']);
    room.finish({ claude: 'right', codex: 'right' });
    expect(room.state.floor.hold).toMatchObject({ scope: 'turn' });
    expect(room.press('Pick codex', progressOf(room.state, room.state.job.progress)).last).toContain('Not committed');
  });

  test("an approval of the check grants nothing beyond a turn's limit", () => {
    const seats = ['claude', 'codex', 'gemini', 'judge'].map((name) => seat(name, { access: 'edit' }));
    const room = new RaceRoom({ seats, sandboxed: false, budget: { usd: 1 } }).finish({ claude: 'right' });
    room.input({ type: 'goes-on', turn: 3, tools: 1000 }).work();
    expect(room.last).toContain('gemini has reported no usage');
    expect(room.press('Continue').press('Approve').speaking).toEqual(['codex', 'gemini']);
  });

  test('a paused room stays paused for the judge and after a pick', () => {
    expect(whileSlow().command('pause').command('skip').work().speaking).toEqual([]);
    const room = ranked().command('pause').choose('Pick codex');
    expect(room.promptsOf('codex')).toHaveLength(1);
    expect(room.command('resume').work().last).toContain('Not committed yet');
  });

  test('no judge is paid beyond the budget', () => {
    const room = new RaceRoom({ budget: { usd: 1 } }).finish({ claude: 'right', gemini: 'idle' });
    expect(room.attempt('codex', 'right', 'Done.', usage(2)).result.text).toContain(
      'Not ranked, as a budget is used up.',
    );
    expect(room.choose('Judge').last).toContain('Continue grants');
  });

  test('after a restart, one in the sandbox goes on once, and one with full access waits for Retry', () => {
    const seats = [boxed('claude'), boxed('codex'), seat('gemini', { access: 'full' }), boxed('judge')];
    const room = new RaceRoom({ seats }).finish({ claude: 'right' });
    const restart = () => room.input({ type: 'lost', turns: room.state.turns.map(({ n }) => n) }).work();
    expect(restart().speaking).toEqual(['codex']);
    expect(restart().result.labels).toEqual(['Pick claude', 'Diffs', 'Retry the unfinished', 'Reject all']);
    expect(room.promptsOf('claude')).toHaveLength(1);
  });
});

describe('a pick', () => {
  test('posts the reply, and its author carries on alone, in its session, with the check already passed', () => {
    const room = ranked().choose('Pick codex', lee);
    expect(room.posts.filter(({ kind }) => kind === 'reply')).toMatchObject([
      { name: 'codex', markdown: 'codex did it.' },
    ]);
    expect(room.prompt).toMatch(/^Roomful: it is your turn, codex/);
    expect(room.last).toMatch(/Not committed yet: .*check passed on version c2/);
    expect(tasksOf(room, 'check')).toEqual([]);
    expect(room.result.text).toContain('Lee Park picked codex. That can be changed until the commit.');
    expect(room.say('Add a test', { mentionsBot: true }).speaking).toEqual(['codex']);
    expect(room.queue).toEqual([]);
  });

  test('an author that lost speaks if named, in a new session that has nothing of its attempt', () => {
    const room = ranked().choose('Pick codex').say('claude: review it');
    expect(room.prompt).toMatch(/^This is Roomful[^]*codex did it/);
    expect(room.prompt).not.toMatch(/claude did it|gemini did it|Reason 1/);
  });

  test('can be changed until the commit, and each attempt keeps its later work', () => {
    const room = ranked().choose('Pick codex').say('More').change('[DONE]');
    const { version } = room.state.work;
    room.choose('Pick claude');
    expect(room.state.work).toMatchObject({ attempt: 1, version: 'c1', checkpoints: [{ seat: 'claude' }] });
    expect(room.promptsOf('claude').at(-1)).toMatch(/^Roomful: it is your turn, claude/);
    expect(room.state.questions.filter(({ view }) => view.text.includes('Not committed'))).toHaveLength(1);
    room.choose('Pick codex');
    expect(room.state.work).toMatchObject({ attempt: 2, version, checkpoints: [{ seat: 'codex' }, { seat: 'codex' }] });
    const offered = room.result;
    room.press('Commit');
    expect(tasksOf(room, 'commit')[0].task.message.match(/Assisted-by.*/g)).toEqual(['Assisted-by: codex']);
    expect(room.result.labels).toEqual(['Diffs']);
    expect(room.click('Pick claude', offered).answer.text).toContain('settled already');
  });

  test('is not changed while an agent works', () => {
    const room = ranked().choose('Pick codex').say('More').choose('Pick claude');
    expect(room.answer.text).toContain('The files are being worked on');
    expect(room.state.work.attempt).toBe(2);
  });

  test('says if the files are no longer those that were shown, and has them checked', () => {
    const room = ranked();
    const changes = { files: 9, added: 99, removed: 1, paths: ['a.ts'] };
    const report = { version: 'edited', changes, leftOut: [], changedTests: { files: 1, paths: ['t.ts'] } };
    room.click('Pick codex', room.result).finishTask({ report }).version = 'edited';
    expect(room.work().notes[0]).toContain('since it was shown. It now has 9 files +99 −1 · changes an existing test');
    expect(room.last).toMatch(/Mind: codex's attempt changes an existing test[^]*check passed on edited/);
  });

  test('needs its author, whose removal gives the judge no turn', () => {
    const room = ranked().choose('Pick codex').command('remove', { seat: 'codex' }).say('More');
    expect(room.playOut()).toEqual(['claude', 'gemini']);
    room.work().choose('Pick claude').choose('Pick codex');
    expect(room.answer.text).toBe('codex has been removed. Type `/room add codex`, then pick.');
  });

  test('has answered the result, which can then be deleted in silence', () => {
    const room = ranked().choose('Pick codex');
    room.input({ type: 'delivered', item: room.state.race.post, message: 'm' });
    expect(room.input({ type: 'post-deleted', message: 'm' }).last).toContain('Not committed yet');
  });

  test('in each of two races leaves the later rounds of their loop to the last author', () => {
    const loops = [{ name: 'twice', first: 0, last: 1, rounds: 2 }];
    const room = ranked({ flow: { ...flowOf(raceStep(), raceStep()), loops } }).choose('Pick claude');
    expect(room.finish(TWO_RIGHT).rank('codex', 'claude').choose('Pick codex').speaking).toEqual(['codex']);
  });

  test('Reject all leaves the room where it was, and the diffs readable until it ends', () => {
    const room = ranked().choose('Reject all');
    expect(room.state).toMatchObject({ flow: { outcome: 'rejected' }, work: { checkout: { folder: '/shop' } } });
    expect(room.result.labels).toEqual(['Diffs']);
    room.choose('Diffs');
    expect(room.posts.slice(-6).map(({ markdown, code }) => markdown ?? code)).toEqual([
      'codex did it.',
      '+2',
      'claude did it.',
      '+1',
      'gemini did it.',
      '+3',
    ]);
    expect(room.command('end').work().state.questions).toEqual([]);
    expect(tasksOf(room, 'discard-attempts')).toHaveLength(1);
  });

  test('a room that ends before it offers the same attempts when it is resumed', () => {
    const room = ranked();
    const { code } = room.result;
    room.command('end').work().command('resume').work();
    expect(room.result.code).toBe(code);
    expect(room.prompts).toHaveLength(5);
    expect(room.choose('Pick codex').last).toContain('Not committed yet');
  });

  test('until then undo is refused, diff shows the attempts, and a message is told that it wakes nobody', () => {
    const room = ranked();
    expect(room.command('undo').answer.text).toContain('Pick an attempt first');
    expect(room.say('Use cents').answer.text).toContain('no attempt is picked yet');
    expect(room.command('diff').work().last).toContain("gemini's attempt: failed");
  });

  test('later steps are about the pick, again after a change, and a return to the step calls only its author', () => {
    const review = step('compare', ['reviewer'], { role: 'review', access: 'read-only', gate: true });
    const seats = ['claude', 'codex', 'gemini', 'judge', 'reviewer'].map((name) => boxed(name));
    const room = ranked({ seats, flow: flowOf(raceStep(), review) })
      .choose('Pick codex')
      .answerWith('Fine.');
    room.choose('Pick claude');
    expect(room.settled.at(-1)).toContain("Gate after compare · Dana picked claude's attempt instead of codex's");
    expect(room.prompt).toMatch(/^This is Roomful[^]*claude did it/);
    room.answerWith('Fine too.').say('Shorter, please').press('Request changes');
    expect(room.state.turns).toMatchObject([{ access: 'auto', call: { seat: 'claude' } }]);
    expect(room.state.turns[0].call.attempt).toBeUndefined();
  });
});
