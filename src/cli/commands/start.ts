import { systemClock } from '../../base/clock.ts';
import type { Invocation } from '../../base/invocation.ts';
import { startBot } from '../../bot/bot.ts';
import { aborted, watchSignals } from '../signals.ts';

export async function start(invocation: Invocation): Promise<void> {
  const { signal } = watchSignals();
  const bot = await startBot({ ...invocation, clock: systemClock, signal });
  const failure = await Promise.race([bot.roomManager.failure, bot.server.shutdownRequested, aborted(signal)]);
  await bot.close();
  if (failure) throw failure;
}
