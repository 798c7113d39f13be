import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { vi } from 'vitest';
import { apiOf } from '../support/control-api.ts';
import { startWorld } from '../support/world.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
export const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };

let browser;

export async function launchBrowser() {
  const paths = NAMES.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const executablePath = paths.find((path) => existsSync(path));
  if (!executablePath) throw new Error(`These tests need one of ${NAMES.join(', ')} on PATH.`);
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

export const closeBrowser = () => browser?.close();

/**
 * Opens `link` in a fresh profile. The test fails if the page throws, breaks its security policy, opens an alert,
 * puts a token in a request's address or sends a request to another origin. Such a request is not let out.
 */
export async function openPage({ onTestFinished, expect }, link: string, options = {}) {
  const { origin } = new URL(link);
  const context = await browser.newContext({ viewport: { width: 1200, height: 760 }, ...options });
  const faults = [];
  context.setDefaultTimeout(30_000);
  await context.route(
    (url) => url.origin !== origin,
    (route) => route.abort(),
  );
  context.on('request', (request) => {
    const url = new URL(request.url());
    if (url.origin !== origin || /token|roomful_/.test(url.search)) faults.push(`A request for ${url.href}`);
  });
  context.on('weberror', (failure) => faults.push(failure.error().message));
  context.on('dialog', (dialog) => faults.push(`An alert: ${dialog.message()}`));
  context.on('console', (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(link);

  const box = page.getByLabel('Message', { exact: true });
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
  /** Each stored message as `name: text`. */
  const said = () =>
    page
      .locator('[role=log] .speech')
      .evaluateAll((all) =>
        all.map((each) => ['.name', '.markdown, .plain'].map((part) => each.querySelector(part).innerText).join(': ')),
      );
  return {
    page,
    box,
    button,
    said,
    /** Waits until `look` gives this. */
    settles: (look, wanted) =>
      vi.waitFor(async () => expect(await look()).toEqual(wanted), { timeout: 30_000, interval: 50 }),
    /** Waits until the part that `selector` picks shows this text. */
    shows: (selector: string, hasText: string | RegExp) => page.locator(selector, { hasText }).first().waitFor(),
    write: async (text: string) => {
      await box.fill(text);
      await button('Send').click();
    },
  };
}

/** A whole bot with the port on, which it keeps over a restart. `open` gives a browser that has followed its link. */
export async function startSite(t, { config = {}, ...options } = {}) {
  const world = await startWorld(t, { ...options, config: { ...config, web: { port: 0 } } });
  const api = apiOf(world);
  const link = await api.client.link();
  world.configure({ ...config, web: { port: Number(new URL(link).port) } });
  return { world, ...api, link, open: (options?) => openPage(t, link, options) };
}
