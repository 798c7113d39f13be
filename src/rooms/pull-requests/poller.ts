import { BackgroundWork } from '../../base/async.ts';
import { type Forge, ForgeError, type RequestCounts } from '../../forge/forge.ts';
import type { PollTrouble } from '../../router/model/pull-request.ts';
import { type FollowedPull, followedPull } from '../../router/pull-requests/follow-up/state.ts';
import { type FollowedRoom, type PollServices, poll } from './poll.ts';
import { RequestBudget } from './request-budget.ts';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

const SHORTEST_WAIT_MS = 2 * SECOND;
const LONGEST_WAIT_MS = 5 * MINUTE;
const WAIT_WHILE_CI_RUNS_MS = 2 * MINUTE;
/** A shorter outage or rate limit is not worth a post. */
const NOTICEABLE_MS = 5 * MINUTE;

/** Its times are monotonic. A restart loses them, and polls soon. */
interface Schedule {
  room: FollowedRoom;
  /** What the pull request looked like at `activeAt`, when that last changed. */
  look: string;
  activeAt: number;
  polledAt: number;
  notBefore: number;
  failingSince?: number;
  cancel: AbortController;
}

/** Polls the pull requests of all rooms within each site's budget of requests, and one at a time for each workspace. */
export class Poller {
  readonly #services: PollServices;
  readonly #schedules = new Map<string, Schedule>();
  readonly #busyWorkspaces = new Set<string | undefined>();
  readonly #polls: BackgroundWork;
  readonly #siteBudgets = new WeakMap<RequestCounts, RequestBudget>();
  /** The budget of each workspace's site, as its last poll found it. */
  readonly #budgets = new Map<string | undefined, RequestBudget>();
  #cancelTimer: (() => void) | undefined;
  #stopped = false;

  constructor(services: PollServices) {
    this.#services = services;
    this.#polls = new BackgroundWork((err) => services.log.error({ err }, 'A pull request could not be polled'));
  }

