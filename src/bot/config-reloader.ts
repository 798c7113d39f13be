import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Clock } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import { type Environment } from '../base/invocation.ts';
import { isBotVariable } from '../base/platforms.ts';
import type { Mask } from '../base/secrets/mask.ts';
import type { Config } from '../config/config.ts';
import { FileSnapshot } from '../config/file-changes.ts';
import { type BotSetup, loadSetup } from '../config/load.ts';
import type { Workspace } from '../router/model/workspace.ts';
import { checkRoster } from './choose-agents.ts';
import { exposingWorkspace, exposureWarnings, workspaceContaining } from './config-exposure.ts';
import { agentProblems, emptyAllowWarning } from './warnings.ts';

/** A change is read once it has rested for one more look, so that a file is not caught half-written. */
const LOOK_MS = 200;

/** A key that is only read at start-up keeps its first value, and a change to it is reported. */
const APPLIES: Record<keyof Config, 'at once' | 'after a restart'> = {
  file: 'after a restart',
  allow: 'at once',
  approvers: 'at once',
  people: 'at once',
  agents: 'at once',
  workspaces: 'at once',
  sandbox: 'at once',
  room: 'at once',
  teams: 'at once',
  channels: 'at once',
  dailyBudget: 'at once',
  limits: 'at once',
  retentionMs: 'at once',
  cluster: 'after a restart',
  store: 'after a restart',
  web: 'after a restart',
  plugins: 'after a restart',
};

type Loaded = ReturnType<typeof loadSetup>;

interface Follower {
  /** It hears no chat, so `allow` is not its concern. */
  worker?: boolean;
  /** The config in force, with the roster and the workspaces settled. */
  config: Config;
  /** Throws for a config that this bot cannot follow. */
  check?(config: Config): void;
  apply(config: Config, variables: Environment): void;
  clock: Clock;
  log: Logger;
}

/** Reads the config, and then keeps a running bot in step with it. */
export class ConfigReloader {
  /** As it was at the start. Its mask also hides every secret that is read later. */
  readonly setup: BotSetup;
  /** Hears all that is logged about a reload. */
  onNotice: (text: string) => void = () => {};
  readonly #load: (stamps: FileSnapshot) => Loaded;
  readonly #masks: Mask[];
  /** Those that local rooms work in, which agents can reach just as they can a workspace. */
  readonly #folders = new Map<string, Workspace>();
  #stamps = new FileSnapshot();
  #latest: Loaded;
  /** Once agents could have changed the config, moving it away again proves nothing. */
  #exposedIn: Workspace | undefined;
  #stopped = false;

