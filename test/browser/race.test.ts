import { test } from 'vitest';
import { MENDED, makeRepository, toolsFolder } from '../support/repository.ts';
import { startSite } from './browser.ts';

test("the page follows a race, keeps its attempts' replies apart, and picks", async (t) => {
  const config = {
    agents: { claude: { access: 'full' }, codex: { access: 'full' } },
    workspaces: { shop: { path: makeRepository().path, check: 'node test.js' } },
  };
  const { world, client, open } = await startSite(t, { config, path: [toolsFolder()] });
  const attempt = (content, reply) => [{ tool: 'ls' }, { gate: 'go' }, { edit: 'add.js', content }, reply];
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
  await shows('.question pre', /codex +passed/);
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
  await shows('[role=log] .note pre', /claude +passed/);
});
