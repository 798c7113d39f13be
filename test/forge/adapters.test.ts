import { describe, inject, it } from 'vitest';
import { Network } from '../../src/base/network/network.ts';
import { Sites } from '../../src/forge/sites.ts';
import { TestClock } from '../support/clock.ts';
import { registerRunner } from './gitea-runner.ts';
import { FORGES, startForge } from './support/forges.ts';
import { giteaApi } from './support/gitea-api.ts';
import { BOT } from './support/test-forge.ts';

const { signal } = new AbortController();
const lines = (last: string) => `${Array.from({ length: 30 }, (_, n) => `line ${n + 1}\n`).join('')}${last}\n`;
const ODD_NAME = 'é b.txt';

/** An adapter on a new repository. Its clock skips the pause between writes, and `again` is the one after a restart. */
async function connect(t, type) {
  const { forge: site } = await startForge(t, type, { files: { 'a.txt': lines('old') } });
  const clock = new TestClock();
  const after = clock.after;
  clock.after = (ms, run) => after(ms <= 1000 ? 0 : ms, run);
  const again = (keys = {}) =>
    new Sites(new Network({}), clock).forge({ ...site.config, token: site.token, tokenEnv: 'SHOP_TOKEN', ...keys });
  return { site, clock, forge: again(), again };
}

