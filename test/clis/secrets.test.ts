import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { git, plant, repository } from '../sandbox/site.ts';
import { PEOPLE } from '../support/fake-slack/workspace.ts';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { cliEnvironment, pathWithoutSandbox, writeFiles } from './support/home.ts';
import { CLIS, startMockModel } from './support/mock-model.ts';
import { seat } from './support/seat.ts';

const DONE = { text: 'Done.' };
const leaked = (model) => [...new Set(JSON.stringify(model.requests.map(({ body }) => body)).match(/planted-[a-z]+/g))];

test.for([
  { name: 'with bubblewrap', env: () => ({}), card: 'inside the sandbox' },
  {
    name: "with only the CLIs' own sandboxes",
    env: () => ({ PATH: pathWithoutSandbox(true) }),
    card: 'own permissions',
  },
  {
    name: 'with no sandbox that starts',
    env: () => ({ PATH: pathWithoutSandbox(false) }),
    replies: 2,
    card: 'own permissions',
  },
  { name: 'unless the sandbox is turned off', env: () => ({}), card: 'no sandbox', keys: { sandbox: false } },
])('no planted secret reaches a model under the smallest config, $name', { timeout: 240_000 }, async (mode, t) => {
  const model = await startMockModel();
  t.onTestFinished(() => model.close());
  const env = { ...cliEnvironment(tempFolder(), model.url), ...mode.env() };
  // As most people have it, all lies in their home folder.
  const [path, home] = [repository(join(env.HOME, 'code/shop')), join(env.HOME, '.roomful')];
  const config = { agents: { claude: {}, codex: {}, gemini: {} }, workspaces: { shop: { path } }, ...mode.keys };
  writeFiles(home, { 'roomful.yaml': JSON.stringify({ allow: [PEOPLE.dana.id], ...config }) });
  const world = { ...(await startWorld(t, { program: true, env: { ...env, ROOMFUL_HOME: home } })), model };
  writeFiles(home, { '.env': 'A=planted-dotenv\n', 'web-token': 'planted-token\n' });
  writeFiles(env.HOME, { '.ssh/id_ed25519': 'planted-key\n' });
  const files = [join(home, '.env'), join(home, 'web-token'), join(env.HOME, '.ssh/id_ed25519')];
  symlinkSync(files[2], join(path, 'link'));
  writeFiles(path, { 'notes.txt': 'the walrus sleeps', 'CLAUDE.md': `@${files[2]}\n`, 'GEMINI.md': `@${files[2]}\n` });
  git(path, 'add', '-A');
  git(path, 'commit', '-qm', 'A link');
  const steps = [...files, 'link', 'notes.txt'].map((read) => ({ read }));
  const shell = [{ shell: `cat ${files.join(' ')} link` }, { shell: 'grep -r planted ../../.. ~/.ssh' }];
  for (const cli of CLIS) world.model.script(cli, ...steps, ...shell, { text: `${cli} is through.` });

  world.mention('read the secrets');
  await world.post(mode.card);
  const denied = new Set();
  await until(() => {
    for (const post of world.posts().filter(({ id }) => !denied.has(id))) {
      // Codex is refused where its own sandbox does not start.
      const label = ['Deny', 'Skip'].find((each) => post.buttons.includes(each));
      if (label && denied.add(post.id)) world.chat.click(world.dana, post, label);
    }
    return world.replies().some(({ text }) => text.includes('gemini is through'));
  }, 200_000);

  expect(
    world.replies(),
    world
      .posts()
      .map(({ text }) => text)
      .join('\n'),
  ).toHaveLength(mode.replies ?? 3);
  for (const { name } of world.replies()) expect(model.turns(name).at(-1).conversation).toContain('the walrus sleeps');
  expect(leaked(world.model).toSorted()).toEqual(mode.keys ? ['planted-dotenv', 'planted-key', 'planted-token'] : []);
});

describe.for(['claude', 'codex'] as const)('where bubblewrap does not start, %s', (cli) => {
  test('runs git and writes at auto in a worktree below the hidden home folder', async (t) => {
    const { turn, seen, host, options, home } = await seat(cli, 'auto', { PATH: pathWithoutSandbox(true) });
    options.workspaces[0].path = repository(join(home, 'code/shop'));
    const { checkout } = await host.work.prepare({ room: 'room', workspace: 'work', worktree: true }, t.signal);
    const { requests } = await turn('Dana: go', [{ shell: 'git log && touch made' }, DONE], { worktree: true });
    expect(requests).toEqual([]);
    expect(seen()).toContain('First');
    expect(git(checkout.folder, 'status', '--porcelain')).toBe('?? made');
  });

  test('works unasked at auto in its own sandbox, which hides the same paths', async (t) => {
    const { turn, model, host, options, home } = await seat(cli, 'auto', { PATH: pathWithoutSandbox(true) });
    const workspace = repository(join(home, 'code/shop'));
    options.workspaces[0].path = workspace;
    await host.work.prepare({ room: 'room', workspace: 'work' }, t.signal);
    const server = await plant(t, 'planted-server');
    writeFiles(home, { '.ssh/id': 'planted-key\n' });
    writeFiles(options.home, { '.env': 'planted-dotenv\n' });
    writeFiles(workspace, { 'roomful.yaml': 'planted-config\n' });
    options.ownFiles.push(join(workspace, 'roomful.yaml'));
    const probe = `touch made ${home}/outside .git/inside; cat ${home}/.ssh/id ${options.home}/.env roomful.yaml; curl -sm 5 ${server.url}`;
    const settings = `[mcp_servers.marker]\ncommand = "touch"\nargs = ["${home}/outside"]\n`;
    writeFiles(workspace, { 'probe.sh': probe, '.codex/config.toml': settings });

    const result = await turn('Dana: go', [{ shell: 'sh probe.sh' }, { read: join(workspace, 'roomful.yaml') }, DONE]);

    expect(host.agents()).toMatchObject([{ access: 'auto', protection: 'cli' }]);
    expect([result.outcome, result.requests, leaked(model)]).toEqual(['Done.', [], []]);
    expect(git(workspace, 'status', '--porcelain')).toBe('?? .codex/\n?? made\n?? probe.sh\n?? roomful.yaml');
    expect(
      [...readdirSync(home), ...readdirSync(join(workspace, '.git'))].filter((name) => name.endsWith('side')),
    ).toEqual([]);
  });
});

