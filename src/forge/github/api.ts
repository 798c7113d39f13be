import { z } from 'zod';
import type { Clock } from '../../base/clock.ts';
import type { CiRun, PullRequest } from '../../router/model/pull-request.ts';
import { type Forge, ForgeError, type NewPullRequest } from '../forge.ts';
import type { Client } from '../http/client.ts';
import { unless } from '../http/failures.ts';
import type { Account, Call, Site } from '../http/site.ts';
import { type Hunks, hunksOfDiff, rangesIn } from '../hunks.ts';
import {
  account,
  authorOf,
  commentOf,
  commentSchema,
  commitId,
  type Discussion,
  type PlainReview,
  type RepositoryApi,
  repositorySchema,
  time,
  webUrl,
} from '../repository-api.ts';
import { TOKEN_RIGHTS, tokenPage } from '../tokens.ts';
import { GitHubCi } from './ci.ts';

export function gitHubSite(site: Account): Site {
  const { host } = new URL(site.url);
  return {
    ...site,
    api: /^github\.com$|\.ghe\.com$/.test(host) ? `https://api.${host}` : `${site.url}/api/v3`,
    headers: {
      authorization: `Bearer ${site.token}`,
      accept: 'application/vnd.github+json',
      'x-github-api-version': '2022-11-28',
    },
    page: { parameter: 'per_page', size: 100 },
    writeGapMs: 1000,
    tokenPage: tokenPage(site),
    rights: TOKEN_RIGHTS.github,
  };
}

/** A fork that was deleted has no `repo`. */
const side = z.object({ ref: z.string(), sha: commitId, repo: z.object({ id: z.number() }).nullable() });
const pullSchema = z.object({
  number: z.number(),
  html_url: webUrl,
  title: z.string(),
  user: account,
  state: z.enum(['open', 'closed']),
  merged_at: z.string().nullable(),
  base: side,
  head: side,
});
const listedPullSchema = pullSchema.extend({ body: z.string().nullable() });
const reviewSchema = commentSchema
  .omit({ created_at: true })
  .extend({ state: z.string(), submitted_at: time.nullish() });
const lineCommentSchema = commentSchema.extend({
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  in_reply_to_id: z.number().nullish(),
  pull_request_review_id: z.number().nullish(),
});
/** A binary or very large file has no patch. */
const fileSchema = z.object({ filename: z.string(), patch: z.string().optional() });
const posted = z.object({ html_url: webUrl });

export class GitHubApi implements RepositoryApi {
  readonly #client: Client;
  readonly #name: string;
  readonly #ci: GitHubCi;

  constructor(client: Client, repository: string, clock: Clock) {
    this.#client = client;
    this.#name = repository;
    this.#ci = new GitHubCi(client, repository, clock);
  }

  async access(signal: AbortSignal): ReturnType<Forge['access']> {
    const login = await this.#client.login(signal);
    const found = await this.#client.json(this.#call('', 'read the settings', signal), repositorySchema);
    return { login, canPush: !found.archived && found.permissions?.push === true, defaultBranch: found.default_branch };
  }

  /** GitHub does not say whether a fine-grained token may write, so only its first write shows that. */
  async checkToken(signal: AbortSignal): Promise<string[]> {
    const { value, headers } = await this.#client.answer(this.#call('', 'read the settings', signal), repositorySchema);
    // Only a classic token has scopes. With none, it still reads a public repository.
    const scopes = headers.get('x-oauth-scopes')?.split(/,\s*/);
    if (scopes && !scopes.includes('repo') && !scopes.includes('public_repo')) {
      const { tokenEnv, tokenPage: page } = this.#client.site;
      throw new ForgeError(`The token in ${tokenEnv} lacks the scope repo. Add it at ${page}.`, { kind: 'token' });
    }
    await this.findPullRequest(value.default_branch, signal);
    return this.#ci.gaps(value.default_branch, signal);
  }

