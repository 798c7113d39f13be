import { listen } from '../../../support/loopback.ts';
import { startFront } from '../front.ts';
import { type Actions, type Backend, STRANGER } from '../test-forge.ts';
import { apiOf } from './api.ts';
import { serveGit } from './git-http.ts';
import { Repository } from './repository.ts';
import { routesOf } from './routes.ts';
import { loadSpec } from './spec.ts';

const TOKEN = 'forge-secret-0f1e2d3c4b5a69788796a5b4';
const EVENTS = { commented: 'COMMENT', approved: 'APPROVE', rejected: 'REQUEST_CHANGES', pending: undefined };
const STATES = { COMMENTED: 'commented', APPROVED: 'approved', CHANGES_REQUESTED: 'rejected', PENDING: 'pending' };

/**
 * GitHub Enterprise on loopback, with the repository acme/shop. The test fails if a request or an answer is not in the
 * OpenAPI file, or if the token goes anywhere but to the API. `seed` pushes the first commit.
 */
export async function startFakeGithub(t, seed: (remote: string) => unknown, now = Date.now): Promise<Backend> {
  const repo = new Repository(now);
  await seed(repo.folder);
  const violations: string[] = [];
  const rights = { write: true, checks: true, actions: true };

  // Logs are on another origin, behind a link that lasts a minute.
  const storage = await listen();
  const logUrl = ({ id }) => `${storage.origin}/${id}?expires=${now() + 60_000}`;
  storage.server.on('request', ({ url, headers }, response) => {
    if (headers.authorization || JSON.stringify([url, headers]).includes(TOKEN))
      violations.push('The token was sent to the host of the logs');
    const { pathname, searchParams } = new URL(url, storage.origin);
    const check = repo.checks.find(({ id }) => pathname === `/${id}`);
    if (!check || Number(searchParams.get('expires')) < now()) response.writeHead(403).end();
    else
      response
        .writeHead(200, { 'content-type': 'text/plain' })
        .end(check.log.replace(/^(?=.)/gm, `${check.at.replace('Z', '.0000000Z')} `));
  });
  t.onTestFinished(() => {
    storage.server.close();
    storage.server.closeAllConnections();
    t.expect(violations).toEqual([]);
  });

  const front = await startFront(t, async (call) => {
    if (call.path.startsWith('/api/v3/')) return api.serve(call);
    if (!call.path.includes('.git/')) return { status: 404, body: 'Not Found' };
    repo.sync();
    return serveGit(repo.root, TOKEN, call);
  });
  const site = front.url;
  const routes = routesOf(repo, { site, rights, logUrl });
  const api = apiOf(repo, routes, { site, token: TOKEN, now, violations }, await loadSpec());

  const actions: Actions = {
    openPull: async ({ branch, base = 'main', title = `Merge ${branch}`, body, fork, by = fork ? STRANGER : 'dana' }) =>
      repo.open(by, { head: fork ? `${STRANGER}:${branch}` : branch, base, title, body }).number,
    async setCi(commit, { name = 'test', ...result }) {
      if (result.log === undefined)
        return void repo.statuses.push({ ...repo.stamp('status'), commit, name, ...result });
      const others = repo.checks.filter((check) => check.commit === commit);
      // A job keeps its id until it ends, and each further attempt has a new one.
      const running = others.find((check) => check.name === name && check.state === 'running');
      const run = others[0]?.run ?? repo.stamp('run').id + 1000;
      if (running) Object.assign(running, result);
      else repo.checks.push({ ...repo.stamp('check'), run, commit, name, ...result });
    },
    comment: async (number, text, by = 'dana') => void repo.comment(repo.pull(number), by, text),
    async review(number, { text, lines = [], state = 'commented', by = 'dana' }) {
      const comments = lines.map(({ path, line, text: body }) => ({ path, line, body }));
      repo.review(repo.pull(number), by, { event: EVENTS[state], body: text, comments });
    },
    protect: async (branch) => repo.protect(branch),
    merge: async (number, how) => repo.merge(repo.pull(number), how),
    close: async (number) => repo.setState(repo.pull(number), 'closed'),
    reopen: async (number) => repo.setState(repo.pull(number), 'open'),
    async pulls() {
      repo.sync();
      return repo.pulls.map(({ number, title, body, author, state, merge, branch, base, commit }) => ({
        number,
        url: `${site}/acme/shop/pull/${number}`,
        title,
        body: body ?? '',
        author,
        state: merge ? 'merged' : state,
        branch,
        base,
        commit,
      }));
    },
    async comments(number) {
      const { comments, reviews, lines } = repo.pull(number);
      const seen =
        (kind) =>
        ({ author, body }) => ({ kind, author, text: body });
      return [
        ...comments.map(seen('conversation')),
        ...reviews.filter(({ body }) => body).map(seen('review')),
        ...lines.map((each) => ({ ...seen('line')(each), path: each.path, line: each.line })),
      ];
    },
    reviews: async (number) =>
      repo
        .pull(number)
        .reviews.map(({ author, state, body, commit }) => ({ author, state: STATES[state], text: body, commit })),
  };

  const extras = {
    /** How many requests have counted against the rate limit. */
    charged: api.charged,
    /** Spends this hour's limit, but for so many requests. */
    leave: (requests: number) => api.leave(requests),
    /** What the token may do. A test can turn each off. */
    rights,
    /** Answers in the thread of the first line comment that holds `to`. */
    async replyInThread(number: number, to: string, text: string, by = 'dana') {
      const pull = repo.pull(number);
      repo.reply(pull, by, pull.lines.find(({ body }) => body.includes(to)).id, text);
    },
  };
  return {
    repository: 'acme/shop',
    token: TOKEN,
    front,
    actions: { ...actions, ...extras },
    folder: repo.folder,
    direct: repo.folder,
    fork: async () => repo.fork(),
    pushed: async () => repo.sync(),
  };
}
