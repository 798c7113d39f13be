import { pino } from 'pino';
import { Network } from '../../../src/base/network/network.ts';
import { createDiscord } from '../../../src/platforms/discord/platform.ts';
import { TestClock } from '../../support/clock.ts';
import { startFakeDiscord } from '../../support/fake-discord/fake-discord.ts';
import { until } from '../../support/wait.ts';

/** The real platform beside the fake, not yet connected. The test fails if Discord's rules were broken. */
export async function unconnected({ onTestFinished, expect }, options = {}) {
  const clock = new TestClock();
  const discord = await startFakeDiscord({ clock: clock.outside, ...options });
  const logs: string[] = [];
  const log = pino({ level: 'debug' }, { write: (line) => void logs.push(line) });
  const got = { messages: [], amended: [], commands: [], clicks: [], failures: [], order: [] };
  const inbox = {
    async message(message) {
      if (got.messages.some(({ id }) => id === message.id)) return;
      got.messages.push(message);
      got.order.push(message.text);
    },
    postDeleted() {},
    edited: async ({ place: { platform, channel }, id, text }) =>
      void got.amended.push([{ platform, channel }, id, text]),
    deleted: async (...change) => void got.amended.push(change),
    suggest: async (_author, _place, kind) => (kind === 'agent' ? ['claude', 'codex', 'gemini'] : [`a-${kind}`]),
    command: async (request, text) => void got.commands.push({ request, text }),
    click: async (request, action) => void got.clicks.push({ request, action }),
    connected: () => void got.order.push('connected'),
    failed: (error) => void got.failures.push(error),
  };
  const platforms = [];
  function create(more = {}) {
    const { DISCORD_TOKEN: token, DISCORD_API_URL: apiUrl } = discord.env;
    platforms.push(createDiscord({ token, apiUrl, network: new Network({}), clock, log, ...more }));
    return platforms.at(-1);
  }
  const platform = create();
  const place = { platform: 'discord', channel: discord.channels.main };
  let posts = 0;

  onTestFinished(async () => {
    await Promise.all(platforms.map((each) => each.close()));
    await discord.close();
    expect(discord.violations).toEqual([]);
  });
  return {
    ...discord.people,
    ...discord.channels,
    clock,
    discord,
    logs,
    got,
    inbox,
    create,
    platform,
    place,
    /** Posts each part of a view, and returns its messages as a reader sees them. */
    show: async (view, where = place) => {
      const ids = [];
      for (const part of platform.split(view)) ids.push(await platform.post(where, part, `post-${posts++}`));
      return discord.messages(where.channel).filter(({ id }) => ids.includes(id));
    },
    /** Dana writes, and this waits for what the inbox is given. */
    hear: (text: string, extra = {}, channel = place.channel) => {
      const { id } = discord.say(discord.people.dana, channel, text, extra);
      return until(() => got.messages.find((message) => message.id === id));
    },
    /** Waits, with the clock running fast through the waits between attempts. */
    soon: (look: () => unknown) =>
      until(() => {
        clock.advance(1000);
        return look();
      }),
  };
}

export async function connected(context, options = {}) {
  const rig = await unconnected(context, options);
  await rig.platform.connect(rig.inbox);
  return rig;
}

export function reply(markdown: string, more = {}) {
  return { kind: 'reply' as const, name: 'claude', markdown, ...more };
}
