import { expect, test } from 'vitest';
import { keptPick, priceOf } from '../../../src/router/commands/models.ts';
import { findCommand } from '../../../src/router/commands/parser.ts';
import { lee, seat, TestRoom } from '../test-room.ts';

const price = { input: 3, cached: 0.3, output: 15 };
const claude = seat('claude', { model: 'sonnet', models: ['sonnet', 'opus'], price });
const qwen = seat('qwen', { models: ['qwen:7b', 'Large Model'] });
const open = (seats = [claude, qwen, seat('codex')]) => new TestRoom({ seats, mode: 'directed' });
const picks = (room) => room.state.seats.flatMap(({ name, picked }) => (picked ? `${name} ${picked}` : []));

test.each([
  ['opus', 'claude opus'],
  ['OPUS', 'claude opus'],
  ['`opus`', 'claude opus'],
  ['claude opus', 'claude opus'],
  ['@Claude  opus', 'claude opus'],
  ['claude: opus', 'claude opus'],
  ['claude=opus', 'claude opus'],
  ['qwen:7b', 'qwen qwen:7b'],
  ['qwen qwen:7b', 'qwen qwen:7b'],
  ['large model', 'qwen Large Model'],
])('/room model %s picks %s', (typed, picked) => {
  expect(picks(open().command('model', { typed }))).toEqual([picked]);
});

test.each([
  ['gpt-9', /"gpt-9" is not among the models that the config lists/],
  ['qwen opus', /"opus" is not among the models/],
  ['codex opus', /no models to pick for codex. List them under `agents.codex.models`/],
  ['sonnet', /claude uses `sonnet` already/],
  ['', /^claude uses `sonnet`. It can switch to `opus`.\nqwen uses its default model/],
])('/room model %s changes nothing, and says why', (typed, words) => {
  const room = open().command('model', { typed });
  expect(room.answer.text).toMatch(words);
  expect(picks(room)).toEqual([]);
});

test('a model that two seats have is picked by a button, which goes by name', () => {
  const room = open([claude, { ...claude, name: 'critic' }]).command('model', { typed: 'opus' });
  const { answer } = room;
  expect(answer.buttons.map(({ label }) => label)).toEqual(['claude: opus', 'critic: opus']);
  room.command('remove', { seat: 'claude' }).click('claude: opus', answer);
  expect(picks(room)).toEqual([]);
  room.click('critic: opus', answer, lee);
  expect(room.posts.at(-1).text).toBe('Lee Park switched critic to `opus` in this room.');
  expect(room.card).toContain('critic (opus)');
});

test('a running turn keeps its model and price, and the next one has the pick, no price and the same session', () => {
  const room = open().say('claude: go').command('model', { typed: 'opus' });
  const turn = () => [room.state.turns[0].model, priceOf(room.state, room.state.turns[0])];
  expect(room.posts.at(-1).text).toBe('Dana switched claude to `opus` in this room, from its next turn.');
  expect(turn()).toEqual([undefined, price]);
  room.reply('One.').say('claude: again').command('model', { typed: 'sonnet' });
  expect(turn()).toEqual(['opus', undefined]);
  expect(room.prompts.at(-1).text).toMatch(/^Roomful: it is your turn/);
  room.reply('Two.').say('claude: again');
  expect(turn()).toEqual([undefined, price]);
});

test.each([
  [{ model: 'a', models: ['a', 'b'] }, { picked: 'b' }],
  [{ model: 'a', models: ['a', 'c'] }, {}],
  [{ models: ['c', 'd'] }, { picked: 'c' }],
  [{ model: 'b', models: ['b'] }, {}],
  [{}, {}],
])('under the config %j, a pick of b becomes %j', (profile, kept) => {
  expect(keptPick('b', seat('claude', profile))).toEqual(kept);
});

test('a sentence that starts with "model" goes to the agents', () => {
  expect(findCommand('model the data first', true)).toBeUndefined();
  expect(findCommand('/room model claude opus', true)).toMatchObject({ command: { argument: 'claude opus' } });
});
