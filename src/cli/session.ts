import { setTimeout as delay } from 'node:timers/promises';
import type { Bot } from './bot.ts';
import type { Invocation } from './invocation.ts';
import type { Hooks } from './own-bot.ts';
import { type Reached, reach, startBackground } from './reach.ts';
import { watchSignals } from './signals.ts';

const POLL_MS = 20;
/** A reader that has just left is counted for a moment longer. */
const PARTING_POLLS = 10;

export interface Session extends Reached {
  /** Call it once the conversation is closed, and its room ended or at rest. */
  close(): Promise<void>;
}

/** The running bot, or else one in this process. Either way the command reaches it over the socket. */
export async function openSession(invocation: Invocation, hooks: Hooks = {}): Promise<Session> {
  let bot: Bot | undefined;
  const reached = await reach(invocation, { onLost: hooks.onNews }, async () => {
    bot = await (await import('./own-bot.ts')).startOwnBot(invocation, 'terminal', hooks);
    bot?.dismissed.then(() => bot?.close()).catch(() => hooks.onNews?.('The bot did not stop cleanly.'));
  });
  return { ...reached, close: async () => bot && handOver(bot, invocation) };
}

/** Other commands may have come to rely on this process's bot. */
async function handOver(bot: Bot, invocation: Invocation): Promise<void> {
  const { hub, server } = bot;
  if (hub.closing) return bot.close();
  if (hub.lookout.busy) {
    process.stderr.write('Agents are still working in this process. Waiting for them; Ctrl-C cuts them off.\n');
    const { signal } = watchSignals();
    while (hub.lookout.busy && !hub.closing && !signal.aborted) await delay(POLL_MS);
  }
  const { streams } = server.control;
  for (let polls = 0; streams.readers > 0 && polls < PARTING_POLLS; polls++) await delay(POLL_MS);
  const needed = streams.readers > 0 && !hub.closing;
  await bot.close();
  if (needed) await startBackground(invocation);
}
