import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { MAIN_SCRIPT } from '../../../src/base/package-files.ts';
import { init } from '../../../src/cli/commands/init/init.ts';
import { configText, saveFile, withAllowed } from '../../../src/cli/commands/init/write-files.ts';
import { loadSetup } from '../../../src/config/load.ts';
import { parseConfig } from '../../../src/config/parse.ts';
import { installFakeClis } from '../../support/fake-clis.ts';
import { startFakeDiscord } from '../../support/fake-discord/fake-discord.ts';
import { startFakeSlack } from '../../support/fake-slack/fake-slack.ts';
import { tempFolder } from '../../support/folders.ts';
import { Machine } from '../../support/program.ts';
import { until } from '../../support/wait.ts';

const [ENTER, DOWN, CTRL_C] = ['\r', '\x1b[B', '\x03'];

/** An account that knows the fake platform's address, but none of its tokens. */
async function newcomer({ onTestFinished, expect }, startFake, files = {}) {
  const chat = await startFake();
  onTestFinished(async () => {
    await chat.close();
    expect(chat.violations).toEqual([]);
  });
  const clis = installFakeClis(tempFolder());
  clis.uninstall('gemini');
  const address = Object.fromEntries(Object.entries<string>(chat.env).filter(([name]) => name.endsWith('_URL')));
  const machine = new Machine({ path: [clis.path], env: address, ...files });
  const read = (name) => readFileSync(join(machine.home, name), 'utf8');

  const run = (flags, env = {}) => {
    const input = Object.assign(new PassThrough(), { isTTY: true, setRawMode() {} });
    const output = Object.assign(new PassThrough(), { columns: 400, rows: 50 });
    let shown = '';
    let seen = 0;
    output.on('data', (text) => (shown += stripVTControlCharacters(String(text))));
    return {
      done: init({ env: { ...machine.env, ...env }, program: 'npm start --' }, flags, { input, output }),
      shown: () => shown,
      /** Waits for a question, and types. */
      answer: async (question, ...keys) => {
        await until(() => shown.includes(question, seen)).catch(() => expect(shown.slice(seen)).toContain(question));
        for (const key of keys) {
          seen = shown.length;
          input.write(key);
          await until(() => shown.length > seen);
        }
      },
    };
  };
  return { chat, clis, machine, read, run };
}

describe.concurrent('init', () => {
  test('leads from nothing to a Slack set-up, past a wrong token, and never shows one', async (context) => {
    const { expect } = context;
    const { chat, clis, machine, run } = await newcomer(context, startFakeSlack);
    clis.logOut('codex');
    const { SLACK_APP_TOKEN: app, SLACK_BOT_TOKEN: bot } = chat.env;
    const { answer, done, shown } = run({});
    await answer('Which repository', '/nowhere', ENTER);
    await answer('/nowhere is not a folder', '\x15', `'${machine.cwd}'`, ENTER);
    await answer('Where will you talk', ENTER);
    await answer('Paste the app-level token', bot, ENTER);
    await answer('This one starts with xapp-', `SLACK_APP_TOKEN="${app}"`, ENTER);
    await answer('Paste the Bot User OAuth Token', 'xoxb-mistyped', ENTER);
    await answer('try the last one again', bot, ENTER);
    await answer('Who may use the bot?', 'lee', ENTER);
    expect(await done).toBe(true);

    const { config, variables, envFile } = loadSetup({ ROOMFUL_HOME: machine.home });
    expect(config).toMatchObject({
      allow: [chat.people.lee.id],
      agents: [{ name: 'claude', access: 'ask' }],
      workspaces: [{ name: 'project', path: machine.cwd }],
    });
    expect(variables).toMatchObject(chat.env);
    expect(statSync(envFile).mode & 0o777).toBe(0o600);
    for (const words of ['new_app=1', 'codex login', 'rejected that token', '`npm start -- start`'])
      expect(shown()).toContain(words);
    for (const words of [app, bot, 'mistyped', 'Alerts', 'Slackbot']) expect(shown()).not.toContain(words);
    expect([chat.connections(), clis.prompts('claude')]).toEqual([0, []]);
  });

  test('adds Discord to a config that is there, and keeps a token through Ctrl-C', async (context) => {
    const files = { config: '# Ours.\nallow: [U1] # who\n', dotenv: '# Keys\r\nOPENAI_API_KEY=mine\r\n' };
    const { chat, machine, read, run } = await newcomer(context, startFakeDiscord, files);
    chmodSync(join(machine.home, '.env'), 0o644);
    chat.removeIntent();
    chat.listServer(false);
    const first = run({ platform: 'discord' });
    await first.answer('exists already', ENTER);
    await first.answer("Paste the bot's token", chat.env.DISCORD_TOKEN, ENTER);
    await first.answer('Have you done that?', CTRL_C);
    context.expect(await first.done).toBe(false);
    context.expect(read('roomful.yaml')).toEqual(files.config);
    context.expect(first.shown()).toContain('Message Content Intent is off');

    chat.gateway.state.contentAllowed = true;
    const { answer, done, shown } = run({ platform: 'discord' });
    await answer('exists already', ENTER);
    await until(() => shown().includes('Have you done that?'));
    chat.listServer(true);
    await answer('discord.com/oauth2/authorize', ENTER);
    await answer('Who may use the bot?', DOWN, ENTER);
    await answer('Your user id', chat.people.lee.id, ENTER);
    await done;
    context.expect(read('roomful.yaml')).toBe(`# Ours.\nallow: ["${chat.people.lee.id}", U1] # who\n`);
    context.expect(read('.env')).toContain('# Keys\r\nOPENAI_API_KEY=mine');
    context.expect(loadSetup({ ROOMFUL_HOME: machine.home }).variables).toMatchObject(chat.env);
    context.expect(statSync(join(machine.home, '.env')).mode & 0o777).toBe(0o600);
  });

  test('unattended takes tokens from the environment, and replaces nothing without --force', async (context) => {
    const { expect } = context;
    const files = { config: 'allow: [U1]', dotenv: 'export SLACK_BOT_TOKEN=xoxb-old\n' };
    const { chat, machine, read, run } = await newcomer(context, startFakeSlack, files);
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], { cwd: machine.cwd });
    git('init', '-q');
    git('commit', '-q', '--allow-empty', '-m', 'First');
    const env = { ...chat.env, PATH: `${machine.env.PATH}:${git('--exec-path').toString().trim()}` };
    const flags = { yes: true, agents: 'claude', allow: 'U2, S3', workspace: machine.cwd };
    await expect(run(flags, env).done).rejects.toThrow('exists already. Add --force');
    await expect(run({ ...flags, force: true }, { ...env, SLACK_BOT_TOKEN: 'xoxb-no' }).done).rejects.toThrow(
      'invalid_auth',
    );
    expect([read('roomful.yaml'), read('.env')]).toEqual([files.config, files.dotenv]);

    await run({ ...flags, force: true }, env).done;
    expect(loadSetup({ ROOMFUL_HOME: machine.home })).toMatchObject({
      config: { allow: ['U2', 'S3'], agents: [{ name: 'claude' }], workspaces: [{ worktree: true }] },
      variables: chat.env,
    });
    expect(read('roomful.yaml.bak')).toBe(files.config);
    expect(read('.env')).not.toContain('xoxb-old');
  });

  test("unattended leaves the .env's own token alone", async (context) => {
    const dotenv = 'SLACK_APP_TOKEN=xapp-other\n';
    const { chat, read, run } = await newcomer(context, startFakeSlack, { dotenv });
    await context
      .expect(run({ yes: true, agents: 'gemini' }, chat.env).done)
      .rejects.toThrow('different values for SLACK_APP_TOKEN');
    context.expect(read('.env')).toBe(dotenv);
  });

  test('refuses a wrong flag before it writes anything', async (context) => {
    const { machine, run } = await newcomer(context, startFakeSlack);
    const refusals = [
      [{ agents: 'cluade' }, 'Did you mean "claude"?'],
      [{ allow: 'dana' }, '--allow cannot take "dana"'],
      [{ workspace: machine.root }, 'Agents there could read and change'],
      [{ workspace: machine.cwd, worktree: true }, 'a git repository with a commit'],
      [{ platform: 'slack' }, 'SLACK_APP_TOKEN is not set'],
    ] as const;
    for (const [flags, message] of refusals) {
      await context.expect(run({ yes: true, agents: 'gemini', ...flags }).done).rejects.toThrow(message);
    }
    context.expect(existsSync(machine.home)).toBe(false);
  });

  test('asks for --yes without a terminal, and does not repeat a token given as a flag', async ({ expect }) => {
    const machine = new Machine();
    expect(await machine.run(['init'])).toMatchObject({ code: 78, stderr: expect.stringContaining('Add --yes') });
    const { stderr } = await machine.run(['init', '--token=hunter2']);
    expect(stderr).toContain("unknown option '--token'");
    expect(stderr).not.toContain('hunter2');
  });
});

