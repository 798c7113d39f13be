import { test } from 'vitest';
import { MENDED, makeRepository, toolsFolder } from '../support/repository.ts';
import { startSite } from './browser.ts';

test("the page lists a review's findings as text, and follows a change to them", async (t) => {
  const { world, client, open } = await startSite(t);
  world.clis.script('claude', '- FINDING: high `a.ts:3` It runs <img src=x onerror=alert(1)> as HTML.');
  world.clis.script('codex', 'I am uneasy.');
  await client.open({ run: { flow: 'review', target: '' } });
  const { page, button, shows } = await open();
  await page.locator('.findings summary', { hasText: '1 finding: 1 open.' }).click();
  await shows('.findings li', 'claude: It runs <img src=x onerror=alert(1)> as HTML.');
  await shows('.findings p', "codex's reply in step review is not in the form of findings");

  await button('Request changes').click();
  await page.getByRole('dialog').getByRole('textbox').fill('drop 1: it is escaped');
  await page.getByRole('dialog').getByRole('button', { name: 'Send' }).click();
  await shows('.findings li', 'it is escaped');
  t.expect(await page.locator('.findings summary').textContent()).toBe('1 finding: 1 dropped.');
});

test("the page follows a race, keeps its attempts' replies apart, and picks", async (t) => {
  const config = {
    agents: { claude: { access: 'full' }, codex: { access: 'full' } },
    workspaces: { shop: { path: makeRepository().path } },
  };
  const { world, client, open } = await startSite(t, { config, path: [toolsFolder()] });
  const attempt = (content, reply) => [{ gate: 'go' }, { edit: 'add.js', content }, reply];
  const ranking =
    '1. A: The smallest fix, with a test for the cause of the fault that was reported\n2. B: Right, but more';
  world.clis.script('claude', attempt(`${MENDED}// More\n`, 'I added more.'), ranking);
  world.clis.script('codex', attempt(MENDED, 'The sign was wrong.'));
  await client.open({ run: { flow: 'race', target: 'Mend add' } });
  const { page, button, shows, said, settles, write } = await open();
  await settles(
    () =>
      page
        .locator('.live .tag')
        .allTextContents()
        .then((all) => all.sort()),
    ['attempt 1', 'attempt 2'],
  );
  await shows('.attempts li', 'codex working');

  world.clis.release('go');
  await shows('.question pre', /codex +not checked/);
  await shows('nav', 'Waiting for a pick');
  await shows('.attempt summary', 'What codex said in attempt 2');
  t.expect(await said()).toEqual([t.expect.stringContaining('Mend add')]);
  await button('Pick codex').click();
  await button('Commit').waitFor();
  t.expect((await said()).slice(1)).toEqual(['codex: The sign was wrong.']);
  await write('/agents');
  await shows('.answer.figures pre', 'ATTEMPTS');

  await button('Pick claude').click();
  await shows('[role=log] .note', 'picked claude. That can be changed');
  await write('/end');
  await button('Pick codex').waitFor({ state: 'detached' });
  await shows('[role=log] .note pre', /claude +not checked/);
});
