import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { Machine } from '../support/program.ts';
import { openPage, startSite } from './browser.ts';

test('the link signs in and leaves the address, and a changed token signs out', async (t) => {
  const { world, link, token, open } = await startSite(t);
  const { page, shows } = await open();
  await shows('main', 'No rooms yet');
  t.expect(page.url()).toBe(`${new URL(link).origin}/`);
  await page.goto(`${new URL(link).origin}/#room=0123456789`);
  await page.reload();
  await shows('main', 'There is no such room');
  t.expect(world.logs()).not.toContain(token());

  rmSync(join(world.machine.home, 'web-token'));
  await world.restart();
  await shows('[role=alert]', 'The bot has a new token');
  t.expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test('without the link, the token or the link can be pasted', async (t) => {
  const { link } = await startSite(t, { env: { ROOMFUL_WEB_TOKEN: 'a+b&c=d#e%20f/0123456789' } });
  const { page, button, shows } = await openPage(t, new URL(link).origin);
  const paste = async (text: string) => {
    await page.getByLabel('Link or token').fill(text);
    await button('Sign in').click();
  };
  await paste('“wrong”');
  await shows('[role=alert]', 'not this bot’s token');
  for (const text of [' a+b&c=d#e%20f/0123456789 ', link]) {
    await paste(text);
    await shows('main', 'No rooms yet');
    await button('Sign out').click();
    await page.reload();
  }
  await paste('wrong');
  await shows('[role=alert]', 'not this bot’s token');
});

test('Sign out ends the sign-in of every tab, also over a restart, and leaves another browser signed in', async (t) => {
  const { world, link, token, call, open } = await startSite(t);
  const [{ page, button, shows }, otherBrowser] = [await open(), await open()];
  await shows('main', 'No rooms yet');
  const key = await page.evaluate(() => localStorage.getItem('roomful.token'));
  t.expect(key).not.toBe(token());
  const [linked, deaf] = [await page.context().newPage(), await page.context().newPage()];
  // This one hears nothing from the other tabs, so only the bot can stop it.
  await deaf.addInitScript(() => addEventListener('storage', (event) => event.stopImmediatePropagation()));
  await linked.goto(link);
  await deaf.goto(new URL(link).origin);
  for (const tab of [linked, deaf]) await tab.getByText('No rooms yet').first().waitFor();

  await button('Sign out').click();
  for (const tab of [linked, deaf]) await tab.getByRole('alert').getByText('You are signed out').waitFor();
  await world.restart();
  t.expect((await call('/api/rooms', { web: true, headers: { authorization: `Bearer ${key}` } })).status).toBe(401);
  await otherBrowser.page.reload();
  await otherBrowser.shows('main', 'No rooms yet');
});

test('a browser that has kept the token itself trades it for a sign-in', async (t) => {
  const { link, token } = await startSite(t);
  const { page, shows } = await openPage(t, new URL(link).origin);
  await page.evaluate((token) => localStorage.setItem('roomful.token', token), token());
  await page.reload();
  await shows('main', 'No rooms yet');
  t.expect(await page.evaluate(() => localStorage.getItem('roomful.token'))).not.toBe(token());
});

test('demo --web plays the script once the page is open, says that it is one, and stores nothing', async (t) => {
  const machine = new Machine();
  const demo = await machine.start(['demo', '--web']).printed('Ctrl-C');
  const { page, button, shows, write } = await openPage(t, /http\S+/.exec(demo.stdout)[0]);
  await shows('.banner', 'Scripted demo');
  await shows('.live', 'builder (scripted)');
  await shows('.standing', /Finished.*3 turns/);
  await write('builder: run the tests');
  await button('Approve').click();
  await shows('[role=log]', 'I ran nothing');
  t.expect(await page.evaluate(() => localStorage.length)).toBe(0);
  t.expect(await demo.stop('SIGINT')).toBe(0);
  t.expect(existsSync(machine.home)).toBe(false);
});
