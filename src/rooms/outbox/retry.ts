import { backoff } from '../../base/async.ts';
import { sleep } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { DeliveryError, type Platform } from '../../platforms/platform.ts';
import type { Services } from '../services.ts';
import { Pacer } from './pacing.ts';

/** What sending to a platform needs. `closing` aborts when the bot shuts down. */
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

/**
 * Tries at the pacer's rate until the attempt works or is refused. `unclear` says that an earlier attempt may have worked.
 * A limit that holds in one place pauses `here`, and not the pacer that other places share.
 */
export async function sendWithRetry<Result>(
  { platform, services: { clock, log, feed }, closing }: SendDeps,
  pacer: Pacer,
  attempt: (unclear: boolean) => Promise<Result>,
  here = new Pacer(clock),
): Promise<{ result?: Result } & SendRefusal> {
  let failures = 0;
  for (;;) {
    await here.take(closing);
    await pacer.take(closing);
    closing.throwIfAborted();
    try {
      return { result: await attempt(failures > 0) };
    } catch (error) {
      // Anything but a DeliveryError is a fault in drawing the view, which would only happen again.
      const {
        kind = 'refused',
        retryAfterMs = 0,
        placeClosed = false,
        onlyHere = false,
      } = error instanceof DeliveryError ? error : {};
      log.warn({ platform: platform.name, outcome: kind }, `Sending failed: ${messageOf(error)}`);
      feed.emit({ type: 'unsent', platform: platform.name, kind });
      if (kind === 'refused') return { refusal: messageOf(error), placeClosed };
      if (kind === 'throttled') (onlyHere ? here : pacer).pause(Math.max(retryAfterMs, 250));
      else await sleep(clock, backoff(failures++, 1000, 60_000), closing);
    }
  }
}
