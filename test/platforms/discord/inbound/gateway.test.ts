import { describe, test } from 'vitest';
import { SetupError } from '../../../../src/base/errors.ts';
import { until } from '../../../support/wait.ts';
import { connected, reply, unconnected } from '../harness.ts';

describe.concurrent('the connection to Discord', () => {
  test('a missing intent names the switch, after one attempt', async (t) => {
    const { discord, platform, inbox } = await unconnected(t);
    discord.removeIntent();
    const error = await platform.connect(inbox).catch((cause) => cause);
    t.expect(error).toBeInstanceOf(SetupError);
    t.expect(error.message).toContain('Turn on Message Content Intent');
    await platform.close();
    t.expect(discord.connections()).toBe(1);
  });

  test('a wrong token, or something that is no token, names the fix', async (t) => {
    const { discord, create, inbox } = await unconnected(t);
    await t.expect(create({ token: 'the-client-secret' }).connect(inbox)).rejects.toThrow(/not a bot token/);
    t.expect(discord.requests).toEqual([]);
    const error = await create({ token: `${discord.env.DISCORD_TOKEN}x` })
      .connect(inbox)
      .catch((cause) => cause);
    t.expect(error).toBeInstanceOf(SetupError);
    t.expect(error.message).toMatch(/rejected DISCORD_TOKEN.*Reset Token/);
    t.expect([discord.requests.length, discord.connections()]).toEqual([1, 0]);
  });

  test.for([
    [4004, 'rejected DISCORD_TOKEN'],
    [4014, 'Message Content Intent'],
  ] as const)('close code %i while it runs is reported once, and ends the reconnecting', async ([code, words], t) => {
    const { discord, platform, got } = await connected(t);
    discord.gateway.closeWith(code);
    await until(() => got.failures[0]);
    await platform.close();
    t.expect(got.failures.map(({ message }) => message)).toEqual([t.expect.stringContaining(words)]);
    t.expect(platform.healthy()).toBe(false);
    t.expect(discord.connections()).toBe(1);
  });

  test('a post that meets a revoked token stays owed', async (t) => {
    const { discord, show, got } = await connected(t);
    discord.revoke();
    await t.expect(show(reply('hello'))).rejects.toMatchObject({ kind: 'throttled' });
    t.expect(got.failures).toEqual([t.expect.any(SetupError)]);
  });

  test('a passing failure at the start is tried again, and a lasting one is given up', async (t) => {
    const { discord, create, inbox, soon } = await unconnected(t);
    discord.fail('login', 'crash', { times: 5 });
    const outcomes = [];
    for (const count of [1, 2]) {
      void create()
        .connect(inbox)
        .then(
          () => outcomes.push('up'),
          ({ message }) => outcomes.push(message),
        );
      await soon(() => outcomes.length === count);
    }
    t.expect(outcomes).toEqual([t.expect.stringMatching(/Could not connect.*HTTP 500.*Check the network/), 'up']);
  });

  test('a silent socket is noticed, shown as unhealthy and resumed, with what it missed', async (t) => {
    const { discord, platform, got, dana, main } = await connected(t, { heartbeatMs: 1000 });
    t.expect(platform.healthy()).toBe(true);
    discord.gateway.state.refusing = true;
    discord.silenceSocket();
    discord.say(dana, main, 'anyone?');
    await until(() => !platform.healthy());
    discord.gateway.state.refusing = false;
    await until(() => got.messages[0] && platform.healthy());
    t.expect(got.order).toEqual(['connected', 'connected', 'anyone?']);
    t.expect(discord.gateway.state.identified).toBe(1);
  });

  test('a quiet connection stays', async (t) => {
    const { discord, platform } = await connected(t, { heartbeatMs: 1500 });
    await until(() => discord.gateway.state.beats >= 3);
    t.expect(platform.healthy()).toBe(true);
    t.expect(discord.connections()).toBe(1);
  });

  test('after many kinds of reconnect one socket remains, and a new session starts only when the old is gone', async (t) => {
    const { discord, platform, soon, hear } = await connected(t);
    const forgotten = () => {
      discord.gateway.forget();
      discord.dropSocket();
    };
    for (const cut of [discord.dropSocket, discord.disconnect, () => discord.gateway.closeWith(4000), forgotten]) {
      const before = discord.connections();
      cut();
      await soon(() => discord.connections() > before && platform.healthy());
    }
    await hear('still there');
    await until(() => discord.sockets() === 1);
    t.expect(discord.gateway.state.identified).toBe(2);
  });

  test('while the gateway is down the waits grow, and closing ends them', async (t) => {
    const { discord, platform, clock, logs } = await connected(t);
    discord.gateway.state.refusing = true;
    discord.dropSocket();
    const started = clock.now();
    await until(() => logs.filter((line) => line.includes('will try again')).length >= 3);
    t.expect(clock.now() - started).toBeGreaterThanOrEqual(1000);
    await platform.close();
    t.expect(clock.pending).toBe(0);
  });

  test('commands that cannot be registered do not stop the bot', async (t) => {
    const { discord, platform, inbox, logs, hear } = await unconnected(t);
    discord.fail('register', 'crash');
    await platform.connect(inbox);
    t.expect(logs.join()).toContain('could not be registered');
    await hear('a mention still works');
  });
});
