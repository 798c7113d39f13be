import { z } from 'zod';
import type { CiRun, PullRequest } from '../../router/model/pull-request.ts';
import type { Forge, NewPullRequest } from '../forge.ts';
import type { Client } from '../http/client.ts';
import { unless } from '../http/failures.ts';
import type { Account, Call, Site } from '../http/site.ts';
import { type Hunks, hunksOfDiff } from '../hunks.ts';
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
import { GiteaCi } from './ci.ts';

export function giteaSite(site: Account): Site {
  return {
    ...site,
    api: `${site.url}/api/v1`,
    headers: { authorization: `token ${site.token}`, accept: 'application/json' },
    page: { parameter: 'limit', size: 50 },
    writeGapMs: 0,
    tokenPage: tokenPage(site),
    rights: TOKEN_RIGHTS.gitea,
  };
}

/** Once a branch is deleted, only `label` still has its name. */
const side = z.object({ label: z.string(), ref: z.string(), sha: z.string(), repo_id: z.number() });
const pullSchema = z.object({
  number: z.number(),
  html_url: webUrl,
  title: z.string(),
  user: account,
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  base: side,
  head: side.extend({ sha: commitId }),
});
/** One broken pull request, whose commit is gone, must not hide the others. */
const listedPullSchema = pullSchema.extend({ head: side, body: z.string() }).nullable();
const reviewSchema = z.object({
  id: z.number(),
  user: account,
  state: z.string(),
  body: z.string(),
  comments_count: z.number(),
  // Empty for a draft, and for a request for a review.
  html_url: z.union([webUrl, z.literal('')]),
  pull_request_url: z.union([webUrl, z.literal('')]),
  submitted_at: time,
  updated_at: time.optional(),
});
/** A line is 0 on the side that the comment is not on. */
const lineCommentSchema = commentSchema.extend({
  path: z.string(),
  position: z.number(),
  original_position: z.number(),
});

export class GiteaApi implements RepositoryApi {
  readonly #client: Client;
  readonly #name: string;
  readonly #ci: GiteaCi;

  constructor(client: Client, repository: string) {
    this.#client = client;
    this.#name = repository;
    this.#ci = new GiteaCi(client, repository);
  }

  async access(signal: AbortSignal): ReturnType<Forge['access']> {
    const login = await this.#client.login(signal);
    const found = await this.#client.json(this.#call('', 'read the settings', signal), repositorySchema);
    return { login, canPush: !found.archived && found.permissions?.push === true, defaultBranch: found.default_branch };
  }