test('a write that is cut short, as on a full disk, leaves the old config whole', () => {
  const { env, home } = new Machine({ config: 'allow: [U1]' });
  const command = [process.execPath, MAIN_SCRIPT, 'init', '--yes', '--force', '--agents', 'gemini'];
  const { status, stderr } = spawnSync('/bin/sh', ['-c', 'ulimit -f 1; exec "$@"', 'sh', ...command], { env });
  expect(String(stderr)).toMatch(/Cannot write .*roomful\.yaml: EFBIG/);
  expect(status).toBe(78);
  expect(readFileSync(join(home, 'roomful.yaml'), 'utf8')).toBe('allow: [U1]');
  expect(readdirSync(home).sort()).toEqual(['roomful.yaml', 'roomful.yaml.bak']);
});

test('a file is saved through a link to it, and keeps its mode unless one is given', () => {
  const machine = new Machine();
  const [target, link] = [machine.write('target', 'old'), join(machine.home, 'link')];
  chmodSync(target, 0o400);
  symlinkSync(target, link);
  saveFile(link, 'new');
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(readFileSync(target, 'utf8')).toBe('new');
  expect(statSync(target).mode & 0o777).toBe(0o400);
  saveFile(link, 'secret', 0o600);
  expect(statSync(target).mode & 0o777).toBe(0o600);
});

test('a folder with an odd name survives in the config', () => {
  const path = join(tempFolder(), 'Zoë\'s: "a" #1');
  mkdirSync(path);
  const workspace = { name: '2024', path, worktree: false };
  expect(parseConfig(configText({ allow: [], agents: [], workspace })).workspaces).toEqual([workspace]);
});

test.each([
  ['version: 1', 'version: 1\n\nallow: [U9]\n'],
  ['allow: []\n', 'allow: [U9]\n'],
  ['allow:\nroom:\n', 'allow: [U9]\nroom:\n'],
  ['allow: 123456789012345679 # me\n', 'allow: [U9, 123456789012345679] # me\n'],
  ['allow:\r\n  - U1 # Dana\r\n', 'allow:\r\n  - U9\r\n  - U1 # Dana\r\n'],
  ['{ "version": 1 }', undefined],
])('an id is added to %j with nothing else changed', (text, expected) => {
  expect(withAllowed(text, ['U9'], parseConfig)).toBe(expected);
});
