import { expect, test } from 'vitest';
import { createMask } from '../../../src/base/secrets/mask.ts';
import { applyBatch } from '../../../src/router/evolve.ts';
import { shownProposal } from '../../../src/router/memory/proposals.ts';
import { Redaction } from '../../../src/router/messages/redaction.ts';
import { UNATTENDED } from '../../../src/router/model/buttons.ts';
import { preview, readMarkers } from '../../../src/router/text/markers.ts';
import { keyLines, pem } from '../../support/private-keys.ts';
import { dana, lee, MINUTE, TestRoom } from '../test-room.ts';
import { BUILD, TestWorkspaceRoom } from '../test-workspace-room.ts';

const replying = (text: string) => new TestRoom({ seats: ['claude'], topic: 'go' }).reply(text);
const proposalsIn = (room) => room.posts.filter(({ buttons }) => buttons?.[0].label === 'Remember');
const finish = (room, result) => room.input({ type: 'remembered', task: room.state.tasks[0].id, result });

test.each([
  ['Fine. [REMEMBER: Money is integer cents.] [DONE]', ['Money is integer cents.'], 'Fine.'],
  ['[**Remember:** Use `string[]`, not `any`.]', ['Use `string[]`, not `any`.'], ''],
  ['\\[REMEMBER: See [the guide](docs/a.md).\\]', ['See [the guide](docs/a.md).'], ''],
  ['[REMEMBER: one\nline] and [REMEMBER: two]', ['one\nline', 'two'], 'and'],
  ['[REMEMBER: End with [DONE]]', ['End with [DONE]'], ''],
])('%j proposes %j', (reply, remember, text) => {
  expect(readMarkers(reply, 'markdown')).toMatchObject({ remember, text });
});

test.each([
  '> [REMEMBER: x]',
  '```\n[REMEMBER: x]\n```',
  'Write `[REMEMBER: x]` for it.',
  '[Remember: x](url)',
  '[REMEMBER: ]',
])('%j proposes nothing', (reply) => expect(proposalsIn(replying(reply))).toEqual([]));

test('half a marker is not shown while a reply is written', () => {
  expect(preview('Sure. [REMEMBER: money is ')).toBe('Sure.');
});

test("a person's marker proposes nothing", () => {
  expect(proposalsIn(replying('ok').say('[REMEMBER: x]'))).toEqual([]);
});

test('a proposal shows one line with nothing unseen, after the reply, and pings nobody', () => {
  const room = replying('Sure. [REMEMBER: Use\u200b cents.\u{e0041}\u202e\n\n ||Always||.]');
  const [reply, proposal] = room.posts.slice(-2);
  expect(reply.markdown).toBe('Sure.');
  expect(proposal.code).toBe('Use cents. ↵ ||Always||.');
  expect(room.pings).toEqual([]);
  expect(JSON.stringify(room.entries)).not.toContain('cents');
});

test('a private key in a proposal is still masked whole', () => {
  const [{ code }] = proposalsIn(replying(`[REMEMBER: ${pem(keyLines(0, 58))}]`));
  expect(createMask([])(code)).toBe('[secret]');
});

test('a proposal holds up neither the next turn nor the closing, and its button works afterwards', () => {
  const room = new TestRoom({ seats: ['claude', 'codex'], topic: 'go' }).reply('[REMEMBER: Use cents.]');
  expect(room.speaking).toEqual(['codex']);
  expect(room.reply('ok').wait(481 * MINUTE).state.open).toBe(false);
  room.click('Remember', undefined, lee);
  expect(room.state.tasks).toMatchObject([{ op: 'remember', by: lee }]);
  expect(room.click('Remember').answer.text).toContain('settled already');
  finish(room, { kind: 'added', note: { n: 4, text: 'Use cents.', by: lee } });
  expect(room.settled.at(-1)).toBe("Lee Park added note 4, for every agent in this channel's rooms: “Use cents.”");
  expect(room.state.open).toBe(false);
  expect(room.click('Remember').state.tasks).toEqual([]);
});

