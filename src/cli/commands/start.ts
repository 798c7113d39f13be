import { systemClock } from '../../base/clock.ts';
import type { Invocation } from '../../base/invocation.ts';
import { startBot } from '../../bot/bot.ts';
import { HomeInUse } from '../../store/home-lock.ts';
import { aborted, watchDrainSignal, watchSignals } from '../signals.ts';

export async function start(invocation: Invocation): Promise<void> {
  const { signal: stop } = watchSignals();
  const drain = watchDrainSignal();
  const signal = AbortSignal.any([stop, drain]);
  const bot = await startBot({ ...invocation, clock: systemClock, signal }).catch((error: unknown) => {
    // It was stopped while it waited for the bot before it.
    if (!(signal.aborted && error instanceof HomeInUse)) throw error;
  });
  if (!bot) return;
  const { roomManager, server } = bot;
  const drained = aborted(drain).then(() => roomManager.drain());
  const failure = await Promise.race([roomManager.failure, server.shutdownRequested, aborted(stop), drained]);
  await bot.close();
  if (failure) throw failure;
}
