import { describe, expect, test } from 'vitest';
import { dana, lee, MINUTE, place, seat, TestRoom } from '../test-room.ts';

// The first two rows of the table (who may write, and commands) are decided before the router: see test/rooms.
describe("a person's message", () => {
  test('that is just "stop" during a turn stops it, and at other times is an ordinary message', () => {
    const table = new TestRoom({ topic: 'go' }).say('Stop!');
    expect([table.speaking, table.queue]).toEqual([[], []]);
    expect(table.say('stop').speaking).toEqual(['claude']);
  });

  test('that ends with [DONE] ends the room, even mid-turn', () => {
    const table = new TestRoom({ topic: 'go' }).say('claude, that will do [DONE]');
    expect(table.state.open).toBe(false);
    expect(table.speaking).toEqual([]);
    expect(table.posts.at(-1).text).toMatch(/^Ended by Dana · 0 turns/);
  });

  test.each([
    ['look [NEXT: gemini, claude]', ['gemini', 'claude']],
    ['codex look at this', ['codex']],
    ['@Codex, look', ['codex']],
    ['*codex*: look', ['codex']],
    ['gemini, claude: compare notes', ['gemini', 'claude']],
    ['@gemini @codex look', ['gemini', 'codex']],
    ['gemini and codex please look', ['gemini', 'codex']],
    ['gemini, codex is wrong', ['gemini']],
    ['codex: fix it [NEXT: claude]', ['codex', 'claude']],
    ['All: look', ['claude', 'codex', 'gemini']],
    ['The Critic, look', ['gemini']],
  ])('that names agents wakes those, in order, and no others: %j', (text, speakers) => {
    const seats = ['claude', 'codex', seat('gemini', { displayName: 'The Critic' })];
    expect(new TestRoom({ seats, mode: 'directed' }).say(text).playOut()).toEqual(speakers);
  });

  test.each(["codex's answer is off", 'codex.md is stale', 'codexes are books', 'all of it is wrong'])(
    '%j names nobody',
    (text) => {
      expect(new TestRoom({ mode: 'directed' }).say(text).playOut()).toEqual(['claude']);
    },
  );

  test('that names only strangers wakes nobody, and the room is told who is here', () => {
    const table = new TestRoom().say('look [NEXT: gpt]');
    expect(table.speaking).toEqual([]);
    expect(table.posts.at(-1).text).toBe(
      'Dana named "gpt", which matches no one in this room. Agents here: claude, codex, gemini. People: Dana.',
    );
  });

  test('that opens with // or with a mention of a person is an aside, which agents read on their next turn', () => {
    const table = new TestRoom().say('// note to self').say('@Lee lunch?', { opensWithMention: true });
    expect([table.speaking, table.answer]).toEqual([[], undefined]);
    expect(table.say('claude go').prompt).toMatch(/person="Dana" aside>\n\/\/ note to self\n[^]*aside>\n@Lee lunch\?/);
  });

  test('from the person who is waited for goes to the agent that asked, and keeps the queue', () => {
    const table = new TestRoom({ topic: 'go' }).reply('ok').reply('Which? [NEXT: Dana]');
    expect(table.say('👍').playOut()).toEqual(['codex', 'gemini']);
  });

  test('that answers by naming the agent that asked also keeps the queue, while naming another replaces it', () => {
    const asked = () => new TestRoom({ topic: 'go' }).reply('Which? [NEXT: Dana]');
    expect(asked().say('claude: this one').playOut()).toEqual(['claude', 'codex', 'gemini']);
    expect(asked().say('gemini: you decide').playOut()).toEqual(['gemini']);
  });

  test.each(['thanks!', 'Great, thank you so much 🙏', ':tada: :+1::skin-tone-2:', '👍🏽'])(
    'that is only %j is an aside',
    (text) => {
      const table = new TestRoom().say(text, { mentionsBot: true });
      expect(table.speaking).toEqual([]);
      expect(table.entries.at(-1).aside).toBe(true);
    },
  );

  test.each(['ok', '2', '?', 'thanks, now the tests'])('%j is more than thanks', (text) => {
    expect(new TestRoom().say(text).speaking).toEqual(['claude']);
  });

  test("that replies to an agent's post goes to that agent, in that thread, even in an idle room", () => {
    const thread = { ...place, thread: 't1' };
    const table = new TestRoom().wait(31 * MINUTE).say('why?', { repliesTo: 'gemini', place: thread });
    expect(table.playOut()).toEqual(['gemini']);
    expect(table.outboxItems.findLast(({ op }) => op === 'post').place).toEqual(thread);
  });

  describe.each([
    ['is idle', () => new TestRoom().wait(30 * MINUTE), 'claude'],
    ['waits for someone else', () => new TestRoom({ topic: 'codex go' }).reply('Which? [NEXT: Dana]'), 'codex'],
    ['listens to participants', () => new TestRoom({ listen: 'participants' }), 'claude'],
    ['listens only when addressed', () => new TestRoom({ listen: 'addressed' }), 'claude'],
  ])('in a room that %s', (_, room, first) => {
    test('is an aside, with one private hint whose button sends it', () => {
      const table = room().say('what about retries', { author: lee });
      const hint = table.answer;
      expect([table.speaking, hint.buttons.map(({ label }) => label)]).toEqual([[], ['Send to agents']]);
      expect(table.say('hello?', { author: lee }).answer).toBeUndefined();
      expect(table.click('Send to agents', hint, lee).speaking).toEqual([first]);
      expect(table.prompt).toContain('what about retries');
      table.playOut();
      expect(table.click('Send to agents', hint, lee).speaking).toEqual([]);
    });

    test('is heard if it mentions the bot', () => {
      expect(room().say('what about retries', { author: lee, mentionsBot: true }).speaking).toEqual(['claude']);
    });
  });

  test('makes a participant of someone who names an agent', () => {
    const table = new TestRoom({ listen: 'participants' }).say('codex hi', { author: lee }).reply('hi');
    expect(table.say('and this', { author: lee }).speaking).toEqual(['codex']);
  });

  test('in a direct message is heard however long the room was idle', () => {
    expect(new TestRoom().wait(60 * MINUTE).say('again', { direct: true }).speaking).toEqual(['claude']);
  });

  test('goes to the last speaker when the last direction named agents, unless it mentions the bot', () => {
    const table = new TestRoom({ topic: 'codex go' }).reply('[NEXT: gemini]').reply('here');
    expect(table.say('more').playOut()).toEqual(['gemini']);
    expect(table.say('more still').playOut()).toEqual(['gemini']);
    expect(table.say('everyone now', { mentionsBot: true }).playOut()).toEqual(['claude', 'codex', 'gemini']);
    expect(table.say('and again').playOut()).toEqual(['claude', 'codex', 'gemini']);
  });

  test('that is anything else is given to the mode', () => {
    expect(new TestRoom({ rounds: 2, seats: ['a', 'b'] }).say('go').playOut()).toEqual(['a', 'b', 'a', 'b']);
    const directed = new TestRoom({ mode: 'directed' }).say('go').reply('[NEXT: codex]').reply('ok');
    expect(directed.say('more', { mentionsBot: true }).playOut()).toEqual(['codex']);
  });

  test('that arrives over an hour late is kept and reported, and runs only when someone says so', () => {
    const table = new TestRoom();
    const at = table.now;
    table.now += 180 * MINUTE;
    table.say('codex deploy', { at }).say('codex now', { at });
    expect([table.speaking, table.pings]).toEqual([[], ['Dana']]);
    expect(table.click('Send to agents').playOut()).toEqual(['codex']);
  });
});

