import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Clock } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import type { Environment } from '../base/invocation.ts';
import { PROXY_VARIABLE } from '../base/network/proxy-settings.ts';
import { isBotVariable } from '../base/platforms.ts';
import type { Mask } from '../base/secrets/mask.ts';
import { type AccessLists, bareLists, withRemovals } from '../config/access-lists.ts';
import type { Config } from '../config/config.ts';
import { FileSnapshot } from '../config/file-changes.ts';
import { type BotSetup, type LoadedSetup, loadSetup } from '../config/load.ts';
import { readConfigText } from '../config/read-text.ts';
import type { Workspace } from '../router/model/workspace.ts';
import { AGENTS_NOT_CHECKED, checkRoster } from './choose-agents.ts';
import { exposingWorkspace, exposureWarnings, workspaceContaining } from './config-exposure.ts';
import { agentProblems, emptyAllowWarning } from './warnings.ts';

/** A change is read once it has stayed the same for one more poll, so that a file is not caught half-written. */
const POLL_MS = 200;

/** When a change to each key applies. A key that needs a restart keeps its first value, and the change is reported. */
const APPLIES: Record<keyof Config, 'at once' | 'after a restart'> = {
  file: 'after a restart',
  allow: 'at once',
  approvers: 'at once',
  people: 'at once',
  agents: 'at once',
  workspaces: 'at once',
  workspaceAccess: 'at once',
  forges: 'at once',
  removals: 'at once',
  sandbox: 'at once',
  room: 'at once',
  teams: 'at once',
  channels: 'at once',
  dailyBudget: 'at once',
  personBudget: 'at once',
  limits: 'at once',
  retentionMs: 'at once',
  cluster: 'after a restart',
  store: 'after a restart',
  web: 'after a restart',
  plugins: 'after a restart',
};

export interface Rejection {
  reason: string;
  /** These say whom to tell. The lists in force may be empty, after a save that was cut off. */
  lists: AccessLists;
}

interface ReloadTarget {
  /** A worker gets no chat messages, so an empty `allow` needs no warning. */
  worker?: boolean;
  /** The config in force, with its roster and workspaces resolved. */
  config: Config;
  /** Throws for a config that this bot cannot use. */
  check?(config: Config): void;
  apply(config: Config, variables: Environment): void;
  /** Called when a reload is first rejected, and with nothing when a later one is accepted. */
  onRejected?(rejection?: Rejection): void;
  clock: Clock;
  log: Logger;
}

/** Reads the config, and then keeps a running bot in step with it. */
export class ConfigReloader {
  /** The setup as it was at the start. Its mask also hides every secret that is read later. */
  readonly setup: BotSetup;
  /** Called with each message that is logged about a reload. */
  onNotice: (text: string) => void = () => {};
  readonly #load: (snapshot: FileSnapshot) => LoadedSetup;
  readonly #masks: Mask[];
  /** The folders that local rooms work in, which agents can reach just as they can a workspace. */
  readonly #folders = new Map<string, Workspace>();
  #snapshot = new FileSnapshot();
  #latest: LoadedSetup;
  /** The workspace that has exposed the config. Never cleared: moving the config away again does not undo an edit. */
  #exposedIn: Workspace | undefined;
  /** The lists of the latest config, less what rejected saves have clearly removed since. */
  #lists: AccessLists;
  #bareLists: string[];
  #rejected = false;
  #stopped = false;

