import { expect, test } from 'vitest';
import { applyBatch } from '../../src/router/evolve.ts';
import { lee, place, TestRoom } from './test-room.ts';
import { BUILD, TestWorkspaceRoom } from './test-workspace-room.ts';

const thread = { ...place, thread: 'T1' };
const mention = (room, reopensAt) =>
  room.input({ type: 'message', message: room.message('go on', { place: thread, mentionsBot: true }), reopensAt });
const placesOfPosts = (room, from: number) =>
  new Set(room.outboxItems.slice(from).flatMap((item) => (item.op === 'post' ? [item.place.thread] : [])));

test('a message reopens its room in the same write that takes it in, and is answered where it was written', () => {
  const room = new TestRoom({ topic: 'refunds' }).command('end');
  const before = room.batches.length;
  mention(room, place);
  expect(room.batches[before].events.map(({ type }) => type)).toEqual(
    expect.arrayContaining(['reopened', 'said', 'turn-began']),
  );
  expect(room.state).toMatchObject({ place, turns: [{ call: { place: thread } }] });
});

test('a room that moves has its new place in the log, and its flow goes on there', () => {
  const room = new TestWorkspaceRoom({ topic: 'add a flag', choices: { flow: BUILD } }).command('end').work();
  const before = room.outboxItems.length;
  mention(room, thread).work().answerWith('The plan.').answerWith('VERDICT: APPROVED');
  expect(room.last).toContain('needs an approval');
  expect(placesOfPosts(room, before)).toEqual(new Set(['T1']));
  expect(room.batches.reduce(applyBatch, undefined).place).toEqual(thread);
});

test('a flow that moves at its gate asks again in the new place', () => {
  const room = new TestWorkspaceRoom({ topic: 'add a flag', choices: { flow: BUILD } });
  room.answerWith('The plan.').answerWith('VERDICT: APPROVED').command('end').work();
  const before = room.outboxItems.length;
  room.input({ type: 'reopen', by: lee, place: thread }).work();
  expect(room.last).toContain('needs an approval');
  expect(placesOfPosts(room, before)).toEqual(new Set(['T1']));
});

test('an open room is neither reopened nor moved', () => {
  const room = new TestRoom({ topic: 'refunds' }).input({ type: 'reopen', by: lee, place: thread });
  expect(room.state.place).toEqual(place);
});

test('the diff of an ended room leaves it closed, and its `setup` asks nobody for a host', () => {
  const room = new TestWorkspaceRoom({ topic: 'claude: go' }).change('Done.').command('end').work().command('diff');
  const [prepare] = room.state.tasks;
  expect(room.state.tasks.map(({ op }) => op)).toEqual(['prepare', 'diff', 'finish']);
  room.input({ type: 'host', wantedBy: prepare.id, host: 'example.com' }).work();
  expect(room.state).toMatchObject({ open: false, requests: [], questions: [], tasks: [] });
  expect(room.state.work.prepared).toBeUndefined();
});
