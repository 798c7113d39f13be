import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../../../support/folders.ts';
import { gitIn } from '../git.ts';
import { BOT, STRANGER } from '../test-forge.ts';

/** An answer of GitHub's other than success. */
export class Refusal extends Error {
  readonly status: number;
  readonly errors: unknown[] | undefined;

  constructor(status: number, message: string, errors?: unknown[]) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

export const notFound = () => {
  throw new Refusal(404, 'Not Found');
};
const invalid = (error: object) => new Refusal(422, 'Validation Failed', [{ resource: 'PullRequest', ...error }]);
const unprocessable = (reason: string) => new Refusal(422, 'Unprocessable Entity', [reason]);

/** The routes and the shapes know the fields. */
type Stored = { id: number; number?: number; branch?: string } & Record<string, unknown>;

const REVIEW_STATES = { COMMENT: 'COMMENTED', APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED' };
const MAX_BODY = 65_536;

const PRE_RECEIVE = `#!/bin/sh
while read -r from to ref; do
  if [ -f "protected/$ref" ]; then
    echo "error: GH006: Protected branch update failed for $ref."
    echo "error: Changes must be made through a pull request."
    exit 1
  fi
done
`;

/** What the fake GitHub holds: a bare git repository, and the pull requests, comments and CI results around it. */
export class Repository {
  readonly root = tempFolder();
  readonly folder = join(this.root, 'acme/shop.git');
  readonly forkFolder = join(this.root, STRANGER, 'shop.git');
  readonly git = gitIn(this.folder);
  readonly pulls: Stored[] = [];
  readonly statuses: Stored[] = [];
  readonly checks: Stored[] = [];
  readonly #now: () => number;
  readonly #diffs = new Map<string, ReturnType<typeof parseDiff>>();
  /** Each kind of thing is numbered by itself, so a comment and a review can have the same id. */
  readonly #ids: Record<string, number> = {};

  constructor(now: () => number) {
    this.#now = now;
    create(this.folder);
  }

  /** The id and the time of something new. GitHub's times have whole seconds. */
  stamp(kind: string) {
    this.#ids[kind] = (this.#ids[kind] ?? 3_000_000_000) + 1;
    return { id: this.#ids[kind], at: this.time() };
  }

  time() {
    return new Date(this.#now()).toISOString().replace(/\.\d+Z/, 'Z');
  }

  /** Reads the ref's file, which is never packed, so that a poll starts no process. */
  tip(branch: string, fork = false) {
    const file = join(fork ? this.forkFolder : this.folder, 'refs/heads', branch);
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8').trim() : undefined;
  }

  fork() {
    if (!existsSync(this.forkFolder)) {
      create(this.forkFolder);
      this.git('push', '-q', this.forkFolder, 'refs/heads/*:refs/heads/*');
    }
    return this.forkFolder;
  }

  protect(branch: string) {
    const file = join(this.folder, 'protected/refs/heads', branch);
    mkdirSync(join(file, '..'), { recursive: true });
    writeFileSync(file, '');
    mkdirSync(join(this.folder, 'hooks'), { recursive: true });
    writeFileSync(join(this.folder, 'hooks/pre-receive'), PRE_RECEIVE, { mode: 0o755 });
  }

  /** Moves each open pull request to its branch's tip, and closes one whose branch is gone. */
  sync() {
    for (const pull of this.pulls.filter(({ state }) => state === 'open')) {
      const tip = this.tip(pull.branch, pull.fork);
      if (!tip) this.setState(pull, 'closed');
      if (!tip || tip === pull.commit) continue;
      const ref = `refs/pull/${pull.number}/head`;
      if (pull.fork) this.git('fetch', '-q', this.forkFolder, `+refs/heads/${pull.branch}:${ref}`);
      else this.git('update-ref', ref, tip);
      Object.assign(pull, { commit: tip, baseCommit: this.tip(pull.base), updated: this.time() });
    }
  }

  pull(number: number | string) {
    this.sync();
    return this.pulls[Number(number) - 1] ?? notFound();
  }

  open(author: string, { head, base, title, body = null, draft = false }) {
    this.sync();
    const [owner, branch] = head.includes(':') ? head.split(':') : ['acme', head];
    const fork = owner !== 'acme';
    if (!this.tip(base)) throw invalid({ field: 'base', code: 'invalid' });
    if (!this.tip(branch, fork)) throw invalid({ field: 'head', code: 'invalid' });
    if (!title) throw invalid({ field: 'title', code: 'missing_field' });
    if (title.length > 256) throw invalid({ code: 'custom', message: 'title is too long (maximum is 256 characters)' });
    checkLength(body);
    if (this.pulls.some((p) => p.state === 'open' && p.branch === branch && p.fork === fork && p.base === base))
      throw invalid({ code: 'custom', message: `A pull request already exists for ${owner}:${branch}.` });
    if (!fork && this.git('rev-list', '-1', `refs/heads/${base}..refs/heads/${branch}`) === '')
      throw invalid({ code: 'custom', message: `No commits between ${base} and ${branch}` });
    const pull = { ...this.stamp('pull'), number: this.pulls.length + 1, state: 'open', author, branch, base, fork };
    this.pulls.push(Object.assign(pull, { title, body, draft, comments: [], reviews: [], lines: [] }));
    return this.pull(pull.number);
  }

  setState(pull, state: 'open' | 'closed') {
    Object.assign(pull, { state, updated: this.time(), closed: state === 'closed' ? this.time() : undefined });
  }

  merge(pull, { squash = false, deleteBranch = false } = {}) {
    const base = this.tip(pull.base);
    const tree = this.git('merge-tree', '--write-tree', base, pull.commit);
    const parents = ['-p', base, ...(squash ? [] : ['-p', pull.commit])];
    pull.merge = this.git('commit-tree', tree, ...parents, '-m', `${pull.title} (#${pull.number})`);
    this.git('update-ref', `refs/heads/${pull.base}`, pull.merge);
    this.setState(pull, 'closed');
    if (deleteBranch) rmSync(join(this.folder, 'refs/heads', pull.branch));
  }

  /** The files that differ between `commit` and its merge base with `base`. */
  diff(base: string, commit: string) {
    const range = `${base}...${commit}`;
    if (!this.#diffs.has(range))
      this.#diffs.set(range, parseDiff(this.git('-c', 'core.quotePath=false', 'diff', '-M', '--full-index', range)));
    return this.#diffs.get(range);
  }

  comment(pull, author: string, body: string) {
    checkLength(body);
    if (!body.trim())
      throw invalid({ resource: 'IssueComment', code: 'unprocessable', message: 'Body cannot be blank' });
    pull.comments.push({ ...this.stamp('comment'), author, body });
    pull.updated = this.time();
    return pull.comments.at(-1);
  }

  /** Without an `event` it stays pending. One comment outside the diff refuses all of it. */
  review(pull, author: string, { commit_id: commit = pull.commit, event, body = '', comments = [] }) {
    checkLength(body);
    if (author === pull.author && event && event !== 'COMMENT')
      throw unprocessable(`Can not ${event === 'APPROVE' ? 'approve' : 'request changes on'} your own pull request`);
    if (event && event !== 'APPROVE' && !body && comments.length === 0) throw unprocessable('Body is required');
    if (
      commit !== pull.commit &&
      !this.git('rev-list', `${pull.baseCommit}..${pull.commit}`).split('\n').includes(commit)
    )
      throw unprocessable('The commitOID is not part of the pull request');
    for (const { path, line, start_line = line, side = 'RIGHT', body: text } of comments) {
      checkLength(text);
      const file = this.diff(pull.baseCommit, commit).files.find(({ filename }) => filename === path);
      if (!file) throw unprocessable('Path could not be resolved');
      if (
        !file.hunks.some(
          ({ [side]: [first, count] }) => first <= start_line && start_line <= line && line < first + count,
        )
      )
        throw unprocessable('Line could not be resolved');
    }
    const review = this.#addReview(pull, { author, commit, body, state: REVIEW_STATES[event] ?? 'PENDING' });
    for (const each of comments) pull.lines.push({ ...each, ...this.stamp('line'), author, commit, review });
    return review;
  }

  /** An answer in a thread comes with a review of its own, which has no body. */
  reply(pull, author: string, id: number, body: string) {
    checkLength(body);
    const parent = pull.lines.find((each) => each.id === id) ?? notFound();
    if (parent.parent) throw invalid({ code: 'custom', message: 'Replies to replies are not supported' });
    const review = this.#addReview(pull, { author, commit: pull.commit, body: '', state: 'COMMENTED' });
    pull.lines.push({ ...parent, ...this.stamp('line'), author, body, review, parent: id });
    return pull.lines.at(-1);
  }

  /** What the bot's account sees: others' pending reviews are private. */
  visible(pull) {
    const shows = (review) => review.state !== 'PENDING' || review.author === BOT;
    return { reviews: pull.reviews.filter(shows), lines: pull.lines.filter(({ review }) => shows(review)) };
  }

  #addReview(pull, review: object) {
    pull.reviews.push({ ...this.stamp('review'), ...review });
    pull.updated = this.time();
    return pull.reviews.at(-1);
  }
}

function create(folder: string) {
  mkdirSync(folder, { recursive: true });
  gitIn(folder)('init', '-q', '--bare', '--template=', '-b', 'main');
  const settings =
    '[gc]\nauto = 0\n[receive]\nautogc = false\nhideRefs = refs/pull\n[uploadpack]\nallowAnySHA1InWant\n';
  writeFileSync(join(folder, 'config'), settings, { flag: 'a' });
}

function checkLength(body: string | null) {
  if (body?.length > MAX_BODY)
    throw invalid({ code: 'custom', field: 'body', message: `body is too long (maximum is ${MAX_BODY} characters)` });
}

function parseDiff(text: string) {
  const files = text
    .split(/^(?=diff --git )/m)
    .filter(Boolean)
    .map((part) => {
      const start = part.search(/^@@ /m);
      const [header, patch] = start === -1 ? [part, undefined] : [part.slice(0, start), part.slice(start).trimEnd()];
      const previous = /^rename from (.*)/m.exec(header)?.[1];
      const status = /^new file/m.test(header) ? 'added' : /^deleted file/m.test(header) ? 'removed' : 'modified';
      return {
        filename: /^rename to (.*)/m.exec(header)?.[1] ?? /^diff --git a\/(.*) b\/\1$/m.exec(header)?.[1],
        previous,
        status: previous ? 'renamed' : status,
        patch,
        hunks: [...(patch ?? '').matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)].map(
          ([, left, leftCount = 1, right, rightCount = 1]) => ({
            LEFT: [Number(left), Number(leftCount)],
            RIGHT: [Number(right), Number(rightCount)],
          }),
        ),
      };
    });
  return { text: `${text}\n`, files };
}
