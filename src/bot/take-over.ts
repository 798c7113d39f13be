import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { HomeInUse } from '../store/home-lock.ts';
import { clientAt, findBot } from './find-bot.ts';

const POLL_MS = 100;
/** A bot holds the lock a little before it answers, and a little after. */
const MAX_SILENCE_MS = 3000;
const MAX_BUSY_WAIT_MS = 60_000;

/**
 * Calls `open`, which takes the home folder's lock. A bot that was only started for a command is asked to shut down, and
 * one that drains is waited for, until `signal` aborts.
 */
export async function takeOver<Opened>(
  home: string,
  log: Logger,
  open: () => Promise<Opened>,
  signal?: AbortSignal,
): Promise<Opened> {
  const began = performance.now();
  let answeredAt = began;
  let logged = false;
  let sawDrain = false;
  for (; ; await delay(POLL_MS)) {
    try {
      return await open();
    } catch (error) {
      if (!(error instanceof HomeInUse) || signal?.aborted) throw error;
      const other = await findBot(home).catch(() => undefined);
      const now = performance.now();
      if (other) answeredAt = now;
      if (other?.draining && !sawDrain)
        log.info('The bot before this one is finishing its turns. This one starts then.');
      sawDrain ||= other?.draining === true;
      if (other?.stopping || other?.draining) continue;
      if (other?.kind === 'service' || now - answeredAt > MAX_SILENCE_MS) throw error;
      if (other?.busy && now - began < MAX_BUSY_WAIT_MS) {
        if (!logged)
          log.info(`An agent is working in the ${other.kind} bot. It gets up to a minute before this one takes over.`);
        logged = true;
      } else if (other)
        await clientAt(home)
          .shutdown()
          .catch(() => undefined);
    }
  }
}