  constructor(env: Environment, configFile?: string) {
    this.#load = (snapshot) => loadSetup(env, configFile, snapshot.add);
    this.#latest = this.#load(this.#snapshot);
    this.#lists = this.#latest.config;
    this.#bareLists = bareLists(readableText(this.#latest.config.file));
    this.#masks = [this.#latest.mask];
    this.setup = { ...this.#latest, mask: (text) => this.#masks.reduceRight((rest, mask) => mask(rest), text) };
  }

  /** The latest config that was accepted, without the agents that were found for it. */
  get latestConfig(): Config {
    return this.#latest.config;
  }

  /** That config with its variables and tokens. */
  get latestSetup(): BotSetup {
    return this.#latest;
  }

  addRoomFolder(path: string): void {
    this.#folders.set(path, { name: path, path });
  }

  /** Polls the files and applies each change. The returned function stops the polling. */
  watch(options: ReloadTarget): () => void {
    const target = { ...options };
    let pending: FileSnapshot | undefined;
    const poll = (): void => {
      cancel = target.clock.after(POLL_MS, poll);
      const changed = this.#snapshot.changed();
      const isStable = pending?.changed().length === 0;
      pending = changed.length > 0 && !isStable ? this.#snapshot.retake() : undefined;
      if (changed.length > 0 && isStable) this.#reload(target, changed);
    };
    let cancel = target.clock.after(POLL_MS, poll);
    this.#checkExposure(target);
    return () => {
      this.#stopped = true;
      cancel();
    };
  }

  #reload(target: ReloadTarget, changed: string[]): void {
    const { file } = this.setup.config;
    const before = this.#snapshot;
    this.#snapshot = before.retake();
    const refusal = this.#refusalReason(target, changed);
    if (refusal) {
      const isOwn = changed.includes(file) || changed.includes(this.setup.envFile);
      // Not even a removal applies, or an agent could lock out the people who would stop it.
      if (isOwn) this.#reject(target, 'agents can reach it, so none of it applies until a restart');
      return this.#notify(target, 'warn', refusal);
    }

    const snapshot = new FileSnapshot();
    let next: LoadedSetup;
    try {
      next = this.#load(snapshot);
      target.check?.(next.config);
      // An editor may empty or remove the file first, and that must not drop every setting.
      if (next.blank && !this.#latest.blank) throw new Error(`${file} is empty or missing.`);
      // Half typed, or with its last line commented out, such a list would stop all work or make everyone an approver.
      const bare = bareLists(readableText(file)).find((list) => !this.#bareLists.includes(list));
      if (bare) throw new Error(`${file}: ${bare} has nothing after it. List its ids, or write [] for none.`);
    } catch (error) {
      this.#snapshot = snapshot;
      // The message itself may name a workspace that some approvers are left out of.
      const line = /^.*?:(\d+): /.exec(messageOf(error))?.[1];
      this.#applyRemovals(target);
      this.#reject(
        target,
        `it has a mistake${line ? ` on line ${line}` : ''}. Only its removals from \`allow\`, \`approvers\` and \`channels\` apply`,
      );
      return this.#notify(target, 'warn', `The config was not reloaded, and the old one stays.\n${messageOf(error)}`);
    }
    // If a file was saved again meanwhile, a later poll reads it whole.
    this.#snapshot = snapshot.changed().length > 0 ? before : snapshot;
    if (this.#snapshot === snapshot) this.#accept(target, next);
  }

  /** Keeps the old config, but for the people and channels that the new one takes off a list. */
  #applyRemovals(target: ReloadTarget): void {
    const { config } = target;
    const text = readableText(config.file);
    if (text === '' || target.worker) return;
    const { lists, removals } = withRemovals(this.#lists, text);
    if (removals === 'clear') this.#lists = lists;
    const isSame = isDeepStrictEqual({ ...config, ...lists }, config);
    if (isSame && (config.removals ?? removals) === removals) return;
    target.config = { ...config, ...lists, removals };
    target.apply(target.config, this.#latest.variables);
    this.#notify(target, 'warn', 'Whoever the new config takes off allow or approvers has lost that right already.');
  }

  #reject(target: ReloadTarget, reason: string): void {
    if (!this.#rejected) target.onRejected?.({ reason, lists: this.#lists });
    this.#rejected = true;
  }

  /** The reason not to reload, if an agent may have made the change. */
  #refusalReason(target: ReloadTarget, changed: string[]): string | undefined {
    const { file } = this.setup.config;
    this.#checkExposure(target);
    if (this.#exposedIn) {
      return `${changed.join(', ')} changed, and was not reloaded, because agents in workspace ${this.#exposedIn.name} can reach the config or the .env. Check the change, then restart Roomful.`;
    }
    const workspaces = [...target.config.workspaces, ...this.#folders.values()];
    const own = [file, this.setup.envFile];
    if (changed.some((path) => own.includes(path) || !workspaceContaining(path, workspaces))) return undefined;
    return `${changed.join(', ')} changed, and was not reloaded, because it is inside a workspace. Check the change, then save ${file}.`;
  }

  #accept(target: ReloadTarget, next: LoadedSetup): void {
    const { config, variables } = next;
    const secrets = (setup: BotSetup): unknown => [setup.variables, setup.forgeTokens, setup.config.agents];
    // An old secret stays hidden: a running turn or the connection may still hold it.
    if (!isDeepStrictEqual(secrets(next), secrets(this.#latest))) this.#masks.push(next.mask);
    this.#latest = next;
    this.#lists = config;
    this.#bareLists = bareLists(readableText(config.file));

    const restartKeys = (Object.keys(APPLIES) as (keyof Config)[]).filter(
      (key) => APPLIES[key] === 'after a restart' && !isDeepStrictEqual(config[key], this.setup.config[key]),
    );

    target.config = {
      ...config,
      ...Object.fromEntries(restartKeys.map((key) => [key, this.setup.config[key]])),
      // Looking for CLIs takes seconds, and `allow` must not wait for it.
      agents: config.agents.length > 0 ? config.agents : target.config.agents,
    };
    target.apply(target.config, variables);
    this.#rejected = false;
    target.onRejected?.();
    this.#checkExposure(target);
    this.#notify(target, 'info', `Reloaded ${config.file}. Rooms follow it from their next turn.`);

    const botVariables = Object.keys({ ...variables, ...this.setup.variables }).filter(
      (name) => isBotVariable(name) || PROXY_VARIABLE.test(name),
    );
    const restartVariables = botVariables.filter((name) => variables[name] !== this.setup.variables[name]);
    const waiting = [...restartKeys, ...restartVariables].join(', ');
    if (waiting) this.#notify(target, 'warn', `Restart Roomful for the change to ${waiting} to take effect.`);
    for (const warning of exposureWarnings({ ...next, config: target.config }, config.workspaces, target.clock))
      this.#notify(target, 'warn', warning);
    if (config.allow.length === 0 && !target.worker) target.log.warn(emptyAllowWarning(config));
    if (config.agents.length > 0 || target.config.agents.length === 0) return;
    this.#findAgents(target, next).catch((err: unknown) => target.log.warn({ err }, AGENTS_NOT_CHECKED));
  }

  async #findAgents(target: ReloadTarget, next: BotSetup): Promise<void> {
    const { seated } = await checkRoster(next, { clock: target.clock, log: target.log });
    if (this.#stopped || this.#latest !== next) return;
    if (seated.length === 0)
      return this.#notify(target, 'warn', 'No agent CLI is ready to use, so the old roster stays.');
    for (const problem of agentProblems(seated)) this.#notify(target, 'warn', problem);
    const agents = seated.map(({ agent }) => agent);
    if (isDeepStrictEqual(agents, target.config.agents)) return;
    target.config = { ...target.config, agents };
    target.apply(target.config, next.variables);
    this.#notify(target, 'info', `The roster is now ${agents.map(({ name }) => name).join(', ')}.`);
  }

  #checkExposure({ config, clock }: ReloadTarget): void {
    const setup = { ...this.#latest, config };
    const workspaces = [...config.workspaces, ...this.#folders.values()];
    for (const file of [config.file, setup.envFile])
      this.#exposedIn ??= exposingWorkspace(file, setup, workspaces, clock);
  }

  #notify({ log }: ReloadTarget, level: 'info' | 'warn', text: string): void {
    log[level](text);
    this.onNotice(this.setup.mask(text));
  }
}

function readableText(file: string): string {
  try {
    return readConfigText(file)?.trim() ?? '';
  } catch {
    return '';
  }
}