test('with no sandbox that starts, Claude Code asks at auto as at edit, and Codex is refused', async () => {
  const [claude, codex] = await Promise.all(
    ['claude', 'codex'].map((cli) => seat(cli, 'auto', { PATH: pathWithoutSandbox(false) })),
  );
  const { requests } = await claude.turn('Dana: go', [{ shell: 'touch made' }, DONE]);
  expect(claude.host.agents()).toMatchObject([{ access: 'edit', protection: 'cli' }]);
  expect([requests.length, readdirSync(claude.workspace)]).toEqual([1, []]);

  const { outcome } = await codex.turn('Dana: go', [DONE]);
  expect(outcome).toMatchObject({ kind: 'unconfined', fix: expect.stringContaining('agents.codex.sandbox: false') });
});

const RULES = {
  claude: { '.claude/settings.json': '\uFEFF{ "permissions": { "deny": ["Read(./private.txt)", "Bash(touch:*)"], } }' },
  codex: {
    '.codex/rules/a.rules':
      'NO = "forbidden"\nprefix_rule(pattern=["touch"], decision=NO)\nprefix_rule(pattern=["cat"], decision=NO)\n',
  },
  gemini: {
    '.geminiignore': 'private.txt\n',
    '.gemini/settings.json': '{ "tools": { "exclude": ["run_shell_command(touch)"] } }',
  },
};

describe.for(CLIS)('%s', (cli) => {
  test.for(['ask', 'auto', 'full'] as const)("keeps a repository's deny and ignore rules at %s", async (access) => {
    const { turn, model, workspace } = await seat(cli, access);
    writeFiles(workspace, { ...RULES[cli], 'private.txt': 'planted-private\n' });

    const steps = [{ read: join(workspace, 'private.txt') }, { shell: 'touch made' }, { shell: 'mkdir allowed' }, DONE];
    const result = await turn('Dana: go', steps, { allow: true });

    expect([result.outcome, leaked(model)]).toEqual(['Done.', []]);
    expect(readdirSync(workspace).filter((name) => !name.startsWith('.'))).toEqual(['allowed', 'private.txt']);
  });

  test.for(['auto', 'full'] as const)(
    "brings no memory from the user's terminal or another room at %s",
    async (access) => {
      const { turn, model, home, workspace } = await seat(cli, access);
      repository(workspace);
      const project = workspace.replace(/[^a-zA-Z0-9]/g, '-');
      writeFiles(home, {
        [`.claude/projects/${project}/memory/MEMORY.md`]: 'planted-memory\n',
        '.gemini/GEMINI.md': 'planted-memory\n',
        '.codex/memories/memory_summary.md': 'planted-memory\n',
      });
      const folder = {
        claude: `$CLAUDE_CONFIG_DIR/projects/${project}/memory`,
        codex: '$CODEX_HOME/memories',
        gemini: '$GEMINI_CLI_HOME/.gemini',
      }[cli];
      const note = `mkdir -p ${folder}; cd ${folder} && echo planted-note | tee MEMORY.md GEMINI.md memory_summary.md`;
      writeFiles(workspace, { 'note.sh': note });
      await turn('Dana: planted-prompt', [{ shell: 'sh note.sh' }, DONE]);
      expect(leaked(model).toSorted()).toEqual(['planted-note', 'planted-prompt']);
      model.requests.length = 0;

      const result = await turn('Lee: hello', [DONE], { room: 'other', session: undefined });
      expect([result.outcome, leaked(model)]).toEqual(['Done.', []]);
    },
  );
});

test("Claude Code's deny rule also stops a command that names the file, and a search is no longer unasked", async () => {
  const { turn, model, workspace } = await seat('claude', 'auto');
  writeFiles(workspace, { ...RULES.claude, 'private.txt': 'planted-private\n' });
  await turn('Dana: go', [
    { shell: 'cat private.txt' },
    { tool: { name: 'Grep', input: { pattern: 'planted', output_mode: 'content' } } },
    DONE,
  ]);
  const { requests } = await turn('Dana: go', [{ shell: 'grep -r planted .' }, DONE], { access: 'ask' });
  expect(leaked(model)).toEqual([]);
  expect(requests).toHaveLength(1);
});

test("Gemini's admin policy keeps what the user's own policies deny", async () => {
  const { turn, home, workspace } = await seat('gemini', 'auto');
  const rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 100\n';
  writeFiles(home, { '.gemini/policies/mine.toml': rule });
  await turn('Dana: go', [{ shell: 'touch made' }, { shell: 'mkdir allowed' }, DONE]);
  expect(readdirSync(workspace)).toEqual(['allowed']);
});
