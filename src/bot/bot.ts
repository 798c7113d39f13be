import type { Logger } from 'pino';
import type { CliProbe } from '../agents/probe.ts';
import type { Clock } from '../base/clock.ts';
import { SetupError } from '../base/errors.ts';
import { type Environment, userName } from '../base/invocation.ts';
import { createLog } from '../base/log.ts';
import type { Output } from '../base/terminal.ts';
import { whereLooked } from '../config/chat-tokens.ts';
import type { Config } from '../config/config.ts';
import { hostSetup } from '../config/load.ts';
import type { Fleet } from '../hosts/fleet.ts';
import { openLocalHost, type ReconfigurableHost } from '../hosts/local/local-host.ts';
import type { Platform } from '../platforms/platform.ts';
import type { Plugins } from '../plugins/plugins.ts';
import { Forges } from '../rooms/pull-requests/forges.ts';
import { RoomManager } from '../rooms/room-manager.ts';
import { names } from '../router/text/format.ts';
import type { Store } from '../store/store.ts';
import type { BotStatus } from '../web/api-types.ts';
import { ControlServer } from '../web/server.ts';
import { chooseAgents, chooseLocalAgents } from './choose-agents.ts';
import { ConfigReloader, type Rejection } from './config-reloader.ts';
import { connectFleet } from './connect-fleet.ts';
import { listen } from './control-server.ts';
import { checkAgentTypes, loadPlugins } from './load-plugins.ts';
import { openStoreToWrite } from './open-store.ts';
import { PLATFORM_LOADERS } from './platforms.ts';
import { takeOver } from './take-over.ts';
import { connectHint, emptyAllowWarning, hostWarnings, rejectedReloadNotice } from './warnings.ts';

export interface Bot {
  roomManager: RoomManager;
  server: ControlServer;
  /** The address of the TCP port, with `web` in the config. */
  url?: string;
  /** Stops the bot. Safe to call twice. */
  close: () => Promise<void>;
}

interface BotOptions {
  env: Environment;
  configFile?: string;
  clock: Clock;
  probe?: CliProbe;
  /** Default: standard output. */
  logDestination?: Output;
  /** The program's name in the commands that messages suggest. */
  program?: string;
  /** Gives up a start that is still connecting. The bot is then returned, to be closed. */
  signal?: AbortSignal;
}

/** Starts the whole bot, and resolves once it is connected. */
export async function startBot(options: BotOptions): Promise<Bot> {
  const { env, configFile, clock, probe, logDestination = process.stdout, program = 'roomful', signal } = options;
  const reloader = new ConfigReloader(env, configFile);
  const { setup } = reloader;
  const loaders = Object.values(PLATFORM_LOADERS).flatMap((loaderFor) => loaderFor(setup) ?? []);
  if (loaders.length === 0) {
    const steps = connectHint({ env, configFile, program });
    throw new SetupError(`No chat tokens are set. ${whereLooked(setup)}\n${steps}`);
  }
  const log = createLog(logDestination, setup.mask, setup.variables);
  const platforms = await Promise.all(loaders.map((loader) => loader.create(clock, log)));
  const choose = setup.config.cluster ? chooseLocalAgents : chooseAgents;
  const config = { ...setup.config, agents: await choose(setup, { clock, log, probe }) };
  if (config.allow.length === 0) log.warn(emptyAllowWarning(config));
  for (const warning of hostWarnings({ ...setup, config }, clock)) log.warn(warning);

  const bot = await openBot({ config, reloader, platforms, kind: 'service', clock, log, probe, signal });
  await connectBot(bot, signal);
  const agents = config.cluster ? 'the agents of its workers' : names(config.agents);
  if (!signal?.aborted) log.info(`Roomful is ready, with ${agents}. Invite it to a channel and mention it.`);
  return bot;
}

interface OpenOptions {
  /** The config with its roster and workspaces resolved. */
  config: Config;
  reloader: ConfigReloader;
  platforms: Platform[];
  kind: BotStatus['kind'];
  clock: Clock;
  probe?: CliProbe;
  log: Logger;
  /** Gives up the wait for another bot on the home folder. */
  signal?: AbortSignal;
}

/** Takes the home folder's lock and wires the bot together. The room manager has not started yet. */
export async function openBot(options: OpenOptions): Promise<Bot> {
  const { config, reloader, platforms, kind, clock, log, probe, signal } = options;
  const { setup } = reloader;
  const { home, variables: env, mask } = setup;
  const open = (): Promise<Store> => openStoreToWrite(setup, clock);
  // The lock comes first: opening the host ends the processes that an earlier run left behind.
  const store = await (kind === 'service' ? takeOver(home, log, open, signal) : open());
  let host: ReconfigurableHost;
  let plugins: Plugins | undefined;
  let fleet: Fleet | undefined;
  let current = config;
  const forges = new Forges(() => reloader.latestSetup, clock);
  try {
    plugins = await loadPlugins(config, clock, log);
    const { agents, workspaces, limits } = config;
    const forgeLogin: Forges['login'] = (workspace) => forges.login(workspace);
    host = await openLocalHost({
      ...hostSetup(setup),
      agents,
      workspaces,
      limits,
      plugins,
      clock,
      log,
      probe,
      forgeLogin,
    });
    // A CLI that was only detected here, and is not in the config, does not count for rooms on workers.
    const listed = (): boolean => reloader.latestConfig.agents.length > 0;
    const own = { agents: () => (listed() ? host.agents() : []), workspaces: () => host.workspaces() };
    fleet = await connectFleet(() => current, own, { store, env, clock, log });
  } catch (error) {
    await plugins?.close();
    await store.close();
    throw error;
  }
  const roomManager = new RoomManager({
    config,
    store,
    home,
    host,
    fleet,
    forges,
    platforms,
    plugins,
    clock,
    log,
    mask,
  });
  void store.lost.then(roomManager.fail);
  const apply = (next: Config, variables: Environment): void => {
    current = next;
    host.reconfigure({ ...next, env: variables });
    roomManager.reconfigure({ config: next, mask });
  };
  const server = new ControlServer({ roomManager, kind, user: userName(env) });
  const onRejected = (rejection?: Rejection): void => {
    server.deps.monitor.configRejected = rejection !== undefined;
    if (!rejection) return;
    const { reason, lists } = rejection;
    roomManager
      .tellApprovers(lists.approvers, rejectedReloadNotice(current, reason), lists.allow)
      .catch((err: unknown) => log.warn({ err }, 'The approvers could not be told that the config was rejected'));
  };
  const check = (next: Config): void => checkAgentTypes(next, plugins);
  const stopReloading = reloader.watch({ config, apply, check, onRejected, clock, log });
  roomManager.feed.listen((event) => {
    if (event.type === 'batch' && event.state.choices.folder !== undefined)
      reloader.addRoomFolder(event.state.choices.folder);
  });
  const close = async (): Promise<void> => {
    stopReloading();
    try {
      await roomManager.close().finally(() => host.close());
    } finally {
      await fleet?.close();
      await plugins?.close();
      await server.close();
      await store.close();
    }
  };
  let closing: Promise<void> | undefined;
  const url = await listen(server, setup, log).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return { roomManager, server, url, close: () => (closing ??= close()) };
}

/** Starts the room manager, and closes the bot if that fails. */
export async function connectBot(bot: Bot, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return;
  try {
    await Promise.race([bot.roomManager.start(), new Promise((resolve) => signal?.addEventListener('abort', resolve))]);
  } catch (error) {
    await bot.close();
    throw error;
  }
}
