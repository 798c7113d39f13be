import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentConfig, AgentEvent } from '../../agents/agent.ts';
import { catalogRow, staysAlive } from '../../agents/catalog/catalog.ts';
import { failureOf, withResetTime } from '../../agents/failures.ts';
import { type PermissionDecision } from '../../agents/permissions/policy.ts';
import { messageOf } from '../../base/errors.ts';
import type { Plugins } from '../../plugins/plugins.ts';
import { ProcessTracker } from '../../process/process-tracker.ts';
import { CommandRunner } from '../../process/run-command.ts';
import type { AgentProfile } from '../../router/model/agent.ts';
import type { WorkspaceProfile } from '../../router/model/workspace.ts';
import { removeStaleMarkers } from '../git/untrusted-repositories.ts';
import type { Host, HostFiles, SeatRequest, TurnRequest } from '../host.ts';
import { LocalFiles } from '../workspace/attachments.ts';
import { LocalWorkspace } from '../workspace/local-workspace.ts';
import { workingFolder } from '../workspace/room-folder.ts';
import { approvalReason } from '../workspace/sensitive-files.ts';
import { eraseMessageFiles } from './erase-deleted-message.ts';
import { ProcessPool } from './process-pool.ts';
import { profileOf } from './profile.ts';
import { type HostConfig, resolveSeat } from './resolve-seat.ts';
import { hasSandbox } from './room-sandbox.ts';
import { RunningTurn } from './running-turn.ts';
import type { SeatProcess } from './seat-process.ts';
import { TurnSlots } from './turn-slots.ts';

export interface LocalHostOptions extends HostConfig {
  limits: { turns: number; processes: number };
  plugins?: Plugins;
}

type Settings = Pick<LocalHostOptions, 'agents' | 'workspaces' | 'sandbox' | 'limits' | 'env'>;

export interface ReconfigurableHost extends Host {
  readonly files: HostFiles;
  readonly work: LocalWorkspace;

  /** Applies from the next turn. A seat whose agent or environment changed gets a new process, in the same session. */
  reconfigure(settings: Settings): void;
}

/** Runs turns on this machine. It first ends any processes that a crashed bot left behind. */
export async function openLocalHost(options: LocalHostOptions): Promise<ReconfigurableHost> {
  const ledger = await ProcessTracker.open(join(options.home, 'processes'), options.clock, options.log);
  removeStaleMarkers(realpathSync(options.home));
  return new LocalHost(options, ledger);
}

interface Job {
  request: TurnRequest;
  listener: (event: AgentEvent) => void;
  over: AbortController;
  /** How many answers wait for the turn to have a place again. */
  resuming: number;
  /** As it was when the turn began, whatever the config has become since. */
  agent?: AgentConfig;
  turn?: RunningTurn;
  process?: SeatProcess;
}

/** How often running turns are checked for new descendants. */
const WATCH_MS = 1000;

class LocalHost implements ReconfigurableHost {
  readonly files: HostFiles;
  readonly work: LocalWorkspace;
  #options: LocalHostOptions;
  readonly #ledger: ProcessTracker;
  readonly #pool: ProcessPool;
  readonly #slots: TurnSlots;
  readonly #jobs = new Map<string, Job>();
  #stopWatching: (() => void) | undefined;
  #closed = false;

