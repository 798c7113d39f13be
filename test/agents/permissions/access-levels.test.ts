import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diffOf } from '../../../src/agents/permissions/edit-diff.ts';
import { editRequest } from '../../../src/agents/permissions/requests.ts';
import { bench, KEPT_ALIVE } from '../../hosts/test-host.ts';
import { installFakeClis } from '../../support/fake-clis.ts';
import { tempFolder } from '../../support/folders.ts';

const ACTS = [{ command: 'touch ran', creates: 'ran' }, { edit: 'a.txt', content: 'one\ntwo\n' }, 'Done.'];
const COMMAND = { kind: 'command', action: 'run a command', detail: 'touch ran' };

describe.concurrent.for(KEPT_ALIVE)('%s', (type) => {
  const at = (context, access) => bench(context, type, { agent: { access } });

  test('read-only changes nothing and asks nobody, even if the request is wider', async (context) => {
    const { turn, workspace } = await at(context, 'read-only');
    expect(await turn(ACTS, { access: 'full', allow: true })).toMatchObject({ text: 'Done.', requests: [] });
    expect(readdirSync(workspace)).toEqual([]);
  });

  test('ask shows the whole command or change, and does it only if allowed', async (context) => {
    const { turn, workspace } = await at(context, 'ask');
    const { requests, text, session } = await turn(ACTS, { allow: false });
    const edit = { kind: 'edit', action: 'edit a.txt', detail: expect.stringContaining('+one\n+two'), inside: true };
    expect([text, requests]).toEqual([
      'Done.',
      [{ ...COMMAND, ...(type === 'claude' && { reason: 'Run a command' }) }, edit],
    ]);
    expect(readdirSync(workspace)).toEqual([]);

    await turn(ACTS, { allow: true, session });
    expect(readdirSync(workspace)).toEqual(['a.txt', 'ran']);
  });

  test('edit writes inside the workspace unasked, and asks for the rest', async (context) => {
    const { turn, workspace, folder } = await at(context, 'edit');
    const outside = join(folder, 'outside.txt');
    const { requests } = await turn([{ edit: outside, content: 'x' }, ...ACTS], { allow: false });
    expect(requests).toMatchObject([{ action: `edit ${outside}`, inside: false }, COMMAND]);
    expect(readdirSync(workspace)).toEqual(['a.txt']);
    expect(existsSync(outside)).toBe(false);
  });

  test('full asks nobody, and a read-only turn in the same session loses the access', async (context) => {
    const { turn, workspace, fakes } = await at(context, 'full');
    const { session, requests } = await turn(ACTS);
    await turn({ edit: 'a.txt', content: 'changed' }, { access: 'read-only', session });
    expect([requests, readdirSync(workspace)]).toEqual([[], ['a.txt', 'ran']]);
    expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('one\ntwo\n');
    expect(fakes.prompts('ada')[1].history).toHaveLength(1);
  });
});

describe.concurrent('access', () => {
  test('claude is told why it was denied', async (context) => {
    const { turn, fakes } = await bench(context, 'claude');
    await turn({ command: 'npm publish' }, { allow: false });
    expect(fakes.decisions('ada')).toEqual([{ subject: 'npm publish', allowed: false, reason: 'Dana said no.' }]);
  });

  test("codex keeps the user's login and config, but not the commands that they always allow", async (context) => {
    const real = tempFolder();
    mkdirSync(join(real, 'rules'));
    writeFileSync(join(real, 'config.toml'), 'model = "mine"');
    const { turn, fakes } = await bench(context, 'codex', { env: { CODEX_HOME: real } });
    await turn('Hi.');
    const view = fakes.launches('ada')[0].env.CODEX_HOME;
    expect(readdirSync(view)).toEqual(['config.toml', 'rules']);
    expect(lstatSync(join(view, 'rules')).isSymbolicLink()).toBe(false);
    expect(readFileSync(join(view, 'config.toml'), 'utf8')).toBe('model = "mine"');
  });

  test("gemini gets its saved key, but no trust in the folder and no way up to the bot's .env", async (context) => {
    const home = tempFolder();
    mkdirSync(join(home, '.gemini'));
    writeFileSync(join(home, '.gemini/.env'), 'GEMINI_API_KEY=saved\nOTHER=1\n');
    const { turn, fakes } = await bench(context, 'gemini', { env: { HOME: home }, agent: { access: 'full' } });
    await turn('Hi.', { workspace: undefined });
    const [{ env, argv, cwd }] = fakes.launches('ada');
    expect(env.GEMINI_API_KEY).toBe('saved');
    expect(env.OTHER).toBeUndefined();
    expect(argv).not.toContain('--skip-trust');
    expect(readFileSync(join(cwd, '../../.env'), 'utf8')).toBe('');
  });

  test('a plain command is refused a turn stricter than it declares', async (context) => {
    const { turn, host, fakes } = await bench(context, 'exec', { agent: { access: 'full' } });
    expect(host.agents()).toMatchObject([{ agent: 'ada', access: 'full', enforced: false, sessions: false }]);
    expect((await turn([], { access: 'read-only' })).failure.message).toMatch(/cannot be held to read-only/);
    expect(fakes.launches('ada')).toEqual([]);
  });

  test("an edit is not inside if a link leads out, or if it changes a tool's own settings", () => {
    const [workspace, outside] = [tempFolder(), tempFolder()];
    symlinkSync(outside, join(workspace, 'out'));
    symlinkSync(join(outside, 'missing'), join(workspace, 'dangling'));
    const paths = [
      'new/a.ts',
      '..dots',
      '../a',
      'out/a',
      'out/../a',
      'dangling',
      '~/a',
      '.git/config',
      '.claude/x',
      `${workspace}2/a`,
    ];
    expect(paths.filter((path) => editRequest(workspace, [{ path, diff: '' }]).inside)).toEqual(['new/a.ts', '..dots']);
  });

  test('a diff holds every changed line and a little around it', () => {
    expect(diffOf('1\n2\n3\n4\n5\n6\n', '1\n2\n3\n4\nfive\n6\n')).toBe('@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6');
  });
});

test('a Claude Code that would send the files that a message names is refused, before any prompt', async (context) => {
  const { turn, fakes, options } = await bench(context, 'claude');
  options.env.PATH = installFakeClis(tempFolder(), { claude: '2.1.247 (Claude Code)' }).path;
  const { failure } = await turn('Hi.');
  expect(failure).toMatchObject({ kind: 'outdated', fix: expect.stringContaining('claude-code@latest') });
  options.env.PATH = fakes.path;
  expect((await turn([])).text).toBe('Hi.');
});

test('allow_commands needs no sandbox, plain reading does, and the turn says when a rule was used', async (context) => {
  const { start, options } = await bench(context, 'claude');
  options.workspaces[0].allowCommands = ['npm test'];
  const turn = start([{ command: 'npm test' }, { command: 'npm test $(id)' }, { command: 'ls' }], {
    allow: false,
  });
  expect((await turn.result()).requests.map(({ detail }) => detail)).toEqual(['npm test $(id)', 'ls']);
  expect(turn.all('allowed')).toHaveLength(1);
});