  /** Starts, speeds up or ends the polling for a room. Call it whenever the room has changed. */
  update(room: FollowedRoom): void {
    const { id } = room.state;
    const pull = followedPull(room.state);
    const known = this.#schedules.get(id);
    const now = this.#services.clock.monotonic();
    if (!pull) {
      known?.cancel.abort();
      if (this.#schedules.delete(id)) this.#next();
      return;
    }
    const look = lookOf(pull);
    if (known?.look === look) return;
    if (known) Object.assign(known, { look, activeAt: now });
    else
      this.#schedules.set(id, {
        room,
        look,
        activeAt: now,
        polledAt: now,
        notBefore: 0,
        cancel: new AbortController(),
      });
    this.#next();
  }

  /** A new config may have mended the token, or listed more people. */
  pollSoon(): void {
    const activeAt = this.#services.clock.monotonic();
    for (const schedule of this.#schedules.values()) Object.assign(schedule, { activeAt, notBefore: 0 });
    this.#next();
  }

  /** Resolves when no poll is under way. */
  idle(): Promise<void> {
    return this.#polls.idle();
  }

  stop(): void {
    this.#stopped = true;
    for (const { cancel } of this.#schedules.values()) cancel.abort();
    this.#next();
  }

  /** Starts the polls that are due and paid for, and sets the timer for the next. */
  #next(): void {
    const { clock } = this.#services;
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    const waiting = [...this.#schedules.values()].filter(({ room }) => !this.#busyWorkspaces.has(workspaceOf(room)));
    if (this.#stopped || waiting.length === 0) return;
    const now = clock.monotonic();
    const startAt = (each: Schedule): number =>
      Math.max(dueAt(each), this.#budgets.get(workspaceOf(each.room))?.paidAt() ?? -Infinity);
    const starts = waiting.map((schedule) => ({ schedule, at: startAt(schedule) }));
    const at = Math.min(...starts.map((start) => start.at));
    if (at > now) {
      this.#cancelTimer = clock.after(Math.ceil(at - now), () => this.#next());
      return;
    }
    // The latest for its own interval goes first. That favours a busy pull request, and starves no quiet one.
    const lateness = (each: Schedule): number => (now - each.polledAt) / Math.max(waitOf(each), WAIT_WHILE_CI_RUNS_MS);
    const due = starts.filter((start) => start.at <= now).map(({ schedule }) => schedule);
    this.#polls.add(this.#poll(due.reduce((first, each) => (lateness(each) > lateness(first) ? each : first))));
    this.#next();
  }

  async #poll(schedule: Schedule): Promise<void> {
    const { room, cancel } = schedule;
    const { clock, forges, log } = this.#services;
    const workspace = workspaceOf(room);
    this.#busyWorkspaces.add(workspace);
    try {
      await forges
        .of(workspace)
        .then((site) => {
          this.#useBudgetOf(site.forge, workspace);
          return poll(this.#services, room, { ...site, elsewhere: this.#hasOlderFollower(room) }, cancel.signal);
        })
        .then(
          () => (schedule.failingSince = undefined),
          (error: unknown) => this.#onError(schedule, error),
        );
    } catch (err) {
      if (!cancel.signal.aborted) log.warn({ room: room.state.id, err }, 'A poll failed, and will be tried again');
    } finally {
      schedule.polledAt = clock.monotonic();
      this.#busyWorkspaces.delete(workspace);
      this.#next();
    }
  }

  async #onError(schedule: Schedule, error: unknown): Promise<void> {
    const { room, cancel } = schedule;
    const number = room.state.work.pull?.number;
    if (!(error instanceof ForgeError) || cancel.signal.aborted || number === undefined) throw error;
    const { failure } = error;
    const now = this.#services.clock.monotonic();
    schedule.failingSince ??= now;
    if (failure.kind === 'rate-limit') schedule.notBefore = now + failure.waitMs;
    const passes = failure.kind === 'down' || failure.kind === 'rate-limit';
    if (passes && Math.max(now, schedule.notBefore) - schedule.failingSince < NOTICEABLE_MS) return;
    const trouble: PollTrouble = { kind: failure.kind, problem: this.#services.mask(error.message) };
    await room.submit({ number, trouble });
  }

  /** Two rooms would both pay for each fix, and then push over each other. */
  #hasOlderFollower({ state }: FollowedRoom): boolean {
    return [...this.#schedules.values()].some(({ room: { state: other } }) => {
      const pull = followedPull(other);
      return other.since < state.since && pull?.url === state.work.pull?.url && !pull?.followUp.halted;
    });
  }

  #useBudgetOf({ requests }: Forge, workspace: string | undefined): void {
    const budget = this.#siteBudgets.get(requests) ?? new RequestBudget(requests, this.#services.clock);
    this.#siteBudgets.set(requests, budget);
    this.#budgets.set(workspace, budget);
  }
}

function workspaceOf({ state }: FollowedRoom): string | undefined {
  return state.settings.workspace;
}

/** What changes when more is likely to happen soon. */
function lookOf({ number, state, followUp: { head, seen, unsent, round } }: FollowedPull): string {
  return JSON.stringify([number, state, head, seen.at(-1), unsent.length, round !== undefined]);
}

function dueAt(schedule: Schedule): number {
  return Math.max(schedule.notBefore, schedule.polledAt + waitOf(schedule));
}

/** Half the time for which nothing has changed, within limits. */
function waitOf({ room, activeAt, polledAt }: Schedule): number {
  const quietMs = polledAt - activeAt;
  const ciRuns = room.state.work.pull?.followUp?.head?.ci === 'running' && quietMs < HOUR;
  return Math.max(SHORTEST_WAIT_MS, Math.min(quietMs / 2, ciRuns ? WAIT_WHILE_CI_RUNS_MS : LONGEST_WAIT_MS));
}
