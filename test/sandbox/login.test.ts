import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { init } from '../../src/cli/commands/init/init.ts';
import { put } from '../hosts/test-workspace.ts';
import { Machine } from '../support/program.ts';
import { until } from '../support/wait.ts';
import { script } from './site.ts';

/** An account that is logged in to a stand-in for Claude Code, whose own login does `onLogin`. */
function subscriber(onLogin: string) {
  const machine = new Machine({ path: ['/usr/bin'] });
  put(machine.env.HOME, { '.claude/.credentials.json': 'own' });
  script(
    join(machine.bin, 'claude'),
    `login=\${CLAUDE_SECURESTORAGE_CONFIG_DIR:-$CLAUDE_CONFIG_DIR}/.credentials.json
    case "$*" in
      'auth login') ${onLogin};;
      'auth status') test -e "$login" || echo '{ "loggedIn": false }';;
    esac`,
  );
  // Ahead of any real one.
  machine.env.PATH = `${machine.bin}:/usr/bin`;
  return { machine, saved: join(machine.home, 'logins/claude/.claude/.credentials.json') };
}

test('init offers a login to a CLI that has none in the sandbox, and then seats it at auto', async () => {
  const { machine, saved } = subscriber('echo bot > "$login"');
  const input = Object.assign(new PassThrough(), { isTTY: true, setRawMode() {} });
  const output = Object.assign(new PassThrough(), { columns: 400, rows: 50 });
  let shown = '';
  output.on('data', (text) => (shown += text));
  const flags = { agents: 'claude', platform: 'none', workspace: machine.cwd };
  const done = init({ env: machine.env, program: 'roomful' }, flags, { input, output });
  await until(() => shown.includes('claude needs a login of its own'));
  input.write('\r');

  expect(await done).toBe(true);
  expect(shown).toContain('Found claude.');
  expect(
    [saved, join(machine.env.HOME, '.claude/.credentials.json')].map((file) => readFileSync(file, 'utf8')),
  ).toEqual(['bot\n', 'own']);
  expect(readFileSync(join(machine.home, 'roomful.yaml'), 'utf8')).toContain('claude:\n    access: auto');
});

test.for(['exit 1', 'true'])('a login that ends with `%s` and saves nothing is no success', async (onLogin) => {
  const { machine, saved } = subscriber(onLogin);
  expect(await machine.run(['login', 'claude'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('saved no login'),
  });
  expect(existsSync(saved)).toBe(false);
});
