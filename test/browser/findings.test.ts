import { test } from 'vitest';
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
