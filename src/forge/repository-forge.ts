import { createHash } from 'node:crypto';
import { Lanes } from '../base/lanes.ts';
import type { CiRun, ForgeComment, PullRequest } from '../router/model/pull-request.ts';
import type { Forge, NewPullRequest, NewReview } from './forge.ts';
import type { Client } from './http/client.ts';
import { StatusError, unless } from './http/failures.ts';
import { untilAborted } from './http/transport.ts';
import { isInHunks } from './hunks.ts';
import type { Discussion, RepositoryApi } from './repository-api.ts';

/** Within both forges' limits. */
const MAX = { title: 250, text: 65_000 };
const CUT = '\n\n… (cut here, since the forge takes no more)';
/** It stands first, where no open code block can make it visible, and where a quote of the comment does not have it. */
const MARKER = /^<!-- roomful:([\da-f]+)(?: in-body:(\d+))? -->/;

/** The rules that hold on every forge: which comments count, and how a write that is made twice has one effect. */
export class RepositoryForge implements Forge {
  readonly #client: Client;
  readonly #api: RepositoryApi;
  readonly #lanes = new Lanes();

  constructor(client: Client, api: RepositoryApi) {
    this.#client = client;
    this.#api = api;
  }

  get requests(): Forge['requests'] {
    return this.#client.requests;
  }

  access(signal: AbortSignal): ReturnType<Forge['access']> {
    return this.#api.access(signal);
  }

  checkToken(signal: AbortSignal): Promise<string[]> {
    return this.#api.checkToken(signal);
  }

  pullRequest(number: number, signal: AbortSignal): Promise<PullRequest> {
    return this.#api.pullRequest(number, signal);
  }

  findPullRequest(branch: string, signal: AbortSignal): Promise<PullRequest | undefined> {
    return this.#api.findPullRequest(branch, signal);
  }

  ci(commit: string, signal: AbortSignal): Promise<CiRun[]> {
    return this.#api.ci(commit, signal);
  }

  log(run: CiRun, signal: AbortSignal): Promise<string | undefined> {
    return this.#api.log(run, signal);
  }

