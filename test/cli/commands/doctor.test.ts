import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { runChecks } from '../../../src/cli/commands/doctor/doctor.ts';
import { installFakeClis } from '../../support/fake-clis.ts';
import { startFakeDiscord } from '../../support/fake-discord/fake-discord.ts';
import { tempFolder } from '../../support/folders.ts';
import { Machine } from '../../support/program.ts';
import { startWorld } from '../../support/world.ts';

/** Each finding as one line. */
async function lines(env) {
  const findings = await runChecks({ env, program: 'roomful' });
  return findings.map(({ status, name, detail, fix = '' }) => `${status} ${name}: ${detail} ${fix}`).join('\n');
}

describe.concurrent('doctor', () => {
  test('passes beside a running bot, and neither connects nor prompts a model', async (context) => {
    const { machine, chat, clis } = await startWorld(context, { config: { agents: { claude: {} } } });
    const { code, stdout } = await machine.run(['doctor', '--json']);
    const { ok, checks } = JSON.parse(stdout);
    context.expect(code).toBe(0);
    context.expect(ok).toBe(true);
    context.expect(chat.connections()).toBe(1);
    context.expect(clis.prompts('claude')).toEqual([]);
    context
      .expect(checks.map(({ name, status }) => `${name} ${status}`))
      .toEqual([
        'node ok',
        'home ok',
        'config ok',
        'sandbox off',
        'agent claude ok',
        'slack bot token ok',
        'slack app token ok',
        'discord off',
        'workspace shop ok',
      ]);
    context.expect(checks[4]).toMatchObject({ path: join(clis.path, 'claude'), login: 'logged-in' });
  });

  test('on an empty machine says what to install, exits 78 and makes nothing', async ({ expect }) => {
    const machine = new Machine();
    const { code, stdout } = await machine.run(['doctor']);
    expect(code).toBe(78);
    expect(existsSync(machine.home)).toBe(false);
    expect(stdout).toMatch(/- agent codex +not installed: npm install -g @openai\/codex/);
    expect(stdout).toMatch(/✗ tokens +None is set[^]*main.js init`[^]*2 checks failed/);
  });

  test('names each thing that is wrong with Slack, an agent or a workspace', async (context) => {
    const world = await startWorld(context);
    await world.stop();
    const { machine, chat, clis } = world;
    execFileSync('git', ['init', '-q'], { cwd: machine.cwd });
    const PATH = `${machine.env.PATH}:${execFileSync('git', ['--exec-path']).toString().trim()}`;
    world.configure({
      allow: [],
      workspaces: { shop: { path: machine.cwd, worktree: true }, top: { path: machine.root } },
    });
    chmodSync(machine.write('.env', 'A=b'), 0o644);
    chat.removeScope('commands');
    chat.revoke('app');
    clis.logOut('claude');
    clis.uninstall('codex');
    const said = await lines({ ...machine.env, PATH });
    for (const line of [
      /^warning .env: Other accounts may read/m,
      /^failed agent claude: .*claude auth login/m,
      /^failed agent codex: .*npm install -g @openai\/codex/m,
      /^failed slack bot token: .*lacks these bot scopes: commands/m,
      /^failed slack app token: .*token_revoked/m,
      /^failed allow: It is empty/m,
      /^failed workspace shop: .*has no commit/m,
      /^warning workspaces: Workspace top contains/m,
    ])
      context.expect(said).toMatch(line);
  });

  test("checks Discord's token, intent, servers and permissions, even if the config is broken", async ({
    expect,
    onTestFinished,
  }) => {
    const chat = await startFakeDiscord();
    onTestFinished(() => chat.close());
    const { env } = new Machine({ env: chat.env, config: 'alow: [U1]' });
    chat.deny('webhooks');
    expect(await lines(env)).toMatch(
      /^failed config: .*:1: alow[^]*^ok discord intent[^]*^warning discord server: In Shop the bot lacks Manage Webhooks,/m,
    );
    chat.removeIntent();
    chat.listServer(false);
    expect(await lines(env)).toMatch(/^failed discord intent: .*\nfailed discord server: .*oauth2\/authorize/m);
    chat.revoke();
    expect(await lines(env)).toContain('failed discord: Discord rejected DISCORD_TOKEN.');
    expect([chat.violations, chat.connections()]).toEqual([[], 0]);
  });

  test('names a plugin that does not load, beside an agent of its type', async ({ expect }) => {
    const machine = new Machine({ config: 'plugins: [a.mjs]\nagents: { mine: { type: odd, access: full } }' });
    machine.write('a.mjs', 'throw new Error("no licence");');
    expect(await lines(machine.env)).toMatch(/agent mine: [^]*^failed plugin: .*no licence/m);
  });

  test('with no config lists the CLIs that would take a seat', async ({ expect }) => {
    const clis = installFakeClis(tempFolder());
    clis.uninstall('codex', 'gemini');
    const machine = new Machine({ path: [clis.path] });
    writeFileSync(machine.home, '');
    expect(await lines(machine.env)).toMatch(/^failed home: .* is a file, not a folder/m);
    expect(await lines({ ...machine.env, ROOMFUL_HOME: tempFolder() })).toMatch(
      /^ok agent claude: .*\noff agent codex: not installed/m,
    );
  });
});
