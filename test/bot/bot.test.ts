import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startBot } from '../../src/bot/bot.ts';
import { TestClock } from '../support/clock.ts';
import { installFakeClis, isRunning } from '../support/fake-clis.ts';
import { startFakeSlack } from '../support/fake-slack/fake-slack.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { until } from '../support/wait.ts';

async function setUp({ onTestFinished }, config?: (slack) => string) {
  const slack = await startFakeSlack();
  onTestFinished(() => slack.close());
  const clis = installFakeClis(tempFolder());
  const dotenv = Object.entries(slack.env)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');
  return { slack, clis, machine: new Machine({ config: config?.(slack), dotenv, path: [clis.path] }) };
}

/** Starts the bot inside the test, which is cheaper than a process. */
async function startHere({ onTestFinished }, { env }: Machine) {
  const messages: string[] = [];
  const logDestination = { write: (line) => messages.push(JSON.parse(line).msg) };
  const bot = await startBot({ env, clock: new TestClock(), logDestination });
  onTestFinished(() => bot.close());
  return { bot, logged: (pattern) => until(() => messages.find((message) => pattern.test(message))) };
}

describe.concurrent('the bot', () => {
  test('with an empty allow list says so at start, and admits nobody', async (context) => {
    const { slack, clis, machine } = await setUp(context, () => 'agents: { claude: }');
    const { logged } = await startHere(context, machine);
    expect(await logged(/Nobody is admitted/)).toContain(join(machine.home, 'roomful.yaml'));
    const { dana } = slack.people;
    slack.say(dana, slack.channels.main, `${slack.mention()} hello`);
    expect((await until(() => slack.privateReplies(dana)[0])).text).toContain(dana.id);
    expect(clis.prompts('claude')).toEqual([]);
  });

  test('names each configured CLI that is missing or logged out, and connects all the same', async (context) => {
    const { slack, clis, machine } = await setUp(context, () => 'agents: { claude: , codex: , gemini: }');
    clis.uninstall('codex', 'gemini');
    clis.logOut('claude');
    const { logged } = await startHere(context, machine);
    expect(await logged(/^claude: /)).toContain('claude auth login');
    expect(await logged(/^codex: /)).toContain('PATH');
    expect(await logged(/^gemini: /)).toContain('PATH');
    expect(slack.sockets()).toBe(1);
  });

  test('seats the CLIs that are installed and logged in when the config names none', async (context) => {
    const { clis, machine } = await setUp(context);
    clis.logOut('claude');
    const { logged } = await startHere(context, machine);
    expect(await logged(/is ready/)).toContain('with codex, gemini.');
    expect(await logged(/Left out/)).toContain('claude is not logged in');
  });

  test('does not start without any CLI, and names those it looked for', async (context) => {
    const { clis, machine } = await setUp(context);
    clis.uninstall('claude', 'codex', 'gemini');
    await expect(startHere(context, machine)).rejects.toThrow(/No agent CLI is ready[^]*claude:[^]*codex:[^]*gemini:/);
  });

  test('warns of a workspace that contains the config or the .env', async (context) => {
    const { machine } = await setUp(context, () => 'agents: { claude: }\nworkspaces: { wide: { path: .. } }');
    const { logged } = await startHere(context, machine);
    expect(await logged(/contains .*roomful\.yaml/)).toContain('Workspace wide');
    expect(await logged(/contains .*\.env/)).toContain('Workspace wide');
  });

  test('exits 78 on a wrong token, with no stack trace and no token in its output', async (context) => {
    const { slack, machine } = await setUp(context, () => 'agents: { claude: }');
    slack.revoke('bot');
    const { code, stdout, stderr } = await machine.run(['start']);
    expect(code).toBe(78);
    expect(stderr).toContain('SLACK_BOT_TOKEN');
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(stdout + stderr).not.toContain(slack.env.SLACK_BOT_TOKEN);
  });

  test('refuses a second copy, and on SIGTERM leaves no socket, agent or lock behind', async (context) => {
    const { slack, clis, machine } = await setUp(
      context,
      ({ people }) => `allow: [${people.dana.id}]\nagents: { claude: }`,
    );
    clis.script('claude', [{ spawn: 'child' }, { hang: true }]);
    const first = await machine.start().ready();
    const second = await machine.run(['start']);
    expect(second).toMatchObject({ code: 78, stderr: expect.stringContaining(machine.home) });
    expect(slack.connections()).toBe(1);

    slack.say(slack.people.dana, slack.channels.main, `${slack.mention()} work`);
    const descendant = await until(() => clis.descendants('claude')[0]);
    expect(await first.stop('SIGTERM')).toBe(0);
    await until(() => slack.sockets() === 0 && !isRunning(descendant) && !isRunning(clis.prompts('claude')[0].pid));
    expect(first.logs.at(-1)).toHaveProperty('msg');
    await startHere(context, machine);
  });

  test('can be stopped while it is still connecting', async (context) => {
    const { slack, machine } = await setUp(context, () => 'agents: { claude: }');
    slack.hold('login');
    const program = machine.start(['start']);
    await until(() => slack.calls('login').length > 0);
    expect(await program.stop('SIGINT')).toBe(0);
  });
});