describe.concurrent.each(FORGES)('the adapter for %s', (type) => {
  it('opens, follows and reviews a pull request, and makes each write once', async (t) => {
    const { expect } = t;
    const { site, forge, again } = await connect(t, type);
    expect(await forge.access(signal)).toEqual({ login: BOT, canPush: true, defaultBranch: 'main' });
    expect(await forge.checkToken(signal)).toEqual([]);

    const branch = 'roomful/a#1';
    const commit = await site.push({ branch, files: { 'a.txt': lines('new'), [ODD_NAME]: '++ b/a.txt\n' } });
    expect(await forge.findPullRequest(branch, signal)).toBeUndefined();
    const request = { branch, base: 'main', title: 'Mend it', description: 'Why' };
    const lost = site.hold(/POST .*pulls$/);
    const first = forge.open(request, signal).catch((error) => error);
    await lost.reached();
    lost.drop();
    expect((await first).failure).toEqual({ kind: 'down' });
    const [pull, twin] = await Promise.all([forge.open(request, signal), again().open(request, signal)]);
    const { number } = pull;
    expect(twin).toEqual(pull);
    expect(pull).toMatchObject({
      title: 'Mend it',
      author: BOT,
      state: 'open',
      base: 'main',
      branch,
      commit,
      fork: false,
    });
    expect(await site.pulls()).toMatchObject([{ number, url: pull.url, body: 'Why' }]);

    // CI: nothing, then the latest attempt of each.
    expect(await forge.ci(commit, signal)).toEqual([]);
    await site.setCi(commit, { state: 'failed', name: 'lint', summary: '2 errors' });
    const [failed] = await forge.ci(commit, signal);
    expect(failed).toMatchObject({ name: 'lint', state: 'failed', summary: '2 errors' });
    expect(await forge.log(failed, signal)).toBeUndefined();
    await site.setCi(commit, { state: 'running', name: 'lint' });
    await site.setCi(commit, { state: 'passed', name: 'test' });
    const runs = await forge.ci(commit, signal);
    expect(runs.map(({ name, state }) => `${name} ${state}`).sort()).toEqual(['lint running', 'test passed']);
    expect(runs.map(({ id }) => id)).not.toContain(failed.id);

    // Comments: all three kinds, and those that the token's owner typed, but no draft.
    await site.comment(number, 'Why?', 'lee');
    await site.comment(number, 'Typed by hand', BOT);
    await site.review(number, { text: 'Nearly', lines: [{ path: 'a.txt', line: 31, text: 'Rename' }] });
    await site.review(number, { state: 'approved', by: 'lee' });
    await site.review(number, { state: 'pending', text: 'Draft', lines: [{ path: 'a.txt', line: 31, text: 'Hm' }] });
    const comments = await forge.comments(number, signal);
    const said = ['lee: Why?', `${BOT}: Typed by hand`, 'dana: Nearly', 'dana: Rename'];
    expect(comments.map(({ author, text }) => `${author}: ${text}`)).toEqual(said);
    expect(comments[3].on).toEqual({ path: 'a.txt', line: 31 });
    expect(new Set(comments.map(({ id }) => id)).size).toBe(4);

    const reply = { key: 'room --> 1', text: 'Renamed', to: comments[3].id };
    await Promise.all([forge.reply(number, reply, signal), forge.reply(number, reply, signal)]);
    await again().reply(number, reply, signal);
    const own = async (text) =>
      (await site.comments(number)).filter((each) => each.author === BOT && each.text.includes(text));
    const replies = await own('Renamed');
    expect(replies).toMatchObject([{ kind: type === 'github' ? 'line' : 'conversation' }]);
    if (type === 'gitea') expect(replies[0].text).toContain(comments[3].url);

    const review = {
      key: 'review-1',
      commit,
      body: 'Four findings',
      comments: [
        { path: 'a.txt', line: 28, text: 'In the context' },
        { path: 'a.txt', line: 27, text: 'Above the hunk' },
        { path: ODD_NAME, line: 1, text: 'In a new file' },
        { path: 'add.js', line: 1, text: 'In another file' },
      ],
    };
    const posted = await forge.review(number, review, signal);
    expect(posted).toEqual({ url: expect.stringContaining(pull.url), inBody: 2 });
    expect(await again().review(number, review, signal)).toEqual(posted);
    expect(await own('In the context')).toMatchObject([{ kind: 'line', path: 'a.txt', line: 28 }]);
    expect(await own('In a new file')).toMatchObject([{ kind: 'line', path: ODD_NAME, line: 1 }]);
    expect((await site.reviews(number)).filter(({ author, text }) => author === BOT && text)).toMatchObject([
      { state: 'commented', commit, text: expect.stringMatching(/Four findings[^]*`a.txt:27`[^]*`add.js:1`/) },
    ]);
    expect(await forge.comments(number, signal)).toEqual(comments);

    // Someone else's copy of a marker hides nothing.
    await site.comment(number, replies[0].text, 'sam');
    expect(await forge.comments(number, signal)).toContainEqual(
      expect.objectContaining({ author: 'sam', text: expect.stringContaining('<!-- roomful:') }),
    );

    // A review of an earlier commit: GitHub places its lines, and Gitea would misplace them.
    await site.push({ branch, files: { 'a.txt': `top\n${lines('new')}` } });
    const late = {
      key: 'review-2',
      commit,
      body: 'Late',
      comments: [{ path: 'a.txt', line: 1, text: 'Only in the new diff' }, review.comments[0]],
    };
    expect(await forge.review(number, late, signal)).toMatchObject({ inBody: type === 'github' ? 1 : 2 });

    // What the token's owner has drafted stays a draft.
    await site.review(number, {
      state: 'pending',
      text: 'Mine',
      lines: [{ path: 'a.txt', line: 1, text: 'Private' }],
      by: BOT,
    });
    expect(await forge.review(number, { ...review, key: 'review-3', body: 'Third' }, signal)).toMatchObject({
      inBody: 4,
    });
    expect(await own('Third')).toMatchObject([{ kind: 'conversation' }]);
    expect((await forge.comments(number, signal)).map(({ text }) => text)).not.toContain('Private');

    // A try after a long outage finds its pull request closed. Only one that knows of that opens another.
    await site.close(number);
    expect(await again().open(request, signal)).toMatchObject({ number, state: 'closed' });
    const next = await forge.open({ ...request, after: number }, signal);
    expect(next).toMatchObject({ number: number + 1, state: 'open' });

    await site.merge(next.number, { deleteBranch: true });
    expect(await forge.open({ ...request, after: number }, signal)).toMatchObject({
      state: 'merged',
      branch,
      fork: false,
    });
    expect(await forge.findPullRequest(branch, signal)).toBeUndefined();
  });

  it("tells a fork's pull request from its own, and names the cause of each failure", async (t) => {
    const { expect } = t;
    const { site, forge, again } = await connect(t, type);
    await site.push({ branch: 'topic', fork: true, files: { 'b.txt': 'b\n' } });
    const number = await site.openPull({ branch: 'topic', fork: true });
    expect(await forge.pullRequest(number, signal)).toMatchObject({ fork: true, branch: 'topic', author: 'sam' });
    expect(await forge.findPullRequest('topic', signal)).toBeUndefined();
    await site.close(number);
    expect(await forge.pullRequest(number, signal)).toMatchObject({ state: 'closed' });

    const failure = (work) =>
      work.then(
        () => 'none',
        (error) => `${error.failure.kind}: ${error.message}`,
      );
    expect(await failure(again({ token: 'x'.repeat(40) }).access(signal))).toMatch(
      /^token: .*SHOP_TOKEN.*expired.*Make a new one/,
    );
    expect(await failure(again({ repository: 'acme/nope' }).access(signal))).toMatch(
      /^not-found: .*acme\/nope.*`repository`/,
    );
    expect(await failure(forge.pullRequest(99, signal))).toMatch(/^not-found: .*#99/);
    const unpushed = { branch: 'nope', base: 'main', title: 'T', description: '' };
    expect(await failure(forge.open(unpushed, signal))).toMatch(/^(?:refused|not-found): .*from nope into/);
    const end = site.down();
    expect(await failure(forge.access(signal))).toMatch(/^down: .*503/);
    end();
    site.rateLimit(120);
    expect(await failure(forge.access(signal))).toMatch(/^rate-limit: .*Try again in 2 min/);
  });
});

describe.concurrent.runIf(FORGES.includes('github'))('the adapter for github alone', () => {
  it('polls for free, reads every page, answers the top of a thread, and never takes a 403 for a pass', async (t) => {
    const { expect } = t;
    const { site, forge, clock } = await connect(t, 'github');
    const commit = await site.push({ branch: 'topic', files: { 'a.txt': lines('new') } });
    const number = await site.openPull({ branch: 'topic' });
    for (let n = 0; n < 100; n++) await site.comment(number, `Comment ${n}`);
    await site.setCi(commit, { state: 'failed', log: '\x1b[31mexpected 5\x1b[0m\n##[error]Exit 1\nCleaning up\n' });
    const poll = async () => [
      await forge.pullRequest(number, signal),
      await forge.ci(commit, signal),
      await forge.comments(number, signal),
    ];
    const first = await poll();
    const charged = site.charged();
    expect(await poll()).toEqual(first);
    expect(site.charged()).toBe(charged);
    expect(forge.requests).toEqual({ all: site.requests.length, charged: site.charged() });
    await site.comment(number, 'On page two');
    expect(await forge.comments(number, signal)).toHaveLength(101);
    expect(await forge.log(first[1][0], signal)).toBe('expected 5\n##[error]Exit 1');

    await site.review(number, { lines: [{ path: 'a.txt', line: 31, text: 'Top' }] });
    await site.replyInThread(number, 'Top', 'Below');
    const below = (await forge.comments(number, signal)).find(({ text }) => text === 'Below');
    await forge.reply(number, { key: 'k', text: 'Answer', to: below.id }, signal);
    expect((await site.comments(number)).at(-1)).toMatchObject({ kind: 'line', author: BOT });

    const states = async () => (await forge.ci(commit, signal)).map(({ name, state }) => `${name} ${state}`);
    site.rights.checks = false;
    expect(await states()).toEqual(['test failed', 'Checks of other apps unknown']);
    site.rights.actions = false;
    expect(await states()).toEqual(['GitHub Actions unknown', 'Checks of other apps unknown']);
    expect(await forge.checkToken(signal)).toMatchObject([
      expect.stringContaining('read access to Actions'),
      expect.any(String),
    ]);
    expect(site.requests.filter(({ status }) => status === 403)).toHaveLength(2);
    Object.assign(site.rights, { checks: true, actions: true, write: false });
    clock.advance(3_600_000);
    expect(await states()).toEqual(['test failed']);
    await expect(forge.reply(number, { key: 'j', text: 'No' }, signal)).rejects.toThrow(
      /may not comment.*It needs the scope repo/,
    );
  });
});

describe.concurrent.runIf(FORGES.includes('gitea'))('the adapter for gitea alone', () => {
  it("reads each job's own log, clears a review that was cut off, and names a missing scope", async (t) => {
    const { expect } = t;
    const { site, forge, again } = await connect(t, 'gitea');
    const job = { 'runs-on': 'test', steps: [{ run: 'false' }] };
    const workflow = JSON.stringify({ on: 'push', jobs: { lint: job, unit: job } });
    const commit = await site.push({ branch: 'topic', files: { '.gitea/workflows/ci.yml': workflow, 'b.txt': 'b\n' } });
    const failNext = await registerRunner(site.repository);
    for (let n = 0; n < 2; n++) await failNext((name) => `\x1b[31m${name} broke\x1b[0m`);
    const runs = (await forge.ci(commit, signal)).sort((a, b) => a.name.localeCompare(b.name));
    const failed = { state: 'failed', url: expect.stringContaining(`${site.url}/${site.repository}/actions/`) };
    expect(runs).toMatchObject([failed, failed]);
    const withToken = async (login, scopes) => {
      const made = await giteaApi(inject('gitea').origin)(login, `POST /users/${login}/tokens`, {
        name: 'other',
        scopes,
      });
      return again({ token: made.sha1 });
    };
    const owner = await withToken('dana', ['read:repository']);
    expect(await Promise.all(runs.map((run) => owner.log(run, signal)))).toEqual(['lint broke', 'unit broke']);
    expect(await forge.log(runs[0], signal)).toBeUndefined();
    expect(await forge.checkToken(signal)).toEqual([expect.stringContaining('The logs of Actions cannot be read')]);

    const number = await site.openPull({ branch: 'topic' });
    const finding = { path: 'b.txt', line: 1, text: 'Why b?' };
    const half = { ...finding, text: '<!-- roomful:0a -->\n\nWhy b?' };
    await site.review(number, { state: 'pending', text: 'Half', lines: [half], by: BOT });
    await forge.review(number, { key: 'k', commit, body: 'One', comments: [finding] }, signal);
    expect((await site.comments(number)).map(({ kind }) => kind)).toEqual(['review', 'line']);

    const narrow = await withToken(BOT, ['write:repository', 'read:issue', 'read:user']);
    await expect(narrow.checkToken(signal)).rejects.toThrow(/may not comment.*It needs the scopes/);
  });
});
