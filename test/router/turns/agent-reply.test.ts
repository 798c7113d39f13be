import { describe, expect, test } from 'vitest';
import { lee, TestRoom } from '../test-room.ts';

describe("an agent's reply", () => {
  test('with [NEXT] queues those names in order, each once, and never itself', () => {
    const table = new TestRoom({ topic: 'claude go' }).reply('Over. [NEXT: gemini, claude, CODEX, gemini] [DONE]');
    expect(table.posts.at(-1)).toMatchObject({
      name: 'claude',
      markdown: 'Over.',
      footer: '→ gemini, codex · <1 s · usage not reported',
    });
    expect(table.playOut()).toEqual(['gemini', 'codex']);
  });

  test("with [NEXT] takes the place of that agent's turn in the round", () => {
    expect(new TestRoom({ topic: 'go' }).reply('[NEXT: gemini]').playOut()).toEqual(['gemini', 'codex']);
    expect(new TestRoom({ topic: 'codex go' }).reply('[NEXT: all]').playOut()).toEqual(['claude', 'gemini']);
  });

  test.each([
    ['Dana', 'Dana'],
    ['lee', 'Lee Park'],
    ['lead', 'lead'],
    ['human', 'Dana'],
  ])('with [NEXT: %s] makes the queue wait, with one ping', (name, pinged) => {
    const table = new TestRoom({ people: [{ name: 'lead', id: 'U9' }] }).say('// hi', { author: lee }).say('go');
    table.reply(`Which? [NEXT: ${name}]`);
    expect([table.speaking, table.queue, table.pings]).toEqual([[], ['codex', 'gemini'], [pinged]]);
    expect(table.card).toContain('to answer claude');
  });

  test('with [NEXT: human] takes an answer from anyone', () => {
    const table = new TestRoom({ topic: 'codex go' }).reply('Which? [NEXT: human]');
    expect(table.say('this one', { author: lee }).speaking).toEqual(['codex']);
  });

  test('that names a person after an agent pings them only when their turn comes', () => {
    const table = new TestRoom({ topic: 'claude go' }).reply('[NEXT: codex, Dana]');
    expect(table.pings).toEqual([]);
    expect(table.reply('ok').pings).toEqual(['Dana']);
    expect(table.say('fine').speaking).toEqual(['claude']);
  });

  test('that names a stranger lets known names go ahead, and the room is told with the roster', () => {
    const table = new TestRoom({ topic: 'claude go' }).reply('[NEXT: gpt, codex]');
    expect(table.speaking).toEqual(['codex']);
    expect(table.posts.at(-1).text).toMatch(/^claude named "gpt".*claude, codex, gemini/);
  });

  test('that names only strangers gives the floor back to people, but keeps what they asked for meanwhile', () => {
    const table = new TestRoom({ topic: 'go' }).reply('[NEXT: gpt]');
    expect([table.speaking, table.queue]).toEqual([[], []]);
    expect(table.card).toContain('Your turn: claude named someone who is not here');
    expect(new TestRoom({ topic: 'go' }).say('gemini you too').reply('[NEXT: gpt]').playOut()).toEqual(['gemini']);
  });

  test('does not guess between two people with one first name', () => {
    const table = new TestRoom()
      .say('// a', { author: lee })
      .say('claude go', { author: { id: 'U3', name: 'Lee Chan' } });
    expect(table.reply('[NEXT: Lee]').pings).toEqual([]);
    expect(table.posts.at(-1).text).toContain('Lee Park, Lee Chan');
  });

  test('with [DONE] sits out the remaining rounds unless it is named', () => {
    const round = () => new TestRoom({ topic: 'go', rounds: 3, seats: ['a', 'b'] }).reply('[DONE]');
    expect(round().playOut()).toEqual(['b', 'b', 'b']);
    expect(round().reply('[NEXT: a]').playOut()).toEqual(['a', 'b', 'b']);
  });

  test('with [DONE] and an empty queue shows Finished with an End button, and leaves the room open', () => {
    const table = new TestRoom({ topic: 'claude go' }).reply('Fixed. [DONE]');
    expect(table.state.open).toBe(true);
    expect(table.card).toContain('Finished');
    expect(table.pings).toEqual(['Dana']);
    expect(table.click('End').state.open).toBe(false);
  });

  test("'s End button does not end a room that has gone on since", () => {
    const table = new TestRoom({ topic: 'claude go' }).reply('[DONE]');
    const finished = table.posts.at(-1);
    expect(table.say('one more thing').click('End', finished).state.open).toBe(true);
  });

  test('with no marker lets the queue go on, and the card says why people have the floor', () => {
    const table = new TestRoom({ topic: 'go' });
    expect(table.playOut()).toEqual(['claude', 'codex', 'gemini']);
    expect(table.card).toContain('Your turn: gemini named nobody');
    expect(table.command('why').answer.text).toBe(
      'gemini named nobody; nobody else is queued, so people have the floor.',
    );
  });

  test('that is empty is reported as such', () => {
    const table = new TestRoom({ topic: 'claude go' }).reply(' \n');
    expect(table.posts.at(-1)).toMatchObject({
      kind: 'notice',
      text: 'claude ended its turn without a reply (<1 s · usage not reported).',
    });
  });

  test('shows what it used, and an unknown price is never counted as zero', () => {
    const usage = { input: 2000, cached: 10_000, output: 100 };
    const table = new TestRoom({ topic: 'go' });
    table.now += 41_000;
    table.reply('a', { usage: { ...usage, usd: 0.14 } });
    expect(table.posts.at(-1).footer).toBe('41 s · 12.1k tokens · $0.14');
    table.reply('b', { usage }).reply('c').command('end');
    expect(table.posts.at(-1).text).toBe(
      'Ended by Dana · 3 turns · 41 s · 24.2k tokens · $0.14, 1 unpriced turn and 1 turn not reported',
    );
  });

  test('from a stopped turn goes nowhere', () => {
    const table = new TestRoom({ topic: 'go' }).command('stop').say('codex go');
    table.input({ type: 'finished', turn: 1, text: 'late [NEXT: gemini]' });
    expect([table.speaking, table.queue]).toEqual([['codex'], []]);
    expect(JSON.stringify(table.batches)).not.toContain('late');
  });
});

describe('the turn cap', () => {
  const capped = () =>
    new TestRoom({ topic: 'a go', seats: ['a', 'b'], maxTurns: 3 })
      .reply('[NEXT: b]')
      .reply('[NEXT: a]')
      .reply('[NEXT: b]');

  test('pauses agents that hand off for ever, says why, and pings who asked', () => {
    const table = capped();
    expect([table.speaking, table.pings]).toEqual([[], ['Dana']]);
    expect(table.posts.at(-1).text).toMatch(/3 turns since anyone gave direction/);
  });

  test('is lifted by Continue, once', () => {
    const table = capped().click('Continue');
    expect([table.speaking, table.settled]).toEqual([['b'], ['Paused at the turn cap · continued by Dana']]);
    expect(table.click('Continue').answer.text).toMatch(/settled already/);
  });

  test('is lifted by a new direction, but not by an aside', () => {
    expect(capped().say('// hm').speaking).toEqual([]);
    expect(capped().say('a: wrap up').playOut()).toEqual(['a']);
  });
});
