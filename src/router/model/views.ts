import type { Person } from './chat.ts';

/** What a room wants shown. The platform renders it, and cuts it to size. */
export type View = Reply | BotMessage;

/** An agent's words, posted once under its own name and never edited. */
export interface Reply {
  kind: 'reply';
  name: string;
  /** An emoji such as `:hammer:`, or an image URL. */
  avatar?: string;
  /** Picks the look of an agent with no avatar. Below `TINTS`, and different for each of a room's first seats. */
  tint?: number;
  /** CommonMark with GitHub's extensions, written by the agent and so untrusted. May be empty. */
  markdown: string;
  /** Plain text in small print, such as `→ codex · 41 s · 12.1k tokens`. */
  footer?: string;
  /** The only people whom the post may notify. They are drawn as `→ @Name` before the footer. */
  ping?: Person[];
}

export const TINTS = 6;

/** A file to hand to people. */
export interface Upload {
  /** Safe as a file name. */
  fileName: string;
  content: Uint8Array;
  /** Plain text, shown with the file. */
  caption: string;
  /** The agent that the file comes from. Absent for the bot's own files. */
  from?: Pick<Reply, 'name' | 'avatar' | 'tint'>;
}

/** The bot's own words, under its own name. */
export interface BotMessage {
  /** A card and a progress message are edited in place, so they stay one message: what does not fit is cut. */
  kind: 'card' | 'progress' | 'question' | 'notice';
  /** Plain text, drawn bold. */
  title?: string;
  /** Plain text of one or more lines, in which only `backticks` have a meaning: they mark code. */
  text: string;
  /** Shown verbatim in a code block after the text. In a question or a notice it is never cut. */
  code?: string;
  /** The only people whom the post may notify. They are drawn before the text. */
  ping?: Person[];
  buttons?: Button[];
  /** Only in a private reply: questions to show after it, each as a message of its own. */
  questions?: BotMessage[];
  /** Only in a private reply: it must not be sent as a direct message. */
  staysInPlace?: boolean;
  /** Only in the private reply to a button that `asks`. Where it can be opened, it is shown in place of the message. */
  form?: Form;
}

/** One field of text. Sending it presses the button `action` again, with that text as its reason. */
export interface Form {
  action: string;
  /** At most 24 characters. */
  title: string;
  /** At most 45 characters. */
  label: string;
  /** At most 100 characters. */
  hint: string;
  /** What the field starts with. */
  value?: string;
  /** In characters, if not `LONGEST_REASON`. At most 3,000. */
  longest?: number;
}

/** In characters. A closed question shows the reason whole, within one message. */
export const LONGEST_REASON = 1500;

/** In chat, a private reply cannot have a file, so it only sums up a question with more code than this. */
export const LONGEST_PRIVATE_CODE = 4000;

export interface Button {
  label: string;
  /** At most 100 characters, handed back unchanged on a click. */
  action: string;
  style?: 'primary' | 'danger';
  /** The button asks for a reason, in these words. Pressed without one, it may be answered with a `form`. */
  asks?: string;
}

export function notice(text: string, buttons?: Button[]): BotMessage {
  return buttons ? { kind: 'notice', text, buttons } : { kind: 'notice', text };
}
