import { pino } from 'pino';
import { test } from 'vitest';
import { Forges } from '../../src/rooms/pull-requests/forges.ts';
import { Poller } from '../../src/rooms/pull-requests/poller.ts';
import { startForge } from '../../test/forge/support/forges.ts';
import { FollowedRoom } from '../../test/router/pull-requests/followed-room.ts';
import { SimulatedClock } from '../../test/support/simulated-clock.ts';
import { figure, times } from '../support/figures.ts';

const PULLS = 50;
const MINUTE = 60_000;
const CHANGE_EVERY_MINUTES = 5;
const LIMIT = { under: 1000 };

test.for(['quiet', 'busy'])(`${PULLS} open pull requests for an hour, %s`, async (kind, t) => {
  const clock = new SimulatedClock();
  const { forge } = await startForge(t, 'github', { now: clock.now });
  const commit = await forge.push({ branch: 'work', files: { 'new.txt': 'new\n' } });
  const config = { forges: new Map([['shop', { ...forge.config, tokenEnv: 'GITHUB_TOKEN', followUp: 'push' }]]) };
  const forges = new Forges(() => ({ config, variables: {}, forgeTokens: forge.env }), clock);
  const poller = new Poller({ forges, clock, log: pino({ level: 'warn' }), mask: (text) => text });
  const polls = times(PULLS, (): number[] => []);

  for (let number = 1; number <= PULLS; number++) {
    const branch = `work-${number}`;
    forge.git('branch', branch, commit);
    await forge.openPull({ branch });
    const room = new FollowedRoom({ followUp: 'push', maxTurns: 1000, pull: { number, branch }, commit });
    const followed = {
      get state() {
        return { ...room.state, id: branch };
      },
      mayUse: async () => true,
      async submit(result) {
        room.now = clock.now();
        room.polled(result);
        while (room.speaking.length > 0)
          room.answerWith(
            room.followUp.round.comments.map(({ n }) => `<answer to="${n}">For speed.</answer>`).join(''),
          );
        if (result.found) polls[number - 1].push(clock.monotonic());
        poller.update(followed);
      },
    };
    poller.update(followed);
  }

  for (let minute = 0; minute < 60; minute += CHANGE_EVERY_MINUTES) {
    if (kind === 'busy') {
      await forge.setCi(commit, { state: 'failed', log: `Failure in minute ${minute}` });
      for (let number = 1; number <= PULLS; number++) await forge.comment(number, `Why this, in minute ${minute}?`);
    }
    await clock.pass(CHANGE_EVERY_MINUTES * MINUTE, () => poller.idle());
  }
  poller.stop();
  await poller.idle();

  const waits = polls.flatMap((at) => [...at, 60 * MINUTE].map((time, index) => time - (at[index - 1] ?? 0)));
  figure(t, 'Requests that count against the limit', forge.charged(), '', LIMIT);
  figure(t, 'All requests', forge.requests.length, '');
  figure(t, '  of which answers', forge.requests.filter(({ line }) => line.startsWith('POST')).length, '');
  figure(t, 'Longest time for which a pull request was not polled', Math.max(...waits) / MINUTE, 'min');
  t.expect(polls.filter((at) => at.length === 0)).toEqual([]);
});
