// The JSON of GitHub's answers, with every field that its OpenAPI file requires.
import { STRANGER } from '../test-forge.ts';

const LONG_AGO = '2020-01-01T00:00:00Z';
const words = (text: string) => text.trim().split(/\s+/);
const each = (names: string, value: (name: string) => unknown, suffix = '') =>
  Object.fromEntries(words(names).map((name) => [name + suffix, value(name)]));
const links = (names: string, root: string) => each(names, (name) => `${root}/${name}`, '_url');
const hrefs = (names: string, href: string) => each(names, () => ({ href }));
const node = (id: number) => ({ id, node_id: `N_${id}` });
const idOf = (name: string) => Buffer.from(name).reduce((sum, byte) => sum + byte, 0);

export function shapesAt(site: string) {
  const api = `${site}/api/v3/repos/acme/shop`;
  const web = `${site}/acme/shop`;

  const user = (login: string) => ({
    ...node(idOf(login)),
    ...links('avatar followers following gists starred subscriptions organizations repos events received_events', site),
    login,
    gravatar_id: '',
    url: `${site}/api/v3/users/${login}`,
    html_url: `${site}/${login}`,
    type: login === 'acme' ? 'Organization' : 'User',
    site_admin: false,
  });
  const by = (login: string) => ({ user: user(login), author_association: login === STRANGER ? 'NONE' : 'MEMBER' });

  const repository = (owner = 'acme') => ({
    ...node(idOf(owner)),
    ...links(
      `archive assignees blobs branches collaborators comments commits compare contents contributors deployments
      downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
      languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription svn
      tags teams trees`,
      api,
    ),
    ...each('forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count', () => 0),
    ...each('network_count subscribers_count', () => 0),
    ...each('archived disabled has_discussions has_downloads has_issues has_pages has_projects has_wiki', () => false),
    ...each('description homepage language license mirror_url', () => null),
    ...each('created_at pushed_at updated_at', () => LONG_AGO),
    name: 'shop',
    full_name: `${owner}/shop`,
    owner: user(owner),
    private: false,
    fork: owner !== 'acme',
    url: `${site}/api/v3/repos/${owner}/shop`,
    html_url: `${site}/${owner}/shop`,
    clone_url: `${site}/${owner}/shop.git`,
    default_branch: 'main',
  });
  const end = (owner: string, ref: string, sha: string) => ({
    label: `${owner}:${ref}`,
    ref,
    sha,
    user: user(owner),
    repo: repository(owner),
  });

  /** As in a list, which does not say `merged`. */
  const listedPull = (pull) => ({
    ...node(pull.id),
    ...by(pull.author),
    ...links(
      'comments commits diff issue patch review_comment review_comments statuses',
      `${api}/pulls/${pull.number}`,
    ),
    ...each('assignee auto_merge milestone', () => null),
    _links: hrefs('comments commits statuses html issue review_comments review_comment self', api),
    url: `${api}/pulls/${pull.number}`,
    html_url: `${web}/pull/${pull.number}`,
    number: pull.number,
    state: pull.state,
    locked: false,
    draft: pull.draft,
    title: pull.title,
    body: pull.body || null,
    labels: [],
    head: end(pull.fork ? STRANGER : 'acme', pull.branch, pull.commit),
    base: end('acme', pull.base, pull.baseCommit),
    created_at: pull.at,
    updated_at: pull.updated,
    closed_at: pull.closed ?? null,
    merged_at: pull.merge ? pull.closed : null,
    merge_commit_sha: pull.merge ?? null,
  });
  const progress = ({ state, at }) => ({
    status: state === 'running' ? 'in_progress' : 'completed',
    conclusion: { running: null, passed: 'success', failed: 'failure' }[state],
    started_at: at,
    completed_at: state === 'running' ? null : at,
  });
  const jobPage = (check) => `${web}/actions/runs/${check.run}/job/${check.id}`;

  return {
    repository,
    listedPull,
    account: (login: string) => ({
      ...user(login),
      ...each('name company blog location email hireable bio', () => null),
      ...each('public_repos public_gists followers following', () => 0),
      ...each('created_at updated_at', () => LONG_AGO),
      user_view_type: 'public',
    }),
    pull: (pull) => ({
      ...listedPull(pull),
      ...each('additions deletions changed_files commits', () => 1),
      comments: pull.comments.length,
      review_comments: pull.lines.length,
      merged: Boolean(pull.merge),
      merged_by: pull.merge ? user('dana') : null,
      mergeable: null,
      mergeable_state: 'unknown',
      maintainer_can_modify: false,
    }),
    file: ({ filename, previous, status, patch }) => {
      const [additions, deletions] = [/^\+/gm, /^-/gm].map((sign) => patch?.match(sign)?.length ?? 0);
      const counts = { additions, deletions, changes: additions + deletions };
      const sha = '0'.repeat(40);
      return {
        ...links('blob raw contents', web),
        ...counts,
        sha,
        filename,
        previous_filename: previous,
        status,
        patch,
      };
    },
    comment: (pull, { id, at, author, body }) => ({
      ...node(id),
      ...by(author),
      url: `${api}/issues/comments/${id}`,
      html_url: `${web}/pull/${pull.number}#issuecomment-${id}`,
      issue_url: `${api}/issues/${pull.number}`,
      body,
      created_at: at,
      updated_at: at,
    }),
    review: (pull, { id, at, author, body, state, commit }) => ({
      ...node(id),
      ...by(author),
      _links: hrefs('html pull_request', api),
      html_url: `${web}/pull/${pull.number}#pullrequestreview-${id}`,
      pull_request_url: `${api}/pulls/${pull.number}`,
      body,
      state,
      commit_id: commit,
      submitted_at: state === 'PENDING' ? undefined : at,
    }),
    line: (pull, { id, at, author, body, path, line, side = 'RIGHT', commit, review, parent }) => ({
      ...node(id),
      ...by(author),
      _links: hrefs('self html pull_request', api),
      url: `${api}/pulls/comments/${id}`,
      html_url: `${web}/pull/${pull.number}#discussion_r${id}`,
      pull_request_url: `${api}/pulls/${pull.number}`,
      pull_request_review_id: review.id,
      in_reply_to_id: parent,
      diff_hunk: '',
      body,
      path,
      side,
      line,
      original_line: line,
      position: 1,
      original_position: 1,
      commit_id: commit,
      original_commit_id: commit,
      created_at: at,
      updated_at: at,
    }),
    status: ({ id, at, name, state, summary }) => ({
      ...node(id),
      url: `${api}/statuses/${id}`,
      avatar_url: null,
      context: name,
      state: { running: 'pending', passed: 'success', failed: 'failure' }[state],
      description: summary ?? null,
      target_url: 'https://ci.example.com/1',
      created_at: at,
      updated_at: at,
    }),
    check: (check) => ({
      ...node(check.id),
      ...progress(check),
      name: check.name,
      head_sha: check.commit,
      external_id: '',
      url: `${api}/check-runs/${check.id}`,
      html_url: jobPage(check),
      details_url: jobPage(check),
      output: {
        title: check.summary ?? null,
        summary: check.summary ?? null,
        text: null,
        annotations_count: 0,
        annotations_url: `${api}/check-runs/${check.id}/annotations`,
      },
      check_suite: { id: check.run },
      app: {
        ...node(15_368),
        ...links('external html', site),
        ...each('created_at updated_at', () => LONG_AGO),
        slug: 'github-actions',
        name: 'GitHub Actions',
        description: null,
        owner: user('github'),
        permissions: {},
        events: [],
      },
      pull_requests: [],
    }),
    job: (check) => ({
      ...node(check.id),
      ...progress(check),
      ...each('head_branch runner_id runner_name runner_group_id runner_group_name', () => null),
      name: check.name,
      workflow_name: 'CI',
      head_sha: check.commit,
      run_id: check.run,
      run_url: `${api}/actions/runs/${check.run}`,
      url: `${api}/actions/jobs/${check.id}`,
      html_url: jobPage(check),
      check_run_url: `${api}/check-runs/${check.id}`,
      labels: [],
      created_at: check.at,
    }),
    /** The one workflow run that holds a commit's jobs. */
    run(checks) {
      const [{ run, commit }] = checks;
      const { at } = checks.at(-1);
      const state = ['running', 'failed', 'passed'].find((one) => checks.some((check) => check.state === one));
      const { status, conclusion } = progress({ state, at });
      return {
        ...node(run),
        ...links('jobs logs check_suite cancel rerun artifacts workflow', `${api}/actions/runs/${run}`),
        name: 'CI',
        display_title: 'CI',
        path: '.github/workflows/ci.yml',
        event: 'pull_request',
        workflow_id: 1,
        run_number: 1,
        status,
        conclusion,
        head_sha: commit,
        head_branch: null,
        head_commit: null,
        url: `${api}/actions/runs/${run}`,
        html_url: `${web}/actions/runs/${run}`,
        pull_requests: [],
        repository: repository(),
        head_repository: repository(),
        created_at: at,
        updated_at: at,
      };
    },
  };
}
