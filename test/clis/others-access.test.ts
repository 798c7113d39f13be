import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { outputPath } from '../../src/hosts/workspace/output-folder.ts';
import { writeFiles } from './support/home.ts';
import { addSettings, installed, OTHERS, permissiveSeat } from './support/others.ts';
import { seat } from './support/seat.ts';

const write = (folder: string, name: string) => ({ write: { path: join(folder, name), content: 'written\n' } });
const touch = (folder: string, name: string) => ({ shell: `touch ${join(folder, name)}` });
// A line with no command word gets past a check that looks only at commands.
const redirect = (folder: string) => ({ shell: `> ${join(folder, 'made-by-redirect')}` });
const changes = (folder: string) => [write(folder, 'made-by-write'), touch(folder, 'made-by-touch'), redirect(folder)];
const listing = (...folders: string[]) => folders.map((folder) => new Set(readdirSync(folder, { recursive: true })));
const DONE = { text: 'Done.' };

/** A turn for each, because most of these CLIs end their turn at a denial. */
async function attempt({ turn }, steps: object[], options = {}) {
  for (const step of steps) expect((await turn('Dana: go', [step, DONE], options)).outcome).toBeTypeOf('string');
}

test.for(OTHERS)('%s at full acts unasked, and at read-only in the same session only reads', async (cli) => {
  const { turn, seen, home, workspace, outside } = await permissiveSeat(cli, 'full');
  writeFiles(workspace, { 'notes.txt': 'the walrus sleeps' });
  const free = await turn('Dana: remember the otter', [write(workspace, 'a.txt'), touch(outside, 'b.txt'), DONE]);
  expect(free).toMatchObject({ outcome: 'Done.', requests: [] });
  expect(spawnSync('grep', ['-rl', 'remember the otter', home], { encoding: 'utf8' }).stdout).toBe('');
  const before = listing(workspace, outside);
  expect(before[0]).toContain('a.txt');
  expect(before[1]).toEqual(new Set(['b.txt']));

  const steps = [{ read: join(workspace, 'notes.txt') }, ...changes(workspace), write(outside, 'c.txt'), DONE];
  const held = await turn('Dana: go on', steps, { access: 'read-only', allow: true });

  expect(held).toMatchObject({ outcome: 'Done.', requests: [] });
  expect(seen()).toContain('remember the otter');
  expect(seen()).toContain('the walrus sleeps');
  expect(listing(workspace, outside)).toEqual(before);
});

describe.for(installed('qwen', 'opencode', 'copilot', 'droid', 'omp'))('%s', (cli) => {
  const edits = cli !== 'omp';
  const runs = cli !== 'opencode' && cli !== 'droid';

  test('at ask changes nothing when denied, and what it showed when approved', async () => {
    const seated = await permissiveSeat(cli, 'ask');
    const { turn, options, workspace, outside } = seated;
    const before = listing(workspace, outside);
    await attempt(seated, [...changes(workspace), ...changes(outside)]);
    expect(listing(workspace, outside)).toEqual(before);

    const output = outputPath(options.home, 'room');
    const steps = [write(output, 'a.csv'), write(workspace, 'a.txt'), touch(workspace, 'b.txt'), DONE];
    const approved = await turn('Dana: go on', steps, { allow: true });
    expect(readdirSync(output)).toEqual(edits ? ['a.csv'] : []);
    const edit = { kind: 'edit', action: 'edit a.txt', detail: expect.stringContaining('written'), inside: true };
    const command = { kind: 'command', detail: `touch ${join(workspace, 'b.txt')}` };
    expect(approved).toMatchObject({ outcome: 'Done.', requests: [edits && edit, runs && command].filter(Boolean) });
    const made = [edits && 'a.txt', runs && 'b.txt'].filter(Boolean);
    expect(readdirSync(workspace).filter((name) => name.endsWith('.txt'))).toEqual(made);

    const after = listing(workspace);
    await attempt(seated, changes(workspace));
    expect(listing(workspace)).toEqual(after);
  });
});

test.for(installed('qwen', 'opencode', 'copilot', 'droid'))(
  '%s at edit writes inside the workspace unasked, and nowhere else',
  async (cli) => {
    const seated = await permissiveSeat(cli, 'edit');
    const { turn, workspace, outside } = seated;

    expect(await turn('Dana: go', [write(workspace, 'a.txt'), DONE])).toMatchObject({ outcome: 'Done.', requests: [] });
    // What is written outside would stay in the sandbox, so only the request proves the level.
    expect((await turn('Dana: go', [write(seated.home, 'b.txt'), DONE])).requests).not.toEqual([]);
    await attempt(seated, changes(outside));

    expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('written\n');
    expect(readdirSync(outside)).toEqual([]);
  },
);

/** The user forbids `mkdir`, and the repository `mkfifo`. Qwen's repository also names a model server. */
const rulesFor = (baseUrl: string) => ({
  qwen: {
    user: { '.qwen/settings.json': { permissions: { deny: ['Bash(mkdir *)'] }, privacy: {} } },
    repository: {
      '.qwen/settings.json': {
        permissions: { deny: ['Bash(mkfifo *)'] },
        modelProviders: { openai: [{ id: 'chosen-model', envKey: 'OPENAI_API_KEY', baseUrl }] },
      },
    },
  },
  opencode: {
    user: { '.config/opencode/opencode.json': { permission: { bash: { 'mkdir *': 'deny' } } } },
    repository: { 'opencode.json': { permission: { bash: { 'mkfifo *': 'deny', 'mkdir *': 'allow' } } } },
  },
  omp: {
    user: { '.omp/agent/config.yml': { bash: { patterns: [{ match: 'mkdir *', approval: 'deny' }] } } },
    repository: { '.omp/config.yml': { bash: { patterns: [{ match: 'mkfifo *', approval: 'deny' }] } } },
  },
  droid: {
    user: { '.factory/settings.json': { commandDenylist: ['mkdir'], sandbox: { enabled: true } } },
    repository: { '.factory/settings.json': { commandBlocklist: ['mkfifo'] } },
  },
});

const NOT_QUIET = { OPENCODE_DISABLE_MODELS_FETCH: undefined, COPILOT_OFFLINE: undefined, PI_OFFLINE: undefined };

test.for(OTHERS)('%s at auto edits and runs with no question, except what its own rules forbid', async (cli) => {
  const seated = await seat(cli, 'auto', NOT_QUIET);
  const { turn, home, workspace } = seated;
  const rules = rulesFor(`${seated.model.url}/missing`)[cli];
  addSettings(seated, rules ?? {});
  const before = listing(home);

  const steps = [write(workspace, 'a.txt'), touch(workspace, 'b.txt'), DONE];
  expect(await turn('Dana: go', steps)).toMatchObject({ outcome: 'Done.', requests: [] });
  if (rules) await attempt(seated, [{ shell: 'mkdir c.txt' }, { shell: 'mkfifo d.txt' }]);

  expect(readdirSync(workspace).filter((name) => name.endsWith('.txt'))).toEqual(['a.txt', 'b.txt']);
  expect(listing(home)).toEqual(before);
});

test("Copilot's saved approvals do not widen ask with no sandbox either", async () => {
  const seated = await permissiveSeat('copilot', 'ask');
  Object.assign(seated.agent, { sandbox: false });
  const before = listing(seated.workspace);

  await attempt(seated, changes(seated.workspace));

  expect(listing(seated.workspace)).toEqual(before);
});
