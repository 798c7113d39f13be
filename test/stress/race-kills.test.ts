import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { MENDED, toolsFolder } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { until } from '../support/wait.ts';

const SECOND_FIX = 'exports.add = (a, b) => b + a;\n';
const OWN_TEST = "require('node:assert').equal(require('./add.js').add(1, 1), 2);\n";

test('kill -9 at each stage of a race runs nothing that has finished again, and counts nothing twice', async (t) => {
  const gates = tempFolder();
  // Until its stage has had its kill, a command that gets here notes its process and stays.
  const hold = (stage: string) =>
    `[ -e ${gates}/${stage}.killed ] || { echo $$ >> ${gates}/${stage}; while [ -d ${gates} ]; do /bin/sleep 0.2; done; }`;
  const heldAt = (stage: string) => readFileSync(join(gates, stage), 'utf8').match(/\d+/g).map(Number);
  writeFileSync(
    join(gates, 'before-check'),
    `read -r code < add.js; read -r test < test.js
    case "$code $test" in
      *'a + b'*) echo run >> ${gates}/first-checks ;;
      *'add(1, 1)'*) ${hold('check')} ;;
      *) ${hold('originals')} ;;
    esac`,
  );
  const { world, shop } = await startRepositoryWorld(t, {
    program: true,
    workspace: { setup: hold('setup'), check: `. ${gates}/before-check; node test.js` },
    config: {
      agents: {
        claude: { access: 'edit' },
        codex: { access: 'edit', price: { input: 3, cached: 1, output: 20 } },
        umpire: { type: 'claude', access: 'read-only', env: { FAKE_NAME: 'umpire' } },
      },
    },
  });
  const { clis } = world;
  const killAt = async (stage: string, meanwhile = () => {}) => {
    await until(() => heldAt(stage));
    await world.stop('SIGKILL');
    meanwhile();
    writeFileSync(join(gates, `${stage}.killed`), '');
    await world.start();
  };
  const withButton = (label: string) => world.posts().filter(({ buttons }) => buttons.includes(label));

  clis.script('claude', [{ edit: 'add.js', content: MENDED }, { edit: 'notes.txt', content: 'notes\n' }, 'Mended.']);
  clis.script(
    'codex',
    [{ edit: 'add.js', content: SECOND_FIX }, { hang: true }],
    [{ edit: 'test.js', content: OWN_TEST }, 'Mended, with a new test.'],
  );
  clis.script('umpire', { hang: true }, '1. A: First\n2. B: Second');
  world.command('/room run race Fix the sum');
  await until(() => heldAt('setup').length === 2);
  await killAt('setup');

  await world.click('Approve');
  await until(() => withButton('Pick claude')[0] && clis.decisions('codex')[0]);
  await world.restart('SIGKILL');
  expect(await world.prompt('codex', 2)).toContain('your turn was cut off');
  const { cwd } = clis.launches('codex').find(({ pid }) => pid === clis.prompts('codex')[1].pid);
  const ownTest = () => readFileSync(join(cwd, 'test.js'), 'utf8');

  await killAt('check');
  await killAt('originals', () => expect(ownTest()).toBe(shop.read('test.js')));
  await world.prompt('umpire');
  expect(ownTest()).toBe(OWN_TEST);
  await world.restart('SIGKILL');
  expect(await world.prompt('umpire', 2)).toContain(`+${OWN_TEST.trim()}`);

  const result = await until(() => withButton('Reject all')[0]);
  expect(result.text).toMatch(/2 attempts · 2 passed the check[^]*First[^]*Second/);
  expect(result.text).toMatch(/codex +passed +2 files \+2 −2 .*changes an existing test/);
  await world.restart('SIGKILL');

  // A pick renames branches, and is held where both of a folder's names exist. A second pick first takes the name back.
  const git = realpathSync(join(toolsFolder(), 'git'));
  const holdGit = (stage: string) =>
    writeFileSync(
      join(clis.path, 'git'),
      `#!/bin/sh\ncase "$*" in *'symbolic-ref HEAD refs/heads/roomful/'*) ${hold(stage)} ;; esac\nexec ${git} "$@"\n`,
      { mode: 0o755 },
    );
  for (const [seat, figures] of [
    ['claude', '2 files +2 −1'],
    ['codex', '2 files +2 −2'],
  ]) {
    holdGit(seat);
    await world.click(`Pick ${seat}`);
    await killAt(seat);
    await until(() => withButton('Commit').some(({ text }) => text.includes(figures)));
  }
  await world.restart('SIGKILL');
  await world.click('Commit');

  const [, branch] = /to (roomful\/[\da-f]+) as/.exec((await world.post('Dana committed')).text);
  expect(shop.git('diff', '--name-only', 'main', branch)).toBe('add.js\ntest.js');
  expect(shop.git('show', `${branch}:add.js`, `${branch}:test.js`)).toBe((SECOND_FIX + OWN_TEST).trim());
  expect(shop.git('rev-list', '--all', '--not', 'main')).toBe(shop.git('rev-parse', branch));
  expect(['claude', 'codex', 'umpire'].map((name) => clis.prompts(name).length)).toEqual([1, 2, 2]);
  expect(readFileSync(join(gates, 'first-checks'), 'utf8')).toBe('run\n');
  expect(['setup', 'check', 'originals'].flatMap(heldAt).filter(isRunning)).toEqual([]);
  expect(world.posts().filter(({ text }) => text.includes('2 attempts · '))).toHaveLength(1);
  expect(world.replies().map(({ name }) => name)).toEqual(['claude', 'codex']);

  const { total } = JSON.parse((await world.machine.run(['usage', 'all', '--format', 'json'])).stdout);
  // Of seven turns, one each of codex and the judge was cut off, and one each of claude and codex described the commit.
  expect(total.turns).toBe(7);
  expect(total.usd).toBeCloseTo(3 * 0.01 + 2 * 0.0016, 9);
  world.command('/room agents');
  const { text } = await world.privateReply('Races in workspace shop');
  expect(text).toMatch(/PICKED +COST\ncodex +1 +1 +1 .*\nclaude +1 +1 +0 +\$0\.01\b/);
});