  open(request: NewPullRequest, signal: AbortSignal): Promise<PullRequest> {
    const find = (): Promise<PullRequest | undefined> => this.findPullRequest(request.branch, signal);
    const [title, description] = [cut(request.title, MAX.title, '…'), cut(request.description, MAX.text, CUT)];
    return this.#alone(`branch ${request.branch}`, signal, async () => {
      try {
        const whole = { ...request, title, description };
        return (await find()) ?? (await this.#findOver(whole, signal)) ?? (await this.#api.open(whole, signal));
      } catch (error) {
        // Someone else, or an earlier try that was still under way, may have opened it meanwhile.
        const opened = error instanceof StatusError && [409, 422].includes(error.status) && (await find());
        if (!opened) throw error;
        return opened;
      }
    });
  }

  async comments(number: number, signal: AbortSignal): Promise<ForgeComment[]> {
    const { comments, login } = await this.#read(number, signal);
    return comments
      .filter((comment) => comment.text.trim() !== '' && !markerOf(comment, login))
      .map(({ id, author, text, url, at, on }) => ({ id, author, text, url, at, ...(on && { on }) }))
      .sort((a, b) => a.at - b.at);
  }

  reply(number: number, reply: Parameters<Forge['reply']>[1], signal: AbortSignal): Promise<void> {
    const key = hashOf(reply.key);
    return this.#alone(`pull ${number}`, signal, async () => {
      const { comments, login } = await this.#read(number, signal);
      if (comments.some((comment) => markerOf(comment, login)?.key === key)) return;
      const target = comments.find(({ id }) => id === reply.to);
      if (target?.thread !== undefined && this.#api.replyInThread) {
        const sent = this.#api.replyInThread(number, target.thread, marked(key, reply.text), signal).then(() => true);
        // The thread may be gone, or the token's owner may have a review pending.
        if (await unless([404, 422], sent)) return;
      }
      const link = target?.on ? `On [this comment](${target.url}):\n\n` : '';
      await this.#api.comment(number, marked(key, link + reply.text), signal);
    });
  }

  review(number: number, review: NewReview, signal: AbortSignal): ReturnType<Forge['review']> {
    const key = hashOf(review.key);
    const bodyWith = (moved: NewReview['comments']): string =>
      marked(`${key} in-body:${moved.length}`, [review.body, ...moved.map(inWords)].filter(Boolean).join('\n\n'));
    return this.#alone(`pull ${number}`, signal, async () => {
      const { comments, drafts, login } = await this.#read(number, signal);
      const earlier = comments.find((comment) => !comment.on && markerOf(comment, login)?.key === key);
      if (earlier) return { url: earlier.url, inBody: markerOf(earlier, login)?.inBody ?? 0 };

      const all = review.comments;
      const draft = drafts.find(({ author }) => isSameLogin(author, login));
      // A review would publish what the token's owner has drafted on Gitea, and fail on GitHub.
      if (draft && !(draft.texts.length > 0 && draft.texts.every((text) => MARKER.test(text))))
        return { url: await this.#api.comment(number, bodyWith(all), signal), inBody: all.length };
      // Gitea makes a review in steps, so a try that was cut off leaves a draft.
      if (draft) await this.#api.deleteDraft?.(number, draft.id, signal);

      const hunks = all.length > 0 ? await this.#api.hunks(number, review.commit, signal) : new Map<string, never>();
      const outside = all.filter((comment) => !isInHunks(hunks, comment));
      const onLines = all
        .filter((comment) => !outside.includes(comment))
        .map((comment) => ({ ...comment, text: marked(key, comment.text) }));
      const whole = { commit: review.commit, body: bodyWith(outside), comments: onLines };
      // GitHub refuses the whole review for one line, or for a commit that was forced away, and does not say which.
      const url = await unless([422], this.#api.review(number, whole, signal));
      if (url !== undefined) return { url, inBody: outside.length };
      return { url: await this.#api.review(number, { body: bodyWith(all), comments: [] }, signal), inBody: all.length };
    });
  }

  /** A description has no hidden key, since an approver is shown all of it. So an earlier try is known by its words. */
  async #findOver(request: NewPullRequest, signal: AbortSignal): Promise<PullRequest | undefined> {
    const login = await this.#client.login(signal);
    const same = (await this.#api.findOver(request.branch, signal)).find(
      ({ number, author, title, description }) =>
        number > (request.after ?? 0) &&
        isSameLogin(author, login) &&
        title.trim() === request.title.trim() &&
        description.trim() === request.description.trim(),
    );
    return same && this.pullRequest(same.number, signal);
  }

  async #read(number: number, signal: AbortSignal): Promise<Discussion & { login: string }> {
    return { login: await this.#client.login(signal), ...(await this.#api.discussion(number, signal)) };
  }

  /** Keeps a second try from looking before the first has written. */
  #alone<Value>(lane: string, signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    return untilAborted(this.#lanes.run(lane, work), signal);
  }
}

/** Anyone can type a marker, so it counts only under the token's login. That may be a person's, who writes without one. */
function markerOf({ author, text }: ForgeComment, login: string): { key: string; inBody: number } | undefined {
  const [, key, inBody = 0] = (isSameLogin(author, login) && MARKER.exec(text)) || [];
  return key === undefined ? undefined : { key, inBody: Number(inBody) };
}

function isSameLogin(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

/** A key may name a room, and may hold what would end the HTML comment. */
function hashOf(key: string): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 24);
}

function marked(marker: string, text: string): string {
  return `<!-- roomful:${marker} -->\n\n${cut(text, MAX.text, CUT)}`;
}

function inWords({ path, line, text }: NewReview['comments'][number]): string {
  return `\`${path.replace(/[`\p{Cc}]/gu, '?')}:${line}\`\n\n${text}`;
}

function cut(text: string, max: number, note: string): string {
  return text.length <= max ? text : text.slice(0, max).replace(/[\uD800-\uDBFF]$/, '') + note;
}
