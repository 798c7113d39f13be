import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { installFakeClis } from '../../support/fake-clis.ts';
import { tempFolder } from '../../support/folders.ts';
import { Machine } from '../../support/program.ts';
import { MENDED, makeRepository, STILL_BROKEN, toolsFolder } from '../../support/repository.ts';
import { startRepositoryWorld } from '../../support/repository-world.ts';
import { until } from '../../support/wait.ts';

function setUp(config: object = { agents: { claude: { access: 'edit' } } }) {
  const clis = installFakeClis(tempFolder());
  const machine = new Machine({ config: JSON.stringify(config), path: [clis.path, toolsFolder()] });
  return { clis, machine, run: (...args: string[]) => machine.run(['run', ...args]) };
}

describe.concurrent('roomful run', () => {
  test('waits at a gate, is resumed with --yes, and fails on a failing check', async ({ expect }) => {
    const shop = makeRepository();
    const { clis, machine, run } = setUp({
      agents: { claude: { access: 'full' }, codex: {} },
      workspaces: { shop: { path: shop.path, worktree: false, check: 'node test.js' } },
    });
    const edit = (content) => [{ edit: 'add.js', content }, 'Changed.'];
    clis.script('claude', 'The plan.', edit(STILL_BROKEN), 'It is fine.');
    clis.script('codex', 'VERDICT: APPROVED');
    const waiting = await run('build', 'make add add', '--max-iterations', '1');
    expect(waiting).toMatchObject({ code: 3, stderr: expect.stringContaining('run --resume --yes') });
    expect(waiting.stdout).toMatch(/The plan\.[^]*needs an approval after review/);

    const failed = await run('--resume', '--yes');
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('The check still fails') });
    expect(failed.stdout).toMatch(/The plan\.[^]*Approved by dana[^]*1 file \+1 −1/);
    expect(failed.stderr).not.toContain('--resume --yes');
    expect((await machine.run(['audit'])).stdout).toMatch(/gate +approved .*\(outside:dana\)[^]*# .*run --yes/);
    expect(await run('review', '--resume')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('of flow build'),
    });
    shop.write('add.js', MENDED);
    const { code, stdout } = await run('build', 'make add add', '--resume', '--json');
    expect([code, JSON.parse(stdout)]).toMatchObject([
      0,
      { outcome: 'done', room: { open: false, check: { passed: true } } },
    ]);
    expect(clis.prompts('claude')).toHaveLength(3);
  });

  test('is not done where the reviewer never approves, with --yes or with no gate', async ({ expect }) => {
    const { clis, machine, run } = setUp();
    const gated = await run('build', 'make add add', '--max-iterations', '1', '--yes');
    expect(gated).toMatchObject({ code: 3, stderr: expect.stringContaining('cap of 1 round') });
    expect(gated.stderr).not.toContain('--yes');
    expect(clis.prompts('claude').at(-1).text).toContain('step 2 of 5: review');

    const steps = [{ name: 'judge', role: 'review', prompt: 'Judge {target}' }];
    machine.write('loop.yaml', JSON.stringify({ steps, loops: [{ steps: ['judge'], max_iterations: 1 }] }));
    const { code, stdout } = await run(join(machine.home, 'loop.yaml'), 'x', '--json');
    expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { outcome: 'failed', room: { flow: { outcome: 'unapproved' } } },
    ]);
  });

  test('runs a plain room in a new folder, where --yes approves no tool call', async ({ expect }) => {
    const { clis, machine, run } = setUp();
    clis.script('claude', [{ edit: 'a.txt', content: 'a' }, { command: 'rm -rf x' }, 'Partly.']);
    const { code, stderr } = await run('--dir', 'new/app', '--yes', 'make an app');
    expect([code, stderr]).toEqual([3, expect.stringContaining('A request was denied')]);
    expect(clis.decisions('claude')).toMatchObject([{ allowed: true }, { subject: 'rm -rf x', allowed: false }]);
    expect(readFileSync(join(machine.cwd, 'new/app/a.txt'), 'utf8')).toBe('a');
  });

  test('a dry run reads the brief, and refuses a flow that has none', async ({ expect }) => {
    const { machine, run } = setUp();
    expect(await run('build', '--dry-run')).toMatchObject({ code: 78, stderr: expect.stringContaining('ROOMFUL.md') });
    writeFileSync(join(machine.cwd, 'ROOMFUL.md'), '\ufeffAdd a café.\r\nWith tests.\r\n');
    expect(JSON.parse((await run('build', '--dry-run', '--json')).stdout).target).toBe('Add a café.\nWith tests.');
  });

  test('prints replies of a step that several take each in one piece, and the command that resumes it', async ({
    expect,
  }) => {
    const { clis, run } = setUp({ agents: { claude: {}, codex: {} } });
    clis.script('claude', [{ gate: 'both' }, 'First.'], 'The list.');
    clis.script('codex', [
      { gate: 'both' },
      { say: 'A line.\n', repeat: 3 },
      'x'.repeat(3000),
      { tool: 'ls' },
      'Second.',
    ]);
    const running = run('review', '--dir', 'my app');
    await until(() => clis.prompts('claude')[0] && clis.prompts('codex')[0]);
    clis.release('both');
    const { stdout, stderr } = await running;
    expect(stdout.match(/^(?:claude|codex)$/gm)).toEqual(['claude', 'codex']);
    expect(stderr).toContain("run --resume --dir 'my app' --yes");
  });

  test("runs a step's own command with no agent installed, after a dry run that does nothing", async ({ expect }) => {
    const machine = new Machine();
    const script =
      "require('fs').writeFileSync(process.argv[1], process.argv[2] + ' ' + process.argv[3].includes('$(id)'))";
    const step = {
      name: 'plan',
      agent: 'generic',
      role: 'plan',
      output: 'PLAN.md',
      sandbox: false,
      command: ['node', '-e', script, '{output}', '{role}', '{prompt}'],
    };
    writeFileSync(join(machine.cwd, 'p.yaml'), JSON.stringify({ steps: [step] }));
    const dry = await machine.run(['run', 'p.yaml', '$(id)', '--dir', 'out', '--dry-run']);
    expect([dry.code, dry.stdout]).toEqual([0, expect.stringMatching(/1\. plan: \["node".*writes PLAN\.md/)]);
    expect([join(machine.cwd, 'out'), machine.home].filter(existsSync)).toEqual([]);
    expect((await machine.run(['run', 'p.yaml', '$(id)', '--dir', 'out'])).code).toBe(0);
    expect(readFileSync(join(machine.cwd, 'out/PLAN.md'), 'utf8')).toBe('plan true\n');
  });

  test('refuses a bad flow with its line before any agent runs', async ({ expect }) => {
    const { clis, machine, run } = setUp();
    writeFileSync(join(machine.cwd, 'bad.yaml'), 'steps:\n  - name: a\n  - name: b\n    agent: nobody\n');
    expect(await run('bad.yaml', 'go')).toEqual({
      code: 78,
      stdout: '',
      stderr: expect.stringMatching(/bad\.yaml:4: .*"nobody"/),
    });
    expect(clis.prompts('claude')).toEqual([]);
  });

  test('uses the running bot, tells a rejection by its status, and stops its agent when it is cut off', async (t) => {
    const { world } = await startRepositoryWorld(t);
    const { roomManager } = world.bot();
    world.clis.script('claude', 'The plan.', { hang: true });
    world.clis.script('codex', [{ gate: 'go' }, 'VERDICT: APPROVED']);
    const waiting = world.machine.run(['run', 'build', 'go', '--json']);
    world.clis.release('go');
    const { room } = JSON.parse((await waiting).stdout);
    await world.machine.run(['chat', '--room', room.id], '/reject\n');
    t.expect((await world.machine.run(['run', '--resume'])).code).toBe(2);

    const cut = world.machine.start(['run', 'claude: think']);
    await world.prompt('claude', 2);
    t.expect(await cut.stop()).toBe(1);
    await until(() => !roomManager.roomReader.busy);
  });
});
