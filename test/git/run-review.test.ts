import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { installFakeClis } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { BROKEN, MENDED, makeRepository, toolsFolder } from '../support/repository.ts';

test('`run review --json` in a plain folder reviews and fixes another branch, and leaves the checkout', async ({
  expect,
}) => {
  const shop = makeRepository();
  shop.git('switch', '-qc', 'topic');
  mkdirSync(join(shop.path, 'a'));
  shop.write('a/lock.js', 'lock();\n');
  shop.git('add', '-A');
  shop.git('commit', '-qm', 'Lock');
  shop.git('switch', '-q', 'main');
  shop.write('notes.txt', 'mine\n');
  const clis = installFakeClis(tempFolder());
  const config = JSON.stringify({ agents: { claude: { access: 'edit' }, codex: {} } });
  const machine = new Machine({ config, path: [clis.path, toolsFolder()] });
  const run = async (...args: string[]) => {
    const { code, stdout } = await machine.run(['run', ...args, '--dir', shop.path, '--json']);
    return { code, ...JSON.parse(stdout) };
  };
  clis.script('claude', '- FINDING: high `add.js:1` It subtracts.', [{ edit: 'add.js', content: MENDED }, 'Done.']);
  clis.script('codex', '- FINDING: low `a/lock.js:1` It never unlocks.', '- FINDING 1: fixed.\n- FINDING 2: open.');
  const items = [
    { file: 'add.js', line: 1, severity: 'high', claim: 'It subtracts.', foundBy: ['claude'] },
    { file: 'a/lock.js', line: 1, severity: 'low', foundBy: ['codex'] },
  ];
  const waiting = await run('review', 'topic');
  expect(waiting).toMatchObject({
    code: 3,
    room: { findings: { items: expect.arrayContaining(items.map((item) => expect.objectContaining(item))) } },
  });

  const { code, room } = await run('--resume', '--yes');
  expect([code, room.findings.items.map(({ status }) => status).sort()]).toEqual([0, ['fixed', 'open']]);
  const read = (name: string) => readFileSync(join(room.checkout.folder, name), 'utf8');
  expect([read('add.js'), read('a/lock.js')]).toEqual([MENDED, 'lock();\n']);
  expect([shop.read('add.js'), shop.git('status', '-sb')]).toEqual([BROKEN, '## main\n?? notes.txt']);
});
