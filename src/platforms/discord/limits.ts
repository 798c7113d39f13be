import type { Pace } from '../platform.ts';
import { timeOf } from './schemas.ts';

export const LIMITS = {
  content: 2000,
  name: 80,
  footer: 300,
  pings: 10,
  label: 80,
  buttonsInRow: 5,
  rows: 5,
  threadName: 100,
  /** The length of a command's description, and of a choice. */
  description: 100,
  choices: 25,
  page: 100,
  requestsPerSecond: 50,
  /** Undocumented, and in no header: a channel is reported to take 30 posts a minute from webhooks. */
  webhookPostsPerMinute: 30,
};

/**
 * Discord publishes only its overall limit. A channel is reported to take five posts and five edits in
 * five seconds, and a reaction every quarter second. The SDK also waits whenever a response's headers say so.
 */
export const PACE: Pace = {
  post: { everyMs: 1000, burst: 5 },
  edit: { everyMs: 250, burst: 8 },
  // A channel is reported to take three edits in 20 seconds of messages older than an hour. The card needs some of them.
  progressGapMs: (message, now) => (now - timeOf(message) >= 3_600_000 ? 15_000 : 0),
};
