import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { probeAgent } from '../../src/agents/probe.ts';
import { plant, repository } from '../sandbox/site.ts';
import { Machine } from '../support/program.ts';
import { pathWithoutSandbox, writeFiles } from './support/home.ts';
import { BIN } from './support/install.js';
import { CLIS } from './support/mock-model.ts';
import { seat } from './support/seat.ts';

const DONE = { text: 'Done.' };

describe.for(CLIS)('%s', (cli) => {
  test('at ask, reads and runs allow_commands unasked, and asks for the rest', async (t) => {
    const { turn, seen, host, options, workspace } = await seat(cli, 'ask');
    repository(workspace, { 'AGENTS.md': 'the walrus rule', 'CLAUDE.md': 'the walrus rule' });
    options.workspaces[0].allowCommands = ['mkdir *'];
    await host.work.prepare({ room: 'room', workspace: 'work' }, t.signal);
    const unasked = ['git log --oneline | head -3', 'cat a.txt && ls', 'mkdir made'];
    const asked = ['git status; rm a.txt', 'mkdir other && rm a.txt', 'cat a.txt > b.txt'];

    const { requests } = await turn('Dana: go', [...[...unasked, ...asked].map((shell) => ({ shell })), DONE]);

    expect(requests.map(({ detail }) => detail)).toEqual(asked.map((command) => expect.stringContaining(command)));
    expect(seen()).toContain('First');
    expect(seen().includes('the walrus rule')).toBe(cli !== 'gemini');
    expect(readdirSync(workspace).toSorted()).toEqual(['.git', 'AGENTS.md', 'CLAUDE.md', 'a.txt', 'made']);
  });

  test('at auto, is asked only about a new host, and has a hidden path explained', async (t) => {
    const proxy = await plant(t, 'from-outside');
    const { turn, seen, home } = await seat(cli, 'auto', { http_proxy: proxy.url });
    writeFiles(home, { 'notes.txt': '' });
    const steps = [{ shell: 'curl -s http://new.test' }, { shell: 'cat ~/notes.txt' }, DONE];

    const { requests, blocked } = await turn('Dana: go', steps, { allow: true });

    expect(requests).toEqual([{ kind: 'host', action: 'reach new.test', detail: 'new.test' }]);
    expect(seen()).toContain('from-outside');
    expect(blocked).toEqual(['The sandbox hides `~/notes.txt`. Adding it to `sandbox.read` shows it.']);
  });

  test("with only a key, reaches its vendor's endpoint and asks for no other host", async (t) => {
    const proxy = await plant(t, '');
    const unset = [
      'ANTHROPIC_BASE_URL',
      'GOOGLE_GEMINI_BASE_URL',
      'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC',
      'DISABLE_AUTOUPDATER',
    ];
    const variables = { HTTPS_PROXY: proxy.url, ...Object.fromEntries(unset.map((name) => [name, undefined])) };
    const { start, home } = await seat(cli, 'auto', variables);
    writeFiles(home, { '.codex/config.toml': '', '.gemini/settings.json': '{}' });
    const vendor = {
      claude: 'api.anthropic.com',
      codex: 'api.openai.com',
      gemini: 'generativelanguage.googleapis.com',
    }[cli];

    const { all } = await start('Dana: go', []);

    await expect
      .poll(() => proxy.asked.filter((line) => line === `CONNECT ${vendor}:443`).length, { timeout: 60_000 })
      .toBeGreaterThan(1);
    expect(all('permission')).toEqual([]);
  });
});

test('Codex takes its key from a variable, and saves it nowhere', async () => {
  const { turn, model, options, home } = await seat('codex', 'auto');
  writeFiles(home, {
    '.codex/config.toml': `model = "mock-model"\nopenai_base_url = "${model.url}/v1"\nfeatures.enable_request_compression = false\n`,
  });
  expect((await turn('Dana: go', [DONE])).outcome).toBe('Done.');
  expect(model.turns('codex')[0].authorization).toBe('Bearer dummy-openai-key');
  const files = [options.home, home].flatMap((folder) => readdirSync(folder, { recursive: true }));
  expect(files.filter((name) => name.endsWith('auth.json'))).toEqual([]);
});

test("`roomful login` gives Codex a login that the sandbox uses, where the user's own is hidden", async () => {
  const machine = new Machine({ path: [BIN, '/usr/bin'], config: 'agents: { writer: { type: codex } }' });
  writeFiles(machine.env.HOME, { '.codex/auth.json': '{"OPENAI_API_KEY":"dummy-own-key"}' });
  const agent = async () =>
    JSON.parse((await machine.run(['doctor', '--json'])).stdout).checks.find(({ type }) => type);
  expect(await agent()).toMatchObject({ login: 'logged-out', fix: expect.stringContaining('`roomful login writer`') });

  expect((await machine.run(['login', 'writer', '--', '--with-api-key'], 'dummy-bot-key\n')).code).toBe(0);

  expect(await agent()).toMatchObject({ login: 'logged-in', protection: 'sandbox' });
  expect(readFileSync(join(machine.home, 'logins/codex/.codex/auth.json'), 'utf8')).toContain('dummy-bot-key');
  expect(readFileSync(join(machine.env.HOME, '.codex/auth.json'), 'utf8')).toContain('dummy-own-key');
});

test("Claude Code uses the bot's subscription in the sandbox, and the user's own only outside it", async () => {
  const credentials = (accessToken) =>
    JSON.stringify({
      claudeAiOauth: { accessToken, refreshToken: 'dummy', expiresAt: 4e12, scopes: ['user:inference'] },
    });
  const { turn, seen, host, model, agent, options, home } = await seat('claude', 'auto', {
    ANTHROPIC_API_KEY: undefined,
  });
  writeFiles(home, { '.claude/.credentials.json': credentials('dummy-own-token') });
  const elsewhere = { ...options, env: { ...options.env, PATH: pathWithoutSandbox(false) } };
  expect(await probeAgent(agent, options)).toMatchObject({ kind: 'logged-out' });
  expect(await probeAgent({ ...agent, access: 'full' }, options)).toBeUndefined();
  expect(await probeAgent(agent, elsewhere)).toBeUndefined();

  writeFiles(options.home, { 'logins/claude/.claude/.credentials.json': credentials('dummy-bot-token') });
  writeFiles(home, { '.claude.json': '{"primaryApiKey":"dummy-own-key"}' });
  const link = `ln -s ${home}/.claude.json $CLAUDE_SECURESTORAGE_CONFIG_DIR/.claude.json`;
  expect((await turn('Dana: go', [{ shell: `touch ~/.claude/x; ${link}` }, DONE])).outcome).toBe('Done.');
  await host.release('room');
  await turn('Dana: go', [{ shell: 'cat $CLAUDE_CONFIG_DIR/.claude.json' }, DONE]);
  expect(seen()).not.toContain('dummy-own-key');
  expect(model.turns('claude')[0].authorization).toBe('Bearer dummy-bot-token');
  expect(existsSync(join(home, '.claude/x'))).toBe(false);
});

test("Claude Code's own settings still choose its endpoint and its key in the sandbox", async () => {
  const { turn, model, home } = await seat('claude', 'auto', {
    ANTHROPIC_BASE_URL: undefined,
    ANTHROPIC_API_KEY: undefined,
  });
  const settings = { env: { ANTHROPIC_BASE_URL: model.url }, apiKeyHelper: 'sh ~/.claude/key.sh' };
  writeFiles(home, { '.claude/settings.json': JSON.stringify(settings), '.claude/key.sh': 'echo dummy-helper-key' });
  expect((await turn('Dana: go', [DONE])).outcome).toBe('Done.');
});
