import { pino } from 'pino';
import { test as base, expect } from 'vitest';
import { Network } from '../../../src/base/network/network.ts';
import { createSlack } from '../../../src/platforms/slack/platform.ts';
import { TestClock } from '../../support/clock.ts';
import { startFakeSlack } from '../../support/fake-slack/fake-slack.ts';

/** The real platform beside the fake, not yet connected. Whatever reaches the inbox is kept in `got`. */
async function setUp() {
  const clock = new TestClock();
  const slack = await startFakeSlack({ clock: clock.outside });
  const logs = [];
  const log = pino({ level: 'debug' }, { write: (line) => void logs.push(JSON.parse(line)) });
  const got = { messages: [], commands: [], amended: [], clicks: [], failures: [], order: [] };
  const amend = (channel, id, text) => {
    if (!got.amended.some((other) => other.id === id && other.text === text)) got.amended.push({ channel, id, text });
  };
  const inbox = {
    message: async (message) => {
      // The fake repeats every event.
      if (got.messages.some(({ id }) => id === message.id)) return;
      got.messages.push(message);
      got.order.push(message.text);
    },
    postDeleted() {},
    edited: async ({ place: { platform, channel }, id, text }) => amend({ platform, channel }, id, text),
    deleted: async (channel, id) => amend(channel, id),
    async command(request, text) {
      got.commands.push({ request, text });
      got.order.push(text);
    },
    click: async (request, action) => void got.clicks.push({ request, action }),
    connected: () => void got.order.push('connected'),
    failed: (error) => void got.failures.push(error),
  };
  const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_API_URL: apiUrl } = slack.env;
  const create = (options = {}) =>
    createSlack({ botToken, appToken, apiUrl, network: new Network({}), clock, log, ...options });
  const platform = create();
  const place = { platform: 'slack', channel: slack.channels.main };
  let posts = 0;

  /** Posts each part of a view, and returns its messages as a reader sees them. */
  async function show(view, where = place) {
    const ids = [];
    for (const part of platform.split(view)) {
      // Long enough for a post that takes several attempts.
      clock.advance(4 * platform.pace.post.everyMs);
      ids.push(await platform.post(where, part, `post-${posts++}`));
    }
    return slack.messages(where.channel).filter(({ id }) => ids.includes(id));
  }

  return { clock, slack, logs, got, inbox, create, platform, place, show, ...slack.people, ...slack.channels };
}

type Rig = Awaited<ReturnType<typeof setUp>>;

/** `rig` is not connected, and `live` is. Either way the test fails if Slack's rules were broken. */
export const test = base.extend<{ rig: Rig; live: Rig }>({
  rig: async ({ task }, use) => {
    const rig = await setUp();
    await use(rig);
    await rig.platform.close();
    await rig.slack.close();
    expect(rig.slack.violations, task.name).toEqual([]);
  },
  live: async ({ rig }, use) => {
    await rig.platform.connect(rig.inbox);
    await use(rig);
  },
});

export function reply(markdown: string, more = {}) {
  return { kind: 'reply' as const, name: 'claude', markdown, ...more };
}
