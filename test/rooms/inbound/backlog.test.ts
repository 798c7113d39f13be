import { expect, test } from 'vitest';
import { InputLimits } from '../../../src/rooms/inbound/input-limits.ts';

const place = { platform: 'slack', channel: 'C1' };
const arrival = { author: { id: 'U1', name: 'Dana' }, place, at: 0 };
const list = (length) => Array.from({ length }, () => ({}));
const room = (more) => ({ place, outbox: [], tasks: [], turns: [], floor: { queue: [], interjections: [] }, ...more });
const intakeOf = (...states) =>
  new InputLimits(
    { all: () => states.map((state) => ({ state })) },
    { config: { limits: {} }, clock: { now: () => 0, monotonic: () => 0 }, log: { warn() {} } },
  );

test("what a channel's rooms owe together holds back posts there, but no brake, no status and no other channel", () => {
  const intake = intakeOf(room({ outbox: list(600) }), room({ outbox: list(400) }));
  expect(() => intake.admit(arrival, 'message')).toThrow(expect.objectContaining({ repeated: false }));
  expect(() => intake.admit(arrival, 'post')).toThrow(expect.objectContaining({ repeated: true }));
  expect([intake.admit(arrival, 'brake'), intake.admit(arrival, 'light')]).toEqual([true, true]);
  expect(intake.admit({ ...arrival, place: { ...place, channel: 'C2' } }, 'message')).toBe(true);
});

test('files that wait to be fetched hold back only further files', () => {
  const state = room({ tasks: [{ op: 'fetch', attachments: list(95) }] });
  const send = (files) => intakeOf(state).admit({ ...arrival, attachments: list(files) }, 'message', state);
  expect([send(0), send(5)]).toEqual([true, true]);
  expect(() => send(6)).toThrow('At most 100 files');
});
