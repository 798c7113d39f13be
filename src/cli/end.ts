import { setTimeout as delay } from 'node:timers/promises';
import { harmless } from '../base/terminal.ts';
import { locate } from '../config/locate.ts';
import { findRoom } from './find-room.ts';
import type { Invocation } from './invocation.ts';
import { clientAt, lookFor, reach, refuseAgents } from './reach.ts';
import { statusLine } from './send.ts';

export async function end(invocation: Invocation, name: string): Promise<void> {
  const { client } = await reach(invocation);
  const found = await findRoom(invocation, client, name);
  const { room = found } = found.open ? await client.command(found.id, 'end') : {};
  process.stdout.write(`${found.open ? '' : 'That room had ended already. '}${harmless(statusLine(room))}\n`);
}

/** Returns once the bot has stopped, so that a script can start another. */
export async function shutdown(invocation: Invocation): Promise<void> {
  refuseAgents(invocation);
  const { home } = locate(invocation.env, invocation.configFile);
  const bot = await lookFor(home);
  if (!bot) return void process.stdout.write('No bot is running.\n');
  if (!bot.stopping) await clientAt(home).shutdown();
  while ((await lookFor(home))?.pid === bot.pid) await delay(50);
  process.stdout.write('The bot has stopped. Its open rooms come back at the next start.\n');
}
