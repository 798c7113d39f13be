import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { until } from '../support/wait.ts';
import { startSite } from './browser.ts';

const alone = { agents: ['claude'] };

test('a hand-off in Slack streams to the page, and what is written there reaches the channel', async (t) => {
  const { world, open } = await startSite(t, { config: { room: { mode: 'directed' } } });
  const { page, box, said, settles, shows } = await open();
  await shows('main', 'No rooms yet');
  world.clis.script('claude', ['It is the **key**. ', { gate: 'a' }, 'Check it. [NEXT: codex]']);
  const checklist = [
    { text: 'Read <b>it</b>', status: 'done' },
    { text: 'Test', status: 'active' },
  ];
  world.clis.script('codex', [{ checklist }, { tool: 'npm test' }, { gate: 'b' }, 'Confirmed.'], 'Will do.');
  world.mention('why twice?');

  await shows('.live .markdown strong', 'key');
  await shows('.agent', /claude\s*speaking\s*no usage reported/);
  await shows('nav a', /why twice\?.*claude is speaking.*Slack/);
  t.expect(await said()).toEqual(['Dana: why twice?']);
  world.clis.release('a');
  await shows('.live', /codex.*npm test/);
  t.expect(await page.locator('.checklist li').allInnerTexts()).toEqual(['✓ Read <b>it</b>', '• Test']);
  world.clis.release('b');
  await settles(said, ['Dana: why twice?', 'claude: It is the key. Check it.', 'codex: Confirmed.']);
  await settles(() => page.locator('.live').count(), 0);
  await shows('.speech footer', '→ codex');
  t.expect(await page.locator('.agent .used').allInnerTexts()).toEqual([
    '1k tokens · $0.01',
    '1k tokens · 1 unpriced turn',
  ]);
  const colours = await page.locator('.speech .name').evaluateAll((all) => all.map((n) => getComputedStyle(n).color));
  t.expect(new Set(colours).size).toBe(3);

  await page.getByLabel('Your name').fill('Ana María');
  await box.fill('codex: fix it');
  await box.press('Shift+Enter');
  await box.pressSequentially('today');
  await box.press('Enter');
  await settles(async () => (await said()).slice(3), ['AnaMaría@web: codex: fix it\ntoday', 'codex: Will do.']);
  await world.post('AnaMaría@web wrote');
  t.expect(await box.inputValue()).toBe('');
});

test('a room is opened and a tool call approved by keyboard alone', async (t) => {
  const { world, open } = await startSite(t);
  const { page, said, settles, shows } = await open();
  const tabTo = async (name: string, key = 'Tab') => {
    const focused = () => page.evaluate(() => (document.activeElement.labels?.[0] ?? document.activeElement).innerText);
    for (let presses = 0; (await focused()).trim() !== name; presses++) {
      t.expect(presses, `presses to reach ${name}`).toBeLessThan(15);
      await page.keyboard.press(key);
    }
  };
  world.clis.script('claude', [{ command: 'touch a \u202e# safe', creates: 'a' }, 'Made.']);
  await shows('main', 'No rooms yet');
  await tabTo('New room');
  await page.keyboard.press('Enter');
  await page.locator('dialog textarea:focus').waitFor();
  await page.keyboard.type('make a');
  await tabTo('codex');
  await page.keyboard.press('Space');
  await page.keyboard.press('Enter');

  await shows('.question pre', 'touch a ⟨U+202E⟩# safe');
  await settles(() => page.title(), '(1) make a · Roomful');
  await shows('nav', /Needs you.*Needs approval/);
  t.expect(existsSync(world.file('a'))).toBe(false);
  await tabTo('Approve');
  await page.locator('button[aria-disabled=false]:focus').waitFor();
  await page.keyboard.press('Enter');
  await settles(said, ['dana: make a', 'claude: Made.']);
  t.expect(existsSync(world.file('a'))).toBe(true);
  await shows('.note', 'Approved by dana');
  t.expect(await page.locator('.agent .name').allInnerTexts()).toEqual(['claude']);
  t.expect(await page.locator('.composer textarea:focus').count()).toBe(1);
});

test('after a restart nothing is missing or doubled, and a draft that could not be sent is kept', async (t) => {
  const { world, client, open, reach } = await startSite(t, { program: true });
  world.clis.script('claude', 'First.', 'Second.', 'Third.');
  const { room } = await client.open({ text: 'one', choices: alone });
  const { page, box, said, settles, shows, write } = await open();
  await settles(said, ['dana: one', 'claude: First.']);

  await world.stop('SIGKILL');
  await shows('.banner', 'The bot cannot be reached');
  await write('three');
  await shows('[role=alert]', 'Your text is still here');
  // The page stays away while the room moves on.
  await page.context().setOffline(true);
  await world.start();
  await client.post(room.id, { text: 'two' });
  await reach(room.id, 'resting');
  await page.context().setOffline(false);
  const before = ['dana: one', 'claude: First.', 'dana: two', 'claude: Second.'];
  await settles(said, before);
  await settles(() => page.locator('.banner').count(), 0);

  await page.reload();
  await settles(said, before);
  t.expect(await box.inputValue()).toBe('three');
  await box.press('Enter');
  await settles(said, [...before, 'dana: three', 'claude: Third.']);
});

