import { join } from 'node:path';
import { Writable } from 'node:stream';
import { startBot } from '../../src/bot/bot.ts';
import { TestClock } from './clock.ts';
import { installFakeClis } from './fake-clis.ts';
import { startFakeDiscord } from './fake-discord/fake-discord.ts';
import { startFakeSlack } from './fake-slack/fake-slack.ts';
import { tempFolder } from './folders.ts';
import { Machine } from './program.ts';
import { until } from './wait.ts';

/** Every platform, with the function that starts its fake. The conformance suite runs once for each. */
export const PLATFORMS = [
  { platform: 'slack', startFake: startFakeSlack },
  { platform: 'discord', startFake: startFakeDiscord },
];

export const MINUTE = 60_000;

/**
 * The cluster tests replace this, to run the same suites on a worker or in Redis. It gives config keys to add, the
 * machine that the agents run on, and what is to start before the bot.
 */
export const variant = {
  setUp: async ({ machine }) => ({ keys: {}, host: machine, async start() {} }),
};

interface Options {
  startFake?: typeof startFakeSlack;
  /** Config keys, over a config that allows Dana and Lee and has the agents claude and codex. */
  config?: object | ((chat) => object);
  env?: Record<string, string>;
  /** More folders for the bot's PATH. */
  path?: string[];
  /** Runs the built program, in real time, in place of the same code inside the test's process. */
  program?: boolean;
}

/**
 * The whole bot with a fake chat service and fake agent CLIs. When the test ends it is shut down, and the test fails
 * if the bot broke one of the platform's rules or logged an error that the test did not expect.
 */
export async function startWorld({ onTestFinished, expect }, options: Options = {}) {
  const { startFake = startFakeSlack, config = {}, env = {}, program = false } = options;
  // Loading an SDK blocks the process, and a test of the other platform that was under way would miss its deadlines.
  if (options.startFake && !program)
    await Promise.all([
      import('../../src/platforms/slack/platform.ts'),
      import('../../src/platforms/discord/platform.ts'),
    ]);
  const clock = new TestClock();
  const chat = await startFake({ clock: clock.outside });
  const clis = installFakeClis(tempFolder());
  const machine = new Machine({ path: [clis.path, ...(options.path ?? [])], env: { ...chat.env, ...env } });
  const varied = await variant.setUp({ onTestFinished, machine, clock });
  const { dana, lee } = chat.people;
  const { main } = chat.channels;
  const pressed = new Set<string>();
  let logged = '';
  let running;
  let errorsExpected = false;

  const world = {
    clock,
    chat,
    clis,
    machine,
    host: varied.host,
    ...chat.people,
    main,
    workspace: machine.cwd,
    file: (name: string) => join(machine.cwd, name),
    logs: () => logged + (running?.output ?? ''),
    expectErrors: () => void (errorsExpected = true),
    /** The running bot: the program, or what `startBot` returned. */
    bot: () => running,

    configure(keys: Options['config']) {
      const base = {
        allow: [dana.id, lee.id],
        agents: { claude: {}, codex: {} },
        workspaces: { shop: { path: machine.cwd } },
        // The fakes keep their records outside the workspace.
        sandbox: false,
        ...varied.keys,
      };
      machine.write('roomful.yaml', JSON.stringify({ ...base, ...(typeof keys === 'function' ? keys(chat) : keys) }));
    },
    async start() {
      if (program) {
        running = machine.start(['start']);
        await running.ready();
        return;
      }
      const logDestination = new Writable({
        write(line, _, done) {
          logged += line;
          done();
        },
      });
      running = await startBot({ env: machine.env, clock, probe: clis.probe, logDestination });
    },
    /** `signal` applies to the built program only. */
    async stop(signal?: NodeJS.Signals) {
      await (program ? running?.stop(signal) : running?.close());
      logged += running?.output ?? '';
      running = undefined;
      await until(() => chat.sockets() === 0);
    },
    async restart(signal?: NodeJS.Signals) {
      await world.stop(signal);
      await world.start();
    },
    /** A bot that has just restarted counts every burst as spent. This skips the seconds in which they come back. */
    refillBursts: () => clock.advance(7000),

    /** Dana writes in the main channel. */
    say: (text: string, extra?) => chat.say(dana, main, text, extra),
    mention: (text: string, extra?) => world.say(`${chat.mention()} ${text}`, extra),
    command: (line: string) => chat.command(dana, main, line),

    posts: (channel = main) => chat.messages(channel).filter(({ ours }) => ours),
    /** What the agents posted, in order. */
    replies: (channel = main) => world.posts(channel).filter(({ name }) => name !== 'Roomful'),
    /** Waits for the bot's latest post that holds `text`. */
    post: (text: string | RegExp, channel = main) => waitFor(() => world.posts(channel), text),
    /** Waits for a private answer. */
    privateReply: (text: string | RegExp, person = dana) => waitFor(() => chat.privateReplies(person), text),
    /**
     * Waits for the latest post that has this button, and clicks it. Edits are paced, so a button stays for a while
     * after a click, and is passed over until its post changes. `chat.click` presses such a button again.
     */
    async click(label: string, person = dana, channel = main) {
      const press = ({ id, edits }) => [channel, id, edits, label, person.id].join();
      const message = await until(() => {
        const latest = world.posts(channel).findLast(({ buttons }) => buttons.includes(label));
        return latest && !pressed.has(press(latest)) && latest;
      });
      pressed.add(press(message));
      chat.click(person, message, label);
      return message;
    },
    /** Waits for an agent's nth prompt, counted from 1. */
    prompt: async (agent: string, n = 1) => (await until(() => clis.prompts(agent)[n - 1])).text,
    /** Waits until the bot has dealt with everything sent to the channel so far, and returns its `/room status`. */
    async status(channel = main) {
      const before = chat.privateReplies(dana).length;
      chat.say(dana, channel, `${chat.mention()} status`);
      return (await waitFor(() => chat.privateReplies(dana).slice(before), /workspace|no room/i)).text;
    },
  };

  onTestFinished(async () => {
    await world.stop();
    await chat.close();
    expect(chat.violations).toEqual([]);
    if (!errorsExpected)
      expect(logged.split('\n').filter((line) => /"level":(?:50|60|"error"|"fatal")/.test(line))).toEqual([]);
  });
  world.configure(config);
  await varied.start();
  await world.start();
  return world;
}

async function waitFor(messages, text: string | RegExp) {
  const matches = (message) => (typeof text === 'string' ? message.text.includes(text) : text.test(message.text));
  return until(() => messages().findLast(matches)).catch(() => {
    const seen = messages().map(({ name, text, buttons }) => `${name}: ${text.slice(0, 300)} [${buttons.join(', ')}]`);
    throw new Error(`Nothing holds ${text}. There is:\n${seen.join('\n')}`);
  });
}
