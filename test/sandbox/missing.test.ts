import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { namespaceFix } from '../../src/process/sandbox/bubblewrap.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { SHELL, script, startSite } from './site.ts';

/** A folder for PATH with a bubblewrap that fails as it does where user namespaces are forbidden. */
function forbidden() {
  const folder = tempFolder();
  script(
    join(folder, 'bwrap'),
    `test -e ${folder}/mended && exec /usr/bin/bwrap "$@"\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1`,
  );
  return folder;
}

test('an agent that cannot be confined is refused with both fixes, and Retry works once the system is mended', async (t) => {
  const folder = forbidden();
  const site = await startSite(t, { path: [folder] });
  const reply = site.begin('cat ~/.ssh/*');
  const { text } = await site.post('cannot be confined');
  expect(text).toMatch(/On the host, .+ Or set .?agents\.ada\.sandbox: false.+Permission denied/s);
  expect(await site.status()).toContain('cannot start, as there is no sandbox');
  expect(site.logs()).toContain('There is no sandbox, because bubblewrap does not start');

  script(join(folder, 'mended'), '');
  site.clock.advance(5000);
  await site.click('Retry');
  expect(await reply()).toContain('No such file');
  await site.post('works unasked inside the sandbox');
});

test('with no sandbox, the check is asked for', async (t) => {
  const site = await startSite(t, {
    path: [forbidden()],
    agent: { access: 'edit', sandbox: false },
    shop: { check: 'true' },
  });
  await site.run('echo two >> a.txt');
  await site.post('Roomful wants to run the check');
});

test.for([
  { path: [], status: 'ok', protection: 'sandbox', access: 'auto' },
  { path: [forbidden()], status: 'warning', protection: 'refused', access: 'ask' },
])('doctor says $protection, and init writes $access', async ({ path, status, protection, access }) => {
  const machine = new Machine({ path: [...path, '/usr/bin'], config: JSON.stringify({ agents: { ada: SHELL } }) });
  const { checks } = JSON.parse((await machine.run(['doctor', '--json'])).stdout);
  expect(checks).toContainEqual(expect.objectContaining({ name: 'sandbox', status }));
  expect(checks).toContainEqual(expect.objectContaining({ name: 'agent ada', protection }));

  await machine.run(['init', '--yes', '--force', '--agents', 'claude']);
  expect(readFileSync(join(machine.home, 'roomful.yaml'), 'utf8')).toContain(`    access: ${access}\n`);
});

test.for([
  { files: { '/.dockerenv': '' }, fix: '--security-opt systempaths=unconfined' },
  {
    files: { '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1' },
    fix: 'profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }',
  },
  { files: { '/proc/sys/kernel/unprivileged_userns_clone': '0' }, fix: 'sysctl -w kernel.unprivileged_userns_clone=1' },
])("the fix is this system's own: $fix", ({ files, fix }) => {
  expect(namespaceFix('/usr/bin/bwrap', (path) => files[path])).toContain(fix);
});
