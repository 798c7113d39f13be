import { type Forge, ForgeError } from '../../forge/forge.ts';
import type { Person } from '../../router/model/chat.ts';
import type {
  CiRun,
  FailedRun,
  ForgeAnswer,
  Poll,
  PolledComment,
  PollResult,
} from '../../router/model/pull-request.ts';
import { isNewFailure, MOST_WAITING, sortComments } from '../../router/pull-requests/follow-up/news.ts';
import { type FollowedPull, followedPull } from '../../router/pull-requests/follow-up/state.ts';
import type { RoomState } from '../../router/state.ts';
import { forgeText } from '../../router/text/forge-text.ts';
import { oneLine } from '../../router/text/format.ts';
import { withoutUnseen } from '../../router/text/without-unseen.ts';
import { runContextMiddleware } from '../inbound/middleware.ts';
import type { Services } from '../services.ts';
import type { WorkspaceForge } from './forges.ts';

const LONGEST_COMMENT = 4000;
const LONGEST_LOG = 6000;
const LONGEST_NAME = 100;
const LONGEST_LINE = 400;

export type PollServices = Pick<Services, 'forges' | 'clock' | 'log' | 'mask' | 'plugins'>;

export interface FollowedRoom {
  readonly state: RoomState;
  /** Rejects if the result cannot be stored. The next poll then finds the same. */
  submit(result: PollResult): Promise<unknown>;
  mayUse(person: Person): Promise<boolean>;
}

/** Sends a room's answers, reads its pull request and tells the room. With `elsewhere`, another room gets the findings. */
export async function poll(
  services: PollServices,
  room: FollowedRoom,
  { forge, people, elsewhere }: WorkspaceForge & { elsewhere: boolean },
  signal: AbortSignal,
): Promise<void> {
  const pull = followedPull(room.state);
  if (pull) await new PullRequestPoll({ services, room, forge, pull, elsewhere, signal }).run(people);
}

interface PollParts {
  services: PollServices;
  room: FollowedRoom;
  forge: Forge;
  pull: FollowedPull;
  elsewhere: boolean;
  signal: AbortSignal;
}

class PullRequestPoll {
  readonly #parts: PollParts;

  constructor(parts: PollParts) {
    this.#parts = parts;
  }

  async run(people: string[]): Promise<void> {
    const { room, forge, pull, elsewhere, signal } = this.#parts;
    const { number, followUp } = pull;
    const { state, commit, base, branch, url } = await forge.pullRequest(number, signal);
    // A deleted branch may lose its name, and a renamed repository its address.
    if (branch !== pull.branch && (state === 'open' || url !== pull.url)) {
      const problem = `It is no longer from this room's branch. Check the \`repository\` of the workspace's \`forge\`.`;
      throw new ForgeError(problem, { kind: 'not-found' });
    }
    for (const answer of followUp.unsent) await this.#send(answer, state !== 'open');
    const found: Poll = { pull: { state, commit, base }, runs: [], comments: [], strangers: [], elsewhere };
    if (state === 'open') {
      const runs = await forge.ci(commit, signal);
      const sorted = sortComments(followUp, await forge.comments(number, signal), people, room.state.since);
      found.runs = await this.#readRuns(runs);
      found.comments = await this.#readComments(sorted.comments);
      found.edited = await this.#readComments(sorted.edited ?? []);
      found.withdrawn = sorted.withdrawn;
      found.strangers = sorted.strangers.map(({ author, at }) => ({ author: this.#line(author, LONGEST_NAME), at }));
      if (sorted.earlier)
        found.earlier = { ...sorted.earlier, comments: await this.#readComments(sorted.earlier.comments) };
      found.barred = !(await room.mayUse(followUp.asker));
    }
    signal.throwIfAborted();
    await room.submit({ number, found });
  }

  /** The key makes a second try, after a crash, find the first one's post. No answer holds up the news of an end. */
  async #send({ to, text, footer }: ForgeAnswer, isLastTry: boolean): Promise<void> {
    const { services, room, forge, pull, signal } = this.#parts;
    const whole = [text, footer].map((part) => forgeText(services.mask(withoutUnseen(part)))).join('\n\n');
    let refusal: string | undefined;
    try {
      await forge.reply(pull.number, { key: `answer-${to}`, text: whole.trim(), to }, signal);
    } catch (error) {
      const final = ['refused', 'not-found', ...(isLastTry ? ['token'] : [])];
      if (!(error instanceof ForgeError) || !final.includes(error.failure.kind)) throw error;
      refusal = services.mask(error.message);
    }
    await room.submit({ number: pull.number, answered: to, refusal });
  }

  async #readRuns(runs: CiRun[]): Promise<FailedRun[]> {
    const { followUp, fork } = this.#parts.pull;
    const waiting = runs.filter(({ id }) => followUp.failures?.runs.some((run) => run.id === id));
    const wakesAgent = !fork && !this.#parts.elsewhere;
    const fresh = runs
      .filter((run) => wakesAgent && isNewFailure(followUp, run))
      .slice(0, MOST_WAITING - waiting.length);
    const read: FailedRun[] = [];
    for (const run of runs) {
      const named = { id: run.id, state: run.state, name: this.#line(run.name, LONGEST_NAME) };
      const [summary, url] = [run.summary, run.url].map((text) => text && this.#line(text, LONGEST_LINE));
      if (!fresh.includes(run)) read.push({ ...named, summary });
      else read.push({ ...named, summary: await this.#checked('CI', summary), url, log: await this.#readLog(run) });
    }
    return read;
  }

  /** A log that cannot be had must not hold up the failure. */
  async #readLog(run: CiRun): Promise<string | undefined> {
    const { forge, signal } = this.#parts;
    const log = await forge.log(run, signal).catch((error: unknown) => {
      if (!(error instanceof ForgeError) || error.failure.kind === 'rate-limit') throw error;
    });
    if (!log) return undefined;
    const masked = this.#masked(log).trimEnd();
    const end = masked.length > LONGEST_LOG ? masked.slice(-LONGEST_LOG).replace(/^.{0,500}\n/, '') : masked;
    return this.#checked('CI', end);
  }

  #readComments(comments: PolledComment[]): Promise<PolledComment[]> {
    const read = async ({ on, ...comment }: PolledComment): Promise<PolledComment> => {
      const masked = this.#masked(comment.text);
      const rest = masked.length > LONGEST_COMMENT ? '… (the rest is left out)' : '';
      const author = this.#line(comment.author, LONGEST_NAME);
      const text = (await this.#checked(author, masked.slice(0, LONGEST_COMMENT) + rest)) ?? '';
      return { ...comment, author, text, ...(on && { on: { ...on, path: this.#line(on.path, LONGEST_LINE) } }) };
    };
    return Promise.all(comments.map(read));
  }

  /** Plugins read whatever an agent will. */
  async #checked(name: string, text: string | undefined): Promise<string | undefined> {
    if (!text) return undefined;
    const { services, room } = this.#parts;
    const message = { author: { name }, text, place: room.state.place, at: services.clock.now() };
    return (await runContextMiddleware(services, [message])).context[0]?.text;
  }

  #line(text: string, longest: number): string {
    return oneLine(this.#masked(text)).slice(0, longest);
  }

  /** Masks before anything is cut, and after the colour codes that could split a secret are gone. */
  #masked(text: string): string {
    return this.#parts.services.mask(withoutUnseen(text));
  }
}
