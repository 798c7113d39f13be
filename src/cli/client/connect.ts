import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { CommandError, SetupError } from '../../base/errors.ts';
import { commandHint, type Invocation, userName } from '../../base/invocation.ts';
import { MAIN_SCRIPT } from '../../base/package-files.ts';
import { clientAt, findBot } from '../../bot/find-bot.ts';
import { configPaths } from '../../config/locate.ts';
import type { BotStatus } from '../../web/api-types.ts';
import type { ApiClient } from '../../web/client.ts';
import { socketPath } from '../../web/socket-path.ts';

const POLL_MS = 50;
/** Long enough for a restart, or for `start` to take over. */
const RECONNECT_MS = 20_000;
const START_MS = 60_000;

export interface BotConnection {
  client: ApiClient;
  status: BotStatus;
}

interface ConnectOptions {
  /** The name to write under. */
  from?: string;
  /** How long to wait for a bot that has gone away. */
  reconnectMs?: number;
  /** Called when the connection to the bot is lost. */
  onLost?: (text: string) => void;
}

/** Throws for an agent of a room, which could otherwise approve its own request or escape the turn cap. */
export function refuseIfAgent({ env }: Invocation): void {
  if (!env.ROOMFUL_AGENT) return;
  throw new CommandError(
    'This command is not for agents that Roomful itself is running (ROOMFUL_AGENT is set). To hand over, end your reply with [NEXT: name].',
  );
}

/** Connects to the running bot. While there is none, `start` is called, which may lose the race to another start. */
export async function connectToBot(
  invocation: Invocation,
  options: ConnectOptions = {},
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
    const recover = (signal?: AbortSignal): Promise<void> => waitForBot(home, options, signal);
    return { status, client: clientAt(home, { from: options.from ?? userName(env), recover }) };
  }
  throw new CommandError(`Another Roomful holds the home folder ${home}, but does not answer on ${socketPath(home)}.`);
}

async function waitForBot(home: string, options: ConnectOptions, signal?: AbortSignal): Promise<void> {
  const { reconnectMs = RECONNECT_MS, onLost } = options;
  const began = performance.now();
  for (let reported = false; !signal?.aborted; reported = true) {
    await delay(4 * POLL_MS);
    if ((await findBot(home))?.stopping === false) return;
    if (performance.now() - began > reconnectMs) throw new CommandError('The bot has stopped. Its rooms are kept.');
    if (!reported) onLost?.('The bot has stopped. Waiting for it to come back.');
  }
}

/** Starts a background bot. Resolves once it answers, or has found that another bot came first. */
export async function startBackground({ env, configFile }: Invocation): Promise<void> {
  const { home, file } = configPaths(env, configFile);
  const args = [MAIN_SCRIPT, 'background', ...(configFile === undefined ? [] : ['-c', file])];
  // The bot outlives this command, and so must hold on to neither its folder nor its output.
  const child = spawn(process.execPath, args, {
    cwd: '/',
    env: { ...env, ROOMFUL_HOME: home, npm_lifecycle_event: undefined },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const stderr = text(child.stderr).catch(() => '');
  await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  if (child.exitCode) throw new SetupError((await stderr).trim());
  child.stdout.destroy();
  child.stderr.destroy();
  child.unref();
}
