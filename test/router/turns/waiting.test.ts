import { describe, expect, test } from 'vitest';
import { nextWake } from '../../../src/router/lifecycle.ts';
import { closedByItself, unfinishedWork } from '../../../src/router/turns/unfinished-work.ts';
import { isExpected, isOverdue } from '../../../src/router/turns/waiting.ts';
import { dana, lee, MINUTE, TestRoom } from '../test-room.ts';

const HOUR = 60 * MINUTE;
const WEEK = 7 * 24 * HOUR;
const waiting = (whom = 'human', settings = {}) =>
  new TestRoom({ topic: 'codex: add refunds', ...settings }).reply(`Which card? [NEXT: ${whom}]`);

describe('a hand-over to a person', () => {
  test('keeps the room open, and lets it go idle', () => {
    const room = waiting().wait(WEEK);
    expect([room.state.open, room.state.floor.idle, nextWake(room.state)]).toEqual([true, true, undefined]);
    expect(room.card).toContain('Waiting for anyone to answer codex');
    expect(room.card).not.toContain('Idle');
  });

  describe.each([
    ['a plain message', 'the first', {}],
    ['an emoji', ':+1:', {}],
    ['a mention', 'the first', { mentionsBot: true }],
    ['a Reply', 'the first', { repliesTo: 'codex', replyTo: 'p', repliesToBot: true }],
    ['a name', 'codex: the first', {}],
    ['someone else', 'the first', { author: lee }],
  ])('takes %s', (_, text, extra) => {
    test.each([0, WEEK])('after %i ms', (ms) => {
      expect(waiting('human', { listen: 'addressed' }).wait(ms).say(text, extra).speaking).toEqual(['codex']);
    });

    test('that was written during an outage', () => {
      const room = waiting().wait(WEEK);
      expect(room.say(text, { ...extra, at: room.now - 12 * HOUR }).speaking).toEqual(['codex']);
    });
  });

  test.each([
    ['human', 'thanks!', {}],
    ['human', '// lunch?', {}],
    ['human', '@Sam lunch?', { opensWithMention: true }],
    ['human', 'me too', { author: lee, replyTo: 'm0' }],
    ['Dana', 'lunch?', { author: lee }],
  ])('to %s is not ended a week later by "%s"', (whom, text, extra) => {
    const room = waiting(whom).wait(WEEK).say(text, extra);
    expect([room.speaking, room.state.floor.hold.kind]).toEqual([[], 'wait']);
  });

  test("takes the rest of a late answer, but not another person's late request", () => {
    const room = waiting('Dana').wait(WEEK);
    const at = room.now - 12 * HOUR;
    room.say('the first', { at }).say('in cents', { at }).say('claude: drop it', { at, author: lee });
    expect(room.entries.slice(-3).map(({ aside }) => aside)).toEqual([false, false, true]);
  });

  test('does not take a late message from before its question', () => {
    const room = waiting();
    expect(room.say('drop the table', { at: room.now - 2 * HOUR }).speaking).toEqual([]);
  });

  test.each(['skip', 'stop'])('leaves the whole of close_after once %s has ended it', (name) => {
    const room = waiting().wait(WEEK).command(name);
    expect([room.wait(8 * HOUR - 1).state.open, room.wait(1).state.open]).toEqual([true, false]);
  });

  test('is overdue after close_after, and expects the one who is named, or else those who take part', () => {
    const { state, now } = waiting();
    expect([isOverdue(state, now + 8 * HOUR - 1), isOverdue(state, now + 8 * HOUR)]).toEqual([false, true]);
    expect([isExpected(state, dana), isExpected(state, lee)]).toEqual([true, false]);
    const named = waiting('Lee Park', { people: [lee] }).state;
    expect([isExpected(named, dana), isExpected(named, lee)]).toEqual([false, true]);
  });
});

test('a room does not close on the question about a late message', () => {
  const room = new TestRoom({ topic: 'claude: go' }).reply('ok');
  room.now += 12 * HOUR;
  room.say('claude: more', { at: room.now - 11 * HOUR }).wait(HOUR);
  expect(room.click('Send to agents').speaking).toEqual(['claude']);
});

describe('unfinished work', () => {
  const room = (topic = 'claude: add refunds', settings = {}) => new TestRoom({ topic, ...settings });
  const left = ({ state, entries }, work = {}, settings = {}) =>
    unfinishedWork(
      { ...state, work: { ...state.work, ...work }, settings: { ...state.settings, ...settings } },
      entries,
    );

  test.each([
    ['claude did not finish', () => room().fail('auth')],
    ['Paused at the turn cap', () => room('go', { maxTurns: 1 }).reply('ok')],
    ['1 turn queued', () => room().reply('[DONE]').command('pause').say('claude: more')],
    ['The work was stopped', () => room().command('stop')],
    ['claude asked a question', () => room('claude: why twice?').reply('A retry.\n\n**Shall I fix it?** Say so.')],
    ['claude did not say that it was done', () => room().reply('Half done.')],
  ])('includes: %s', (words, play) => {
    const played = play();
    expect(left(played)).toContain(words);
    expect(closedByItself(played.wait(8 * HOUR).state)).toBe(true);
  });

  test.each([
    ['work that is done', () => room().reply('Added. Anything else? [DONE]')],
    ['a question that was answered', () => room('claude: is it charged twice?').reply('No, see `a?.b`.')],
    ['an explanation', () => room('claude: explain the checkout').reply('It has two steps.')],
    ['a room in which nobody wrote', () => room('')],
  ])('leaves out %s', (_, play) => {
    expect(left(play())).toEqual([]);
  });

  test('includes what is not committed, and what could be pushed', () => {
    const done = room().reply('[DONE]');
    const committed = { delivery: { stage: 'committed', commit: 'abc' } };
    expect(left(done, { delivery: { stage: 'changed' }, contributions: [] })).toEqual(['Changes are not committed']);
    expect(left(done, committed, { remote: 'origin' })).toEqual(['A commit is not pushed']);
    expect(left(done, committed)).toEqual([]);
    expect(left(room().reply('Added.'), { delivery: { stage: 'pushed', commit: 'abc' } })).toEqual([]);
  });

  test('is not looked for in a room that a person ended', () => {
    expect(closedByItself(room().command('end').state)).toBe(false);
  });
});
