import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentConfig, AgentEvent } from '../../agents/agent.ts';
import { catalogRow, staysAlive } from '../../agents/catalog/catalog.ts';
import { failureOf, withResetTime } from '../../agents/failures.ts';
import { endpointsIn } from '../../agents/launch/environment.ts';
import { BoundedMap } from '../../base/bounded-map.ts';
import { within } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { Plugins } from '../../plugins/plugins.ts';
import { ProcessTracker } from '../../process/process-tracker.ts';
import { CommandRunner } from '../../process/run-command.ts';
import type { AgentProfile, Usage } from '../../router/model/agent.ts';
import type { QuestionAnswer } from '../../router/model/inquiry.ts';
import type { SetupReport } from '../../router/model/repository-setup.ts';
import type { WorkspaceProfile } from '../../router/model/workspace.ts';
import { parseFolderId } from '../../router/race/folders.ts';
import type { RepositoryOptions } from '../git/room-repository.ts';
import { removeStaleMarkers } from '../git/untrusted-repositories.ts';
import type { Host, HostFiles, SeatRequest, TurnRequest } from '../host.ts';
import { promptWithInstructions } from '../instructions/session-briefing.ts';
import { foldersOf } from '../room-path.ts';
import { hasTerminals, Terminals } from '../terminal/terminals.ts';
import { localFiles } from '../workspace/attachments.ts';
import { type LocalWorkspace, localWorkspace } from '../workspace/local-workspace.ts';
import { workingFolder } from '../workspace/room-folder.ts';
import { approvalReason } from '../workspace/sensitive-files.ts';
import { profileOf } from './agent-profile.ts';
import { eraseMessageFiles } from './erase-deleted-message.ts';
import { pluginSink } from './plugin-sink.ts';
import { ProcessPool } from './process-pool.ts';
import { type HostConfig, resolveSeat } from './resolve-seat.ts';
import { hasSandbox } from './room-sandbox.ts';
import { type Decision, RunningTurn } from './running-turn.ts';
import type { SeatProcess } from './seat-process.ts';
import { recordSetup, watchesSetup, writesBelowFull } from './setup-changes.ts';
import { setupReport } from './setup-report.ts';
import { TurnOutput } from './turn-output.ts';
import { TurnSlots } from './turn-slots.ts';

interface LocalHostOptions extends HostConfig, Pick<RepositoryOptions, 'forgeLogin'> {
  limits: { turns: number; processes: number };
  plugins?: Plugins;
}

type Settings = Pick<LocalHostOptions, 'agents' | 'workspaces' | 'sandbox' | 'limits' | 'env'>;

export interface ReconfigurableHost extends Host {
  readonly files: HostFiles;
  readonly work: LocalWorkspace;

  /** Applies new settings from the next turn. A seat that they change gets a new process, in the same session. */
  reconfigure(settings: Settings): void;
}

/** Opens the host that runs turns on this machine, first ending any processes that a crashed bot left behind. */
export async function openLocalHost(options: LocalHostOptions): Promise<ReconfigurableHost> {
  const tracker = await ProcessTracker.open(join(options.home, 'processes'), options.clock, options.log);
  if (!hasTerminals(options.home)) removeStaleMarkers(realpathSync(options.home));
  return new LocalHost(options, tracker);
}

interface ActiveTurn {
  request: TurnRequest;
  listener: (event: AgentEvent) => void;
  done: AbortController;
  /** How many answers wait for the turn to get a slot again. */
  resuming: number;
  /** The agent's config when the turn began, whatever it has become since. */
  agent?: AgentConfig;
  turn?: RunningTurn;
  process?: SeatProcess;
  output?: TurnOutput;
}

/** How often running turns are checked for new descendants, and for how much they have written. */
const WATCH_MS = 1000;
/** How long a stopped CLI has to report its last model call. */
const LAST_USAGE_MS = 3000;
const ENDED_TURNS_KEPT = 200;

