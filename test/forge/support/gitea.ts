import { randomBytes } from 'node:crypto';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { inject } from 'vitest';
import { readBody } from '../../support/loopback.ts';
import { until } from '../../support/wait.ts';
import { type Answer, type Call, startFront } from './front.ts';
import { gitIn } from './git.ts';
import { giteaApi } from './gitea-api.ts';
import { type Actions, type Backend, PASSWORD, type SeenComment, STRANGER } from './test-forge.ts';

const CI_STATES = { running: 'pending', passed: 'success', failed: 'failure' };
const REVIEW_STATES = { commented: 'COMMENT', approved: 'APPROVED', rejected: 'REQUEST_CHANGES', pending: 'PENDING' };

/** A new repository on the run's Gitea. `seed` pushes its first commit. */
export async function startGitea(t, seed: (remote: string) => unknown): Promise<Backend> {
  const { origin, repositories, token } = inject('gitea');
  const api = giteaApi(origin);
  const name = `shop-${randomBytes(4).toString('hex')}`;
  const repository = `acme/${name}`;
  const root = `/repos/${repository}`;
  const folder = join(repositories, `${repository}.git`);
  const direct = (login: string, owner: string) =>
    `${origin.replace('//', `//${login}:${PASSWORD}@`)}/${owner}/${name}.git`;
  const front = await startFront(t, (call) => forward(origin, call));
  let forked: Promise<unknown> | undefined;

  /** Gitea takes in a push, and checks a pull request, in the background. */
  const eventually = (look: () => Promise<unknown>) =>
    until(
      async () => (await look().catch((error) => delay(150).then(() => Promise.reject(error)))) || delay(150),
      90_000,
    );

  async function list(path: string) {
    const all = [];
    for (let page = 1; ; page++) {
      const items = await api('admin', `GET ${root}${path}${path.includes('?') ? '&' : '?'}limit=50&page=${page}`);
      all.push(...items);
      if (items.length !== 50) return all.sort((a, b) => a.id - b.id);
    }
  }
  const setState = (number: number, state: string) => api('dana', `PATCH ${root}/pulls/${number}`, { state });

  await api('dana', 'POST /orgs/acme/repos', { name, default_branch: 'main' });
  await seed(direct('lee', 'acme'));
  await eventually(async () => !(await api('dana', `GET ${root}`)).empty);

  const actions: Actions = {
    async openPull({
      branch,
      base = 'main',
      title = `Merge ${branch}`,
      body = '',
      fork,
      by = fork ? STRANGER : 'dana',
    }) {
      const head = fork ? `${STRANGER}:${branch}` : branch;
      return (await api(by, `POST ${root}/pulls`, { head, base, title, body })).number;
    },
    async setCi(commit, { state, name: context = 'test', summary = '' }) {
      const status = { state: CI_STATES[state], context, description: summary, target_url: 'https://ci.example.com/1' };
      await api('dana', `POST ${root}/statuses/${commit}`, status);
    },
    comment: (number, body, by = 'dana') => api(by, `POST ${root}/issues/${number}/comments`, { body }),
    review: (number, { text = '', lines = [], state = 'commented', by = 'dana' }) =>
      api(by, `POST ${root}/pulls/${number}/reviews`, {
        event: REVIEW_STATES[state],
        body: text,
        comments: lines.map(({ path, line, text: body }) => ({ path, new_position: line, body })),
      }),
    protect: (branch) => api('dana', `POST ${root}/branch_protections`, { rule_name: branch, enable_push: false }),
    async merge(number, { squash = false, deleteBranch = false } = {}) {
      const how = { Do: squash ? 'squash' : 'merge', delete_branch_after_merge: deleteBranch };
      await eventually(() => api('dana', `POST ${root}/pulls/${number}/merge`, how).then(() => true));
    },
    close: (number) => setState(number, 'closed'),
    reopen: (number) => setState(number, 'open'),
    pulls: async () =>
      (await list('/pulls?state=all')).map(({ number, title, body, user, merged, state, head, base }) => ({
        number,
        url: `${front.url}/${repository}/pulls/${number}`,
        title,
        body,
        author: user.login,
        state: merged ? 'merged' : state,
        branch: head.label,
        base: base.ref,
        commit: head.sha,
      })),
    async comments(number) {
      const seen =
        (kind) =>
        ({ user, body }) => ({ kind, author: user.login, text: body });
      const reviews = await list(`/pulls/${number}/reviews`);
      const lines = [];
      for (const { id } of reviews.filter(({ comments_count }) => comments_count > 0))
        lines.push(...(await api('admin', `GET ${root}/pulls/${number}/reviews/${id}/comments`)));
      return [
        ...(await api('admin', `GET ${root}/issues/${number}/comments`)).map(seen('conversation')),
        ...reviews.filter(({ body }) => body).map(seen('review')),
        ...lines
          .sort((a, b) => a.id - b.id)
          .map((each) => ({ ...seen('line')(each), path: each.path, line: each.position })),
      ] satisfies SeenComment[];
    },
    reviews: async (number) =>
      (await list(`/pulls/${number}/reviews`)).map(({ user, state, body, commit_id }) => ({
        author: user.login,
        state: Object.keys(REVIEW_STATES).find((key) => REVIEW_STATES[key] === state),
        text: body,
        commit: commit_id,
      })),
  };

  return {
    repository,
    token,
    front,
    actions,
    folder,
    direct: direct('lee', 'acme'),
    async fork() {
      await (forked ??= api(STRANGER, `POST ${root}/forks`, {}));
      return direct(STRANGER, STRANGER);
    },
    async pushed({ branch }, commit) {
      const pulls = (await actions.pulls()).filter((pull) => pull.state === 'open' && pull.branch === branch);
      for (const { number } of pulls)
        await eventually(async () => gitIn(folder)('rev-parse', `refs/pull/${number}/head`) === commit);
    },
  };
}

function forward(origin: string, { method, path, headers, body }: Call) {
  return new Promise<Answer>((resolve) => {
    const failed = () => resolve({ status: 502 });
    request(origin + path, { method, headers, agent: false }, (response) => {
      readBody(response).then(
        (content) => resolve({ status: response.statusCode, headers: response.headers, body: content }),
        failed,
      );
    })
      .on('error', failed)
      .end(body);
  });
}
