import type { Pace } from '../platform.ts';
import type { MessageSizes } from '../split-message.ts';

/** The most, for text that escaping leaves as it is. A bot message and its title must fit in a section. */
export const SIZES: MessageSizes = { reply: 3800, botMessage: 2600 };

export const LIMITS = {
  blocks: 50,
  /** Undocumented: Slack is reported to refuse blocks at about 13,200 characters in all. */
  blocksJson: 12_500,
  buttons: 25,
  label: 75,
  name: 80,
  footer: 1000,
  section: 3000,
  /** A message's `text`, once escaped. Slack splits a longer post and refuses a longer edit, where it is reported to count bytes. */
  text: 4000,
};

/** Slack allows about one post a second in a channel, and 50 edits a minute in a workspace. */
export const PACE: Pace = { post: { everyMs: 1100, burst: 5 }, edit: { everyMs: 1400, burst: 5 } };
