import { setTimeout as delay } from 'node:timers/promises';
import type { Invocation } from '../../base/invocation.ts';
import type { Bot } from '../../bot/bot.ts';
import type { EmbeddedBotOptions } from '../../bot/embedded-bot.ts';
import { watchSignals } from '../signals.ts';
import { type BotConnection, connectToBot, startBackground } from './connect.ts';

const POLL_MS = 20;
/** A stream reader that has just left is still counted for a moment. */
const READER_EXIT_POLLS = 10;

interface ClientSession extends BotConnection {
  /** Stops the embedded bot, if there is one. Call it once the room client is closed and its room is ended or idle. */
  close(): Promise<void>;
}

/** Connects to the running bot, or else starts one in this process. Either way the command uses the socket. */
export async function openSession(invocation: Invocation, options: EmbeddedBotOptions = {}): Promise<ClientSession> {
  let bot: Bot | undefined;
  const connection = await connectToBot(invocation, { onLost: options.onNotice }, async () => {
    bot = await (await import('../../bot/embedded-bot.ts')).startEmbeddedBot(invocation, 'terminal', options);
    const closed = bot?.server.shutdownRequested.then(() => bot?.close());
    closed?.catch(() => options.onNotice?.('The bot did not stop cleanly.'));
  });
  return { ...connection, close: async () => bot && closeEmbeddedBot(bot, invocation) };
}

/** Closes the embedded bot once it is idle. If other commands still follow it, a background bot takes its place. */
async function closeEmbeddedBot(bot: Bot, invocation: Invocation): Promise<void> {
  const { roomManager, server } = bot;
  if (roomManager.closing) return bot.close();
  if (roomManager.roomReader.busy) {
    process.stderr.write('Agents are still working in this process. Waiting for them; Ctrl-C cuts them off.\n');
    const { signal } = watchSignals();
    while (roomManager.roomReader.busy && !roomManager.closing && !signal.aborted) await delay(POLL_MS);
  }
  const { streams } = server.deps;
  for (let polls = 0; streams.readers > 0 && polls < READER_EXIT_POLLS; polls++) await delay(POLL_MS);
  const needed = streams.readers > 0 && !roomManager.closing;
  await bot.close();
  if (needed) await startBackground(invocation);
}
