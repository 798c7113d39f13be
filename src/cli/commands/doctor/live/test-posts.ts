import { randomUUID } from 'node:crypto';
import { type Clock, sleep, within } from '../../../../base/clock.ts';
import { messageOf } from '../../../../base/errors.ts';
import { ensure, type LiveChannel } from '../../../../platforms/live-probe.ts';
import { DeliveryError, type Platform } from '../../../../platforms/platform.ts';
import { Pacer } from '../../../../rooms/outbox/pacing.ts';
import type { MessageRef, Place } from '../../../../router/model/chat.ts';
import type { Upload, View } from '../../../../router/model/views.ts';

export interface TestPost extends MessageRef {
  item: View | Upload;
  /** The id under which it was sent, by which a lost post is found. */
  postId: string;
}

/** A post that may be in the channel. It has no `id` while the platform's answer is missing. */
type Attempt = Omit<TestPost, 'id'> & { id?: string; underWay: boolean };

const MAX_THROTTLES = 4;
const MAX_THROTTLE_MS = 5000;
const CLEAN_UP_MS = 12_000;

/** Posts at the platform's pace, and remembers all that has to be removed. */
export class TestPosts {
  readonly #platform: Platform;
  readonly #channel: LiveChannel;
  readonly #clock: Clock;
  readonly #stop: AbortSignal;
  readonly #pacer: Pacer;
  readonly #since: number;
  readonly #attempts = new Set<Attempt>();
  #thread: string | undefined;

  constructor(platform: Platform, channel: LiveChannel, clock: Clock, stop: AbortSignal) {
    this.#platform = platform;
    this.#channel = channel;
    this.#clock = clock;
    this.#stop = stop;
    this.#pacer = new Pacer(clock, platform.pace?.post);
    this.#since = clock.now();
  }

  /** Posts a file, or the first part of a view. */
  async post(place: Place, whole: View | Upload, postId = `doctor-${randomUUID()}`): Promise<TestPost> {
    const item = 'kind' in whole ? (this.#platform.split(whole)[0] ?? whole) : whole;
    const attempt: Attempt = { place, item, postId, underWay: true };
    await this.#pacer.take(this.#stop);
    try {
      attempt.id = await this.#despiteThrottling(async () => {
        this.#stop.throwIfAborted();
        this.#attempts.add(attempt);
        return 'kind' in item ? this.#platform.post(place, item, postId) : this.#platform.upload?.(place, item, postId);
      });
    } catch (error) {
      if (error instanceof DeliveryError && error.kind !== 'unclear') this.#attempts.delete(attempt);
      throw error;
    } finally {
      attempt.underWay = false;
    }
    attempt.id ??= await this.find(attempt);
    ensure(attempt.id, 'The post was taken, but its message did not appear.');
    // A post that was sent twice under one id is one message.
    for (const other of this.#attempts) if (other !== attempt && other.id === attempt.id) this.#attempts.delete(other);
    return { place, item, postId, id: attempt.id };
  }

  find({ place, item, postId }: Omit<TestPost, 'id'>): Promise<string | undefined> {
    return this.#platform.find(place, item, postId, this.#since);
  }

  async openThread({ place, id }: TestPost): Promise<Place> {
    this.#thread = id;
    return this.#platform.openThread(place, id, 'Roomful check').catch((error: unknown) => {
      if (error instanceof DeliveryError && error.kind !== 'unclear') this.#thread = undefined;
      throw error;
    });
  }

  async remove({ place, id, item }: Omit<TestPost, 'postId'>): Promise<void> {
    await this.#despiteThrottling(() => this.#channel.remove({ place, id }, item));
    for (const attempt of this.#attempts) if (attempt.id === id) this.#attempts.delete(attempt);
  }

  /** Resolves to a sentence for each post that may still be there, and for each other thing that stays. */
  async cleanUp(): Promise<{ posts: string[]; others: string[] }> {
    const reasons = new Map<Attempt, string>();
    const work = async (): Promise<string[]> => {
      // Newest first, so that a thread is empty before its first message goes.
      for (const attempt of [...this.#attempts].reverse())
        await this.#removeAttempt(attempt).catch((error: unknown) => reasons.set(attempt, messageOf(error)));
      return this.#channel.tidy(this.#thread);
    };
    const unknown = (reason: string): string[] => [`A thread or a webhook may stay: ${reason}.`];
    const tidied = work().catch((error: unknown) => unknown(messageOf(error)));
    const others = (await within(this.#clock, CLEAN_UP_MS, tidied)) ?? unknown('no answer came in time');
    const posts = [...this.#attempts].map((attempt) => {
      const what = 'kind' in attempt.item ? 'message' : 'file';
      const which = attempt.id ? `The ${what} ${attempt.id}` : `A ${what} that may have arrived`;
      const where = attempt.place.thread ? ` in the thread ${attempt.place.thread}` : '';
      return `${which}${where} was not removed: ${reasons.get(attempt) ?? 'no answer came in time'}.`;
    });
    return { posts, others };
  }

  async #removeAttempt(attempt: Attempt): Promise<void> {
    const { underWay } = attempt;
    attempt.id ??= await this.find(attempt);
    if (attempt.id !== undefined) await this.remove({ ...attempt, id: attempt.id });
    // Slack shows a file late, and a post that has had no answer yet may still land.
    else if (!underWay && 'kind' in attempt.item) this.#attempts.delete(attempt);
  }

  /** A running bot draws on the same rate limits. */
  async #despiteThrottling<Result>(call: () => Promise<Result>): Promise<Result> {
    for (let throttles = 0; ; throttles++) {
      try {
        return await call();
      } catch (error) {
        const isShort =
          error instanceof DeliveryError && error.kind === 'throttled' && error.retryAfterMs <= MAX_THROTTLE_MS;
        if (!isShort || throttles === MAX_THROTTLES) throw error;
        await sleep(this.#clock, error.retryAfterMs);
      }
    }
  }
}
