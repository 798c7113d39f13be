import { expect, test } from 'vitest';
import { InputLimits } from '../../../src/rooms/inbound/input-limits.ts';

const place = { platform: 'slack', channel: 'C1' };
const input = { author: { id: 'U1', name: 'Dana' }, place, at: 0 };
const list = (length) => Array.from({ length }, () => ({}));
const room = (more) => ({ place, outbox: [], tasks: [], turns: [], floor: { queue: [], interjections: [] }, ...more });
const limitsOf = (...states) =>
  new InputLimits(
    { all: () => states.map((state) => ({ state })) },
    { config: { limits: {} }, clock: { now: () => 0, monotonic: () => 0 }, log: { warn() {} } },
  );

test("the unsent posts of a channel's rooms hold back posts there, but no interrupt, no status and no other channel", () => {
  const limits = limitsOf(room({ outbox: list(600) }), room({ outbox: list(400) }));
  expect(() => limits.admit(input, 'message')).toThrow(expect.objectContaining({ repeated: false }));
  expect(() => limits.admit(input, 'post')).toThrow(expect.objectContaining({ repeated: true }));
  expect(limits.admit(input, 'interrupt')).toBe(true);
  expect(limits.admit(input, 'query')).toBe(true);
  expect(limits.admit({ ...input, place: { ...place, channel: 'C2' } }, 'message')).toBe(true);
});

test('files that wait to be fetched hold back only further files', () => {
  const state = room({ tasks: [{ op: 'fetch', attachments: list(95) }] });
  const send = (files) => limitsOf(state).admit({ ...input, attachments: list(files) }, 'message', state);
  expect(send(0)).toBe(true);
  expect(send(5)).toBe(true);
  expect(() => send(6)).toThrow('At most 100 files');
});
