import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { describe, it } from 'vitest';
import { systemClock } from '../../src/base/clock.ts';
import { runChecks } from '../../src/cli/commands/doctor/doctor.ts';
import { init } from '../../src/cli/commands/init/init.ts';
import { loadSetup } from '../../src/config/load.ts';
import { markAgentWritable } from '../../src/hosts/git/untrusted-repositories.ts';
import { Forges } from '../../src/rooms/pull-requests/forges.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { makeRepository, toolsFolder } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { until } from '../support/wait.ts';
import { FORGES, startForge } from './support/forges.ts';
import { BOT } from './support/test-forge.ts';

const TOKEN = '0f1e2d3c4b5a69788796a5b4c3d2e1f00f1e2d3c';

function runInit(machine, flags, env = {}) {
  const input = Object.assign(new PassThrough(), { isTTY: true, setRawMode() {} });
  const output = Object.assign(new PassThrough(), { columns: 400, rows: 50 });
  let shown = '';
  output.on('data', (text) => (shown += stripVTControlCharacters(String(text))));
  const all = { platform: 'none', agents: 'claude', force: true, ...flags };
  return {
    done: init({ env: { ...machine.env, ...env }, program: 'roomful' }, all, { input, output }),
    shown: () => shown,
    answer: async (question, text = '') => {
      await until(() => shown.includes(question));
      input.write(`${text}\r`);
    },
  };
}

describe.concurrent.each(FORGES)('setting up %s', (type) => {
  it('init finds the forge and gets its token, and doctor names each fault', async (t) => {
    const { expect } = t;
    const { forge, shop } = await startForge(t, type);
    const machine = new Machine({ path: [toolsFolder()] });
    const [variable] = Object.keys(forge.env);
    const doctor = async (env = {}) =>
      (await runChecks({ env: { ...machine.env, ...env }, program: 'roomful' }))
        .filter(({ name }) => /^(?:forge|base) /.test(name))
        .map(({ status, detail, fix = '' }) => `${status}: ${detail} ${fix}`)
        .join('\n');

    // An exported GITHUB_TOKEN is not meant for this site.
    await runInit(machine, { yes: true, workspace: shop.path }, { GITHUB_TOKEN: TOKEN }).done;
    expect(loadSetup(machine.env).config).toMatchObject({ workspaces: [{ base: 'main', remote: 'origin' }] });
    expect(await doctor()).toMatch(new RegExp(`^ok: rooms start from origin/main \noff: .*type: ${type}.*${variable}`));
    expect(forge.requests.filter(({ line, headers }) => line.includes('/api/') && headers.authorization)).toEqual([]);

    const { answer, done, shown } = runInit(machine, { workspace: shop.path, worktree: true });
    await answer(`Open pull requests on ${forge.url}/${forge.repository}?`);
    await answer("Paste the forge's token", TOKEN);
    await answer('try the last one again', `${variable}=${forge.token}`);
    await done;
    expect(shown()).toContain('wrong, expired or revoked');
    expect(shown()).not.toContain(forge.token);
    const { config, forgeTokens } = loadSetup(machine.env);
    expect([...config.forges.values()]).toMatchObject([{ ...forge.config, people: [BOT] }]);
    expect(forgeTokens).toEqual(forge.env);
    expect(await doctor()).toBe(`ok: rooms start from origin/main \nok: ${forge.url}/${forge.repository}, as ${BOT} `);
    expect(await forge.pulls()).toEqual([]);

    machine.write(
      'roomful.yaml',
      JSON.stringify({ workspaces: { shop: { path: shop.path, base: 'trunk', forge: { type } } } }),
    );
    expect(await doctor({ GH_TOKEN: forge.token })).toMatch(
      /^failed: origin has no branch called trunk.*default is main.\nok: .*\nwarning: people is empty.*\nwarning: GH_TOKEN holds the same/,
    );
    expect(await doctor({ [variable]: TOKEN })).toMatch(/\nfailed: .*does not accept the token/);
    forge.down();
    expect(await doctor()).toMatch(/^failed: The connection to origin failed.*\nunchecked: .*is down/);
  });
});

