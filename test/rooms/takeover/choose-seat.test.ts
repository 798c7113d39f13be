import { expect, test } from 'vitest';
import { chooseSeat } from '../../../src/rooms/takeover/choose-seat.ts';
import { TestRoom } from '../../router/test-room.ts';
import { TestWorkspaceRoom } from '../../router/test-workspace-room.ts';

test('takes the agent named, or else the speaker, the last speaker or the only one', () => {
  const room = new TestRoom({ topic: 'codex: go' });
  expect(chooseSeat(room.state, '@Gemini').name).toBe('gemini');
  expect(chooseSeat(room.state, undefined).name).toBe('codex');
  expect(chooseSeat(room.reply('ok').state, undefined).name).toBe('codex');
  expect(chooseSeat(new TestRoom({ seats: ['claude'] }).state, undefined).name).toBe('claude');
});

test('names the seats if it cannot tell which is meant', () => {
  const { state } = new TestRoom();
  expect(() => chooseSeat(state, undefined)).toThrow('name one after the room. It has claude, codex, gemini.');
  expect(() => chooseSeat(state, 'clod')).toThrow('It has claude, codex, gemini.');
});

test('says what to do for a CLI that cannot be opened', () => {
  const { state } = new TestRoom({ seats: ['opencode'], topic: 'go' });
  expect(() => chooseSeat(state, undefined)).toThrow(
    /claude, codex, gemini\..*`roomful chat --room r1`.*session-opencode/s,
  );
});

test('names the worker and the folder of a room on another host', () => {
  const { state } = new TestWorkspaceRoom({ clustered: true, topic: 'claude: go' });
  expect(() => chooseSeat(state, undefined)).toThrow(/runs on worker w1.*work in \/shop on w1.*session-claude/s);
});