test('a panel and a flow can propose too', () => {
  const panel = new TestRoom({ mode: 'panel', topic: 'go' }).reply('a [REMEMBER: From a panel.]');
  const flow = new TestWorkspaceRoom({ seats: ['claude', 'codex'], topic: 'Fix it', choices: { flow: BUILD } });
  flow.answerWith('The plan. [REMEMBER: From a flow.]');
  expect([panel, flow].flatMap(proposalsIn).map(({ code }) => code)).toEqual(['From a panel.', 'From a flow.']);
});

test('a script cannot press Remember', () => {
  const room = replying('[REMEMBER: x]');
  const action = { verb: 'remember', room: 'r1', ref: room.state.channelMemory.proposals[0].post, choice: UNATTENDED };
  expect(room.input({ type: 'click', action, by: dana }).answer.text).toContain('Only a person');
  expect(room.state.tasks).toEqual([]);
});

test('a reply has three proposals at most, and one that is too long is given back without a button', () => {
  const long = 'é'.repeat(20_000);
  const room = replying([long, 'a', 'a', 'b', 'c'].map((text) => `[REMEMBER: ${text}]`).join('\n'));
  expect(proposalsIn(room).map(({ code }) => code)).toEqual(['a', 'b']);
  expect(room.posts.find(({ code }) => code === long).text).toContain('20,000 characters, and the limit is 500');
  expect(room.notes).toEqual(['claude proposed 4 notes. Only the first 3 are shown.']);
  expect(room.say('well?').prompt).toContain('cannot be kept: the limit is 500 characters');
});

test('a repeated proposal replaces the earlier one, and a room keeps twenty open', () => {
  const room = replying('[REMEMBER: same]').say('again').reply('[REMEMBER: same]');
  expect(room.state.channelMemory.proposals).toHaveLength(1);
  for (let n = 0; n < 20; n++) room.say('more').reply(`[REMEMBER: note ${n}]`);
  expect(room.state.channelMemory.proposals).toHaveLength(20);
  expect(room.settled).toEqual([expect.stringMatching(/^Newer proposals .*“same”$/)]);
});

test('a full memory or a failure is said, and the button stays', () => {
  const room = finish(replying('[REMEMBER: x]').click('Remember'), { kind: 'full' });
  expect(room.posts.at(-1).text).toContain('The memory is full, at 30 notes');
  room.click('Remember').input({ type: 'task-failed', task: room.state.tasks[0].id, problem: 'no answer' });
  expect(room.posts.at(-1).text).toBe('That note was not kept (no answer). Press Remember again.');
  expect(room.click('Remember').state.tasks).toHaveLength(1);
});

test('the outcome is posted if the proposal cannot be edited', () => {
  const room = replying('[REMEMBER: x]');
  const deliver = (extra) => room.state.outbox.map(({ id }) => room.input({ type: 'delivered', item: id, ...extra }));
  deliver({ message: 'm' });
  finish(room.click('Remember'), { kind: 'added', note: { n: 1, text: 'x', by: dana } });
  deliver({ refusal: 'too old' });
  expect(room.posts.at(-1).text).toContain('Dana added note 1');
});

test('a proposal that has lost its quote of a deleted message has no text to keep', () => {
  const room = replying('ok').say('the bonus is 5,000').reply('[REMEMBER: Know that the bonus is 5,000.]');
  const [{ post }] = room.state.channelMemory.proposals;
  const redaction = new Redaction(room.entries.find(({ text }) => text.startsWith('the bonus')).n);
  const batches = room.batches.map((batch) => redaction.of(batch) ?? batch);
  expect(JSON.stringify(batches)).not.toContain('bonus');
  expect(shownProposal(room.state, post).text).toBe('Know that the bonus is 5,000.');
  expect(shownProposal(batches.reduce(applyBatch, undefined), post)).toBeUndefined();
});
