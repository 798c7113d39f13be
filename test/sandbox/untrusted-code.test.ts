import { expect, test } from 'vitest';
import { startForge } from '../forge/support/forges.ts';
import { put } from '../hosts/test-workspace.ts';
import { tempFolder } from '../support/folders.ts';
import { startSite } from './site.ts';

test("a fork's `setup` runs in the sandbox, without the files of setup_read", async (t) => {
  const HOME = tempFolder();
  put(HOME, { 'token.txt': 'planted-token\n' });
  const { forge, shop } = await startForge(t, 'github');
  await forge.push({ branch: 'topic', fork: true, files: { 'install.sh': 'cat ~/token.txt; echo installed\n' } });
  const number = await forge.openPull({ branch: 'topic', fork: true });
  const site = await startSite(t, {
    env: { HOME, ...forge.env },
    keys: { sandbox: { setup_read: ['~/token.txt'] } },
    shop: { path: shop.path, forge: forge.config, setup: 'sh install.sh > ~/setup.log' },
  });
  site.command(`/room start pr=${number}`);
  await site.post('workspace shop');

  const reply = await site.run('cat ~/setup.log');
  expect(reply).toContain('installed');
  expect(reply).not.toContain('planted');
  await site.post('comes from a fork, which Roomful cannot push to');
});
