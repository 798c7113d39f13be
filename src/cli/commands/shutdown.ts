import { setTimeout as delay } from 'node:timers/promises';
import type { Invocation } from '../../base/invocation.ts';
import { clientAt, findBot } from '../../bot/find-bot.ts';
import { configPaths } from '../../config/locate.ts';
import { refuseIfAgent } from '../client/connect.ts';

/** Stops the bot and waits until it has gone, so that a script can start another. */
export async function shutdown(invocation: Invocation): Promise<void> {
  refuseIfAgent(invocation);
  const { home } = configPaths(invocation.env, invocation.configFile);
  const bot = await findBot(home);
  if (!bot) return void process.stdout.write('No bot is running.\n');
  if (!bot.stopping) await clientAt(home).shutdown();
  while ((await findBot(home))?.pid === bot.pid) await delay(50);
  process.stdout.write('The bot has stopped. Its open rooms come back at the next start.\n');
}
