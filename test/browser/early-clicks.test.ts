import { test } from 'vitest';
import { PHONE, startSite } from './browser.ts';

/** A page on a room whose agent asks to `touch a`, then `touch b`. The page's time stands still until `wait` is called. */
async function start(t, options?) {
  const { world, client, open } = await startSite(t);
  world.clis.script('claude', [{ command: 'touch a' }, { command: 'touch b' }, 'Done.']);
  const { room } = await client.open({ text: 'go', choices: { agents: ['claude'] } });
  const tab = await open(options);
  const { page, button, shows } = tab;
  const approve = button('Approve');
  const isDimmed = async () => (await approve.getAttribute('aria-disabled')) === 'true';
  await approve.click({ trial: true });
  await page.evaluate(() => {
    window.time = performance.now();
    performance.now = () => window.time;
    Object.defineProperty(Event.prototype, 'timeStamp', { get: () => window.time });
  });
  const wait = (ms: number) => page.evaluate((ms) => (window.time += ms), ms);
  /** Lets time pass until the buttons are lit. */
  const light = () => tab.settles(async () => (await wait(1000), isDimmed()), false);
  const { x, y, width, height } = await approve.boundingBox();
  return {
    ...tab,
    approve,
    isDimmed,
    wait,
    light,
    spot: [x + width / 2, y + height / 2],
    /** Someone else approves the first request, and the second takes its place. */
    replace: async () => {
      const [question] = (await client.room(room.id)).questions;
      await client.answer(room.id, question.buttons[0].action);
      await shows('.question', 'touch b');
    },
    /** Denies what is still open, and gives every decision that the agent heard. */
    denyRest: async () => {
      for (const command of ['touch a', 'touch b']) {
        if (command === 'touch a' && (await page.locator('.question', { hasText: command }).count()) === 0) continue;
        await shows('.question', command);
        await light();
        await button('Deny').click();
      }
      await shows('[role=log]', 'Done.');
      return world.clis
        .decisions('claude')
        .map(({ subject, allowed }) => `${subject}: ${allowed ? 'allowed' : 'denied'}`);
    },
  };
}

test('a click 250 ms after the next request took the spot approves nothing, and the button looks dimmed', async (t) => {
  const { page, spot, replace, wait, isDimmed, denyRest } = await start(t);
  await replace();
  await wait(250);
  t.expect(await isDimmed()).toBe(true);
  t.expect(await page.evaluate(([x, y]) => document.elementFromPoint(x, y).textContent, spot)).toBe('Approve');
  await page.mouse.click(...spot);
  t.expect(await denyRest()).toEqual(['touch a: allowed', 'touch b: denied']);
});

test('nor does a tap', async (t) => {
  const { page, spot, replace, wait, denyRest } = await start(t, PHONE);
  await replace();
  await wait(250);
  await page.touchscreen.tap(...spot);
  t.expect(await denyRest()).toEqual(['touch a: allowed', 'touch b: denied']);
});

test('nor does a run of clicks, a press that began too early, a slow double click or a held key', async (t) => {
  const { page, approve, spot, replace, wait, light, denyRest } = await start(t);
  await replace();
  for (let clicks = 0; clicks < 5; clicks++) {
    await wait(400);
    await page.mouse.click(...spot);
  }
  await page.mouse.down();
  await light();
  await page.mouse.up();

  await light();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await approve.focus();
  await page.keyboard.down('Enter');
  await light();
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');

  await page.keyboard.down('Space');
  await light();
  await page.keyboard.up('Space');
  t.expect(await denyRest()).toEqual(['touch a: allowed', 'touch b: denied']);
});

test('a question waits again after it has moved, been covered or been in a hidden tab', async (t) => {
  const { page, box, button, approve, light, settles, isDimmed, denyRest } = await start(t);
  const changes = {
    moved: () => box.fill('one\ntwo\nthree'),
    uncovered: async () => {
      await button('New room').click();
      await settles(() => page.locator('.question button').first().getAttribute('aria-disabled'), 'true');
      await page.evaluate(() => (window.time += 1000));
      await page.keyboard.press('Escape');
    },
    shown: () => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange'))),
  };
  for (const [name, change] of Object.entries(changes)) {
    await light();
    await change();
    await approve.click({ force: true });
    t.expect(await isDimmed(), name).toBe(true);
  }
  t.expect(await denyRest()).toEqual(['touch a: denied', 'touch b: denied']);
});

test('a button waits after the page has scrolled to it, but not after the reader has', async (t) => {
  const { client, open } = await startSite(t);
  const { room } = await client.open({ text: `// ${'a line\n'.repeat(100)}` });
  await client.command(room.id, 'end');
  const { page, button } = await open();
  await page.goto(`${page.url().split('#')[0]}#room=${room.id}`);
  const last = page.locator('.note .buttons button').last();
  await last.click({ trial: true });
  // With time at a stand, a button that is dimmed stays so.
  await page.evaluate(() => {
    const now = performance.now();
    performance.now = () => now;
  });
  await page.locator('.scroller').evaluate((box) => box.scrollTo(0, 0));
  await button('↓ Latest').waitFor();
  await last.dispatchEvent('pointerdown');
  t.expect(await last.getAttribute('aria-disabled')).toBe('false');
  await button('↓ Latest').click();
  await page.locator('.note button[aria-disabled=true]').last().waitFor();
});

test('the buttons of a private answer wait too', async (t) => {
  const { client, open } = await startSite(t);
  const { room } = await client.open({ command: 'start' });
  const { page, box, shows } = await open();
  const answer = { kind: 'notice', text: 'Still open.', buttons: [{ label: 'Push', action: `push:${room.id}:1` }] };
  await page.route('**/commands', (route) => route.fulfill({ json: { answer } }));
  await box.fill('/status');
  const firstSeen = await page.evaluateHandle(() => {
    const seen = {};
    const look = () => (seen.dimmed ??= document.querySelector('.answer .buttons button')?.ariaDisabled);
    new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
    return seen;
  });
  await box.press('Enter');
  await shows('.answer button[aria-disabled=false]', 'Push');
  t.expect(await firstSeen.jsonValue()).toEqual({ dimmed: 'true' });
});
