import { setTimeout as delay } from 'node:timers/promises';
import { CommandError } from '../../base/errors.ts';
import { commandHint, type Invocation } from '../../base/invocation.ts';
import { escapeTerminal } from '../../base/terminal.ts';
import { clientAt, findBot } from '../../bot/find-bot.ts';
import { stopWorker } from '../../bot/worker-socket.ts';
import { configPaths } from '../../config/locate.ts';
import { refuseIfAgent } from '../client/connect.ts';

const POLL_MS = { stop: 50, drain: 200 };

/** Stops the bot or worker of this home folder and waits until it has gone, so that a script can start another. */
export async function shutdown(invocation: Invocation, { drain = false }: { drain?: boolean } = {}): Promise<void> {
  refuseIfAgent(invocation);
  const { home } = configPaths(invocation.env, invocation.configFile);
  const request = drain ? 'drain' : 'stop';
  const print = (line: string): void => void process.stdout.write(`${escapeTerminal(line)}\n`);
  const bot = await findBot(home);
  if (!bot) return print((await stopWorker(home, request, print)) ? 'The worker has stopped.' : 'No bot is running.');
  const stopNow = commandHint(invocation, 'shutdown');
  if (drain && bot.draining === undefined)
    throw new CommandError(
      `The running bot is of a release that cannot drain, so it was left running. Stop it with ${stopNow} when no agent is working.`,
    );
  if (!bot.stopping) await clientAt(home).shutdown(drain);
  if (drain) print(`No new turn starts. The bot stops once its running work has finished, or at once on ${stopNow}.`);

  const said = new Set<string>();
  for (let now = await findBot(home); now?.pid === bot.pid; now = await findBot(home)) {
    for (const { room, what } of drain ? (now.waitingFor ?? []) : []) {
      const line = `Room ${room}: waiting for ${what}.`;
      if (!said.has(line)) print(line);
      said.add(line);
    }
    await delay(POLL_MS[request]);
  }
  print('The bot has stopped. Its open rooms come back at the next start.');
}
