import { test } from 'vitest';
import { roomSaying, storeRoom } from '../rooms/search/stored-rooms.ts';
import { startSite } from './browser.ts';

test('the keyboard alone finds and opens a room that is too old to be listed', async (t) => {
  const { world, open } = await startSite(t);
  const { store } = world.bot().roomManager.services;
  const idOf = (n: number) => String(n).padStart(10, '0');
  await storeRoom(store, idOf(0), roomSaying('Name the shop', 'Call it <b>Café</b> Zoë').command('end'));
  for (let n = 1; n <= 52; n++) await storeRoom(store, idOf(n), roomSaying(`Refund ${n}`).command('end'));
  const { page, shows, settles } = await open();
  const box = page.getByLabel('Find a room');
  const topics = () => page.locator('nav .topic').allInnerTexts();
  await shows('nav a', 'Refund 52');
  t.expect(await topics()).not.toContain('Name the shop');

  await box.focus();
  await page.keyboard.type('zoe CAFE');
  await page.keyboard.press('Enter');
  await shows('h1', 'Name the shop');
  await shows('nav .match', 'claude: Call it <b>Café</b> Zoë');

  await box.fill('refund');
  await shows('nav [role=status]', '50 rooms, and 2 more');
  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowUp', 'Enter']) await page.keyboard.press(key);
  await shows('h1', 'Refund 51');

  await box.fill('.*');
  await shows('nav [role=status]', 'No room has all of those words.');
  await box.fill('x'.repeat(201));
  await shows('nav [role=status]', 'the limit is 200');
  await page.keyboard.press('Escape');
  await settles(async () => (await topics()).length, 50);
});