describe('a message that arrives mid-turn', () => {
  test('gets a reaction, and several cost the speaker one more turn, ahead of the queue', () => {
    const table = new TestRoom({ topic: 'go' }).say('not that file').say('the other one', { author: lee });
    expect(table.outboxItems.filter(({ op }) => op === 'react')).toHaveLength(2);
    expect(table.speaking).toEqual(['claude']);
    table.reply('[NEXT: gemini]');
    expect(table.prompt).toMatch(/not that file[^]*the other one/);
    expect(table.playOut()).toEqual(['claude', 'gemini', 'codex']);
  });

  test('queues the agents it names before those that the speaker names', () => {
    const table = new TestRoom({ topic: 'claude go' }).say('gemini too').reply('[NEXT: codex]');
    expect(table.playOut()).toEqual(['gemini', 'codex']);
  });

  test('costs no extra turn if the speaker has not had its prompt yet', () => {
    const table = new TestRoom({ mode: 'directed' });
    table.manual = true;
    table.say('go').say('and this');
    table.manual = false;
    table.dispatch();
    expect(table.prompt).toContain('and this');
    expect(table.playOut()).toEqual(['claude']);
  });

  test('is the answer when the speaker then asks its author', () => {
    const table = new TestRoom({ topic: 'claude go' })
      .say('use the client', { author: dana })
      .reply('Where? [NEXT: Dana]');
    expect([table.speaking, table.pings]).toEqual([['claude'], []]);
  });
});
