import { pino } from 'pino';
import { expect, test } from 'vitest';
import { ForgeError } from '../../../src/forge/forge.ts';
import { Poller } from '../../../src/rooms/pull-requests/poller.ts';
import { FollowedRoom } from '../../router/pull-requests/followed-room.ts';
import { MINUTE } from '../../router/test-room.ts';
import { SimulatedClock } from '../../support/simulated-clock.ts';

/** A forge that only counts, since these tests are about when it is asked. test/forge has the real adapters. */
function startPoller(room = new FollowedRoom()) {
  const clock = new SimulatedClock();
  const site = { polls: [], replies: [], charge: 0, pull: {}, failure: undefined, replyFailure: undefined };
  const forge = {
    requests: { all: 0, charged: 0 },
    async pullRequest() {
      forge.requests.all += 6;
      forge.requests.charged += site.charge;
      site.polls.push(clock.monotonic());
      if (site.failure) throw new ForgeError('It says no.', site.failure);
      return { ...room.pull, commit: room.head, ...site.pull };
    },
    ci: async () => [],
    comments: async () => room.comments,
    async reply(_, reply) {
      if (site.replyFailure) throw new ForgeError('It says no.', site.replyFailure);
      site.replies.push(reply);
    },
  };
  const forges = { of: async () => ({ forge, people: ['lee'] }) };
  const poller = new Poller({ forges, clock, log: pino({ level: 'silent' }), mask: (text) => text });
  const followed = {
    get state() {
      return room.state;
    },
    mayUse: async () => true,
    submit: async (result) => room.polled(result) && poller.update(followed),
  };
  const pass = (ms: number) => {
    poller.update(followed);
    return clock.pass(ms, () => poller.idle());
  };
  const troubles = () => room.posts.filter(({ text }) => text?.includes('cannot be followed'));
  return { room, site, poller, pass, troubles };
}

test('polls soon, backs off to five minutes while nothing happens, and speeds up after a push', async () => {
  const { room, site, pass } = startPoller();
  await pass(60 * MINUTE);
  expect(site.polls[0]).toBe(2000);
  expect(site.polls.at(-1) - site.polls.at(-2)).toBe(5 * MINUTE);
  room.say('claude more').change().press('Push');
  const { length } = site.polls;
  await pass(5000);
  expect(site.polls.length).toBeGreaterThan(length);
});

/** Polls so many pull requests for an hour. Gives the minutes for which each was at most not polled. */
async function waitsOf(count: number, { room, poller, pass, site }) {
  const times = Array.from({ length: count }, () => [0]);
  for (const [id, own] of times.entries())
    poller.update({
      state: { ...room.state, id },
      mayUse: async () => true,
      submit: async () => own.push(site.polls.at(-1)),
    });
  await pass(60 * MINUTE);
  return times.map((own) => Math.max(...own.map((at, n) => (own[n + 1] ?? 60 * MINUTE) - at)) / MINUTE);
}

test('fifty pull requests whose polls are free are each polled about every five minutes', async () => {
  const started = startPoller();
  expect(Math.max(...(await waitsOf(49, started)))).toBeLessThan(6);
  expect(started.site.polls.length * 6).toBeLessThanOrEqual(7500);
});

test('if every request is charged, they share fewer than 1,000 an hour, and each gets its turn', async () => {
  const started = startPoller();
  started.site.charge = 6;
  expect(Math.max(...(await waitsOf(49, started)))).toBeLessThan(45);
  expect(started.site.polls.length * 6).toBeLessThan(1000);
});

test('sends nothing until a rate limit has ended', async () => {
  const { site, pass, troubles } = startPoller();
  site.failure = { kind: 'rate-limit', waitMs: 20 * MINUTE };
  await pass(20 * MINUTE);
  expect([site.polls.length, troubles().length]).toEqual([1, 1]);
  site.failure = undefined;
  await pass(MINUTE);
  expect(site.polls.length).toBeGreaterThan(1);
});

test('says nothing of a short outage, says a long one once, and misses no comment', async () => {
  const { room, site, pass, troubles } = startPoller();
  site.failure = { kind: 'down' };
  room.comment('Add a test.');
  await pass(4 * MINUTE);
  expect(troubles()).toEqual([]);
  await pass(60 * MINUTE);
  expect(troubles()).toHaveLength(1);
  site.failure = undefined;
  await pass(5 * MINUTE);
  expect(room.prompt).toContain('Add a test.');
});

test('keeps an answer through an outage, and gives up one that is refused', async () => {
  const { room, site, pass } = startPoller(new FollowedRoom({ followUp: 'push' }));
  const answer = (n) => room.comment('Why?').poll().answerWith(`<answer to="${n}">For speed.</answer>`);
  answer(1);
  site.replyFailure = { kind: 'down' };
  await pass(MINUTE);
  site.replyFailure = undefined;
  await pass(MINUTE);
  answer(2);
  site.replyFailure = { kind: 'refused' };
  await pass(MINUTE);
  expect(site.replies).toMatchObject([{ key: 'answer-note-1', to: 'note-1' }]);
  expect(room.last).toContain('An answer could not be posted on #42. It says no.');
});

test('does not poll for a room that has ended', async () => {
  const { room, site, pass } = startPoller();
  await pass(3000);
  room.command('end').work();
  await pass(60 * MINUTE);
  expect(site.polls).toHaveLength(1);
});

test('of two rooms on one pull request, the older gets the findings for as long as it follows', async () => {
  const { room, poller, pass } = startPoller();
  const older = { state: { ...room.state, id: 'older', since: room.state.since - 1 }, mayUse: async () => true };
  poller.update({ ...older, submit: async () => {} });
  room.comment('Add a test.');
  await pass(MINUTE);
  expect(room.notes.at(-1)).toContain('An older room follows #42 too');
  expect(room.speaking).toEqual([]);
  poller.update({ state: { ...older.state, open: false } });
  room.comment('Add docs.');
  await pass(MINUTE);
  expect(room.prompt).toContain('Add docs.');
  expect(room.prompt).not.toContain('Add a test.');
});

test("another repository's pull request of the same number does not end the room", async () => {
  const { room, site, pass, troubles } = startPoller();
  site.pull = { state: 'merged', branch: 'theirs', url: 'https://forge.test/other/42' };
  await pass(MINUTE);
  expect(room.state.open).toBe(true);
  expect(troubles()[0].text).toContain('Check the `repository`');
});

test('an answer that the token may not post does not hide a merge', async () => {
  const { room, site, pass } = startPoller(new FollowedRoom({ followUp: 'push' }));
  room.comment('Why?').poll().answerWith('<answer to="1">For speed.</answer>');
  Object.assign(site, { replyFailure: { kind: 'token' }, pull: { state: 'merged' } });
  await pass(MINUTE);
  expect(room.notes.join()).toContain('An answer could not be posted');
  expect(room.state.open).toBe(false);
});
