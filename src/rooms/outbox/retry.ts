import { sleep } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { DeliveryError, type Platform } from '../../platforms/platform.ts';
import type { Services } from '../services.ts';
import type { Pacer } from './pacing.ts';

/** A way to a platform, for as long as the bot runs. */
export interface SendDeps {
  platform: Platform;
  services: Services;
  closing: AbortSignal;
}

export interface SendRefusal {
  refusal?: string;
  /** As in `DeliveryError`. */
  placeClosed?: boolean;
}

/** Tries at the pacer's pace until it is done or refused. `unclear` says that an earlier attempt may have worked. */
export async function sendWithRetry<Result>(
  { platform, services: { clock, log, feed }, closing }: SendDeps,
  pacer: Pacer,
  attempt: (unclear: boolean) => Promise<Result>,
): Promise<{ result?: Result } & SendRefusal> {
  let failures = 0;
  for (;;) {
    await pacer.take(closing);
    closing.throwIfAborted();
    try {
      return { result: await attempt(failures > 0) };
    } catch (error) {
      // Anything but a DeliveryError is a fault in drawing the view, which would only happen again.
      const { kind, retryAfterMs } =
        error instanceof DeliveryError ? error : ({ kind: 'refused', retryAfterMs: 0 } as const);
      log.warn({ platform: platform.name, outcome: kind }, `Sending failed: ${messageOf(error)}`);
      feed.emit({ type: 'unsent', platform: platform.name, kind });
      if (kind === 'refused')
        return { refusal: messageOf(error), placeClosed: error instanceof DeliveryError && error.placeClosed };
      if (kind === 'throttled') pacer.pause(Math.max(retryAfterMs, 250));
      else await sleep(clock, Math.min(1000 * 2 ** failures++, 60_000), closing);
    }
  }
}
