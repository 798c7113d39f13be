import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { installFakeClis } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { BROKEN, MENDED, makeRepository, toolsFolder } from '../support/repository.ts';

function setUp() {
  const shop = makeRepository();
  const clis = installFakeClis(tempFolder());
  const config = JSON.stringify({
    agents: { claude: { access: 'full' }, codex: { access: 'full' } },
    workspaces: { shop: { path: shop.path, check: 'node test.js' } },
  });
  const machine = new Machine({ config, path: [clis.path, toolsFolder()] });
  const json = async (...args: string[]) => {
    const { code, stdout } = await machine.run(['run', ...args, '--json']);
    return { code, ...JSON.parse(stdout) };
  };
  return { shop, clis, machine, json };
}

describe.concurrent('a race from a shell', () => {
  test('Ctrl-C picks nothing, and --resume --yes finishes it and names the pick', async ({ expect }) => {
    const { shop, clis, machine, json } = setUp();
    clis.script('codex', [{ edit: 'add.js', content: MENDED }, 'The sign was wrong.']);
    clis.script('claude', ['Let me see.\n', { tool: 'ls' }, { hang: true }], 'Nothing to change.');
    const running = machine.start(['run', 'race', 'Mend add', '--yes']);
    await running.printed("codex's attempt: passed · 1 file +1 −1");
    expect(await running.stop('SIGINT')).toBe(1);
    expect(running.stdout).toContain("claude's attempt: working");
    expect(running.stdout).not.toMatch(/The sign was wrong|Let me see/);
    expect(running.stderr).toMatch(/The race was stopped, so nothing is picked[^]*To go on: .*run --resume/);

    const { code, pick, room, messages } = await json('--resume', '--yes');
    expect([code, pick]).toMatchObject([0, { n: 2, seat: 'codex', result: 'passed', flags: [] }]);
    expect(room.race).toMatchObject({ stage: 'picked', picked: 2, by: 'dana', unattended: true });
    expect(room.race.attempts[1]).toMatchObject({ seat: 'claude', result: 'unchanged' });
    expect(messages.filter(({ text }) => text === 'The sign was wrong.')).toMatchObject([
      { attempt: 2 },
      { picked: 2 },
    ]);
    expect(clis.prompts('codex')).toHaveLength(1);
    expect([readFileSync(join(room.checkout.folder, 'add.js'), 'utf8'), shop.read('add.js')]).toEqual([MENDED, BROKEN]);
  });
});
