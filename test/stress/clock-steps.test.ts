import { describe, test, vi } from 'vitest';
import { notice } from '../../src/router/model/views.ts';
import { connected } from '../platforms/discord/harness.ts';
import { test as onSlack } from '../platforms/slack/harness.ts';
import { until } from '../support/wait.ts';

const HOUR = 3_600_000;

/** Sets the clock that the SDKs read, and leaves the fake's alone. That is the whole process's, so no test runs beside another. */
function stepBack({ onTestFinished }, clock) {
  const real = Date.now;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => real() - HOUR);
  onTestFinished(() => spy.mockRestore());
  clock.sleep(HOUR);
  clock.step(-HOUR);
}

describe('after the system clock steps back an hour', () => {
  test("Discord's SDK holds no request back for longer than the real limits", async (t) => {
    const { platform, place, clock, show, discord } = await connected(t, { rateLimits: true });
    for (let n = 0; n < 5; n++) await show(notice(`before ${n}`));
    // The channel's limit is used up, so this one waits in the SDK.
    const waiting = show(notice('waiting'));
    await platform.context(place, discord.messages(place.channel)[0].id, 1);
    stepBack(t, clock);
    await waiting;
    for (let n = 0; n < 60; n++) await platform.context(place, discord.messages(place.channel)[0].id, 1);
    t.expect(await show(notice('after'))).toHaveLength(1);
  });

  onSlack("a dead socket is noticed, though Slack's SDK goes by that clock", async ({ live, onTestFinished }) => {
    const { slack, platform, clock } = live;
    const greeted = platform.aliveAt();
    await until(() => platform.aliveAt() > greeted + 1000);
    slack.silenceSocket();
    stepBack({ onTestFinished }, clock);
    await until(() => slack.connections() === 2);
  });
});

test('a probe replaces a dead connection to Discord long before its heartbeat would, and keeps a live one', async (t) => {
  const { platform, discord, clock } = await connected(t, { heartbeatMs: 2_000_000_000 });
  clock.advance(HOUR);
  platform.probe();
  await until(() => platform.aliveAt() > clock.now() - HOUR / 2);
  t.expect(discord.connections()).toBe(1);
  discord.silenceSocket();
  platform.probe();
  await until(() => discord.connections() === 2 && platform.healthy());
});