test('a message whose answer was lost counts once when it is sent again', async (t) => {
  const { client, open } = await startSite(t);
  const { room } = await client.open({ choices: alone });
  const { page, box, settles, shows, write } = await open();
  await page.route('**/messages', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await write('once');
  await shows('[role=alert]', 'Your text is still here');
  await box.press('Enter');
  await settles(() => box.inputValue(), '');
  const { messages } = await client.room(room.id);
  t.expect(messages.filter(({ from }) => from === 'person')).toMatchObject([{ text: 'once' }]);

  await write('x'.repeat(1_100_000));
  await shows('[role=alert]', 'more than the limit of 1 MB');
  t.expect(await box.inputValue()).toHaveLength(1_100_000);
});

test('markup in a reply, a topic, a tool call or a request stays text, and no image is loaded', async (t) => {
  const { world, client, open } = await startSite(t);
  const script = '<script>alert(1)</script><img src=x onerror=alert(2)>';
  const reply = `${script}\n\n![chart](https://example.invalid/a.png) [run](javascript:alert(3))\n\n|a|\n|-:|\n|1|`;
  world.clis.script('claude', [{ tool: script }, { gate: 'a' }, { command: script }, reply]);
  await client.open({ text: script, choices: alone });
  const { page, button, shows } = await open();
  await shows('.live footer', script);
  world.clis.release('a');
  await shows('.question pre', script);
  await button('Deny').click();
  for (const part of ['h1', 'nav a', '.person .plain', '.note', '[role=log] .markdown']) await shows(part, script);
  t.expect(await page.locator('body script, main img, main [onerror]').count()).toBe(0);
  const links = await page.locator('.markdown a').evaluateAll((all) => all.map(({ href, target }) => [href, target]));
  t.expect(links).toEqual([['https://example.invalid/a.png', '_blank']]);
  t.expect(await page.locator('td').evaluate((cell) => getComputedStyle(cell).textAlign)).toContain('right');
});

test('the buttons retry, stop, pause, resume and end a room, and fetch its transcript', async (t) => {
  const { world, client, open, reach } = await startSite(t);
  world.clis.script('claude', [{ crash: 'out of <b>cheese</b>' }], ['Trying again. ', { hang: true }]);
  const { room } = await client.open({ text: 'go', choices: alone });
  const { page, button, shows } = await open();
  await shows('.question', 'out of <b>cheese</b>');
  await shows('nav a', 'Something failed');
  await button('Retry').click();
  await shows('.live', 'Trying');
  await shows('.failure', 'A turn of claude failed: crashed');
  for (const [label, status] of Object.entries({ Stop: 'resting', Pause: 'paused', Resume: 'resting', End: 'ended' })) {
    await button(label).first().click();
    await reach(room.id, status);
    await shows(`.standing:has(.${status})`, '');
  }
  await button('Transcript').first().click();
  const [download] = await Promise.all([page.waitForEvent('download'), button(/^Download .*\.md$/).click()]);
  t.expect(readFileSync(await download.path(), 'utf8')).toContain('go');
  await button(/^Show .*\.md$/).click();
  await shows('.file h1', 'go');
});

test('the box runs commands, and a mistyped one wakes no agent', async (t) => {
  const { world, client, open } = await startSite(t);
  await client.open({ choices: alone });
  const { box, said, settles, shows, write } = await open();
  await write('/stauts');
  await shows('[role=alert]', '"stauts" is not a command');
  t.expect(await box.inputValue()).toBe('/stauts');
  await box.fill('/ad');
  await shows('.commands', 'Give an agent a seat');
  await box.press('Tab');
  await box.pressSequentially('codex');
  await box.press('Enter');
  await shows('.agent', 'codex');
  await settles(() => box.inputValue(), '');
  await write('/run nope a long brief');
  await shows('.answer', /no flow called|already open/);
  t.expect(await box.inputValue()).toBe('/run nope a long brief');
  await write('/room help');
  await shows('.answer', 'Roomful commands');
  await write('// a note');
  await shows('.speech .tag', 'aside');
  t.expect(world.clis.prompts('claude')).toEqual([]);

  await write('/etc/hosts is wrong');
  await until(() => world.clis.prompts('claude')[0]);
  await settles(async () => (await said()).includes('dana: /etc/hosts is wrong'), true);
});

test("a flow's step shows, and its gate is answered on the page", async (t) => {
  const { world, open } = await startSite(t);
  mkdirSync(join(world.machine.home, 'flows'));
  world.machine.write(
    'flows/ship.yaml',
    `steps:
  - { name: plan, agent: claude, prompt: Plan it., approve_after: true }
  - { name: do, agent: codex, prompt: Do it. }`,
  );
  const { page, button, shows } = await open();
  await button('New room').first().click();
  await page.getByLabel('First message').fill('/run ship the fix');
  await button('Open room').click();
  await shows('.flow', 'Flow ship · step 1 of 2: plan');
  await shows('nav a', 'The flow needs approval');
  await button('Approve').click();
  await shows('.flow', 'Flow ship · done');
  await page.getByText('What Roomful told the agents').first().click();
  await shows('details[open]', 'dana approved the result of step plan');
});