  constructor(env: Environment, configFile?: string) {
    this.#load = (stamps) => loadSetup(env, configFile, stamps.add);
    this.#latest = this.#load(this.#stamps);
    this.#masks = [this.#latest.mask];
    this.setup = { ...this.#latest, mask: (text) => this.#masks.reduceRight((rest, mask) => mask(rest), text) };
  }

  /** The latest config that was accepted, without the agents that were found for it. */
  get latestConfig(): Config {
    return this.#latest.config;
  }

  addRoomFolder(path: string): void {
    this.#folders.set(path, { name: path, path });
  }

  /** The returned function stops it. */
  watch(follower: Follower): () => void {
    const bot = { ...follower };
    let resting: FileSnapshot | undefined;
    const look = (): void => {
      cancel = bot.clock.after(LOOK_MS, look);
      const changed = this.#stamps.changed();
      const rested = resting?.changed().length === 0;
      resting = changed.length > 0 && !rested ? this.#stamps.retake() : undefined;
      if (changed.length > 0 && rested) this.#reload(bot, changed);
    };
    let cancel = bot.clock.after(LOOK_MS, look);
    this.#checkExposure(bot);
    return () => {
      this.#stopped = true;
      cancel();
    };
  }

  #reload(bot: Follower, changed: string[]): void {
    const { file } = this.setup.config;
    const before = this.#stamps;
    this.#stamps = before.retake();
    const withheld = this.#withheld(bot, changed);
    if (withheld) return this.#say(bot, 'warn', withheld);

    const stamps = new FileSnapshot();
    let next: Loaded;
    try {
      next = this.#load(stamps);
      bot.check?.(next.config);
      // An editor may empty or remove the file first, and that must not drop every setting.
      if (next.blank && !this.#latest.blank) throw new Error(`${file} is empty or missing.`);
    } catch (error) {
      this.#stamps = stamps;
      return this.#say(bot, 'warn', `The config was not reloaded, and the old one stays.\n${messageOf(error)}`);
    }
    // If it was saved again meanwhile, a later look reads it whole.
    this.#stamps = stamps.changed().length > 0 ? before : stamps;
    if (this.#stamps === stamps) this.#accept(bot, next);
  }

  /** Why the change may be an agent's work. */
  #withheld(bot: Follower, changed: string[]): string | undefined {
    const { file } = this.setup.config;
    this.#checkExposure(bot);
    if (this.#exposedIn) {
      return `${changed.join(', ')} changed, and was not reloaded, because agents in workspace ${this.#exposedIn.name} can reach the config or the .env. Check the change, then restart Roomful.`;
    }
    const workspaces = [...bot.config.workspaces, ...this.#folders.values()];
    const trusted = changed.some(
      (path) => [file, this.setup.envFile].includes(path) || !workspaceContaining(path, workspaces),
    );
    return trusted
      ? undefined
      : `${changed.join(', ')} changed, and was not reloaded, because it is inside a workspace. Check the change, then save ${file}.`;
  }

  #accept(bot: Follower, next: Loaded): void {
    const { config, variables } = next;
    const secrets = (setup: BotSetup): unknown => [setup.variables, setup.config.agents];
    // An old secret stays hidden: a running turn or the connection may still hold it.
    if (!isDeepStrictEqual(secrets(next), secrets(this.#latest))) this.#masks.push(next.mask);
    this.#latest = next;

    const fixed = (Object.keys(APPLIES) as (keyof Config)[]).filter(
      (key) => APPLIES[key] === 'after a restart' && !isDeepStrictEqual(config[key], this.setup.config[key]),
    );

    bot.config = {
      ...config,
      ...Object.fromEntries(fixed.map((key) => [key, this.setup.config[key]])),
      // Looking for CLIs takes seconds, and `allow` must not wait for it.
      agents: config.agents.length > 0 ? config.agents : bot.config.agents,
    };
    bot.apply(bot.config, variables);
    this.#checkExposure(bot);
    this.#say(bot, 'info', `Reloaded ${config.file}. Rooms follow it from their next turn.`);

    const names = Object.keys({ ...variables, ...this.setup.variables });
    const late = names.filter((name) => isBotVariable(name) && variables[name] !== this.setup.variables[name]);
    const waiting = [...fixed, ...late].join(', ');
    if (waiting) this.#say(bot, 'warn', `Restart Roomful for the change to ${waiting} to take effect.`);
    for (const warning of exposureWarnings({ ...next, config: bot.config }, config.workspaces, bot.clock))
      this.#say(bot, 'warn', warning);
    if (config.allow.length === 0 && !bot.worker) bot.log.warn(emptyAllowWarning(config));
    if (config.agents.length === 0 && bot.config.agents.length > 0) {
      this.#findAgents(bot, next).catch((err: unknown) => bot.log.warn({ err }, 'The agents could not be checked.'));
    }
  }

  async #findAgents(bot: Follower, next: BotSetup): Promise<void> {
    const { seated } = await checkRoster(next, bot.clock, bot.log);
    if (this.#stopped || this.#latest !== next) return;
    if (seated.length === 0) return this.#say(bot, 'warn', 'No agent CLI is ready to use, so the old roster stays.');
    for (const problem of agentProblems(seated)) this.#say(bot, 'warn', problem);
    const agents = seated.map(({ agent }) => agent);
    if (isDeepStrictEqual(agents, bot.config.agents)) return;
    bot.config = { ...bot.config, agents };
    bot.apply(bot.config, next.variables);
    this.#say(bot, 'info', `The roster is now ${agents.map(({ name }) => name).join(', ')}.`);
  }

  #checkExposure({ config, clock }: Follower): void {
    const setup = { ...this.#latest, config };
    const workspaces = [...config.workspaces, ...this.#folders.values()];
    for (const file of [config.file, setup.envFile])
      this.#exposedIn ??= exposingWorkspace(file, setup, workspaces, clock);
  }

  #say({ log }: Follower, level: 'info' | 'warn', text: string): void {
    log[level](text);
    this.onNotice(this.setup.mask(text));
  }
}
