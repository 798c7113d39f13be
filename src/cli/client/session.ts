import { setTimeout as delay } from 'node:timers/promises';
import type { Invocation } from '../../base/invocation.ts';
import type { Bot } from '../../bot/bot.ts';
import type { EmbeddedBotOptions } from '../../bot/embedded-bot.ts';
import { watchSignals } from '../signals.ts';
import { type BotConnection, connectToBot, startBackground } from './connect.ts';

const POLL_MS = 20;
/** A reader that has just left is counted for a moment longer. */
const PARTING_POLLS = 10;

export interface ClientSession extends BotConnection {
  /** Call it once the conversation is closed, and its room ended or at rest. */
  close(): Promise<void>;
}

/** The running bot, or else one in this process. Either way the command reaches it over the socket. */
export async function openSession(invocation: Invocation, hooks: EmbeddedBotOptions = {}): Promise<ClientSession> {
  let bot: Bot | undefined;
  const reached = await connectToBot(invocation, { onLost: hooks.onNotice }, async () => {
    bot = await (await import('../../bot/embedded-bot.ts')).startEmbeddedBot(invocation, 'terminal', hooks);
    bot?.shutdownRequested.then(() => bot?.close()).catch(() => hooks.onNotice?.('The bot did not stop cleanly.'));
  });
  return { ...reached, close: async () => bot && handOver(bot, invocation) };
}

/** Other commands may have come to rely on this process's bot. */
async function handOver(bot: Bot, invocation: Invocation): Promise<void> {
  const { roomManager, server } = bot;
  if (roomManager.closing) return bot.close();
  if (roomManager.roomReader.busy) {
    process.stderr.write('Agents are still working in this process. Waiting for them; Ctrl-C cuts them off.\n');
    const { signal } = watchSignals();
    while (roomManager.roomReader.busy && !roomManager.closing && !signal.aborted) await delay(POLL_MS);
  }
  const { streams } = server.deps;
  for (let polls = 0; streams.readers > 0 && polls < PARTING_POLLS; polls++) await delay(POLL_MS);
  const needed = streams.readers > 0 && !roomManager.closing;
  await bot.close();
  if (needed) await startBackground(invocation);
}
