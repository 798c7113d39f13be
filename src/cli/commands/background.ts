import { type Clock, sleep, systemClock } from '../../base/clock.ts';
import type { Invocation } from '../../base/invocation.ts';
import type { Bot } from '../../bot/bot.ts';
import { startEmbeddedBot } from '../../bot/embedded-bot.ts';
import { refuseIfAgent } from '../client/connect.ts';
import { aborted, watchDrainSignal, watchSignals } from '../signals.ts';

const IDLE_MS = 30 * 60_000;

/** Runs the bot that `ask`, `send` or another client command starts when none is running. */
export async function background(invocation: Invocation): Promise<void> {
  refuseIfAgent(invocation);
  const { signal } = watchSignals();
  const drain = watchDrainSignal();
  const bot = await startEmbeddedBot(invocation, 'background');
  if (!bot) return;
  // The command that started the bot waits for this line, and then stops reading.
  process.stdout.write('ready\n');
  process.stderr.on('error', () => {});
  const { roomManager, server } = bot;
  void aborted(drain)
    .then(() => roomManager.drain())
    .then(() => server.deps.shutdown());
  await Promise.race([roomManager.failure, server.shutdownRequested, aborted(signal), untilIdle(bot, systemClock)]);
  await bot.close();
}

/** Resolves when, for a whole period, nothing has happened in any room, and nobody is working or watching. */
export async function untilIdle({ roomManager, server }: Bot, clock: Clock): Promise<void> {
  let activeAt = clock.monotonic();
  roomManager.feed.listen((event) => {
    // A room going idle does not count as activity.
    if (event.type === 'batch' && event.batch.events.some(({ type }) => type !== 'floor' && type !== 'card'))
      activeAt = clock.monotonic();
  });
  while (clock.monotonic() < activeAt + IDLE_MS) {
    await sleep(clock, activeAt + IDLE_MS - clock.monotonic());
    if (roomManager.roomReader.busy || server.deps.streams.readers > 0) activeAt = clock.monotonic();
  }
}
