import { test } from 'vitest';
import { COMMIT_MESSAGE } from '../support/fake-cli/describing.cjs';
import { MENDED, makeRepository, toolsFolder } from '../support/repository.ts';
import { startSite } from './browser.ts';

test("a commit's message is edited in a dialog that opens with it, where Enter makes a new line", async (t) => {
  const config = { agents: { claude: { access: 'edit' } }, workspaces: { shop: { path: makeRepository().path } } };
  const { world, client, open } = await startSite(t, { config, path: [toolsFolder()] });
  world.clis.script('claude', [{ edit: 'add.js', content: MENDED }, 'Mended.']);
  await client.open({ text: 'mend add' });
  const { page, button, shows } = await open();
  await button('Edit message').click();
  const field = page.getByRole('dialog', { name: 'Edit message' }).getByRole('textbox');
  t.expect(await field.inputValue()).toBe(COMMIT_MESSAGE);
  for (const key of ['Control+End', 'Enter', 'W', 'h', 'y', 'Control+Enter']) await field.press(key);
  await shows('.question', new RegExp(`${COMMIT_MESSAGE}\\s+Why\\s+Requested-by`));
});
