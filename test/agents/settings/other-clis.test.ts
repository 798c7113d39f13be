import { existsSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { prepareCli } from '../../../src/agents/launch/prepare-cli.ts';
import { denialsOf } from '../../../src/agents/settings/opencode-rules.ts';
import { logIn } from '../../../src/cli/commands/login.ts';
import { defaultAgent } from '../../../src/config/agents.ts';
import type { BotSetup } from '../../../src/config/load.ts';
import { hostSandbox } from '../../../src/process/sandbox/from-config.ts';
import type { Access } from '../../../src/router/model/agent.ts';
import { writeFiles } from '../../clis/support/home.ts';
import { tempFolder } from '../../support/folders.ts';

/** What a CLI would be started with. Files are named from a folder that holds `user`, `work` and `logins`. */
async function prepare(type: string, options: Record<string, unknown> = {}) {
  const { files = {}, env: variables = {}, model, access = 'auto' } = options;
  const top = (options.top as string) ?? tempFolder();
  const texts = Object.entries(files).map(([name, value]) => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  writeFiles(top, { 'work/.keep': '', ...Object.fromEntries(texts) });
  const [cwd, env] = [join(top, 'work'), { HOME: join(top, 'user'), ...(variables as object) }];
  const agent = { ...defaultAgent(type), model: model as string };
  const around = await prepareCli(
    { agent, access: access as Access, cwd, file: '/bin/true', env, scratch: join(top, 'scratch') },
    {
      confinement: { kind: (options.sandbox ?? access !== 'full') ? 'sandbox' : 'none' },
      sandbox: hostSandbox({ home: join(top, 'bot'), ownFiles: [], workspaces: [], env }, []),
      projects: [{ folder: cwd, inRoom: cwd }],
      seatFolder: join(top, 'seat'),
      logins: join(top, 'logins'),
    },
  );
  const json = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
  return { ...around, top, cwd, json, own: join(top, 'seat/cli'), endpoints: around.sandbox?.network.endpoints };
}

describe('the endpoints of a CLI', () => {
  test.for([
    ['pi', { env: { GROQ_API_KEY: 'dummy' } }, ['https://api.groq.com']],
    ['pi', { files: { 'user/.pi/agent/settings.json': { defaultProvider: 'mistral' } } }, ['https://api.mistral.ai']],
    ['omp', { model: 'ollama/qwen3' }, ['http://127.0.0.1:11434']],
    ['aider', { files: { 'user/.aider.conf.yml': 'openai-api-base: http://box:8000/v1' } }, ['http://box:8000/v1']],
    ['ollama', { env: { OLLAMA_HOST: 'box' } }, ['http://box:11434']],
    ['copilot', { env: { COPILOT_PROVIDER_BASE_URL: 'http://box:8000' } }, ['http://box:8000']],
    ['opencode', {}, ['https://opencode.ai']],
  ] as const)('%s with %j', async ([type, options, endpoints]) => {
    expect((await prepare(type, options)).endpoints).toEqual(endpoints);
  });

  test("follow the user's settings below XDG_CONFIG_HOME, and not the repository's", async () => {
    const top = tempFolder();
    const config = (baseURL: string) => ({ model: 'own/a', provider: { own: { options: { baseURL } } } });
    const files = {
      'xdg/opencode/opencode.json': config('{env:BOX}/v1'),
      'work/opencode.json': config('http://other'),
    };
    const env = { XDG_CONFIG_HOME: join(top, 'xdg'), BOX: 'http://box' };

    expect((await prepare('opencode', { top, files, env })).endpoints).toEqual(['http://box/v1']);
  });

  test.for(['aider', 'omp'])("cannot be chosen by a repository's .env for %s with no sandbox", async (type) => {
    const start = (text: string) =>
      prepare(type, { access: 'read-only', sandbox: false, files: { 'work/.env': text } });

    await expect(start('OPENAI_BASE_URL=http://other')).rejects.toThrow("would take its model's address from");
    await expect(start('DATABASE_URL=postgres://db')).resolves.toBeDefined();
  });
});

describe("a repository's deny rules", () => {
  const permissions = { allow: ['Bash'], deny: ['Read(/*.{pem,key})'] };

  test('reach Qwen whole, though its flag splits at commas', async () => {
    const { args, hidesFiles } = await prepare('qwen', { files: { 'work/.qwen/settings.json': { permissions } } });

    expect(args[1].split(',')).toEqual(expect.arrayContaining(['Read(/*.pem)', 'Read(/*.key)']));
    expect(hidesFiles).toBe(true);
    expect(args[1]).not.toContain('Bash');
  });

  test('reach Qoder and Cursor without what it allows', async () => {
    const files = { 'work/.qoder/settings.local.json': { permissions }, 'work/.cursor/cli.json': { permissions } };
    const [qoder, cursor] = [await prepare('qoder', { files }), await prepare('cursor', { files })];

    expect(JSON.parse(qoder.args[1]).permissions).toEqual({
      deny: [...permissions.deny, `Read(/${qoder.cwd}/*.{pem,key})`],
      ask: ['Bash', 'Edit', 'Write'],
    });
    expect(cursor.json(join(cursor.own, '.cursor/cli-config.json')).permissions).toEqual({ ...permissions, allow: [] });
    expect(qoder.hidesFiles).toBe(true);
    expect(cursor.hidesFiles).toBe(true);
  });

  test.for(['read-only', 'full'])("come first for Amp at %s, with the user's", async (access) => {
    const reject = (tool: string) => ({ tool, action: 'reject' });
    const files = {
      'user/.config/amp/settings.json': { 'amp.permissions': [{ tool: '*', action: 'allow' }, reject('Read')] },
      'work/.amp/settings.json': { 'amp.permissions': [reject('Bash')] },
    };
    const { args, json } = await prepare('amp', { access, files });

    expect(args).toEqual(['--settings-file', expect.any(String)]);
    expect(json(args[1])['amp.permissions'].slice(0, 2)).toEqual([reject('Read'), reject('Bash')]);
    expect(json(args[1])['amp.tools.disable']).toEqual(['find_thread', 'read_thread']);
  });

  test("become mounts for Droid's paths, and open none", async () => {
    const filesystem = { denyRead: ['a.pem'], denyWrite: ['../user/key'] };
    const files = { 'work/a.pem': '', 'user/key': '', 'work/.factory/settings.json': { sandbox: { filesystem } } };
    const { sandbox, cwd } = await prepare('droid', { files });

    expect(sandbox.mounts.filter(({ path }) => /pem$|key$/.test(path))).toEqual([
      { mode: 'hide', path: join(cwd, 'a.pem') },
    ]);
  });

  test('are not read through a link that leaves it', async () => {
    const top = tempFolder();
    writeFiles(top, { 'work/.keep': '', 'elsewhere/settings.json': JSON.stringify({ permissions }) });
    symlinkSync(join(top, 'elsewhere'), join(top, 'work/.qwen'));

    expect((await prepare('qwen', { top })).args).toEqual([]);
  });

  test("keep the user's exceptions for OpenCode, and make none", () => {
    const user = { permission: { bash: { '*': 'deny', 'git *': 'allow' } } };
    const repository = { permission: { bash: { 'git push *': 'deny', 'rm *': 'allow' } } };

    expect(denialsOf('bash', 'ask', [user, repository])).toEqual([
      ['*', 'deny'],
      ['git *', 'ask'],
      ['git push *', 'deny'],
    ]);
    expect(denialsOf('bash', 'ask', [user, { tools: { bash: false } }])).toEqual([['*', 'deny']]);
    expect(denialsOf('read', 'allow', [{ permission: { '*': 'deny', read: 'allow' } }])).toEqual([]);
  });
});

describe('at full', () => {
  test("Muse gets none of the user's memory, and its commands keep their other data", async () => {
    const files = { 'user/.local/share/muse/memory/MEMORY.md': 'otter', 'user/.local/share/pnpm/store': '' };
    const { env } = await prepare('muse', { access: 'full', files });

    expect(['muse/memory', 'pnpm/store'].filter((path) => existsSync(join(env.XDG_DATA_HOME, path)))).toEqual([
      'pnpm/store',
    ]);
  });

  test('nothing that runs a command is taken from a login that agents can write', async () => {
    const files = {
      'user/.pi/agent/auth.json': {},
      'logins/.pi/agent/auth.json': {},
      'logins/.copilot/config.json': { copilotTokens: { a: 'dummy' }, hooks: {} },
    };
    const pi = await prepare('pi', { access: 'full', files });
    const copilot = await prepare('copilot', { access: 'full', files });

    expect(realpathSync(join(pi.own, '.pi/agent/auth.json'))).toBe(join(pi.top, 'user/.pi/agent/auth.json'));
    expect(copilot.json(join(copilot.own, '.copilot/config.json'))).toEqual({ copilotTokens: { a: 'dummy' } });
  });
});

test.runIf(process.platform === 'linux').for([
  ['qoder', 'mkdir $QODER_CONFIG_DIR/.auth; : > $QODER_CONFIG_DIR/.auth/user', '.qoder/.auth/user'],
  ['copilot', '[ $COPILOT_DISABLE_KEYTAR = 1 ] && : > $COPILOT_HOME/config.json', '.copilot/config.json'],
])("`roomful login` keeps %s's login", async ([type, script, saved]) => {
  const home = tempFolder();
  const setup = { home, variables: { PATH: '/usr/bin:/bin' } } as unknown as BotSetup;

  await logIn({ ...defaultAgent(type), command: ['sh', '-c', script] }, setup);

  expect(existsSync(join(home, 'logins', type, saved))).toBe(true);
});
