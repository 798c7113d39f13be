import { expect, test } from 'vitest';
import { seat, TestRoom } from '../test-room.ts';

const inSession = (options = {}) =>
  new TestRoom({ seats: [seat('claude', options)], topic: 'tidy up' }).reply('First.').say('go on');
const waits = (room: TestRoom) =>
  room.events.flatMap(({ type, turn }) =>
    type === 'turn-began' && turn.notBefore ? turn.notBefore - turn.startedAt : [],
  );

test('an outage is tried twice more, and then asked about with its advice', () => {
  const room = inSession().fail('unavailable').fail('unavailable');
  expect(waits(room)).toEqual([5_000, 30_000]);
  expect(room.pings).toEqual([]);
  room.fail('unavailable', { fix: 'Look at the status page.' });
  expect(room.speaking).toEqual([]);
  expect(room.posts.at(-1).text).toContain('claude got no answer from its provider. Look at the status page.');
});

test('a long outage costs neither the session nor a message', () => {
  const room = inSession();
  for (let round = 0; round < 3; round++) {
    room.fail('unavailable').fail('unavailable').fail('unavailable');
    expect(room.posts.at(-1).buttons.map(({ label }) => label)).toEqual(['Retry', 'Skip']);
    room.click('Retry');
  }
  expect(room.prompt).toContain('go on');
  expect(room.prompt).not.toContain('First.');
});

test('after an outage, a turn that may have changed things goes on unasked only in a session that knows of them', () => {
  const [kept, forgetful] = ['saved', 'unsaved:1'].map((id) => {
    const room = new TestRoom({ seats: [seat('claude', { access: 'auto' })], topic: 'deploy' });
    room.input({ type: 'session', turn: 1, id });
    room.streamed.set(1, '\n');
    return room.fail('unavailable');
  });
  expect(kept.speaking).toEqual(['claude']);
  expect(forgetful.speaking).toEqual([]);
  expect(forgetful.posts.at(-1).text).toContain('It may have changed things already');
});

test('a model that the provider does not have costs no session, however often it is tried', () => {
  const room = inSession().fail('misconfigured').click('Retry').fail('misconfigured').click('Retry');
  expect(room.prompts.at(-1).text).toMatch(/^Roomful: it is your turn.*go on/s);
});
