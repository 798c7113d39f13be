import { test } from 'vitest';
import { MENDED, makeRepository, toolsFolder } from '../support/repository.ts';
import { PHONE, startSite } from './browser.ts';

test('search and the agent filter narrow the conversation, and an edit or a deletion shows', async (t) => {
  const { world, open } = await startSite(t);
  world.clis.script('claude', 'Call `pay(a+b)` once.');
  world.clis.script('codex', 'PAY(A+B) is fine.');
  world.mention('look');
  const { page, button, said, settles, shows } = await open();
  const all = ['Dana: look', 'claude: Call pay(a+b) once.', 'codex: PAY(A+B) is fine.'];
  await settles(said, all);
  await page.keyboard.press('/');
  await page.keyboard.type('pay(a+');
  await settles(said, all.slice(1));
  t.expect(await page.evaluate(() => CSS.highlights.get('found').size)).toBe(2);
  await button(/^codex/).click();
  await settles(said, all.slice(2));
  await shows('.filter', 'from codex with “pay(a+”');
  await page.keyboard.press('Escape');
  await settles(said, all);

  const note = world.say('// a nite');
  await shows('.speech', 'a nite');
  world.chat.edit(note, '// a note');
  await shows('.speech', 'a note');
  world.chat.remove(note);
  await settles(said, [...all, 'Dana: ']);
  await shows('.speech', 'This message was deleted.');
});

test("a reply's footer says what its turn changed, also after a reload", async (t) => {
  const config = { agents: { claude: { access: 'edit' } }, workspaces: { shop: { path: makeRepository().path } } };
  const { world, open } = await startSite(t, { config, path: [toolsFolder()] });
  world.clis.script('claude', [{ edit: 'add.js', content: MENDED }, 'Mended.']);
  world.mention('mend it');
  const { page, shows } = await open();
  await shows('.speech footer', '1 file +1 −1');
  await page.reload();
  await shows('.speech footer', '1 file +1 −1');
});

test('a room of thousands draws only its end, searches all of it, and does not move under a reader', async (t) => {
  const { client, open } = await startSite(t, { config: { limits: { messages: 10_000 } } });
  const { room } = await client.open({});
  for (let n = 1; n <= 2000; n++) await client.post(room.id, { text: `// note ${n}.` });
  const { page, button, said, settles, shows } = await open();
  const note = (n: number) => page.locator('.speech', { hasText: `note ${n}.` });
  const scroller = page.getByRole('region', { name: 'Conversation' });
  const fromEnd = () => scroller.evaluate((box) => Math.round(box.scrollHeight - box.scrollTop - box.clientHeight));
  await shows('.speech', 'note 2000.');
  t.expect(await said()).toHaveLength(100);
  await settles(fromEnd, 0);

  await scroller.evaluate((box) => box.scrollTo(0, 0));
  await button('↓ Latest').waitFor();
  const { y } = await note(1901).boundingBox();
  await button(/^Show earlier/).click();
  await client.post(room.id, { text: '// note 2001.' });
  await settles(async () => (await said()).length, 201);
  t.expect(Math.abs((await note(1901).boundingBox()).y - y)).toBeLessThan(2);
  await button('↓ Latest').click();
  await settles(async () => [(await said()).length, await fromEnd()], [100, 0]);

  await page.getByLabel('Search this room').fill('note 7.');
  await settles(said, ['dana: // note 7.']);
});

test('at phone width nothing sticks out, and the list and the room take turns', async (t) => {
  const { world, client, open } = await startSite(t);
  const long = 'x'.repeat(300);
  world.clis.script('claude', `${long}\n\n\`\`\`\n${long}\n\`\`\`\n\n|${long}|\n|-|\n|1|`);
  world.clis.script('codex', [{ command: long }]);
  await client.open({ text: long });
  const { page, button, shows } = await open({ ...PHONE, colorScheme: 'dark' });
  await shows('.question', long);
  const overflow = (all) => all.map((box) => box.scrollWidth - box.clientWidth);
  t.expect(await page.locator('html, main, .scroller, .asks').evaluateAll(overflow)).toEqual([0, 0, 0, 0]);
  t.expect(await page.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor)).toBe(
    'rgb(23, 25, 31)',
  );
  t.expect(await page.getByRole('navigation').isVisible()).toBe(false);
  await page.getByRole('link', { name: 'Rooms' }).tap();
  await page.getByRole('link', { name: 'Needs approval' }).tap();
  await button('Approve').tap();
  await shows('.note', 'Approved by dana');
});

test('a hidden tab holds no connection, and catches up when it is looked at', async (t) => {
  const { client, open } = await startSite(t);
  const { room } = await client.open({});
  const { page, said, settles, shows } = await open();
  const readers = async () => (await client.status()).readers;
  const hide = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  await shows('main', 'Nothing has been said yet');
  await settles(readers, 1);
  await hide(true);
  await settles(readers, 0);
  await client.post(room.id, { text: '// meanwhile' });
  await hide(false);
  await settles(said, ['dana: // meanwhile']);
  await settles(readers, 1);
});
