import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { startBot } from '../../../src/bot/bot.ts';
import { installFakeClis } from '../../support/fake-clis.ts';
import { startFakeDiscord } from '../../support/fake-discord/fake-discord.ts';
import { BOT, TOKEN } from '../../support/fake-discord/guild.ts';
import { tempFolder } from '../../support/folders.ts';
import { Machine } from '../../support/program.ts';
import { until } from '../../support/wait.ts';
import { PLATFORMS, startWorld } from '../../support/world.ts';

function machineFor(env) {
  return new Machine({ config: 'agents: { claude: }', env, path: [installFakeClis(tempFolder()).path] });
}

describe.concurrent('the program with Discord', () => {
  test('one process serves a Slack room and a Discord room at once, and a second connects to neither', async (t) => {
    const discord = await startFakeDiscord();
    t.onTestFinished(() => discord.close());
    const { people, channels } = discord;
    const config = (slack) => ({ allow: [slack.people.dana.id, people.dana.id], agents: { claude: {} } });
    const world = await startWorld(t, { env: discord.env, config });
    world.clis.script('claude', [{ gate: 'go' }, 'for Slack'], 'for Discord');
    world.mention('first');
    await world.prompt('claude');
    discord.command(people.dana, channels.main, '/room start second');
    await until(() => discord.messages(channels.main).some(({ text }) => text.startsWith('for Discord')));
    const { env } = world.machine;
    await t.expect(startBot({ env, clock: world.clock })).rejects.toThrow('Another Roomful is already running');
    t.expect([world.chat.connections(), discord.connections()]).toEqual([1, 1]);
    world.clis.release('go');
    await world.post('for Slack');
    t.expect([world.replies().length, discord.violations]).toEqual([1, []]);
  });

  test.for(PLATFORMS)(
    'a bot for $platform alone loads only its own SDK, and nothing for Redis',
    async ({ platform, startFake }, t) => {
      const chat = await startFake();
      t.onTestFinished(() => chat.close());
      const machine = machineFor(chat.env);
      const spy = join(machine.root, 'spy.cjs');
      writeFileSync(
        spy,
        "process.on('exit', () => require('fs').writeFileSync(__filename, Object.keys(require.cache).join()))",
      );
      const program = machine.start(['start'], { NODE_OPTIONS: `--require ${spy}` });
      await program.ready();
      await program.stop();
      const loaded = readFileSync(spy, 'utf8').match(
        /(?<=node_modules\/)(?:discord\.js|@slack\/bolt|bullmq|ioredis|@redis)/g,
      );
      t.expect([...new Set(loaded)]).toEqual([platform === 'slack' ? '@slack/bolt' : 'discord.js']);
    },
  );

  test('a missing intent stops it with the fix and exit code 78', async (t) => {
    const discord = await startFakeDiscord();
    t.onTestFinished(() => discord.close());
    discord.removeIntent();
    const { code, stdout, stderr } = await machineFor(discord.env).run();
    t.expect([code, discord.connections()]).toEqual([78, 1]);
    t.expect(stderr).toMatch(/^Discord does not let this bot read messages\. Turn on Message Content Intent.*\n$/);
    t.expect(stdout).not.toContain(TOKEN);
  });

  test('a Discord that is down stops it with one line, and an exit code that allows a restart', async (t) => {
    const discord = await startFakeDiscord();
    t.onTestFinished(() => discord.close());
    discord.fail('login', 'crash', { times: 3 });
    const { code, stderr } = await machineFor(discord.env).run();
    t.expect([code, stderr]).toEqual([1, t.expect.stringMatching(/^Could not connect to .*Check the network.*\n$/)]);
  });

  test('manifest prints the invite link alone on standard output, or with no token how to get one', async (t) => {
    const [set, unset] = await Promise.all(
      [new Machine({ dotenv: `DISCORD_TOKEN="Bot ${TOKEN}"\r\n` }), new Machine()].map((machine) =>
        machine.run(['manifest', 'discord']),
      ),
    );
    t.expect(set.stdout).toBe(
      `https://discord.com/oauth2/authorize?client_id=${BOT.id}&scope=bot+applications.commands&permissions=309774617664\n`,
    );
    t.expect([unset.code, unset.stdout]).toEqual([0, '']);
    t.expect(unset.stderr).toMatch(/Reset Token[^]*Message Content Intent[^]*manifest discord` again/);
  });
});
