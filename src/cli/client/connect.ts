import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { CommandError, SetupError } from '../../base/errors.ts';
import { commandHint, type Invocation, userName } from '../../base/invocation.ts';
import { MAIN_SCRIPT } from '../../base/package-files.ts';
import { findBot } from '../../bot/find-bot.ts';
import { configPaths } from '../../config/locate.ts';
import type { BotStatus } from '../../web/api-types.ts';
import { ApiClient, socketTransport } from '../../web/client.ts';
import { socketPath } from '../../web/socket-path.ts';

const POLL_MS = 50;
/** Long enough for a restart, or for `start` to take over. */
const RETURN_MS = 20_000;
const START_MS = 60_000;

export interface BotConnection {
  client: ApiClient;
  status: BotStatus;
}

export interface ConnectOptions {
  /** The name to write under. */
  from?: string;
  /** How long to wait for a bot that has gone away. */
  reconnectMs?: number;
  /** Hears that it has. */
  onLost?: (text: string) => void;
}

/** So that an agent does not approve its own request or escape the turn cap by simply running a command. */
export function refuseIfAgent({ env }: Invocation): void {
  if (!env.ROOMFUL_AGENT) return;
  throw new CommandError(
    'This command is not for agents that Roomful itself is running (ROOMFUL_AGENT is set). To hand over, end your reply with [NEXT: name].',
  );
}

/** The running bot. While there is none, `start` is called, which may lose the race to another. */
export async function connectToBot(
  invocation: Invocation,
  manner: ConnectOptions = {},
  start = startBackground,
): Promise<BotConnection> {
  refuseIfAgent(invocation);
  const { env, configFile } = invocation;
  const { home, file } = configPaths(env, configFile);
  for (const began = performance.now(); performance.now() - began < START_MS; await delay(POLL_MS)) {
    const status = (await findBot(home)) ?? (await start(invocation).then(() => findBot(home)));
    if (!status || status.stopping) continue;
    if (configFile !== undefined && status.configFile !== file) {
      throw new SetupError(
        `The running bot uses ${status.configFile}, not ${file}. Stop it with ${commandHint(invocation, 'shutdown')}, or set ROOMFUL_HOME to another folder.`,
      );
    }
    const recover = (signal?: AbortSignal): Promise<void> => awaitReturn(home, manner, signal);
    return {
      status,
      client: new ApiClient(socketTransport(socketPath(home)), { from: manner.from ?? userName(env), recover }),
    };
  }
  throw new CommandError(`Another Roomful holds the home folder ${home}, but does not answer on ${socketPath(home)}.`);
}

async function awaitReturn(
  home: string,
  { reconnectMs: patienceMs = RETURN_MS, onLost }: ConnectOptions,
  signal?: AbortSignal,
): Promise<void> {
  const began = performance.now();
  for (let told = false; !signal?.aborted; told = true) {
    await delay(4 * POLL_MS);
    if ((await findBot(home))?.stopping === false) return;
    if (performance.now() - began > patienceMs) throw new CommandError('The bot has stopped. Its rooms are kept.');
    if (!told) onLost?.('The bot has stopped. Waiting for it to come back.');
  }
}

/** Resolves once the new bot answers, or has found that another came first. */
export async function startBackground({ env, configFile }: Invocation): Promise<void> {
  const { home, file } = configPaths(env, configFile);
  const args = [MAIN_SCRIPT, 'background', ...(configFile === undefined ? [] : ['-c', file])];
  // It outlives this command, and so must hold on to neither its folder nor its output.
  const child = spawn(process.execPath, args, {
    cwd: '/',
    env: { ...env, ROOMFUL_HOME: home, npm_lifecycle_event: undefined },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const complaint = text(child.stderr).catch(() => '');
  await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  if (child.exitCode) throw new SetupError((await complaint).trim());
  child.stdout.destroy();
  child.stderr.destroy();
  child.unref();
}
