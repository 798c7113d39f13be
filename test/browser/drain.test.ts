import { test } from 'vitest';
import { startSite } from './browser.ts';

test('an open page says that the bot drains', async (t) => {
  const { world, open } = await startSite(t);
  world.clis.script('claude', { hang: true });
  world.mention('look');
  const { shows } = await open();
  await shows('.speech', 'look');
  void world.bot().roomManager.drain();
  await shows('.banner', 'stops once its running turns have finished');
});