  async pullRequest(number: number, signal: AbortSignal): Promise<PullRequest> {
    return pullOf(await this.#pull(number, signal));
  }

  async findPullRequest(branch: string, signal: AbortSignal): Promise<PullRequest | undefined> {
    return (await this.#pullsFrom(branch, 'open', signal)).map(pullOf)[0];
  }

  async findOver(branch: string, signal: AbortSignal): ReturnType<RepositoryApi['findOver']> {
    const pulls = await this.#pullsFrom(branch, 'closed', signal);
    return pulls.map((pull) => ({ ...pullOf(pull), description: pull.body ?? '' }));
  }

  async open({ branch, base, title, description }: NewPullRequest, signal: AbortSignal): Promise<PullRequest> {
    const call = this.#call('/pulls', `open a pull request from ${branch} into the branch ${base}`, signal);
    return pullOf(
      await this.#client.json({ ...call, body: { title, head: branch, base, body: description } }, pullSchema),
    );
  }

  ci(commit: string, signal: AbortSignal): Promise<CiRun[]> {
    return this.#ci.runs(commit, signal);
  }

  log(run: CiRun, signal: AbortSignal): Promise<string | undefined> {
    return this.#ci.log(run, signal);
  }

  async discussion(number: number, signal: AbortSignal): Promise<Discussion> {
    const list = <Item>(path: string, item: z.ZodType<Item>): Promise<Item[]> =>
      this.#client.list(this.#call(path, `read the comments on pull request #${number}`, signal), item);
    const conversation = await list(`/issues/${number}/comments`, commentSchema);
    const onLines = await list(`/pulls/${number}/comments`, lineCommentSchema);
    const reviews = await list(`/pulls/${number}/reviews`, reviewSchema);
    const submitted = reviews.flatMap(({ state, submitted_at: at, ...review }) =>
      state !== 'PENDING' && at ? [commentOf('review', { ...review, created_at: at })] : [],
    );
    const published = onLines.flatMap((comment) => {
      const review = reviews.find(({ id }) => id === comment.pull_request_review_id);
      if (review?.state === 'PENDING') return [];
      const plain = commentOf('line', comment);
      // An outdated comment has only its first line, and one on a whole file has none.
      const line = comment.line ?? comment.original_line;
      return {
        ...plain,
        at: Math.max(plain.at, Date.parse(review?.submitted_at ?? '') || 0),
        on: { path: comment.path, ...(line && { line }) },
        thread: comment.in_reply_to_id ?? comment.id,
      };
    });
    return {
      comments: [...conversation.map((comment) => commentOf('comment', comment)), ...submitted, ...published],
      // GitHub makes a review in one step, so no draft is Roomful's.
      drafts: reviews
        .filter(({ state }) => state === 'PENDING')
        .map((review) => ({ id: review.id, author: authorOf(review), texts: [] })),
    };
  }

  async hunks(number: number, commit: string, signal: AbortSignal): Promise<Hunks> {
    const { base, head } = await this.#pull(number, signal);
    const call = (path: string): Call => this.#call(path, `read the changes in pull request #${number}`, signal);
    if (head.sha !== commit) {
      const compare = call(`/compare/${base.sha}...${encodeURIComponent(commit)}`);
      const diff = this.#client.text({ ...compare, accept: 'application/vnd.github.diff' });
      return hunksOfDiff((await unless([404, 406, 422], diff)) ?? '');
    }
    const files = await unless([422], this.#client.list(call(`/pulls/${number}/files`), fileSchema));
    return new Map(files?.map(({ filename, patch = '' }) => [filename, rangesIn(patch)]));
  }

  async comment(number: number, text: string, signal: AbortSignal): Promise<string> {
    const call = this.#call(`/issues/${number}/comments`, `comment on pull request #${number}`, signal);
    return (await this.#client.json({ ...call, body: { body: text } }, posted)).html_url;
  }

  async replyInThread(number: number, thread: number, text: string, signal: AbortSignal): Promise<void> {
    const call = this.#call(
      `/pulls/${number}/comments/${thread}/replies`,
      `comment on pull request #${number}`,
      signal,
    );
    await this.#client.json({ ...call, body: { body: text } }, posted);
  }

  async review(number: number, review: PlainReview, signal: AbortSignal): Promise<string> {
    const comments = review.comments.map(({ path, line, text }) => ({ path, line, side: 'RIGHT', body: text }));
    // With no `event` it would stay pending.
    const body = { commit_id: review.commit, event: 'COMMENT', body: review.body, comments };
    const call = this.#call(`/pulls/${number}/reviews`, `review pull request #${number}`, signal);
    return (await this.#client.json({ ...call, body }, posted)).html_url;
  }

  async #pullsFrom(
    branch: string,
    state: 'open' | 'closed',
    signal: AbortSignal,
  ): Promise<z.output<typeof listedPullSchema>[]> {
    // After a transfer, the filter needs the new owner's name.
    const { owner } = await this.#client.json(this.#call('', 'read the settings', signal), repositorySchema);
    const call = {
      ...this.#call('/pulls', 'list the pull requests', signal),
      query: { state, head: `${owner.login}:${branch}` },
    };
    return (await this.#client.list(call, listedPullSchema)).filter(
      (pull) => pull.head.ref === branch && !pullOf(pull).fork,
    );
  }

  #pull(number: number, signal: AbortSignal): Promise<z.output<typeof pullSchema>> {
    return this.#client.json(this.#call(`/pulls/${number}`, `read pull request #${number}`, signal), pullSchema);
  }

  #call(path: string, to: string, signal: AbortSignal): Call {
    return { path: `/repos/${this.#name}${path}`, to: `${to} of ${this.#name}`, signal };
  }
}

function pullOf(pull: z.output<typeof pullSchema>): PullRequest {
  const { number, html_url: url, title, base, head } = pull;
  return {
    number,
    url,
    title,
    author: authorOf(pull),
    state: pull.merged_at ? 'merged' : pull.state,
    base: base.ref,
    branch: head.ref,
    commit: head.sha,
    fork: !head.repo || head.repo.id !== base.repo?.id,
  };
}