  /** Gitea checks a scope before it reads a body, so an empty one shows the scope and makes nothing. */
  async checkToken(signal: AbortSignal): Promise<string[]> {
    const writes = { '/pulls': 'open a pull request', '/issues/0/comments': 'comment on a pull request' };
    for (const [path, to] of Object.entries(writes))
      await unless([422], this.#client.text({ ...this.#call(path, to, signal), body: {} }));
    return this.#ci.gaps(signal);
  }

  async pullRequest(number: number, signal: AbortSignal): Promise<PullRequest> {
    const call = this.#call(`/pulls/${number}`, `read pull request #${number}`, signal);
    return pullOf(await this.#client.json(call, pullSchema));
  }

  async findPullRequest(branch: string, signal: AbortSignal): Promise<PullRequest | undefined> {
    // The list has no filter for the branch.
    const call = { ...this.#call('/pulls', 'list the pull requests', signal), query: { state: 'open' } };
    const open = await this.#client.list(call, listedPullSchema);
    const found = open.find((pull) => pull?.head.label === branch && !isFork(pull));
    return found ? this.pullRequest(found.number, signal) : undefined;
  }

  async findOver(branch: string, signal: AbortSignal): ReturnType<RepositoryApi['findOver']> {
    const query = { state: 'closed', sort: 'recentupdate', limit: '20' };
    const call = { ...this.#call('/pulls', 'list the pull requests', signal), query };
    return (await this.#client.json(call, z.array(listedPullSchema))).flatMap((pull) =>
      pull?.head.label === branch && !isFork(pull) ? [{ ...pullOf(pull), description: pull.body }] : [],
    );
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
    const call = (path: string): Call => this.#call(path, `read the comments on pull request #${number}`, signal);
    // Only the list of reviews has pages.
    const conversation = await this.#client.json(call(`/issues/${number}/comments`), z.array(commentSchema));
    const found: Discussion = { comments: conversation.map((comment) => commentOf('comment', comment)), drafts: [] };
    for (const review of await this.#client.list(call(`/pulls/${number}/reviews`), reviewSchema)) {
      const path = `/pulls/${number}/reviews/${review.id}/comments`;
      const onLines = review.comments_count > 0 ? await this.#client.json(call(path), z.array(lineCommentSchema)) : [];
      if (review.state === 'PENDING') {
        found.drafts.push({ id: review.id, author: authorOf(review), texts: onLines.map(({ body }) => body ?? '') });
        continue;
      }
      // Its `submitted_at` is when the draft was begun.
      const created = review.updated_at ?? review.submitted_at;
      const body = commentOf('review', { ...review, html_url: urlOf(review), created_at: created });
      found.comments.push(body);
      for (const comment of onLines) {
        const plain = commentOf('line', comment);
        const line = comment.position || comment.original_position;
        const on = { path: comment.path, ...(line > 0 && { line }) };
        found.comments.push({ ...plain, at: Math.max(plain.at, body.at), on });
      }
    }
    return found;
  }

  /** Gitea takes any line, and counts it in the branch as it is now. So no line of an earlier commit is safe. */
  async hunks(number: number, commit: string, signal: AbortSignal): Promise<Hunks> {
    const diff = await this.#client.text(
      this.#call(`/pulls/${number}.diff`, `read the changes in pull request #${number}`, signal),
    );
    return (await this.pullRequest(number, signal)).commit === commit ? hunksOfDiff(diff) : new Map();
  }

  async comment(number: number, text: string, signal: AbortSignal): Promise<string> {
    const call = this.#call(`/issues/${number}/comments`, `comment on pull request #${number}`, signal);
    return (await this.#client.json({ ...call, body: { body: text } }, commentSchema)).html_url;
  }

  async review(number: number, review: PlainReview, signal: AbortSignal): Promise<string> {
    // GitHub's `line` would be accepted, and land on line 0.
    const comments = review.comments.map(({ path, line, text }) => ({ path, new_position: line, body: text }));
    const body = { commit_id: review.commit, event: 'COMMENT', body: review.body, comments };
    const call = this.#call(`/pulls/${number}/reviews`, `review pull request #${number}`, signal);
    return urlOf(await this.#client.json({ ...call, body }, reviewSchema));
  }

  async deleteDraft(number: number, id: number, signal: AbortSignal): Promise<void> {
    const call = this.#call(`/pulls/${number}/reviews/${id}`, `review pull request #${number}`, signal);
    await this.#client.text({ ...call, method: 'DELETE' });
  }

  #call(path: string, to: string, signal: AbortSignal): Call {
    return { path: `/repos/${this.#name}${path}`, to: `${to} of ${this.#name}`, signal };
  }
}

function urlOf(review: z.output<typeof reviewSchema>): string {
  return review.html_url || review.pull_request_url;
}

/** One that was pushed to `refs/for/` has no branch, and anyone who can read the repository can make it. */
function isFork({ base, head }: z.output<typeof pullSchema>): boolean {
  return head.repo_id !== base.repo_id || head.label === '';
}

function pullOf(pull: z.output<typeof pullSchema>): PullRequest {
  const { number, html_url: url, title, base, head } = pull;
  return {
    number,
    url,
    title,
    author: authorOf(pull),
    state: pull.merged ? 'merged' : pull.state,
    base: base.label,
    branch: head.label || head.ref,
    commit: head.sha,
    fork: isFork(pull),
  };
}
