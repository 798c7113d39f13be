import { expect, test } from 'vitest';
import { type Elicitation, elicit } from '../../../src/agents/drivers/elicitation.ts';
import { RunningTurn } from '../../../src/hosts/local/running-turn.ts';
import type { QuestionAnswer } from '../../../src/router/model/inquiry.ts';
import { TestClock } from '../../support/clock.ts';

/** Puts a form to a turn. Each round answers one set of questions, and any further set is declined. */
async function put(form: Partial<Elicitation>, ...rounds: QuestionAnswer[][]) {
  const [asked, notes] = [[], []];
  const turn = new RunningTurn({
    policy: { access: 'ask', protection: 'sandbox', allowCommands: [], mayRead: () => false },
    denials: () => undefined,
    timeoutMs: 60_000,
    clock: new TestClock(),
    fail: expect.unreachable,
    emit(event) {
      if (event.type === 'blocked') notes.push(...event.reasons);
      if (event.type !== 'inquiry') return;
      asked.push(event.inquiry);
      const answers = rounds.shift();
      turn.answer(event.id, answers ? { allow: true, answers } : { allow: false, reason: 'Skipped.' });
    },
  });
  const result = await elicit(turn, { server: 'tickets', message: 'A ticket', ...form }, new AbortController().signal);
  turn.close();
  return { result, asked, notes };
}

const field = (a: object, required = ['a']) => ({ schema: { properties: { a }, required } });
const picks = (...picked: number[]) => ({ picked });
const types = (text: string) => ({ picked: [], text });
const TITLED = ['x', 'y'].map((value) => ({ const: value, title: value.toUpperCase() }));
const XY = { choices: [{ label: 'X' }, { label: 'Y' }], choicesOnly: true };

test.for([
  ['a choice', { type: 'string', enum: ['X', 'Y'] }, XY, picks(1), 'Y'],
  ['a choice with names', { type: 'string', enum: ['x', 'y'], enumNames: ['X', 'Y'] }, XY, picks(1), 'y'],
  ['a choice with titles', { type: 'string', oneOf: TITLED }, XY, picks(0), 'x'],
  ['several choices', { type: 'array', items: { anyOf: TITLED } }, { ...XY, multiple: true }, picks(0, 1), ['x', 'y']],
  ['a no', { type: 'boolean' }, { choices: [{ label: 'Yes' }, { label: 'No' }] }, picks(1), false],
  ['a number', { type: 'integer', minimum: 0 }, { number: { integer: true, min: 0 } }, types('0'), 0],
  ['a text', { type: 'string', title: 'T', description: 'Why?' }, { text: 'Why?', header: 'T' }, types('So'), 'So'],
  ['a default', { type: 'boolean', default: true }, { text: 'a (default: Yes)', optional: true }, picks(), true],
  ['an emoji', { type: 'string', maxLength: 1 }, { text: 'a (at most 1 character)' }, types('🙂'), '🙂'],
] as const)('%s becomes a question, and its answer a value', async ([, property, question, answer, a]) => {
  const { result, asked } = await put(field(property), [answer]);
  expect(asked).toMatchObject([{ server: 'tickets', intro: 'A ticket', questions: [question] }]);
  expect(result).toEqual({ action: 'accept', content: { a } });
});

test('a field that is left blank is left out', async () => {
  expect((await put(field({ type: 'string' }, []), [picks()])).result).toEqual({ action: 'accept', content: {} });
});

test('only an answer that does not fit is asked for again, up to three times', async () => {
  const schema = { properties: { name: { type: 'string' }, mail: { type: 'string', format: 'email' } } };
  const { result, asked } = await put({ schema }, [types('Dana'), types('dana')], [types('dana@example.com')]);
  expect(asked[1].questions).toMatchObject([{ text: 'The form needs an email address. mail (an email address)' }]);
  expect(result).toEqual({ action: 'accept', content: { name: 'Dana', mail: 'dana@example.com' } });

  const two = field({ type: 'array', items: { enum: ['x', 'y'] }, minItems: 2 });
  expect(await put(two, [picks(0)], [picks(0)], [picks(0)])).toMatchObject({
    result: { action: 'decline' },
    notes: [expect.stringContaining('in 3 tries')],
  });
});

test('a form with no field is a yes or a no, and one that is skipped is declined', async () => {
  const schema = { type: 'object', properties: {} };
  expect((await put({ schema }, [picks(0)])).result).toEqual({ action: 'accept', content: {} });
  expect((await put({ schema }, [picks(1)])).result).toEqual({ action: 'decline' });
  expect((await put(field({ type: 'string' }))).result).toEqual({ action: 'decline' });
});

test.for([
  ['a page to open', { mode: 'url' }, 'web page'],
  ['a key', { schema: { properties: { apiKey: { type: 'string' } } } }, 'secret'],
  ['a password field', field({ type: 'string', format: 'password' }), 'secret'],
  ['a password in the message', { ...field({ type: 'string' }), message: 'Your password?' }, 'secret'],
  ['a nested object', field({ type: 'object' }), 'cannot show'],
  ['a list of free texts', field({ type: 'array', items: { type: 'string' } }), 'cannot show'],
  ['an unknown mode', { ...field({ type: 'string' }), mode: 'openai/userVerification' }, 'cannot show'],
] as const)('%s is declined, and the room is told why', async ([, form, why]) => {
  expect(await put(form)).toEqual({
    result: { action: 'decline' },
    asked: [],
    notes: [expect.stringMatching(`^The MCP server \`tickets\` .*${why}`)],
  });
});