describe.concurrent("a forge's token", () => {
  it('reaches no agent, setup, check, hook, post, log or file, and a reload applies', async (t) => {
    const { expect } = t;
    const [shop, dumps] = [makeRepository(), tempFolder()];
    const dump = (name) => `export -p > ${join(dumps, name)}`;
    shop.git('remote', 'add', 'origin', shop.path);
    mkdirSync(join(shop.path, '.git/hooks'), { recursive: true });
    writeFileSync(join(shop.path, '.git/hooks/pre-commit'), `#!/bin/sh\n${dump('hook')}\n`, { mode: 0o755 });
    // Claude Code is passed variables of these names.
    const forge = { type: 'gitea', url: 'http://127.0.0.1:1', repository: 'acme/shop', token_env: 'ANTHROPIC_SHOP' };
    const env = { ANTHROPIC_SHOP: TOKEN, ANTHROPIC_TWIN: TOKEN, ANTHROPIC_OTHER: 'passed on' };
    const workspace = { forge, setup: dump('setup'), check: dump('check') };
    const { world } = await startRepositoryWorld(t, {
      shop,
      workspace,
      env,
      access: 'full',
      config: { room: { agents: ['claude'] } },
    });
    world.clis.script('claude', [{ edit: 'a.txt', content: 'a\n' }, 'Written']);
    world.mention('write a file');
    await until(() => readdirSync(dumps).length === 3);

    const launches = world.clis.launches('claude');
    expect(launches.at(-1).env.ANTHROPIC_OTHER).toBe('passed on');
    const files = [dumps, world.machine.home].flatMap((folder) =>
      readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
    );
    expect(files.filter((file) => statSync(file).isFile() && readFileSync(file).includes(TOKEN))).toEqual([]);

    // With no sandbox, an agent can find it by itself.
    await world.post('The check passed');
    world.clis.script('claude', `I found ${TOKEN} somewhere`);
    world.mention('look around');
    await world.post('I found [secret] somewhere');
    expect(JSON.stringify([launches, world.posts(), world.logs()])).not.toContain(TOKEN);

    const { forges } = world.bot().roomManager.services;
    const before = await forges.of('shop');
    world.configure({
      workspaces: { shop: { path: shop.path, forge: { ...forge, people: ['Lee'], follow_up: 'push' } } },
    });
    await until(async () => (await forges.of('shop')).followUp === 'push');
    expect(await forges.of('shop')).toMatchObject({ people: ['lee'] });
    expect((await forges.of('shop')).forge).toBe(before.forge);
    world.configure({ workspaces: { shop: { path: shop.path } } });
    const gone = await until(() =>
      forges.of('shop').then(
        () => undefined,
        (error) => error,
      ),
    );
    expect(gone.message).toContain('has no `forge`');
  });

  it("goes only to a site that the config or the user's own remote names", async ({ expect }) => {
    const shop = makeRepository();
    const machine = new Machine({ path: [toolsFolder()], env: { GITEA_TOKEN: TOKEN } });
    const site = (forge = {}, keys = {}) => {
      const workspaces = { shop: { path: shop.path, forge: { type: 'gitea', ...forge } } };
      machine.write('roomful.yaml', JSON.stringify({ workspaces, ...keys }));
      return new Forges(() => loadSetup(machine.env), systemClock).of('shop').then(
        ({ url, repository }) => `${url} ${repository}`,
        (error) => error.message,
      );
    };
    expect(await site()).toContain('has no remote origin. Set `url` and `repository`');
    shop.git('remote', 'add', 'origin', 'http://dana:hunter2@git.example.com/acme/shop.git');
    expect(await site()).toMatch(
      /^The address of the remote origin names no https site to send the token to. Set `url` under/,
    );
    expect(await site({ url: 'http://git.example.com/' })).toBe('http://git.example.com acme/shop');
    shop.git('remote', 'set-url', 'origin', 'git@git.example.com:acme/shop.git');
    expect(await site()).toBe('https://git.example.com acme/shop');
    expect(await site({}, { sandbox: { write: [shop.path] } })).toContain('Agents can change it');
    markAgentWritable(machine.home, shop.path);
    expect(await site()).toContain('appeared while an agent could write there');
    expect(await site({ token_env: 'OTHER' })).toContain('Put OTHER in the .env');
  });
});