  constructor(options: LocalHostOptions, ledger: ProcessTracker) {
    const { limits, env, clock, log } = options;
    this.#options = options;
    this.#ledger = ledger;
    this.files = new LocalFiles(
      options.home,
      (site) => workingFolder(site, this.#options),
      (site, file) => approvalReason(site, file, this.#options),
    );
    this.work = new LocalWorkspace(
      () => this.#options,
      new CommandRunner(ledger, clock, log),
      (room) => this.#pool.ended(room),
    );
    this.#pool = new ProcessPool(limits.processes, { env, clock, log, ledger });
    // Every running turn needs a process.
    this.#slots = new TurnSlots(Math.min(limits.turns, limits.processes));
  }

  reconfigure({ agents, workspaces, sandbox, limits, env }: Settings): void {
    this.#options = { ...this.#options, agents, workspaces, sandbox, limits, env };
    this.#pool.reconfigure(limits.processes, env);
    this.#slots.resize(Math.min(limits.turns, limits.processes));
  }

  agents(): AgentProfile[] {
    return this.#options.agents.map((agent) => profileOf(agent, this.#options));
  }

  workspaces(): WorkspaceProfile[] {
    return this.#options.workspaces.map(({ name, worktree, check, remote }) => ({
      name,
      worktree,
      check,
      remote,
      ...(check !== undefined && hasSandbox(this.#options) && { sandboxed: true }),
    }));
  }

  async reserve(turn: string): Promise<void> {
    if (!this.#closed) await this.#slots.take(turn);
  }

  start(request: TurnRequest, listener: (event: AgentEvent) => void): void {
    if (this.#jobs.has(request.id)) return;
    const job: Job = { request, listener, over: new AbortController(), resuming: 0 };
    this.#jobs.set(request.id, job);
    this.#run(job).then(
      () => this.#finish(job, { type: 'finished', text: job.turn?.text ?? '' }),
      (error) => this.#fail(job, error),
    );
  }

  async has(turn: string): Promise<boolean> {
    return this.#jobs.has(turn);
  }

  answer(turn: string, request: string, allow: boolean, reason = 'The request was denied.'): void {
    const job = this.#jobs.get(turn);
    if (job?.turn?.isAsking(request)) void this.#resume(job, request, allow ? { allow } : { allow, reason });
  }

  steer(turn: string, id: string, text: string): void {
    const { agent, process } = this.#jobs.get(turn) ?? {};
    if (agent && profileOf(agent, this.#options).steerable) process?.steer(id, text);
  }

  cancel(turn: string): void {
    const job = this.#jobs.get(turn);
    if (job) this.#finish(job);
    else this.#slots.free(turn);
  }

  warm(request: SeatRequest): void {
    try {
      const seat = resolveSeat(request, this.#options);
      if (!this.#closed && staysAlive(seat.agent.type)) this.#pool.warm(seat);
    } catch (error) {
      this.#options.log.debug({ err: error }, 'Could not warm a seat');
    }
  }

  async release(room: string, seat?: string): Promise<void> {
    for (const job of this.#jobs.values()) {
      if (job.request.room === room && job.request.seat === (seat ?? job.request.seat)) this.#finish(job);
    }
    await this.#pool.release(room, seat);
  }

  async erase(room: string, { keep, seats }: { keep: string[]; seats: string[] }): Promise<void> {
    await Promise.all(seats.map((seat) => this.release(room, seat)));
    await eraseMessageFiles(this.#options.home, room, keep, seats);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#slots.freeAll();
    for (const job of this.#jobs.values()) this.#finish(job);
    this.#stopWatching?.();
    await Promise.all([this.#pool.release(), this.work.close()]);
  }

  async #run(job: Job): Promise<void> {
    await this.reserve(job.request.id);
    if (!this.#isOn(job)) return;
    if (this.#closed) throw new Error('Roomful is shutting down.');
    const seat = resolveSeat(job.request, this.#options);
    job.agent = seat.agent;
    job.turn = new RunningTurn({
      policy: { ...seat, mayRead: (command) => job.process?.mayRead(command) === true },
      blocks: () => job.process?.blocks,
      timeoutMs: seat.agent.timeoutMs,
      clock: this.#options.clock,
      emit: (event) => {
        if (event.type === 'permission') this.#freeIfAsking(job);
        this.#tell(job, event);
      },
      fail: (error) => this.#fail(job, error),
    });
    if (catalogRow(seat.agent.type).driver === 'api') {
      if (job.request.images?.length) job.turn.blind();
      const { callApi } = await import('../../agents/drivers/api/driver.ts');
      return callApi(seat.agent, this.#options.env, job.request.prompt, job.turn, job.over.signal);
    }
    if (catalogRow(seat.agent.type).driver === 'plugin') {
      const { id, prompt, images } = job.request;
      const { name: agent, type, model, env } = seat.agent;
      const turn = { prompt, agent, model, env, room: seat.room, access: seat.access, cwd: seat.cwd };
      if (!this.#options.plugins) throw new Error('This host has loaded no plugins.');
      if (images?.length) job.turn.blind();
      return this.#options.plugins.runDriver({ op: 'drive', type, turn }, id, job.turn, job.over.signal);
    }
    job.process = this.#pool.take(seat);
    this.#watch();
    job.turn.blocked(this.#pool.takeNotices(seat));
    await job.process.run(job.request, job.turn);
    job.turn.blocked(this.#pool.takeNotices(seat));
  }

  /** A turn gives up its place while it waits for a person, and gets the next free one back with the answer. */
  async #resume(job: Job, request: string, verdict: PermissionDecision): Promise<void> {
    const { id } = job.request;
    const placed = this.#slots.take(id, true);
    const queued = !this.#slots.holds(id);
    job.resuming++;
    if (queued) this.#tell(job, { type: 'queued', waiting: true });
    await placed;
    job.resuming--;
    if (!this.#isOn(job)) return;
    if (queued) this.#tell(job, { type: 'queued', waiting: false });
    job.turn?.answer(request, verdict);
    this.#freeIfAsking(job);
  }

  #freeIfAsking({ request, turn, resuming }: Job): void {
    if (resuming === 0 && turn?.isAsking()) this.#slots.free(request.id);
  }

  #fail(job: Job, error: unknown): void {
    const agent = job.agent ?? this.#options.agents.find(({ name }) => name === job.request.agent);
    const failure = agent
      ? failureOf(error, agent, job.process?.seat.protection === 'sandbox')
      : { kind: 'crashed' as const, message: messageOf(error) };
    job.turn?.toolOutput(failure.message);
    this.#finish(job, { type: 'failed', failure: withResetTime(failure, this.#options.clock.now()) });
  }

  /** Only a turn that finished leaves its process warm, so nothing that any other prints late can reach the next. */
  #finish(job: Job, last?: AgentEvent): void {
    if (!this.#isOn(job)) return;
    this.#jobs.delete(job.request.id);
    if (last) job.turn?.reportBlocks();
    const { process } = job;
    if (process && last?.type === 'finished') this.#pool.keepIdle(process);
    else if (process) this.#pool.retire(process);
    job.turn?.close();
    job.over.abort();
    this.#slots.free(job.request.id);
    if (last) this.#tell(job, last);
  }

  #isOn(job: Job): boolean {
    return this.#jobs.get(job.request.id) === job;
  }

  #tell(job: Job, event: AgentEvent): void {
    try {
      job.listener(event);
    } catch (error) {
      this.#options.log.error({ err: error, turn: job.request.id }, 'A listener failed');
    }
  }

  #watch(): void {
    this.#stopWatching ??= this.#options.clock.after(WATCH_MS, () => {
      this.#stopWatching = undefined;
      this.#ledger.refresh().catch((error) => this.#options.log.warn({ err: error }, 'Could not list processes'));
      if (this.#jobs.size > 0) this.#watch();
    });
  }
}
