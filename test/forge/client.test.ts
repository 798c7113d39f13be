import { describe, it } from 'vitest';
import { z } from 'zod';
import { Network } from '../../src/base/network/network.ts';
import { gitHubSite } from '../../src/forge/github/api.ts';
import { Client } from '../../src/forge/http/client.ts';
import { EtagCache } from '../../src/forge/http/etag-cache.ts';
import { Sites } from '../../src/forge/sites.ts';
import { TestClock } from '../support/clock.ts';
import { startFront } from './support/front.ts';

const TOKEN = 'forge-secret-1234567890';
const { signal } = new AbortController();
const json = (body, status = 200, headers = {}) => ({ status, headers, body: JSON.stringify(body) });

/** A client of a site that gives these answers, one for each request. */
async function scripted(t, answers) {
  const clock = new TestClock();
  const site = await startFront(t, () => answers.shift() ?? json({}));
  const account = { type: 'github', url: site.url, token: TOKEN, tokenEnv: 'GITHUB_TOKEN' };
  const client = new Client(gitHubSite(account), new Network({}), clock);
  const call = (extra = {}) => ({ path: '/repos/a/b', to: 'read it', signal, ...extra });
  const get = (extra?) => client.json(call(extra), z.object({ n: z.number().optional() }));
  const forge = (type) => new Sites(new Network({}), clock).forge({ ...account, type, repository: 'a/b' });
  return { site, clock, client, call, get, forge, fail: (extra?) => get(extra).catch((error) => error) };
}

