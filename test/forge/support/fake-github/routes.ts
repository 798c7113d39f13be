import { BOT, STRANGER } from '../test-forge.ts';
import { notFound, Refusal, type Repository } from './repository.ts';
import { shapesAt } from './shapes.ts';

const REPO = '/repos/{owner}/{repo}';
const PULL = `${REPO}/pulls/{pull_number}`;

/**
 * The operations that the fake has, by their names in the OpenAPI file. Each gives a `body`, a `text`, or a `list` that is
 * cut into pages and perhaps put in a `wrap`.
 */
export function routesOf(repo: Repository, { site, rights, logUrl }) {
  const shape = shapesAt(site);
  const since = (items, query) => items.filter(({ at }) => !(Date.parse(at) < Date.parse(query.get('since'))));
  const latest = (runs, ref: string) => {
    const commit = repo.tip(ref) ?? ref;
    return [...new Map(runs.filter((run) => run.commit === commit).map((run) => [run.name, run])).values()];
  };
  const counted = (key: string, list) => ({ list, wrap: (page) => ({ total_count: list.length, [key]: page }) });
  const job = (id: string) => repo.checks.find((check) => check.id === Number(id)) ?? notFound();
  const need = (right: string) => {
    if (!rights[right]) throw new Refusal(403, 'Resource not accessible by personal access token');
  };

  return {
    'GET /user': () => ({ body: shape.account(BOT) }),
    [`GET ${REPO}`]: () => ({
      body: { ...shape.repository(), permissions: { admin: false, push: rights.write, pull: true } },
    }),
    [`GET ${REPO}/pulls`]: ({ query }) => {
      const state = query.get('state') ?? 'open';
      const [head, base] = [query.get('head'), query.get('base')];
      const pulls = repo.pulls.filter(
        (pull) =>
          (state === 'all' || pull.state === state) &&
          // GitHub ignores a `head` without an owner.
          (!head?.includes(':') || head === `${pull.fork ? STRANGER : 'acme'}:${pull.branch}`) &&
          (!base || base === pull.base),
      );
      if (query.get('sort') === 'updated') pulls.sort((a, b) => a.updated.localeCompare(b.updated));
      const direction = query.get('direction') ?? ((query.get('sort') ?? 'created') === 'created' ? 'desc' : 'asc');
      return { list: (direction === 'desc' ? pulls.reverse() : pulls).map(shape.listedPull) };
    },
    [`POST ${REPO}/pulls`]: ({ body }) => {
      need('write');
      return { status: 201, body: shape.pull(repo.open(BOT, body)) };
    },
    [`GET ${PULL}`]: ({ pull, accept }) =>
      accept.endsWith('diff') ? { text: repo.diff(pull.baseCommit, pull.commit).text } : { body: shape.pull(pull) },
    [`GET ${PULL}/files`]: ({ pull }) => ({ list: repo.diff(pull.baseCommit, pull.commit).files.map(shape.file) }),
    [`GET ${REPO}/compare/{basehead}`]: ({ params, accept }) => {
      if (!accept.endsWith('diff')) throw new Error('the fake compares only as a diff');
      try {
        return { text: repo.diff(...params.basehead.split('...')).text };
      } catch {
        return notFound();
      }
    },

    [`GET ${REPO}/issues/{issue_number}/comments`]: ({ pull, query }) => ({
      list: since(pull.comments, query).map((each) => shape.comment(pull, each)),
    }),
    [`POST ${REPO}/issues/{issue_number}/comments`]: ({ pull, body }) => {
      need('write');
      return { status: 201, body: shape.comment(pull, repo.comment(pull, BOT, body.body)) };
    },
    [`GET ${PULL}/comments`]: ({ pull, query }) => ({
      list: since(repo.visible(pull).lines, query).map((each) => shape.line(pull, each)),
    }),
    [`POST ${PULL}/comments/{comment_id}/replies`]: ({ pull, params, body }) => {
      need('write');
      return { status: 201, body: shape.line(pull, repo.reply(pull, BOT, Number(params.comment_id), body.body)) };
    },
    [`GET ${PULL}/reviews`]: ({ pull }) => ({
      list: repo.visible(pull).reviews.map((each) => shape.review(pull, each)),
    }),
    [`POST ${PULL}/reviews`]: ({ pull, body }) => {
      need('write');
      return { body: shape.review(pull, repo.review(pull, BOT, body)) };
    },

    [`GET ${REPO}/commits/{ref}/status`]: ({ params: { ref } }) => {
      const list = latest(repo.statuses, ref).map(shape.status);
      const state = ['failure', 'pending', 'success'].find((one) => list.some((status) => status.state === one));
      const about = { sha: repo.tip(ref) ?? ref, repository: shape.repository(), commit_url: site, url: site };
      return {
        list,
        wrap: (statuses) => ({ ...about, state: state ?? 'pending', total_count: list.length, statuses }),
      };
    },
    [`GET ${REPO}/commits/{ref}/check-runs`]: ({ params: { ref }, query }) => {
      need('checks');
      const all = query.get('filter') === 'all';
      const checks = all ? repo.checks.filter(({ commit }) => commit === ref) : latest(repo.checks, ref);
      return counted('check_runs', checks.map(shape.check));
    },
    [`GET ${REPO}/actions/runs`]: ({ query }) => {
      need('actions');
      const commits = query.has('head_sha') ? [query.get('head_sha')] : repo.checks.map(({ commit }) => commit);
      const runs = [...new Set(commits)].map((commit) => latest(repo.checks, commit)).filter(({ length }) => length);
      return counted(
        'workflow_runs',
        runs.map((checks) => shape.run(checks)),
      );
    },
    [`GET ${REPO}/actions/runs/{run_id}/jobs`]: ({ params }) => {
      need('actions');
      const { commit } = repo.checks.find(({ run }) => run === Number(params.run_id)) ?? notFound();
      return counted('jobs', latest(repo.checks, commit).map(shape.job));
    },
    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ params }) => {
      need('actions');
      return { status: 302, headers: { location: logUrl(job(params.job_id)) } };
    },
  };
}
