import { z } from 'zod';
import type { ForgeComment } from '../router/model/pull-request.ts';
import type { Forge, NewReview } from './forge.ts';
import type { Hunks } from './hunks.ts';

/** What differs between forges. Its writes are plain, and `RepositoryForge` makes them safe to repeat. */
export interface RepositoryApi
  extends Pick<Forge, 'access' | 'checkToken' | 'pullRequest' | 'findPullRequest' | 'open' | 'ci' | 'log'> {
  /** The latest pull requests from a branch of this repository that are merged or closed. */
  findOver(
    branch: string,
    signal: AbortSignal,
  ): Promise<{ number: number; author: string; title: string; description: string }[]>;
  discussion(number: number, signal: AbortSignal): Promise<Discussion>;
  /** The lines of a commit of the pull request that can take a comment. */
  hunks(number: number, commit: string, signal: AbortSignal): Promise<Hunks>;
  /** Posts in the conversation, and gives the comment's address. */
  comment(number: number, text: string, signal: AbortSignal): Promise<string>;
  /** Absent where the API cannot answer in a thread. */
  replyInThread?(number: number, thread: number, text: string, signal: AbortSignal): Promise<void>;
  /** Gives the review's address. */
  review(number: number, review: PlainReview, signal: AbortSignal): Promise<string>;
  /** Absent where a review is made in one step, so that none is left half made. */
  deleteDraft?(number: number, id: number, signal: AbortSignal): Promise<void>;
}

export type PlainReview = Pick<NewReview, 'body' | 'comments'> & { commit?: string };

export interface Discussion {
  /** All that is published. `thread` is the first comment on the same line, which alone takes replies. */
  comments: (ForgeComment & { thread?: number })[];
  /** Reviews that are not submitted yet, with the texts of their comments. */
  drafts: { id: number; author: string; texts: string[] }[];
}

// The fields that both forges spell alike.

export const webUrl = z.url({ protocol: /^https?$/ });
export const commitId = z.string().regex(/^(?:[\da-f]{40}|[\da-f]{64})$/);
export const time = z.string().refine((value) => !Number.isNaN(Date.parse(value)));
/** A deleted account is null. */
export const account = z.object({ login: z.string() }).nullish();

export const repositorySchema = z.object({
  owner: z.object({ login: z.string() }),
  default_branch: z.string(),
  archived: z.boolean().optional(),
  permissions: z.object({ push: z.boolean() }).nullish(),
});

export const commentSchema = z.object({
  id: z.number(),
  user: account,
  body: z.string().nullish(),
  html_url: webUrl,
  created_at: time,
});

export function authorOf({ user }: { user?: z.output<typeof account> }): string {
  return user?.login ?? 'ghost';
}

export function commentOf(kind: 'comment' | 'review' | 'line', comment: z.output<typeof commentSchema>): ForgeComment {
  const { id, body, html_url: url, created_at: created } = comment;
  return { id: `${kind}:${id}`, author: authorOf(comment), text: body ?? '', url, at: Date.parse(created) };
}

/** The parts of a `CiRun` that whoever reported it wrote, and may have left empty or made up. */
export function runDetails(summary?: string | null, url?: string | null): { summary?: string; url?: string } {
  return { ...(summary && { summary: summary.slice(0, 2000) }), ...(url && webUrl.safeParse(url).success && { url }) };
}
