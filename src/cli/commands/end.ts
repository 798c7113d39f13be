import { setTimeout as delay } from 'node:timers/promises';
import type { Invocation } from '../../base/invocation.ts';
import { escapeTerminal } from '../../base/terminal.ts';
import { configPaths } from '../../config/locate.ts';
import { clientAt, connectToBot, findBot, refuseIfAgent } from '../client/connect.ts';
import { findRoom } from '../client/find-room.ts';
import { statusLine } from './send.ts';

export async function end(invocation: Invocation, name: string): Promise<void> {
  const { client } = await connectToBot(invocation);
  const found = await findRoom(invocation, client, name);
  const { room = found } = found.open ? await client.command(found.id, 'end') : {};
  process.stdout.write(`${found.open ? '' : 'That room had ended already. '}${escapeTerminal(statusLine(room))}\n`);
}

/** Returns once the bot has stopped, so that a script can start another. */
export async function shutdown(invocation: Invocation): Promise<void> {
  refuseIfAgent(invocation);
  const { home } = configPaths(invocation.env, invocation.configFile);
  const bot = await findBot(home);
  if (!bot) return void process.stdout.write('No bot is running.\n');
  if (!bot.stopping) await clientAt(home).shutdown();
  while ((await findBot(home))?.pid === bot.pid) await delay(50);
  process.stdout.write('The bot has stopped. Its open rooms come back at the next start.\n');
}
