import { mkdirSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { catalogRow, staysAlive } from '../../agents/catalog/catalog.ts';
import type { TemplateValues } from '../../agents/drivers/exec/command-template.ts';
import { AgentError, OutOfTurnError } from '../../agents/failures.ts';
import { type LaunchedAgent, launch, type StartingCli } from '../../agents/launch/launch.ts';
import type { SeatIsolation } from '../../agents/launch/prepare-cli.ts';
import type { OutputFolder } from '../../agents/permissions/output-files.ts';
import type { PermissionPolicy } from '../../agents/permissions/policy.ts';
import { type Clock, sleep } from '../../base/clock.ts';
import { repositoryAround } from '../../base/paths.ts';
import { LeftoverProcesses } from '../../process/leftover-processes.ts';
import type { ProcessTracker } from '../../process/process-tracker.ts';
import type { SetupReport } from '../../router/model/repository-setup.ts';
import type { Workspace } from '../../router/model/workspace.ts';
import type { TurnRequest } from '../host.ts';
import { isUntrustedReview } from '../instructions/output-note.ts';
import { type BriefedSeat, SessionBriefing } from '../instructions/session-briefing.ts';
import { makeOutputFolder } from '../workspace/output-folder.ts';
import { loadImages } from './load-images.ts';
import type { RunningTurn } from './running-turn.ts';
import { SeatSetup } from './setup-report.ts';

/** A seat's request, with its names looked up. */
export interface ResolvedSeat extends Omit<PermissionPolicy, 'mayRead'>, BriefedSeat {
  room: string;
  seat: string;
  /** The room's entry in the config, if it has one. */
  workspace?: Pick<Workspace, 'name' | 'trust'>;
  /** The room's code comes from a fork or a stranger. */
  untrusted?: boolean;
  cwd: string;
  session?: string;
  /** The folder of the room's attachments. */
  files: string;
  outputFolder: OutputFolder;
  /** The values for the command's template, for a process that serves one turn. */
  values?: TemplateValues;
  /** The parts of the config that the seat's sandbox follows. */
  sandboxConfig: unknown;
  /** At `full`, the parts of its set-up in the room's folder that an agent with less access may have written. */
  changedSetup: string[];
  /** Works out the sandbox. That reads the disk, so it is left until a process is needed. */
  sandboxLayout(): Promise<SeatIsolation>;
}

export interface ProcessDeps {
  env: NodeJS.ProcessEnv;
  clock: Clock;
  log: Logger;
  tracker: ProcessTracker;
}

/** One process that serves one seat, from its launch to the end of its last descendant. */
export class SeatProcess {
  readonly seat: ResolvedSeat;
  /** Rejects when the process can take no more turns. */
  readonly broken: Promise<never>;
  readonly #deps: ProcessDeps;
  readonly #folder: string;
  readonly #launched: Promise<LaunchedAgent>;
  readonly #opened: Promise<LaunchedAgent & { leftovers: LeftoverProcesses }>;
  /** The process's session. `null` is a session with no id, which no request can name. */
  #session: string | undefined | null;
  #turn: RunningTurn | undefined;
  #running: Promise<void> | undefined;
  #started: LaunchedAgent | undefined;
  readonly #setup = new SeatSetup();
  #briefing: SessionBriefing | undefined;
  #isOutputReplaced: (() => boolean) | undefined;
  /** The network hosts that the room has allowed. */
  readonly #allowedHosts = new Set<string>();
  /** Steering that came before the prompt had been sent. */
  #earlySteering: [id: string, text: string][] = [];
  /** The bytes sent through the sandbox's proxy since the last turn finished. */
  #sentWhileIdle: number | undefined;
  #ending: Promise<void> | undefined;

  /** Launches once `after` resolves: two processes must never hold one session. */
  constructor(seat: ResolvedSeat, deps: ProcessDeps, after: Promise<unknown>) {
    this.seat = seat;
    this.#deps = deps;
    this.#session = seat.session;
    this.#folder = deps.tracker.newFolder();
    this.#launched = after.then(() => this.#launch());
    this.#opened = this.#launched.then(async (launched) => {
      await Promise.race([launched.child.broken, launched.driver.open()]);
      const { command, helperProcesses } = catalogRow(seat.agent.type);
      const leftovers = new LeftoverProcesses({
        child: launched.child,
        sandboxed: launched.proxy !== undefined,
        knownCli: command !== undefined,
        helperProcesses,
        clock: deps.clock,
      });
      // A command that serves one turn may have its prompt already.
      if (staysAlive(seat.agent.type)) await leftovers.recordBaseline();
      return { ...launched, leftovers };
    });
    this.broken = this.#opened.then(({ child }) => child.broken);
    this.broken.catch(() => {});
  }

  canServe(wanted: ResolvedSeat, env: NodeJS.ProcessEnv): boolean {
    if (wanted.session !== this.#session || this.#started?.hasLostMount?.()) return false;
    if (this.#started?.isOutdated?.() || this.#isOutputReplaced?.()) return false;
    const isSameSeat = FIXED_AT_LAUNCH.every((key) => isDeepStrictEqual(wanted[key], this.seat[key]));
    return isSameSeat && isDeepStrictEqual(env, this.#deps.env);
  }

  get denials(): LaunchedAgent['denials'] {
    return this.#started?.denials;
  }

  mayRead(command: string): boolean {
    if (isUntrustedReview(this.seat)) return false;
    // Outside a repository, git would take up settings that the agent has written.
    return !this.#started?.hidesFiles && (repositoryAround(this.seat.cwd) !== undefined || !/\bgit\b/.test(command));
  }

  async run(request: TurnRequest, turn: RunningTurn, onSetup: (report: SetupReport) => void): Promise<void> {
    this.#turn = turn;
    const { child, driver, leftovers } = await this.#opened;
    this.#setup.beginTurn({ report: onSetup, tell: (notices) => turn.blocked(notices) });
    const { prompt, rules, session, images = [] } = driver.startsAfresh?.() ? inNewSession(request) : request;
    const shown = driver.seesImages?.() ? await loadImages(this.seat.files, images) : [];
    if (this.#ending) throw new Error('The agent was stopped.');
    if (shown.length < images.length) turn.blind(driver.seesImages?.() ? shown.length : undefined);
    child.resetOutputLimit();
    this.#sentWhileIdle = undefined;
    const whole = this.#briefing?.complete(prompt, { rules, session }) ?? prompt;
    this.#running = Promise.race([child.broken, driver.run(whole, turn, shown, this.#briefing?.standing(rules))]);
    for (const [id, text] of this.#earlySteering.splice(0)) this.steer(id, text);
    await this.#running;
    this.#session = turn.sessionId ?? null;
    this.#briefing?.record(turn.sessionId);
    this.#running = undefined;
    this.#turn = undefined;
    this.#setup.endTurn();
    this.#sentWhileIdle = 0;

    const isKept = staysAlive(this.seat.agent.type);
    // A single-turn process that has not exited, as after its end marker, is itself no leftover.
    const left = isKept || child.hasExited ? await leftovers.find() : [];
    if (left.length > 0) turn.blocked([leftoversNotice(left)]);
    // The CLI is ended too, since the end of a command can make it start a turn.
    if (left.length > 0 || !isKept || driver.mayHideWork?.() || this.#ending) await this.end();
  }

  get isEnding(): boolean {
    return this.#ending !== undefined;
  }

  steer(id: string, text: string): void {
    if (this.#running) this.#started?.driver.steer?.(id, text);
    else if (this.#turn) this.#earlySteering.push([id, text]);
  }

  /** Ends the process and its descendants. Never rejects. */
  end(): Promise<void> {
    this.#ending ??= this.#end().catch((error) => this.#deps.log.error({ err: error }, 'Could not end a process'));
    return this.#ending;
  }

  async #launch(): Promise<LaunchedAgent> {
    if (this.#ending) throw new Error('The agent was stopped.');
    const { env, clock, tracker } = this.#deps;
    const log = this.#deps.log.child({ room: this.seat.room, seat: this.seat.seat });
    // A CLI takes no notice of a folder that appears after it has started.
    mkdirSync(this.seat.files, { recursive: true, mode: 0o700 });
    this.#isOutputReplaced = makeOutputFolder(this.seat.outputFolder.path);
    const isolation = await this.seat.sandboxLayout();
    const ask = (host: string): Promise<boolean> => this.#mayReach(host);
    const beforeStart = async (cli: StartingCli): Promise<TemplateValues | undefined> => {
      const { values } = this.seat;
      this.#briefing = await SessionBriefing.open(this.seat, cli, isolation.seatFolder);
      return values && { ...values, prompt: this.#briefing.complete(values.prompt, this.seat) };
    };
    const serverFailed = (name: string): void => this.#setup.serverFailed(name);
    const launched = await launch({
      ...this.seat,
      serverFailed,
      hookFailed: (event) => this.#setup.hookFailed(event),
      folder: this.#folder,
      mark: tracker.announce(this.#folder),
      isolation,
      ask,
      beforeStart,
      env,
      clock,
      log,
    });
    this.#started = launched;
    this.#setup.launched({ ...this.seat, ...isolation, items: launched.repository });
    launched.child.onActivity = () => this.#turn?.alive();
    if (launched.proxy) {
      launched.proxy.maySend = (bytes) => this.#maySend(bytes);
      // A CLI that cannot reach its model retries for minutes, and runs no tool meanwhile.
      launched.proxy.onUpstreamFailure = () => this.#turn?.reportDenials();
    }
    tracker.track(this.#folder, launched).catch((error) => launched.child.fail(error));
    return launched;
  }

  /** Limits traffic between turns, to catch a call to the model that the CLI's protocol does not show. */
  #maySend(bytes: number): boolean {
    if (this.#sentWhileIdle === undefined) return true;
    this.#sentWhileIdle += bytes;
    if (this.#sentWhileIdle <= MAX_SENT_WHILE_IDLE) return true;
    this.#started?.child.fail(new OutOfTurnError());
    return false;
  }

  /** Whether a network host is allowed, asking the room if a turn is running. */
  async #mayReach(host: string): Promise<boolean> {
    // Each turn asks, so that the audit has each turn's use of a grant.
    if (await this.#turn?.askHost(host)) this.#allowedHosts.add(host);
    return this.#allowedHosts.has(host);
  }

  async #end(): Promise<void> {
    const { clock, tracker } = this.#deps;
    const launched = await this.#launched.catch(() => undefined);
    // Held here, because the turn can finish during the next await.
    const running = this.#running;
    if (launched?.driver.interrupt && running && !launched.driver.losesWorkIfInterrupted?.()) {
      await tracker.refresh();
      const settled = new AbortController();
      void running.catch(() => {}).then(() => settled.abort());
      launched.driver.interrupt();
      await sleep(clock, INTERRUPT_MS, settled.signal);
    }
    await launched?.child.end();
    await launched?.driver.readUsage?.();
    tracker.forget(this.#folder);
  }
}

const FIXED_AT_LAUNCH = [
  'agent',
  'access',
  'protection',
  'cwd',
  'outputFolder',
  'sandboxConfig',
  'changedSetup',
] as const;
const INTERRUPT_MS = 1500;
/** Enough to refresh a login and keep a connection open, and less than a CLI's instructions to its model. */
const MAX_SENT_WHILE_IDLE = 16_000;

function inNewSession({ fresh, rules, ...request }: TurnRequest): TurnRequest {
  if (!fresh) throw new AgentError({ kind: 'session-lost', message: 'The session ended with its process.' });
  return { ...request, ...fresh, session: undefined, rules: rules && { ...rules, known: [] } };
}

function leftoversNotice(programs: string[]): string {
  const names = programs.map((name) => `\`${name}\``).join(', ');
  return `Roomful stopped what was still running when the turn ended: ${names}. Nothing runs between turns, so wait for a command to finish, and start a server in the turn that needs it.`;
}