class LocalHost implements ReconfigurableHost {
  readonly files: HostFiles;
  readonly work: LocalWorkspace;
  readonly terminals = new Terminals(() => this.#options);
  #options: LocalHostOptions;
  readonly #tracker: ProcessTracker;
  readonly #pool: ProcessPool;
  readonly #slots: TurnSlots;
  readonly #active = new Map<string, ActiveTurn>();
  readonly #finalUsage = new BoundedMap<Promise<Usage | undefined>>(ENDED_TURNS_KEPT);
  #stopWatching: (() => void) | undefined;
  #closed = false;

  constructor(options: LocalHostOptions, tracker: ProcessTracker) {
    const { limits, env, clock, log } = options;
    this.#options = options;
    this.#tracker = tracker;
    this.files = localFiles(
      options.home,
      (site) => workingFolder(site, this.#options),
      (site, file) => approvalReason(site, file, this.#options),
    );
    this.work = localWorkspace(
      () => this.#options,
      new CommandRunner(tracker, clock, log),
      (room) => this.#pool.ended(room),
    );
    this.#pool = new ProcessPool(limits.processes, { env, clock, log, tracker });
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
    return this.#options.workspaces.map(({ name, worktree, check, remote, base, forge, trust }) => ({
      name,
      worktree,
      check,
      remote,
      ...(base !== undefined && { base }),
      ...(forge && { forge }),
      ...(trust && { trust }),
      ...(hasSandbox(this.#options) && { sandboxed: true }),
    }));
  }

  async reserve(turn: string): Promise<void> {
    if (!this.#closed) await this.#slots.take(turn);
  }

  start(request: TurnRequest, listener: (event: AgentEvent) => void): void {
    if (this.#active.has(request.id)) return;
    const active: ActiveTurn = { request, listener, done: new AbortController(), resuming: 0 };
    this.#active.set(request.id, active);
    this.#run(active).then(
      () => this.#finish(active, { type: 'finished', text: active.turn?.text ?? '' }),
      (error) => this.#fail(active, error),
    );
  }

  async has(turn: string): Promise<boolean> {
    return this.#active.has(turn);
  }

  answer(
    turn: string,
    request: string,
    allow: boolean,
    reason = 'The request was denied.',
    answers?: QuestionAnswer[],
  ): void {
    const active = this.#active.get(turn);
    if (active?.turn?.isAsking(request))
      void this.#resume(active, request, allow ? { allow, ...(answers && { answers }) } : { allow, reason });
  }

  steer(turn: string, id: string, text: string): void {
    const { agent, process } = this.#active.get(turn) ?? {};
    if (agent && profileOf(agent, this.#options).steerable) process?.steer(id, text);
  }

  async cancel(turn: string): Promise<Usage | undefined> {
    const active = this.#active.get(turn);
    if (active) this.#finish(active);
    else this.#slots.free(turn);
    return this.#finalUsage.get(turn);
  }

  warm(request: SeatRequest): void {
    try {
      const seat = resolveSeat(request, this.#options);
      const others = [...this.#active.values()].filter((active) => active.request.room === seat.room);
      if (watchesSetup(seat) && others.some((active) => writesBelowFull(active.request))) return;
      if (!this.#closed && staysAlive(seat.agent.type)) this.#pool.warm(seat);
    } catch (error) {
      this.#options.log.debug({ err: error }, 'Could not warm a seat');
    }
  }

  async release(room: string, seat?: string): Promise<void> {
    for (const active of this.#active.values()) {
      if (active.request.room === room && active.request.seat === (seat ?? active.request.seat)) this.#finish(active);
    }
    await this.#pool.release(room, seat);
  }

  async erase(room: string, { keep, seats }: { keep: string[]; seats: string[] }): Promise<void> {
    const folders = foldersOf(this.#options.home, room);
    await Promise.all(folders.flatMap((folder) => seats.map((seat) => this.release(folder, seat))));
    for (const folder of folders) await eraseMessageFiles(this.#options.home, folder, keep, seats);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#slots.freeAll();
    for (const active of this.#active.values()) this.#finish(active);
    this.#stopWatching?.();
    await Promise.all([this.#pool.release(), this.work.close()]);
  }

  async #run(active: ActiveTurn): Promise<void> {
    await this.reserve(active.request.id);
    if (!this.#isActive(active)) return;
    if (this.#closed) throw new Error('Roomful is shutting down.');
    const seat = resolveSeat(active.request, this.#options);
    active.agent = seat.agent;
    if (writesBelowFull(seat)) {
      recordSetup({ ...seat, home: this.#options.home });
      await this.#pool.releaseIdle(seat.room, watchesSetup);
      if (!this.#isActive(active)) return;
    }
    active.turn = new RunningTurn({
      policy: { ...seat, mayRead: (command) => active.process?.mayRead(command) === true },
      denials: () => active.process?.denials,
      owesPlan: active.request.owesPlan,
      timeoutMs: seat.agent.timeoutMs,
      clock: this.#options.clock,
      emit: (event) => {
        // The CLI works on without waiting for a slot, so the turn takes the next that is free.
        if (event.type === 'withdrawn') void this.#slots.take(active.request.id, true);
        if (['permission', 'inquiry', 'withdrawn'].includes(event.type)) this.#freeIfAsking(active);
        this.#emit(active, event);
      },
      fail: (error) => this.#fail(active, error),
    });
    const onSetup = (report: SetupReport | undefined): void => {
      if (report && this.#isActive(active)) this.#emit(active, { type: 'setup', report });
    };
    const { driver } = catalogRow(seat.agent.type);
    if (driver === 'api' || driver === 'plugin') onSetup(setupReport(seat));
    if (driver === 'api') {
      if (active.request.images?.length) active.turn.blind();
      const { callApi } = await import('../../agents/drivers/api/driver.ts');
      const prompt = await promptWithInstructions(active.request.prompt, seat);
      return callApi(seat.agent, this.#options.env, prompt, active.turn, active.done.signal);
    }
    if (driver === 'plugin') {
      const { id, images } = active.request;
      const prompt = await promptWithInstructions(active.request.prompt, seat);
      if (!this.#isActive(active)) return;
      const { name: agent, type, model, env } = seat.agent;
      const turn = {
        prompt,
        agent,
        model,
        env,
        room: parseFolderId(seat.room).room,
        access: seat.access,
        cwd: seat.cwd,
      };
      if (!this.#options.plugins) throw new Error('This host has loaded no plugins.');
      if (images?.length) active.turn.blind();
      const sink = pluginSink(active.turn, { model, endpoints: endpointsIn(env) });
      return this.#options.plugins.runDriver({ op: 'drive', type, turn }, id, sink, active.done.signal);
    }
    active.output = new TurnOutput(seat.outputFolder.path, seat.access);
    active.process = this.#pool.take(seat);
    this.#watch();
    active.turn.blocked(this.#pool.takeNotices(seat));
    await active.process.run(active.request, active.turn, onSetup);
    active.turn.blocked([...this.#pool.takeNotices(seat), ...active.output.unattached(active.turn.text)]);
  }

  /** Delivers an answer once the turn has a slot again. A turn frees its slot while it waits for a person. */
  async #resume(active: ActiveTurn, request: string, decision: Decision): Promise<void> {
    const { id } = active.request;
    const slotTaken = this.#slots.take(id, true);
    const queued = !this.#slots.holds(id);
    active.resuming++;
    if (queued) this.#emit(active, { type: 'queued', waiting: true });
    await slotTaken;
    active.resuming--;
    if (!this.#isActive(active)) return;
    if (queued) this.#emit(active, { type: 'queued', waiting: false });
    active.turn?.answer(request, decision);
    this.#freeIfAsking(active);
  }

  #freeIfAsking({ request, turn, resuming }: ActiveTurn): void {
    if (resuming === 0 && turn?.isAsking()) this.#slots.free(request.id);
  }

  #fail(active: ActiveTurn, error: unknown): void {
    const agent = active.agent ?? this.#options.agents.find(({ name }) => name === active.request.agent);
    const failure = agent
      ? failureOf(error, agent, active.process?.seat.protection === 'sandbox')
      : { kind: 'crashed' as const, message: messageOf(error) };
    active.turn?.toolOutput(failure.message);
    this.#finish(active, { type: 'failed', failure: withResetTime(failure, this.#options.clock.now()) });
  }

  /** Ends a turn. Only a finished turn leaves its process warm, so that no late output can reach the next turn. */
  #finish(active: ActiveTurn, last?: AgentEvent): void {
    if (!this.#isActive(active)) return;
    this.#active.delete(active.request.id);
    if (last) active.turn?.reportDenials();
    const { process } = active;
    if (process && last?.type === 'finished') this.#pool.keepIdle(process);
    else if (process) this.#pool.retire(process);
    active.turn?.close();
    this.#finalUsage.set(active.request.id, this.#usageOnceEnded(active));
    active.done.abort();
    this.#slots.free(active.request.id);
    if (last) this.#emit(active, last);
  }

  async #usageOnceEnded({ process, turn }: ActiveTurn): Promise<Usage | undefined> {
    if (process?.isEnding) await within(this.#options.clock, LAST_USAGE_MS, process.end());
    return turn?.used;
  }

  #isActive(active: ActiveTurn): boolean {
    return this.#active.get(active.request.id) === active;
  }

  #emit(active: ActiveTurn, event: AgentEvent): void {
    try {
      active.listener(event);
    } catch (error) {
      this.#options.log.error({ err: error, turn: active.request.id }, 'A listener failed');
    }
  }

  #watch(): void {
    this.#stopWatching ??= this.#options.clock.after(WATCH_MS, () => {
      this.#stopWatching = undefined;
      this.#tracker.refresh().catch((error) => this.#options.log.warn({ err: error }, 'Could not list processes'));
      for (const active of this.#active.values()) {
        const overflow = active.output?.overflow();
        if (overflow) this.#fail(active, overflow);
      }
      if (this.#active.size > 0) this.#watch();
    });
  }
}