describe.concurrent("a forge's client", () => {
  const date = 'Thu, 01 Jan 2015 00:00:00 GMT';
  const reset = String(Date.parse(date) / 1000 + 600);
  it.for([
    ['retry-after', json({}, 403, { 'retry-after': '90' }), 90],
    [
      "a reset, by the site's clock",
      json({}, 403, { date, 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset }),
      600,
    ],
    ['a secondary limit', json({ message: 'You have exceeded a secondary rate limit' }, 403), 60],
    ['a bare 429', { status: 429 }, 60],
  ])('sends nothing until the end of %s', async ([, answer, seconds], t) => {
    const { site, clock, get, fail } = await scripted(t, [answer]);
    const { failure } = await fail();
    t.expect(failure.kind).toBe('rate-limit');
    t.expect(Math.round(failure.waitMs / 1000)).toBe(seconds);
    clock.advance((seconds - 20) * 1000);
    t.expect((await fail()).failure.kind).toBe('rate-limit');
    t.expect(site.requests).toHaveLength(1);
    clock.advance(20_000);
    t.expect(await get()).toEqual({});
  });

  it('waits twice as long after a second limit that names no time', async (t) => {
    const { clock, fail } = await scripted(t, [{ status: 429 }, { status: 429 }]);
    clock.advance((await fail()).failure.waitMs);
    t.expect((await fail()).failure.waitMs).toBeGreaterThan(110_000);
  });

  it('keeps writes a second apart, and lets a read pass between them', async (t) => {
    const { site, clock, get } = await scripted(t, []);
    const waits = [];
    clock.monotonic = () => 0;
    clock.after = (ms, run) => {
      if (ms <= 1000) waits.push({ ms, run });
      return () => {};
    };
    await get({ body: {} });
    const second = get({ body: {} });
    await get();
    t.expect(site.requests.map(({ line }) => line.split(' ')[0])).toEqual(['POST', 'GET']);
    t.expect(waits).toMatchObject([{ ms: 1000 }]);
    waits[0].run();
    await second;
  });

  it('sends one request at a time; a stop ends a wait, and a timeout ends all of them', async (t) => {
    const { site, clock, get, fail } = await scripted(t, []);
    const held = site.hold(/GET/, 'before');
    const stop = new AbortController();
    const [hanging, waiting, stopped] = [fail(), fail(), fail({ signal: stop.signal })];
    await held.reached();
    stop.abort('stopped');
    t.expect(await stopped).toBe('stopped');
    clock.advance(30_000);
    for (const error of [await hanging, await waiting]) t.expect(error.message).toContain('gave no answer in 30 s');
    t.expect(site.requests).toHaveLength(1);
    t.expect(await get()).toEqual({});
  });

  it('repeats a read once if its connection breaks, and never a write', async (t) => {
    const { site, fail } = await scripted(t, []);
    site.refuse(/./);
    for (const error of [await fail(), await fail({ body: {} })])
      t.expect(error.message).toContain('could not be reached');
    t.expect(site.requests.map(({ line }) => line.split(' ')[0])).toEqual(['GET', 'GET', 'POST']);
  });

  it('follows a renamed repository, with the body of a write, and reads from there next time', async (t) => {
    const moved = (status) => ({ status, headers: { location: '/api/v3/repositories/7' } });
    const { site, get } = await scripted(t, [moved(301), json({ n: 1 }), json({ n: 2 }), moved(307), json({ n: 3 })]);
    t.expect([await get(), await get(), await get({ body: { a: 1 } })]).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
    t.expect(site.requests[2].line).toBe('GET /api/v3/repositories/7');
    t.expect(site.requests[4]).toMatchObject({ line: 'POST /api/v3/repositories/7', body: '{"a":1}' });
  });

  it('sends the token to no other origin, by a redirect, a Link or a log', async (t) => {
    const log = `${'x'.repeat(99)}\n`.repeat(20_000);
    const other = await startFront(t, () => ({ status: 200, body: `${log}10%\r100%\r\nthe end\x07\n` }));
    const away = { status: 302, headers: { location: `${other.url}/there` } };
    const linked = json([1], 200, { link: `<${other.url}/page2>; rel="next"` });
    const { client, call, fail } = await scripted(t, [away, linked, json([2]), away]);
    t.expect((await fail()).message).toContain(`redirects to ${other.url}, and the token goes only`);
    t.expect(await client.list(call(), z.number())).toEqual([1, 2]);
    t.expect(other.requests).toEqual([]);

    const end = await client.log(call());
    t.expect(end).toMatch(/^x{99}\n[^]*\n100%\nthe end$/);
    t.expect(end.length).toBeLessThanOrEqual(16_000);
    t.expect(other.requests).toHaveLength(1);
    t.expect(JSON.stringify(other.requests)).not.toContain(TOKEN);
  });

  it.for([
    ['a login page', { status: 200, body: '<html>' }, 'down', 'is not from its API'],
    ['a wrong field', json({ n: 'one' }), 'down', 'has no valid "n"'],
    ['single sign-on', json({}, 403, { 'x-github-sso': 'required' }), 'token', 'Configure SSO'],
    ['an archive', json({ message: 'Repository was archived so is read-only.' }, 403), 'refused', 'was archived'],
    [
      'details',
      json({ message: 'Failed', errors: [{ message: 'No commits\nbetween' }] }, 422),
      'refused',
      'Failed: No commits between',
    ],
    ['an echo of the token', json({ message: `Bad ${TOKEN}` }, 400), 'refused', '"Bad [secret]"'],
  ])('explains %s', async ([, answer, kind, words], t) => {
    const { fail } = await scripted(t, [answer]);
    t.expect(await fail()).toMatchObject({ failure: { kind }, message: t.expect.stringContaining(words) });
  });

  it('forgets the answers that were used longest ago', ({ expect }) => {
    const cache = new EtagCache();
    const entry = { etag: 'e', json: 'x'.repeat(3_000_000), headers: new Headers() };
    for (const url of ['a', 'b', 'a', 'c']) cache.set(url, entry);
    expect(['a', 'b', 'c'].filter((url) => cache.get(url))).toEqual(['a', 'c']);
  });

  it('refuses a classic token without the scope repo', async (t) => {
    const repository = json({ owner: { login: 'a' }, default_branch: 'main' }, 200, {
      'x-oauth-scopes': 'gist, read:org',
    });
    const { forge } = await scripted(t, [repository]);
    await t.expect(forge('github').checkToken(signal)).rejects.toThrow('lacks the scope repo');
  });

  it('takes a cancelled check for neither a pass nor a failure', async (t) => {
    const check = (conclusion, id) => ({ id, name: conclusion, status: 'completed', conclusion });
    const checks = ['cancelled', 'skipped', 'timed_out', 'action_required'].map(check);
    const { forge } = await scripted(t, [json({ check_runs: checks }), json({ state: 'pending', statuses: [] })]);
    const runs = await forge('github').ci('abc', signal);
    t.expect(runs.map(({ state }) => state)).toEqual(['unknown', 'passed', 'failed', 'unknown']);
  });
});
